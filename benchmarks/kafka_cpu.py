"""The CPU time of a whole worker process, on a real broker."""

import subprocess
import sys
from collections.abc import Iterator

from benchmarks import kafka_rig
from benchmarks.harness import Comparison
from benchmarks.kafka_rig import CPU
from stream_fim.kafka.local import LocalKafka
from stream_fim.settings.values import DAY_MS

WINDOW = 500_000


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


def run() -> Iterator[Comparison]:
    with kafka_rig.broker() as broker:
        yield backlog(broker)
