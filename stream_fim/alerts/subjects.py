"""What alerts can be about, as codes: 0 for any basket, then the categories, then the products."""

import math
from itertools import starmap

import numpy as np
from xxhash import xxh3_64_intdigest

from stream_fim.baskets.catalogue import Catalogue
from stream_fim.events.types import Items
from stream_fim.native.arrays import Flags, Ints

Codes = tuple[int, ...]
UNKNOWN, FIRST_CATEGORY = 1, 2
"""An item that has left the window is unknown, and is in no basket."""
_NO_CATEGORIES = np.zeros((0, 0), np.int32)


def key_of(folded: str) -> int:
    """The hash that the catalogue has for a product, as a signed number. Categories get one too."""
    key = xxh3_64_intdigest(folded.encode())
    return key - (key >> 63 << 64)


class Subjects:
    """Categories are those of the product table. A taxonomy's are for mining, and not watched."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._table = catalogue.settings.categories if catalogue.has_categories else None
        self.first = FIRST_CATEGORY + (len(self._table.labels) if self._table else 0)
        """The code of item number 0."""

    @property
    def size(self) -> int:
        return self.first + self._catalogue.size

    @property
    def sweeps(self) -> int:
        """It changes when codes are set free for other products."""
        return self._catalogue.sweeps

    @property
    def coding(self) -> tuple[int, Flags, Ints]:
        """`first` and, by item number, whether it is a product and its categories in the table."""
        categories = self._catalogue.category_codes() if self._table else _NO_CATEGORIES
        return self.first, self._catalogue.products, categories

    def code(self, name: str) -> int:
        number = self._catalogue.find(name)
        if number >= 0 and self._catalogue.products[number]:
            return self.first + number
        if self._table and name in self._table.codes:
            return FIRST_CATEGORY + self._table.codes[name]
        return UNKNOWN

    def name(self, code: int) -> str:
        if self._table and code < self.first:
            return self._table.labels[code - FIRST_CATEGORY]
        return str(self._catalogue.names[code - self.first])

    def names(self, code: int, other: int) -> Items:
        return (self.name(code), self.name(other)) if other else (self.name(code),)

    def keys(self, codes: Ints) -> Ints:
        """A row for each two codes: their keys, and then those of their categories. 0 is none."""
        if not self._table:
            return self._catalogue.keys.view(np.int64).take(codes - self.first) * (codes > 0)
        rows = []
        for items in starmap(self.names, codes.tolist()):
            names = map(self._catalogue.fold, items + self.categories(items))
            rows.append(keys := list(map(key_of, names)))
            keys[1:1] = [0] * (2 - len(items))
        width = max(map(len, rows))
        return np.array([row + [0] * (width - len(row)) for row in rows], np.int64)

    def descriptions(self, items: Items) -> dict[str, str]:
        known = self._catalogue.descriptions
        return {item: known[item] for item in items if item in known} if known else {}

    def categories(self, items: Items) -> Items:
        """Those above any of the items."""
        return sum(map(self._catalogue.categories_of, items), ()) if self._table else ()

    def categories_by_item(self, items: Items) -> dict[str, Items]:
        if not self._table:
            return {}
        return {item: above for item in items if (above := self.categories((item,)))}

    def rank(self, code: int, other: int) -> int:
        """Wide categories sort first, and then narrow ones, products and pairs."""
        if self._table and code < self.first:
            return -self._table.level[self.name(code)]
        return 2 if other else 1

    def members(self, category: int) -> tuple[Ints, Ints]:
        """Its products, and for each the part that it is in: a narrower category, or itself."""
        _, products, above = self.coding
        items, columns = (above[: self._catalogue.size] == category - FIRST_CATEGORY).nonzero()
        items, columns = items[products[items]], columns[products[items]]
        narrower = FIRST_CATEGORY + above[items, columns - 1]
        return self.first + items, np.where(columns > 0, narrower, self.first + items)

    def spent(self, patterns: Ints, totals: Ints) -> list[float]:
        """What a basket that holds each product or category spends on it, or NaN.

        A pair's is that of its consequent, as a rule's value is.
        """
        spending = self._catalogue.spending
        if not spending.is_known:
            return [math.nan] * len(patterns)
        codes = [other or code for *_, code, other in patterns.tolist()]
        means: list[float] = spending.mean(np.array(codes) - self.first).tolist()
        for place, code in enumerate(codes):
            if FIRST_CATEGORY <= code < self.first and totals[code]:
                total = math.fsum(spending.total(self.members(code)[0] - self.first))
                means[place] = total / totals.item(code)
        return means
