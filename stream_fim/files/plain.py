"""A small table that holds no sales, such as a taxonomy, as rows of cells."""

from collections.abc import Sequence
from itertools import dropwhile
from typing import Any

import polars as pl

from stream_fim.errors import UsageError
from stream_fim.files import delimited, dialects, text
from stream_fim.files.frames import as_polars
from stream_fim.files.sources import PARQUET, WORKBOOKS, Source, decompressed, sources_of


def read_rows(given: Any) -> list[Sequence[Any]]:
    """From a path or a data frame: the header and what follows, without any title above."""
    source, *others = sources_of(given)
    if others:
        raise UsageError(f"{given} must be one file")
    with source.blamed():
        rows = _rows(source)
    return list(dropwhile(lambda row: sum(bool(str(cell or "").strip()) for cell in row) < 2, rows))


def _rows(source: Source) -> list[Sequence[Any]]:
    if source.frame is not None:
        return _with_header(as_polars(source.frame).lazy().collect())
    with source.stored() as stored, decompressed(stored) as stream:
        data = stream.read()
    if source.suffix in PARQUET:
        return _with_header(pl.read_parquet(data))
    if source.suffix in WORKBOOKS:
        import fastexcel

        sheet = fastexcel.read_excel(data).load_sheet(0, header_row=None, dtypes="string")
        return list(sheet.to_polars().rows())
    lines = b"".join(text.utf8(iter([data]), None, lambda _: None)).decode().splitlines()
    lines = lines[1:] if lines and lines[0].startswith("sep=") else lines
    rows = list(delimited.split_rows(lines, dialects.separators_in(lines, ".csv")[0]))
    for row in rows:
        if row.cells is None:
            raise UsageError(f"line {row.line + 1} has a quote that is not closed")
    return [row.cells or () for row in rows]


def _with_header(frame: pl.DataFrame) -> list[Sequence[Any]]:
    return [frame.columns, *frame.rows()]
