"""`produce` and `tail`, beside the shortest kafka-python scripts that move the same messages."""

import subprocess
import sys
from collections.abc import Iterator
from functools import partial

from benchmarks import kafka_rig
from benchmarks.harness import Comparison, seconds
from stream_fim.settings.values import DAY_MS
from tests.kafka import rig

_PRODUCER = """
import sys, kafka
producer = kafka.KafkaProducer(bootstrap_servers=sys.argv[1], batch_size=1 << 17, linger_ms=100)
for line in open(sys.argv[3], "rb"):
    producer.send(sys.argv[2], line)
producer.close()
"""
_CONSUMER = """
import itertools, sys, kafka
consumer = kafka.KafkaConsumer(
    sys.argv[2], bootstrap_servers=sys.argv[1], auto_offset_reset="earliest",
    isolation_level="read_committed", max_poll_records=20_000,
)
values = filter(None, (record.value for record in consumer))
for value in itertools.islice(values, int(sys.argv[3])):
    sys.stdout.buffer.write(value + b"\\n")
"""


def _lines(*command: object) -> int:
    done = subprocess.run(list(map(str, command)), capture_output=True, check=True)
    return done.stdout.count(b"\n")


def run() -> Iterator[Comparison]:
    with kafka_rig.broker() as broker:
        for size in (2_000, 200_000):
            path, flags = broker.folder / "in.jsonl", ("--window", size // 2, "--min-count", 12)
            path.write_bytes(b"\n".join(kafka_rig.messages(size, 1_700_000_000_000, DAY_MS)))
            with kafka_rig.job(broker, 1, *flags) as job:
                job.send(path.read_bytes().splitlines())
                job.finish()
            kafka, script = job.kafka, (sys.executable, "-c")

            tail = partial(_lines, *rig.command("tail", kafka, "itemsets", "--no-follow"))
            events, topic = tail(), kafka.own_topic("itemsets")
            plain = partial(_lines, *script, _CONSUMER, broker.address, topic, events)
            yield Comparison(
                f"`tail`, {events:,} events", seconds(tail, 1), "a script", seconds(plain, 1)
            )

            produce = partial(_lines, *rig.command("produce", kafka, path))
            plain = partial(_lines, *script, _PRODUCER, broker.address, kafka.topic, path)
            yield Comparison(
                f"`produce`, {size:,} baskets", seconds(produce, 2), "a script", seconds(plain, 2)
            )
