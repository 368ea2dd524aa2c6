"""Rows of an itemset table as users see them: sorted tuples of names."""

from collections.abc import Iterator
from itertools import chain, islice

import numpy as np

from stream_fim.baskets.batch import objects
from stream_fim.baskets.catalogue import Catalogue
from stream_fim.events.types import Items
from stream_fim.mining.table import ItemsetTable
from stream_fim.native.arrays import Flags, Ints, Objects, Ragged, Words, grown
from stream_fim.native.intrinsics import prefetch
from stream_fim.native.jit import kernel, signed
from stream_fim.rules.alphabet import Alphabet

_FEW = 400


class Labels:
    """A row's tuple is made when it is first published, and shared by all its events."""

    def __init__(self, table: ItemsetTable, catalogue: Catalogue) -> None:
        self.table = table
        self.catalogue = catalogue
        self._tuples: Objects = np.zeros(0, object)
        self._made: Flags = np.zeros(0, np.bool_)
        self._order_keys: Words = np.zeros(0, np.uint64)

    def of(self, rows: Ints) -> list[Items]:
        self._tuples = grown(self._tuples, self.table.size)
        self._made = grown(self._made, self.table.size)
        new = _claim(
            self._made, np.frombuffer(self._tuples, np.int64), rows.astype(np.int64, copy=False)
        )
        if len(new):
            new, tuples = self._in_bulk(new) if len(new) > _FEW else (new, self._one_by_one(new))
            self._tuples[new] = np.fromiter(tuples, object, len(new))
        labels: list[Items] = self._tuples.take(rows).tolist()
        return labels

    def _one_by_one(self, rows: Ints) -> Iterator[Items]:
        return sorted_names(self.table.itemsets.take(rows), self.catalogue)

    def _in_bulk(self, rows: Ints) -> tuple[Ints, Iterator[Items]]:
        """In order of length, since `zip` is the quickest maker of tuples."""
        offsets = self.table.itemsets.offsets
        lengths = offsets[rows + 1] - offsets[rows]
        rows = np.sort(lengths << 32 | rows) & 0xFFFFFFFF
        alphabet = Alphabet(self.table.itemsets.take(rows), self.catalogue)
        places = alphabet.spelled(np.arange(len(rows))).values
        names = iter(objects(alphabet.names).take(places).tolist())
        return rows, chain.from_iterable(
            islice(zip(*[names] * length, strict=False), count)
            for length, count in enumerate(np.bincount(lengths).tolist())
        )

    def carried_to(self, table: ItemsetTable) -> "Labels":
        """The labels of a new table, with the tuples that these have for its itemsets."""
        labels, old = Labels(table, self.catalogue), np.flatnonzero(self._made)
        labels.of(old[:0])
        rows = table.rows_by_key(self.table.keys[old])
        old, rows = old[rows >= 0], rows[rows >= 0]
        labels._tuples[rows], labels._made[rows] = self._tuples[old], True
        return labels

    def forget_absent(self) -> None:
        """Call when item numbers have been reclaimed: these rows may come to mean other items."""
        absent = np.flatnonzero(self.table.counts[: len(self._made)] <= 0)
        self._made[absent], self._tuples[absent] = False, None
        self._order_keys.fill(0)

    def order_keys(self, rows: Ints) -> Words:
        """Keys to sort by that depend on the items alone, not on the history of the table."""
        self._order_keys = grown(self._order_keys, self.table.size)
        itemsets, rows = self.table.itemsets, rows.astype(np.int64, copy=False)
        return _order_keys(itemsets, self.catalogue.keys, rows, self._order_keys)


def sorted_names(itemsets: Ragged, catalogue: Catalogue) -> Iterator[Items]:
    names, edges = catalogue.names.take(itemsets.values).tolist(), itemsets.offsets.tolist()
    return map(tuple, map(sorted, map(names.__getitem__, map(slice, edges, edges[1:]))))


@kernel
def _claim(made: Flags, addresses: Ints, rows: Ints) -> Ints:
    """Flag the rows, and start to fetch their tuples. Returns the newly flagged, each once."""
    new, size = np.empty(len(rows), np.int64), 0
    for row in rows:
        # Any array of bytes serves to name an address. Nothing is read through it.
        prefetch(made, addresses[row] - signed(made.ctypes.data))
        new[size] = row
        size += not made[row]
        made[row] = True
    return new[:size]


@kernel
def _order_keys(itemsets: Ragged, item_keys: Words, rows: Ints, known: Words) -> Words:
    keys = np.empty(len(rows), np.uint64)
    for number, row in enumerate(rows):
        keys[number] = known[row]
    for number, row in enumerate(rows):
        if keys[number] == 0:
            for place in range(itemsets.offsets[row], itemsets.offsets[row + 1]):
                keys[number] += item_keys[itemsets.values[place]]
            known[row] = keys[number]
    return keys
