"""Columns of cells as arrays. Each distinct value is read once, however often it occurs."""

from typing import Any

import numpy as np
import polars as pl

from stream_fim.baskets.batch import Batch, objects
from stream_fim.baskets.limits import MAX_NUMBER
from stream_fim.input.schema.numbers import number
from stream_fim.native.arrays import Floats, Ints, Objects, offsets_of


def coded(column: pl.Series) -> tuple[Ints, pl.Series]:
    """The distinct values as text, and each cell's index among them. Null is the empty text."""
    categories = pl.Categories.random()  # which live only as long as a column that uses them
    cells = as_text(column).fill_null("").cast(pl.Categorical(categories))
    distinct = cells.unique()  # `categories.to_series` would take a Python step for each.
    values = distinct.gather(distinct.to_physical().arg_sort()).cast(pl.String)
    return cells.to_physical().to_numpy().astype(np.int32), values


def as_text(column: pl.Series) -> pl.Series:
    """A column of whole numbers turns to floats once it has a gap, so 42.0 is written 42."""
    if column.dtype.is_float():
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return column.cast(pl.String)


def labels(column: pl.Series) -> tuple[Ints, Objects]:
    """`coded`, for ids and fields: without padding, and None where blank."""
    codes, values = coded(column)
    return codes, objects([value or None for value in trimmed(values).to_list()])


def trimmed(values: pl.Series) -> pl.Series:
    if not values.str.contains(r"[^!-~]|\.0$").any():  # Most have nothing to trim.
        return values
    return values.str.normalize("NFKC").str.strip_chars().str.replace(r"^(\d+)\.0$", "$1")


def batch_of_cells(lengths: Ints, cells: pl.Series, **columns: Any) -> Batch:
    """Rows of those lengths, cut from a column of items, without the blank cells."""
    codes, values = coded(cells)
    names = values.str.strip_chars()
    offsets = offsets_of(lengths)
    if (blank := (names == "").to_numpy()).any():
        gaps = blank[codes]
        offsets, codes = offsets - np.searchsorted(np.flatnonzero(gaps), offsets), codes[~gaps]
    return Batch(offsets, names.to_list(), codes, **columns)


def numbers(column: pl.Series, decimal_comma: bool, blank: float) -> Floats:
    """NaN for no number within the limit. `decimal_comma` decides 1,234 if no other cell does."""
    kind = pl.Int64 if decimal_comma else pl.Float64
    if column.dtype.is_numeric() or column.dtype == pl.Boolean:
        values = column.cast(pl.Float64).fill_nan(None).fill_null(blank).to_numpy()
    elif (simple := as_text(column).cast(kind, strict=False)).null_count() == column.null_count():
        values = simple.cast(pl.Float64).fill_null(blank).to_numpy()
    else:
        codes, texts = coded(column)
        settled = has_decimal_comma(texts)
        decimal_comma = decimal_comma if settled is None else settled
        values = np.array([number(t, decimal_comma) if t.strip() else blank for t in texts])[codes]
    if values.min(initial=0) >= -MAX_NUMBER and values.max(initial=0) <= MAX_NUMBER:
        return values
    return np.where(np.abs(values) <= MAX_NUMBER, values, np.nan)


def has_decimal_comma(texts: pl.Series) -> bool | None:
    """What the cells that allow only one reading say, if there are any."""
    commas, points = (
        int(texts.str.contains(rf"{mark}(\d\d?|\d{{4,}})\D*$|^\D*0{mark}").sum())
        for mark in (",", r"\.")
    )
    return None if commas == points else commas > points
