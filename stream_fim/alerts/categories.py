"""A category that moves is one alert, and a product that moves is not its category's news."""

import numpy as np

from stream_fim.alerts.confirm import Shift
from stream_fim.alerts.ledger import Ledger
from stream_fim.alerts.view import View
from stream_fim.events.types import Items

_ONE_PART = 0.6
"""A category's change is that of one product, or of one narrower category, that has this much."""
_MOST_BEHIND = 10
_OWN_RATIO = 3


def products_behind(view: View, shift: Shift, ledger: Ledger) -> Items:
    """Those that moved a category, most first. Empty if one part of it is the real news."""
    members, parts = view.subjects.members(shift.code)
    now = view.sold(slice(shift.began, None)).astype(np.int64)
    before = view.sold(np.flatnonzero(ledger.pool(view, shift.items, shift.began))).astype(np.int64)
    # Whole numbers, so that their sums do not depend on the order of the products.
    gains = shift.sign * (now[members] * before[0] - before[members] * now[0])
    by_part = np.zeros_like(now)
    np.add.at(by_part, parts, gains)
    if by_part.max() >= _ONE_PART * gains.sum():
        return ()
    names = map(view.subjects.name, members[gains > 0].tolist())
    ranked = sorted(zip((-gains[gains > 0]).tolist(), names, strict=True))
    return tuple(name for _, name in ranked[:_MOST_BEHIND])


def is_covered(shift: Shift, categories: Items, ledger: Ledger) -> bool:
    """Whether an alert about one of its categories says as much already."""
    for alert in ledger.about(categories):
        told = alert.latest or alert.event
        gain = (told.now.count + 0.5) / ((told.expected or 0) + 0.5)
        if alert.sign == shift.sign and (shift.gain / gain) ** shift.sign < _OWN_RATIO:
            return True
    return False
