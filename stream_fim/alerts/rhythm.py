"""Comparing like with like: a Saturday morning with earlier Saturday mornings."""

from datetime import datetime, timedelta
from functools import lru_cache
from zoneinfo import ZoneInfo

import numpy as np

from stream_fim.alerts.ladder import Ladder
from stream_fim.native.arrays import Flags, Floats, Ints
from stream_fim.native.jit import kernel
from stream_fim.settings.stream import Shape
from stream_fim.settings.values import DAY_MS
from stream_fim.windows.calendar import Calendar

_SHORTEST_SLOT_MS = 900_000
_STRATA = 7 * DAY_MS // _SHORTEST_SLOT_MS
_EPOCH_WEEKDAY, _SATURDAY = 3, 5
_LIKE_DAYS = 2
_LARGEST_WEIGHT = 4
"""A stratum needs a quarter as many earlier baskets as it has in the stretch that they match."""
_MOST_UNMATCHED = 0.02
_PRIOR_SALES = 4
"""A stratum with few sales keeps near the rate of the wider ones."""


def strata_of(first: int, ladder: Ladder, shape: Shape, calendar: Calendar, zone: ZoneInfo) -> Ints:
    """A row for each tick from `first`: its slot of local time, and its strata, narrowest first.

    Those are the slot's time of day with its weekday, with whether that is at a weekend, and
    alone; then the weekend or not, and one that holds every tick. Without rhythm it is alone.
    """
    run, place = divmod(first, ladder.ticks)
    strata = _two_windows(run * ladder.ticks, ladder.ticks, ladder.tick, shape, calendar, zone)
    return strata[place : place + ladder.ticks]


@lru_cache(maxsize=4)  # All the scopes ask for the same.
def _two_windows(
    first: int, ticks: int, tick: int, shape: Shape, calendar: Calendar, zone: ZoneInfo
) -> Ints:
    numbers, everything = np.arange(first, first + 2 * ticks), np.zeros(2 * ticks, np.int64)
    if not shape.timed or shape.window.size <= DAY_MS:
        return np.column_stack([numbers, everything])
    wall_ms = np.array([_wall_ms(calendar.start(n * tick), zone) for n in numbers.tolist()])
    slot_ms = max(shape.slide.size * tick, _SHORTEST_SLOT_MS)
    days, slots = wall_ms // DAY_MS, wall_ms % DAY_MS // slot_ms
    weekdays = (days + _EPOCH_WEEKDAY) % 7
    weekend = weekdays >= _SATURDAY
    narrow = 7 * slots + weekdays, 2 * slots + weekend, slots
    return np.column_stack([days * _STRATA + slots, *narrow, weekend, everything])


def _wall_ms(time_ms: int, zone: ZoneInfo) -> int:
    offset = datetime.fromtimestamp(time_ms / 1000, zone).utcoffset() or timedelta()
    return time_ms + offset // timedelta(milliseconds=1)


@kernel
def matching_weights(strata: Ints, sizes: Floats, start: int, pool: Flags) -> tuple[Floats, bool]:
    """Weights for the pool's ticks that give them the mix of hours and days from `start` on.

    Each tick of the stretch is matched in its narrowest stratum with enough baskets in the pool.
    The weights are scaled so that a weighted count varies as much as a plain count of that size.
    Also returns whether the stretch has a precedent: the same times on the same kind of day.
    All weights are 0 until the pool holds most of the stretch's times of day.
    """
    weights, unmatched, has_precedent = np.zeros(start), sizes.copy(), False
    baskets = left = sizes[start:].sum()
    for level in range(1, strata.shape[1]):
        # The minutes next to the stretch share its strata, but are not an earlier such period.
        stop = start
        while level + 1 < strata.shape[1] and stop and strata[stop - 1, 0] == strata[start, 0]:
            stop -= 1
        wanted, held = np.zeros(_STRATA), np.zeros(_STRATA)
        for tick in range(stop):
            held[strata[tick, level]] += sizes[tick] * pool[tick]
        for tick in range(start, len(sizes)):
            wanted[strata[tick, level]] += unmatched[tick]
        for tick in range(len(sizes)):
            stratum = strata[tick, level]
            is_enough = wanted[stratum] <= _LARGEST_WEIGHT * held[stratum]
            if wanted[stratum] and is_enough and tick >= start:
                left, unmatched[tick] = left - unmatched[tick], 0
            elif wanted[stratum] and is_enough and tick < stop and pool[tick]:
                weights[tick] += wanted[stratum] / held[stratum]
        if level <= _LIKE_DAYS < strata.shape[1]:
            has_precedent = left <= _MOST_UNMATCHED * baskets
        if level == _LIKE_DAYS + 1 and 2 * left > baskets:
            return np.zeros(start), False
        if not left:
            break
    total = squares = 0.0
    for tick in range(start):
        total += weights[tick] * sizes[tick]
        squares += weights[tick] ** 2 * sizes[tick]
    for tick in range(start if squares else 0):
        weights[tick] *= total / squares
    return weights, has_precedent


@kernel
def usual_counts(counts: Floats, sizes: Floats, strata: Ints, pool: Flags, rate: float) -> Floats:
    """What each tick would count at the pool's habits for its hour and day.

    A tick of the pool is left out of its own estimate. `rate` serves where the pool is empty.
    """
    usual = np.empty(len(sizes))
    for tick in range(len(sizes)):
        usual[tick] = rate * sizes[tick]
    for level in range(strata.shape[1] - 1, 0, -1):
        seen, fitted = np.zeros(_STRATA), np.zeros(_STRATA)
        for tick in range(len(sizes)):
            if pool[tick]:
                seen[strata[tick, level]] += counts[tick]
                fitted[strata[tick, level]] += usual[tick]
        for tick in range(len(sizes)):
            stratum, own = strata[tick, level], pool[tick]
            others = seen[stratum] - own * counts[tick], fitted[stratum] - own * usual[tick]
            usual[tick] *= (others[0] + _PRIOR_SALES) / (others[1] + _PRIOR_SALES)
    return usual
