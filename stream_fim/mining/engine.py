"""The engine: a window's baskets, and the lattice of itemsets that is counted over them."""

from collections.abc import Iterable, Mapping

import numpy as np

from stream_fim.baskets.dimensions import Dimensions
from stream_fim.baskets.hierarchy import NO_HIERARCHY, allowed
from stream_fim.mining.blocks import Blocks, Change
from stream_fim.mining.changes import changes_of
from stream_fim.mining.counting import pushing
from stream_fim.mining.extension import Limits
from stream_fim.mining.growth import grow
from stream_fim.mining.lattice import NO_FLOOR, cleared, empty_lattice, enlarged, mark_all, ranks_of
from stream_fim.mining.log import pieces
from stream_fim.mining.pending import pending_items
from stream_fim.mining.table import UNKNOWN, ItemsetTable, lowest_fitting, set_keys
from stream_fim.native.arrays import Ints, Ragged, grown
from stream_fim.native.jit import translated
from stream_fim.settings.values import NO_CAP

_SPARE_NODES, _MOST_USUAL_NODES = 1024, 1 << 17
_SLIDES_A_REGROWTH = 64
"""Growing the lattice anew costs about as much as counting its stale nodes for this many slides."""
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
        """How many slides have mined the window instead of updating the counts."""
        self._max_length = max_length or NO_CAP
        self._dimensions = dimensions
        self._blocks = Blocks()
        self.log = self._blocks.log
        self._lattice = empty_lattice(longer_factor)
        self._floor = 0
        self._needed_nodes = 0
        self._lattice_age = 0
        self._touched: Ints | None = None
        """The ranks in the changed baskets, which alone can need growth. None means any rank."""
        self._loose: list[Ints] = []

    @property
    def size_bytes(self) -> int:
        """Of the log, its index and the lattice."""
        packed, postings, tree, _ = self._blocks.index
        return sum(array.nbytes for array in (*packed[:-1], *postings, *tree, *self._lattice))

    def slide(
        self,
        entering: Mapping[int, Ragged],
        expiring: Iterable[int] = (),
        counted: Mapping[int, Ragged] | None = None,
    ) -> None:
        """Drop whole blocks, and add baskets of distinct item numbers to blocks, new or not.

        `counted` may have the same baskets with some emptied, whose items only the log then knows.
        """
        for rows in self._loose:
            self._lattice.counts[rows] = UNKNOWN
        self._loose.clear()
        blocks, before = self._blocks, self.log.baskets
        changes = blocks.slide(entering, expiring, counted or entering)
        changed, after = sum(stop - start for start, stop, _ in changes), self.log.baskets
        afresh = self._holds_forgotten() or self._is_cluttered() or 2 * changed > after
        if before and changed > after:
            blocks.rank_anew()
        elif afresh:
            blocks.withdraw(changes)
        elif changes:
            self._push(changes)
        if blocks.tend() or afresh:
            self._floor, self._touched, self._lattice_age = 0, None, 0
            if self.table.size > 1:
                self._lattice, self.table = cleared(self._lattice), ItemsetTable()
                self.regrowths += 1
        self._lattice.counts[0] = after
        self._share_counts()
        self._needed_nodes = 0
        self._lattice_age += 1

    def settle(self, threshold: int, limit: int) -> int:
        """Add the newly frequent itemsets. Returns the threshold at which the table is complete.

        That is the lowest one, from `threshold` up, that at most `limit` itemsets reach. It rises
        as they are found, so an oversized result is never listed.
        """
        self._blocks.catch_up()
        self._cover_ranks()
        floor = self._grow(threshold, limit)
        size, ranking = self._lattice.size, self._blocks.ranking
        if size > self.table.size:
            offsets, ranks = ranks_of(self._lattice, self.table.size, size)
            self.table.extend(Ragged(offsets, translated(ranks, ranking.items)))
        self._share_counts()
        # What was found in raising the threshold is not clutter: it shows that lower will not fit.
        needed = size if floor == threshold else limit
        if floor == threshold and size > _SPARE_NODES:
            needed = int(np.count_nonzero(self.table.counts >= floor))
        self._needed_nodes = max(self._needed_nodes, needed)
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
        """Exact counts, however rare the itemsets are. The table gains no rows."""
        return self._blocks.count(itemsets)

    def blocks(self) -> Iterable[tuple[int, Ragged]]:
        """The window's baskets, block by block, oldest first."""
        return self.log

    def baskets_of(self, block: int) -> Ragged:
        """As they are counted."""
        return self.log.counted(block)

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

    def _push(self, changes: list[Change]) -> None:
        """Count the changes in the lattice. This thread first brings the index up to date."""
        self._cover_ranks()
        blocks, parts = self._blocks, pieces(np.array(changes))
        for spans in parts:
            paths = changes_of(self.log.packed, blocks.ranking, spans, self._lattice)
            self._touched = paths.occurring if self._touched is _NO_RANKS else None
            with pushing(self._lattice, paths, self._floor):
                if spans is parts[-1]:
                    blocks.withdraw(changes)
                    blocks.catch_up()

    def _grow(self, floor: int, limit: int) -> int:
        """Grow the lattice, and return the floor reached."""
        ranking, finished = self._blocks.ranking, False
        hierarchy = self._dimensions.hierarchy if self._dimensions else NO_HIERARCHY
        while True:
            size = self._lattice.size
            floor = self._lowest_fitting(size, floor, limit)
            if finished:
                return floor
            if floor < self._floor:
                mark_all(self._lattice, floor)
                self._touched = None
            among = self._touched
            if among is None:
                among = np.arange(ranking.used[0], dtype=np.int32)
            pending = pending_items(self._lattice, ranking.counts, among, floor, self._max_length)
            self._floor, self._touched = floor, _NO_RANKS
            if len(pending) == 0:
                return floor
            if size == 1:
                usual = min(self.log.lines // 16, _MOST_USUAL_NODES)
                self._lattice = enlarged(self._lattice, usual, 32 * usual, 2 * usual)
            max_nodes = size + max(limit // 2, _SPARE_NODES)
            limits = Limits(floor, self._max_length, max_nodes, hierarchy, ranking.items)
            finished = grow(self._blocks.index, self._lattice, limits, pending)
            if not finished:
                self._make_room()
                self._floor = NO_FLOOR

    def _lowest_fitting(self, size: int, floor: int, limit: int) -> int:
        if size <= limit:
            return floor
        counts = self._lattice.counts[1:size]
        if self.longer_factor > 1:
            is_longer = self._lattice.nodes["length"][1:size] > 2
            counts = np.where(is_longer, counts // self.longer_factor, counts)
        return lowest_fitting(counts, floor, limit)

    def _cover_ranks(self) -> None:
        if (ranks := len(self._blocks.ranking.ranks)) > len(self._lattice.items):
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
