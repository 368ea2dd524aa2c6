"""A large window through `replay --state`: `python -m benchmarks.large_window [BASKETS] [FLAG...]`.

Baskets have an id, a time and ten items on average, and every default output is on. The flags
take the place of `--min-support=0.1%`. A tenth of the window is run too, for the slope. By default
the window has 100 million baskets, which take 8 GB of memory and 30 GB in TMPDIR.
"""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from time import perf_counter
from typing import NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa

from benchmarks.scale import disk_mb

PRODUCTS, DRAWS = 16_000, 10.75
"""Some of the draws repeat, which leaves ten items."""
_START_MS = 1_700_000_000_001


class Run(NamedTuple):
    seconds: float
    peak: int


def write(path: Path, first: int, stop: int, slide: int) -> None:
    """Baskets like those of `workloads.generated`, made as arrays."""
    shares = np.cumsum(1 / (np.arange(PRODUCTS) + 2.0))
    by_draw = shares.searchsorted(np.linspace(0, shares[-1], 1 << 22, False)).astype(np.uint16)
    names = pl.Series([f"sku{code}" for code in range(PRODUCTS)])
    with path.open("wb") as file:
        for start in range(first, stop, slide):
            rng, numbers = np.random.default_rng(start), np.arange(start, start + slide)
            ends = np.cumsum(rng.negative_binomial(2, 2 / (DRAWS + 1), slide) + 1)
            codes = by_draw[rng.integers(0, len(by_draw), ends[-1], np.int32)]
            follows = np.flatnonzero(rng.random(ends[-1] - 1, np.float32) < 0.15)
            codes[follows + 1] = codes[follows] ^ rng.integers(1, 4, len(follows), np.uint16)
            items = pa.LargeListArray.from_arrays(np.append(0, ends), names[codes].to_arrow())
            columns = {"id": numbers, "time": _START_MS + 2 * numbers, "items": pl.Series(items)}
            pl.DataFrame(columns).write_ndjson(file)


def run(*arguments: object) -> Run:
    began, command = perf_counter(), [sys.executable, "-m", "stream_fim", *map(str, arguments)]
    with TemporaryFile() as errors:
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            errors.seek(0)
            sys.exit(errors.read().decode())
    return Run(perf_counter() - began, usage.ru_maxrss * 1024)


def measure(window: int, slide: int, flags: list[str]) -> int:
    """Returns the peak of the replays. A restart is timed to the end of its first slide.

    A fifth of a window follows, so that baskets expire and every table reaches its largest.
    """
    with TemporaryDirectory() as folder:
        state, runs, first = Path(folder, "state"), [], 0
        shape = f"--window={window}", f"--slide={slide}", "--state", state
        for size in (window, slide, window // 5):
            write(path := Path(folder, f"{first}.jsonl"), first, first + size, slide)
            runs.append(run("replay", path, *shape, *flags))
            path.unlink()
            first += size
        verified, disk = run("inspect", "--verify", "--state", state), disk_mb(str(state))
    (filling, restart, sliding), peak = runs, max(each.peak for each in runs)
    print(f"{window:,} baskets, slide {slide:,}: peak {peak / 1e9:.2f} GB, {disk:,.0f} MB of state")
    steps = {"Replay": filling, "Restart": restart, "A fifth more": sliding, "Verify": verified}
    for name, (seconds, own) in steps.items():
        print(f"  {name}: {seconds:.1f} s, {own / 1e9:.2f} GB")
    print(f"  A restart is {filling.seconds / restart.seconds:.1f} times as fast", flush=True)
    return peak


def main(baskets: str = "100_000_000", *flags: str) -> None:
    window = int(baskets)
    slide, settings = min(window // 200, 100_000), list(flags or ["--min-support=0.1%"])
    small, large = (measure(size, slide, settings) for size in (window // 10, window))
    print(f"Each further basket takes {(large - small) / (window - window // 10):.0f} bytes")


if __name__ == "__main__":
    main(*sys.argv[1:])
