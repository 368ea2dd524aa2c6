"""The engine: an FP-tree of the window, and the lattice of itemsets that is counted over it."""

from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager, nullcontext

import numpy as np

from stream_fim.arrays import Ints, Ragged, grown
from stream_fim.baskets.dimensions import UNRELATED, Dimensions, allowed
from stream_fim.mining.counting import Changes, pushing
from stream_fim.mining.growth import Limits, grow
from stream_fim.mining.lattice import cleared, empty_lattice, enlarged, mark_all, ranks_of
from stream_fim.mining.ranking import Ranking
from stream_fim.mining.search import count_itemsets
from stream_fim.mining.series import count_by_group
from stream_fim.mining.table import UNKNOWN, ItemsetTable, lowest_fitting, set_keys
from stream_fim.mining.tree import FpTree

_NO_CAP = 1 << 30
_SPARE_NODES = 1024
_NONE = np.zeros(0, np.int32)
_Change = tuple[Ragged, int, int]
"""Paths, and the signs of their change to the counts and to the recent counts."""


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

    def __init__(self, max_length: int = 0, dimensions: Dimensions | None = None) -> None:
        self.table = ItemsetTable()
        self.regrowths = 0
        """How many slides have mined the tree instead of updating the counts."""
        self._max_length = max_length or _NO_CAP
        self._dimensions = dimensions
        self._ranking = Ranking()
        self._tree = FpTree()
        self._lattice = empty_lattice()
        self._leaves: dict[int, Ints] = {}
        self._recent_blocks: set[int] = set()
        self._floor = 0
        self._needed_nodes = 0
        self._entered_since_check = 0
        self._touched: Ints | None = None
        """The only ranks that can need growth at the same floor, if those are known."""
        self._loose: list[Ints] = []

    @property
    def size_bytes(self) -> int:
        """Of the tree and the lattice."""
        return sum(array.nbytes for array in (*self._tree.arrays, *self._lattice))

    def slide(
        self,
        entering: Mapping[int, Ragged],
        expiring: Iterable[int] = (),
        first_recent: int | None = None,
    ) -> None:
        """Add baskets of distinct item numbers to blocks, new or not, and drop whole blocks.

        Blocks from `first_recent` on are also counted in `table.recent`.
        """
        for rows in self._loose:
            self._lattice.counts[rows] = UNKNOWN
        self._loose.clear()
        changes = self._withdraw(expiring, first_recent)
        if first_recent is not None:
            self._recent_blocks.update(block for block in entering if block >= first_recent)
        if entering:
            self._ranking.admit([baskets.values for baskets in entering.values()])
        self._lattice = self._lattice._replace(items=grown(self._lattice.items, len(self._ranking)))
        entered = sum(baskets.size for baskets in entering.values())
        changed = entered + sum(paths.size for paths, sign, _ in changes if sign)
        cluttered = self.table.size > 2 * self._needed_nodes + _SPARE_NODES
        afresh = cluttered or self.table.size == 1 or 2 * changed > self._tree.baskets + entered
        blocks = ((block, self._ranking.paths(baskets)) for block, baskets in entering.items())
        if afresh:
            self._enter(blocks, entered)
        else:
            ranked = list(blocks)
            changes += [(paths, 1, int(block in self._recent_blocks)) for block, paths in ranked]
            with self._pushing(changes):
                afresh = self._enter(ranked, entered)
        if afresh:
            lattice = cleared(self._lattice, int(self._tree.arrays.used[0]["nodes"]))
            self._lattice = lattice._replace(items=grown(lattice.items, len(self._ranking)))
            self.table, self._floor, self._touched = ItemsetTable(), 0, None
            self.regrowths += 1
        root = self._tree.arrays.nodes[0]
        self._lattice.counts[0], self._lattice.recent[0] = root["count"], root["recent"]
        self._share_counts()
        self._needed_nodes = 0

    def settle(self, threshold: int, limit: int) -> int:
        """Take up what has become frequent. Returns the threshold at which the table is complete.

        That is the lowest one, from `threshold` up, that at most `limit` itemsets reach. It rises
        as they are found, so an oversized result is never listed.
        """
        floor, finished, marked = threshold, False, True
        while True:
            size = int(self._lattice.used[0]["nodes"])
            floor = lowest_fitting(self._lattice.counts[1:size], floor, limit)
            if finished:
                break
            if floor < self._floor or not marked:
                mark_all(self._lattice, floor)
                self._touched = None
            self._floor = floor
            kinship = self._dimensions.kinship if self._dimensions else UNRELATED
            max_nodes = size + max(limit // 2, _SPARE_NODES)
            limits = Limits(floor, self._max_length, max_nodes, kinship, self._ranking.items)
            among = self._touched
            if among is None:
                among = np.arange(len(self._lattice.items), dtype=np.int32)[: len(self._ranking)]
            finished = grow(self._tree.arrays, self._lattice, limits, among)
            self._touched = _NONE
            if not finished:
                self._make_room()
                marked = False
        self._tabulate(self._ranking.baskets(ranks_of(self._lattice, self.table.size, size)))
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
            self._tabulate(itemsets.take(distinct))
            rows = self.table.find(itemsets)
            loose = rows[missing]
            counts = self._count_patterns(itemsets.take(missing))
            self._lattice.counts[loose], self._lattice.recent[loose] = counts
            self._loose.append(loose)
        return rows

    def counts_of(self, itemsets: Ragged) -> Ints:
        """Exact counts from the tree, however rare the itemsets are. The table gains no rows."""
        return self._count(itemsets)[0]

    def blocks(self) -> Iterable[tuple[int, Ragged]]:
        """The window's baskets, block by block, oldest first."""
        for block in sorted(self._leaves):
            yield block, self._ranking.baskets(self._tree.paths(self._leaves[block]))

    def item_counts(self) -> tuple[Ints, Ints]:
        """The items in the window, and their counts."""
        ranks = np.flatnonzero(self._tree.item_counts)
        return self._ranking.items[ranks], self._tree.item_counts[ranks]

    def _withdraw(self, expiring: Iterable[int], first_recent: int | None) -> list[_Change]:
        """Take blocks out of the tree, and out of its recent counts."""
        changes = []
        for block in expiring:
            recent = block in self._recent_blocks
            self._recent_blocks.discard(block)
            paths = self._tree.paths(self._leaves.pop(block), removed=True, aged=recent)
            changes.append((paths, -1, -recent))
        if first_recent is not None:
            for block in [block for block in self._recent_blocks if block < first_recent]:
                self._recent_blocks.remove(block)
                changes.append((self._tree.paths(self._leaves[block], aged=True), 0, -1))
        return changes

    def _pushing(self, changes: list[_Change]) -> AbstractContextManager[object]:
        if not changes:
            return nullcontext()
        parts, signs, recent_signs = zip(*changes, strict=True)
        sizes = [paths.size for paths in parts]
        by_path = np.array([signs, recent_signs], np.int32).repeat(sizes, axis=1)
        paths = Ragged.concat(list(parts))
        self._touched = paths.values if self._touched is _NONE else None
        return pushing(self._lattice, Changes(paths, *by_path), self._floor)

    def _enter(self, blocks: Iterable[tuple[int, Ragged]], entered: int) -> bool:
        """Returns whether the tree was ranked anew."""
        for block, paths in blocks:
            self._insert(block, paths)
        return self._tend_tree(entered)

    def _insert(self, block: int, paths: Ragged) -> None:
        leaves = self._tree.insert(paths, len(self._ranking), block in self._recent_blocks)
        earlier = self._leaves.get(block)
        self._leaves[block] = leaves if earlier is None else np.concatenate([earlier, leaves])

    def _tend_tree(self, entered: int) -> bool:
        """Re-rank the tree if its order has gone stale, or else compact it if it is due."""
        self._entered_since_check += entered
        if 8 * self._entered_since_check > self._tree.baskets:
            self._entered_since_check = 0
            if self._ranking.stale(self._tree.item_counts):
                blocks, counts = list(self.blocks()), self.item_counts()
                self._ranking, self._tree, self._leaves = Ranking(), FpTree(), {}
                self._ranking.append(*counts)
                while blocks:
                    block, baskets = blocks.pop()
                    self._insert(block, self._ranking.paths(baskets))
                return True
        if self._tree.wasteful:
            moved_to = self._tree.compact()
            self._leaves = {block: moved_to[leaves] for block, leaves in self._leaves.items()}
        return False

    def _make_room(self) -> None:
        nodes, cells, children, request, *_ = self._lattice.used[0].item()
        wanted = (
            used + used // 2 + max(request, _SPARE_NODES) for used in (nodes, cells, children)
        )
        self._lattice = enlarged(self._lattice, *wanted)

    def _tabulate(self, itemsets: Ragged) -> None:
        if itemsets.size:
            self.table.extend(itemsets)
        self._share_counts()

    def _share_counts(self) -> None:
        self.table.counts = self._lattice.counts[: self.table.size]
        self.table.recent = self._lattice.recent[: self.table.size]

    def _count_patterns(self, itemsets: Ragged) -> tuple[Ints, Ints]:
        """A merged range counts as its bins, and what may not be a pattern counts as 0."""
        if self._dimensions is None:
            return self._count(itemsets)
        parts, offsets = self._dimensions.unmerged(itemsets)
        sums = np.add.reduceat(self._count(parts), offsets[:-1], axis=1)
        counts, recent = sums * allowed(self._dimensions.kinship, itemsets)
        return counts, recent

    def _count(self, itemsets: Ragged) -> tuple[Ints, Ints]:
        """By searching the tree or, if that would walk more, by reading the window once."""
        ranks, counts = self._ranked(itemsets), self._tree.item_counts
        searched = counts[ranks.values[ranks.offsets[1:] - 1]].sum()
        if searched <= self._tree.baskets * (4 + ranks.size / 256):
            return count_itemsets(self._tree.arrays, ranks)
        periods = self._leaves.keys() - self._recent_blocks, self._recent_blocks
        groups = [[self._leaves[block] for block in period] for period in periods]
        older, recent = count_by_group(self._tree.arrays, groups, ranks).T
        return older + recent, recent

    def _ranked(self, itemsets: Ragged) -> Ragged:
        """As ascending ranks, also if an item is in no basket."""
        self._ranking.admit([itemsets.values])
        self._tree.insert(Ragged.of([]), len(self._ranking), recent=False)
        return self._ranking.paths(itemsets)
