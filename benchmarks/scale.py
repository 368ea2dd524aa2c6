"""Growth and long runs: `python -m benchmarks.scale [growth] [stores] [turnover]`.

Each part runs in a process of its own, so that its peak memory is its own.
"""

import os
import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.slides import compare, slowest_in_100, warm_up
from benchmarks.workloads import Workload, generated
from stream_fim.baskets.batch import Batch
from stream_fim.events.types import encoder
from stream_fim.settings.stream import StreamSettings
from stream_fim.settings.values import HOUR_MS
from stream_fim.state.rocksdb import Store
from stream_fim.streaming.stream import Stream


def peak_mb() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def disk_mb(folder: str) -> float:
    total = 0
    for file in os.scandir(folder):
        with suppress(FileNotFoundError):  # RocksDB deletes files as it goes.
            total += file.stat().st_size
    return total / 2**20


def growth() -> None:
    warm_up()
    means = []
    for window in (50_000, 500_000):
        work = Workload("", list, window, 500, window // 1000)
        row, times = compare(work, generated(3 * window))
        means.append(row.ours)
        print(
            f"Window {window:,}, slide 500, support 0.1%: {row.ours * 1e3:.2f} ms a slide, "
            f"{slowest_in_100(times) * 1e3:.1f} for the slowest in 100, {max(times) * 1e3:.1f} at "
            f"worst; {row.other_name} takes {row.other * 1e3:.0f}"
        )
    print(f"Ten times the window takes {means[1] / means[0]:.2f} times as long")


def shard(stores: int, hourly: int = 2_000, **given: str) -> tuple[float, float]:
    """The peak and the disk of stores that are mined as in a worker, for a day and a half."""
    size = stores * hourly
    names = np.resize(np.array([str(store) for store in range(stores)], object), size)
    with TemporaryDirectory() as folder, Store(Path(folder)) as store:
        stream = Stream.restore(StreamSettings(window="1d", scope="store", **given), (), store.get)
        for hour in range(36):
            batch = Batch.of(
                generated(size, seed=hour),
                times=hour * HOUR_MS + 1 + np.arange(size) * (HOUR_MS - 1) // size,
                receipts=np.random.default_rng(hour).integers(1, 2**64, size, np.uint64),
                positions=np.arange(size),
                fields={"store": names},
            )
            for _ in stream.advance(hour * HOUR_MS):
                store.write(stream.checkpoint())
            stream.hold_in_scopes(batch)
        return peak_mb(), disk_mb(folder)


def stores() -> None:
    for case, given in {"support 0.1%": {"min_support": "0.1%"}, "no settings": {}}.items():
        with ProcessPoolExecutor(1) as pool:
            (few, _), (more, disk) = (pool.submit(shard, n, **given).result() for n in (2, 12))
        print(
            f"A further store of 48,000 baskets a day, {case}: {(more - few) / 10:.0f} MB of "
            f"memory, and {disk / 12:.1f} MB of state"
        )


def turnover() -> None:
    """Mine and store as `replay --state` does. The catalogue is replaced every two windows."""
    window, slide, sizes = 200_000, 2_000, []
    stream = Stream.restore(StreamSettings(window=window, slide=slide, min_support="0.1%"), ())
    with TemporaryDirectory() as folder, Store(Path(folder)) as store:
        for start in range(0, 20 * window, slide):
            block = generated(slide, turnover=0.04, seed=start, start=start)
            for step in stream.steps(Batch.of(block)):
                encoder.encode_lines(step.events)
            store.write(stream.checkpoint())
            sizes.append((peak_mb(), disk_mb(folder)))
    for name, column in zip(("Memory", "Disk"), zip(*sizes, strict=True), strict=True):
        early, late = max(column[: 2 * window // slide]), max(column)
        print(
            f"{name} peaks after 2 and 20 turnovers: {early:.0f}, {late:.0f} MB; {late / early:.2f}"
        )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (growth, stores, turnover)}
    for name in sys.argv[1:] or parts:
        with ProcessPoolExecutor(1) as pool:
            pool.submit(parts[name]).result()
