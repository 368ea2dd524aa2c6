"""Slides in harder settings: a threshold that moves, giant invoices, and many small scopes."""

from collections import deque
from collections.abc import Iterator
from datetime import datetime
from statistics import fmean
from time import perf_counter

import numpy as np

from benchmarks.harness import Comparison, public_file, seconds
from benchmarks.workloads import Baskets, generated, peer_calls
from stream_fim import read
from stream_fim.baskets.batch import Batch
from stream_fim.settings.stream import StreamSettings
from stream_fim.settings.values import DAY_MS
from stream_fim.streaming.stream import Stream

_EMIT = ["itemsets", "windows"]


def fastest(windows: list[tuple[Baskets, int]], max_length: int) -> tuple[str, float]:
    """The peer with the least mean time over these windows and their thresholds."""
    times: dict[str, list[float]] = {}
    for baskets, min_count in windows:
        for name, call in peer_calls(baskets, min_count, max_length).items():
            times.setdefault(name, []).append(seconds(call, repeats=2))
    means = {name: fmean(each) for name, each in times.items() if len(each) == len(windows)}
    return min(means.items(), key=lambda entry: entry[1])


def timed(case: str, batch: Batch, **settings: object) -> Comparison:
    """The slides after the first window. The peer mines `all`, at the count then in force."""
    stream, times = Stream(StreamSettings(**{"emit": _EMIT} | settings)), batch.times
    filled = int(times.searchsorted(times[0] + stream.settings.shape(True).window.size))
    deque(stream.steps(batch.slice(0, filled)), maxlen=0)
    began = perf_counter()
    steps = stream.steps(batch.slice(filled, len(batch)))
    closed = [
        event
        for step in steps
        for event in step.events
        if event.type == "window.closed" and event.scope == "all"
    ]
    ours = (perf_counter() - began) / len(closed)
    windows = []
    for event in closed[len(closed) // 24 :: len(closed) // 12]:
        edges = [
            datetime.fromisoformat(edge).timestamp() * 1000 for edge in (event.start, event.end)
        ]
        inside = batch.slice(*times.searchsorted(edges).tolist())
        baskets = [[inside.names[code] for code in row] for row in inside.items.tolist() if row]
        windows.append(([list(set(basket)) for basket in baskets], event.min_count))
    return Comparison(case, ours, *fastest(windows, stream.settings.max_length))


def trading_days(size: int, days: int) -> Batch:
    """Busier by day than by night and on some days than on others, so the threshold moves."""
    rng, hours = np.random.default_rng(0), np.arange(days * 24)
    weights = (1.1 + np.sin(hours * 2 * np.pi / 24)) * rng.uniform(0.5, 1.5, days).repeat(24)
    hour = rng.choice(hours, size, p=weights / weights.sum()) + rng.random(size)
    return Batch.of(generated(size, seed=5), times=np.sort(hour * DAY_MS / 24).astype(np.int64))


def small_scopes(stores: int, window: int, slide: int) -> Comparison:
    """Each store is handed its baskets as a worker would, so the scope `all` is left aside."""
    size, min_count = window + 5 * slide, window // 50
    baskets = generated(stores * size, products=500, seed=6)
    own = {f"store={store}": baskets[store::stores] for store in range(stores)}
    stream = Stream(
        StreamSettings(window=window, slide=slide, min_count=min_count, scope="store", emit=_EMIT)
    )

    def feed(start: int, stop: int) -> None:
        for scope, some in own.items():
            list(stream.hold(Batch.of(some[start:stop]), scope))

    feed(0, window)
    began = perf_counter()
    for start in range(window, size, slide):
        feed(start, start + slide)
    ours = (perf_counter() - began) / (5 * stores)
    windows = [(some[-window:], min_count) for some in list(own.values())[:20]]
    case = f"{stores:,} stores, {window:,} / {slide}, count {min_count}"
    return Comparison(case, ours, *fastest(windows, 3))


def run() -> Iterator[Comparison]:
    timed("Warm-up", trading_days(5_000, 9), window="3d", min_support="0.5%", min_count=3)
    case = "Threshold that moves: generated, 7d / 1h, support 0.1%"
    yield timed(case, trading_days(150_000, 21), window="7d", min_support="0.1%", max_length=0)
    if folder := public_file("online-retail"):
        yield timed(
            "Giant invoices: online-retail, 28d / 1h, support 0.5%",
            read(folder),
            window="28d",
            select="all",
        )
    yield small_scopes(2_000, 200, 20)
    yield small_scopes(200, 2_000, 20)
