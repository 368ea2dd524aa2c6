"""Large windows and long runs: `python -m benchmarks.scale [growth] [memory] [turnover]`.

Each part runs in a process of its own, so that its peak memory is its own. The largest needs 5 GB.
"""

import os
import resource
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

from benchmarks.slides import compare, slowest_in_100, warm_up
from benchmarks.workloads import Workload, generated
from stream_fim.baskets.batch import Batch
from stream_fim.events.types import encoder
from stream_fim.settings.stream import StreamSettings
from stream_fim.state.rocksdb import Store
from stream_fim.streaming.stream import Stream

LARGE = ("--window=10000000", "--slide=10000", "--min-support=0.1%")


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


def replay(*arguments: object) -> tuple[float, float]:
    """The seconds and the peak megabytes of the whole command."""
    began = perf_counter()
    command = [sys.executable, "-m", "stream_fim", "replay", *LARGE, *map(str, arguments)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return perf_counter() - began, usage.ru_maxrss / 1024


def write(path: Path, pieces: range) -> None:
    with path.open("wb") as file:
        for seed in pieces:
            file.write(
                encoder.encode_lines({"items": items} for items in generated(10_000, seed=seed))
            )


def memory() -> None:
    """A restart is timed to the end of its first slide.

    Another half a window follows, so that the tree is built, is compacted and reaches its largest.
    """
    with TemporaryDirectory() as name:
        window, slide, more = (Path(name, f"{part}.jsonl") for part in ("window", "slide", "more"))
        write(window, range(1000))
        write(slide, range(1000, 1001))
        write(more, range(1001, 1500))
        replay(slide, "--state", Path(name, "warm"))
        runs = [replay(file, "--state", Path(name, "state")) for file in (window, slide, more)]
    (filling, _), (restarting, _), _ = runs
    print(f"10 million ten-item baskets: peak {max(peak for _, peak in runs):,.0f} MB")
    print(f"Replay {filling:.1f} s, restart {restarting:.1f} s: {filling / restarting:.1f} times")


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
    parts = {part.__name__: part for part in (growth, memory, turnover)}
    for name in sys.argv[1:] or parts:
        with ProcessPoolExecutor(1) as pool:
            pool.submit(parts[name]).result()
