"""Compiles the kernels that a worker uses: `python -m stream_fim.kafka.warmup`, for an image."""

import logging
import random

from aiokafka.record.default_records import DefaultRecordBatchBuilder

from stream_fim.baskets.batch import NO_TIME, Batch
from stream_fim.events.types import encoder
from stream_fim.input.messages.decoder import MessageDecoder
from stream_fim.input.schema.messages import Schema
from stream_fim.kafka.clients.records import Fetched
from stream_fim.kafka.worker import batches
from stream_fim.kafka.worker.source import InputPartition
from stream_fim.kafka.worker.timekeeper import Outlook, Position
from stream_fim.lines.messages import line_batch
from stream_fim.miner import Miner
from stream_fim.recommend.weights import LARGEST_BASKET
from stream_fim.settings.reading import ReadSettings
from stream_fim.settings.stream import OUTPUTS, StreamSettings
from stream_fim.simulation.chain import Chain
from stream_fim.simulation.changes import story
from stream_fim.streaming.stream import Stream

_START_MS = 1_700_000_000_000


def _records(count: int) -> Fetched:
    """A feed whose catalogue drifts, so that patterns enter and leave and memory is reclaimed."""
    rng, batch = random.Random(0), DefaultRecordBatchBuilder(2, 0, 0, -1, -1, -1, 1 << 30)
    for n in range(count):
        items = [f"{n // 2000}-{int(rng.paretovariate(0.6))}" for _ in range(5)]
        items += [f"giant-{item}" for item in range(LARGEST_BASKET * (n == 0))]
        message = encoder.encode({"id": n, "customer": n % 300, "items": items})
        batch.append(n, _START_MS + 1000 * n, None, message, [])
    return Fetched(0, count, [memoryview(batch.build())])


def warm_up(settings: StreamSettings) -> None:
    source = InputPartition(settings, ReadSettings(), Position())
    outlook = Outlook(NO_TIME, limit_ms=2 * _START_MS, latest_ms=NO_TIME)
    batch, marks = source.admit(source.decode(_records(10_000)), outlook, 2 * _START_MS)
    stream = Stream.restore(settings, [])
    for message in batches.pack("warm-up", batch, marks):
        for part in batches.unpack(message):
            list(stream.advance(part) if isinstance(part, int) else stream.hold(part))
    Stream.restore(settings, [(key, value) for key, value in stream.checkpoint().items() if value])


def warm_up_lines() -> None:
    """The second half of each receipt's lines corrects it, and then the stream is restored."""
    settings = StreamSettings(window="1h", slide="1m")
    decoder = MessageDecoder(ReadSettings(), None, schema=Schema(is_lines=True))
    lines = [{"receipt": n % 5, "sku": n, "price": 1, "time": _START_MS} for n in range(10)]
    stream = Stream.restore(settings, [])
    for half in (lines[:5], lines[5:]):
        stream.joiner.add(Batch.unpack(line_batch(decoder.lines(half, {})).pack()))
        list(stream.hold(stream.joiner.join()))
        stream.flush()
    Stream.restore(settings, [(key, value) for key, value in stream.checkpoint().items() if value])


def warm_up_alerts() -> None:
    """Planted changes raise alerts, and then silence empties the window."""
    miner = Miner(window="7d", slide="6h")
    chain = Chain(baskets_a_day=4000, rhythm=0, supermarket=True, changes=story(day=8))
    miner.add(chain.days(0, 14))
    miner.advance(2 * _START_MS)


if __name__ == "__main__":
    logging.disable()
    warm_up_alerts()
    warm_up_lines()
    for select in "findings", "all":
        settings = StreamSettings(select=select)
        warm_up(settings.replace(window="1h", slide="1m"))
        warm_up(
            settings.replace(window=2000, slide=100, max_patterns=50, emit=(*OUTPUTS, "sequences"))
        )
