"""The course of one pattern: how much it swings, when a shift began, and whether it has ended.

A course holds running sums over the window's ticks: rows 0 to 3 of the pattern's four counts, and
rows 4 to 7 of what they would usually be. Any stretch can then be read in a few steps.
"""

import math

import numpy as np

from stream_fim.alerts.evidence import (
    Period,
    count_score,
    deviance,
    exposure,
    rate_score,
    variance_factor,
)
from stream_fim.alerts.rhythm import matching_weights
from stream_fim.alerts.view import Frame
from stream_fim.native.arrays import Flags, Floats, Ints
from stream_fim.native.jit import kernel, step

_ESTIMATE_NOISE = 1.2
"""Usual counts are estimates, so a steady pattern strays from them a little more than by chance."""
_STILL_SHIFTED = 2.0
_TURNED, _BEYOND_DOUBT = 3.5, 8.0
_ENOUGH_SALES = 15
_PARTS = 16
_LIKELY = 10
"""An onset is likely if its deviance is within this of the best."""
SHIFTED, TURNING, TURNED, BACK = range(4)
"""How far a pattern is on its way back: no sign of it, a sign, clearly, and surely."""


@kernel
def new_courses(by_tick: Ints, rows: Ints) -> Floats:
    """Room for a product's course and for a pair's. Every row starts as the baskets'."""
    courses, baskets = np.empty((2, 8, len(rows) + 1)), 0
    first = courses[0, 0]
    first[0] = 0
    for tick in range(len(rows)):
        first[tick + 1] = baskets = baskets + by_tick[rows[tick], 0]
    for number in range(1, 16):
        row = courses[number // 8, number % 8]
        for edge in range(len(row)):
            row[edge] = first[edge]
    return courses


@step
def gather(course: Floats, frame: Frame, columns: Ints) -> int:
    """Fill in a pattern's counts. Returns how many it has of its own: 1, or 3 for a pair."""
    parts = 3 if columns[2] else 1
    for part in range(parts):
        counts, column, total = course[part], np.uint64(columns[part]), 0
        for tick in range(len(frame.rows)):
            total += frame.by_tick[np.uint64(frame.rows[tick]), column]
            counts[tick + 1] = total
    return parts


@kernel
def compared(course: Floats, strata: Ints, pool: Flags) -> tuple[Period, Period]:
    """The counts of the ticks after the pool, and what matches them in it."""
    weights, before = np.empty(len(strata)), (0.0, 0.0, 0.0, 0.0)
    matching_weights(strata, course[3], pool, weights)
    for tick in range(len(pool)):
        weight = weights[tick]
        if weight:
            own = period_in(course, tick, tick + 1)
            both, left = before[0] + weight * own[0], before[1] + weight * own[1]
            before = both, left, before[2] + weight * own[2], before[3] + weight * own[3]
    return period_in(course, len(pool), len(strata)), before


@step
def edge_at(course: Floats, baskets: float) -> int:
    """The first edge between ticks that has at least so many baskets before it."""
    edge, stop = 0, course.shape[1]
    while edge < stop:
        middle = (edge + stop) // 2
        edge, stop = (middle + 1, stop) if course[3, middle] < baskets else (edge, middle)
    return edge


@step
def period_in(course: Floats, start: int, stop: int) -> Period:
    return (
        course[0, stop] - course[0, start],
        course[1, stop] - course[1, start],
        course[2, stop] - course[2, start],
        course[3, stop] - course[3, start],
    )


@step
def sales(course: Floats, start: int, stop: int) -> tuple[float, float]:
    """The count in those ticks, and what it would be at the usual support or lift."""
    seen, usual = period_in(course, start, stop), period_in(course[4:], start, stop)
    return seen[0], usual[0] * exposure(seen) / exposure(usual) if exposure(usual) > 0 else 0.0


@step
def score_by_parts(course: Floats, start: int, before: Period) -> float:
    """A pair's score, allowing for when in the stretch each of its two sides sold.

    A product that was out of stock for half of the stretch could not meet its partner then.
    """
    stop = course.shape[1] - 1
    length, seen, usual = (stop - start + _PARTS - 1) // _PARTS, 0.0, 0.0
    for first in range(start, stop, length):
        seen += exposure(period_in(course, first, min(first + length, stop)))
        usual += exposure(period_in(course[4:], first, min(first + length, stop)))
    weight = seen * exposure(period_in(course[4:], start, stop)) / usual
    now = period_in(course, start, stop)
    return rate_score(now[0], weight, before[0], exposure(before), variance_factor(now, before))


@step
def dispersion(course: Floats, pool: Flags, period: int, excuses_one: bool) -> tuple[float, int]:
    """The variance over chance's in the pool's earlier stretches, and how many there are.

    They are a period apart, and as long as the stretch after the pool but at most a period.
    """
    start, ticks = len(pool), course.shape[1] - 1
    squares, largest, size, length = 0.0, 0.0, 0, min(ticks - start, period)
    for stop in range(ticks - period, length - 1, -period):
        count, expected = sales(course, stop - length, stop)
        if stop <= start and expected > 0 and pool[stop - length] and pool[stop - 1]:
            square = count_score(count, expected) ** 2 / _ESTIMATE_NOISE
            squares, largest, size = squares + square, max(largest, square), size + 1
    if excuses_one and size >= 4:  # One odd day is no reason to overlook the next.
        squares, size = squares - largest, size - 1
    # Less its standard error, so that chance alone seldom raises it above 1.
    return max(1.0, squares / size - math.sqrt(2 / size)) if size >= 2 else 1.0, size


@step
def _evidence(count: float, expected: float, sign: int) -> float:
    if expected <= 0 or sign * (count - expected) <= 0:
        return 0.0
    return deviance(expected, count - expected)


@step
def onset(course: Floats, earliest: int, sign: int) -> tuple[int, int, int]:
    """The tick from which the count differs most clearly, and the first and last likely ones.

    It goes by a pair's count alone, as a lift pooled over a longer stretch can seem the larger.
    """
    seen, usual, stop = course[0], course[4], course.shape[1] - 1
    best, began = 0.0, earliest
    for start in range(stop - 1, earliest - 1, -1):
        found = _evidence(seen[stop] - seen[start], usual[stop] - usual[start], sign)
        if found > best:
            best, began = found, start
    first = last = began
    for start in range(earliest, stop):
        if _evidence(seen[stop] - seen[start], usual[stop] - usual[start], sign) >= best - _LIKELY:
            first, last = min(first, start), max(last, start)
    return began, first, last


@step
def ending(course: Floats, began: int, sign: int, least: float) -> tuple[int, int]:
    """The tick at which a shift most likely ended, and how far back the pattern is since.

    A shift that fades in steps has ended only when what follows the last of them looks usual.
    """
    stop, start = course.shape[1] - 1, began
    while True:
        best, end = 0.0, start
        for tick in range(start + 1, stop + 1):
            # A rise is clearest just after a sale, and a fall just before one.
            edge = tick if sign > 0 else tick + 1
            if edge <= stop and course[0, edge] == course[0, edge - 1]:
                continue
            count, expected = sales(course, start, tick)
            found = _evidence(count, expected, sign)
            if found > best:
                best, end = found, tick
        count, expected = sales(course, end, stop)
        if expected <= 0:
            return stop, SHIFTED
        is_large = (count / expected) ** sign >= math.sqrt(least)
        if end == start or not (is_large and sign * count_score(count, expected) >= _STILL_SHIFTED):
            break
        start = end
    shifted, usual = sales(course, began, end)
    turn = -sign * rate_score(count, expected, shifted, usual, 1.0) if end > began else _TURNED
    if turn < _TURNED:
        return end, TURNING if turn >= _STILL_SHIFTED else SHIFTED
    # A slow seller can go without a sale for days, so its return takes longer to be sure of.
    during, since = course[3, end] - course[3, began], course[3, stop] - course[3, end]
    is_long = since >= min(2 * during, course[3, stop] / 4)
    return end, BACK if expected >= _ENOUGH_SALES or is_long or turn >= _BEYOND_DOUBT else TURNED
