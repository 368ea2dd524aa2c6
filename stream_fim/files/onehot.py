"""Tables with a column for each item: telling them from others, and reading their marks."""

import re
from collections.abc import Collection, Sequence
from functools import lru_cache
from math import isnan
from typing import Any

import numpy as np
import polars as pl

from stream_fim.arrays import Flags, offsets_of
from stream_fim.baskets.batch import Batch
from stream_fim.baskets.roles import plain
from stream_fim.files.cells import as_text, coded, number
from stream_fim.files.plans import Columns, Roles, taken_by

_YES = {"true", "t", "yes", "y", "x", "✓", "wahr", "vrai", "verdadero"}
_NO = {"false", "f", "no", "n", "falsch", "faux", "falso", "", "?", "-", "na", "n/a", "nan", "null"}
_OF_A_RECEIPT = ("basket", "time", "store", "till", "customer")
_ALSO_PRODUCTS = ("basket", "ticket", "cart", "date", "time", "store", "shop", "till", "branch")
_INDEX_NAMES = ("column1", "unnamed0", "index", "row", "no", "nr")
_COLUMNS_JUDGED, _ROWS_JUDGED = 500, 50


@lru_cache(4096)
def mark(text: str) -> float:
    """Above 0 if the item was bought, and NaN if the cell does not say."""
    word = text.strip().lower()
    if word in _YES or word in _NO:
        return float(word in _YES)
    return number(word) if word[-1].isdigit() else np.nan


def roles_beside_marks(
    columns: Columns, roles: Roles, given: Collection[str], is_stated: bool
) -> Roles | None:
    """The columns that are not items, if this is a one-hot table. The user may have `stated` so."""
    if not is_stated and "item" in roles and not _is_binary(columns[roles["item"][0]]):
        return None
    others = {
        role: names
        for role, names in roles.items()
        if role in _OF_A_RECEIPT
        and (
            role in given
            or plain(names[0]) not in _ALSO_PRODUCTS
            or not _is_binary(columns[names[0]])
        )
    }
    names = list(columns)[:_COLUMNS_JUDGED]
    ignored = names[:1] if _is_index(names[0], columns[names[0]]) else []
    ignored += [name for name in names[len(ignored) :] if _is_words(columns[name])]
    if ignored := [name for name in ignored if name not in taken_by(others)]:
        others["ignored"] = tuple(ignored)
    taken = taken_by(others)
    marks = {name: columns[name][:_ROWS_JUDGED] for name in names if name not in taken}
    if marks and (is_stated or (len(marks) >= max(2, 2 * len(ignored)) and _are_marks(marks))):
        return others
    return None


def _are_marks(columns: Columns) -> bool:
    """Mostly noughts and ones, with some quantities at most, under names of products."""
    cells = [cell for column in columns.values() for cell in column]
    values = [mark(cell) for cell in cells if cell]
    others = sum(value not in (0, 1) for value in values)
    numbered = [name for name in columns if re.fullmatch(r"(column )?\d+ *", name)]
    if 2 * len(numbered) > len(columns):
        # Numbers under numbers are baskets of codes, unless no basket could look so.
        is_named = sum(name.isdecimal() for name in numbered) > 2
        return is_named and others == 0 and len(values) == len(cells) > 0
    words = {cell.lower() for cell in cells} & _YES
    if len(words) > 1 or words & set(columns):  # items that happen to be called x and y
        return len(words) < len(columns) and 0 in values
    return (
        any(values) and 4 * sum(map(isnan, values)) <= len(values) and 3 * others < 2 * len(cells)
    )


def _is_binary(column: Sequence[str]) -> bool:
    return all(mark(cell) in (0, 1) for cell in column[:_ROWS_JUDGED])


def _is_words(column: Sequence[str]) -> bool:
    return 2 * sum(isnan(mark(cell)) for cell in column[:9]) > len(column[:9])


def _is_index(name: str, column: Sequence[str]) -> bool:
    is_distinct = len(column) > 3 and len(set(column)) == len(column) and not _is_binary(column)
    return is_distinct or plain(name) in _INDEX_NAMES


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
    # The array lies column by column, so that is the quick way through it.
    columns, rows = np.divmod(np.flatnonzero((values > 0).T), len(marks))
    kept = np.flatnonzero((is_sound & ~unreadable)[rows])
    codes = columns[kept[np.argsort(rows[kept], kind="stable")]].astype(np.int32)
    lengths = np.bincount(rows[kept], minlength=len(marks))
    return Batch(offsets_of(lengths), [name.strip() for name in marks.columns], codes), unreadable
