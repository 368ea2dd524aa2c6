"""Tables that come as cells, not text: Parquet, workbooks, and pandas and Polars frames."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from stream_fim.errors import UsageError
from stream_fim.input.files.cells import as_text
from stream_fim.input.files.headers import plan_for
from stream_fim.input.files.layouts import bare_title_rows, find_header
from stream_fim.input.files.plans import SAMPLE_ROWS, Plan, check_width, header_of, not_understood
from stream_fim.input.files.sources import MAX_LOADED_BYTES, PARQUET, Source
from stream_fim.input.files.workbooks import open_workbook
from stream_fim.input.messages.receipts import all_text, text_of
from stream_fim.settings.reading import ReadSettings
from stream_fim.settings.roles import plain, recognise

_CELLS_A_SLICE, _FEWEST_ROWS, _MOST_CELLS = 4_000_000, 5000, 100_000_000
_ITEMS_A_LIST = 20
_COLLECTIONS = (list, tuple, set, frozenset, np.ndarray)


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


def sheet_of(source: Source, reading: ReadSettings) -> Sheet:
    if source.frame is not None:
        return _named_columns(as_polars(source.frame).lazy(), reading)
    if source.path and source.path.suffix.lower() in PARQUET and not source.is_pipe:
        return _named_columns(pl.scan_parquet(source.path, glob=False), reading)
    data = source.loaded(MAX_LOADED_BYTES)
    if source.suffix in PARQUET:
        return _named_columns(pl.scan_parquet(data), reading)
    return _worksheet(data, reading)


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
    return Sheet(Plan("baskets", header, {"item": header}), cells)


def _worksheet(data: bytes, reading: ReadSettings) -> Sheet:
    book = open_workbook(data)
    names = [name for name in book.sheet_names if plain(name) == plain(reading.sheet or name)]
    if not names:
        raise UsageError(f"--sheet {reading.sheet} is not among: {', '.join(book.sheet_names)}")
    sheets = [
        (name, book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars())
        for name in names
    ]
    sheets = [(name, cells[reading.skip_rows :]) for name, cells in sheets]
    first_row = reading.skip_rows + 1
    headed = []
    for name, cells in sheets:
        if found := find_header(_texts(cells.head(SAMPLE_ROWS)), reading):
            cells = cells.slice(found.skipped).select(cells.columns[: len(found.plan.header)])
            cells.columns = list(found.plan.header)
            headed.append(Sheet(found.plan, cells.lazy(), first_row + found.skipped, name))
    filled = [(name, cells) for name, cells in sheets if cells.height] or sheets[:1]
    if len(choices := [sheet.name for sheet in headed] or [name for name, _ in filled]) > 1:
        raise UsageError(f"several sheets may hold sales: {', '.join(choices)}; give --sheet")
    if headed:
        return headed[0]
    name, cells = filled[0]
    cells.columns = list(header := header_of([""] * cells.width))
    title = bare_title_rows(_texts(cells.head(SAMPLE_ROWS)), reading)
    plan = Plan("baskets", header, {"item": header})
    return Sheet(plan, cells[title:].lazy(), first_row + title, name)


def _texts(cells: pl.DataFrame) -> list[list[str]]:
    """The rows as a text file would have them."""
    columns = [
        [f"[{', '.join(map(str, cell or ()))}]" for cell in column.to_list()]
        if column.dtype.is_nested()
        else [(cell or "").strip() for cell in as_text(column).to_list()]
        for column in cells
    ]
    return list(map(list, zip(*columns, strict=True)))


def as_polars(frame: Any) -> pl.DataFrame | pl.LazyFrame:
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        return frame
    if not hasattr(frame, "index"):  # an Arrow table
        return pl.DataFrame(frame)
    check_width(len(frame.columns))
    if any(frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    names = header_of([str(n[-1] if isinstance(n, tuple) else n) for n in frame.columns])
    columns = (_series(column) for _, column in frame.items())
    return pl.DataFrame(dict(zip(names, columns, strict=True)))


def _series(column: Any) -> pl.Series:
    """`pl.from_pandas` needs PyArrow, and refuses sparse columns and those of mixed types."""
    if column.dtype.kind in "biuf" and (values := np.asarray(column)).dtype != object:
        return pl.Series(values)
    if column.dtype.kind == "M":
        moments = pl.Series(column.to_numpy("datetime64[ms]"))
        return moments.dt.replace_time_zone("UTC") if column.dt.tz else moments
    if getattr(column.dtype, "storage", None) == "pyarrow":
        return pl.Series(column.array.__arrow_array__())
    cells = column.astype(object).where(column.notna(), None).tolist()
    if not any(isinstance(cell, _COLLECTIONS) for cell in cells[:SAMPLE_ROWS]):
        return pl.Series(cells if all_text(cells) else list(map(text_of, cells)), dtype=pl.String)
    lists = list(map(_as_list, cells))
    items = list(chain.from_iterable(lists))
    if any(isinstance(item, dict) for item in items[:SAMPLE_ROWS]):
        return pl.Series(lists, strict=False)
    texts = pl.Series(items if all_text(items) else list(map(text_of, items)), dtype=pl.String)
    rows = np.repeat(np.arange(len(lists)), list(map(len, lists)))
    grouped = pl.DataFrame({"row": rows, "item": texts}).group_by("row", maintain_order=True)
    return grouped.agg("item")["item"]


def _as_list(cell: Any) -> list[Any]:
    """Never empty: a null stands for no item."""
    if isinstance(cell, set | frozenset):
        cell = sorted(cell, key=str)
    return (list(cell) or [None]) if isinstance(cell, _COLLECTIONS) else [cell]
