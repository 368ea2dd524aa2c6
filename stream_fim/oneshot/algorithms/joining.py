"""Apriori's join and prune: the itemsets that are one longer, and whose subsets are all given."""

import numpy as np

from stream_fim.mining.table import ItemsetTable, TableArrays
from stream_fim.native.arrays import Flags, Ints, Ragged, offsets_of
from stream_fim.native.hashing import place_of, scrambled
from stream_fim.native.jit import kernel, step
from stream_fim.native.threads import CORES, on_all_cores


def join_and_prune(table: ItemsetTable, rows: Ints, limit: int) -> Ragged | None:
    """Join the rows that differ only in their last item, and keep a union that is not in the
    table if its other subsets are among the rows too. None if there are over `limit`.

    The table must hold each row's prefix. Unions that share a prefix come out together.

    >>> a, b, c, d = range(4)
    >>> itemsets = Ragged.of([[a], [b], [a, b], [a, c], [a, d], [b, c]])
    >>> table = ItemsetTable.of(itemsets, np.ones(6), baskets=1)
    >>> join_and_prune(table, np.arange(3, 7), limit=9).tolist() == [[a, b, c]]
    True
    """
    places, large = _places(table.arrays, rows), np.zeros(table.size, np.bool_)
    order = places.argsort(kind="stable")
    rows, places, large[rows] = rows[order], places[order], True

    def work(part: int, halt: Flags) -> Ints:
        joins = np.empty((max(0, limit) + 1, 2), np.int32)
        first, stop = (len(rows) * n // CORES for n in (part, part + 1))
        size = _join(table.arrays, large, rows[first:], places[first:], stop - first, joins, halt)
        return joins[:size]

    if len(joins := np.concatenate(on_all_cores(work, range(CORES)))) > limit:
        return None
    offsets = offsets_of(table.itemsets.lengths[joins[:, 0]] + 1)
    unions = Ragged(offsets, np.empty(offsets[-1], np.int32))
    _write_unions(table.itemsets, joins, unions)
    return unions


@kernel
def _places(table: TableArrays, rows: Ints) -> Ints:
    """For each row: the row of all its items but the last << 32 | that last item."""
    places = np.empty(len(rows), np.int64)
    for number, row in enumerate(rows):
        last = table.itemsets.values[table.itemsets.offsets[row + 1] - 1]
        prefix = table.rows[place_of(table.rows, table.keys[row] - scrambled(last))]
        places[number] = prefix.value << 32 | last
    return places


@step
def _join(
    table: TableArrays,
    large: Flags,
    rows: Ints,
    places: Ints,
    firsts: int,
    joins: Ints,
    halt: Flags,
) -> int:
    """Join that many first rows with later ones. Writes the pairs, and returns their number."""
    (offsets, items), index, size = table.itemsets, table.rows, 0
    for first in range(firsts):
        left = rows[first]
        for second in range(first + 1, len(rows)):
            if places[second] >> 32 != places[first] >> 32 or size == len(joins) or halt[0]:
                break
            last = np.int32(places[second])
            union = table.keys[left] + scrambled(last)
            if index[place_of(index, union)].key != 0:
                continue
            # Without its commonest item, a union is likeliest to be rare.
            for place in range(offsets[left + 1] - 2, offsets[left] - 1, -1):
                if not large[index[place_of(index, union - scrambled(items[place]))].value]:
                    break
            else:
                joins[size, 0], joins[size, 1] = left, last
                size += 1
    return size


@step
def _write_unions(itemsets: Ragged, joins: Ints, unions: Ragged) -> None:
    offsets, values = itemsets
    for number in range(len(joins)):
        union = unions.values[unions.offsets[number] : unions.offsets[number + 1]]
        for place in range(len(union) - 1):
            union[place] = values[offsets[joins[number, 0]] + place]
        union[-1] = joins[number, 1]
