"""Products that sell in the same baskets as one that has shifted, as those of a bundle do."""

import numpy as np

from stream_fim.alerts.confirm import Shift
from stream_fim.alerts.evidence import count_score
from stream_fim.alerts.view import View
from stream_fim.mining.log import spans_holding
from stream_fim.mining.packing import Packed, unpack
from stream_fim.mining.postings import Postings
from stream_fim.native.arrays import Floats, Ints
from stream_fim.native.jit import kernel, with_length

_FEWEST, _SHARE, _LIFT, _SCORE = 4, 0.25, 2, 3
_ENOUGH = 4096
"""About so many of a product's baskets are read at most. They show a share of a quarter well."""


def partners_of(view: View, shifts: list[Shift]) -> dict[int, list[int]]:
    """By a product's code, those of its partners. Some may have no alert.

    What rises together is in the same baskets now, and what falls together was before.
    """
    ladder, series, first, asked = view.ladder, view.series, view.subjects.first, []
    for shift in shifts:
        if not shift.other and shift.code >= first:
            start, stop = shift.began, ladder.ticks
            if shift.sign < 0:
                start, stop = max(start - max(stop - start, ladder.period), 0), start
            start = max(start, stop - series.reach(shift.code, _ENOUGH))
            asked.append((shift.code - first, start, stop))
    partners: dict[int, list[int]] = {}
    if asked:
        log, column_of, sizes = series.log, series.column_of[first:], series.tallies.sold.sizes
        found = _partners(
            np.array(asked), series.first, ladder.tick, log.packed, log.postings, log.runs(),
            series.by_tick, series.rows, column_of, sizes,
        )  # fmt: skip
        for code, partner in (first + found).reshape(-1, 2).tolist():
            partners.setdefault(code, []).append(partner)
    return partners


@kernel
def _partners(
    asked: Ints, oldest: int, tick: int, packed: Packed, postings: Postings, runs: Ints,
    by_tick: Ints, rows: Ints, column_of: Ints, sizes: Floats,
) -> Ints:  # fmt: skip
    """For each item and stretch of ticks: those in far more of its baskets than chance would be.

    Only items with a column are tried, which all that have an alert have.
    """
    baskets = lines = pairs = 0.0
    for row in rows:
        baskets, lines = baskets + sizes[row, 0], lines + sizes[row, 1]
        pairs += sizes[row, 2]
    crowding, own = max(pairs * baskets / lines**2, 1), np.empty(1, np.int32)
    counts, found, size = np.zeros(len(column_of), np.int32), np.empty(16, np.int64), 0
    for number in range(len(asked)):
        own[0], start, stop = asked[number, 0], asked[number, 1], asked[number, 2]
        blocks = (oldest + start) * tick, (oldest + stop) * tick
        spans = spans_holding(packed, postings, runs, own, *blocks).reshape(-1, 3)
        held, items = len(spans), unpack(packed, spans, 1, False)[2]
        for item in items:
            counts[np.uint32(item)] += 1
        for item in items:
            both, counts[np.uint32(item)] = float(counts[np.uint32(item)]), 0
            if both < _FEWEST or column_of[item] < 0 or item == own[0]:
                continue
            sold = everyone = 0
            for row in rows[start:stop]:
                sold, everyone = sold + by_tick[row, column_of[item]], everyone + by_tick[row, 0]
            chance = held * sold / everyone
            least = max(_SHARE * min(held, sold), _LIFT * chance)
            if both >= least and count_score(both, chance * crowding) >= _SCORE:
                found = with_length(found, size + 2, size)
                found[size], found[size + 1], size = own[0], item, size + 2
    return found[:size]
