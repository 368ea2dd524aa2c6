"""The topics' settings, replicas and rights, on clusters that are not as the worker would like."""

import random
import re
import subprocess
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from zipfile import ZipFile

import pytest
from kafka import KafkaAdminClient
from kafka.admin import (
    ACLFilter,
    ACLOperation,
    ACLPermissionType,
    ACLResourcePatternType,
    ResourcePattern,
    ResourceType,
)

from stream_fim.errors import StreamFimError, UsageError
from stream_fim.kafka import local
from stream_fim.kafka.clients import admin
from stream_fim.kafka.clients.admin import Admin
from stream_fim.kafka.settings import KafkaSettings, WorkerSettings
from stream_fim.kafka.worker.topic_settings import SETTINGS
from stream_fim.kafka.worker.topics import Topics
from tests import needs
from tests.kafka import feeds, rig
from tests.kafka.test_operating import BASKETS, FLAGS, refusal
from tests.kafka.verifier import assert_exact

POLICY = """
import org.apache.kafka.common.errors.PolicyViolationException;

public class Managed implements org.apache.kafka.server.policy.CreateTopicPolicy {
    public void validate(RequestMetadata request) {
        for (String key : request.configs().keySet())
            if (key.startsWith("segment.") || request.topic().startsWith("never"))
                throw new PolicyViolationException(key + " may not be set");
    }
    public void configure(java.util.Map<String, ?> settings) {}
    public void close() {}
}
"""


def opened(kafka, **settings):
    """Each own topic's replicas and settings, after the checks that a worker makes at its start."""
    with closing(Admin(kafka)) as client:
        Topics(kafka, client, WorkerSettings(partitions=1, **settings), shards=1)
        found = client.describe(map(kafka.own_topic, SETTINGS))
        return {
            name.rpartition(".")[2]: {"replicas": found[name].replicas, **settings}
            for name, settings in client.settings(found).items()
        }


def make(kafka, **configs):
    with rig.admin(kafka) as client:
        specs = {kafka.own_topic(suffix): {"configs": own} for suffix, own in configs.items()}
        client.create_topics(specs, wait_for_metadata=True)


def test_the_guide_lists_the_settings_that_the_worker_gives_its_topics():
    guide = (Path(__file__).parents[2] / "docs/guides/operations.md").read_text()
    listed = {suffix: {} for suffix in SETTINGS}
    for key, value, topics in re.findall(r"^\| `([a-z.]+)=(\S+)` \| (.*?) \|", guide, re.MULTILINE):
        for suffix in SETTINGS if topics == "all" else re.findall(r"`(\w+)`", topics):
            listed[suffix][key] = value
    assert listed == SETTINGS


def test_topics_that_the_worker_makes_draw_no_warning(kafka, caplog):
    for suffix, settings in opened(kafka).items():
        assert settings.items() >= (SETTINGS[suffix] | {"replicas": 1}).items()
    assert not [record for record in caplog.records if record.name.startswith("stream_fim")]


@pytest.mark.parametrize(
    ("suffix", "key", "value"),
    [
        ("state", "cleanup.policy", "delete"),
        ("positions", "cleanup.policy", "compact,delete"),
        ("alerts", "cleanup.policy", "compact"),
        ("batches", "retention.ms", "604800000"),
        ("batches", "retention.bytes", "1000000000"),
        ("rules", "max.message.bytes", "500000"),
    ],
)
def test_a_setting_that_would_lose_data_is_refused(kafka, suffix, key, value):
    make(kafka, **{suffix: SETTINGS[suffix] | {key: value}})
    with pytest.raises(UsageError, match=f"{kafka.own_topic(suffix)} has {key}={value}, .* set it"):
        opened(kafka)


def test_the_window_gets_three_replicas_unless_the_user_says_otherwise(cluster, kafka, caplog):
    def replication(kafka, **settings):
        topics = opened(kafka, **settings).values()
        return {(topic["replicas"], topic["min.insync.replicas"]) for topic in topics}

    assert replication(kafka) == {(3, "2")}
    other = replace(kafka, name=f"{kafka.name}-2")
    assert replication(other, replicas=2) == {(2, "1")}
    assert "replicas" not in caplog.text
    assert replication(other, replicas=5) == {(2, "1")}
    assert "Topics have fewer than 3 replicas" in caplog.text


