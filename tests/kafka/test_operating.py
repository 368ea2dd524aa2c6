import resource
from dataclasses import replace

import pytest
from kafka import TopicPartition

from stream_fim.errors import UsageError
from stream_fim.kafka.local import free_port
from stream_fim.kafka.settings import KafkaSettings
from tests.kafka import feeds, rig
from tests.kafka.feeds import EXACT
from tests.kafka.verifier import assert_exact

FLAGS = ("--window", 300, "--slide", 100, *EXACT)
BASKETS = feeds.baskets(600)


@pytest.fixture
def mined(kafka, start, verify):
    """A verifier whose worker has mined the first 200 baskets."""
    rig.create_input(kafka, 1)
    rig.send(kafka, BASKETS[:200])
    verifier = verify(start(*FLAGS))
    verifier.window(baskets=200)
    return verifier


def refusal(worker, status):
    actual, message = worker.failure()
    assert actual == status, message
    return message


def test_refused_workers_leave_the_state_as_it_was(kafka, start, mined):
    assert "another process is using the state" in refusal(start(*FLAGS), 2)
    [worker] = mined.workers
    assert "--http" in refusal(start(*FLAGS, state="b", address=worker.address), 2)
    worker.stop()
    assert "slide" in refusal(start("--window", 300, "--slide", 30), 2)
    assert "a count, and cannot serve a duration" in refusal(start("--window", "1h"), 2)

    rig.send(kafka, BASKETS[200:400])
    mined.workers = [start(*FLAGS)]
    mined.wait(lambda: len(mined.events["windows"]) == 4)
    assert_exact(mined.models["all"], BASKETS[100:400], min_count=5)


def test_a_full_disk_stops_the_worker_and_loses_nothing(kafka, start, mined):
    [worker] = mined.workers
    resource.prlimit(worker.process.pid, resource.RLIMIT_FSIZE, (2000, 2000))
    rig.send(kafka, BASKETS[200:])
    assert "cannot write the state" in refusal(worker, 1)

    mined.workers = [start(*FLAGS)]
    mined.wait(lambda: len(mined.events["windows"]) == 6)
    assert_exact(mined.models["all"], BASKETS[300:], min_count=5)


def test_lost_input_and_recreated_topics_stop_the_worker_until_accepted(kafka, start, mined):
    mined.workers[0].stop()
    rig.send(kafka, BASKETS[200:400])
    with rig.admin(kafka) as admin:
        admin.delete_records({TopicPartition(kafka.topic, 0): 300})
        assert "offsets 200 to 299" in refusal(start(*FLAGS), 1)
        mined.workers = [worker := start(*FLAGS, "--accept-losses")]
        assert_exact(mined.window(baskets=300), BASKETS[:200] + BASKETS[300:400], min_count=5)

        rig.delete_topics(kafka, kafka.topic)
        rig.create_input(kafka, 1)
        assert f"{kafka.topic} was deleted or recreated" in refusal(worker, 1)
        rig.send(kafka, BASKETS[400:])
        assert "--accept-losses" in refusal(start(*FLAGS), 1)
        mined.workers = [worker := start(*FLAGS, "--accept-losses")]
        mined.wait(lambda: len(mined.events["windows"]) == 5)
        assert_exact(mined.models["all"], BASKETS[300:], min_count=5)

        worker.stop()
        rig.delete_topics(kafka, kafka.own_topic("positions"))
        assert "new --name" in refusal(start(*FLAGS, "--accept-losses"), 1)


def test_a_feed_that_starts_unreadable_is_not_consumed(kafka, start, verify):
    rig.create_input(kafka, 2)
    for partition in range(2):
        rig.send(kafka, [{"wares": basket} for basket in BASKETS[:50]], partition)
    assert "the first 100 records" in refusal(start(*FLAGS), 2)

    verifier = verify(start(*FLAGS, "--item-column", "wares"))
    assert_exact(verifier.window(baskets=100), 2 * BASKETS[:50], min_count=5)
    assert not verifier.events["rejected"]


def test_a_worker_that_the_group_refuses_says_why(start):
    assert "InvalidSessionTimeout" in refusal(start("--session-timeout", 100_000), 1)


def test_a_newer_format_is_refused(kafka, start, mined):
    [worker] = mined.workers
    with rig.transaction(kafka) as newer:
        newer.send(f"{kafka.name}.positions", b"\x81\xa6layout\x81\xa6format\x63", key=b"0")
    assert "format 99, from a newer stream-fim" in refusal(worker, 2)


def test_an_unreachable_broker_gets_one_message(kafka, start, tmp_path):
    nowhere = replace(kafka, broker=f"127.0.0.1:{free_port()}")
    worker = start(kafka=nowhere)
    tail = rig.run("tail", nowhere)
    for status, text in [(tail.returncode, tail.stderr), (worker.failure()[0], worker.log)]:
        [line] = text.splitlines()
        assert status == 1
        assert f"cannot reach Kafka at {nowhere.broker}" in line


@pytest.mark.parametrize(
    "fields",
    [
        {"name": "my shop"},
        {"broker": "kafka://ann:hunter2@127.0.0.1:9092"},
        {"sasl_password": "hunter2"},
        {"tls_key": "key.pem"},
    ],
)
def test_unusable_connection_settings_are_refused_without_quoting_a_secret(fields):
    with pytest.raises(UsageError) as refused:
        KafkaSettings(**fields)
    assert "hunter2" not in str(refused.value)
