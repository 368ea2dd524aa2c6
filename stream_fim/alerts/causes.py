"""One cause, one alert: a shift is an echo if it is gone from the baskets without the cause."""

import math
from collections.abc import Iterable
from itertools import chain, compress

import numpy as np

from stream_fim.alerts.evidence import ratio_of, score
from stream_fim.alerts.history import History
from stream_fim.alerts.ledger import Alert
from stream_fim.alerts.patterns import Shift
from stream_fim.baskets.catalogue import Catalogue
from stream_fim.events.types import Items
from stream_fim.mining.table import ItemsetTable
from stream_fim.native.arrays import Flags, Ragged

_OWN_SCORE = 3.5
_OWN_PART = 0.75


class Causes:
    """The open alerts, and then the shifts of one slide that are found to need their own."""

    def __init__(
        self, alerts: Iterable[Alert], table: ItemsetTable, threshold: int, catalogue: Catalogue
    ) -> None:
        self._table = table
        self._threshold = threshold
        self._catalogue = catalogue
        self._numbers: dict[str, int] = {}
        self._products: dict[str, int] = {}
        self._lifts: list[Alert | Shift] = []
        for alert in alerts:
            self._add(alert)

    @property
    def products(self) -> Flags:
        """By number: the products with an alert, which speaks for all their lifts too."""
        flags = np.zeros(len(self._catalogue.names) + 1, np.bool_)
        flags[list(map(self._number, self._products))] = True
        return flags

    def cover(self, items: Items) -> bool:
        """Whether the itemset holds all the items of a cause, which then speaks for it."""
        held = set(items)
        if not self._products.keys().isdisjoint(held):
            return True
        return any(held.issuperset(lift.pattern.items) for lift in self._lifts)

    def without_echoes(self, shifts: list[Shift], history: History) -> list[Shift]:
        """Of shifts that come clearest first, those that no other shift accounts for."""
        products = [shift for shift in shifts if shift.pattern.is_product]
        lifts = [shift for shift in shifts if not shift.pattern.is_product]
        kept = []
        for shift in products + sorted(lifts, key=lambda lift: len(lift.pattern.items)):
            items = shift.pattern.items
            if self.cover(items) or (shift.moved and shift.moved in [c.moved for c in self._lifts]):
                continue
            near = self._near(shift, lifts)
            rests = [rest for other in near if (rest := tuple(i for i in other if i not in items))]
            if not rests or not _gone_without(rests, shift, history):
                self._add(shift)
                kept.append(shift)
        return kept

    def _number(self, item: str) -> int:
        """An item that has been forgotten gets a number that no other has."""
        if item not in self._numbers:
            number = self._catalogue.find(item)
            self._numbers[item] = number if number >= 0 else len(self._catalogue.names)
        return self._numbers[item]

    def _add(self, cause: Alert | Shift) -> None:
        if cause.pattern.is_product:
            self._products[cause.pattern.items[0]] = cause.sign
        else:
            self._lifts.append(cause)

    def _near(self, shift: Shift, new_lifts: list[Shift]) -> list[Items]:
        """The causes that share an item with the shift, or that often sell with each of its items.

        A product's own new lifts count too: what it gains beside one partner is that pair's news.
        It can only be dragged the way that its cause moves.
        """
        held, products, lifts = set(shift.pattern.items), list(self._products), self._lifts
        if shift.pattern.is_product:
            products = [other for other in products if self._products[other] == shift.sign]
            lifts = lifts + [lift for lift in new_lifts if held.issubset(lift.pattern.items)]
            lifts = [lift for lift in lifts if lift.sign == shift.sign]
        itemsets = [lift.pattern.items for lift in lifts]
        partners = list(chain(products, *itemsets))
        for item in held:
            partners = self._partners(item, partners)
        sold_with = set(partners)
        near = [other for other in itemsets if held.intersection(other) or sold_with >= set(other)]
        return near + [(other,) for other in products if other in sold_with]

    def _partners(self, item: str, others: list[str]) -> list[str]:
        pairs = np.full((len(others), 2), self._number(item), np.int32)
        pairs[:, 1] = list(map(self._number, others))
        rows = self._table.find(Ragged(2 * np.arange(len(others) + 1), pairs.ravel()))
        frequent = (rows > 0) & (self._table.counts[rows] >= self._threshold)
        return list(compress(others, frequent.tolist()))


def _gone_without(causes: list[Items], shift: Shift, history: History) -> bool:
    """Whether, in the baskets without one of those itemsets, the shift is unclear and smaller."""
    whole = _size(ratio_of(*history.compared(shift.series, shift.pool)))
    for inside in history.series([shift.pattern.counted_with(cause) for cause in causes]):
        now, before = history.compared(shift.series - inside, shift.pool)
        clear = shift.sign * score(now, before, 1.0) / math.sqrt(shift.dispersion) >= _OWN_SCORE
        if not clear and _size(ratio_of(now, before)) / whole < _OWN_PART:
            return True
    return False


def _size(ratio: float) -> float:
    """From -1 for a stop to 1 for a start."""
    return 0.0 if math.isnan(ratio) else 1 - 2 / (ratio + 1)
