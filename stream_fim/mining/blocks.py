"""The window's baskets, block by block, and the upkeep of the FP-tree that holds them."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from stream_fim.mining.backlog import Backlog, Searches, Waiting
from stream_fim.mining.ranking import Ranking, sorted_rows
from stream_fim.mining.search import count_itemsets
from stream_fim.mining.sweep import count_at_leaves
from stream_fim.mining.tree import FpTree
from stream_fim.native.arrays import Ints, Ragged
from stream_fim.native.jit import translated

_CATCH_UP_SLIDES = 32
_NO_LEAVES = np.zeros(0, np.int32)


class PathChange(NamedTuple):
    paths: Ragged
    sign: int
    """What each path adds to the counts: 1 or -1."""


class Blocks:
    """Each basket is in the `tree` or in the `backlog`, and the counts here cover both."""

    def __init__(self) -> None:
        self.ranking = Ranking()
        self.tree = FpTree()
        self.backlog = Backlog()
        self._leaves: dict[int, Ints] = {}
        self._waiting_counts: Ints = np.zeros(0, np.int32)
        self._entered_since_check = 0

    def __iter__(self) -> Iterator[tuple[int, Ragged]]:
        """Each block's baskets as item numbers, oldest block first."""
        for block in sorted({*self._leaves, *self.backlog}):
            yield block, self.baskets_of(block)

    def baskets_of(self, block: int) -> Ragged:
        if block in self.backlog:
            return self.backlog[block].baskets
        return self.ranking.baskets(self.tree.paths(self._leaves[block]))

    @property
    def baskets(self) -> int:
        waiting = (int(np.count_nonzero(block.left)) for block in self.backlog.values())
        return self.tree.baskets + sum(waiting)

    @property
    def item_counts(self) -> Ints:
        """The number of baskets that hold each item, by rank."""
        if not self.backlog:
            return self.tree.item_counts
        counts = self.tree.item_counts.copy()
        counts[: len(self._waiting_counts)] += self._waiting_counts
        return counts

    def withdraw(self, expiring: Iterable[int]) -> list[PathChange]:
        """Take blocks out of the window."""
        changes = []
        for block in expiring:
            self.catch_up([block])
            changes.append(PathChange(self.tree.paths(self._leaves.pop(block), removed=True), -1))
        return changes

    def admit(self, entering: Mapping[int, Ragged]) -> list[PathChange]:
        """Turn entering baskets into paths for `insert`. A first slide's go to the backlog."""
        if not entering:
            return []
        is_first = len(self.ranking) == 0 and not self._leaves and not self.backlog
        counts = self.ranking.admit([baskets.values for baskets in entering.values()])
        self.tree.make_room(len(self.ranking))
        if is_first:
            self._waiting_counts = counts
            for block, baskets in entering.items():
                self.backlog[block] = Waiting(baskets, np.ones(baskets.size, np.bool_))
            return []
        self.catch_up(entering)
        return [PathChange(self.ranking.paths(baskets), 1) for baskets in entering.values()]

    def insert(self, block: int, paths: Ragged) -> None:
        leaves = self.tree.insert(paths)
        earlier = self._leaves.get(block)
        self._leaves[block] = leaves if earlier is None else np.concatenate([earlier, leaves])

    def tend(self, entered: int) -> bool:
        """Work off the backlog, compact, or rank anew, as needed. Returns whether ranks changed."""
        if self.backlog:
            share = len(self._leaves) // _CATCH_UP_SLIDES + 1
            self.catch_up(sorted(self.backlog)[-share:])  # The oldest may expire first.
            return False
        self._entered_since_check += entered
        if 8 * self._entered_since_check > self.tree.baskets:
            self._entered_since_check = 0
            if self.ranking.stale(self.tree.item_counts):
                self._rank_anew()
                return True
        if self.tree.wasteful:
            moved_to = self.tree.compact()
            self._leaves = {block: moved_to[leaves] for block, leaves in self._leaves.items()}
        return False

    def catch_up(self, blocks: Iterable[int] | None = None) -> None:
        """Bring all of those blocks into the tree; by default the whole backlog."""
        if self.backlog:
            blocks = self.backlog if blocks is None else blocks
            self._load(self.backlog.whole([block for block in blocks if block in self.backlog]))

    def load_sample(self, stride: int) -> None:
        self._load(self.backlog.sample(stride))

    def load_matching(self, searches: Searches) -> None:
        self._load(self.backlog.matching(searches, self.ranking.ranks))

    def count(self, itemsets: Ragged) -> Ints:
        """The itemsets' counts, by searching the tree or, if cheaper, a scan."""
        self.catch_up()
        self.ranking.admit([itemsets.values])  # An item may be in no basket.
        self.tree.make_room(len(self.ranking))
        ranks, tree = self.ranking.paths(itemsets), self.tree.arrays
        searched = self.tree.item_counts[ranks.values[ranks.offsets[1:] - 1]].sum()
        if searched <= self.tree.baskets * (4 + ranks.size / 256):
            return count_itemsets(tree, ranks)
        return count_at_leaves(tree, np.concatenate([_NO_LEAVES, *self._leaves.values()]), ranks)

    def _load(self, parts: Iterable[tuple[int, Ragged]]) -> None:
        ranks = len(self._waiting_counts)
        self._waiting_counts += self.tree.item_counts[:ranks]
        for block, baskets in parts:
            self.insert(block, self.ranking.paths(baskets))
        self._waiting_counts -= self.tree.item_counts[:ranks]

    def _rank_anew(self) -> None:
        old, counts = self.ranking, self.tree.item_counts
        ranks, self.ranking = np.flatnonzero(counts), Ranking()
        self.ranking.append(old.items[ranks], counts[ranks])
        new_ranks = self.ranking.ranks.take(old.items, mode="clip")  # Those clipped are in no path.
        blocks = {block: self.tree.paths(self._leaves.pop(block)) for block in sorted(self._leaves)}
        self.tree.clear(len(self.ranking))
        for block in list(blocks):
            offsets, paths = blocks.pop(block)
            self.insert(block, sorted_rows(Ragged(offsets, translated(paths, new_ranks))))
