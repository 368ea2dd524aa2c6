"""A damaged copy is rebuilt from the state topic, and a damaged topic is refused."""

import shutil
import subprocess
import sys
from contextlib import closing

import pytest
from kafka import KafkaConsumer, TopicPartition
from kafka.admin import ConfigResource

from stream_fim.state.rocksdb import Store
from tests.kafka import feeds, rig
from tests.kafka.test_operating import BASKETS, FLAGS, mined, refusal  # noqa: F401
from tests.kafka.verifier import assert_exact


def committed(kafka, suffix, partition=0):
    """The records that a partition holds now."""
    options = {"isolation_level": "read_committed", "fetch_max_wait_ms": 20}
    with closing(KafkaConsumer(**kafka.client_options(), **options)) as consumer:
        consumer.assign([where := TopicPartition(kafka.own_topic(suffix), partition)])
        consumer.seek_to_beginning()
        end, records = consumer.end_offsets([where])[where], []
        while consumer.position(where) < end:
            records += consumer.poll(timeout_ms=50).get(where, [])
    return records


def carry_on(kafka, start, verifier):
    rig.send(kafka, BASKETS[200:400])
    verifier.workers = [worker := start(*FLAGS)]
    assert_exact(verifier.window(seq=4), BASKETS[100:400], min_count=5)
    return worker


@pytest.fixture
def stopped(mined):  # noqa: F811
    mined.workers[0].stop()
    return mined


def test_a_damaged_copy_is_rebuilt_and_no_replay_takes_it(kafka, start, stopped, tmp_path):
    (sales := tmp_path / "sales.jsonl").write_text('["tea"]\n')
    command = [sys.executable, "-m", "stream_fim", "replay", sales, "--state", tmp_path / "state"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 2 and "holds a worker's state" in done.stderr

    with Store(tmp_path / "state") as store:
        store.write({b"shard/0/m/all\0items/0": None})
    assert "it lacks 1 of 1 entries of item names" in carry_on(kafka, start, stopped).log


def test_a_worker_refuses_the_folder_of_a_replay(start, tmp_path):
    rig.replay("-", "--state", tmp_path / "state", input='["tea"]\n')
    assert "holds the window of a replay" in refusal(start(*FLAGS), 2)


def test_a_topic_that_is_not_whole_is_refused(kafka, start, stopped):
    records, topic = committed(kafka, "state"), kafka.own_topic("state")
    part = [r for r in records if b"part/" in r.key and r.value][-1]

    def write(*messages):
        with rig.transaction(kafka) as producer:
            for key, value in messages:
                producer.send(topic, value, key=key, partition=0)

    write((second_piece := part.key[:-1] + b"\1", b"more"))
    assert "an entry of baskets is stale, cut or changed" in refusal(start(*FLAGS, state="b"), 1)
    write((second_piece, None), (part.key, None))
    told = refusal(start(*FLAGS), 1)  # The old copy is no way round it.
    assert f"{topic} does not hold the whole window of shard 0: it lacks 1 of 2 entries" in told
    assert "new --name" in told

    write((part.key, part.value))
    carry_on(kafka, start, stopped)


def test_a_topic_that_has_expired_is_refused_or_filled_from_a_whole_copy(kafka, start, stopped):
    topic, last = kafka.own_topic("state"), committed(kafka, "state")[-1]
    with rig.admin(kafka) as admin:
        set_policy(admin, topic, "delete")
        where = TopicPartition(topic, 0)
        rig.until(lambda: rig.attempt(lambda: admin.delete_records({where: last.offset + 1})))
        set_policy(admin, topic, "compact")
    assert "all of its records were deleted" in refusal(start(*FLAGS, state="b"), 1)

    start(*FLAGS).ready().stop()
    shutil.rmtree(stopped.workers[0].state)
    carry_on(kafka, start, stopped)


def set_policy(admin, topic, policy):
    admin.alter_configs([ConfigResource("topic", topic, {"cleanup.policy": policy})])


def test_a_copy_that_has_missed_tombstones_is_rebuilt(kafka, start, verify):
    hasty = {"delete.retention.ms": "1", "segment.ms": "1", "min.cleanable.dirty.ratio": "0"}
    with rig.admin(kafka) as admin:
        spec = {"configs": {"cleanup.policy": "compact", **hasty}}
        admin.create_topics({kafka.own_topic("state"): spec}, wait_for_metadata=True)
    baskets = feeds.baskets(30_000)
    rig.create_input(kafka, 1)
    rig.send(kafka, baskets[:200])
    verifier = verify(first := start(*FLAGS))
    verifier.window(baskets=200)
    first.stop()
    assert "delete.retention.ms=1, which" in first.log
    early = {record.key for record in committed(kafka, "state") if b"part/" in record.key}

    verifier.workers, sent = [second := start(*FLAGS, state="b")], 200

    def is_forgotten():
        nonlocal sent
        rig.send(kafka, baskets[sent : (sent := sent + 100)])
        verifier.window(seq=sent // 100)
        return early.isdisjoint(record.key for record in committed(kafka, "state"))

    rig.until(is_forgotten, "Kafka to remove the tombstones")
    second.stop()
    rig.send(kafka, baskets[sent : (sent := sent + 100)])
    verifier.workers = [returned := start(*FLAGS)]
    assert_exact(verifier.window(seq=sent // 100), baskets[sent - 300 : sent], min_count=5)
    assert "Rebuilding a damaged copy" in returned.log
