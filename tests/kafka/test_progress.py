"""A worker is ready while it does all that it can, and otherwise says what holds it up."""

import socket
import time
from contextlib import closing

import pytest
from kafka import KafkaConsumer, KafkaProducer, TopicPartition

from tests.kafka import feeds, rig
from tests.kafka.cluster import quota
from tests.kafka.feeds import EXACT
from tests.kafka.verifier import assert_exact

FLAGS = ("--window", 100, "--slide", 100, *EXACT)
BASKETS = feeds.baskets(100)
STALL_S = 4
SCALED = {"worker.progress._STALL_S": STALL_S, "worker.progress._UNLOGGED_S": 0}
IMPATIENT = SCALED | {"clients.brokers._REQUEST_TIMEOUT_MS": 8000}


@pytest.fixture(autouse=True)
def input_topic(kafka):
    rig.create_input(kafka, 1)


def assert_says(worker, words):
    """On /readyz, in the metric and in the log."""
    rig.until(lambda: words in worker.why_unready(), words)
    assert worker.metric("stream_fim_ready") == 0

    def is_logged():
        return any("Not ready" in line and words in line for line in worker.log.splitlines())

    rig.until(is_logged, "the log")


def assert_recovers(worker, verifier):
    assert_exact(verifier.window(baskets=100), BASKETS, min_count=5)
    assert worker.ready().metric("stream_fim_ready") == 1
    rig.until(lambda: '"Ready"' in worker.log, "the log")


def assert_ready_until(condition, worker):
    def is_met():
        assert not worker.why_unready()
        return condition()

    rig.until(is_met)


def test_a_task_that_fails_again_and_again_is_never_ready_between(kafka, start, verify):
    worker = start(*FLAGS, scaled=SCALED).ready()
    batches = kafka.own_topic("batches")
    rig.configure(kafka, batches, {"cleanup.policy": "compact"})  # Its records have no keys.
    rig.send(kafka, BASKETS)
    assert_says(worker, "task collect-0 failed: ")
    assert f"writing to {batches}" in worker.log
    while worker.metric("stream_fim_task_failures_total") < 3:
        assert worker.why_unready()
        time.sleep(0.01)

    rig.configure(kafka, batches, {"cleanup.policy": "delete"})
    assert_recovers(worker, verify(worker))


def test_a_stuck_commit_is_not_ready(kafka, start, verify):
    worker = start(*FLAGS, scaled=IMPATIENT).ready()
    with quota(kafka, "producer_byte_rate", 1):
        # A broker takes the request that breaks the quota, and then stops listening.
        rig.until(lambda: rig.send(kafka, [[]]) or worker.why_unready(), "a commit to stick", 0.5)
        assert_says(worker, f"has waited over {STALL_S} s for Kafka to take a commit")
    rig.send(kafka, BASKETS)
    assert_recovers(worker, verify(worker))


def test_a_stuck_fetch_of_input_or_of_positions_is_not_ready(kafka, start, verify):
    worker = start(*FLAGS, "--session-timeout", 5, scaled=IMPATIENT).ready()
    with quota(kafka, "consumer_byte_rate", 1, f"{kafka.name}-{socket.gethostname()}"):
        assert_says(worker, f"has waited over {STALL_S} s for Kafka to answer a fetch")
    with quota(kafka, "consumer_byte_rate", 1):
        assert_says(worker, f"the reader of {kafka.own_topic('positions')} has waited over")
    rig.send(kafka, BASKETS)
    assert_recovers(worker, verify(worker))


def test_a_worker_that_waits_behind_a_tills_open_transaction_stays_ready(kafka, start, verify):
    worker = start(*FLAGS, scaled=SCALED).ready()
    verifier = verify(worker)
    hung = {"transactional_id": f"till-{kafka.name}", "transaction_timeout_ms": 1500 * STALL_S}
    with closing(KafkaProducer(**kafka.client_options(), **hung)) as till:
        till.init_transactions()
        till.begin_transaction()
        rig.send_with(till, kafka, [["never committed"]])
        rig.send(kafka, BASKETS)
        assert_ready_until(lambda: verifier.poll() and verifier.events["windows"], worker)
    assert_exact(verifier.window(baskets=100), BASKETS, min_count=5)


def test_a_slide_that_a_quota_slows_past_every_timeout_commits_at_once(kafka, start, verify):
    sizes = {"clients.transactions._BATCH_BYTES": 5000, "worker.changelog._PIECE_BYTES": 2000}
    scaled = SCALED | sizes | {"clients.transactions._SILENCE_S": STALL_S}
    worker = start("--window", 5, "--slide", 5, *EXACT, scaled=scaled).ready()
    verifier, baskets = verify(worker), 5 * [[f"item {n}" for n in range(14)]]
    with quota(kafka, "producer_byte_rate", 12_000):
        rig.send(kafka, baskets)
        sent = time.monotonic()
        assert_ready_until(lambda: verifier.poll() and verifier.events["windows"], worker)
        assert time.monotonic() > sent + STALL_S, "the quota was too loose to show anything"
    assert_exact(verifier.window(baskets=5), baskets, min_count=5)
    assert worker.metric("stream_fim_task_failures_total") == 0
    with rig.admin(kafka) as admin:
        [role] = admin.describe_transactions([kafka.own_topic("mine-0")]).values()
    assert role.transaction_timeout_ms == 900_000


def test_an_idle_task_ends_the_open_transaction_of_a_writer_that_fenced_it(kafka, start):
    worker = start(*FLAGS, scaled={"worker.task._IDLE_COMMIT_S": 3}).ready()
    role = {"transactional_id": kafka.own_topic("mine-0"), "transaction_timeout_ms": 900_000}
    windows = TopicPartition(kafka.own_topic("windows"), 0)
    options = kafka.client_options()
    with (
        closing(KafkaProducer(**options, **role)) as stale,
        closing(KafkaConsumer(**options, isolation_level="read_committed")) as consumer,
    ):
        stale.init_transactions()
        stale.begin_transaction()
        stale.send(windows.topic, b"stale").get()
        rig.until(lambda: worker.check() or consumer.end_offsets([windows])[windows], "its abort")
