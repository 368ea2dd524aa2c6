"""A table of products and the categories to mine beside them, checked."""

from collections.abc import Iterable, Iterator
from typing import Any

from stream_fim.errors import UsageError
from stream_fim.settings.categories import MAX_LEVELS, Categories
from stream_fim.settings.tables import columns_of, rows_of
from stream_fim.settings.values import fold, fold_all


class Taxonomy(Categories):
    """A header and rows, each a product and then its categories from narrow to wide.

    >>> Taxonomy([["product", "aisle", "floor"], ["Tea", "drinks", "food"]]).above
    {'tea': ('aisle:drinks', 'floor:food')}
    """

    def __init__(self, table: Iterable[Any], case_sensitive: bool = False) -> None:
        self.rows = _checked(rows_of(columns_of(table)))
        header, *rows = self.rows
        if not (rows := [row for row in rows if row[0]]):
            raise UsageError("the taxonomy's first column must hold the products, but it is empty")
        products = fold_all([row[0] for row in rows], case_sensitive)
        super().__init__(list(header[1:]), products, [row[1:] for row in rows], case_sensitive)

    def __iter__(self) -> Iterator[tuple[str, ...]]:
        return iter(self.rows)


def _checked(rows: list[tuple[str, ...]]) -> list[tuple[str, ...]]:
    """The rows, without any repeat of the header."""
    if len(rows) < 2 or not 2 <= len(rows[0]) <= MAX_LEVELS + 1:
        raise UsageError(
            "a taxonomy has a header, and then a row for each product: "
            f"the product, and from 1 to {MAX_LEVELS} categories, from narrow to wide"
        )
    header, *body = rows
    if len({fold(level) for level in header[1:]} - {""}) < len(header) - 1:
        raise UsageError(f"each column of the taxonomy needs a name of its own; got {list(header)}")
    if header in body:
        return [header, *(row for row in body if row != header)]
    if any(name and name in cells for name, *cells in zip(*rows, strict=True)):
        raise UsageError(f"the taxonomy needs a header that names its levels; got {list(header)}")
    return rows
