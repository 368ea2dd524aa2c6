"""The order of items on the tree's paths. Any order is exact; most frequent first is fastest."""

import numpy as np

from stream_fim.arrays import Ints, Ragged, grown
from stream_fim.jit import kernel, step

_TOLERATED_DISORDER = 1.15


class Ranking:
    """Ranks never move. An item seen for the first time goes behind all the others."""

    def __init__(self) -> None:
        self.items: Ints = np.zeros(0, np.int32)
        """By rank."""
        self._ranks: Ints = np.zeros(0, np.int32)

    def __len__(self) -> int:
        return len(self.items)

    def append(self, items: Ints, counts: Ints) -> None:
        ordered = items[np.argsort(-counts, kind="stable")].astype(np.int32)
        self._ranks = grown(self._ranks, int(items.max(initial=0)) + 1, fill=-1)
        self._ranks[ordered] = np.arange(len(self), len(self) + len(ordered))
        self.items = np.concatenate([self.items, ordered])

    def admit(self, items: Ints) -> None:
        """Rank those of the items that are new, by how often they occur here."""
        self._ranks = grown(self._ranks, int(items.max(initial=0)) + 1, fill=-1)
        new = items[self._ranks.take(items) < 0]
        if len(new):
            self.append(*np.unique(new, return_counts=True))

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
def _sorted_rows(rows: Ragged) -> Ints:
    ordered = np.empty_like(rows.values)
    for row in range(len(rows.offsets) - 1):
        start, stop = rows.offsets[row], rows.offsets[row + 1]
        sort_distinct(rows.values[start:stop], ordered[start:stop])
    return ordered
