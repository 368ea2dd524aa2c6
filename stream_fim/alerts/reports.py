"""Alerts as events, made from the figures that kernels have worked out."""

import math
from typing import Any, TypeVar

import numpy as np
from msgspec import UNSET

from stream_fim.alerts.confirm import Shift
from stream_fim.alerts.evidence import mover
from stream_fim.alerts.figures import Figures
from stream_fim.alerts.headlines import headline
from stream_fim.alerts.view import View
from stream_fim.events import types
from stream_fim.events.stamp import Stamp
from stream_fim.events.types import Impact, ItemCounts, Items, PeriodCounts, Shifted, iso_time
from stream_fim.native.arrays import Ints

_Alert = TypeVar("_Alert", bound=types.Alert)


class Reporter:
    """Makes an event from each row of `figures`, given the pattern of each."""

    def __init__(self, view: View, stamp: Stamp, figures: Figures, patterns: Ints) -> None:
        self._view = view
        self._stamp = stamp
        self._rows = figures.rows[: len(patterns)].tolist()
        size, made = self._rows[-1][6:8]
        ends, levels = figures.ends[:made].tolist(), figures.levels[:made].tolist()
        points = np.fromiter(zip(ends, levels, strict=True), object, made)
        self._points = points.take(figures.trends[:size]).tolist()
        self._spent = view.subjects.spent(patterns, view.series.tallies.sold.totals)

    def shifted(self, shift: Shift, products: Items) -> Shifted:
        """Given the products behind it, if it is about a category. It has no incident yet."""
        subjects, items, place = self._view.subjects, shift.items, shift.place
        fields: dict[str, Any] = {
            "direction": "up" if shift.sign > 0 else "down",
            "began": self._time(shift.began),
            "names": subjects.descriptions(items + products) or UNSET,
            "categories": subjects.categories_by_item(items) or UNSET,
        }
        if not shift.other:
            fields["item"], fields["products"] = items[0], products or UNSET
            fields["before"] = ItemCounts(shift.both, shift.baskets)
            fields["support_before"] = shift.both / shift.baskets
            return self._event(types.ItemShifted, place, fields)
        count, left, right, baskets = before = shift.both, shift.left, shift.right, shift.baskets
        fields["antecedent"], fields["consequent"] = items[:1], items[1:]
        fields["before"] = PeriodCounts(*before)
        fields["lift_before"] = count * baskets / (left * right) if left * right else None
        fields["moved"] = ("joint", "antecedent", "consequent")[mover(self._rows[place], before)]
        return self._event(types.LiftShifted, place, fields)

    def updated(self, place: int, shifted: Shifted) -> types.Updated:
        kind = types.ItemUpdated if type(shifted) is types.ItemShifted else types.LiftUpdated
        return self._event(kind, place, _kept(shifted))  # type: ignore[return-value]

    def settled(self, place: int, shifted: Shifted, end: int | None, ratio: float) -> types.Settled:
        """It has reverted, from that `ratio` to the usual, if it has an `end`."""
        kind = types.ItemSettled if type(shifted) is types.ItemShifted else types.LiftSettled
        fields, lasted = _kept(shifted), None
        if end is None:
            fields["outcome"] = "new_normal"
        else:
            fields["outcome"], fields["ended"] = "reverted", self._time(end)
            lasted = shifted.ratio if math.isnan(ratio) else ratio
        return self._event(kind, place, fields, lasted)  # type: ignore[return-value]

    def _event(
        self, kind: type[_Alert], place: int, fields: dict[str, Any], lasted: float | None = None
    ) -> _Alert:
        (
            count, left, right, baskets, fields["began_baskets_ago"], first, last, _,
            level, ratio, low, high, fields["p_value"], fields["expected"], gained,
        ) = self._rows[place]  # fmt: skip
        stamp, trend, spent = self._stamp, self._points[first:last], self._spent[place]
        fields["ratio"] = ratio if ratio < math.inf else None
        fields["ratio_interval"] = low, high if high < math.inf else None
        fields["impact"] = Impact(
            round(gained), round(gained * spent, 2) if spent == spent else UNSET
        )
        if "item" in fields:
            fields["now"], fields["trend"] = ItemCounts(count, baskets), trend
            fields["support_now"] = level if baskets else 0.0
        else:
            fields["now"] = PeriodCounts(count, left, right, baskets)
            fields["trend"] = [(end, None if math.isnan(lift) else lift) for end, lift in trend]
            fields["lift_now"] = None if math.isnan(level) else level
        event = kind(stamp.next_id(kind), stamp.scope, stamp.seq, stamp.time, **fields)
        event.headline = headline(event, lasted)
        return event

    def _time(self, tick: int) -> str | None:
        times = self._view.times
        return iso_time(times.item(tick)) if len(times) else None


def _kept(shifted: Shifted) -> dict[str, Any]:
    """What an alert's later events take over from its first."""
    fields: dict[str, Any] = {
        "direction": shifted.direction,
        "began": shifted.began,
        "names": shifted.names,
        "categories": shifted.categories,
        "incident": shifted.incident,
        "shift_id": shifted.id,
        "before": shifted.before,
    }
    if isinstance(shifted, types.ItemShifted):
        fields["item"], fields["products"] = shifted.item, shifted.products
        fields["support_before"] = shifted.support_before
    else:
        fields["antecedent"], fields["consequent"] = shifted.antecedent, shifted.consequent
        fields["lift_before"], fields["moved"] = shifted.lift_before, shifted.moved
    return fields
