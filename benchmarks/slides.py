"""A slide through `Miner.add`, against the fastest peer mining that window again."""

import gc
from collections.abc import Iterator
from statistics import fmean
from time import perf_counter

import numpy as np

from benchmarks.harness import Comparison, geometric_means, seconds
from benchmarks.workloads import GENERATED, STANDARD, Baskets, Workload, generated, peer_calls
from stream_fim import Miner

_PEER_WINDOWS = 4


def slide_times(work: Workload, baskets: Baskets, **settings: object) -> tuple[list[float], Miner]:
    """The time of every slide after the window has filled, with each event read."""
    given = {"emit": ["itemsets"], "max_length": 0} | settings
    miner = Miner(window=work.window, slide=work.slide, min_count=work.min_count, **given)
    miner.add(baskets[: work.window])
    gc.collect()  # Or a slide pays for the collection that loading the baskets has made due.
    times = []
    for start in range(work.window, len(baskets) - work.slide + 1, work.slide):
        block = baskets[start : start + work.slide]
        began = perf_counter()
        for event in miner.add(block):
            event.type  # noqa: B018
        times.append(perf_counter() - began)
    return times, miner


def fastest_peer(
    work: Workload, baskets: Baskets, itemsets: int | None, max_length: int = 0
) -> tuple[str, float]:
    """By its mean over windows spread evenly through the run, each the best of two calls."""
    slides = (len(baskets) - work.window) // work.slide
    times: dict[str, list[float]] = {}
    for slide in np.unique(np.linspace(1, slides, _PEER_WINDOWS, dtype=int)):
        window = baskets[slide * work.slide :][: work.window]
        calls = peer_calls(window, work.min_count, max_length)
        for name, call in calls.items():
            times.setdefault(name, []).append(seconds(call, repeats=2))
    if itemsets is not None and (found := calls["rusket FP-growth"]()) != itemsets:
        raise AssertionError(f"{work.name}: {itemsets} itemsets here, and {found} from the peer")
    name = min(times, key=lambda name: fmean(times[name]))
    return name, fmean(times[name])


def compare(work: Workload, baskets: Baskets, **settings: object) -> tuple[Comparison, list[float]]:
    """Ours is the better of two whole runs, as the peer's is of two calls."""
    first = slide_times(work, baskets, **settings)[0]
    second, miner = slide_times(work, baskets, **settings)
    times = min(first, second, key=sum)
    peer = fastest_peer(work, baskets, len(miner.itemsets()))
    return Comparison(work.case, fmean(times), *peer), times


def slowest_in_100(times: list[float]) -> float:
    return float(np.quantile(times, 0.99, method="higher"))


def warm_up() -> None:
    """Compile or load every kernel, also those of compaction and regrowth."""
    for slide, turnover in (100, 0), (100, 0.2), (2_000, 0):
        work = Workload("Warm-up", list, 2_000, slide, 5)
        slide_times(work, generated(20_000, 500, turnover=turnover))


def run() -> Iterator[Comparison]:
    warm_up()
    rows, slowest = [], []
    for work in STANDARD + GENERATED:
        if baskets := work.baskets():
            row, times = compare(work, baskets)
            rows.append(row)
            slowest.append(row._replace(ours=slowest_in_100(times)))
            yield row
    if STANDARD[0].baskets():
        yield geometric_means("A, B and C: geometric mean", rows[:3])
    for row in slowest:
        yield row._replace(case=f"Slowest in 100, {row.case.split(', ')[0]}")
