"""The engine: an FP-tree of the window, and the lattice of itemsets that is counted over it."""

from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from math import isqrt

import numpy as np

from stream_fim.baskets.dimensions import Dimensions
from stream_fim.baskets.hierarchy import NO_HIERARCHY, allowed
from stream_fim.mining.blocks import Blocks, PathChange
from stream_fim.mining.counting import SignedPaths, by_item, push_all, pushing
from stream_fim.mining.extension import Limits
from stream_fim.mining.growth import grow
from stream_fim.mining.lattice import NO_FLOOR, cleared, empty_lattice, enlarged, mark_all, ranks_of
from stream_fim.mining.pending import pending_items, searches_for
from stream_fim.mining.table import UNKNOWN, ItemsetTable, lowest_fitting, set_keys
from stream_fim.native.arrays import Ints, Ragged, grown
from stream_fim.settings.values import NO_CAP

_SPARE_NODES = 1024
_SLIDES_A_REGROWTH = 64
"""Growing the lattice anew costs about as much as counting its stale nodes for this many slides."""
_FEWEST_TO_SAMPLE = 200_000
_SAMPLE_COUNT = 200
"""The lowest threshold that a sample may have, once scaled to its size."""
_LEAST_STRIDE, _MOST_STRIDE = 4, 64
_NO_RANKS = np.zeros(0, np.int32)


