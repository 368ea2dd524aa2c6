"""Tables in which each row is a whole basket: items in cells, or a column for each item."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from stream_fim.baskets.batch import Batch, Mark, Rejection
from stream_fim.input.files import lists
from stream_fim.input.files.cells import as_text, batch_of_cells
from stream_fim.input.files.onehot import marked_items
from stream_fim.input.files.plans import Plan
from stream_fim.input.files.tables import (
    EXTRA,
    RecordReader,
    Table,
    figures_of,
    marked,
    originals_of,
    verdicts_of,
)
from stream_fim.input.messages.objects import read_objects
from stream_fim.input.schema.sales import marks_of
from stream_fim.native.arrays import Flags, Ints

_BAD_MARK = Rejection("bad_items", "a cell is not a number, nor a mark such as yes, no, true or x")
_BAD_LIST = Rejection("bad_items", "its list of lines cannot be read")


def baskets_of(table: Table, reader: RecordReader) -> Batch:
    records = reader.by_role(table)
    if reader.request.originals:
        records = records.with_columns(original=originals_of(table.cells))
    marks = _marks(table)
    is_sound = records["rejection"].is_null().to_numpy() & (marks == Mark.SALE)
    if table.plan.layout == "onehot":
        taken = table.plan.taken
        names = [name for name in table.cells.columns if name not in taken and name[0] != "\0"]
        batch, unreadable = marked_items(table.cells[names], is_sound)
        records = records.with_columns(
            rejection=marked(records["rejection"], pl.Series(unreadable), _BAD_MARK)
        )
    elif table.plan.list_form == "objects":
        batch = _listed_objects(table, is_sound, reader.request.case_sensitive)
        if batch.rejections is not None:
            is_bad = pl.Series(batch.rejections.astype(bool))
            records = records.with_columns(
                rejection=marked(records["rejection"], is_bad, _BAD_LIST)
            )
    else:
        batch = without_padding(_listed_items(table, is_sound), table.plan.padding)
    return replace(batch, **reader.batch_columns(records, marks))


def _marks(table: Table) -> Ints:
    verdicts = verdicts_of(table)
    verdicts = np.zeros(len(table.cells), np.int8) if verdicts is None else verdicts
    if table.plan.reads_signs and (totals := figures_of(table, "total")) is not None:
        verdicts = np.maximum(verdicts, totals < 0)
    return marks_of(verdicts, verdicts)


def _listed_objects(table: Table, is_sound: Flags, case_sensitive: bool) -> Batch:
    cells = table.cells[table.plan.columns("item")[0]].to_list()
    lines: list[Any] = [
        lists.objects_in(cell) if ok else [] for cell, ok in zip(cells, is_sound, strict=True)
    ]
    return read_objects([{"items": each} for each in lines], case_sensitive=case_sensitive)


def without_padding(batch: Batch, padding: str | None) -> Batch:
    if padding not in batch.names:
        return batch
    return batch.where(np.array([name != padding for name in batch.names])[batch.items.values])


def _listed_items(table: Table, is_sound: Flags) -> Batch:
    plan, cells = table
    names = [name for name in (*plan.columns("item"), EXTRA) if name in cells]
    parts = [pl.lit(_as_lists(cells[name], plan)).fill_null([]) for name in names]
    items = pl.select(pl.when(pl.Series(is_sound)).then(pl.concat_list(parts))).to_series()
    lengths = items.list.len().fill_null(0).to_numpy()
    return batch_of_cells(lengths, items.explode(empty_as_null=False, keep_nulls=False))


def _as_lists(column: pl.Series, plan: Plan) -> pl.Series:
    if column.dtype == pl.List(pl.Float64):
        return column.list.eval(pl.element().cast(pl.String).str.strip_suffix(".0"))
    if column.dtype.is_nested():
        return column.cast(pl.List(pl.String))
    text = as_text(column)
    if plan.list_separator is None:
        return text.reshape((-1, 1)).arr.to_list()
    return lists.split(text, plan.list_separator, plan.list_form == "counted")
