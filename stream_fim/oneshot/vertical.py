"""Baskets by item, and the bit sets in which itemsets are counted.

Items are ranks here, the rarest first, and an itemset belongs to its first item. Only the
baskets that hold that item can hold the itemset, so they alone get a bit::

    baskets   0: a c d     under b     basket  1 2 4
              1: b c d                 c       1 0 1
              2: b d                   d       1 1 1
              3: c d
              4: b c d     {b c d} is in popcount(101 & 111) = 2 baskets

That keeps the bit sets short and full, in sparse data as in dense.
"""

from typing import Any, NamedTuple

import numpy as np

from stream_fim.arrays import Ints, Ragged, Words
from stream_fim.jit import kernel, popcount, step
from stream_fim.mining.ranking import sort_distinct


class Vertical(NamedTuple):
    baskets: Ragged
    """Ascending ranks."""
    holders: Ragged
    """By rank: the numbers of the baskets that hold it."""

    @classmethod
    def of(cls, baskets: Ragged, ranks: int) -> "Vertical":
        holders = Ragged(np.zeros(ranks + 2, np.int64), np.empty_like(baskets.values))
        _transpose(baskets, holders)
        return cls(baskets, Ragged(holders.offsets[:-1], holders.values))

    def scratch(self) -> "Scratch":
        counts, columns, seen, partners = np.zeros((4, self.holders.size + 1), np.int32)
        return Scratch(
            counts, columns, seen, partners, np.empty(len(self.baskets.values), np.int64)
        )


class Scratch(NamedTuple):
    """One thread's room for the baskets of one item."""

    counts: Ints
    """By rank: in how many of them it is."""
    columns: Ints
    """By rank, and all 0 between uses."""
    seen: Ints
    partners: Ints
    cells: Ints
    """Their items, each as its basket's bit number << 32 | its rank."""


class Projection(NamedTuple):
    partners: Ints
    """The ranks that are in enough of the item's baskets, ascending."""
    counts: Ints
    cells: Ints
    words: int
    """The length of a bit set."""
    met: int
    """How many ranks were counted."""


@step
def _transpose(baskets: Ragged, holders: Ragged) -> None:
    """A counting sort. Each rank's cursor ends where the next rank starts."""
    cursors = holders.offsets
    for rank in baskets.values:
        cursors[np.uint32(rank + 2)] += 1
    for rank in range(1, len(cursors)):
        cursors[rank] += cursors[rank - 1]
    for basket in range(len(baskets.offsets) - 1):
        for place in range(baskets.offsets[basket], baskets.offsets[basket + 1]):
            cursor = np.uint32(baskets.values[np.uint64(place)] + 1)
            holders.values[np.uint64(cursors[cursor])] = basket
            cursors[cursor] += 1


@kernel
def project(vertical: Vertical, item: int, lowest: Any, least: Any, room: Scratch) -> Projection:
    """The ranks from `lowest` on that are in at least `least` of the item's baskets."""
    offsets, values = vertical.baskets
    first, last = vertical.holders.offsets[item], vertical.holders.offsets[item + 1]
    size = seen = 0
    for bit in range(last - first):
        basket = np.uint32(vertical.holders.values[first + bit])
        for place in range(offsets[basket + 1] - 1, offsets[basket] - 1, -1):
            other = np.uint32(values[np.uint64(place)])
            if other < lowest:
                break
            room.cells[np.uint64(size)] = bit << 32 | other
            room.seen[np.uint64(seen)] = other
            size, seen = size + 1, seen + (room.counts[other] == 0)
            room.counts[other] += 1
    kept = 0
    for other in room.seen[:seen]:
        room.seen[kept] = other
        kept += room.counts[other] >= least
        room.counts[other] *= room.counts[other] >= least
    partners, counts = room.partners[:kept], room.seen[:kept]
    sort_distinct(room.seen[:kept], partners)
    for column in range(kept):
        counts[column], room.counts[partners[column]] = room.counts[partners[column]], 0
    return Projection(partners, counts, room.cells[:size], (last - first + 63) // 64, seen)


@kernel
def bit_sets(projection: Projection, partners: Ints, columns: Ints) -> Words:
    """A row for each of these partners."""
    bits = np.zeros((len(partners) + 1, projection.words), np.uint64)
    for place in range(len(partners)):
        columns[partners[place]] = place + 1
    for cell in projection.cells:  # No branch here: other items set bits in the unused row 0.
        row, word = np.uint32(columns[np.uint32(cell)]), np.uint64(cell >> 38)
        bits[row, word] |= np.uint64(1) << np.uint64(cell >> 32 & 63)
    for partner in partners:
        columns[partner] = 0
    return bits[1:]


@step
def common(left: Words, right: Words) -> int:
    """The number of baskets in both."""
    count = 0
    for word in range(len(left)):
        count += popcount(left[word] & right[word])
    return count


@step
def intersect(left: Words, right: Words, both: Words) -> None:
    for word in range(len(left)):
        both[word] = left[word] & right[word]
