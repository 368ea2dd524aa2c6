"""What a window's baskets say about chance: their sizes, and how often each item sells.

Any two products meet in large baskets. Were items dealt at random into baskets of sizes s, a pair
would be in ``n(A) n(B) Σs(s-1) / (Σs)²`` of them. A giant basket, such as a wholesaler's stock
order, holds nearly every pair. So it is in every published count, but it is no evidence.
"""

from collections.abc import Sequence
from math import perm

import numpy as np

from stream_fim.baskets.catalogue import Catalogue
from stream_fim.baskets.hierarchy import ATTRIBUTE, PRODUCT
from stream_fim.mining.table import ItemsetTable
from stream_fim.native.arrays import Flags, Floats, Ints, Ragged, grown
from stream_fim.native.jit import kernel, step
from stream_fim.rules.findings.counters import counts_in
from stream_fim.settings.patterns import LONGEST_FINDING

MOST_PRODUCTS = 100
"""In an ordinary basket. One with more is a giant."""
_ARRANGEMENTS = np.array(
    [[perm(size, k) for size in range(MOST_PRODUCTS + 1)] for k in range(LONGEST_FINDING + 1)],
    np.float64,
)
_NO_ATTRIBUTES = np.zeros(0, np.bool_)


class Evidence:
    """
    >>> from stream_fim.settings.patterns import PatternSettings
    >>> evidence = Evidence(Catalogue(PatternSettings()))
    >>> evidence.add(0, Ragged.of([[0, 1], list(range(101))])).tolist()
    [[0, 1], []]
    >>> evidence.sales[:3].tolist(), evidence.ordinary_sales[:3].tolist()
    ([2, 2, 1], [1, 1, 0])
    """

    def __init__(self, catalogue: Catalogue) -> None:
        self.baskets = 0
        self.giants: dict[int, Ragged] = {}
        """By block."""
        self.sales: Ints = np.zeros(0, np.int64)
        """By item number: the baskets that hold it."""
        self.ordinary_sales: Ints = np.zeros(0, np.int64)
        self._by_size = np.zeros(MOST_PRODUCTS + 1, np.int64)
        self._giant_baskets, self._catalogue = 0, catalogue

    @property
    def ordinary_baskets(self) -> int:
        return self.baskets - self._giant_baskets

    @property
    def crowding(self) -> Floats:
        """By k: chance puts an item with a set of k products in ``n(set) n(item)`` times this."""
        return _crowding(_ARRANGEMENTS, self._by_size)

    @property
    def attributes(self) -> Flags:
        """By item number, or empty. An attribute is no more likely in a large basket."""
        if not self._catalogue.settings.binnings:
            return _NO_ATTRIBUTES
        return np.asarray(self._catalogue.dimensions.levels == ATTRIBUTE)

    def add(self, block: int, baskets: Ragged) -> Ragged:
        """Returns the baskets with the giants among them emptied."""
        sizes = self._sizes(baskets)
        items, largest = _highest(baskets.values, sizes)
        if items >= len(self.sales):
            self.sales = grown(self.sales, items + 1)
            self.ordinary_sales = grown(self.ordinary_sales, items + 1)
        if largest > MOST_PRODUCTS:
            is_giant = sizes > MOST_PRODUCTS
            giants = baskets.take(np.flatnonzero(is_giant))
            self._count_giants(giants, 1)
            earlier = [self.giants[block]] if block in self.giants else []
            self.giants[block] = Ragged.concat([*earlier, giants])
            baskets, sizes = self.without_giants(baskets), sizes * ~is_giant
        self._count(baskets, sizes, 1)
        return baskets

    def remove(self, block: int, ordinary: Ragged) -> None:
        """Drop a block, given all that `add` returned for it."""
        self._count(ordinary, self._sizes(ordinary), -1)
        if block in self.giants:
            self._count_giants(self.giants.pop(block), -1)

    def without_giants(self, baskets: Ragged) -> Ragged:
        return baskets.where((self._sizes(baskets) <= MOST_PRODUCTS).repeat(baskets.lengths))

    def giant_counts(self, itemsets: Ragged) -> Ints:
        """How many giants hold each of the itemsets, none of which may be empty."""
        return counts_in(self.giants.values(), itemsets, self.sales)

    def estimates(self, table: ItemsetTable, *rules: Ints) -> dict[str, Floats]:
        """For `ItemsetTable.estimate`, in a table that counts all the baskets."""
        counts = [table.counts[r] - self.giant_counts(table.itemsets.take(r)) for r in rules]
        return self.estimates_from(counts, table.itemsets, *rules[1:])

    def estimates_from(
        self, counts: Sequence[Ints], itemsets: Ragged, antecedents: Ints, consequents: Ints
    ) -> dict[str, Floats]:
        """`excess`, and with amounts `value`, from rules' three counts in the ordinary baskets."""
        both, left, right = counts
        alone, crowding = self.crowding[:2]
        if len(attributes := self.attributes):
            products = np.add.reduceat(~attributes[itemsets.values], itemsets.offsets[1:-1])
            have_products = (products[antecedents - 1] > 0) & (products[consequents - 1] > 0)
            crowding = np.where(have_products, crowding, alone)
        excess = both - np.multiply(left, right, dtype=np.float64) * crowding
        estimates = {"excess": excess}
        if (spending := self._catalogue.spending).is_known:
            estimates["value"] = excess * spending.on_itemsets(itemsets, consequents)
        return {name: figures.round(2) for name, figures in estimates.items()}

    def _sizes(self, baskets: Ragged) -> Ints:
        if not self._catalogue.settings.prefixes:
            return baskets.lengths
        return baskets.where(self._catalogue.dimensions.levels[baskets.values] == PRODUCT).lengths

    def _count(self, baskets: Ragged, sizes: Ints, sign: int) -> None:
        self.baskets += sign * len(sizes)
        _tally(baskets.values, sizes, sign, self._by_size, self.sales, self.ordinary_sales)

    def _count_giants(self, giants: Ragged, sign: int) -> None:
        self._by_size[0] -= sign * giants.size  # `_count` takes each for an empty basket.
        self._giant_baskets += sign * giants.size
        np.add.at(self.sales, giants.values, sign)


@kernel
def _crowding(arrangements: Floats, by_size: Ints) -> Floats:
    sums, crowding = np.zeros(len(arrangements)), np.empty(len(arrangements) - 1)
    for k in range(len(sums)):
        for size in range(len(by_size)):
            sums[k] += arrangements[k, size] * by_size[size]
    for k in range(len(crowding)):
        crowding[k] = sums[k + 1] / max(sums[k] * sums[1], 1)
    return crowding


@step
def _highest(items: Ints, sizes: Ints) -> tuple[int, int]:
    item = size = 0
    for place in range(len(items)):
        item = max(item, items[place])
    for place in range(len(sizes)):
        size = max(size, sizes[place])
    return item, size


@step
def _tally(items: Ints, sizes: Ints, sign: int, by_size: Ints, sales: Ints, ordinary: Ints) -> None:
    for size in sizes:
        by_size[size] += sign
    for item in items:
        sales[item] += sign
        ordinary[item] += sign
