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

from stream_fim.mining.ranking import sort_distinct
from stream_fim.native.arrays import Ints, Ragged, Words
from stream_fim.native.intrinsics import prefetch
from stream_fim.native.jit import kernel, step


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
        ranks = self.holders.size + 1
        counts, columns, partners, partner_counts = np.zeros((4, ranks), np.int32)
        found, ordered = np.zeros((2, ranks), np.int64)
        cells = np.empty(len(self.baskets.values), np.int64)
        return Scratch(cells, counts, columns, found, ordered, partners, partner_counts)


class Scratch(NamedTuple):
    """One thread's room for the baskets of one item."""

    cells: Ints
    """Their items, each as its basket's bit number << 32 | its rank."""
    counts: Ints
    """By rank, and all 0 between uses, as is `columns`."""
    columns: Ints
    found: Ints
    """Partners, each as its rank << 32 | its count, as is `ordered`."""
    ordered: Ints
    partners: Ints
    partner_counts: Ints


class Projection(NamedTuple):
    """The baskets that hold one item, and the other items, its partners, in them."""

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
    """List the baskets of each rank, by a counting sort."""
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
def project(vertical: Vertical, item: int, lowest: Any, least: Any, scratch: Scratch) -> Projection:
    """The ranks from `lowest` on that are in at least `least` of the item's baskets."""
    first, last = vertical.holders.offsets[item], vertical.holders.offsets[item + 1]
    cells = scratch.cells[
        : _gather(vertical.baskets, vertical.holders.values[first:last], lowest, scratch)
    ]
    met = kept = 0
    # Find the counts by going through the ranks, or through the cells if those are far fewer.
    by_rank = len(scratch.counts) - lowest < 8 * len(cells)
    for place in range(len(scratch.counts) - lowest if by_rank else len(cells)):
        other = np.uint32(lowest + place if by_rank else cells[place])
        count, scratch.counts[other] = scratch.counts[other], 0
        scratch.found[np.uint64(kept)] = np.int64(other) << 32 | count
        met, kept = met + (count > 0), kept + (count >= least)
    found = scratch.found[:kept]
    if not by_rank:
        found = scratch.ordered[:kept]
        sort_distinct(scratch.found[:kept], found)
    partners, counts = scratch.partners[:kept], scratch.partner_counts[:kept]
    for place in range(kept):
        partners[place], counts[place] = found[place] >> 32, found[place]
    return Projection(partners, counts, cells, (last - first + 63) // 64, met)


@step
def _gather(baskets: Ragged, holders: Ints, lowest: int, scratch: Scratch) -> int:
    """Copy the items of those baskets to `cells`, and count them. Returns how many there are."""
    offsets, values = baskets
    size, last = 0, len(holders) - 1
    for bit in range(len(holders)):
        prefetch(offsets, holders[min(bit + 12, last)] + 1)
        prefetch(values, offsets[np.uint32(holders[min(bit + 6, last)] + 1)] - 1)
        basket = np.uint32(holders[bit])
        for place in range(offsets[basket + 1] - 1, offsets[basket] - 1, -1):
            other = np.uint32(values[np.uint64(place)])
            if other < lowest:
                break
            scratch.cells[np.uint64(size)] = bit << 32 | other
            scratch.counts[other] += 1
            size += 1
    return size


@kernel
def bit_sets(projection: Projection, partners: Ints, columns: Ints) -> Words:
    """For each partner, the bit set of the baskets that hold it. Overwrites the `cells`."""
    bits = np.zeros((len(partners), projection.words), np.uint64)
    if len(partners) == 0:
        return bits
    for place in range(len(partners)):
        columns[partners[place]] = place + 1
    cells, size = projection.cells, 0
    for cell in cells:  # Sifting first leaves no branch to mispredict.
        cells[np.uint64(size)] = cell
        size += columns[np.uint32(cell)] != 0
    for cell in cells[:size]:
        row, word = np.uint32(columns[np.uint32(cell)] - 1), np.uint64(cell >> 38)
        bits[row, word] |= np.uint64(1) << np.uint64(cell >> 32 & 63)
    for partner in partners:
        columns[partner] = 0
    return bits
