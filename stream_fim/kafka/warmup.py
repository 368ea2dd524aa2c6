"""Small jobs that between them call every kernel, with the types that real jobs give it.

`python -m stream_fim.kafka.warmup` runs them all, as the package's build does.
"""

import gc
import logging
import random
import sys
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, get_args

from aiokafka.record.default_records import DefaultRecordBatchBuilder

from stream_fim.baskets.batch import NO_TIME, Batch
from stream_fim.events.types import encoder
from stream_fim.input.files.elements import MAX_VALUE_BYTES
from stream_fim.input.files.reader import read
from stream_fim.input.messages.decoder import MessageDecoder
from stream_fim.input.schema.messages import Schema
from stream_fim.kafka.clients.records import Fetched
from stream_fim.kafka.worker import batches
from stream_fim.kafka.worker.source import InputPartition
from stream_fim.kafka.worker.timekeeper import Outlook, Position
from stream_fim.lines.messages import line_batch
from stream_fim.miner import Miner
from stream_fim.mining.engine import Engine
from stream_fim.native.arrays import Ragged
from stream_fim.native.precompiling import precompile
from stream_fim.oneshot.api import compare, mine, thresholds
from stream_fim.recommend.weights import LARGEST_BASKET
from stream_fim.results.queries import Queries
from stream_fim.settings.oneshot import AlgorithmName
from stream_fim.settings.reading import ReadSettings
from stream_fim.settings.stream import StreamSettings
from stream_fim.simulation.assortment import product_table
from stream_fim.simulation.chain import Chain
from stream_fim.simulation.changes import Promotion, story
from stream_fim.streaming.stream import Stream

_START_MS = 1_700_000_000_000
_TAXONOMY = [["item", "category"], ["0-1", "a"], ["0-2", "a"]]
_GRID = "store", "basket_size"
_VIEWS: list[dict[str, Any]] = [
    {"kind": "closed", "drop_redundant": True, "significance": 0.05, "top": 20, "mute": "a -> b"},
    {"kind": "maximal", "negative": True, "substitutes": True, "require": ["0-1"]},
    {"taxonomy": _TAXONOMY, "ancestor_margin": 0.1, "attributes": ["basket_size"]},
    {"attributes": _GRID, "bins": [f"{name}=width:3" for name in _GRID], "grid": _GRID},
]


def _messages(count: int) -> list[dict[str, Any]]:
    """A feed whose catalogue drifts, so that patterns enter and leave and memory is reclaimed."""
    rng, messages = random.Random(0), []
    for n in range(count):
        items = [f"{n // 2000}-{int(rng.paretovariate(0.6))}" for _ in range(5)]
        items += [f"giant-{item}" for item in range(LARGEST_BASKET * (n == 0))]
        time = datetime.fromtimestamp(_START_MS // 1000 + n, UTC).isoformat()
        messages.append(
            {"id": n, "time": time, "store": n % 4, "customer": n % 300, "items": items}
        )
    return messages


def _restored(stream: Stream) -> Stream:
    entries = [(key, value) for key, value in stream.checkpoint().items() if value]
    return Stream.restore(stream.settings, entries)


def _query(patterns: Queries) -> None:
    patterns.rules()
    patterns.charts()
    patterns.recommend(patterns.itemsets()["items"].explode().to_list())


def _worker(settings: StreamSettings, count: int) -> None:
    records = DefaultRecordBatchBuilder(2, 0, 0, -1, -1, -1, 1 << 30)
    for n, message in enumerate(_messages(count)):
        records.append(n, _START_MS, None, encoder.encode(message), [])
    source = InputPartition(settings, ReadSettings(), Position())
    outlook = Outlook(NO_TIME, limit_ms=2 * _START_MS, latest_ms=NO_TIME)
    decoded = source.decode(Fetched(0, count, [memoryview(records.build())]))
    batch, marks = source.admit(decoded, outlook, 2 * _START_MS)
    stream = Stream.restore(settings, [])
    for packed in batches.pack("warm-up", batch, marks):
        for part in batches.unpack(packed):
            list(stream.advance(part) if isinstance(part, int) else stream.hold(part))
    _restored(stream).snapshot()


def _lines() -> None:
    """The second half of each receipt's lines corrects it."""
    decoder = MessageDecoder(ReadSettings(), None, schema=Schema(is_lines=True))
    lines = [{"receipt": n % 5, "sku": n, "price": 1, "time": _START_MS} for n in range(10)]
    stream = Stream.restore(StreamSettings(window="1h", slide="1m"), [])
    for half in (lines[:5], lines[5:]):
        stream.joiner.add(Batch.unpack(line_batch(decoder.lines(half, {})).pack()))
        list(stream.hold(stream.joiner.join()))
        stream.flush()
    _restored(stream)


def _files() -> None:
    contents = {
        "rows.txt": b"tea jam\njam\n",
        "lines.csv": b"receipt,item,price,time\n1,tea,2,2024-01-01\n1,jam,3,2024-01-01\n",
        "long.json": b"[%b[]]" % (b'["tea"],'.ljust(MAX_VALUE_BYTES // 2) * 5),
    }
    with TemporaryDirectory() as folder:
        for name, content in contents.items():
            Path(folder, name).write_bytes(content)
            Miner().add(read(Path(folder, name)))


def _engine() -> None:
    """Many itemsets at once are counted by a sweep of the log."""
    engine, baskets = Engine(), Ragged.of([[0, 1]] * 20)
    engine.slide({0: baskets})
    engine.counts_of(baskets)
    engine.log.holding(baskets.values[:1], 0, 1)


def patterns() -> None:
    _lines()
    _files()
    for view in _VIEWS:
        miner = Miner(window=200, slide=100, min_count=5, emit=["itemsets", "rules"], **view)
        miner.add(_messages(400))
        miner.rules()
    crowded = StreamSettings(window=2000, slide=100, max_patterns=50, select="all")
    _worker(crowded.replace(emit=["itemsets", "rules", "sequences"]), 10_000)
    _worker(StreamSettings(window="1h", slide="5m", scope="store", emit=["rules", "related"]), 6000)


def alerts() -> None:
    """Planted changes raise alerts, and then silence empties the window."""
    miner = Miner(window="7d", slide="12h", products=product_table())
    rival = Promotion(item="Double cream", partner="Eggs", day=9, days=2)  # It may be an echo.
    chain = Chain(baskets_a_day=4000, rhythm=0, supermarket=True, changes=(*story(day=8), rival))
    miner.add(chain.days(0, 14))
    _query(miner)
    _restored(miner._stream)
    miner.advance(2 * _START_MS)
    _engine()


def oneshot() -> None:
    messages = _messages(2000)
    for algorithm in get_args(AlgorithmName):
        mine(messages, min_count=20, algorithm=algorithm).itemsets()
    for view in _VIEWS:
        mine(messages, min_count=20, **view).itemsets()
    compare(messages, this="store=1").pairs()
    thresholds(messages[1:20], max_patterns=100)
    _query(mine(messages + messages[:9]))


JOBS = {job.__name__: job for job in (patterns, alerts, oneshot)}

if __name__ == "__main__":
    logging.disable()
    gc.set_threshold(500_000)  # The compiler makes objects by the million.
    if len(sys.argv) > 1:
        JOBS[sys.argv[1]]()
    else:
        precompile(JOBS)
