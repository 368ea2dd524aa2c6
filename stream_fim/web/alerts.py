"""Alerts from their shift to their end, and each one in plain words."""

from dataclasses import dataclass
from typing import Any

import msgspec

from stream_fim.events.types import ItemAlert, Items, ItemSettled, LiftAlert, LiftSettled

ShiftEvent = LiftAlert | ItemAlert
MAX_SETTLED = 500


@dataclass
class ServedAlert:
    shift: ShiftEvent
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
        self.open: dict[str, ServedAlert] = {}
        self.settled: dict[str, ServedAlert] = {}

    def apply(self, event: ShiftEvent) -> None:
        if isinstance(event, LiftSettled | ItemSettled):
            alert = self.open.pop(event.shift_id, None) or self.settled.get(event.shift_id)
            self.settled[event.shift_id] = ServedAlert(alert.shift if alert else event, event)
            if len(self.settled) > MAX_SETTLED:
                del self.settled[next(iter(self.settled))]
        elif event.id not in self.settled:
            self.open[event.id] = ServedAlert(event)


def in_words(shift: ShiftEvent) -> tuple[str, str]:
    """A headline, and a sentence or two with the numbers."""
    latest = f"{shift.now.count:,} of the latest {shift.now.baskets:,} baskets"
    if isinstance(shift, ItemAlert):
        usual = shift.support_before * shift.now.baskets
        earlier = f"{usual:,.0f} at the earlier rate" if shift.before.count else "none before"
        return _item_headline(shift), f"In {latest}, against {earlier}."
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
    return _lift_headline(shift), f"{detail}."


def _item_headline(shift: ItemAlert) -> str:
    sales = f"Sales of {_named(shift, (shift.item,))}"
    if shift.before.count == 0:
        return f"{sales} have started"
    if shift.now.count == 0:
        return f"{sales} have stopped"
    return f"{sales} are {_compared(shift, 'as high', 'higher', 'lower')}"


def _lift_headline(shift: LiftAlert) -> str:
    pair = f"{_named(shift, shift.antecedent)} and {_named(shift, shift.consequent)}"
    if shift.before.count == 0:
        return f"{pair} have started to sell together"
    if shift.now.count == 0:
        return f"{pair} no longer sell together"
    if shift.moved == "joint":
        return f"{pair} sell together {_compared(shift, 'as often', 'more often', 'less often')}"
    return f"The link between {pair} is {_compared(shift, 'as strong', 'stronger', 'weaker')}"


def _compared(shift: ShiftEvent, as_much: str, more: str, less: str) -> str:
    if shift.ratio is not None and shift.ratio >= 2:
        return f"{shift.ratio:.1f} times {as_much}"
    amount = "much" if shift.ratio is None else f"{min(abs(shift.ratio - 1), 0.99):.0%}"
    return f"{amount} {more if shift.direction == 'up' else less}"


def _named(shift: ShiftEvent, items: Items) -> str:
    names = shift.names or {}
    return " + ".join(names.get(item, item) for item in items)
