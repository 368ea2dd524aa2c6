"""Tables with a column for each item: telling them from others, and reading their marks."""

import re
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from itertools import pairwise
from math import isnan
from typing import Any

import numpy as np
import polars as pl

from stream_fim.baskets.batch import Batch
from stream_fim.input.files.cells import as_text, coded
from stream_fim.input.schema.numbers import number
from stream_fim.input.schema.sales import YES
from stream_fim.input.schema.sample import Columns, Roles, groups_lines, joined, taken_by
from stream_fim.native.arrays import Flags, Ints, offsets_of
from stream_fim.settings.roles import plain

_NO = {"false", "f", "no", "n", "falsch", "faux", "falso", "", "?", "-", "na", "n/a", "nan", "null"}
_OF_A_RECEIPT = ("basket", "time", "store", "till", "customer")
_NEVER_PRODUCTS = ("id", "no", "nr", "number", "receipt", "invoice", "transaction", "order")
"""The endings of usual names that no product has, as one can be called date or basket."""
_INDEX_NAMES = ("column1", "unnamed0", "index", "row", "no", "nr")
_TOTAL_NAMES = ("total", "grandtotal", "sum", "all", "amount")
_COLUMNS_JUDGED, _ROWS_JUDGED = 500, 50


@lru_cache(4096)
def mark(text: str) -> float:
    """Above 0 if the item was bought, and NaN if the cell does not say."""
    word = text.strip().lower()
    if word in YES or word in _NO:
        return float(word in YES)
    return number(word) if word[-1].isdigit() else np.nan


def roles_beside_marks(
    columns: Columns, roles: Roles, given: Collection[str], is_stated: bool
) -> Roles | None:
    """The columns that are not items, if this is a one-hot table. The user may have `stated` so."""
    if not is_stated and "item" in roles and not _is_binary(columns[roles["item"][0]]):
        return None
    figures = [*roles.get("quantity", ()), *roles.get("price", ())]
    has_lines = groups_lines(joined(columns, roles.get("basket", ())))
    are_marks = all(_is_binary(columns[n]) and 0 in map(mark, columns[n]) for n in figures)
    if not is_stated and figures and (has_lines or not are_marks):
        return None
    others = {
        role: names
        for role, names in roles.items()
        if role in _OF_A_RECEIPT
        and names
        and (
            role in given
            or plain(names[0]).endswith(_NEVER_PRODUCTS)
            or not _is_binary(columns[names[0]])
        )
    }
    names = list(columns)[:_COLUMNS_JUDGED]
    ignored = names[:1] if _is_index(names[0], columns[names[0]]) else []
    ignored += [name for name in names[len(ignored) :] if _is_no_item(name, columns[name])]
    if ignored := [name for name in ignored if name not in taken_by(others)]:
        others["ignored"] = tuple(ignored)
    taken = taken_by(others)
    marks = {name: columns[name][:_ROWS_JUDGED] for name in names if name not in taken}
    if marks and (is_stated or (len(marks) >= max(2, 2 * len(ignored)) and _are_marks(marks))):
        return others
    return None


def _are_marks(columns: Columns) -> bool:
    """Mostly noughts and ones, with some quantities at most, under names of products."""
    if 2 * sum(name.strip().lower() in ("true", "false") for name in columns) > len(columns):
        return False  # a row of marks, which is no header
    cells = [cell for column in columns.values() for cell in column]
    values = [mark(cell) for cell in cells if cell]
    others = sum(value not in (0, 1) for value in values)
    numbered = [name for name in columns if re.fullmatch(r"(column )?\d+\s*", name)]
    if 2 * len(numbered) > len(columns):
        # Numbers under numbers are baskets of codes, unless no basket could look so.
        is_named = sum(name.isdecimal() for name in numbered) > 2
        return is_named and others == 0 and len(values) == len(cells) > 0
    if 3 * sum(map(_is_amount, columns.values())) >= max(1, sum(map(any, columns.values()))):
        return False
    words = {cell.lower() for cell in cells} & YES
    if len(words) > 1 or words & set(columns):  # items that happen to be called x and y
        return len(words) < len(columns) and 0 in values
    return (
        (any(values) or bool({"0", "0.0", "false", "False"} & set(cells)))
        and 4 * sum(map(isnan, values)) <= len(values)
        and 3 * others < 2 * len(cells)
    )


