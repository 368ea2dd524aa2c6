"""What the benchmarks share: their results, the public data and a stopwatch."""

import os
from collections.abc import Callable
from pathlib import Path
from statistics import geometric_mean
from time import perf_counter
from typing import NamedTuple


class Comparison(NamedTuple):
    """Our cost and another's, in one unit of which less is better."""

    case: str
    ours: float
    other_name: str
    other: float
    unit: str = "s"

    @property
    def ratio(self) -> float:
        return self.other / self.ours


def geometric_means(case: str, rows: list[Comparison]) -> Comparison:
    ours, others = (
        geometric_mean(getattr(row, side) for row in rows) for side in ("ours", "other")
    )
    return Comparison(case, ours, "the fastest", others)


def public_file(name: str) -> Path | None:
    """The file under `STREAM_FIM_DATA`, if there is one."""
    folder = os.environ.get("STREAM_FIM_DATA")
    return Path(folder, name) if folder and Path(folder, name).exists() else None


def seconds(call: Callable[[], object], repeats: int = 3) -> float:
    """The best of a few runs."""
    times = []
    for _ in range(repeats):
        start = perf_counter()
        call()
        times.append(perf_counter() - start)
    return min(times)
