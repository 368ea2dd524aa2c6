"""Counting many itemsets at once in some of the tree's baskets, with bit sets over them."""

import numpy as np

from stream_fim.mining.tree import Tree
from stream_fim.native.arrays import Ints, Ragged, Records, Words
from stream_fim.native.bitsets import common, intersect
from stream_fim.native.jit import kernel, step

_WORDS = 32


def count_at_leaves(tree: Tree, leaves: Ints, itemsets: Ragged) -> Ints:
    """The itemsets are ranks, and none is empty."""
    used = np.flatnonzero(np.bincount(itemsets.values))
    column_of = np.zeros(len(tree.header), np.int32)  # Column 0 takes all the other items.
    column_of[used] = np.arange(1, len(used) + 1)
    columns = Ragged(itemsets.offsets, column_of[itemsets.values])
    return _count(tree.nodes, column_of, leaves, columns, len(used) + 1)


@step
def _fill(nodes: Records, column_of: Ints, leaves: Ints, bits: Words) -> None:
    bits[:, : (len(leaves) + 63) // 64] = 0
    for basket in range(len(leaves)):
        node, bit = np.uint32(leaves[basket]), np.uint64(1) << np.uint64(basket & 63)
        while node != 0:
            bits[np.uint32(column_of[np.uint32(nodes[node].item)]), basket >> 6] |= bit
            node = np.uint32(nodes[node].parent)


@step
def _add_counts(bits: Words, itemsets: Ragged, baskets: Words, counts: Ints) -> None:
    for row in range(len(counts)):
        baskets[:] = ~np.uint64(0)
        for place in range(itemsets.offsets[row], itemsets.offsets[row + 1]):
            intersect(baskets, bits[itemsets.values[place]], baskets)
        counts[row] += common(baskets, baskets)


@kernel
def _count(nodes: Records, column_of: Ints, leaves: Ints, itemsets: Ragged, columns: int) -> Ints:
    counts = np.zeros(len(itemsets.offsets) - 1, np.int32)
    bits, baskets = np.empty((columns, _WORDS), np.uint64), np.empty(_WORDS, np.uint64)
    for start in range(0, len(leaves), 64 * _WORDS):
        some = leaves[start : start + 64 * _WORDS]
        _fill(nodes, column_of, some, bits)
        _add_counts(bits, itemsets, baskets[: (len(some) + 63) // 64], counts)
    return counts
