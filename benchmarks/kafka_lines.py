"""The CPU time of one line a message: from Kafka's record batches to a checkpoint, with no broker.

The feed is Complete Journey, dealt line by line to six partitions. Patterns are mined at a support
so high that the slides cost little, since they cost the same for any form of message.
"""

import gc
import time
from collections.abc import Iterator
from itertools import chain, zip_longest

import polars as pl
from aiokafka.record.default_records import DefaultRecordBatchBuilder

from benchmarks.harness import Comparison, public_file
from stream_fim.kafka.clients.records import Fetched
from stream_fim.kafka.clients.registry import Registry
from stream_fim.kafka.worker import batches
from stream_fim.kafka.worker.decoding import RecordDecoder
from stream_fim.kafka.worker.feeder import Feeder, LogPosition
from stream_fim.kafka.worker.settling import Settler
from stream_fim.kafka.worker.source import InputPartition
from stream_fim.kafka.worker.timekeeper import Outlook, Position
from stream_fim.settings.reading import ReadSettings
from stream_fim.settings.stream import StreamSettings
from stream_fim.streaming.stream import Stream

PARTITIONS, LINES, LINES_A_FETCH = 6, 600_000, 10_000
SETTINGS = StreamSettings(window="28d", slide="1d", min_support=0.05, emit="itemsets")


def fetches(values: list[bytes]) -> Iterator[Fetched]:
    for start in range(0, len(values), LINES_A_FETCH):
        builder = DefaultRecordBatchBuilder(2, 0, 0, -1, -1, -1, 1 << 30)
        for offset, value in enumerate(values[start : start + LINES_A_FETCH]):
            builder.append(offset, 1_700_000_000_000, None, value, [])
        yield Fetched(0, offset + 1, [memoryview(builder.build())])


def collect(partitions: list[list[Fetched]]) -> list[bytes]:
    settler, now_ms = Settler(SETTINGS, ReadSettings(), Registry()), time.time_ns() // 10**6
    settler.add(0, partitions[0][0], 0, None)
    reading, messages = settler.propose(0, may_ask=True).reading, []
    sources = [InputPartition(SETTINGS, ReadSettings(), Position()) for _ in partitions]
    for source in sources:
        source.decoder = RecordDecoder(SETTINGS, ReadSettings(), reading)
    for turn in zip_longest(*partitions):
        for source, fetched in zip(sources, turn, strict=True):
            times = {each: each.position(0).time_ms for each in sources}
            limit_ms = min(time_ms for each, time_ms in times.items() if each is not source)
            outlook = Outlook(min(times.values()), limit_ms, max(times.values()))
            messages += batches.pack(
                "lines", *source.admit(source.decode(fetched), outlook, now_ms)
            )
    return messages


def mine(messages: list[bytes]) -> None:
    stream = Stream.restore(SETTINGS, [])
    feeder = Feeder(stream, None, LogPosition())
    for number, message in enumerate(messages):
        list(feeder.steps([(number, message)], number + 1))
        if number % PARTITIONS == 0:
            stream.checkpoint()
    assert stream.account.counted > LINES // 20


def run() -> Iterator[Comparison]:
    if (path := public_file("complete-journey/transactions.parquet")) is None:
        return
    gc.set_threshold(200_000)  # as a worker does
    table = pl.read_parquet(path).sort("transaction_timestamp").head(LINES)
    stamps = pl.col("transaction_timestamp").dt.strftime("%FT%TZ").alias("time")
    table = table.select("store_id", "basket_id", "product_id", "quantity", stamps)
    values = table.write_ndjson().encode().splitlines()
    partitions = [list(fetches(values[number::PARTITIONS])) for number in range(PARTITIONS)]
    runs = []
    for _ in range(3):
        began = time.process_time()
        messages, collected = collect(partitions), time.process_time()
        mine(messages)
        runs.append((collected - began, time.process_time() - collected))
    stages = [min(seconds) / LINES for seconds in zip(*runs, strict=True)]
    names = "collect: decoding", "mine: joining, the window and checkpoints", "both stages"
    for name, cost in zip(names, chain(stages, [sum(stages)]), strict=True):
        yield Comparison(f"CPU a line, {name}", cost, "the target for both", 3e-6)
