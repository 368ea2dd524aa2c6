"""Workers as real processes, and a till."""

import asyncio
import json
import signal
import subprocess
import sys
import time
from collections import deque
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

from aiokafka import AIOKafkaProducer
from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, TopicPartition
from kafka.admin import ConfigResource
from kafka.errors import KafkaError
from kafka.record import MemoryRecords
from prometheus_client.parser import text_string_to_metric_families

from stream_fim.kafka.local import free_port

PATIENCE_S = 240  # The first worker of a fresh checkout compiles the kernels.
SOON_MISSED = ("--session-timeout", 3)
"""Only for a worker that will be killed or paused: a busy machine can get it expelled too."""
_SCALED = """
from unittest.mock import patch
from stream_fim.cli.app import main
for name, value in {}.items():
    patch(f"stream_fim.kafka.{{name}}", value).start()
main()
"""


def until(condition, what="the condition", pause_s=0.1):
    deadline = time.monotonic() + PATIENCE_S
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(pause_s)
    return result


def attempt(call):
    """What the call returns, or None if Kafka fails it, as it may while a broker comes or goes."""
    with suppress(KafkaError):
        return call()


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
    def __init__(self, kafka, state, *flags, address=None, scaled=None, **options):
        """`scaled` overrides constants of `stream_fim.kafka`, so that long waits take seconds."""
        self.state = state
        self.address = address or f"127.0.0.1:{free_port()}"
        self._log = state.with_name(f"{state.name}-{time.monotonic_ns()}.log")
        arguments = command("worker", kafka, "--state", state, "--http", self.address, *flags)
        if scaled:
            arguments[1:3] = ["-c", _SCALED.format(scaled)]
        with self._log.open("w") as log:
            self.process = subprocess.Popen(arguments, stderr=log, **options)

    @property
    def log(self):
        return self._log.read_text()

    def check(self):
        assert self.process.poll() is None, self.log

    def ready(self):
        until(lambda: self.check() or get(f"http://{self.address}/readyz")[0] == 200, "readiness")
        return self

    def why_unready(self):
        self.check()
        status, body = get(f"http://{self.address}/readyz")
        return "" if status == 200 else body.strip() or "no answer"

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
        topic = {"num_partitions": partitions, "replication_factor": len(kafka.servers)}
        client.create_topics({kafka.topic: topic}, wait_for_metadata=True)


def delete_topics(kafka, *names):
    with admin(kafka) as client:
        client.delete_topics(list(names))
        until(lambda: set(names).isdisjoint(client.list_topics()), "the deletion")


def configure(kafka, topic, settings):
    with admin(kafka) as client:
        answer = client.alter_configs([ConfigResource("topic", topic, settings)])
    assert answer == {"topic": {topic: "OK"}}


def stored_batches(broker, topic):
    """The record batches in the broker's files for the topic's first partition."""
    batches = []
    for segment in sorted((broker.folder / "data" / f"{topic}-0").glob("*.log")):
        with suppress(FileNotFoundError):  # The cleaner has replaced it.
            batches += iter(MemoryRecords(segment.read_bytes()).next_batch, None)
    return batches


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
