"""The figures of alert events, worked out in arrays for all the events of a look."""

import math
from typing import NamedTuple, Self

import numpy as np

from stream_fim.alerts.course import period_in, sales
from stream_fim.alerts.evidence import Period, p_value, ratio_interval, ratio_of, score
from stream_fim.alerts.view import Frame
from stream_fim.native.arrays import Floats, Ints, Records
from stream_fim.native.jit import step

_TREND_POINTS = 28
_WHOLE = "count", "left", "right", "baskets", "baskets_ago", "first_point", "last_point"
_REAL = "level", "ratio", "low", "high", "p_value", "expected", "gained"
FIGURES = np.dtype([(name, np.int64) for name in _WHOLE] + [(name, np.float64) for name in _REAL])


class Figures(NamedTuple):
    """A row for each event, whose trend is a slice of `ends` and `levels`. NaN is for unknown."""

    rows: Records
    ends: Ints
    levels: Floats

    @classmethod
    def with_room(cls, events: int) -> Self:
        points = events * _TREND_POINTS
        return cls(np.empty(events, FIGURES), np.empty(points, np.int64), np.empty(points))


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
    row.first_point = figures.rows[place - 1].last_point if place else 0
    ends, levels = figures.ends[row.first_point :], figures.levels[row.first_point :]
    row.last_point = row.first_point + _trend(course, frame, start, ends, levels)


@step
def level(period: Period) -> float:
    """The support or the lift."""
    count, left, right, baskets = period
    return count * baskets / (left * right) if left * right else math.nan


@step
def _trend(course: Floats, frame: Frame, start: int, ends: Ints, levels: Floats) -> int:
    """Returns how many points there are, as a stretch without baskets has none.

    The last starts no earlier than `now` does, so that a fresh change shows in full.
    """
    ticks, unit, day = len(frame.rows), max(frame.recent, 1), frame.day
    length = unit * math.ceil(ticks / (unit * _TREND_POINTS))
    if len(frame.times) and unit == 1 and ticks >= 7 * day:
        length = day * math.ceil(length / day)  # Parts of a day would show its rhythm.
    last, lower, points = max(ticks - length, start if unit == 1 else 0), 0, 0
    for back in range(min(math.ceil(last / length), _TREND_POINTS - 1), -1, -1):
        upper = last - (back - 1) * length if back else ticks
        period, lower = period_in(course, lower, upper), upper
        since = course[3, ticks] - course[3, upper]
        ends[points] = frame.times[upper] if len(frame.times) else -int(since)
        levels[points] = level(period)
        points += period[3] > 0
    return points
