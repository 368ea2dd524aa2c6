"""The cells of a table of products, as text, from rows of any kind."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import compress, zip_longest
from typing import Any

from stream_fim.errors import UsageError

Column = list[str]
"""Its header, and then a cell for each row. A blank cell is the empty text."""


def columns_of(table: Iterable[Any]) -> list[Column]:
    """From a header and rows, or from dictionaries, without blank rows or margins.

    >>> columns_of([[None, "sku", "name"], [], ["", 7.0, " Tea "], ["", 8]])
    [['sku', '7', '8'], ['name', 'Tea', '']]
    """
    rows = list(table) if isinstance(table, Iterable) else [table]
    kinds = set(map(type, rows))
    if kinds and all(issubclass(kind, Mapping) for kind in kinds):
        header = list(dict.fromkeys(key for row in rows for key in row))
        rows = [header, *(list(map(row.get, header)) for row in rows)]
    elif not all(issubclass(k, Iterable) and not issubclass(k, str | Mapping) for k in kinds):
        raise UsageError("a table of products is a path, a frame, or a header followed by rows")
    columns = list(map(_texts, zip_longest(*rows, fillvalue="")))
    used = [place for place, column in enumerate(columns) if any(column)]
    columns = columns[used[0] : used[-1] + 1] if used else []
    if columns and not all(columns[0]):
        is_filled = list(map(any, zip(*columns, strict=True)))
        columns = [list(compress(column, is_filled)) for column in columns]
    return columns


def rows_of(columns: Sequence[Column]) -> list[tuple[str, ...]]:
    return list(zip(*columns, strict=True))


def _texts(cells: Sequence[Any]) -> Column:
    return list(map(str.strip if set(map(type, cells)) == {str} else _text, cells))


def _text(cell: object) -> str:
    if isinstance(cell, float):  # A column of whole numbers turns to floats once it has a gap.
        return str(cell).removesuffix(".0") if cell == cell else ""
    return "" if cell is None else str(cell).strip()
