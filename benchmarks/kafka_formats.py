"""The CPU time of a whole worker for one line a message, in each format, on a real broker.

The worker has its default settings, and has read some lines before. The script only parses each
message, with `json` or fastavro, from a kafka-python consumer.
"""

import json
import os
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from io import BytesIO
from itertools import islice
from typing import Any, NamedTuple
from unittest.mock import patch

import fastavro
import msgspec
from kafka import KafkaConsumer, TopicPartition

from benchmarks import kafka_rig
from benchmarks.harness import Comparison
from benchmarks.kafka_rig import CPU, PARTITIONS
from stream_fim.kafka.local import LocalKafka
from stream_fim.settings.values import HOUR_MS
from tests.kafka import rig
from tests.kafka.registry import SECRET, SchemaRegistry

WARM_UP, SIZES = 20_000, (2_000, 400_000)
"""Lines. A few thousand are one small fetch from each partition."""
FIELDS = {"receipt": "string", "store": "string", "sku": "string", "quantity": "int"}
FIELDS |= {"price": "double", "time": "string"}
SCHEMA = {"type": "record", "name": "Line"}
SCHEMA["fields"] = [{"name": name, "type": kind} for name, kind in FIELDS.items()]
_PARSED = fastavro.parse_schema(SCHEMA)


class Format(NamedTuple):
    write: Callable[[dict[str, Any]], bytes]
    read: Callable[[bytes], Any]


def avro(line: dict[str, Any]) -> bytes:
    fastavro.schemaless_writer(data := BytesIO(), _PARSED, line)
    return b"\0\0\0\0\1" + data.getvalue()


FORMATS = {
    "JSON": Format(msgspec.json.encode, json.loads),
    "Avro": Format(avro, lambda value: fastavro.schemaless_reader(BytesIO(value[5:]), _PARSED)),
}


def lines(count: int) -> list[dict[str, Any]]:
    """Half a day of receipts."""
    sales = map(json.loads, kafka_rig.messages(count // 9, 1_700_000_000_000, 12 * HOUR_MS))
    every = (
        {"receipt": sale["id"], "store": sale["store"], "time": sale["time"]}
        | {"sku": sku, "quantity": 1 + place % 3, "price": 0.25 * len(sku)}
        for sale in sales
        for place, sku in enumerate(sale["items"])
    )
    return list(islice(every, count))


def collected(job: kafka_rig.Job) -> None:
    """The lines of the open block are no records yet, so only the lag tells that all are taken."""
    with rig.admin(job.kafka) as admin:

        def count() -> int:
            offsets = admin.list_group_offsets(job.kafka.name)[job.kafka.name]
            return sum(o.offset for p, o in offsets.items() if p.topic == job.kafka.topic)

        rig.until(lambda: count() == job.sent)
    rig.until(lambda: time.sleep(0.6) or job.total("stream_fim_lag_offsets") == 0)


def script_seconds(consumer: KafkaConsumer, read: Callable[[bytes], Any], count: int) -> float:
    started = time.process_time()
    for record in islice(consumer, count):
        read(record.value)
    return time.process_time() - started


def compare(broker: LocalKafka, name: str, feed: list[Any], *flags: str) -> Iterator[Comparison]:
    write, read = FORMATS[name]
    values = map(write, feed)
    with (
        kafka_rig.job(broker, 1, *flags) as job,
        closing(
            KafkaConsumer(**job.kafka.client_options(), auto_offset_reset="earliest")
        ) as script,
    ):
        script.assign([TopicPartition(job.kafka.topic, n) for n in range(PARTITIONS)])
        for size in (WARM_UP, *SIZES):
            some = list(islice(values, size))
            before = job.total(CPU)
            job.send(some)
            collected(job)
            ours, theirs = job.total(CPU) - before, script_seconds(script, read, size)
            if size != WARM_UP:
                case = f"CPU a line, {size:,} lines of {name}"
                yield Comparison(case, ours / size, "a script that parses", theirs / size)
        assert job.total("stream_fim_records_total", outcome="counted") > len(feed) // 20


def run() -> Iterator[Comparison]:
    feed = lines(WARM_UP + sum(SIZES))
    secret = patch.dict(os.environ, STREAM_FIM_SCHEMA_REGISTRY_SECRET=SECRET)
    with secret, kafka_rig.broker() as broker, SchemaRegistry() as registry:
        registry.register("line", {"schema": json.dumps(SCHEMA)})
        yield from compare(broker, "JSON", feed)
        yield from compare(broker, "Avro", feed, "--schema-registry", registry.url)
