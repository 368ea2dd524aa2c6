"""Comparing like with like: a Saturday morning with earlier Saturday mornings."""

from datetime import datetime, timedelta
from functools import lru_cache
from zoneinfo import ZoneInfo

import numpy as np

from stream_fim.alerts.evidence import Period
from stream_fim.alerts.ladder import Ladder
from stream_fim.native.arrays import Flags, Floats, Ints
from stream_fim.native.jit import kernel, step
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


def ticks_from(
    first: int, ladder: Ladder, shape: Shape, calendar: Calendar, zone: ZoneInfo
) -> tuple[Ints, Ints]:
    """The strata of the window's ticks, and the times of their edges if it has times.

    Each tick has a row: its slot of local time, and its strata, narrowest first. Those are the
    slot's time of day with its weekday, with whether that is at a weekend, and alone; then the
    weekend or not, and one that holds every tick. Without rhythm it is alone.
    """
    ticks, place = ladder.ticks, first % ladder.ticks
    strata, times = _two_windows(first - place, ticks, ladder.tick, shape, calendar, zone)
    return strata[place : place + ticks], times[place : place + ticks + 1]


@lru_cache(maxsize=4)  # All the scopes ask for the same.
def _two_windows(
    first: int, ticks: int, tick: int, shape: Shape, calendar: Calendar, zone: ZoneInfo
) -> tuple[Ints, Ints]:
    numbers, everything = np.arange(first, first + 2 * ticks), np.zeros(2 * ticks, np.int64)
    starts = [calendar.start(n * tick) for n in numbers.tolist()] if shape.timed else []
    times = np.array(starts, np.int64)
    if not shape.timed or shape.window.size <= DAY_MS:
        return np.column_stack([numbers, everything]), times
    wall_ms = np.array([_wall_ms(start, zone) for start in starts])
    slot_ms = max(shape.slide.size * tick, _SHORTEST_SLOT_MS)
    days, slots = wall_ms // DAY_MS, wall_ms % DAY_MS // slot_ms
    weekdays = (days + _EPOCH_WEEKDAY) % 7
    weekend = weekdays >= _SATURDAY
    narrow = 7 * slots + weekdays, 2 * slots + weekend, slots
    return np.column_stack([days * _STRATA + slots, *narrow, weekend, everything]), times


def _wall_ms(time_ms: int, zone: ZoneInfo) -> int:
    offset = datetime.fromtimestamp(time_ms / 1000, zone).utcoffset() or timedelta()
    return time_ms + offset // timedelta(milliseconds=1)


@kernel
def matching_weights(strata: Ints, baskets: Floats, pool: Flags, weights: Floats) -> bool:
    """Set weights for the pool's ticks that give them the mix of hours and days of those after.

    Each tick of that stretch is matched in its narrowest stratum with enough baskets in the pool.
    The weights are scaled so that a weighted count varies as much as a plain count of that size.
    They are all 0 until the pool holds most of the stretch's times of day. `baskets` is a running
    sum. Returns whether the stretch has a precedent: the same times on the same kind of day.
    """
    start, ticks, has_precedent = len(pool), len(strata), False
    sizes = np.empty(ticks)  # Of the pool's ticks, and of those of the stretch not yet matched.
    for tick in range(ticks):
        sizes[tick], weights[tick] = baskets[tick + 1] - baskets[tick], 0
    for tick in range(start):
        sizes[tick] *= pool[tick]
    whole = left = baskets[ticks] - baskets[start]
    for level in range(1, strata.shape[1]):
        # The minutes next to the stretch share its strata, but are not an earlier such period.
        stop = start
        while level + 1 < strata.shape[1] and stop and strata[stop - 1, 0] == strata[start, 0]:
            stop -= 1
        wanted, held = np.zeros(_width(strata)), np.zeros(_width(strata))
        for tick in range(stop):
            held[strata[tick, level]] += sizes[tick]
        for tick in range(start, ticks):
            wanted[strata[tick, level]] += sizes[tick]
        for tick in range(ticks):
            stratum = strata[tick, level]
            if 0 < wanted[stratum] <= _LARGEST_WEIGHT * held[stratum]:
                if tick >= start:
                    left, sizes[tick] = left - sizes[tick], 0
                elif tick < stop and pool[tick]:
                    weights[tick] += wanted[stratum] / held[stratum]
        if level <= _LIKE_DAYS < strata.shape[1]:
            has_precedent = left <= _MOST_UNMATCHED * whole
        if not left or (level == _LIKE_DAYS + 1 and 2 * left > whole):
            break
    total = squares = 0.0
    for tick in range(start):
        total += weights[tick] * sizes[tick]
        squares += weights[tick] ** 2 * sizes[tick]
    is_unmatched = level == _LIKE_DAYS + 1 and 2 * left > whole
    scale = 0.0 if is_unmatched or not squares else total / squares
    for tick in range(start):
        weights[tick] *= scale
    return has_precedent and not is_unmatched


@kernel
def fit(course: Floats, parts: int, strata: Ints, pool: Flags, before: Period) -> None:
    """Set what a course's first `parts` counts would be at the pool's habits for each hour and day.

    A tick of the pool is left out of its own estimate. `before` serves where the pool is empty.
    """
    ticks, room = len(strata), np.empty((5, max(len(strata), _width(strata))))
    seen, fitted, owns, above, below = room[0], room[1], room[2], room[3], room[4]
    baskets = course[3]
    for part in range(parts):
        counts, usual = course[part], course[4 + part, 1:]
        rate, sold, held = max(before[part], 0.5) / before[3], 0, 0
        for tick in range(ticks):
            usual[tick] = rate * (baskets[tick + 1] - baskets[tick])
        for tick in range(len(pool)):
            owns[tick] = pool[tick] * (counts[tick + 1] - counts[tick])
            sold += int(owns[tick])
            held += pool[tick] * int(baskets[tick + 1] - baskets[tick])
        for tick in range(ticks):  # The widest stratum holds them all.
            above[tick], below[tick] = sold + _PRIOR_SALES, rate * held + _PRIOR_SALES
        for level in range(strata.shape[1] - 1, 0, -1):
            if level < strata.shape[1] - 1:
                for place in range(_STRATA):
                    seen[place] = fitted[place] = _PRIOR_SALES
                for tick in range(len(pool)):
                    stratum = np.uint64(strata[tick, level])
                    seen[stratum] += owns[tick]
                    fitted[stratum] += pool[tick] * usual[tick]
                for tick in range(ticks):
                    stratum = np.uint64(strata[tick, level])
                    above[tick], below[tick] = seen[stratum], fitted[stratum]
            for tick in range(len(pool)):
                above[tick] -= owns[tick]
                below[tick] -= pool[tick] * usual[tick]
            for tick in range(ticks):
                usual[tick] *= above[tick] / below[tick]
        total = 0.0
        for tick in range(ticks):
            usual[tick] = total = total + usual[tick]


@step
def _width(strata: Ints) -> int:
    return _STRATA if strata.shape[1] > 2 else 1
