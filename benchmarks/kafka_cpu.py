"""The CPU time of a whole worker process, on a real broker."""

import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing

from kafka import KafkaProducer

from benchmarks import kafka_rig
from benchmarks.harness import Comparison
from stream_fim.kafka.local import LocalKafka
from stream_fim.settings.values import DAY_MS

WINDOW = 500_000
CPU = "process_cpu_seconds_total"
BASKETS_A_DAY = 50_000_000


def backlog(broker: LocalKafka) -> Comparison:
    """Both programs are measured once warm, on the same topic; ours with its window full."""
    messages = kafka_rig.messages(2 * WINDOW, 1_700_000_000_000, DAY_MS)
    flags = ("--window", WINDOW, "--slide", 5000, "--min-support", "0.1%")
    with kafka_rig.job(broker, 1, *flags) as job:
        job.send(messages[:WINDOW])
        job.finish()
        before = job.total(CPU)
        job.send(messages[WINDOW:])
        job.finish()
        ours = (job.total(CPU) - before) / WINDOW
    arguments = [broker.address, job.kafka.topic, broker.folder / "plain", "10000", "50000"]
    plain = subprocess.check_output([sys.executable, "-m", "benchmarks.kafka_plain", *arguments])
    case = "CPU a basket: window 500,000, slide 5,000, support 0.1%"
    return Comparison(case, ours, "a Faust agent that only counts", float(plain.split()[-1]))


def live(broker: LocalKafka) -> Iterator[Comparison]:
    """A trickle costs more than a backlog, since each small batch is a transaction."""
    with (
        kafka_rig.job(broker, 1, "--scope", "store") as job,
        closing(KafkaProducer(**job.kafka.client_options())) as till,
    ):
        job.send(kafka_rig.messages(20_000, int(time.time() * 1000), 1))
        job.finish()
        for times in (1, 5):
            a_second, seconds = times * BASKETS_A_DAY // 86_400, 10
            feed = kafka_rig.messages(a_second * seconds, int(time.time() * 1000), 1000 * seconds)
            before, started = job.total(CPU), time.monotonic()
            for start in range(0, len(feed), a_second // 10):
                time.sleep(max(0, started + start / a_second - time.monotonic()))
                for n, message in enumerate(feed[start : start + a_second // 10]):
                    till.send(job.kafka.topic, message, partition=n % kafka_rig.PARTITIONS)
            job.sent += len(feed)
            job.finish()
            case = f"CPU a second between slides: live at {a_second:,} baskets/s, 1,000 stores"
            yield Comparison(case, (job.total(CPU) - before) / seconds, "one core", 1)


def run() -> Iterator[Comparison]:
    with kafka_rig.broker() as broker:
        yield backlog(broker)
        yield from live(broker)
