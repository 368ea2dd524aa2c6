"""Every customer's purchases in order, and for each the stretch of purchases that may follow it.

With a longest gap of one visit::

    customer    0                    1
    visit       first    next  last  first  next
    items       tea jam  oil   egg   tea    jam
    place       0   1    2     3     4      5
    followers   2:3 2:3  3:4   none  5:6    none

The gaps are dealt with here, once, so the search knows only stretches.
"""

from typing import NamedTuple

import numpy as np

from stream_fim.baskets.batch import NO_TIME
from stream_fim.native.arrays import Flags, Ints, Ragged, Records, Words
from stream_fim.native.hashing import empty_table, place_of
from stream_fim.native.jit import kernel
from stream_fim.rules.order import sorted_by
from stream_fim.sequences.visits import Visits
from stream_fim.settings.values import Span

STRETCH = np.dtype([("start", np.int32), ("stop", np.int32), ("customer", np.int32)], align=True)
_ANY_GAP = 1 << 62


class Purchases(NamedTuple):
    items: Ints
    followers: Records
    """A `STRETCH` for each purchase. Their starts ascend, and so do their stops."""


class Histories:
    """Each customer's baskets in time order. Baskets with the same time are one visit."""

    def __init__(self, visits: Visits, min_gap: Span | None, max_gap: Span | None) -> None:
        untimed = visits.times == NO_TIME
        if untimed.any() and any(gap and gap.timed for gap in (min_gap, max_gap)):
            visits, untimed = visits.take(np.flatnonzero(~untimed)), untimed[:0]
        owners, self.customers = _numbered(visits.customers, empty_table(len(visits.customers)))
        times = visits.times
        if untimed.any():  # A customer with a basket that has no time goes by order of arrival.
            times = np.where(np.isin(owners, owners[untimed]), np.arange(len(times)), times)
        self.baskets, self.has_max_gap = visits.baskets, max_gap is not None
        self._order = sorted_by(owners, np.argsort(times, kind="stable"), self.customers)
        self._owners, times = owners[self._order], times[self._order]

        def first_beyond(gap: int, timed: bool) -> Ints:
            clock = times if timed else np.cumsum(np.diff(times, prepend=0) != 0)
            return _first_beyond(self._owners, clock, min(gap, _ANY_GAP))

        least = min_gap or Span(1, timed=True)
        self._first = first_beyond(least.size - 1, least.timed)
        self._stop = first_beyond(*(max_gap or Span(_ANY_GAP, timed=True)))

    def purchases(self, included: Flags) -> Purchases:
        """The purchases of the flagged items, by customer and then by time."""
        items, offsets = _gathered(self.baskets, self._order, included)
        followers = np.empty(len(items), STRETCH)
        _mark_followers(offsets, self._owners, self._first, self._stop, followers)
        return Purchases(items, followers)


@kernel
def _numbered(keys: Words, table: Records) -> tuple[Ints, int]:
    """A small number for each key, and how many different ones there are."""
    numbers, count = np.empty(len(keys), np.int32), 0
    for row, key in enumerate(keys):
        entry = table[place_of(table, key)]
        if entry.key == 0:
            entry.key, entry.value = key, count
            count += 1
        numbers[row] = entry.value
    return numbers, count


@kernel
def _first_beyond(owners: Ints, clock: Ints, gap: int) -> Ints:
    """For each basket, the first one that is over `gap` later or is the next customer's."""
    beyond, row = np.empty(len(owners), np.int32), 0
    for basket in range(len(owners)):
        while (
            row < len(owners)
            and owners[row] <= owners[basket]
            and clock[row] - clock[basket] <= gap
        ):
            row += 1
        beyond[basket] = row
    return beyond


@kernel
def _gathered(baskets: Ragged, order: Ints, included: Flags) -> tuple[Ints, Ints]:
    """The flagged items of the baskets in that order, and where each basket's items start."""
    items, offsets = np.empty(len(baskets.values), np.int32), np.zeros(len(order) + 1, np.int32)
    size = 0
    for number, basket in enumerate(order):
        for place in range(baskets.offsets[basket], baskets.offsets[basket + 1]):
            items[size] = baskets.values[place]
            size += included[baskets.values[place]]
        offsets[number + 1] = size
    return items[:size], offsets


@kernel
def _mark_followers(offsets: Ints, owners: Ints, first: Ints, stop: Ints, out: Records) -> None:
    """Give each purchase the stretch of purchases that may be the next step after it."""
    for basket, owner in enumerate(owners):
        for place in range(offsets[basket], offsets[basket + 1]):
            stretch = out[place]
            stretch.start, stretch.stop = offsets[first[basket]], offsets[stop[basket]]
            stretch.customer = owner