class Engine:
    """Exact counts for a window of numbered blocks, at a cost that follows the change.

    After `slide` and then `settle`, `table` holds every itemset at or above the threshold. When
    the lattice is grown anew, `table` is a new object, and rows of the old one mean nothing in it.

    >>> engine = Engine()
    >>> engine.slide({0: Ragged.of([[1, 2], [1], [3]])})
    >>> rows = engine.table.frequent(engine.settle(threshold=2, limit=100))
    >>> engine.table.itemsets.take(rows).tolist(), engine.table.counts[rows].tolist()
    ([[1]], [2])
    """

    def __init__(
        self, max_length: int = 0, dimensions: Dimensions | None = None, longer_factor: int = 1
    ) -> None:
        """An itemset that is longer than a pair needs `longer_factor` times the threshold."""
        self.longer_factor = longer_factor
        self.table = ItemsetTable()
        self.regrowths = 0
        """How many slides have mined the tree instead of updating the counts."""
        self._max_length = max_length or NO_CAP
        self._dimensions = dimensions
        self._blocks = Blocks()
        self._lattice = empty_lattice(longer_factor)
        self._floor = 0
        self._needed_nodes = 0
        self._lattice_age = 0
        self._touched: Ints | None = None
        """The ranks in the changed baskets, which alone can need growth. None means any rank."""
        self._loose: list[Ints] = []

    @property
    def size_bytes(self) -> int:
        """Of the tree and the lattice."""
        return sum(array.nbytes for array in (*self._blocks.tree.arrays, *self._lattice))

    def slide(self, entering: Mapping[int, Ragged], expiring: Iterable[int] = ()) -> None:
        """Add baskets of distinct item numbers to blocks, new or not, and drop whole blocks."""
        for rows in self._loose:
            self._lattice.counts[rows] = UNKNOWN
        self._loose.clear()
        blocks, before = self._blocks, self.table.baskets
        left = blocks.withdraw(expiring)
        new = blocks.admit(entering)
        entered = sum(change.paths.size for change in new)
        expired = sum(change.paths.size for change in left)
        afresh = self._holds_forgotten() or self._is_cluttered()
        afresh |= 2 * (entered + expired) > before + entered - expired
        with nullcontext() if afresh else self._pushing(left + new):
            for block, change in zip(entering, new, strict=False):
                blocks.insert(block, change.paths)
            afresh |= before > 0 and blocks.tend(entered)
        if afresh:
            if before > 0:
                blocks.catch_up()
            self._lattice = cleared(self._lattice, int(blocks.tree.arrays.used[0]["nodes"]))
            self.table, self._floor, self._touched, self._lattice_age = ItemsetTable(), 0, None, 0
            self.regrowths += 1
        self._lattice.counts[0] = blocks.baskets
        self._share_counts()
        self._needed_nodes = 0
        self._lattice_age += 1

    def settle(self, threshold: int, limit: int) -> int:
        """Add the newly frequent itemsets. Returns the threshold at which the table is complete.

        That is the lowest one, from `threshold` up, that at most `limit` itemsets reach. It rises
        as they are found, so an oversized result is never listed.
        """
        self._cover_ranks()
        if self._blocks.backlog and self._floor == 0:
            self._count_backlog(threshold, limit)
        floor = self._grow(threshold, limit, sample=False)
        size, ranking = self._lattice.used[0]["nodes"], self._blocks.ranking
        if size > self.table.size:
            self.table.extend(ranking.baskets(ranks_of(self._lattice, self.table.size, size)))
        self._share_counts()
        # What was found in raising the threshold is not clutter: it shows that lower will not fit.
        needed = np.count_nonzero(self.table.counts >= floor) if floor == threshold else limit
        self._needed_nodes = max(self._needed_nodes, int(needed))
        return floor

    def rows_of(self, itemsets: Ragged) -> Ints:
        """Rows with the itemsets' exact counts. Those of untracked ones last for this slide."""
        rows = self.table.find(itemsets)
        missing = np.flatnonzero((rows < 0) | (self.table.counts[rows] < 0))
        if len(missing):
            new = missing[(rows[missing] < 0) | (self.table.counts[rows[missing]] != UNKNOWN)]
            distinct = new[np.unique(set_keys(itemsets.take(new)), return_index=True)[1]]
            self._lattice = enlarged(self._lattice, self.table.size + len(distinct))
            self._lattice.used["nodes"] += len(distinct)
            self.table.extend(itemsets.take(distinct))
            self._share_counts()
            rows = self.table.find(itemsets)
            loose = rows[missing]
            self._lattice.counts[loose] = self._count_patterns(itemsets.take(missing))
            self._loose.append(loose)
        return rows

    def counts_of(self, itemsets: Ragged) -> Ints:
        """Exact counts from the tree, however rare the itemsets are. The table gains no rows."""
        return self._blocks.count(itemsets)

    def blocks(self) -> Iterable[tuple[int, Ragged]]:
        """The window's baskets, block by block, oldest first."""
        return self._blocks

    def baskets_of(self, block: int) -> Ragged:
        return self._blocks.baskets_of(block)

    def item_counts(self) -> tuple[Ints, Ints]:
        """The items in the window, and their counts."""
        counts = self._blocks.item_counts
        ranks = np.flatnonzero(counts)
        return self._blocks.ranking.items[ranks], counts[ranks]

    def _holds_forgotten(self) -> bool:
        """Whether the lattice holds a freed number that might not suit the next item to take it.

        Its counts are all 0, which suits any plain item. But its `BARRED` marks are the old
        item's, and a merged range, which is in no basket, would keep those counts.
        """
        forgotten = self._dimensions.take_forgotten() if self._dimensions else []
        return any(np.isin(self.table.itemsets.values, items).any() for items in forgotten)

    def _is_cluttered(self) -> bool:
        """Whether the lattice is mostly itemsets that are no longer frequent, or is empty."""
        times = 2 if self._lattice_age >= _SLIDES_A_REGROWTH else 4
        return not 1 < self.table.size <= times * self._needed_nodes + _SPARE_NODES

    def _pushing(self, changes: list[PathChange]) -> AbstractContextManager[object]:
        if not changes:
            return nullcontext()
        self._cover_ranks()
        parts, signs = zip(*changes, strict=True)
        by_path = np.array(signs, np.int32).repeat([part.size for part in parts])
        paths = Ragged.concat(list(parts))
        items = by_item(self._lattice, paths)
        self._touched = items.occurring if self._touched is _NO_RANKS else None
        return pushing(self._lattice, SignedPaths(paths, by_path), items, self._floor)

    def _count_backlog(self, threshold: int, limit: int) -> None:
        """As DIC does: find candidates in a part of the baskets, and count them in the rest."""
        blocks, stride = self._blocks, min(threshold // _SAMPLE_COUNT, _MOST_STRIDE)
        if stride < _LEAST_STRIDE or self.table.baskets < _FEWEST_TO_SAMPLE:
            blocks.catch_up()
            return

        def waiting(block: int) -> SignedPaths:
            baskets, left = blocks.backlog[block]
            signs = left.astype(np.int32)
            return SignedPaths(blocks.ranking.paths(baskets), signs)

        blocks.load_sample(stride)
        expected = threshold // stride  # Few frequent itemsets fall three standard errors short.
        self._grow(max(1, expected - 3 * isqrt(expected)), limit, sample=True)
        push_all(self._lattice, [partial(waiting, block) for block in blocks.backlog])
        self._floor = NO_FLOOR

    def _grow(self, floor: int, limit: int, sample: bool) -> int:
        """Grow the lattice, and return the floor reached. A `sample` leaves out the backlog."""
        blocks, finished = self._blocks, False
        hierarchy = self._dimensions.hierarchy if self._dimensions else NO_HIERARCHY
        while True:
            size = int(self._lattice.used[0]["nodes"])
            floor = self._lowest_fitting(size, floor, limit)
            if finished:
                return floor
            if floor < self._floor:
                mark_all(self._lattice, floor)
                self._touched = None
            among = self._touched
            if among is None:
                among = np.arange(len(blocks.ranking), dtype=np.int32)
            counts = blocks.tree.item_counts if sample else blocks.item_counts
            pending = pending_items(self._lattice, counts, among, floor, self._max_length)
            self._floor, self._touched = floor, _NO_RANKS
            if len(pending) == 0:
                return floor
            if blocks.backlog and not sample:
                blocks.load_matching(searches_for(self._lattice, pending, floor))
            max_nodes = size + max(limit // 2, _SPARE_NODES)
            limits = Limits(floor, self._max_length, max_nodes, hierarchy, blocks.ranking.items)
            finished = grow(blocks.tree.arrays, self._lattice, limits, pending)
            if not finished:
                self._make_room()
                self._floor = NO_FLOOR

    def _lowest_fitting(self, size: int, floor: int, limit: int) -> int:
        counts = self._lattice.counts[1:size]
        if self.longer_factor > 1 and len(counts) > limit:
            is_longer = self._lattice.nodes["length"][1:size] > 2
            counts = np.where(is_longer, counts // self.longer_factor, counts)
        return lowest_fitting(counts, floor, limit)

    def _cover_ranks(self) -> None:
        if (ranks := len(self._blocks.ranking)) > len(self._lattice.items):
            self._lattice = self._lattice._replace(items=grown(self._lattice.items, ranks))

    def _make_room(self) -> None:
        nodes, cells, children, request, *_ = self._lattice.used[0].item()
        wanted = (
            used + used // 2 + max(request, _SPARE_NODES) for used in (nodes, cells, children)
        )
        self._lattice = enlarged(self._lattice, *wanted)

    def _share_counts(self) -> None:
        self.table.counts = self._lattice.counts[: self.table.size]

    def _count_patterns(self, itemsets: Ragged) -> Ints:
        """A merged range counts as its bins, and what may not be a pattern counts as 0."""
        if self._dimensions is None:
            return self._blocks.count(itemsets)
        parts, offsets = self._dimensions.unmerged(itemsets)
        sums = np.add.reduceat(self._blocks.count(parts), offsets[:-1])
        return np.asarray(sums * allowed(self._dimensions.hierarchy, itemsets))
