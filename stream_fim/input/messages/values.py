"""Columns of messages' values as labels, items, numbers and times.

The usual column has one type and takes no Python step for each value.
"""

import re
from collections.abc import Mapping, Sized
from contextlib import suppress
from numbers import Number
from typing import Any
from uuid import UUID

import numpy as np

from stream_fim.baskets.batch import Rejection
from stream_fim.baskets.limits import MAX_NUMBER
from stream_fim.baskets.times import BAD_TIME
from stream_fim.input.messages.receipts import by_name_if_uncoded, digits_of, texts_of
from stream_fim.input.schema.flatten import ABSENT, text_of
from stream_fim.input.schema.numbers import number
from stream_fim.native.arrays import Floats

Rejections = dict[int, Rejection]
_BAD_ITEM = Rejection("bad_items", "an item is not text, a number or a line with a product")
_BAD_FIELD = Rejection("malformed", "its id, store or customer is not text or a number")


def scalars(column: list[Any] | None) -> list[Any] | None:
    """A usual name can also hold the whole thing, as in "customer": {"id": 9}."""
    return _without(column, (Mapping, list))


def without_objects(column: list[Any] | None) -> list[Any] | None:
    return _without(column, (Mapping,))


def _without(column: list[Any] | None, kinds: tuple[type, ...]) -> list[Any] | None:
    if not column or not any(issubclass(kind, kinds) for kind in set(map(type, column))):
        return column
    return [ABSENT if isinstance(value, kinds) else value for value in column]


def labels(columns: list[list[Any]], size: int, rejections: Rejections | None) -> list[Any]:
    """One text from those columns for each record, or None. With no `rejections` any value does."""
    parts = [_labels(column, rejections) for column in columns]
    if len(parts) < 2:
        return parts[0] if parts else [None] * size
    return ["/".join(filter(None, row)) or None for row in zip(*parts, strict=True)]


def _labels(column: list[Any], rejections: Rejections | None) -> list[Any]:
    if set(map(type, column)) <= {str, int, type(None)}:
        return texts_of(column)
    texts = []
    for row, value in enumerate(column):
        is_odd = not (_is_label(value) or _is_blank(value))
        if is_odd and rejections is not None:
            rejections.setdefault(row, _BAD_FIELD)
        is_lost = _is_blank(value) or (is_odd and isinstance(value, Sized))
        texts.append(None if is_lost else text_of(value))
    return texts


def products(
    codes: list[Any], texts: list[Any] | None, by_name: bool, rejections: Rejections
) -> tuple[list[str], list[Any] | None]:
    """Each line's item and description. With `by_name`, one with no code goes by its name."""
    if texts and set(map(type, texts)) != {str}:
        texts = [text if type(text) is str else None for text in texts]
    kinds = set(map(type, codes))
    if kinds <= {str}:
        names = codes
    elif kinds <= {str, int}:
        names = digits_of(codes) if kinds == {int} else list(map(str, codes))
    else:
        names = list(map(_item, codes))
        for place, code in enumerate(codes):
            if code is ABSENT or not (names[place] or _is_blank(code)):
                rejections[place] = _BAD_ITEM
    return by_name_if_uncoded(names, texts) if texts and by_name else (names, texts)


def numbers(column: list[Any], blank: float) -> Floats:
    """NaN for what is no number within the limit."""
    values = None
    kinds = set(map(type, column))
    if kinds <= {int, float}:
        with suppress(OverflowError):
            values = np.fromiter(column, np.float64, len(column))
            values[np.isnan(values)] = blank
    elif kinds == {str}:
        distinct = {text: _number(text, blank) for text in set(column)}
        values = np.fromiter(map(distinct.__getitem__, column), np.float64, len(column))
    if values is None:
        values = np.array([_number(value, blank) for value in column], np.float64)
    return np.where(np.abs(values) <= MAX_NUMBER, values, np.nan)


def times(columns: list[list[Any]], size: int, is_given: bool, rejections: Rejections) -> list[Any]:
    """One value for each record, from a time, or from a date and a time of day."""
    if len(columns) == 1 and set(map(type, columns[0])) <= {str, int, float}:
        return columns[0]
    found: list[Any] = [None] * size
    for row, cells in enumerate(zip(*columns, strict=True)):
        parts = [cell for cell in cells if not _is_blank(cell)]
        if any(isinstance(part, Sized) and not isinstance(part, str) for part in parts):
            rejections.setdefault(row, BAD_TIME)
            continue
        if not is_given and len(parts) == 2 and not re.match(r"\d\d:", str(parts[1])):
            parts = parts[1:]  # not a time of day, but a whole time beside the date
        found[row] = parts[0] if len(parts) == 1 else " ".join(map(str, parts)) or None
    return found


def _item(value: Any) -> str:
    if isinstance(value, str):
        return str.__str__(value)  # A subclass, such as NumPy's, could not be stored.
    return (_is_label(value) and text_of(value)) or ""


def _is_label(value: Any) -> bool:
    return isinstance(value, str | Number | UUID) and not isinstance(value, bool)


def _is_blank(value: Any) -> bool:
    """As an empty cell is. pandas writes one as NaN, NA or NaT."""
    if isinstance(value, str | Number):
        return not value.strip() if isinstance(value, str) else bool(value != value)
    return value is None or value is ABSENT or type(value).__name__ in ("NAType", "NaTType")


def _number(value: Any, blank: float) -> float:
    if _is_blank(value):
        return blank
    with suppress(ValueError, TypeError, OverflowError):
        return np.nan if isinstance(value, bool) else float(value)
    return number(value) if isinstance(value, str) else np.nan
