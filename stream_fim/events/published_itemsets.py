"""The itemsets that consumers were last told of, and how the present differs from that."""

from collections.abc import Callable

import numpy as np

from stream_fim.events.published import FIGURES, Difference, Patterns, apart
from stream_fim.mining.table import ItemsetTable
from stream_fim.native.arrays import Ints, Ragged, grown
from stream_fim.native.jit import kernel

_ENTERED, _UPDATED, _LEFT = 1, 2, 3


class PublishedItemsets:
    """As `Published`, but by row of the table, where many are compared in one instruction.

    It is stored as the rules from the empty itemset to each.
    """

    def __init__(self, tolerance: float) -> None:
        self.keys: Ints = np.zeros(0, np.int64)
        """The rows that are published."""
        self._counts: Ints = np.zeros(0, np.int32)
        self._baskets: Ints = np.zeros(0, np.int32)
        """By row: what its count was out of, or 0 if it is not published."""
        self._tolerance = tolerance

    def update(self, rows: Ints, table: ItemsetTable) -> Difference:
        """Take these rows as published. The difference is in rows too."""
        self._make_room(table.size)
        fates = _fates(rows, table.counts, self._counts, self._baskets, self._tolerance)
        changed = fates.view(np.bool_).nonzero()[0]
        self.keys = rows
        return Difference(*_note(changed, fates, table.counts, self._counts, self._baskets))

    def patterns(self, table: ItemsetTable, changed: Difference | None = None) -> Patterns:
        """All that is published, or only what the last update changed."""
        rows = self.keys if changed is None else np.concatenate(changed)
        figures = np.zeros(len(rows), FIGURES)
        figures["count"], figures["baskets"] = self._counts[rows], self._baskets[rows]
        return Patterns(table.itemsets.take(0 * rows), table.itemsets.take(rows), figures)

    def adopt(self, patterns: Patterns, rows_of: Callable[[Ragged], Ints]) -> None:
        """Take these patterns as what is published, in the rows of a new table."""
        self.keys = rows = rows_of(patterns.consequents)
        self._counts, self._baskets = np.zeros((2, rows.max(initial=0) + 1), np.int32)
        self._counts[rows], self._baskets[rows] = (
            patterns.figures[n] for n in ("count", "baskets")
        )

    def _make_room(self, rows: int) -> None:
        self._counts, self._baskets = grown(self._counts, rows), grown(self._baskets, rows)


@kernel
def _fates(rows: Ints, counts: Ints, told: Ints, out_of: Ints, tolerance: float) -> Ints:
    """By row, and 0 for no event. The second loop has no branch, so that it is vectorised."""
    fates, baskets = np.zeros(len(counts), np.uint8), counts[0]
    for row in rows:
        fates[np.uint64(row)] = 1
    for row in range(len(counts)):
        was, stays = out_of[row] != 0, fates[row] != 0
        drifted = apart(float(told[row]) * baskets, float(counts[row]) * out_of[row], tolerance)
        drifted |= (tolerance == 0) & (out_of[row] != baskets)
        fates[row] = (
            _ENTERED * (stays & ~was) + _UPDATED * (stays & was & drifted) + _LEFT * (was & ~stays)
        )
    return fates


@kernel
def _note(
    changed: Ints, fates: Ints, counts: Ints, told: Ints, out_of: Ints
) -> tuple[Ints, Ints, Ints]:
    rows, sizes = np.empty((_LEFT + 1, len(changed)), np.int64), np.zeros(_LEFT + 1, np.int64)
    for row in changed:
        fate = fates[row]
        told[row], out_of[row] = counts[row] * (fate != _LEFT), counts[0] * (fate != _LEFT)
        rows[fate, sizes[fate]] = row
        sizes[fate] += 1
    return (
        rows[_ENTERED, : sizes[_ENTERED]],
        rows[_UPDATED, : sizes[_UPDATED]],
        rows[_LEFT, : sizes[_LEFT]],
    )
