"""The order of items on the tree's paths. Any order is exact; most frequent first is fastest."""

import numpy as np

from stream_fim.arrays import Ints, Ragged, grown
from stream_fim.jit import kernel, step

_TOLERATED_DISORDER = 1.15
_UNRANKED = -1


class Ranking:
    """Ranks never move. An item seen for the first time goes behind all the others."""

    def __init__(self) -> None:
        self._items: Ints = np.zeros(0, np.int32)
        self._ranks: Ints = np.zeros(0, np.int32)
        self._size = 0

    def __len__(self) -> int:
        return self._size

    @property
    def items(self) -> Ints:
        """By rank."""
        return self._items[: self._size]

    def append(self, items: Ints, counts: Ints) -> None:
        start, self._size = self._size, self._size + len(items)
        self._items = grown(self._items, self._size)
        self._items[start : self._size] = items = items[(-counts).argsort(kind="stable")]
        self._ranks = grown(self._ranks, int(items.max(initial=0)) + 1, _UNRANKED)
        self._ranks[items] = np.arange(start, self._size)

    def admit(self, parts: list[Ints]) -> None:
        """Rank those of the items that are new, by how often they occur in all the parts."""
        largest = max(int(items.max(initial=0)) for items in parts)
        self._ranks = grown(self._ranks, largest + 1, _UNRANKED)
        new = np.concatenate([_tally_unranked(items, self._ranks) for items in parts])
        if len(new):
            self.append(new, _UNRANKED - self._ranks[new])

    def paths(self, baskets: Ragged) -> Ragged:
        """The baskets as ascending ranks."""
        return sorted_rows(Ragged(baskets.offsets, self._ranks.take(baskets.values)))

    def baskets(self, paths: Ragged) -> Ragged:
        return Ragged(paths.offsets, self.items.take(paths.values))

    def stale(self, counts: Ints) -> bool:
        """Whether these counts by rank have drifted far from descending order."""
        counts = counts[: len(self)]
        cost = np.log2(np.arange(2, len(counts) + 2))
        return bool(
            (counts * cost).sum() > _TOLERATED_DISORDER * (np.sort(counts)[::-1] * cost).sum()
        )


def sorted_rows(rows: Ragged) -> Ragged:
    """Each row, whose values must be distinct, in ascending order."""
    return Ragged(rows.offsets, _sorted_rows(rows))


@step
def sort_distinct(values: Ints, ordered: Ints) -> None:
    """A value's place is the number of smaller ones: quadratic, but with no branch to miss."""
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
        if ranks[item] < 0:
            new[size] = item
            size += ranks[item] == _UNRANKED
            ranks[item] -= 1
    return new[:size].copy()


@kernel
def _sorted_rows(rows: Ragged) -> Ints:
    ordered = np.empty_like(rows.values)
    for row in range(len(rows.offsets) - 1):
        start, stop = rows.offsets[row], rows.offsets[row + 1]
        sort_distinct(rows.values[start:stop], ordered[start:stop])
    return ordered
