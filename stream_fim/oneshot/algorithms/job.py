"""The one interface of the algorithms: a function from a `Job` to what is `Found`."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from stream_fim.baskets.dimensions import Dimensions
from stream_fim.baskets.hierarchy import NO_HIERARCHY
from stream_fim.mining.ranking import sort_distinct
from stream_fim.mining.table import ItemsetTable
from stream_fim.native.arrays import Ints, Ragged
from stream_fim.native.jit import step
from stream_fim.oneshot.database import Database
from stream_fim.settings.values import NO_CAP


class OverBudget(Exception):
    """There are more frequent itemsets than the job allows."""


class Progress:
    """Written by the run, and read by a progress bar on another thread."""

    def __init__(self) -> None:
        self.stage = "mining"
        self.share = 0.0
        """Of this stage, from 0 to 1."""


class Found(NamedTuple):
    itemsets: Ragged
    """As ranks. The first is the empty one, as in a table."""
    counts: Ints
    candidates: int
    """How many itemsets of two or more items were counted to find them."""


class Job:
    """The baskets as an algorithm sees them: their frequent items only, as ascending ranks.

    Items were counted as they were read, and rank 0 is the rarest of the frequent ones.
    """

    def __init__(
        self,
        database: Database,
        threshold: int,
        max_length: int,
        max_patterns: int,
        progress: Progress | None = None,
        dimensions: Dimensions | None = None,
    ) -> None:
        self.database = database
        self.threshold = min(threshold, database.baskets + 1)
        self.max_length = min(max_length or NO_CAP, NO_CAP)
        self.max_patterns = min(max_patterns, NO_CAP)
        self.dimensions = dimensions
        self.passes = 0.0
        """How often the baskets have been gone through since they were read."""
        self._progress = progress or Progress()
        frequent = np.flatnonzero(database.item_counts >= self.threshold)
        order = np.argsort(database.item_counts[frequent], kind="stable")
        self.items = frequent[order].astype(np.int32)
        self.ranks = len(self.items)
        self.item_counts = database.item_counts[self.items]
        """By rank."""
        self._ranks = np.full(len(database.item_counts), -1, np.int32)
        self._ranks[self.items] = np.arange(self.ranks)
        self.hierarchy = dimensions.hierarchy if dimensions else NO_HIERARCHY
        """Which ranks may not share an itemset, such as a product and its category."""
        if self.hierarchy is not NO_HIERARCHY:
            above = np.append(self._ranks, np.int32(-1))[self.hierarchy.above[self.items]]
            self.hierarchy = self.hierarchy._replace(
                levels=self.hierarchy.levels[self.items],
                above=above,
                codes=self.hierarchy.codes[self.items],
            )

    def ranked(self, baskets: Ragged) -> Ragged:
        offsets, values = np.zeros_like(baskets.offsets), np.empty_like(baskets.values)
        _rank(baskets, self._ranks, np.empty(self.ranks + 1, np.int32), Ragged(offsets, values))
        return Ragged(offsets, values[: offsets[-1]])

    def scan(self, blocks: Iterable[Ragged] | None = None) -> Iterator[Ragged]:
        """A pass over all the baskets, or over what an algorithm has kept of them."""
        self.passes += 1
        self._progress.stage, done = f"pass {self.passes:.0f}", 0
        for block in map(self.ranked, self.database) if blocks is None else blocks:
            self._progress.share = done / max(1, self.database.baskets)
            yield block
            done += block.size
        self._progress.share = 0

    def whole(self) -> Ragged:
        """A pass that keeps all the baskets in memory."""
        return Ragged.concat(list(self.scan()))

    def table(self, found: Found) -> ItemsetTable:
        """The result in item numbers."""
        _renumber(found.itemsets.values, self.items)
        return _LazyTable(found, self.database.baskets)


class _LazyTable(ItemsetTable):
    """A table that builds its hash index at the first look-up. Listing itemsets needs none."""

    def __init__(self, found: Found, baskets: int) -> None:
        self.size = found.itemsets.size
        self.counts, self.counts[0] = found.counts, baskets
        self._offsets, self._items = found.itemsets

    def __getattr__(self, name: str) -> Any:
        if name not in ("keys", "index"):
            raise AttributeError(name)
        hashed = ItemsetTable.of(self.itemsets.slice(1, self.size), self.counts[1:], self.baskets)
        vars(self).update(vars(hashed))
        return getattr(self, name)


@step
def _rank(baskets: Ragged, ranks: Ints, kept: Ints, ranked: Ragged) -> None:
    """Write each basket's frequent items to `ranked`, as ascending ranks. `kept` is scratch."""
    for basket in range(len(baskets.offsets) - 1):
        size, start = 0, ranked.offsets[basket]
        for place in range(baskets.offsets[basket], baskets.offsets[basket + 1]):
            rank = ranks[np.uint32(baskets.values[np.uint64(place)])]
            kept[np.uint64(size)] = rank
            size += rank >= 0
        sort_distinct(kept[:size], ranked.values[start : start + size])
        ranked.offsets[basket + 1] = start + size


@step
def _renumber(values: Ints, numbers: Ints) -> None:
    for place in range(len(values)):
        values[place] = numbers[np.uint32(values[place])]
