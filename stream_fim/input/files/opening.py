"""The one way to open a table: as cells if its format has them, and otherwise as UTF-8 text."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from io import BytesIO
from itertools import chain
from typing import IO, NamedTuple

import polars as pl

from stream_fim.errors import UsageError
from stream_fim.input.files import text
from stream_fim.input.files.dataframes import as_polars
from stream_fim.input.files.parquet import check_lists
from stream_fim.input.files.sources import PARQUET, WORKBOOKS, Source, decompressed
from stream_fim.input.files.workbooks import open_workbook
from stream_fim.settings.roles import plain

_JSON = re.compile(rb"\s*[{\[][^\0]")


class Grid(NamedTuple):
    cells: pl.LazyFrame
    sheet: str | None = None
    """Its name in a workbook. A sheet's header, if it has one, is still among its cells."""


def has_cells(source: Source) -> bool:
    return source.frame is not None or source.suffix in PARQUET | WORKBOOKS


def grids_of(source: Source, max_bytes: int, sheet: str | None = None) -> Iterator[Grid]:
    """A frame, a Parquet file, or the sheets of a workbook. `max_bytes` bounds what is loaded."""
    if source.frame is not None:
        yield Grid(as_polars(source.frame).lazy())
    elif source.path and source.path.suffix.lower() in PARQUET and not source.is_pipe:
        with source.stored() as file:
            grid = _parquet(pl.scan_parquet(source.path, glob=False), file)
        yield grid
    elif source.suffix in PARQUET:
        yield _parquet(pl.scan_parquet(data := source.loaded(max_bytes)), BytesIO(data))
    else:
        book = open_workbook(source.loaded(max_bytes))
        names = [name for name in book.sheet_names if plain(name) == plain(sheet or name)]
        if not names:
            raise UsageError(f"--sheet {sheet} is not among: {', '.join(book.sheet_names)}")
        for name in names:
            cells = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            yield Grid(cells.to_polars().lazy(), name)


def _parquet(cells: pl.LazyFrame, file: IO[bytes]) -> Grid:
    if any(kind.is_nested() for kind in cells.collect_schema().dtypes()):
        check_lists(file)
    return Grid(cells)


@contextmanager
def opened_text(
    source: Source, encoding: str | None, note: Callable[[str], None]
) -> Iterator[tuple[Iterator[bytes], Callable[[], float]]]:
    """The text in chunks, and a function that gives the share of it that has been read."""
    with source.stored() as stored, decompressed(stored) as stream:
        read = partial(stream.read1 if source.is_pipe else stream.read, text.READ_BYTES)
        first = read()
        chunks: Iterator[bytes] = chain([first], iter(read, b""))
        if encoding or not _JSON.match(first):  # msgspec decodes JSON, one message at a time.
            chunks = text.utf8(chunks, encoding, note)
        yield chunks, lambda: stored.tell() / source.size if source.size else 0
