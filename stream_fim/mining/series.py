"""Counting chosen itemsets in each block of the window, with bit sets over the block."""

import numpy as np

from stream_fim.arrays import Ints, Ragged, Records
from stream_fim.jit import kernel, popcount


def count_by_block(nodes: Records, ranks: int, leaves: Ragged, itemsets: Ragged) -> Ints:
    """``counts[itemset, block]``, given each block's leaves and each itemset's ranks."""
    used, columns = np.unique(itemsets.values, return_inverse=True)
    column_of = np.full(ranks, len(used), np.int32)  # One spare column takes all other items.
    column_of[used] = np.arange(len(used))
    wanted = Ragged(itemsets.offsets, columns.astype(np.int32))
    return _count_by_block(nodes, column_of, len(used) + 1, leaves, wanted)


@kernel
def _count_by_block(
    nodes: Records, column_of: Ints, columns: int, leaves: Ragged, itemsets: Ragged
) -> Ints:
    size, blocks = len(itemsets.offsets) - 1, len(leaves.offsets) - 1
    counts = np.zeros((size, blocks), np.int32)
    bits = np.empty(columns, np.uint64)
    for block in range(blocks):
        for start in range(leaves.offsets[block], leaves.offsets[block + 1], 64):
            bits[:], everyone = 0, np.uint64(0)
            for basket in range(min(64, leaves.offsets[block + 1] - start)):
                node, bit = np.uint32(leaves.values[start + basket]), np.uint64(1 << basket)
                everyone |= bit
                while node != 0:
                    bits[np.uint32(column_of[np.uint32(nodes[node].item)])] |= bit
                    node = np.uint32(nodes[node].parent)
            for row in range(size):
                baskets = everyone
                for place in range(itemsets.offsets[row], itemsets.offsets[row + 1]):
                    baskets &= bits[itemsets.values[place]]
                counts[row, block] += popcount(baskets)
    return counts
