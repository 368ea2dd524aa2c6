"""Workers as real processes, a till, and a verifier that uses none of the product's code."""

import asyncio
import json
import signal
import subprocess
import sys
import time
from collections import defaultdict, deque
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

from aiokafka import AIOKafkaProducer
from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, TopicPartition
from prometheus_client.parser import text_string_to_metric_families

from stream_fim.kafka.local import free_port
from tests import oracle

PATIENCE_S = 240  # The first worker of a fresh checkout compiles the kernels.
OUTPUTS = ("itemsets", "rules", "alerts", "windows", "rejected")
SOON_MISSED = ("--session-timeout", 3)
"""Only for a worker that will be killed or paused: a busy machine can get it expelled too."""


def until(condition, what="the condition", pause_s=0.1):
    deadline = time.monotonic() + PATIENCE_S
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(pause_s)
    return result


def get(url):
    """The status and the body, or None and no body if nothing listens."""
    try:
        with build_opener(ProxyHandler({})).open(url, timeout=30) as response:
            return response.status, response.read().decode()
    except HTTPError as error:
        return error.code, error.read().decode()
    except OSError:
        return None, ""


def command(name, kafka, *flags):
    where = ["--broker", kafka.broker, "--topic", kafka.topic, "--name", kafka.name]
    return [sys.executable, "-m", "stream_fim", name, *where, *map(str, flags)]


def run(name, kafka, *flags, **options):
    return subprocess.run(
        command(name, kafka, *flags), capture_output=True, text=True, timeout=PATIENCE_S, **options
    )


def replay(*flags, **options):
    arguments = [sys.executable, "-m", "stream_fim", "replay", *map(str, flags)]
    return subprocess.check_output(arguments, text=True, **options)


class Worker:
    def __init__(self, kafka, state, *flags, address=None, **options):
        self.state = state
        self.address = address or f"127.0.0.1:{free_port()}"
        self._log = state.with_name(f"{state.name}-{time.monotonic_ns()}.log")
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                command("worker", kafka, "--state", state, "--http", self.address, *flags),
                stderr=log,
                **options,
            )

    @property
    def log(self):
        return self._log.read_text()

    def check(self):
        assert self.process.poll() is None, self.log

    def ready(self):
        until(lambda: self.check() or get(f"http://{self.address}/readyz")[0] == 200, "readiness")
        return self

    def metric(self, name, **labels):
        """The sum of the samples that have those labels."""
        self.check()
        return sum(
            sample.value
            for family in text_string_to_metric_families(get(f"http://{self.address}/metrics")[1])
            for sample in family.samples
            if sample.name == name and labels.items() <= sample.labels.items()
        )

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        assert self.process.wait(PATIENCE_S) == 0, self.log

    def kill(self):
        self.process.kill()
        self.process.wait()

    def failure(self):
        """The exit status and the last line of a worker that is expected to give up."""
        status = self.process.wait(PATIENCE_S)
        assert "Traceback" not in self.log, self.log
        return status, self.log.splitlines()[-1]


def admin(kafka):
    return closing(KafkaAdminClient(**kafka.client_options()))


def create_input(kafka, partitions):
    with admin(kafka) as client:
        client.create_topics({kafka.topic: {"num_partitions": partitions}}, wait_for_metadata=True)


def delete_topics(kafka, *names):
    with admin(kafka) as client:
        client.delete_topics(list(names))
        until(lambda: set(names).isdisjoint(client.list_topics()), "the deletion")


def is_empty(kafka, suffix):
    with closing(KafkaConsumer(**kafka.client_options())) as consumer:
        partitions = [TopicPartition(f"{kafka.name}.{suffix}", 0)]
        return consumer.beginning_offsets(partitions) == consumer.end_offsets(partitions)


def encoded(message):
    return message if isinstance(message, bytes) else json.dumps(message).encode()


def send_with(producer, kafka, messages, partition=0):
    deliveries = [producer.send(kafka.topic, encoded(m), partition=partition) for m in messages]
    producer.flush()
    assert all(delivery.succeeded() for delivery in deliveries)


def send(kafka, messages, partition=0, **options):
    with closing(KafkaProducer(**kafka.client_options(), linger_ms=50, **options)) as producer:
        send_with(producer, kafka, messages, partition)


