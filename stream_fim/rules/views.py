"""Closed and maximal itemsets, as views of all the frequent ones."""

import numpy as np

from stream_fim.mining.table import ItemsetTable, TableArrays
from stream_fim.native.arrays import Flags, Ints
from stream_fim.native.hashing import place_of, scrambled
from stream_fim.native.jit import kernel


def in_view(kind: str, table: ItemsetTable, frequent: Ints) -> Ints:
    """Those of the rows, which must be all the frequent ones, that are of that kind.

    >>> from stream_fim.native.arrays import Ragged
    >>> table = ItemsetTable.of(Ragged.of([[1], [2], [1, 2]]), np.array([3, 2, 2]), baskets=3)
    >>> [in_view(kind, table, table.frequent(2)).tolist() for kind in ("closed", "maximal")]
    [[1, 3], [3]]
    """
    if kind == "all":
        return frequent
    return frequent[~_absorbed(table.arrays, frequent, kind == "closed")[frequent]]


@kernel
def _absorbed(table: TableArrays, frequent: Ints, only_equals: bool) -> Flags:
    """By row: whether a frequent itemset has one item more and, if asked, the same count."""
    absorbed = np.zeros(len(table.counts), np.bool_)
    for row in frequent:
        for place in range(table.itemsets.offsets[row], table.itemsets.offsets[row + 1]):
            key = table.keys[row] - scrambled(table.itemsets.values[place])
            subset = table.rows[place_of(table.rows, key)].value
            absorbed[subset] |= (not only_equals) | (table.counts[subset] == table.counts[row])
    return absorbed
