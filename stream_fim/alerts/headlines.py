"""An alert in a sentence."""

from stream_fim.events.types import Alert, ItemAlert, Items, LiftAlert

_NEAR = 1.1
_FROM_NOTHING = 50
"""Past this ratio, what was sold before is too little to be a yardstick."""


def headline(event: Alert, ratio: float | None = None) -> str:
    """For an alert that has reverted, give the `ratio` to the usual while it lasted."""
    outcome = getattr(event, "outcome", None)
    is_over = outcome == "reverted"
    if not event.now.baskets:
        return f"There are no baskets in which to follow {_named(event, event.items)}"
    if ratio is None:
        ratio = _ratio_now(event)
    is_new = event.before.count == 0 or ratio is None
    if isinstance(event, ItemAlert):
        said = _of_sales(event, ratio or 0.0, is_new, is_over)
        if event.products and not outcome:
            said += f", led by {' and '.join(_named(event, (p,)) for p in event.products[:2])}"
    else:
        said = _of_pair(event, ratio or 0.0, is_new, is_over)
    return f"{said}, and that has lasted" if outcome == "new_normal" else said


def _ratio_now(event: Alert) -> float | None:
    """1 if chance could account for the difference, as it could for a slow seller's quiet day."""
    if not event.expected:
        return event.ratio
    is_chance = (event.now.count - event.expected) ** 2 < 4 * event.expected
    return 1.0 if is_chance else event.now.count / event.expected


def _of_sales(event: ItemAlert, ratio: float, is_new: bool, is_over: bool) -> str:
    if event.products:
        level, _, name = event.item.partition(":")
        sales = f"Sales of {name} ({level})"
    else:
        sales = f"Sales of {event.names.get(event.item, event.item) if event.names else event.item}"
    if is_new and is_over:
        return f"{sales} started, and have stopped again"
    if is_new:
        return f"{sales} have started" if event.now.count else f"{sales} started, and have paused"
    if not ratio:
        return f"{sales} stopped, and are back to normal" if is_over else f"{sales} have stopped"
    how = _compared(ratio, "as high as", "higher than", "lower than")
    return f"{sales} were {how}, and are back to normal" if is_over else f"{sales} are {how}"


def _of_pair(event: LiftAlert, ratio: float, is_new: bool, is_over: bool) -> str:
    pair = f"{_named(event, event.antecedent)} and {_named(event, event.consequent)}"
    how = _compared(ratio, "as often as", "more often than", "less often than")
    if is_over:
        if is_new:
            return f"{pair} started to sell together, and no longer do"
        past = f"sold together {how}" if ratio else "stopped selling together"
        return f"{pair} {past}, and are back to normal"
    if is_new and event.now.count:
        return f"{pair} have started to sell together"
    return (
        f"{pair} sell together {how}" if ratio and not is_new else f"{pair} no longer sell together"
    )


def _compared(ratio: float, as_much: str, more: str, less: str) -> str:
    if ratio >= _FROM_NOTHING:
        return f"over {_FROM_NOTHING} times {as_much} usual"
    if ratio >= 2:
        return f"{ratio:.1f} times {as_much} usual"
    if 1 / _NEAR < ratio < _NEAR:
        return f"about {as_much} usual"
    return f"{min(abs(ratio - 1), 0.99):.0%} {more if ratio > 1 else less} usual"


def _named(event: Alert, items: Items) -> str:
    names = event.names or {}
    return " + ".join(names.get(item, item) for item in items)
