"""The first look, on every slide: all frequent itemsets, from the counts that the engine keeps."""

import math
from typing import Any

import numpy as np

from stream_fim.alerts.evidence import Bar, exposure, p_value, ratio_of, shift_score
from stream_fim.mining.table import ItemsetTable, TableArrays
from stream_fim.native.arrays import Flags, Floats, Ints, Ragged, Records
from stream_fim.native.hashing import place_of, scrambled
from stream_fim.native.jit import kernel, step
from stream_fim.native.threads import Shared, next_task

Bars = tuple[Bar, Bar]
"""For products, and for lifts."""

_EXPECTED_FOR_MEDIAN, _EXPECTED_FOR_SPREAD = 3, 20
_STEADY_PATTERNS = 2
"""Unmoved patterns added to the median, so that a few patterns are not their own yardstick."""
_FEWEST_FOR_SPREAD = 10
_SPREADS = 4
_MOST_OUTLIERS = 3
_WORTH_SHARING, _ROWS_A_TASK = 2000, 256
_SCORE = np.dtype(
    [(name, float) for name in ("p_value", "length", "ratio", "expected")], align=True
)
"""`ratio` is now over before, and `expected` the count now had nothing changed."""
_UPPER_EIGHTH = 1.534
"""An eighth of normal deviates are further than this from 0."""


class Screen:
    """The frequent itemsets of products that differ between the recent stretch and the rest.

    A second core starts on them at once, so do other work before `first_suspects`.
    """

    def __init__(
        self,
        table: ItemsetTable,
        frequent: Ints,
        products: Flags | None,
        least_ratio: float,
        rate: float,
    ) -> None:
        """`products` flags them by item number, unless there are no other items."""
        self._table = table.arrays
        self._watched = frequent
        if products is not None:
            self._watched = frequent[_made_of(table.itemsets, frequent, products)]
        self._least_ratio, self._rate = least_ratio, rate
        self.rows = self._watched
        """The suspects that are left."""
        self._first = self._start_scoring((Bar(1.0, least_ratio), Bar(1.0, least_ratio)))

    @property
    def shares(self) -> Floats:
        """Each suspect's part of the error rate, which is its part of all the watched counts."""
        counts = self._table.counts
        return counts[self.rows] / max(int(counts.take(self._watched).sum()), 1)

    def first_suspects(self, passed_over: Flags) -> None:
        """Keep those that have moved enough, and that hold no flagged item."""
        self._keep(self._first, ~passed_over)

    def narrow(self, bars: Bars) -> None:
        self._keep(self._start_scoring(bars))

    def bars(self, has_precedent: bool) -> Bars:
        """What is news, given how all products and all pairs have moved.

        Without an earlier period like this one, a wide spread of movements may be mere rhythm.
        """

        def bar(length: int) -> Bar:
            common, ratios, expected = _movements(self._first[1], length)
            spread = 0.0 if has_precedent else _spread(ratios, expected)
            return Bar(common, max(self._least_ratio, math.exp(_SPREADS * spread)))

        return bar(1), bar(2)

    def _start_scoring(self, bars: Bars) -> tuple[Shared, Records]:
        scores, worthwhile = np.empty(len(self.rows), _SCORE), len(self.rows) > _WORTH_SHARING
        return Shared(_score, self._table, self.rows, bars, scores, worthwhile=worthwhile), scores

    def _keep(self, scoring: tuple[Shared, Records], allowed: Flags | None = None) -> None:
        run, p_values = scoring[0], scoring[1]["p_value"]
        run.finish()
        places = np.flatnonzero(p_values < 1)
        if allowed is not None:
            places = places[_made_of(self._table.itemsets, self.rows[places], allowed)]
        self.rows = self.rows[places]
        if len(self.rows):
            self.rows = self.rows[discoveries(p_values[places] / self.shares, self._rate)]


def discoveries(weighed: Floats, rate: float) -> Flags:
    """Benjamini and Hochberg's procedure, on p-values divided by shares that add up to 1 at most.

    >>> discoveries(np.array([0.5, 0.019, 0.015]), rate=0.01).tolist()
    [False, True, True]
    """
    ascending = np.sort(weighed)
    passing = ascending[ascending <= rate * np.arange(1, len(weighed) + 1)]
    return np.asarray(weighed <= passing.max(initial=-1))


