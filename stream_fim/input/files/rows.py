"""Tables in which each row is a whole basket: items in cells, or a column for each item."""

from dataclasses import replace

import polars as pl

from stream_fim.baskets.batch import Batch, Rejection
from stream_fim.input.files.cells import as_text, batch_of_cells
from stream_fim.input.files.onehot import marked_items
from stream_fim.input.files.tables import EXTRA, RecordReader, Table, marked, originals_of
from stream_fim.native.arrays import Flags

_BAD_MARK = Rejection("bad_items", "a cell is not a number, nor a mark such as yes, no, true or x")
_QUOTED_OR_BARE = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[^\s,;\[\]{}][^,;\[\]{}]*"""


def baskets_of(table: Table, reader: RecordReader) -> Batch:
    records = reader.by_role(table)
    if reader.request.originals:
        records = records.with_columns(original=originals_of(table.cells))
    is_sale = table.plan.refunds.weights(table.cells, 1, bool(table.plan.decimal_comma)) > 0
    is_sound = records["rejection"].is_null().to_numpy() & is_sale
    if table.plan.layout == "onehot":
        taken = table.plan.taken
        names = [name for name in table.cells.columns if name not in taken and name[0] != "\0"]
        batch, unreadable = marked_items(table.cells[names], is_sound)
        records = records.with_columns(
            rejection=marked(records["rejection"], pl.Series(unreadable), _BAD_MARK)
        )
    else:
        batch = _listed_items(table, is_sound)
    return replace(batch, **reader.batch_columns(records))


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
