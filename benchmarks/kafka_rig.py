"""What the Kafka benchmarks share: a broker, workers and retail-like messages."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
import numpy as np
from kafka import KafkaProducer

from benchmarks import workloads
from stream_fim.events.types import iso_time
from stream_fim.kafka.local import LocalKafka
from stream_fim.kafka.settings import KafkaSettings
from tests.kafka import rig

PARTITIONS = 6
CPU = "process_cpu_seconds_total"


def messages(number: int, start_ms: int, span_ms: int, stores: int = 1000) -> list[bytes]:
    """Receipts with an id, a time and a store, spread evenly over a span."""
    baskets, rng = workloads.dat("retail") or workloads.generated(88_000), np.random.default_rng(0)
    picks = rng.integers((len(baskets), stores), size=(number, 2)).tolist()
    return [
        msgspec.json.encode(
            {
                "id": f"r{n}",
                "time": iso_time(start_ms + n * span_ms // number),
                "store": f"s{store}",
                "items": baskets[pick],
            }
        )
        for n, (pick, store) in enumerate(picks)
    ]


class Job:
    """Workers under a name of their own, with an input topic of their own."""

    def __init__(self, kafka: KafkaSettings, workers: list[rig.Worker]) -> None:
        self.kafka, self.workers, self.sent = kafka, workers, 0

    def send(self, values: list[bytes]) -> None:
        for partition in range(PARTITIONS):
            rig.send_quickly(self.kafka, values[partition::PARTITIONS], partition)
        self.sent += len(values)

    def trickle(self, a_second: int, seconds: int, sends_a_second: int = 10) -> None:
        """Send receipts just after the times that they bear, as tills do."""
        with closing(KafkaProducer(**self.kafka.client_options())) as till:
            start_s, step = time.time() + 0.5, a_second // sends_a_second
            feed = messages(a_second * seconds, int(start_s * 1000), seconds * 1000)
            for first in range(0, len(feed), step):
                time.sleep(max(0, start_s + (first + step) / a_second - time.time()))
                for n, message in enumerate(feed[first : first + step], first):
                    till.send(self.kafka.topic, message, partition=n % PARTITIONS)
        self.sent += len(feed)

    def total(self, metric: str, **labels: str) -> float:
        return sum(worker.metric(metric, **labels) for worker in self.workers)

    def finish(self) -> None:
        """Wait until all that was sent is mined and committed."""
        rig.until(lambda: self.total("stream_fim_records_total") == self.sent, pause_s=0.5)
        rig.until(lambda: self.total("stream_fim_lag_offsets") == 0, pause_s=0.5)


@contextmanager
def broker() -> Iterator[LocalKafka]:
    with TemporaryDirectory() as folder, LocalKafka(Path(folder)) as kafka:
        yield kafka
        kafka.stop(kill=True)


_numbers = count()


@contextmanager
def job(kafka: LocalKafka, workers: int, *flags: object) -> Iterator[Job]:
    name = f"job{next(_numbers)}"
    settings = KafkaSettings(broker=kafka.address, name=name, topic=f"{name}-in")
    rig.create_input(settings, PARTITIONS)
    with ExitStack() as stack:
        started = [
            rig.Worker(settings, kafka.folder / f"{name}-{n}", *flags) for n in range(workers)
        ]
        for worker in started:
            stack.callback(worker.kill)
        for worker in 2 * started:  # The last to join makes the others rebalance.
            worker.ready()
        yield Job(settings, started)
