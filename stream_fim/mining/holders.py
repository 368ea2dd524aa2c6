"""Counting many itemsets at once, with a bit set for each item of the baskets that hold it."""

from typing import NamedTuple, Self

import numpy as np

from stream_fim.native.arrays import Ints, Ragged, Words
from stream_fim.native.bitsets import common, intersect
from stream_fim.native.jit import step

_WORDS = 32
_SPARE_ROWS = 16
"""Items that are in no itemset share these. With only one, each write would wait for the last."""


class Holders(NamedTuple):
    """
    >>> counts = np.zeros(2, np.int32)
    >>> count_in(Holders.of(Ragged.of([[1, 2], [2]])), *Ragged.of([[1, 2], [9, 2], []]), counts)
    >>> counts.tolist()
    [1, 2]
    """

    row_of: Ints
    """By item. The last entry stands for all further items."""
    offsets: Ints
    rows: Ints
    """With `offsets`, the itemsets as rows of `bits`."""
    bits: Words
    """Its last row is room to work in."""

    @classmethod
    def of(cls, itemsets: Ragged) -> Self:
        """None of the itemsets may be empty."""
        used = np.unique(itemsets.values)
        row_of = np.arange(used.max(initial=0) + 2, dtype=np.int32) & _SPARE_ROWS - 1
        row_of[used] = _SPARE_ROWS + np.arange(len(used))
        bits = np.empty((_SPARE_ROWS + len(used) + 1, _WORDS), np.uint64)
        return cls(row_of, itemsets.offsets, row_of[itemsets.values], bits)


@step
def count_in(holders: Holders, offsets: Ints, items: Ints, counts: Ints) -> None:
    """Add to the itemsets' counts those baskets, whose `offsets` need not start at 0."""
    row_of, starts, rows, bits = holders
    for first in range(0, len(offsets) - 1, 64 * _WORDS):
        size = min(64 * _WORDS, len(offsets) - 1 - first)
        both = bits[-1][: (size + 63) // 64]
        for word in range(len(both)):
            for row in range(len(bits)):
                bits[row, word] = 0
        for basket in range(size):
            bit = np.uint64(1) << np.uint64(basket & 63)
            for item in items[offsets[first + basket] : offsets[first + basket + 1]]:
                bits[np.uint32(row_of[np.uint32(min(item, len(row_of) - 1))]), basket >> 6] |= bit
        for itemset in range(len(counts)):
            start, last = starts[itemset], starts[itemset + 1] - 1
            left = bits[rows[start]][: len(both)]
            for place in range(start + 1, last):
                intersect(left, bits[rows[place]], both)
                left = both
            counts[itemset] += common(left, bits[rows[last]])