def _is_amount(column: Sequence[str]) -> bool:
    """Receipt numbers, codes, quantities and prices fill every row, as hardly a product does."""
    values = list(map(mark, column))
    return len(values) > 2 and 0 not in values and any(value > 1 for value in values)


def _is_binary(column: Sequence[str]) -> bool:
    return all(mark(cell) in (0, 1) for cell in column[:_ROWS_JUDGED])


def _is_no_item(name: str, column: Sequence[str]) -> bool:
    """A pivot table's totals, row numbers with no name, or mostly words."""
    if name.startswith("column ") and _is_index(name, column):
        return True
    if plain(name) in _TOTAL_NAMES and _is_amount(column):
        return True
    return 2 * sum(isnan(mark(cell)) for cell in column[:9]) > len(column[:9])


def _is_index(name: str, column: Sequence[str]) -> bool:
    """Whether it numbers the rows, as quantities would not: in order, or from high up."""
    values = list(map(mark, column))
    is_rising = len(values) > 3 and all(a < b for a, b in pairwise(values))
    is_high = len(set(values)) == len(values) > 0 and min(values) > 50
    return is_rising or is_high or plain(name) in _INDEX_NAMES


def marked_items(marks: pl.DataFrame, is_sound: Flags) -> tuple[Batch, Flags]:
    """The baskets of the sound rows, and the rows with a cell that says neither yes nor no."""
    kinds = set(marks.dtypes)
    unreadable: Any = np.zeros(len(marks), np.bool_)
    if not all(kind == pl.Boolean or kind.is_numeric() for kind in kinds):
        codes, texts = coded(pl.concat([as_text(column) for column in marks]))
        values = np.array(list(map(mark, texts)), np.float32)[codes].reshape(marks.width, -1).T
        unreadable = np.isnan(values).any(axis=1)
    elif len(kinds) > 1 or any(column.has_nulls() for column in marks):
        values = marks.cast(pl.Float32).to_numpy()
    else:
        values = marks.to_numpy()
    rows, columns = _nonzero(values > 0)
    kept = (is_sound & ~unreadable)[rows]
    return _batch(rows[kept], columns[kept], len(marks), marks.columns), unreadable


def true_items(frame: Any) -> Batch | None:
    """The baskets of a pandas or Polars frame that is all Booleans, and so needs no judging."""
    if any(getattr(getattr(frame, "index", None), "names", ())):  # The index may be their times.
        return None
    kinds = set(map(str, set(frame.dtypes))) if hasattr(frame, "to_numpy") else set()
    if kinds == {"Sparse[bool, False]"}:
        cells = frame.sparse.to_coo()
        return _batch(cells.row, cells.col, len(frame), frame.columns)
    if kinds in ({"bool"}, {"Boolean"}) and (values := frame.to_numpy()).dtype == np.bool_:
        return _batch(*_nonzero(values), len(frame), frame.columns)
    return None


def _nonzero(flags: Flags) -> tuple[Ints, Ints]:
    """Rows and columns, found in the order that the array lies in memory."""
    if flags.flags.c_contiguous:
        return np.divmod(np.flatnonzero(flags), flags.shape[1])
    columns, rows = np.divmod(np.flatnonzero(flags.T), len(flags))
    return rows, columns


def _batch(rows: Ints, columns: Ints, count: int, names: Iterable[Any]) -> Batch:
    items = [str(name[-1] if isinstance(name, tuple) else name).strip() for name in names]
    codes = columns[np.argsort(rows, kind="stable")].astype(np.int32)
    return Batch(offsets_of(np.bincount(rows, minlength=count)), items, codes)
