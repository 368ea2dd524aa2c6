"""The first look, on every slide: all frequent itemsets, from the counts that the engine keeps."""

from typing import Any, NamedTuple

import numpy as np

from stream_fim.alerts.evidence import exposure, p_value, ratio_of, shift_score
from stream_fim.arrays import Flags, Floats, Ints, Ragged, Records, Words
from stream_fim.hashing import place_of, scrambled
from stream_fim.jit import kernel, step
from stream_fim.mining.table import ItemsetTable

_LEAST_SCORE = 3.0
_LEAST_EXPECTED = 3.0
_STEADY_PATTERNS = 2
"""Unmoved patterns added to the median, so that a few patterns are not their own yardstick."""


class _Table(NamedTuple):
    counts: Ints
    recent: Ints
    keys: Words
    rows: Records
    itemsets: Ragged


class Screened(NamedTuple):
    rows: Ints
    shares: Floats
    """Each row's part of the error rate, which is its part of all the watched counts."""
    common: tuple[float, float]
    """How supports, and how lifts, have moved as a whole."""


def screen(
    table: ItemsetTable, rows: Ints, products: Flags, rate: float, least_ratio: float
) -> Screened | None:
    """The rows that differ between the recent stretch and the rest, if there are any."""
    arrays = _Table(table.counts, table.recent, table.keys, table.index, table.itemsets)
    suspects, _, watched = _scores(arrays, rows, products, (1.0, 1.0), least_ratio)
    if not len(suspects):
        return None
    common = _common(arrays, rows, 1), _common(arrays, rows, 2)
    suspects, scores, _ = _scores(arrays, suspects, products, common, least_ratio)
    shares = table.counts[suspects] / watched
    found = discoveries(np.array([p_value(score) for score in scores.tolist()]) / shares, rate)
    return Screened(suspects[found], shares[found], common) if found.any() else None


def discoveries(weighed: Floats, rate: float) -> Flags:
    """Benjamini and Hochberg's procedure, on p-values divided by shares that add up to 1.

    >>> discoveries(np.array([0.5, 0.019, 0.015]), rate=0.01).tolist()
    [False, True, True]
    """
    ascending = np.sort(weighed)
    passing = ascending[ascending <= rate * np.arange(1, len(weighed) + 1)]
    return np.asarray(weighed <= passing.max(initial=-1))


@step
def _periods(table: _Table, row: int, place: int) -> Any:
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


@kernel
def _scores(
    table: _Table, rows: Ints, products: Flags, common: tuple[float, float], least_ratio: float
) -> tuple[Ints, Floats, int]:
    """The rows worth a p-value, their scores, and the sum of the counts of all that were tried.

    An itemset scores as its weakest split: where one split is steady, the others are echoes.
    """
    suspects, scores = np.empty(len(rows), np.int64), np.empty(len(rows))
    size = watched = 0
    for row in rows:
        start, stop = table.itemsets.offsets[row], table.itemsets.offsets[row + 1]
        single = stop - start == 1
        if single and not products[table.itemsets.values[start]]:
            continue
        watched += table.counts[row]
        lowest, highest, weakest = np.inf, -np.inf, 0.0
        for place in range(start, stop):
            now, before = _periods(table, row, place)
            found = shift_score(now, before, common[0] if single else common[1], least_ratio)
            lowest, highest = min(lowest, found), max(highest, found)
            weakest = max(lowest, -highest)
            if weakest < _LEAST_SCORE:
                break
        suspects[size], scores[size] = row, weakest
        size += weakest >= _LEAST_SCORE
    return suspects[:size], scores[:size], watched


def _common(table: _Table, rows: Ints, length: int) -> float:
    return float(np.median(_ratios(table, rows, length)))


@kernel
def _ratios(table: _Table, rows: Ints, length: int) -> Floats:
    """Now over before, for the itemsets of that length that are common enough to tell."""
    ratios, size = np.ones(len(rows) + _STEADY_PATTERNS), _STEADY_PATTERNS
    for row in rows:
        start = table.itemsets.offsets[row]
        if table.itemsets.offsets[row + 1] - start == length:
            now, before = _periods(table, row, start)
            if before[0] * exposure(now) > _LEAST_EXPECTED * exposure(before):
                # A Poisson count's median is about a sixth below its mean.
                ratios[size] = ratio_of((now[0] + 1 / 6, now[1], now[2], now[3]), before)
                size += 1
    return ratios[:size]
