"""Rows of an itemset table as users see them: sorted tuples of names."""

from collections.abc import Iterator

import numpy as np

from stream_fim.baskets.catalogue import Catalogue
from stream_fim.events.types import Items
from stream_fim.mining.table import ItemsetTable
from stream_fim.native.arrays import Flags, Ints, Objects, Ragged, Words, grown
from stream_fim.native.jit import kernel


class Labels:
    """A row's tuple is made when it is first published, and shared by all its events."""

    def __init__(self, table: ItemsetTable, catalogue: Catalogue) -> None:
        self.table = table
        self.catalogue = catalogue
        self._tuples: Objects = np.zeros(0, object)
        self._made: Flags = np.zeros(0, np.bool_)
        self._order_keys: Words = np.zeros(0, np.uint64)

    def of(self, rows: Ints) -> list[Items]:
        self._make_room()
        if len(new := _claim(self._made, rows.astype(np.int64, copy=False))):
            tuples = sorted_names(self.table.itemsets.take(new), self.catalogue)
            self._tuples[new] = np.fromiter(tuples, object, len(new))
        labels: list[Items] = self._tuples.take(rows).tolist()
        return labels

    def carried_to(self, table: ItemsetTable) -> "Labels":
        """The labels of a new table, with the tuples that these have for its itemsets."""
        labels, old = Labels(table, self.catalogue), np.flatnonzero(self._made)
        labels._make_room()
        rows = table.rows_by_key(self.table.keys[old])
        old, rows = old[rows >= 0], rows[rows >= 0]
        labels._tuples[rows], labels._made[rows] = self._tuples[old], True
        return labels

    def forget_absent(self) -> None:
        """Drop the tuples of rows that no basket holds, whose item numbers may be reused."""
        absent = np.flatnonzero(self.table.counts[: len(self._made)] <= 0)
        self._made[absent], self._tuples[absent] = False, None
        self._order_keys.fill(0)

    def order_keys(self, rows: Ints) -> Words:
        """Keys to sort by that depend on the items alone, not on the history of the table."""
        self._order_keys = grown(self._order_keys, self.table.size)
        itemsets, rows = self.table.itemsets, rows.astype(np.int64, copy=False)
        return _order_keys(itemsets, self.catalogue.keys, rows, self._order_keys)

    def _make_room(self) -> None:
        self._tuples = grown(self._tuples, self.table.size)
        self._made = grown(self._made, self.table.size)


def sorted_names(itemsets: Ragged, catalogue: Catalogue) -> Iterator[Items]:
    """Each itemset as a sorted tuple of its items' names."""
    names, edges = catalogue.names.take(itemsets.values).tolist(), itemsets.offsets.tolist()
    return map(tuple, map(sorted, map(names.__getitem__, map(slice, edges, edges[1:]))))


@kernel
def _claim(made: Flags, rows: Ints) -> Ints:
    """Flag the rows as made. Returns those that were not, each once."""
    new, size = np.empty(len(rows), np.int64), 0
    for row in rows:
        new[size] = row
        size += not made[row]
        made[row] = True
    return new[:size]


@kernel
def _order_keys(itemsets: Ragged, item_keys: Words, rows: Ints, known: Words) -> Words:
    """The sum of each row's item keys. `known` caches the sums by row, with 0 for none yet."""
    keys = np.empty(len(rows), np.uint64)
    for number, row in enumerate(rows):
        keys[number] = known[row]
    for number, row in enumerate(rows):
        if keys[number] == 0:
            for place in range(itemsets.offsets[row], itemsets.offsets[row + 1]):
                keys[number] += item_keys[itemsets.values[place]]
            known[row] = keys[number]
    return keys