def test_settings_that_the_worker_may_not_see_are_not_trusted(cluster, kafka, start):
    rig.create_input(kafka, 1)
    make(kafka, state={"cleanup.policy": "delete"})
    worker = start(*FLAGS, **cluster.login(kafka, without=["DESCRIBE_CONFIGS"]))
    assert f"needs the DescribeConfigs right on topic {kafka.name}." in refusal(worker, 1)


def test_the_right_to_delete_mined_baskets_is_named_when_it_is_missing(cluster, kafka, start):
    told = f"needs the Delete right on topic {kafka.name}.batches"
    rig.create_input(kafka, 1)
    worker = start(*FLAGS, **cluster.login(kafka)).ready()
    with rig.admin(kafka) as client:
        own = ResourcePattern(ResourceType.TOPIC, f"{kafka.name}.", ACLResourcePatternType.PREFIXED)
        client.delete_acls([ACLFilter(None, None, ACLOperation.DELETE, ACLPermissionType.ANY, own)])
    rig.send(kafka, BASKETS[:100])
    assert told in refusal(worker, 1)
    restarted = start(*FLAGS, **cluster.login(kafka, without=["DELETE"]))
    assert told in refusal(restarted, 1) and "Started" not in restarted.log


def test_topics_with_the_default_message_size_take_a_backlog(kafka, start, verify):
    unsized = {
        suffix: {key: value for key, value in settings.items() if key != "max.message.bytes"}
        for suffix, settings in SETTINGS.items()
    }
    make(kafka, **unsized)
    rig.create_input(kafka, 1)
    rng = random.Random(0)  # Names that no codec makes small, so that messages are as large.
    baskets = [[*basket, rng.randbytes(200).hex()] for basket in feeds.baskets(20_000)]
    rig.send_quickly(kafka, baskets, codec="gzip")
    worker = start("--window", 10_000, "--slide", 10_000, *feeds.EXACT)
    known = [basket[:-1] for basket in baskets[10_000:]]
    assert_exact(verify(worker).window(seq=2), known, min_count=5)


def test_a_broker_without_topic_ids_is_told_the_version_that_is_needed(kafka, monkeypatch):
    """A real broker, asked in the protocol of Kafka 2.7."""
    monkeypatch.setattr(admin, "KafkaAdminClient", partial(KafkaAdminClient, api_version=(2, 7)))
    rig.create_input(kafka, 1)
    with pytest.raises(StreamFimError, match=r"needs Kafka 2\.8 or later"):
        opened(kafka)


def test_topics_are_made_without_the_settings_that_a_cluster_forbids(tmp_path, monkeypatch, caplog):
    for program in ("java", "mvn"):
        needs.program(program)
    (jars := tmp_path / "jars").mkdir()
    for jar in local.jars().iterdir():
        (jars / jar.name).symlink_to(jar)
    (tmp_path / "Managed.java").write_text(POLICY)
    javac = ["java", "-m", "jdk.compiler/com.sun.tools.javac.Main", "-proc:none"]
    [clients] = jars.glob("kafka-clients-*.jar")
    subprocess.run([*javac, "-cp", clients, tmp_path / "Managed.java"], check=True)
    with ZipFile(jars / "managed.jar", "w") as jar:
        jar.write(tmp_path / "Managed.class", "Managed.class")
    monkeypatch.setattr(local, "jars", lambda: jars)
    broker = local.LocalKafka(tmp_path, properties={"create.topic.policy.class.name": "Managed"})
    broker.start()
    try:
        state = opened(KafkaSettings(broker=broker.address))["state"]
        with pytest.raises(StreamFimError, match=r"cannot create the topic never\..* may not be"):
            opened(KafkaSettings(broker=broker.address, name="never"))
    finally:
        broker.stop(kill=True)
    assert SETTINGS["state"].items() - state.items() == {
        ("segment.ms", "3600000"),
        ("segment.bytes", "67108864"),
    }
    assert "segment.ms=604800000, which keeps old records" in caplog.text
