"""Large windows and long runs: `python -m benchmarks.scale [growth] [memory] [turnover]`.

It takes some minutes and 5 GB, so `make bench` passes it over. Each part runs in a process of
its own, so that its peak memory is its own.
"""

import os
import resource
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from time import perf_counter

from benchmarks.slides import slide_times, warm_up
from benchmarks.workloads import Baskets, Workload, generated
from stream_fim import Miner
from stream_fim.events.types import encoder
from stream_fim.settings.stream import StreamSettings
from stream_fim.store.rocks import Store

LARGE = ("--window=10000000", "--slide=10000", "--min-support=0.1%")


def peak_mb() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def feed(folder: Path, settings: StreamSettings, pieces: Iterator[Baskets]) -> Iterator[float]:
    """Mine and store a slide at a time, as `replay --state` does. Yields each piece's seconds."""
    with Store(folder) as store:
        miner = Miner.restore(settings, ())
        for baskets in pieces:
            began = perf_counter()
            for start in range(0, len(baskets), settings.slide):
                encoder.encode_lines(miner.add(baskets[start : start + settings.slide]))
                store.write(miner.checkpoint())
            yield perf_counter() - began


def growth() -> None:
    warm_up()
    means = []
    for window in (50_000, 500_000):
        work = Workload("", list, window, 500, window // 1000)
        means.append(fmean(slide_times(work, generated(3 * window))[0]))
        print(f"Window {window:,}, slide 500, support 0.1%: {means[-1] * 1e3:.2f} ms a slide")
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
                encoder.encode_lines({"items": items} for items in generated(100_000, seed=seed))
            )


def memory() -> None:
    """Another half a window follows, so that the tree is compacted and reaches its largest."""
    with TemporaryDirectory() as name:
        window, one, more = (Path(name, f"{part}.jsonl") for part in ("window", "one", "more"))
        write(window, range(100))
        write(more, range(100, 150))
        one.write_text('["sku0"]\n')
        runs = [replay(file, "--state", Path(name, "state")) for file in (window, one, more)]
    (filling, _), (restarting, _), _ = runs
    print(f"10 million ten-item baskets: peak {max(peak for _, peak in runs):,.0f} MB")
    print(f"Replay {filling:.1f} s, restart {restarting:.1f} s: {filling / restarting:.1f} times")


def turnover() -> None:
    window, slide, sizes = 200_000, 2_000, []

    def pieces() -> Iterator[Baskets]:
        for number in range(200):  # The catalogue is replaced about once every two windows.
            yield generated(window // 10, turnover=0.04, seed=number, start=number * window // 10)

    with TemporaryDirectory() as folder:
        settings = StreamSettings(window=window, slide=slide, min_support="0.1%")
        for _ in feed(Path(folder), settings, pieces()):
            disk = sum(path.stat().st_size for path in Path(folder).iterdir())
            sizes.append((peak_mb(), disk / 2**20))
    for name, column in zip(("Memory", "Disk"), zip(*sizes, strict=True), strict=True):
        early, late = max(column[:20]), max(column)
        print(
            f"{name} peaks after 2 and 20 turnovers: {early:.0f}, {late:.0f} MB; {late / early:.2f}"
        )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (growth, memory, turnover)}
    for name in sys.argv[1:] or parts:
        with ProcessPoolExecutor(1) as pool:
            pool.submit(parts[name]).result()
