"""Alerts as events, with the figures of the window as it is now."""

import math
from typing import Any

import msgspec
import numpy as np

from stream_fim.alerts.course import course_of, levels, period_in, sales
from stream_fim.alerts.evidence import Period, mover, p_value, ratio_interval, ratio_of, score
from stream_fim.alerts.headlines import headline
from stream_fim.alerts.search import Shift
from stream_fim.alerts.view import View
from stream_fim.events import types
from stream_fim.events.stamp import Stamp
from stream_fim.events.types import Impact, ItemCounts, Items, PeriodCounts, Shifted, iso_time
from stream_fim.native.arrays import Floats, Ints
from stream_fim.windows.calendar import Calendar

_TREND_POINTS = 28
Sides = tuple[Items, Items]
"""A pair's antecedent and consequent, or a product and nothing."""


def sides_of(event: types.Alert) -> Sides:
    if isinstance(event, types.ItemAlert):
        return (event.item,), ()
    return event.antecedent, event.consequent


def period_of(counts: PeriodCounts | ItemCounts) -> Period:
    count, *sides, baskets = map(float, msgspec.structs.astuple(counts))
    return count, *(sides or (baskets, baskets)), baskets


class Reporter:
    """Makes the events of one look. `calendar` is None in a count window."""

    def __init__(self, view: View, calendar: Calendar | None, stamp: Stamp) -> None:
        self._view = view
        self._calendar = calendar
        self._stamp = stamp
        self._ticks = view.ladder.ticks
        self._edges: dict[int, tuple[Ints, list[int]]] = {}
        """Where a trend's points start and their labels, by where the last one starts."""

    def shifted(self, shift: Shift, products: Items) -> Shifted:
        """Given the products behind it, if it is about a category. It has no incident yet."""
        course = course_of(shift.series, self._view.strata, shift.pool, shift.before)
        sides = shift.items[:1], shift.items[1:]
        if sides[1] and course[1, -1] > course[2, -1]:
            # The rarer item goes first, as that rule has the higher confidence.
            sides, course = (sides[1], sides[0]), course[[0, 2, 1, 3, 4, 6, 5, 7]]
        start = self._ticks - self._view.ladder.recent if self._view.ladder.recent else shift.began
        now, before = period_in(course, start, self._ticks), period_in(course, 0, start)
        fields = self._figures(
            sides, course, before, start, shift.began, self._ticks, shift.dispersion
        )
        fields |= {
            "direction": "up" if shift.sign > 0 else "down",
            "p_value": p_value(shift.score),
            "began": self._time(shift.began),
            "names": self._view.subjects.descriptions(shift.items + products) or msgspec.UNSET,
            "categories": self._view.subjects.categories_by_item(shift.items) or msgspec.UNSET,
        }
        event: Shifted
        if sides[1]:
            moved = ("joint", "antecedent", "consequent")[mover(now, before)]
            event = self._stamp.one(types.LiftShifted, moved=moved, **fields)
        else:
            event = self._stamp.one(types.ItemShifted, products=products or msgspec.UNSET, **fields)
        event.headline = headline(event)
        return event

    def updated(self, shifted: Shifted, course: Floats, began: int, start: int) -> types.Updated:
        """With the ticks from `start` as `now`, beside the baseline from before the shift."""
        kind: type[types.Updated]
        kind = types.ItemUpdated if isinstance(shifted, types.ItemAlert) else types.LiftUpdated
        event = self._stamp.one(kind, **self._later(shifted, course, began, start, self._ticks))
        event.headline = headline(event)
        return event

    def settled(
        self, shifted: Shifted, course: Floats, began: int, start: int, end: int | None
    ) -> types.Settled:
        """It has reverted if it has an `end`, and is otherwise the new normal."""
        kind: type[types.Settled]
        kind = types.ItemSettled if isinstance(shifted, types.ItemAlert) else types.LiftSettled
        fields = self._later(shifted, course, began, start, self._ticks if end is None else end)
        if end is None:
            event = self._stamp.one(kind, outcome="new_normal", **fields)
            event.headline = headline(event)
        else:
            event = self._stamp.one(kind, outcome="reverted", ended=self._time(end), **fields)
            count, expected = sales(course, began, end)
            event.headline = headline(event, count / expected if expected else shifted.ratio)
        return event

    def _later(
        self, shifted: Shifted, course: Floats, began: int, start: int, end: int
    ) -> dict[str, Any]:
        before = period_of(shifted.before)
        fields = self._figures(sides_of(shifted), course, before, start, began, end, 1.0) | {
            "direction": shifted.direction,
            "p_value": p_value(score(period_in(course, start, self._ticks), before)),
            "began": shifted.began,
            "names": shifted.names,
            "categories": shifted.categories,
            "incident": shifted.incident,
            "shift_id": shifted.id,
        }
        if isinstance(shifted, types.ItemAlert):
            return fields | {"products": shifted.products}
        return fields | {"moved": shifted.moved}

    def _figures(
        self, sides: Sides, course: Floats, before: Period,
        start: int, began: int, end: int, dispersion: float,
    ) -> dict[str, Any]:  # fmt: skip
        now = period_in(course, start, self._ticks)
        low, high = ratio_interval(now, before, dispersion)
        count, expected = sales(course, began, end)
        figures = {
            "ratio": _finite(ratio_of(now, before)),
            "ratio_interval": (low, _finite(high)),
            "expected": round(sales(course, start, self._ticks)[1], 3),
            "impact": self._impact(sides, count - expected),
            "began_baskets_ago": int(course[3, -1] - course[3, began]),
            "trend": self._trend(course, start),
        }
        if not sides[1]:
            return figures | {
                "item": sides[0][0],
                "support_before": _level(before) or 0.0,
                "support_now": _level(now) or 0.0,
                "before": ItemCounts(int(before[0]), int(before[3])),
                "now": ItemCounts(int(now[0]), int(now[3])),
            }
        return figures | {
            "antecedent": sides[0],
            "consequent": sides[1],
            "lift_before": _level(before),
            "lift_now": _level(now),
            "before": PeriodCounts(*map(int, before)),
            "now": PeriodCounts(*map(int, now)),
        }

    def _impact(self, sides: Sides, baskets: float) -> Impact:
        """A pair's amount is that of its consequent, as a rule's value is."""
        spent = self._view.subjects.spent((sides[1] or sides[0])[0], self._view.log.totals)
        return Impact(round(baskets), msgspec.UNSET if spent is None else round(baskets * spent, 2))

    def _trend(self, course: Floats, start: int) -> list[tuple[int, float | None]]:
        """The last point starts no earlier than `now` does, so a fresh change shows in full."""
        unit = self._view.ladder.recent or 1
        length = unit * math.ceil(self._ticks / (unit * _TREND_POINTS))
        if self._calendar and unit == 1 and self._ticks >= 7 * (day := self._view.ladder.day):
            length = day * math.ceil(length / day)  # Parts of a day would show its rhythm.
        last = max(self._ticks - length, start if unit == 1 else 0)
        if last not in self._edges:
            edges = [0, *reversed(range(last, 0, -length)[: _TREND_POINTS - 1]), self._ticks]
            if self._calendar:
                ends = [self._calendar.start(self._view.block_of(edge)) for edge in edges[1:]]
            else:
                ends = (course[3, edges[1:]] - course[3, -1]).astype(np.int64).tolist()
            held = np.flatnonzero(np.diff(course[3, edges])).tolist()  # The others had no basket.
            kept = np.array([0, *(edges[place + 1] for place in held)])
            self._edges[last] = kept, [ends[place] for place in held]
        kept, ends = self._edges[last]
        known = (None if level < 0 else level for level in levels(course, kept).tolist())
        return list(zip(ends, known, strict=True))

    def _time(self, tick: int) -> str | None:
        return iso_time(self._calendar.start(self._view.block_of(tick))) if self._calendar else None


def _level(period: Period) -> float | None:
    count, left, right, baskets = period
    return count * baskets / (left * right) if left * right else None


def _finite(number: float) -> float | None:
    return number if math.isfinite(number) else None
