"""Itemsets and their counts, as everything downstream of a mining algorithm sees them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from stream_fim.native.arrays import Floats, Ints, Ragged, Records, Words, grown
from stream_fim.native.hashing import empty_table, place_of, put, scrambled, with_room
from stream_fim.native.jit import kernel

UNKNOWN = -1


class TableArrays(NamedTuple):
    """An `ItemsetTable` as kernels take it."""

    counts: Ints
    keys: Words
    rows: Records
    itemsets: Ragged


class ItemsetTable:
    """Rows of item numbers in no particular order. Rows are only ever added.

    Row 0 is the empty itemset, so its count is the number of baskets. The table holds every
    frequent itemset with its exact count, and it may hold others below the threshold. A negative
    count means that the row is not being counted.

    A row is found by a 64-bit key, the sum of its items' `scrambled` numbers, so the key of a
    subset or superset is one subtraction or addition away.

    >>> table = ItemsetTable.of(Ragged.of([[7], [7, 2]]), np.array([5, 3]), baskets=9)
    >>> table.counts[table.find(Ragged.of([[2, 7], []]))].tolist()
    [3, 9]
    """

    estimate: Callable[[Ints, Ints, Ints], dict[str, Floats]] | None = None
    """Set by an owner that knows the baskets' sizes: `excess` and `value`, for rows of rules."""

    def __init__(self) -> None:
        self.size = 1
        self.counts: Ints = np.zeros(1, np.int32)
        self.keys: Words = np.zeros(1, np.uint64)
        self.index: Records = empty_table()
        """From key to row."""
        self._offsets: Ints = np.zeros(2, np.int64)
        self._items: Ints = np.zeros(0, np.int32)

    @classmethod
    def of(cls, itemsets: Ragged, counts: Ints, baskets: int) -> "ItemsetTable":
        table = cls()
        table.extend(itemsets)
        table.counts = np.concatenate([[baskets], counts]).astype(np.int32)
        return table

    @property
    def baskets(self) -> int:
        return self.counts.item(0)

    @property
    def itemsets(self) -> Ragged:
        return Ragged(self._offsets[: self.size + 1], self._items[: self._offsets[self.size]])

    @property
    def arrays(self) -> TableArrays:
        return TableArrays(self.counts, self.keys, self.index, self.itemsets)

    def frequent(self, threshold: int, longer_factor: int = 1) -> Ints:
        """The rows of the non-empty itemsets with at least that count, ascending.

        One that is longer than a pair needs `longer_factor` times the count.
        """
        if longer_factor == 1:
            return _frequent(self.counts, threshold)
        return _frequent_by_length(self.counts, self._offsets, threshold, threshold * longer_factor)

    def find(self, itemsets: Ragged) -> Ints:
        """Each itemset's row, or -1."""
        return self.rows_by_key(set_keys(itemsets))

    def rows_by_key(self, keys: Words) -> Ints:
        return _find(self.index, keys)

    def unions(self, left: Ints, right: Ints) -> Ints:
        """The row of the union of each two disjoint rows, or -1."""
        return self.rows_by_key(self.keys[left] + self.keys[right])

    def extend(self, itemsets: Ragged) -> None:
        """Add rows, whose counts the owner then sets. They hide earlier rows of those items."""
        start, end = self.size, self._offsets[self.size]
        self.size += itemsets.size
        self._offsets = grown(self._offsets, self.size + 1)
        self._offsets[start : self.size + 1] = itemsets.offsets + end
        self._items = grown(self._items, end + len(itemsets.values))
        self._items[end : end + len(itemsets.values)] = itemsets.values
        self.keys = grown(self.keys, self.size)
        self.keys[start : self.size] = set_keys(itemsets)
        self.index = with_room(self.index, self.size)
        _enter(self.index, self.keys, start, self.size)


def lowest_fitting(counts: Ints, threshold: int, limit: int) -> int:
    """The lowest threshold, from this one up, that at most `limit` of the counts reach.

    >>> lowest_fitting(np.array([9, 4, 4, 2]), threshold=1, limit=2)
    5
    """
    if len(counts) <= limit or np.count_nonzero(counts >= threshold) <= limit:
        return threshold
    return int(np.partition(counts, -limit - 1)[-limit - 1]) + 1


def split_keys(antecedents: Ragged, consequents: Ragged) -> Words:
    """A key for each pair of sides, which differs from that of its mirror image."""
    return set_keys(antecedents) * np.uint64(3) + set_keys(consequents)


@kernel
def set_keys(itemsets: Ragged) -> Words:
    keys = np.zeros(len(itemsets.offsets) - 1, np.uint64)
    for row in range(len(keys)):
        for place in range(itemsets.offsets[row], itemsets.offsets[row + 1]):
            keys[row] += scrambled(itemsets.values[place])
    return keys


@kernel
def _frequent(counts: Ints, threshold: int) -> Ints:
    rows, size = np.empty(len(counts), np.int64), np.uint64(0)
    for row in range(1, len(counts)):
        rows[size] = row
        size += np.uint64(counts[row] >= threshold)
    return rows[:size]


@kernel
def _frequent_by_length(counts: Ints, offsets: Ints, short: int, long: int) -> Ints:
    rows, size = np.empty(len(counts), np.int64), np.uint64(0)
    for row in range(1, len(counts)):
        rows[size] = row
        size += np.uint64(counts[row] >= (long if offsets[row + 1] - offsets[row] > 2 else short))
    return rows[:size]


@kernel
def _enter(index: Records, keys: Words, start: int, stop: int) -> None:
    for row in range(start, stop):
        put(index, keys[row], row)


@kernel
def _find(index: Records, keys: Words) -> Ints:
    rows = np.empty(len(keys), np.int64)
    for number in range(len(keys)):
        entry = index[place_of(index, keys[number])]
        rows[number] = entry.value if entry.key == keys[number] else -1
    return rows