def send_quickly(kafka, messages, partition=0, codec=None):
    """Through aiokafka, which is faster and has every codec."""

    async def sending():
        options = {"compression_type": codec, "max_batch_size": 1 << 17}
        async with AIOKafkaProducer(**kafka.client_options(), **options) as producer:
            left = deque(map(encoded, messages))
            while left:
                batch = producer.create_batch()
                while left and batch.append(key=None, value=left[0], timestamp=None):
                    left.popleft()
                await (await producer.send_batch(batch, kafka.topic, partition=partition))

    asyncio.run(sending())


@contextmanager
def transaction(kafka, commit=True):
    options = {"transactional_id": f"till-{kafka.name}", "transaction_timeout_ms": 600_000}
    with closing(KafkaProducer(**kafka.client_options(), **options)) as producer:
        producer.init_transactions()
        producer.begin_transaction()
        yield producer
        producer.commit_transaction() if commit else producer.abort_transaction()


def iso(seconds):
    return datetime.fromtimestamp(seconds, UTC).isoformat().replace("+00:00", "Z")


class Verifier:
    """Applies the output topics as a consumer would, and fails at a repeated or unordered event."""

    def __init__(self, kafka, *workers):
        self.workers = list(workers)
        self.models = defaultdict(oracle.Model)
        self.events = {topic: [] for topic in OUTPUTS}
        self.compacted = {}
        self._ids = set()
        self._seqs = {}
        self._counts = defaultdict(int)
        self._consumer = consumer = KafkaConsumer(
            **kafka.client_options(),
            isolation_level="read_committed",
            auto_offset_reset="earliest",
            max_poll_records=50_000,
            reconnect_backoff_max_ms=500,
        )
        topics = {f"{kafka.name}.{topic}" for topic in OUTPUTS}
        until(lambda: self._check_workers() or topics <= consumer.topics(), "the output topics")
        numbers = {topic: consumer.partitions_for_topic(topic) for topic in topics}
        consumer.assign([TopicPartition(t, n) for t in topics for n in numbers[t]])

    def _check_workers(self):
        for worker in self.workers:
            worker.check()

    def poll(self):
        fetched = self._consumer.poll(timeout_ms=100)
        for partition, records in fetched.items():
            for record in records:
                self._apply(partition.topic.rpartition(".")[2], record)
        return bool(fetched)

    def _apply(self, topic, record):
        if record.value is None:
            left = self.compacted.pop(record.key)
            assert left["type"].endswith(".left")
            self._counts[topic, left["scope"], left["seq"]] += 1
            return
        event = json.loads(record.value)
        scope = event["scope"]
        assert event["id"] not in self._ids, event
        assert event["seq"] >= self._seqs.get((topic, scope), 0), event
        self._ids.add(event["id"])
        self._seqs[topic, scope] = event["seq"]
        if not event["type"].endswith(".left"):  # which has come only when its tombstone has
            self._counts[topic, scope, event["seq"]] += 1
        self.events[topic].append(event)
        self.models[scope].apply(event)
        if topic in ("itemsets", "rules"):
            self.compacted[record.key] = event

    def _is_whole(self, window):
        counts = window["events"].items()
        return all(self._counts[t, window["scope"], window["seq"]] == n for t, n in counts)

    def wait(self, condition):
        """Read until the condition holds and every slide is whole: no topic waits for another."""

        def is_met():
            self._check_workers()
            while self.poll():
                pass
            return condition() and all(map(self._is_whole, self.events["windows"]))

        until(is_met, "the condition, and as many events as each slide announced")

    def window(self, scope="all", **fields):
        """The scope's model, once its newest `window.closed` has those fields."""
        self.wait(lambda: fields.items() <= (self.models[scope].window or {}).items())
        return self.models[scope]

    def close(self):
        self._consumer.close()


def assert_exact(model, baskets, min_count, max_length=3):
    frequent = oracle.itemsets(baskets, min_count, max_length)
    assert model.window["baskets"] == len(baskets)
    assert model.itemsets == frequent
    assert model.rules == oracle.rules(frequent, len(baskets))
