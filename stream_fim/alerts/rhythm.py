"""Comparing like with like: a Saturday morning with earlier Saturday mornings."""

from datetime import datetime, timedelta
from functools import lru_cache
from zoneinfo import ZoneInfo

import numpy as np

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


def strata_of(blocks: Ints, shape: Shape, calendar: Calendar, zone: ZoneInfo) -> Ints:
    """A row with each block's slot of local time, and then its strata from narrow to wide.

    Those are the slot's time of day with its weekday, with whether that is at a weekend, and
    alone. The last stratum holds every block, and is the only one where there is no rhythm.
    """
    everything = np.zeros(len(blocks), np.int64)
    if not shape.timed or shape.window.size <= DAY_MS:
        return np.array([blocks, everything])
    wall_ms = np.array([_wall_ms(calendar, zone, block) for block in blocks.tolist()], np.int64)
    days, slots = wall_ms // DAY_MS, wall_ms % DAY_MS // max(shape.slide.size, _SHORTEST_SLOT_MS)
    weekdays = (days + _EPOCH_WEEKDAY) % 7
    narrow = 7 * slots + weekdays, 2 * slots + (weekdays >= _SATURDAY), slots
    return np.array([days * _STRATA + slots, *narrow, everything])


@lru_cache(maxsize=1 << 16)
def _wall_ms(calendar: Calendar, zone: ZoneInfo, block: int) -> int:
    start_ms = calendar.start(block)
    offset = datetime.fromtimestamp(start_ms / 1000, zone).utcoffset() or timedelta()
    return start_ms + offset // timedelta(milliseconds=1)


@kernel
def has_precedent(strata: Ints, sizes: Ints, recent: Flags) -> bool:
    """Whether the baseline holds the recent stretch's times of day, on the same kind of day."""
    if len(strata) <= _LIKE_DAYS:
        return False
    seen = np.zeros(_STRATA, np.bool_)
    seen[strata[_LIKE_DAYS][~recent]] = True
    return bool((sizes * recent * ~seen[strata[_LIKE_DAYS]]).sum() <= 0.05 * (sizes * recent).sum())


@kernel
def matching_weights(strata: Ints, sizes: Ints, stretch: Flags, pool: Flags) -> Floats:
    """Weights for the pool's blocks that give them the stretch's mix of hours and days.

    Each block of the stretch is matched in its narrowest stratum with enough baskets in the pool.
    The weights are scaled so that a weighted count varies as much as a plain count of that size.
    """
    if len(strata) <= _LIKE_DAYS:
        return pool.astype(np.float64)
    weights, unmatched = np.zeros(len(sizes)), stretch.copy()
    inside = np.flatnonzero(stretch)
    if len(inside) == 0:
        return weights
    first_slot, last_slot = strata[0, inside[0]], strata[0, inside[-1]]
    for level in range(1, len(strata)):
        stratum, widest = strata[level], level == len(strata) - 1
        # The minutes next to the stretch share its strata, but are not an earlier such period.
        usable = pool if widest else pool & (strata[0] != first_slot) & (strata[0] != last_slot)
        wanted, held = np.zeros(_STRATA), np.zeros(_STRATA)
        for block in range(len(sizes)):
            wanted[stratum[block]] += sizes[block] * unmatched[block]
            held[stratum[block]] += sizes[block] * usable[block]
        for block in range(len(sizes)):
            weight = wanted[stratum[block]] / held[stratum[block]]
            if weight <= _LARGEST_WEIGHT or (widest and usable[block]):
                weights[block] += weight * usable[block]
                unmatched[block] = False
        if not unmatched.any():
            break
    squares = (weights * weights * sizes).sum()
    return weights * (weights * sizes).sum() / squares if squares > 0 else weights
