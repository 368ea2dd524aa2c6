"""A worker carries on from the topics that a released one left.

`python -m tests.kafka.test_upgrade CHECKOUT FORMAT` records what the worker of that checkout
writes. Never write an old file again.
"""

import gzip
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
import pytest
from kafka import KafkaConsumer, KafkaProducer, TopicPartition

from stream_fim.kafka.clients.admin import Admin
from stream_fim.kafka.local import LocalKafka
from stream_fim.kafka.settings import KafkaSettings
from stream_fim.kafka.worker.topic_settings import SETTINGS
from tests.kafka import feeds, rig
from tests.kafka.feeds import NOON
from tests.kafka.test_state import committed
from tests.kafka.verifier import Verifier, assert_exact

FLAGS = ("--window", "3m", "--slide", "1m", "--scope", "store", "--shards", 1, *feeds.EXACT)
NAMES = {"name": "released", "topic": "released-in"}
RECEIPTS = feeds.receipts(421, stores=2)
MINED, COLLECTED = 200, 270
STRAY = feeds.at(24 * 60, "tea")
"""The collector holds it, until the feed confirms its date or not."""
PROGRESS = b"k/progress\0\0\0\0"
encode, decode = msgspec.msgpack.encode, msgspec.msgpack.decode


def path_of(version):
    return Path(__file__).with_name(f"topics-{version}.msgpack.gz")


def put_back(kafka, recorded):
    """Only the topics' ids, which Kafka chooses, differ from what was recorded."""
    with closing(Admin(kafka)) as admin:
        ids = {name: topic.id for name, topic in admin.ensure(recorded["topics"]).items()}
        with closing(KafkaProducer(**kafka.client_options(), linger_ms=50)) as producer:
            for topic, partition, start, records in recorded["logs"]:
                for key, value in [(b"trimmed", b"")] * start + records:
                    if topic == kafka.own_topic("positions"):
                        layout = (entry := decode(value))["layout"]
                        layout["topic_ids"] = {name: ids[name] for name in layout["topic_ids"]}
                        value = encode(entry)
                    producer.send(topic, value, key=key, partition=partition)
            producer.flush()
        starts = {TopicPartition(t, p): start for t, p, start, _ in recorded["logs"] if start}
        admin.client.delete_records(starts)


@pytest.fixture
def kafka(broker):
    return KafkaSettings(broker=broker.address, **NAMES)


def test_a_worker_carries_on_from_the_topics_of_format_1(kafka, start, verify):
    put_back(kafka, decode(gzip.decompress(path_of(1).read_bytes())))
    rig.send(kafka, RECEIPTS[COLLECTED:])
    verifier = verify(start(*FLAGS))
    for scope in ("all", "store=s0", "store=s1"):
        model = verifier.window(scope, end=rig.iso(NOON + 420))
        assert_exact(model, feeds.in_window(RECEIPTS, model.window), min_count=5)
    windows = [window for window in verifier.events["windows"] if window["scope"] == "all"]
    assert [window["baskets"] for window in windows] == [60, 120, 180, 180, 180, 180, 180]
    assert [window["seq"] for window in windows] == [1, 2, 3, 4, 5, 6, 7]
    for shard in range(2):
        assert any(r.key.startswith(b"m/seal") for r in committed(kafka, "state", shard))


def record(kafka, folder, checkout):
    """The shards as they were after MINED baskets, and the collector after COLLECTED."""

    def logs(*suffixes, shards=2):
        return [
            (kafka.own_topic(s), n, 0, [(r.key, r.value) for r in committed(kafka, s, n)])
            for s in suffixes
            for n in range(shards)
        ]

    def run(messages, sent, meanwhile=lambda: None):
        worker = rig.Worker(kafka, folder / "state", *FLAGS, cwd=checkout).ready()
        rig.send(kafka, messages)
        position = lambda: decode(committed(kafka, "positions")[-1].value)["position"]  # noqa: E731
        rig.until(lambda: meanwhile() or position()["offset"] == sent)
        with closing(Verifier(kafka, worker)) as verifier:
            verifier.window("store=s1", end=rig.iso(NOON + sent // 60 * 60))
        worker.stop()

    rig.create_input(kafka, 1)
    run(RECEIPTS[:MINED], MINED)
    recorded = logs("state", "itemsets", "rules", "windows")
    starts = [msgspec.json.decode(dict(log[3])[PROGRESS])[0] for log in recorded[:2]]
    batch_logs = [(kafka.own_topic("batches"), n, start, []) for n, start in enumerate(starts)]
    options = {**kafka.client_options(), "isolation_level": "read_committed"}
    with closing(KafkaConsumer(**options)) as consumer:  # It reads them before they are trimmed.
        consumer.assign([TopicPartition(*log[:2]) for log in batch_logs])
        for topic, shard, start, _ in batch_logs:
            consumer.seek(TopicPartition(topic, shard), start)

        def follow():
            for where, records in consumer.poll(timeout_ms=500).items():
                batch_logs[where.partition][3].extend((r.key, r.value) for r in records)

        run([*RECEIPTS[MINED:COLLECTED], STRAY], COLLECTED + 1, follow)
        follow()
    with closing(Admin(kafka)) as admin:
        found = admin.describe([kafka.topic, *map(kafka.own_topic, SETTINGS)])
        settings = admin.settings(found)
    keys = {key for own in SETTINGS.values() for key in own}
    topics = {
        name: {"num_partitions": topic.partitions, "configs": {k: settings[name][k] for k in keys}}
        for name, topic in found.items()
    }
    read = [(None, rig.encoded(message)) for message in [*RECEIPTS[:COLLECTED], STRAY]]
    recorded += [*batch_logs, *logs("positions", shards=1), (kafka.topic, 0, 0, read)]
    return {"topics": topics, "logs": recorded}


if __name__ == "__main__":
    with TemporaryDirectory() as work, LocalKafka(Path(work)) as local:
        kept = record(KafkaSettings(broker=local.address, **NAMES), Path(work), sys.argv[1])
    with path_of(sys.argv[2]).open("xb") as file:
        file.write(gzip.compress(encode(kept), mtime=0))
