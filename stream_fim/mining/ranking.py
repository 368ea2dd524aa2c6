"""The order of items on the tree's paths. Any order is exact; most frequent first is fastest."""

import numpy as np

from stream_fim.native.arrays import Ints, Ragged, grown
from stream_fim.native.jit import kernel, step, translated

_TOLERATED_DISORDER = 1.15
_UNRANKED = -1


class Ranking:
    """Ranks never move. An item seen for the first time goes behind all the others."""

    def __init__(self) -> None:
        self._items: Ints = np.zeros(0, np.int32)
        self.ranks: Ints = np.zeros(0, np.int32)
        """By item number."""
        self._size = 0

    def __len__(self) -> int:
        return self._size

    @property
    def items(self) -> Ints:
        """The item numbers, by rank."""
        return self._items[: self._size]

    def append(self, items: Ints, counts: Ints) -> Ints:
        """Rank these items after all others, most frequent first. Returns their counts by rank."""
        order = (-counts).argsort(kind="stable")
        start, self._size = self._size, self._size + len(items)
        self._items = grown(self._items, self._size)
        self._items[start : self._size] = items = items[order]
        self.ranks = grown(self.ranks, int(items.max(initial=0)) + 1, _UNRANKED)
        self.ranks[items] = np.arange(start, self._size)
        return counts[order]

    def admit(self, parts: list[Ints]) -> Ints:
        """Rank the items that are new by their counts in all the parts. Returns those counts."""
        largest = max(int(items.max(initial=0)) for items in parts)
        self.ranks = grown(self.ranks, largest + 1, _UNRANKED)
        new = np.concatenate([_tally_unranked(items, self.ranks) for items in parts])
        return self.append(new, _UNRANKED - self.ranks[new]) if len(new) else new

    def paths(self, baskets: Ragged) -> Ragged:
        """The baskets as ascending ranks."""
        return sorted_rows(Ragged(baskets.offsets, translated(baskets.values, self.ranks)))

    def baskets(self, paths: Ragged) -> Ragged:
        return Ragged(paths.offsets, translated(paths.values, self._items))

    def stale(self, counts: Ints) -> bool:
        """Whether these counts by rank have drifted far from descending order."""
        counts = counts[: len(self)]
        cost = np.log2(np.arange(2, len(counts) + 2))
        return bool(
            (counts * cost).sum() > _TOLERATED_DISORDER * (np.sort(counts)[::-1] * cost).sum()
        )


def sorted_rows(rows: Ragged) -> Ragged:
    """Each row, whose values must be distinct, in ascending order."""
    ordered = np.empty_like(rows.values)
    _sort_rows(rows, ordered)
    return Ragged(rows.offsets, ordered)


@step
def sort_distinct(values: Ints, ordered: Ints) -> None:
    """Sort short rows by counting the smaller values: quadratic, but with no branch to miss."""
    for value in values:
        place = 0
        for other in range(len(values)):
            place += values[other] < value
        ordered[place] = value


@kernel
def _tally_unranked(items: Ints, ranks: Ints) -> Ints:
    """Count the unranked items downwards in `ranks`. Returns those met for the first time."""
    new, size = np.empty(len(items), np.int32), 0
    for item in items:
        rank = ranks[np.uint32(item)]
        if rank < 0:
            new[size] = item
            size += rank == _UNRANKED
            ranks[np.uint32(item)] = rank - 1
    return new[:size].copy()


@step
def _sort_rows(rows: Ragged, ordered: Ints) -> None:
    for row in range(len(rows.offsets) - 1):
        start, stop = rows.offsets[row], rows.offsets[row + 1]
        sort_distinct(rows.values[start:stop], ordered[start:stop])
