"""The simulated feed, an hour at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

import numpy as np

from stream_fim.baskets.batch import Batch, objects
from stream_fim.native.arrays import Floats, offsets_of
from stream_fim.settings.values import DAY_MS, HOUR_MS
from stream_fim.simulation.changes import Change
from stream_fim.simulation.shoppers import DAILY, ERRANDS, HOURLY, IMPULSES, STORES

_PRODUCTS = sorted({name for errand in ERRANDS for name in errand.products} | IMPULSES.keys())
_CHANCES = np.array([[errand.products.get(name, 0) for name in _PRODUCTS] for errand in ERRANDS])
_IMPULSES = np.array([IMPULSES.get(name, 0) for name in _PRODUCTS])
_SECOND_ERRAND = 0.35
_EPOCH_WEEKDAY = 3


@dataclass(frozen=True, kw_only=True)
class Chain:
    """Shops whose shoppers keep their habits, except for the `changes` planted among them.

    Each hour depends only on these settings and its number.

    >>> batch = Chain(seed=1).days(0, 2)
    >>> len(batch) > 10_000, sorted(set(batch.fields["store"]))
    (True, ['High Street', 'Old Town', 'Riverside', 'Station'])
    """

    seed: int = 0
    stores: tuple[str, ...] = STORES
    baskets_a_day: float = 10_000
    """Over all stores, on an average day. A few of them are empty."""
    rhythm: float = 1.0
    """How strongly the hour and the weekday sway the shoppers' number and errands. 0 is flat."""
    changes: tuple[Change, ...] = ()
    start_ms: int = 1_767_571_200_000
    """The start of hour 0. The default is midnight UTC on Monday 5 January 2026."""

    def days(self, first: int, stop: int) -> Batch:
        return Batch.concat([self.hour(number) for number in range(24 * first, 24 * stop)])

    def hours(self, first: int = 0) -> Iterator[Batch]:
        return map(self.hour, count(first))

    def hour(self, number: int) -> Batch:
        """That hour's baskets in time order, with the field `store`."""
        random = np.random.default_rng([self.seed, number])
        start_ms = self.start_ms + number * HOUR_MS
        hour, weekday = start_ms // HOUR_MS % 24, (start_ms // DAY_MS + _EPOCH_WEEKDAY) % 7
        crowd = self._swayed(HOURLY)[hour] * self._swayed(DAILY)[weekday] * 7
        size = random.poisson(self.baskets_a_day * crowd)
        stores = objects(self.stores)[random.integers(len(self.stores), size=size)]

        first, second = random.choice(len(ERRANDS), (2, size), p=self._errands(hour, weekday))
        has_second = random.random((size, 1)) < _SECOND_ERRAND
        missed = (1 - _CHANCES[first]) * (1 - _CHANCES[second] * has_second) * (1 - _IMPULSES)
        shelves = dict(zip(_PRODUCTS, (random.random(missed.shape) >= missed).T, strict=True))
        times = start_ms + np.sort(random.integers(HOUR_MS // 1000, size=size)) * 1000
        for change in self.changes:
            if change.is_on(number / 24):
                change.apply(shelves, np.isin(stores, change.stores or self.stores), random)

        bought = np.column_stack(list(shelves.values()))
        codes = bought.nonzero()[1].astype(np.int32)
        offsets = offsets_of(bought.sum(axis=1))
        return Batch(offsets, list(shelves), codes, times=times, fields={"store": stores})

    def _swayed(self, weights: tuple[int, ...]) -> Floats:
        swayed = np.array(weights, float) ** self.rhythm
        return np.asarray(swayed / swayed.sum())

    def _errands(self, hour: int, weekday: int) -> Floats:
        weights = np.array([errand.share for errand in ERRANDS])
        for place, errand in enumerate(ERRANDS):
            sway = errand.weekend if weekday >= 5 else 1.0
            if errand.peak_hour is not None:
                sway *= np.exp(np.cos((hour - errand.peak_hour) * np.pi / 12) * 1.5 - 0.75)
            weights[place] *= sway**self.rhythm
        return np.asarray(weights / weights.sum())
