"""The simulated feed, an hour at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from stream_fim.baskets.batch import Batch, objects
from stream_fim.native.arrays import Floats, Ints, Ragged, offsets_of
from stream_fim.settings.values import DAY_MS, HOUR_MS
from stream_fim.simulation.assortment import PRICES, RANGE_SHARES, TAIL, VARIETIES
from stream_fim.simulation.changes import Change
from stream_fim.simulation.shoppers import DAILY, ERRANDS, HOURLY, IMPULSES, STORES

_PRODUCTS = sorted({name for errand in ERRANDS for name in errand.products} | IMPULSES.keys())
_CHANCES = np.array([[errand.products.get(name, 0) for name in _PRODUCTS] for errand in ERRANDS])
_IMPULSES = np.array([IMPULSES.get(name, 0) for name in _PRODUCTS])
_SECOND_ERRAND = 0.35
_EPOCH_WEEKDAY = 3
_TAIL_PRICES = np.array([PRICES[name] for name in TAIL])
_USUAL_PRICE = 2.0
"""Of a new product that the assortment does not list."""
_RANGES_A_ROUND = 0.9
_VARIETY_CHANCES = np.array([0.55, 0.35, 0.25, 0.15, 0.1])
"""Of buying each variety, once a shopper has stopped at a range."""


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
    supermarket: bool = False
    """Adds a long tail of a thousand slow sellers, baskets of very different sizes, and prices.
    Without it the shops stock some sixty products."""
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

        # A large basket is several rounds of the shop, so all products are likelier in it.
        rounds = _rounds(size, random) if self.supermarket else np.ones(size, np.int64)
        errands = self._errands(hour, weekday)
        first, second = random.choice(len(ERRANDS), (2, rounds.sum()), p=errands)
        has_second = random.random((len(second), 1)) < _SECOND_ERRAND
        missed = (1 - _CHANCES[first]) * (1 - _CHANCES[second] * has_second) * (1 - _IMPULSES)
        missed = np.multiply.reduceat(missed, offsets_of(rounds)[:-1])
        shelves = dict(zip(_PRODUCTS, (random.random(missed.shape) >= missed).T, strict=True))
        times = start_ms + np.sort(random.integers(HOUR_MS // 1000, size=size)) * 1000
        for change in self.changes:
            if change.is_on(number / 24):
                change.apply(shelves, np.isin(stores, change.stores or self.stores), random)

        bought = np.column_stack(list(shelves.values()))
        codes = bought.nonzero()[1].astype(np.int32)
        offsets = offsets_of(bought.sum(axis=1))
        batch = Batch(offsets, list(shelves), codes, times=times, fields={"store": stores})
        return _with_tail_and_prices(batch, rounds, random) if self.supermarket else batch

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


def _rounds(size: int, random: np.random.Generator) -> Ints:
    """Two in three shoppers make one round, and a few make ten."""
    return 1 + random.negative_binomial(0.35, 0.35, size)


def _with_tail_and_prices(staples: Batch, rounds: Ints, random: np.random.Generator) -> Batch:
    """Varieties of one range sell together. Nothing else in the tail does."""
    shoppers = np.arange(len(rounds)).repeat(random.poisson(_RANGES_A_ROUND * rounds))
    ranges = random.choice(len(RANGE_SHARES), len(shoppers), p=RANGE_SHARES)
    stops, varieties = np.nonzero(random.random((len(ranges), VARIETIES)) < _VARIETY_CHANCES)
    picks = np.unique(shoppers[stops] * len(TAIL) + ranges[stops] * VARIETIES + varieties)
    offsets = offsets_of(np.bincount(picks // len(TAIL), minlength=len(rounds)))
    tail = Ragged(offsets, (picks % len(TAIL) + len(staples.names)).astype(np.int32))
    offsets, codes = staples.items.joined(tail)
    prices = np.append([PRICES.get(name, _USUAL_PRICE) for name in staples.names], _TAIL_PRICES)
    amounts = (prices[codes] * random.geometric(0.8, len(codes))).round(2)
    names = staples.names + TAIL
    return replace(staples, offsets=offsets, names=names, codes=codes, amounts=amounts)
