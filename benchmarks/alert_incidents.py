"""Causes that move many products or stores at once, and the incidents that they make."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from benchmarks.alert_feeds import alerts_of, incidents_of, raised
from stream_fim.baskets.batch import Batch
from stream_fim.events.types import Event
from stream_fim.native.arrays import offsets_of
from stream_fim.settings.values import DAY_MS
from stream_fim.simulation.chain import Chain
from stream_fim.simulation.changes import StockOut

DAYS, PLANTED_DAY, PLANTED_DAYS = 23, 17, 3
_PRODUCTS, _BASKETS_A_DAY = 600, 1500


def supermarket(seed: int, cause: str | None = None) -> Batch:
    """Products that sell independently, in baskets of very different sizes, with one cause."""
    random = np.random.default_rng(seed)
    size = DAYS * _BASKETS_A_DAY
    days = np.sort(random.integers(DAYS, size=size) + random.triangular(0.3, 0.7, 0.9, size))
    during = (days >= PLANTED_DAY) & (days < PLANTED_DAY + PLANTED_DAYS)
    chances = np.outer(random.gamma(2, 0.5, size), 2 / (np.arange(_PRODUCTS) + 10)).astype("f4")
    chosen = random.permutation(_PRODUCTS)
    if cause == "holiday":  # Most of them sell more, and a quarter less.
        factors = random.uniform(2, 4, 200) ** random.choice([1, 1, 1, -1], 200)
        chances[np.ix_(during, chosen[:200])] *= factors
    held = random.random(chances.shape, "f4") < chances
    if cause == "bundle":
        held[np.ix_(during & (random.random(size) < 0.04), chosen[:5])] = True
    if cause == "unrelated":  # A stock-out or a promotion, and another promotion.
        first, second = chosen[chosen < 40][:2]
        held[during, first] = random.random(during.sum()) < 0.4 * (seed % 2)
        held[during, second] |= random.random(during.sum()) < 0.2
    names = [f"sku{number}" for number in range(_PRODUCTS)]
    batch = Batch(offsets_of(held.sum(axis=1)), names, held.nonzero()[1].astype(np.int32))
    return replace(batch, times=Chain.start_ms + (days * DAY_MS).astype(np.int64))


def stock_out_in_stores(seed: int, stores: int = 30) -> list[Event]:
    """Whole milk runs out for two days in all but a few of a chain's stores."""
    names = tuple(f"store {number}" for number in range(stores + 3))
    change = StockOut(item="Whole milk", day=9, days=2, stores=names[:stores])
    chain = Chain(seed=seed, stores=names, baskets_a_day=400 * len(names), changes=(change,))
    return alerts_of(chain.days(0, 13), scope="store")


def incidents(first: int) -> Iterator[str]:
    for cause in ("bundle", "holiday", "unrelated", "stock-out"):
        runs = [
            stock_out_in_stores(seed)
            if cause == "stock-out"
            else alerts_of(supermarket(seed, cause))
            for seed in range(first, first + 10)
        ]
        alerts = [len(raised(events)) for events in runs]
        counts = list(map(incidents_of, runs))
        yield f"{cause.capitalize()}, by seed: {counts} incidents, {alerts} alerts"
