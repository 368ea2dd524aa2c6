"""Counting chosen itemsets in groups of the window's baskets, with bit sets over the group."""

import numpy as np

from stream_fim.arrays import Ints, Ragged, Records, Words, offsets_of
from stream_fim.jit import kernel, popcount, step
from stream_fim.mining.tree import Tree

_WORDS = 32


def count_by_group(tree: Tree, groups: list[list[Ints]], itemsets: Ragged) -> Ints:
    """``counts[itemset, group]``, given each group's arrays of leaves and each itemset's ranks."""
    sizes = np.array([sum(map(len, group)) for group in groups], np.int64)
    leaves = np.concatenate([np.zeros(0, np.int32), *(part for group in groups for part in group)])
    used = np.flatnonzero(np.bincount(itemsets.values))
    column_of = np.zeros(len(tree.header), np.int32)  # Column 0 takes all the other items.
    column_of[used] = np.arange(1, len(used) + 1)
    columns = Ragged(itemsets.offsets, column_of[itemsets.values])
    bits = np.empty((len(used) + 1, _WORDS), np.uint64)
    return _count_by_group(tree.nodes, column_of, Ragged(offsets_of(sizes), leaves), columns, bits)


@step
def _fill(nodes: Records, column_of: Ints, leaves: Ints, bits: Words) -> None:
    bits[:, : (len(leaves) + 63) // 64] = 0
    for basket in range(len(leaves)):
        node, bit = np.uint32(leaves[basket]), np.uint64(1) << np.uint64(basket & 63)
        while node != 0:
            bits[np.uint32(column_of[np.uint32(nodes[node].item)]), basket >> 6] |= bit
            node = np.uint32(nodes[node].parent)


@step
def _count(bits: Words, columns: Ints, common: Words) -> int:
    count = 0
    common[:] = ~np.uint64(0)
    for column in columns:
        for word in range(len(common)):
            common[word] &= bits[column, word]
    for word in range(len(common)):
        count += popcount(common[word])
    return count


@kernel
def _count_by_group(
    nodes: Records, column_of: Ints, leaves: Ragged, itemsets: Ragged, bits: Words
) -> Ints:
    size, groups = len(itemsets.offsets) - 1, len(leaves.offsets) - 1
    counts, common = np.zeros((size, groups), np.int32), np.empty(_WORDS, np.uint64)
    for group in range(groups):
        end = leaves.offsets[group + 1]
        for start in range(leaves.offsets[group], end, 64 * _WORDS):
            baskets = min(64 * _WORDS, end - start)
            _fill(nodes, column_of, leaves.values[start : start + baskets], bits)
            words = common[: (baskets + 63) // 64]
            for row in range(size):
                columns = itemsets.values[itemsets.offsets[row] : itemsets.offsets[row + 1]]
                counts[row, group] += _count(bits, columns, words) if len(columns) else baskets
    return counts
