"""What a large window costs to hold and to rebuild, for sizing a worker."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from time import process_time

import numpy as np

from benchmarks import workloads
from benchmarks.harness import Comparison
from stream_fim.baskets.batch import Batch
from stream_fim.events.types import encoder
from stream_fim.settings.stream import StreamSettings
from stream_fim.streaming.stream import Stream

WINDOW = 500_000
SETTINGS = StreamSettings(window=WINDOW, slide=5000, min_support="0.1%")


def resident_bytes() -> np.ndarray:
    """Now, and at the peak. Linux only."""
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return np.array([int(status[name].split()[0]) * 1024 for name in ("VmRSS", "VmHWM")])


def restore(entries: list[tuple[bytes, bytes]]) -> tuple[int, int, float]:
    """The memory that it holds and that it needed, and its time a basket."""
    small = Stream.restore(SETTINGS, [])
    deque(small.steps(Batch.of(workloads.generated(10_000))), maxlen=0)
    Stream.restore(SETTINGS, [entry for entry in small.checkpoint().items() if entry[1]])
    before, started = resident_bytes()[0], process_time()
    restored = Stream.restore(SETTINGS, entries)
    seconds = (process_time() - started) / restored.scopes["all"].summary().baskets
    return *(resident_bytes() - before), seconds


def run() -> Iterator[Comparison]:
    # Generated, because a file's baskets repeated would share their paths in the tree.
    baskets = workloads.generated(WINDOW)
    json_bytes = len(encoder.encode(baskets)) / WINDOW
    hashes = np.random.default_rng(0).integers(1, 2**64, WINDOW, np.uint64)
    batch = Batch.of(baskets, receipts=hashes)
    stream = Stream.restore(SETTINGS, [])
    deque(stream.steps(batch.slice(0, 10_000)), maxlen=0)  # loads the kernels
    started = process_time()
    deque(stream.steps(batch.slice(10_000, WINDOW)), maxlen=0)
    mining_s = (process_time() - started) / (WINDOW - 10_000)
    entries = [(key, value) for key, value in stream.checkpoint().items() if value]

    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        held, peak, restoring_s = pool.submit(restore, entries).result()

    stored = sum(len(value) for _, value in entries)
    for what, size in (("Memory", held), ("Peak memory in a rebuild", peak), ("State", stored)):
        yield Comparison(f"{what}, a basket", size / WINDOW, "its items as JSON", json_bytes, "B")
    yield Comparison("Rebuilding, a basket", restoring_s, "mining it at first", mining_s)
