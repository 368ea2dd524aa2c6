"""The product table: a name and categories for each code."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import compress
from typing import Any

from stream_fim.errors import UsageError
from stream_fim.settings.categories import MAX_LEVELS, Categories
from stream_fim.settings.product_columns import ProductColumns, product_columns
from stream_fim.settings.tables import columns_of
from stream_fim.settings.values import fold_all

MAX_NAME_LENGTH = 1000
"""A longer name is cut, as a description in the sales is."""


class ProductTable:
    """One object serves every scope. If a code has several rows, the first counts.

    >>> table = ProductTable([["sku", "name"], ["A1", "Tea"], ["A2", "Tea"], ["B1", "Jam"]])
    >>> table.name("a1"), table.name("b1"), table.name("c1")
    ('Tea (A1)', 'Jam', None)
    """

    def __init__(
        self,
        table: Iterable[Any],
        name: Sequence[str] = (),
        categories: Sequence[str] = (),
        case_sensitive: bool = False,
    ) -> None:
        self.options = name, categories, case_sensitive
        columns = columns_of(table)
        if len(columns) < 2 or len(columns[0]) < 2:
            raise UsageError(
                "a product table has a header, and then a row for each product: "
                "its code, and its name or its categories"
            )
        self.columns = used = product_columns(columns, name, categories)
        if len(used.categories) > MAX_LEVELS:
            raise UsageError(f"a product table may have {MAX_LEVELS} levels of categories")
        kept = {id(c) for c in (used.code, *used.name, *used.categories, *used.size)}
        self._kept = [column for column in columns if id(column) in kept]
        keys = fold_all(used.code, case_sensitive)
        self.rows = dict(zip(keys[:0:-1], range(len(keys) - 1, 0, -1), strict=True))
        """From a folded code to its place in the columns."""
        self.rows.pop("", None)
        if not self.rows:
            raise UsageError(f"the product table's column {used.code[0]!r} holds no codes")
        is_used = [False] * len(keys)
        for row in self.rows.values():
            is_used[row] = True
        self.categories: Categories | None = None
        if used.categories:
            paths = list(compress(zip(*used.categories, strict=True), is_used))
            levels = [column[0] for column in used.categories]
            products = list(compress(keys, is_used))
            self.categories = Categories(levels, products, paths, case_sensitive)
        self._names = _names(used)
        uses = Counter(map(str.casefold, compress(self._names, is_used)))
        self._shared = {name for name, count in uses.items() if count > 1}

    def __iter__(self) -> Iterator[tuple[str, ...]]:
        """The header and the rows, with only the columns that are used."""
        return zip(*self._kept, strict=True)

    def __str__(self) -> str:
        code, name, categories, size = self.columns
        made_of = " + ".join(column[0] for column in name or [categories[0], *size])
        levels = ", ".join(column[0] for column in categories) or "none"
        return f"code {code[0]}; name {made_of}; categories {levels}"

    def name(self, key: str) -> str | None:
        """What people are shown for a folded code: with the code, if another has that name."""
        if (row := self.rows.get(key)) is None or not (name := self._names[row]):
            return None
        code = self.columns.code[row]
        is_shared = name.casefold() in self._shared and name != code
        return name[:MAX_NAME_LENGTH] + f" ({code})" * is_shared


def _names(columns: ProductColumns) -> list[str]:
    if len(columns.name) == 1:
        return columns.name[0]
    parts = columns.name or [list(map(cache(_kind), *columns.categories[:2])), *columns.size]
    return list(map(str.strip, map(" ".join, zip(*parts, strict=True))))


def _kind(narrow: str, wide: str = "") -> str:
    """What a product is, from its two narrowest categories. One alone can be as vague as PREMIUM.

    >>> _kind("PREMIUM", "BACON"), _kind("SHREDDED CHEESE", "CHEESES"), _kind("", "BACON")
    ('BACON: PREMIUM', 'SHREDDED CHEESE', 'BACON')
    """
    stems = [set(re.findall(r"\b\w{3,4}", name.casefold())) for name in (narrow, wide)]
    return f"{wide}: {narrow}" if narrow and wide and not stems[0] & stems[1] else narrow or wide
