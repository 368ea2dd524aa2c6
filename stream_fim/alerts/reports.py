"""Shifts and their ends as events."""

import math
from collections.abc import Iterable
from itertools import accumulate
from typing import Any

import msgspec
import numpy as np

from stream_fim.alerts.evidence import (
    Period,
    p_value,
    ratio_interval,
    ratio_of,
    score,
)
from stream_fim.alerts.history import History, total
from stream_fim.alerts.patterns import Pattern, Shift
from stream_fim.events.stamp import Stamp
from stream_fim.events.types import (
    ItemCounts,
    ItemSettled,
    ItemShifted,
    LiftSettled,
    LiftShifted,
    PeriodCounts,
    iso_time,
)
from stream_fim.native.arrays import Ints
from stream_fim.settings.stream import Shape
from stream_fim.windows.calendar import Calendar

Shifted = LiftShifted | ItemShifted
_TREND_POINTS = 28


def pattern_of(event: Shifted) -> Pattern:
    if isinstance(event, ItemShifted):
        return Pattern((event.item,))
    return Pattern(event.antecedent, event.consequent)


def period_of(counts: PeriodCounts | ItemCounts) -> Period:
    count, *sides, baskets = map(float, msgspec.structs.astuple(counts))
    return count, *(sides or (baskets, baskets)), baskets


class Reporter:
    def __init__(self, shape: Shape, calendar: Calendar, descriptions: dict[str, str]) -> None:
        self._shape = shape
        self._calendar = calendar
        self._descriptions = descriptions

    def shifted(self, shift: Shift, began: int, history: History, stamp: Stamp) -> Shifted:
        pattern, series = shift.pattern, shift.series
        if len(pattern.items) == 2 and series[1].sum() > series[2].sum():
            # The rarer item goes first, as that rule has the higher confidence.
            pattern, series = Pattern(pattern.consequent, pattern.antecedent), series[[0, 2, 1, 3]]
        now, before = total(series, history.recent), total(series, history.baseline)
        names = {i: self._descriptions[i] for i in pattern.items if i in self._descriptions}
        fields = _figures(pattern, now, before, shift.dispersion) | {
            "direction": "up" if shift.sign > 0 else "down",
            "p_value": shift.p_value,
            "began": iso_time(self._calendar.start(began)) if self._shape.timed else None,
            "began_baskets_ago": int(history.sizes[history.blocks >= began].sum()),
            "trend": self._trend(series, history),
            "names": names or msgspec.UNSET,
        }
        if pattern.is_product:
            return stamp.one(ItemShifted, **fields)
        moved = {(): "joint", pattern.antecedent: "antecedent", pattern.consequent: "consequent"}
        return stamp.one(LiftShifted, moved=moved[shift.moved], **fields)

    def settled(
        self, shifted: Shifted, began: int, outcome: str, history: History, stamp: Stamp
    ) -> LiftSettled | ItemSettled:
        """The recent stretch as it is now, beside the baseline from before the shift."""
        pattern, before = pattern_of(shifted), period_of(shifted.before)
        (series,) = history.series([pattern.counted])
        now = total(series, history.recent)
        fields = _figures(pattern, now, before, 1.0) | {
            "direction": shifted.direction,
            "p_value": p_value(score(now, before, 1.0)),
            "began": shifted.began,
            "began_baskets_ago": int(history.sizes[history.blocks >= began].sum()),
            "trend": self._trend(series, history),
            "names": shifted.names,
            "outcome": outcome,
            "shift_id": shifted.id,
        }
        if isinstance(shifted, ItemShifted):
            return stamp.one(ItemSettled, **fields)
        return stamp.one(LiftSettled, moved=shifted.moved, **fields)

    def _trend(self, series: Ints, history: History) -> list[tuple[int, float | None]]:
        # Whole recent stretches if possible, so that the last point is the figure for now.
        stretch, blocks = self._shape.recent, self._shape.blocks
        length = stretch * math.ceil(blocks / (stretch * _TREND_POINTS))
        if not len(history.blocks):
            return []
        ends: Iterable[int]
        lasts, starts = history.stretches(length)
        periods = np.add.reduceat(series, starts, axis=1).T.tolist()
        if self._shape.timed:
            ends = map(self._calendar.start, (lasts + 1).tolist())
        else:
            ends = accumulate(
                (period[3] for period in periods[1:]),
                initial=periods[0][3] - int(history.sizes.sum()),
            )
        return [(end, _level(period)) for end, period in zip(ends, periods, strict=True)]


def _figures(pattern: Pattern, now: Period, before: Period, dispersion: float) -> dict[str, Any]:
    low, high = ratio_interval(now, before, dispersion)
    figures = {"ratio": _finite(ratio_of(now, before)), "ratio_interval": (low, _finite(high))}
    if pattern.is_product:
        return figures | {
            "item": pattern.items[0],
            "support_before": _level(before) or 0.0,
            "support_now": _level(now) or 0.0,
            "before": ItemCounts(int(before[0]), int(before[3])),
            "now": ItemCounts(int(now[0]), int(now[3])),
        }
    return figures | {
        "antecedent": pattern.antecedent,
        "consequent": pattern.consequent,
        "lift_before": _level(before),
        "lift_now": _level(now),
        "before": PeriodCounts(*map(int, before)),
        "now": PeriodCounts(*map(int, now)),
    }


def _level(period: Period) -> float | None:
    count, left, right, baskets = period
    return count * baskets / (left * right) if left * right else None


def _finite(number: float) -> float | None:
    return number if math.isfinite(number) else None
