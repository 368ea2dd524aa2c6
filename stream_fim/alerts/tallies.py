"""What each tick of the window sold, without its baskets.

An entry is a code and how many of the tick's baskets hold it, in 32 bits. A count too large for
one entry takes several. Ticks take turns at the rows, and a tick's entries lie together::

    entries   . . . | 0×2 7×1 9×2 | . . | 0×3 8×3 9×1 |       dots were dropped
    spans     row 0: 8 to 11       row 1: 3 to 6

So memory follows the different products of each tick, and not the baskets.
"""

from typing import Any, NamedTuple

import numpy as np

from stream_fim.alerts.subjects import FIRST_CATEGORY, Subjects
from stream_fim.errors import UsageError
from stream_fim.mining.log import Piece
from stream_fim.native.arrays import Flags, Floats, Ints, grown
from stream_fim.native.jit import kernel, step

LARGEST_BASKET = 100
"""A larger basket is a wholesale order or a stock-take, and is weighed as one of this size."""
_COUNT_BITS, _LARGEST_COUNT, _MOST_CODES = 8, 255, 1 << 24


class Sold(NamedTuple):
    entries: Ints
    spans: Ints
    totals: Ints
    """By code: its baskets in the window. Code 0 is in them all."""
    sizes: Floats
    """By row, of its baskets of `s` products: their number, Σs and Σs(s − 1)."""


class Tallies:
    def __init__(self, subjects: Subjects, ticks: int, tick: int) -> None:
        entries, spans = np.zeros(0, np.uint32), np.zeros((ticks, 2), np.int64)
        self.sold = Sold(entries, spans, np.zeros(0, np.int32), np.zeros((ticks, 3)))
        self._subjects = subjects
        self._tick = tick
        self._used = 0

    def clear(self, rows: Ints) -> None:
        """Empty those rows, and make room for the codes that are new."""
        if len(self.sold.totals) < (codes := self._subjects.size):
            if codes > _MOST_CODES:
                raise UsageError(f"alerts watch at most {_MOST_CODES:,} products and categories")
            self.sold = self.sold._replace(totals=grown(self.sold.totals, codes))
        _clear(self.sold, rows)

    def add(self, piece: Piece) -> None:
        """Its ticks must have been cleared, and only the first may be in the piece before too."""
        first, products, categories = self._subjects.coding
        offsets, items = piece.baskets
        most = len(items) * (1 + categories.shape[1]) + len(offsets)
        if self._used + most > len(self.sold.entries):
            self._make_room(most)
        baskets = piece.blocks, offsets, items, self._tick
        self._used = _add(self.sold, self._used, *baskets, first, products, categories)

    def _make_room(self, more: int) -> None:
        old, spans = self.sold[:2]
        needed = int((spans[:, 1] - spans[:, 0]).sum()) + more
        if not needed * 9 // 8 <= len(old) <= 3 * needed // 2:
            self.sold = self.sold._replace(entries=np.empty(needed * 5 // 4, np.uint32))
        self._used = _close_up(old, spans, spans[:, 0].argsort(), self.sold.entries)


@step
def places_in(sold: Sold, row: int) -> range:
    return range(sold.spans[row, 0], sold.spans[row, 1])


@step
def entry_at(sold: Sold, place: int) -> tuple[Any, Any]:
    """Its code and its count."""
    entry = sold.entries[np.uint64(place)]
    return np.uint32(entry >> _COUNT_BITS), np.int32(entry & _LARGEST_COUNT)


@step
def tally(sold: Sold, rows: Ints, sign: int, counts: Ints) -> None:
    """Add what those rows sold to counts by code, or take it off."""
    for row in rows:
        for place in places_in(sold, row):
            code, count = entry_at(sold, place)
            counts[code] += sign * count


@step
def _clear(sold: Sold, rows: Ints) -> None:
    tally(sold, rows, -1, sold.totals)
    for row in rows:
        sold.spans[row, 0] = sold.spans[row, 1] = 0
        sold.sizes[row, 0] = sold.sizes[row, 1] = sold.sizes[row, 2] = 0


@step
def _close_up(entries: Ints, spans: Ints, rows: Ints, moved: Ints) -> int:
    """Move the rows' entries to the front of `moved`, which may be the same array."""
    used = 0
    for row in rows:
        own, target = entries[spans[row, 0] : spans[row, 1]], moved[used:]
        for place in range(len(own)):
            target[place] = own[place]
        spans[row, 0], spans[row, 1] = used, used + len(own)
        used += len(own)
    return used


@kernel
def _add(
    sold: Sold, used: int, blocks: Ints, offsets: Ints, items: Ints, tick: int,
    first: int, products: Flags, categories: Ints,
) -> int:  # fmt: skip
    """List a tick's codes as they first appear, and then put their counts beside them."""
    entries, spans, totals, sizes = sold
    counts, seen_in = np.zeros(len(totals), np.int32), np.zeros(first, np.int32)
    basket = 0
    while basket < len(blocks):
        number, start, lines, squares = blocks[basket] // tick, used, 0, 0
        entries[used], used = 0, used + 1
        while basket < len(blocks) and blocks[basket] < (number + 1) * tick:
            size, basket = 0, basket + 1
            for item in items[offsets[basket - 1] : offsets[basket]]:
                if not products[np.uint32(item)]:
                    continue
                code = np.uint32(first + item)
                entries[np.uint64(used)] = code
                size, used = size + 1, used + (counts[code] == 0)
                counts[code] += 1
                for level in range(categories.shape[1]):
                    category = FIRST_CATEGORY + categories[item, level]
                    if category >= FIRST_CATEGORY and seen_in[category] != basket:
                        entries[used], seen_in[category] = category, basket
                        used += counts[category] == 0
                        counts[category] += 1
            size = min(size, LARGEST_BASKET)
            counts[0], lines, squares = counts[0] + 1, lines + size, squares + size * size
        row = number % len(spans)
        if not sizes[row, 0]:
            spans[row, 0] = start
        sizes[row, 0] += counts[0]
        sizes[row, 1] += lines
        sizes[row, 2] += squares - lines
        for place in range(start, used):
            code = entries[np.uint64(place)]
            count, counts[code] = counts[code], 0
            totals[code] += count
            while count > _LARGEST_COUNT:
                entries[used] = code << _COUNT_BITS | _LARGEST_COUNT
                used, count = used + 1, count - _LARGEST_COUNT
            entries[np.uint64(place)] = code << _COUNT_BITS | count
        spans[row, 1] = used
    return used
