"""Rows of an itemset table as users see them: sorted tuples of names."""

from collections.abc import Iterator

import numpy as np

from stream_fim.baskets.batch import objects
from stream_fim.baskets.catalogue import Catalogue
from stream_fim.events.types import Items
from stream_fim.mining.table import ItemsetTable
from stream_fim.native.arrays import Flags, Ints, Objects, Ragged, Words, grown
from stream_fim.native.jit import kernel, step
from stream_fim.rules.alphabet import Alphabet

_ITEMS_A_NAME = 8
"""From so many, as on dense data, the names are sorted once and not for each itemset."""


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

    def order_keys(self, patterns: Ints, entered: int, updated: int) -> Words:
        """Keys to sort a `Difference` by that depend on its items, not on the table's history."""
        self._order_keys = grown(self._order_keys, self.table.size)
        keys, tables = np.empty(len(patterns), np.uint64), (self.catalogue.keys, self._order_keys)
        _order_keys(*self.table.itemsets, *tables, patterns, entered, updated, keys)
        return keys

    def _make_room(self) -> None:
        if len(self._made) < self.table.size:
            self._tuples = grown(self._tuples, self.table.size)
            self._made = grown(self._made, self.table.size)


def sorted_names(itemsets: Ragged, catalogue: Catalogue) -> Iterator[Items]:
    """Each itemset as a sorted tuple of its items' names."""
    if len(itemsets.values) < _ITEMS_A_NAME * len(catalogue.names):
        names, edges = catalogue.names.take(itemsets.values).tolist(), itemsets.offsets.tolist()
        return map(tuple, map(sorted, map(names.__getitem__, map(slice, edges, edges[1:]))))
    alphabet = Alphabet(itemsets, catalogue)
    offsets, places = alphabet.spelled(np.arange(itemsets.size))
    spelled, edges = tuple(objects(alphabet.names).take(places).tolist()), offsets.tolist()
    return map(spelled.__getitem__, map(slice, edges, edges[1:]))


@kernel
def _claim(made: Flags, rows: Ints) -> Ints:
    """Flag the rows as made. Returns those that were not, each once."""
    new, size = np.empty(len(rows), np.int64), 0
    for row in rows:
        new[size] = row
        size += not made[row]
        made[row] = True
    return new[:size]


@step
def _order_keys(
    offsets: Ints,
    items: Ints,
    item_keys: Words,
    sums: Words,
    patterns: Ints,
    entered: int,
    updated: int,
    keys: Words,
) -> None:
    """The kind of change, above the sides' sums of item keys. `sums` caches those by row."""
    for number, pattern in enumerate(patterns):
        key = np.uint64(0)
        for row in (pattern >> 32, pattern & 0xFFFFFFFF):
            if sums[row] == 0:
                for place in range(offsets[row], offsets[row + 1]):
                    sums[row] += item_keys[items[place]]
            key = np.uint64(3) * key + sums[row]
        kind = np.uint64(number >= entered) + np.uint64(number >= entered + updated)
        keys[number] = kind << np.uint64(62) | key >> np.uint64(2)
