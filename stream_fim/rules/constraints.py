"""Constraints on items and lengths, as the parts that each row of a table may play."""

import numpy as np

from stream_fim.baskets.catalogue import Catalogue
from stream_fim.mining.table import ItemsetTable
from stream_fim.native.arrays import Ints, Ragged
from stream_fim.native.jit import kernel
from stream_fim.rules.splits import ANTECEDENT, CONSEQUENT, ITEMSET, UNCONSTRAINED
from stream_fim.settings.patterns import PatternSettings


class Constraints:
    def __init__(self, settings: PatternSettings, catalogue: Catalogue) -> None:
        self._catalogue, self._least_length = catalogue, settings.min_length
        self._anywhere = settings.require
        self._left = settings.require_antecedent
        self._right = settings.require_consequent

    def itemsets(self, table: ItemsetTable, rows: Ints) -> Ints:
        """Those of the rows that may be shown."""
        if self._least_length <= 1 and not self._anywhere:
            return rows
        return rows[self._holding(table, self._anywhere, self._least_length)[rows] > 0]

    def roles(self, table: ItemsetTable) -> Ints:
        """By row, a bit for each part that it may play in a rule."""
        everywhere = self._anywhere + self._left + self._right
        if self._least_length <= 2 and not everywhere:
            return UNCONSTRAINED
        return (
            ITEMSET * self._holding(table, everywhere, self._least_length)
            | ANTECEDENT * self._holding(table, self._left)
            | CONSEQUENT * self._holding(table, self._right)
        )

    def allow_pairs(self, antecedents: Ints, consequents: Ints) -> Ints:
        """The places of the rules that may be shown, among rules of one item number a side."""
        allowed = np.full(len(antecedents), self._least_length <= 2)
        for item in self._numbers(self._anywhere):
            allowed &= (antecedents == item) | (consequents == item)
        for side, names in (antecedents, self._left), (consequents, self._right):
            for item in self._numbers(names):
                allowed &= side == item
        return np.flatnonzero(allowed)

    def _numbers(self, names: tuple[str, ...]) -> Ints:
        """Looked up each time, because an item's number changes when it leaves and comes back."""
        return np.array(list({self._catalogue.find(name) for name in names}), np.int64)

    def _holding(self, table: ItemsetTable, names: tuple[str, ...], least_length: int = 0) -> Ints:
        return _holding(table.itemsets, self._numbers(names), min(least_length, 1 << 30))


@kernel
def _holding(itemsets: Ragged, items: Ints, least_length: int) -> Ints:
    """1 for each itemset of at least that length that has all the items, and 0 for the others."""
    holding = np.empty(len(itemsets.offsets) - 1, np.uint8)
    for row in range(len(holding)):
        start, stop, found = itemsets.offsets[row], itemsets.offsets[row + 1], 0
        for item in items:
            for place in range(start, stop):
                found += itemsets.values[place] == item
        holding[row] = (found == len(items)) & (stop - start >= least_length)
    return holding
