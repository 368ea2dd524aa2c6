"""Counts by block for the patterns under study, kept up from slide to slide.

Counting a new itemset reads the whole window. After that, only the baskets that enter are read.
A flat copy of the baskets is several times quicker to read than the tree, at an eighth of its
size, so a scope holds one for as long as it has something to study.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from stream_fim.alerts.patterns import Counted
from stream_fim.baskets.catalogue import Catalogue
from stream_fim.events.types import Items
from stream_fim.mining.engine import Engine
from stream_fim.native.arrays import Ints, Objects, Ragged, Words
from stream_fim.native.intrinsics import popcount
from stream_fim.native.jit import kernel, step

_SPARE_ROWS = 256


class _Words(NamedTuple):
    """Baskets, 64 to a word."""

    size: int
    starts: Ints
    """Where each word's items start, and then where the last one's end."""
    items: Ints
    bits: Ints
    """For each of the items, its basket's place in its word."""


class BlockCounts:
    """A cache, and exact, so nothing that is published depends on what it holds."""

    def __init__(self, engine: Engine, catalogue: Catalogue, most_idle: int) -> None:
        self.blocks: Ints = np.zeros(0, np.int64)
        """Those that have baskets, ascending."""
        self._engine = engine
        self._catalogue = catalogue
        self._most_idle = most_idle
        self._baskets: dict[int, list[_Words]] | None = None
        self._uncounted: dict[int, list[_Words]] = {}
        self._idle = 0
        self._forget_rows()

    def _forget_rows(self) -> None:
        self.counts: Ints = np.zeros((0, len(self.blocks)), np.int32)
        self._rows: dict[Items, int] = {}
        self._itemsets = Ragged.of([])
        self._names: Objects = np.zeros(0, object)
        self._has_unknown = False
        self._asked = 0

    def slide(self, entering: Mapping[int, Ragged], expiring: Sequence[int]) -> None:
        """Drop the oldest blocks, and add baskets to blocks, new or not."""
        self._idle += 1
        replaced = not entering.keys().isdisjoint(expiring)  # as when bins have been learned
        if self._baskets is not None and (replaced or self._idle > self._most_idle):
            self._baskets, self._uncounted = None, {}
            self._forget_rows()
        if self._baskets is None:
            return
        for block in expiring:
            del self._baskets[block]
        for block, baskets in entering.items():
            words = _in_words(baskets)
            self._baskets.setdefault(block, []).append(words)
            self._uncounted.setdefault(block, []).append(words)

    def rows(self, wanted: Sequence[Counted]) -> Ints:
        """Four rows of `counts` for each. Row 0 has the sizes of the `blocks`."""
        if self._baskets is None:
            self._baskets = {block: [_in_words(held)] for block, held in self._engine.blocks()}
            self._catch_up(self._baskets)
        elif self._idle:
            self._catch_up(self._baskets)
        self._asked += len(wanted)
        parts = [part for counted in wanted for part in counted]
        if missing := [part for part in dict.fromkeys([(), *parts]) if part not in self._rows]:
            self._add_rows(missing, [self._baskets[block] for block in self.blocks.tolist()])
        return np.fromiter(map(self._rows.__getitem__, parts), np.int64).reshape(-1, 4)

    def _catch_up(self, baskets: dict[int, list[_Words]]) -> None:
        renumbered = (self._catalogue.names[self._itemsets.values] != self._names).any()
        if renumbered or self._has_unknown or len(self._rows) > 4 * self._asked + _SPARE_ROWS:
            self._forget_rows()
        blocks = np.array(sorted(baskets), np.int64)
        counts = np.zeros((len(self._rows), len(blocks)), np.int32)
        if self._rows and baskets:
            expired = self.blocks.searchsorted(blocks[0])
            _spread(self.counts[:, expired:], blocks.searchsorted(self.blocks[expired:]), counts)
            added = {block: parts for block, parts in self._uncounted.items() if block in baskets}
            places = blocks.searchsorted(list(added))
            counts[:, places] += self._count(self._itemsets, list(added.values()))
        self.blocks, self.counts, self._uncounted = blocks, counts, {}
        self._asked = self._idle = 0

    def _add_rows(self, itemsets: list[Items], blocks: list[list[_Words]]) -> None:
        numbers = [list(map(self._catalogue.find, items)) for items in itemsets]
        known = Ragged.of([[number for number in row if number >= 0] for row in numbers])
        counts = self._count(known, blocks)
        unknown = [min(row, default=0) < 0 for row in numbers]
        counts[unknown] = 0
        self._has_unknown |= any(unknown)
        self.counts = np.concatenate([self.counts, counts]) if self._rows else counts
        self._rows.update({items: row for row, items in enumerate(itemsets, len(self._rows))})
        self._itemsets = Ragged.concat([self._itemsets, known])
        self._names = self._catalogue.names[self._itemsets.values]

    def _count(self, itemsets: Ragged, blocks: list[list[_Words]]) -> Ints:
        counts = np.zeros((len(blocks), itemsets.size), np.int32)
        holders, (offsets, wanted) = np.empty(len(self._catalogue.names), np.uint64), itemsets
        for parts, block_counts in zip(blocks, counts, strict=True):
            for size, starts, items, bits in parts:
                _add_counts(offsets, wanted, size, starts, items, bits, holders, block_counts)
        return np.ascontiguousarray(counts.T)


def _in_words(baskets: Ragged) -> _Words:
    starts = np.append(baskets.offsets[:-1:64], baskets.offsets[-1])
    return _Words(baskets.size, starts, baskets.values, _bits(baskets.offsets))


@step
def _spread(columns: Ints, places: Ints, counts: Ints) -> None:
    """``counts[:, places] = columns``, which NumPy does a column at a time."""
    for row in range(len(counts)):
        for column in range(len(places)):
            counts[row, np.uint64(places[column])] = columns[row, column]


@kernel
def _bits(offsets: Ints) -> Ints:
    bits = np.empty(offsets[-1], np.uint8)
    for basket in range(len(offsets) - 1):
        bits[offsets[basket] : offsets[basket + 1]] = basket & 63
    return bits


@step
def _add_counts(
    offsets: Ints, wanted: Ints,
    size: int, starts: Ints, items: Ints, bits: Ints,
    holders: Words, counts: Ints,
) -> None:  # fmt: skip
    """The itemsets and the words come field by field, as a named tuple is slow to pass."""
    for word in range(len(starts) - 1):
        for item in wanted:  # The other items' holders are never read.
            holders[np.uint32(item)] = 0
        for place in range(np.uint64(starts[word]), np.uint64(starts[word + 1])):
            holders[np.uint32(items[place])] |= np.uint64(1) << np.uint64(bits[place])
        everyone = ~np.uint64(0) >> np.uint64(max(64 * (word + 1) - size, 0))
        for row in range(len(counts)):
            baskets = everyone
            for place in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
                baskets &= holders[np.uint32(wanted[place])]
            counts[row] += popcount(baskets)