def _spread(ratios: Floats, expected: Floats) -> float:
    """The standard deviation of the log ratios, less what chance could well account for.

    It is read from their upper eighth, as rhythm moves some products much and others not at all.
    """
    precise = expected >= _EXPECTED_FOR_SPREAD
    logs = np.log(ratios[precise])
    if len(logs) < _FEWEST_FOR_SPREAD:
        return 0.0
    edge = np.sort(np.abs(logs - _median(logs)))[-1 - max(len(logs) // 8, _MOST_OUTLIERS)]
    chance = (1 + 5 / math.sqrt(len(logs))) * np.sort(1 / expected[precise]).mean()
    return math.sqrt(max((edge / _UPPER_EIGHTH) ** 2 - chance, 0))


@kernel
def _median(values: Floats) -> float:
    return float(np.median(values))  # NumPy's own spends most of its time on checks.


@step
def _periods(table: TableArrays, row: int, place: int) -> Any:
    """Now and before, for the row's item at that place against its other items."""
    left = right = 0
    moved = scrambled(table.itemsets.values[place])
    if table.keys[row] != moved:
        left = table.rows[place_of(table.rows, table.keys[row] - moved)].value
        right = table.rows[place_of(table.rows, moved)].value
    recent, counts = table.recent, table.counts
    now = float(recent[row]), float(recent[left]), float(recent[right]), float(recent[0])
    before = counts[row] - now[0], counts[left] - now[1], counts[right] - now[2], counts[0] - now[3]
    return now, before


@step
def _weakest_split(table: TableArrays, row: int, bar: Bar) -> float:
    """Where one split of an itemset is steady, the movements of the others are echoes."""
    start, stop = table.itemsets.offsets[row], table.itemsets.offsets[row + 1]
    lowest, highest = np.inf, -np.inf
    for place in range(start, stop):
        now, before = _periods(table, row, place)
        found = shift_score(now, before, bar)
        lowest, highest = min(lowest, found), max(highest, found)
        if max(lowest, -highest) <= 0:
            return 0.0
    return max(lowest, -highest)


@kernel
def _made_of(itemsets: Ragged, rows: Ints, allowed: Flags) -> Flags:
    whole = np.ones(len(rows), np.bool_)
    for number, row in enumerate(rows):
        for place in range(itemsets.offsets[row], itemsets.offsets[row + 1]):
            whole[number] &= allowed[itemsets.values[place]]
    return whole


@step
def _score(
    board: Ints, _is_helper: bool, table: TableArrays, rows: Ints, bars: Bars, scores: Records
) -> None:
    """The p-value is 1 for those that do not clear their bar."""
    first, offsets = _ROWS_A_TASK * next_task(board), table.itemsets.offsets
    while first < len(rows):
        for place in range(first, min(first + _ROWS_A_TASK, len(rows))):
            row, score = rows[place], scores[place]
            score.length = offsets[row + 1] - offsets[row]
            found = _weakest_split(table, row, bars[int(score.length > 1)])
            score.p_value = p_value(found) if found else 1.0
            if score.length <= 2:
                now, before = _periods(table, row, offsets[row])
                score.expected = before[0] * exposure(now) / exposure(before)
                # A Poisson count's median is about a sixth below its mean.
                score.ratio = ratio_of((now[0] + 1 / 6, now[1], now[2], now[3]), before)
        first = _ROWS_A_TASK * next_task(board)


@kernel
def _movements(scores: Records, length: int) -> tuple[float, Floats, Floats]:
    """Of the commoner itemsets of that length: the median ratio, each ratio and each expected."""
    ratios, expected, size = np.empty(len(scores) + _STEADY_PATTERNS), np.empty(len(scores)), 0
    for place in range(len(scores)):
        score = scores[place]
        ratios[size], expected[size] = score.ratio, score.expected
        size += (score.length == length) & (score.expected >= _EXPECTED_FOR_MEDIAN)
    ratios[size : size + _STEADY_PATTERNS] = 1.0
    return _median(ratios[: size + _STEADY_PATTERNS]), ratios[:size], expected[:size]
