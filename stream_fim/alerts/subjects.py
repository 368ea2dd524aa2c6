"""What alerts can be about, as codes: 0 for any basket, then the categories, then the products."""

import math

import numpy as np

from stream_fim.baskets.catalogue import Catalogue
from stream_fim.events.types import Items
from stream_fim.native.arrays import Flags, Ints

Codes = tuple[int, ...]
UNKNOWN, FIRST_CATEGORY = 1, 2
"""An item that has left the window is unknown, and is in no basket."""
_NO_CATEGORIES = np.zeros((0, 0), np.int32)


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

    def descriptions(self, items: Items) -> dict[str, str]:
        known = self._catalogue.descriptions
        return {item: known[item] for item in items if item in known}

    def categories(self, items: Items) -> Items:
        """Those above any of the items."""
        above = map(self._catalogue.categories_of, items if self._table else ())
        return tuple(label for labels in above for label in labels)

    def categories_by_item(self, items: Items) -> dict[str, Items]:
        return {item: above for item in items if (above := self.categories((item,)))}

    def rank(self, codes: Codes) -> int:
        """Wide categories sort first, and then narrow ones, products and pairs."""
        if self._table and codes[0] < self.first:
            return -self._table.level[self.name(codes[0])]
        return len(codes)

    def members(self, category: int) -> tuple[Ints, Ints]:
        """Its products, and for each the part that it is in: a narrower category, or itself."""
        _, products, above = self.coding
        items, columns = (above[: self._catalogue.size] == category - FIRST_CATEGORY).nonzero()
        items, columns = items[products[items]], columns[products[items]]
        narrower = FIRST_CATEGORY + above[items, columns - 1]
        return self.first + items, np.where(columns > 0, narrower, self.first + items)

    def spent(self, item: str, totals: Ints) -> float | None:
        """What a basket that holds the product or category spends on it, if that is known."""
        spending = self._catalogue.spending
        if not spending.is_known or (code := self.code(item)) == UNKNOWN or not totals[code]:
            return None
        if code >= self.first:
            mean = float(spending.mean(np.array([code - self.first]))[0])
        else:
            mean = math.fsum(spending.total(self.members(code)[0] - self.first)) / int(totals[code])
        return None if math.isnan(mean) else mean
