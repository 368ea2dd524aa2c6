"""Tables in which each row is a whole basket: items in cells, or a column for each item."""

from dataclasses import replace

import numpy as np
import polars as pl

from stream_fim.arrays import Flags, Objects, offsets_of
from stream_fim.baskets.batch import Batch, Fault
from stream_fim.files.cells import as_text, batch_of_cells, coded, flag
from stream_fim.files.tables import EXTRA, Table, marked, record_columns

_BAD_MARK = Fault("bad_items", "a cell is not a number, nor a mark such as yes, no, true or x")
_QUOTED_OR_BARE = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[^\s,;\[\]{}][^,;\[\]{}]*"""


def baskets_of(table: Table, records: pl.DataFrame, source_names: Objects) -> Batch:
    """`records` is what `by_role` makes of the table."""
    is_sound = records["fault"].is_null().to_numpy()
    if table.plan.layout == "onehot":
        batch, unreadable = _marked_items(table, is_sound)
        records = records.with_columns(
            fault=marked(records["fault"], pl.Series(unreadable), _BAD_MARK)
        )
    else:
        batch = _listed_items(table, is_sound)
    return replace(batch, **record_columns(records, source_names))


def _listed_items(table: Table, is_sound: Flags) -> Batch:
    plan, cells = table
    names = [*plan.columns("item"), *([EXTRA] if EXTRA in cells else [])]
    lists = [pl.lit(_as_lists(cells[name], plan.list_separator)).fill_null([]) for name in names]
    items = pl.select(pl.when(pl.Series(is_sound)).then(pl.concat_list(lists))).to_series()
    lengths = items.list.len().fill_null(0).to_numpy()
    return batch_of_cells(lengths, items.explode(empty_as_null=False, keep_nulls=False))


def _as_lists(column: pl.Series, separator: str | None) -> pl.Series:
    if column.dtype == pl.List(pl.Float64):
        return column.list.eval(pl.element().cast(pl.String).str.strip_suffix(".0"))
    if column.dtype.is_nested():
        return column.cast(pl.List(pl.String))
    text = as_text(column)
    if separator is None:
        return text.reshape((-1, 1)).arr.to_list()
    is_bracketed = text.str.contains(r"^\s*(\[.*\]|\{.*\})\s*$").fill_null(False)
    split = text.str.split(separator)
    if not is_bracketed.any():
        return split
    # A list that Python, JSON or SQL wrote into a cell.
    bare = pl.element().str.replace(r"""^'(.*)'$|^"(.*)"$""", "$1$2")
    unescaped = bare.str.replace_all(r"""\\(['"\\/])""", "$1")
    return text.str.extract_all(_QUOTED_OR_BARE).list.eval(unescaped).zip_with(is_bracketed, split)


def _marked_items(table: Table, is_sound: Flags) -> tuple[Batch, Flags]:
    """The baskets, and the rows with a cell that says neither yes nor no."""
    plan, cells = table
    others = {name for _, names in plan.roles for name in names}
    names = [name for name in cells.columns if name not in others and name[0] != "\0"]
    marks = cells.select(names)
    if all(kind == pl.Boolean or kind.is_numeric() for kind in marks.dtypes):
        bought, unreadable = marks.to_numpy() if _is_plain(marks) else _positive(marks), ~is_sound
        bought = bought > 0
    else:
        codes, texts = coded(pl.concat([as_text(column) for column in marks]))
        values = np.array(list(map(flag, texts)), np.float32)[codes].reshape(len(names), -1).T
        bought, unreadable = values > 0, np.isnan(values).any(axis=1)
    rows, columns = np.nonzero(bought & (is_sound & ~unreadable)[:, None])
    lengths = np.bincount(rows, minlength=len(cells))
    return Batch(
        offsets_of(lengths), [name.strip() for name in names], columns.astype(np.int32)
    ), unreadable


def _is_plain(marks: pl.DataFrame) -> bool:
    return len(set(marks.dtypes)) == 1 and not any(marks.null_count().row(0))


def _positive(marks: pl.DataFrame) -> Flags:
    return marks.cast(pl.Float32).to_numpy() > 0
