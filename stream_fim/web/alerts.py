"""Alerts from their shift to their end, and each one in plain words."""

from dataclasses import dataclass
from typing import Any

import msgspec

from stream_fim.alerts.headlines import headline
from stream_fim.events.types import ItemAlert, Items, ItemSettled, LiftAlert, LiftSettled, Updated

ShiftEvent = LiftAlert | ItemAlert
MAX_SETTLED = 5000


@dataclass
class ServedAlert:
    shift: ShiftEvent
    """The event that raised it or, if the topic no longer holds that, the one that ended it."""
    end: LiftSettled | ItemSettled | None = None
    update: Updated | None = None

    @property
    def items(self) -> Items:
        return self.shift.items

    def record(self) -> dict[str, Any]:
        """The shifted event, with the latest figures of an open alert."""
        latest = self.update or self.shift
        first = {name: getattr(self.shift, name) for name in ("id", "type", "seq", "time")}
        said, detail = in_words(latest)
        return {
            **msgspec.to_builtins(latest) | first,
            "headline": self.end.headline or said if self.end else said,
            "detail": detail,
            "status": self.end.outcome if self.end else "open",
            "settled_time": self.end.time if self.end else None,
        }


class Alerts:
    """One scope's open alerts and its latest settled ones, by the id of the shift."""

    def __init__(self) -> None:
        self.open: dict[str, ServedAlert] = {}
        self.settled: dict[str, ServedAlert] = {}

    def apply(self, event: ShiftEvent) -> None:
        if isinstance(event, LiftSettled | ItemSettled):
            alert = self.open.pop(event.shift_id, None) or self.settled.get(event.shift_id)
            self.settled[event.shift_id] = ServedAlert(alert.shift if alert else event, event)
            if len(self.settled) > MAX_SETTLED:
                del self.settled[next(iter(self.settled))]
        elif isinstance(event, Updated):
            if event.shift_id in self.open:
                self.open[event.shift_id].update = event
        elif event.id not in self.settled:
            self.open[event.id] = ServedAlert(event)


def in_words(shift: ShiftEvent) -> tuple[str, str]:
    """A headline, and a sentence or two with the numbers."""
    latest = f"{shift.now.count:,} of the latest {shift.now.baskets:,} baskets"
    if isinstance(shift, ItemAlert):
        usual = shift.support_before * shift.now.baskets
        earlier = f"{usual:,.0f} at the earlier rate" if shift.before.count else "none before"
        return shift.headline or headline(shift), f"In {latest}, against {earlier}."
    detail = f"Together in {latest}"
    if shift.lift_before is not None and shift.lift_now is not None:
        by_chance = shift.now.antecedent_count * shift.now.consequent_count / shift.now.baskets
        detail += (
            f", where earlier habits would give {shift.lift_before * by_chance:,.0f}."
            f" Lift went from {shift.lift_before:.1f} to {shift.lift_now:.1f}"
        )
    if shift.moved != "joint":
        detail += (
            f". What changed most is how often {_named(shift, getattr(shift, shift.moved))} sold"
        )
    return shift.headline or headline(shift), f"{detail}."


def _named(shift: ShiftEvent, items: Items) -> str:
    names = shift.names or {}
    return " + ".join(names.get(item, item) for item in items)
