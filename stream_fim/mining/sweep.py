"""Counting many itemsets at once in the whole window, with bit sets over its baskets."""

import numpy as np

from stream_fim.mining.log import BasketLog, pieces
from stream_fim.mining.packing import unpack
from stream_fim.native.arrays import Ints, Ragged, Words
from stream_fim.native.bitsets import common, intersect
from stream_fim.native.jit import step

_WORDS = 32


def count_by_sweep(log: BasketLog, itemsets: Ragged) -> Ints:
    """The counts of itemsets, none of them empty, in the baskets that the engine counts."""
    sales = np.bincount(itemsets.values, minlength=len(log.counts))
    used = np.flatnonzero(sales)
    column_of = np.zeros(len(sales), np.int32)  # Column 0 takes all the other items.
    column_of[used] = np.arange(1, len(used) + 1)
    columns = Ragged(itemsets.offsets, column_of[itemsets.values])
    counts, bits = np.zeros(itemsets.size, np.int32), np.empty((len(used) + 2, _WORDS), np.uint64)
    for spans in pieces(log.runs()):
        _count(Ragged(*unpack(log.packed, spans, 1, True)[1:]), column_of, columns, bits, counts)
    return counts


@step
def _count(baskets: Ragged, column_of: Ints, itemsets: Ragged, bits: Words, counts: Ints) -> None:
    """The last row of `bits` is room to work in."""
    offsets, items = baskets
    for first in range(0, len(offsets) - 1, 64 * _WORDS):
        size = min(64 * _WORDS, len(offsets) - 1 - first)
        holders = bits[-1][: (size + 63) // 64]
        for column in range(len(bits)):
            for word in range(len(holders)):
                bits[column, word] = 0
        for basket in range(size):
            bit = np.uint64(1) << np.uint64(basket & 63)
            for place in range(offsets[first + basket], offsets[first + basket + 1]):
                bits[np.uint32(column_of[np.uint32(items[place])]), basket >> 6] |= bit
        for row in range(len(counts)):
            left = bits[itemsets.values[itemsets.offsets[row]]][: len(holders)]
            for place in range(itemsets.offsets[row] + 1, itemsets.offsets[row + 1]):
                intersect(left, bits[itemsets.values[place]], holders)
                left = holders
            counts[row] += common(left, left)
