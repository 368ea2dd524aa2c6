"""One cause, one alert: a shift is an echo if it is gone from the baskets without the cause."""

import math
from collections.abc import Callable
from typing import NamedTuple

from stream_fim.alerts.evidence import ratio_of, score
from stream_fim.alerts.history import History
from stream_fim.alerts.patterns import Pattern
from stream_fim.alerts.shifts import Shift
from stream_fim.events.types import Items

_OWN_SCORE = 3.5
_OWN_PART = 0.75


class Cause(NamedTuple):
    pattern: Pattern
    sign: int


def covered(items: Items, causes: list[Cause]) -> bool:
    """Whether the itemset holds all the items of one of the causes, which then speaks for it.

    A lift does not speak for one of its products, so the stock-out of a promoted one is reported.
    """
    return any(map(set(items).issuperset, (cause.pattern.items for cause in causes)))


def without_echoes(
    history: History,
    shifts: list[Shift],
    known: list[Cause],
    sell_together: Callable[[str, str], bool],
) -> list[Shift]:
    """The shifts that need an alert of their own, beside the `known` ones. Clearest come first."""

    def is_echo(shift: Shift, causes: list[Cause]) -> bool:
        items = shift.pattern.items
        if shift.pattern.is_product:
            near = [
                cause.pattern.items
                for cause in causes
                if cause.sign == shift.sign
                and all(sell_together(items[0], other) for other in cause.pattern.items)
            ]
        else:
            near = [c.pattern.items for c in causes if not set(items).isdisjoint(c.pattern.items)]
        others = [tuple(item for item in cause if item not in items) for cause in near]
        return _gone_without(history, shift, [rest for rest in others if rest])

    lifts = [shift for shift in shifts if not shift.pattern.is_product]
    causes, kept = list(known), []
    for shift in shifts:
        if shift.pattern.is_product:
            # What it gained or lost beside one partner only is that pair's news.
            item = shift.pattern.items[0]
            own = [Cause(lift.pattern, lift.sign) for lift in lifts if item in lift.pattern.items]
            if not is_echo(shift, causes + own):
                causes.append(Cause(shift.pattern, shift.sign))
                kept.append(shift)
    for shift in sorted(lifts, key=lambda lift: len(lift.pattern.items)):
        if not covered(shift.pattern.items, causes) and not is_echo(shift, causes):
            causes.append(Cause(shift.pattern, shift.sign))
            kept.append(shift)
    return kept


def _gone_without(history: History, shift: Shift, causes: list[Items]) -> bool:
    """Whether, in the baskets without one of those itemsets, the shift is unclear and smaller."""
    if not causes:
        return False
    whole = _size(ratio_of(*history.compared(shift.series, shift.pool)))
    for inside in history.series([shift.pattern] * len(causes), causes):
        now, before = history.compared(shift.series - inside, shift.pool)
        clear = shift.sign * score(now, before, 1.0) / math.sqrt(shift.dispersion) >= _OWN_SCORE
        if not clear and _size(ratio_of(now, before)) / whole < _OWN_PART:
            return True
    return False


def _size(ratio: float) -> float:
    """From -1 for a stop to 1 for a start."""
    return 0.0 if math.isnan(ratio) else 1 - 2 / (ratio + 1)
