"""The window's baskets, block by block, and the upkeep of what growth searches them by."""

from collections.abc import Iterable, Mapping

import numpy as np

from stream_fim.mining import postings, ranking, tree
from stream_fim.mining.log import BasketLog
from stream_fim.mining.packing import item_at, signature_of, start_of
from stream_fim.mining.postings import LISTED, post
from stream_fim.mining.ranking import rank_of
from stream_fim.mining.search import Index, count_itemsets, effort_of
from stream_fim.mining.sweep import count_by_sweep
from stream_fim.mining.tree import HEIGHT, add_path
from stream_fim.native.arrays import Ints, Ragged
from stream_fim.native.jit import signed, step

Change = tuple[int, int, int]
"""A run of the log, and what each of its baskets adds to the counts: 1 or -1."""
_FEWEST_TO_RERANK = 256


class Blocks:
    """The log, with its FP-tree, postings and signatures.

    New runs wait in a backlog until these are needed. So a restored window is ranked by all of its
    baskets, and a scope in which nothing is frequent has none of this to keep up.
    """

    def __init__(self) -> None:
        self.log = BasketLog()
        self.ranking = ranking.ranked_by(self.log.counts)
        self._tree = tree.empty_tree()
        self._backlog: dict[int, int] = {}
        """The runs' stops by their starts, in the log's order."""
        self._entered_since_check = 0

    @property
    def index(self) -> Index:
        """Complete after `catch_up`."""
        return Index(self.log.packed, self.log.postings, self._tree, self.ranking)

    def slide(
        self, entering: Mapping[int, Ragged], expiring: Iterable[int], counted: Mapping[int, Ragged]
    ) -> list[Change]:
        """Change the log. Follow it with `withdraw` or `rank_anew`."""
        log = self.log
        changes = [(*run, -1) for block in expiring for run in log.remove(block)]
        for block, baskets in entering.items():
            for start, stop in log.add(block, baskets, counted[block]):
                changes.append((start, stop, 1))
                self._backlog[start] = stop
                self._entered_since_check += stop - start
        if len(log.counts) > len(self.ranking.ranks):
            self.ranking = ranking.with_room(self.ranking, len(log.counts))
        return changes

    def withdraw(self, changes: Iterable[Change]) -> None:
        """Take the runs that have expired out of the index."""
        for start, stop, sign in changes:
            if sign < 0 and self._backlog.pop(start, None) is None:
                _follow(self.index, start, stop, sign)

    def catch_up(self) -> None:
        """Bring the backlog into the index."""
        if not self._backlog:
            return
        log = self.log
        if not self.ranking.used[0]:
            self.ranking, self._entered_since_check = ranking.ranked_by(log.counts), 0
        if len(log.counts) > len(log.postings.lists):
            log.postings = postings.with_lists(log.postings, len(log.counts))
        for start, stop in self._backlog.items():
            while (start := _follow(self.index, start, stop, 1)) < stop:
                if not tree.has_room(self._tree):
                    self._tree = tree.rebuilt(self._tree)
                else:
                    log.postings = postings.enlarged(log.postings)
        self._backlog.clear()

    def tend(self) -> bool:
        """Give back memory, or rank anew, as needed. Returns whether the ranks changed."""
        if self.log.tidy():
            self._clear_index()
        if self._backlog:
            return False
        if self._entered_since_check > max(self.log.baskets // 8, _FEWEST_TO_RERANK):
            self._entered_since_check = 0
            if ranking.is_stale(self.ranking):
                self.rank_anew()
                return True
        return False

    def rank_anew(self) -> None:
        self.ranking.used[0] = 0
        self._clear_index()

    def count(self, itemsets: Ragged) -> Ints:
        """The itemsets' counts, by searching or, if cheaper, a sweep."""
        self.catch_up()
        if effort_of(self.ranking, itemsets) <= self.log.baskets * (8 + itemsets.size // 128):
            return count_itemsets(self.index, itemsets)
        return count_by_sweep(self.log, itemsets)

    def _clear_index(self) -> None:
        self.log.postings, self._tree = postings.empty_postings(), tree.empty_tree()
        self.ranking.counts.fill(0)
        self._backlog = {start: stop for start, stop, _ in self.log.runs().tolist()}


@step
def _follow(index: Index, first: int, stop: int, sign: int) -> int:
    """Count baskets in or out. Returns the first that found no room, or else `stop`."""
    packed, lists, nodes, ranks = index
    for number in range(first, stop):
        place, end = start_of(packed, number), start_of(packed, number + 1)
        if sign > 0 and not (tree.has_room(nodes) and postings.has_room(lists, end - place)):
            return number
        basket = packed.baskets[np.uint64(number - packed.base)]
        count, signature, path = sign * (basket.signature != 0), np.uint64(0), 0
        while place < end:
            item, place = item_at(packed.words, place)
            rank = rank_of(ranks, item)
            ranks.counts[rank] += count
            signature |= signature_of(rank)
            path |= 1 << min(signed(rank), HEIGHT)
            if sign > 0 and rank >= HEIGHT:
                post(lists, signed(item), number)
        basket.signature = signature * np.uint64(count > 0)
        if count:
            add_path(nodes, path & ~(1 << HEIGHT), count)
    if sign > 0:
        lists.used[LISTED] = stop
    return stop
