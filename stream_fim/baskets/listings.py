"""What the product table says of one scope's items: their names and their categories."""

from collections.abc import Sequence

import numpy as np
from xxhash import xxh3_64_intdigest

from stream_fim.native.arrays import Ints, Words, grown
from stream_fim.settings.catalogue import CatalogueSettings
from stream_fim.settings.categories import Labels
from stream_fim.settings.values import fold


class Listings:
    """Look-ups in the tables, which all scopes share. An item is given as it is published."""

    def __init__(self, settings: CatalogueSettings, prefixes: tuple[str, ...]) -> None:
        self._table, self._categories = settings.products, settings.categories
        self._case_sensitive, self._prefixes = settings.case_sensitive, prefixes
        levels = self._categories.levels if self._categories else []
        self._level = levels.index(settings.level) + 1 if settings.level else 0
        width = self._categories.most_above if self._categories else 0
        self.codes: Ints = np.zeros((0, width), np.int32)
        """By item number: the codes of its categories, narrowest first, and then -1."""
        self.digests: Words = np.zeros(0, np.uint64)
        """By item number, given a product table: a hash of what it says, to notice an edit."""

    def enter(self, numbers: Sequence[int], items: Sequence[str]) -> dict[str, str]:
        """Note items that have been given those numbers. Returns the names that the table has."""
        size, named = max(numbers, default=0) + 1, {}
        self.codes = grown(self.codes, size, -1)
        if not (self._table or self._categories):
            return {}
        self.digests = grown(self.digests, size)
        code_of, width = self._categories.codes if self._categories else {}, self.codes.shape[1]
        for number, item in zip(numbers, items, strict=True):
            name, labels = self.name(item), self.categories(item)
            self.codes[number] = [*map(code_of.__getitem__, labels), *[-1] * width][:width]
            if self._table:
                self.digests[number] = xxh3_64_intdigest(repr((name, labels)).encode())
            if name:
                named[item] = name
        return named

    def name(self, item: str) -> str | None:
        """A product's, or that of a category which is mined in place of products."""
        key, label = self._look_up(item)
        if self._categories and label:
            is_mined = self._categories.level[label] == self._level
            return self._categories.name(label) if is_mined else None
        return self._table.name(key) if self._table else None

    def categories(self, item: str) -> Labels:
        """Those above a product, or above a category."""
        if self._categories is None:
            return ()
        key, label = self._look_up(item)
        return tuple(self._categories.wider[label]) if label else self._above(key)

    def mined_category(self, item: str) -> str | None:
        """The category that stands for a product, if `level` is given and the product has one."""
        if not (self._level and self._categories):
            return None
        levels = self._categories.level
        return next(
            (c for c in self._above(self._look_up(item)[0]) if levels[c] == self._level), None
        )

    def lacks(self, item: str) -> bool:
        """Whether it is neither a code in the product table nor one of its categories."""
        key, label = self._look_up(item)
        return bool(self._table and not label and key not in self._table.rows)

    def _above(self, key: str) -> Labels:
        return self._categories.above.get(key, ()) if self._categories else ()

    def _unquoted(self, key: str) -> str:
        is_quoted = key.startswith('"') and key.lstrip('"').startswith(self._prefixes)
        return key[1:-1] if is_quoted else key

    def _look_up(self, item: str) -> tuple[str, str | None]:
        """Its key in the tables, and its label if it is a category."""
        folded = fold(item, self._case_sensitive)
        return self._unquoted(folded), self._categories.spelled.get(
            folded
        ) if self._categories else None
