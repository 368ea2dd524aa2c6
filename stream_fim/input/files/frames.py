"""Tables that come as cells, not text: Parquet, workbooks, and pandas and Polars frames."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import polars as pl

from stream_fim.errors import UsageError
from stream_fim.input.files.cells import as_text
from stream_fim.input.files.headers import plan_for
from stream_fim.input.files.layouts import bare_title_rows, find_header
from stream_fim.input.files.lists import padding_of
from stream_fim.input.files.opening import Grid, grids_of
from stream_fim.input.files.plans import Plan, check_width, header_of, not_understood
from stream_fim.input.files.sources import MAX_LOADED_BYTES, Source
from stream_fim.input.schema.sample import SAMPLE_ROWS
from stream_fim.settings.reading import ReadSettings
from stream_fim.settings.roles import plain, recognise

_CELLS_A_SLICE, _FEWEST_ROWS, _MOST_CELLS = 4_000_000, 5000, 100_000_000
_ITEMS_A_LIST = 20


class Sheet(NamedTuple):
    plan: Plan | None
    """None if its rows are nested, like messages."""
    cells: pl.LazyFrame
    first_row: int = 1
    name: str = ""

    def slices(self) -> Iterator[tuple[pl.DataFrame, float]]:
        """Its rows, a bounded number at a time, each with the share read so far."""
        kinds = self.cells.collect_schema().dtypes()
        width = sum(_ITEMS_A_LIST if kind.is_nested() else 1 for kind in kinds)
        rows = self.cells.select(pl.len()).collect().item()
        step = max(_FEWEST_ROWS, _CELLS_A_SLICE // max(8, width))
        step = min(step, _MOST_CELLS // max(8, width))
        for start in range(0, rows, step):
            yield self.cells.slice(start, step).collect(), min(1.0, (start + step) / rows)


def sheets_of(source: Source, reading: ReadSettings) -> list[Sheet]:
    grids = list(grids_of(source, MAX_LOADED_BYTES, reading.sheet))
    if grids[0].sheet is None:
        return [_named_columns(grids[0].cells, reading)]
    return _worksheets(grids, reading)


def _named_columns(cells: pl.LazyFrame, reading: ReadSettings) -> Sheet:
    check_width(cells.collect_schema().len())
    cells = cells.drop(pl.selectors.by_dtype(pl.Binary, pl.Object) | pl.selectors.duration())
    head = cells.head(SAMPLE_ROWS).collect()
    if head.is_empty():
        return Sheet(None, cells)
    kinds = [getattr(kind, "inner", kind) for kind in head.dtypes]
    if any(kind.is_nested() for kind in kinds):
        return Sheet(None, cells)
    header = header_of(head.columns)
    cells = cells.rename(dict(zip(head.columns, header, strict=True)))
    lists = [name for name, kind in zip(header, head.dtypes, strict=True) if kind.is_nested()]
    known = {*recognise(tuple(set(header) - set(lists))), *reading.columns}
    if len(lists) == 1 and "item" not in known:
        reading = reading.replace(item_column=lists[0])
    rows = _texts(head)
    if plan := plan_for(header, rows, reading):
        return Sheet(plan, cells)
    if (
        not all(re.fullmatch(r"(column)?\d+", plain(name)) for name in header)
        and not reading.layout
    ):
        raise not_understood(header, reading)
    bare_title_rows(rows, reading)
    return Sheet(Plan("baskets", header, {"item": header}, padding=padding_of(rows)), cells)


def _worksheets(grids: list[Grid], reading: ReadSettings) -> list[Sheet]:
    """Sheets of one shape are one feed, and their rows are numbered on from sheet to sheet."""
    sheets = [(name or "", cells.collect()[reading.skip_rows :]) for cells, name in grids]
    first_row = reading.skip_rows + 1
    headed = []
    for name, cells in sheets:
        if found := find_header(_texts(cells.head(SAMPLE_ROWS)), reading):
            cells = cells.slice(found.skipped).select(cells.columns[: len(found.plan.header)])
            cells.columns = list(found.plan.header)
            headed.append(Sheet(found.plan, cells.lazy(), first_row + found.skipped, name))
            first_row += found.skipped + cells.height
    filled = [(name, cells) for name, cells in sheets if cells.height] or sheets[:1]
    sales = {s.name: s.plan.header for s in headed if s.plan and s.plan.layout != "products"}
    choices = sales or {name: (name,) for name, _ in filled}
    if len(set(choices.values())) > 1:
        raise UsageError(f"several sheets may hold sales: {', '.join(choices)}; give --sheet")
    if headed:
        return headed
    name, cells = filled[0]
    cells.columns = list(header := header_of([""] * cells.width))
    title = bare_title_rows(rows := _texts(cells.head(SAMPLE_ROWS)), reading)
    plan = Plan("baskets", header, {"item": header}, padding=padding_of(rows[title:]))
    return [Sheet(plan, cells[title:].lazy(), first_row + title, name)]


def _heads(lists: pl.Series) -> list[Any]:
    return (lists.list.head(_ITEMS_A_LIST) if lists.dtype == pl.List else lists).to_list()


def _texts(cells: pl.DataFrame) -> list[list[str]]:
    """The rows as a text file would have them."""
    columns = [
        [f"[{', '.join(map(str, cell or ()))}]" for cell in _heads(column)]
        if column.dtype.is_nested()
        else [(cell or "").strip() for cell in as_text(column).to_list()]
        for column in cells
    ]
    return list(map(list, zip(*columns, strict=True)))
