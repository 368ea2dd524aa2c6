"""Alerts from their shift to their end, and each one in plain words."""

from dataclasses import dataclass
from typing import Any

import msgspec

from stream_fim.events.types import ItemAlert, Items, ItemSettled, LiftAlert, LiftSettled

Shift = LiftAlert | ItemAlert
MAX_SETTLED = 500


@dataclass
class Alert:
    shift: Shift
    """The event that raised it or, if the topic no longer holds that, the one that ended it."""
    end: LiftSettled | ItemSettled | None = None

    @property
    def items(self) -> Items:
        shift = self.shift
        return (
            (shift.item,) if isinstance(shift, ItemAlert) else shift.antecedent + shift.consequent
        )

    def record(self) -> dict[str, Any]:
        headline, detail = in_words(self.shift)
        return {
            **msgspec.to_builtins(self.shift),
            "headline": headline,
            "detail": detail,
            "status": self.end.outcome if self.end else "open",
            "settled_time": self.end.time if self.end else None,
        }


class Alerts:
    """One scope's open alerts and its latest settled ones, by the id of the shift."""

    def __init__(self) -> None:
        self.open: dict[str, Alert] = {}
        self.settled: dict[str, Alert] = {}

    def apply(self, event: Shift) -> None:
        if isinstance(event, LiftSettled | ItemSettled):
            alert = self.open.pop(event.shift_id, None) or self.settled.get(event.shift_id)
            self.settled[event.shift_id] = Alert(alert.shift if alert else event, event)
            if len(self.settled) > MAX_SETTLED:
                del self.settled[next(iter(self.settled))]
        elif event.id not in self.settled:
            self.open[event.id] = Alert(event)


def in_words(shift: Shift) -> tuple[str, str]:
    """A headline, and a sentence or two with the numbers."""
    latest = f"{shift.now.count:,} of the latest {shift.now.baskets:,} baskets"
    if isinstance(shift, ItemAlert):
        usual = shift.support_before * shift.now.baskets
        if shift.before.count == 0:
            change = "have started"
        elif shift.now.count == 0:
            change = "have stopped"
        else:
            change = "are " + _change(shift, "{} times what they were", "{way} {}")
        headline = f"Sales of {_named(shift, (shift.item,))} {change}"
        return headline, f"In {latest}, against {usual:,.0f} at the earlier rate."

    left, right = _named(shift, shift.antecedent), _named(shift, shift.consequent)
    if shift.before.count == 0:
        change = "have started to sell together"
    elif shift.now.count == 0:
        change = "no longer sell together"
    else:
        change = "sell together " + _change(shift, "{} times as readily", "{} {more} readily")
    detail = f"Together in {latest}"
    if shift.lift_before is not None and shift.lift_now is not None:
        by_chance = shift.now.antecedent_count * shift.now.consequent_count / shift.now.baskets
        detail += (
            f", where earlier habits would give {shift.lift_before * by_chance:,.0f}."
            f" Lift went from {shift.lift_before:.1f} to {shift.lift_now:.1f}"
        )
    if shift.moved != "joint":
        mover = left if shift.moved == "antecedent" else right
        detail += f". What changed most is how often {mover} sold"
    return f"{left} and {right} {change}", f"{detail}."


def _change(shift: Shift, large: str, small: str) -> str:
    way, more = ("up", "more") if shift.direction == "up" else ("down", "less")
    if shift.ratio is not None and shift.ratio >= 2:
        return large.format(f"{shift.ratio:.1f}")
    share = "far" if shift.ratio is None else f"{abs(shift.ratio - 1):.0%}"
    return small.format(share, way=way, more=more)


def _named(shift: Shift, items: Items) -> str:
    names = shift.names or {}
    return " + ".join(names.get(item, item) for item in items)
