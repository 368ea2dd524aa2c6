"""The figures of alert events, worked out in arrays for all the events of a look."""

import math
from typing import Any, NamedTuple, Self

import numpy as np

from stream_fim.alerts.course import period_in, sales
from stream_fim.alerts.evidence import Period, p_value, ratio_interval, ratio_of, score
from stream_fim.alerts.view import Frame
from stream_fim.native.arrays import Floats, Ints, Records
from stream_fim.native.jit import step

_TREND_POINTS, _SHARED_COUNTS = 28, 16
_WHOLE = "count", "left", "right", "baskets", "baskets_ago", "first_point", "last_point", "made"
_REAL = "level", "ratio", "low", "high", "p_value", "expected", "gained"
FIGURES = np.dtype([(name, np.int64) for name in _WHOLE] + [(name, np.float64) for name in _REAL])


class Figures(NamedTuple):
    """A row for each event. NaN is for unknown.

    Its trend is a slice of `trends`, which has places in `ends` and `levels`. Products that sold
    the same few in a stretch share that point, as making points is much of an event's cost.
    """

    rows: Records
    trends: Ints
    ends: Ints
    levels: Floats
    shared: Ints
    """By a stretch's last tick and a count: one more than the place of that point, or 0."""

    @classmethod
    def with_room(cls, events: int, ticks: int) -> Self:
        rows, size = np.empty(events, FIGURES), events * _TREND_POINTS
        points = np.empty(size, np.int64), np.empty(size, np.int64), np.empty(size)
        return cls(rows, *points, np.zeros((ticks, _SHARED_COUNTS), np.int32))


@step
def set_figures(
    figures: Figures, place: int, course: Floats, frame: Frame,
    before: Period, start: int, began: int, end: int, dispersion: float,
) -> None:  # fmt: skip
    """With the ticks from `start` as `now`, of a shift that lasted from `began` to `end`."""
    row, ticks = figures.rows[place], len(frame.rows)
    now = period_in(course, start, ticks)
    row.count, row.left, row.right, row.baskets = now
    row.baskets_ago = course[3, ticks] - course[3, began]
    row.level, row.ratio = level(now), ratio_of(now, before)
    row.low, row.high = ratio_interval(now, before, dispersion)
    row.p_value = p_value(score(now, before))
    row.expected = np.rint(1000 * sales(course, start, ticks)[1]) / 1000
    count, expected = sales(course, began, end)
    row.gained = count - expected
    row.first_point = row.last_point = figures.rows[place - 1].last_point if place else 0
    row.made = figures.rows[place - 1].made if place else 0
    _add_trend(figures, row, course, frame, start)


@step
def level(period: Period) -> float:
    """The support or the lift."""
    count, left, right, baskets = period
    return count * baskets / (left * right) if left * right else math.nan


@step
def _add_trend(figures: Figures, row: Any, course: Floats, frame: Frame, start: int) -> None:
    """The last point starts no earlier than `now` does, so that a fresh change shows in full."""
    ticks, unit, day = len(frame.rows), max(frame.recent, 1), frame.day
    length = unit * math.ceil(ticks / (unit * _TREND_POINTS))
    if len(frame.times) and unit == 1 and ticks >= 7 * day:
        length = day * math.ceil(length / day)  # Parts of a day would show its rhythm.
    last, upper = max(ticks - length, start if unit == 1 else 0), 0
    for back in range(min(math.ceil(last / length), _TREND_POINTS - 1), -1, -1):
        lower, upper = upper, last - (back - 1) * length if back else ticks
        period = count, left, right, baskets = period_in(course, lower, upper)
        if not baskets:
            continue
        is_shared = upper - lower == length and count < _SHARED_COUNTS and left == right == baskets
        point = figures.shared[upper - 1, int(count)] - 1 if is_shared else -1
        if point < 0:
            point, row.made, since = row.made, row.made + 1, course[3, ticks] - course[3, upper]
            figures.ends[point] = frame.times[upper] if len(frame.times) else -int(since)
            figures.levels[point] = level(period)
            if is_shared:
                figures.shared[upper - 1, int(count)] = point + 1
        figures.trends[row.last_point] = point
        row.last_point += 1
