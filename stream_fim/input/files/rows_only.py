"""A table that holds no sales, such as the product table or a taxonomy, as rows of cells."""

from collections.abc import Sequence
from itertools import dropwhile
from typing import Any

import msgspec
import polars as pl

from stream_fim.errors import UsageError
from stream_fim.input.files import delimited, dialects, documents
from stream_fim.input.files.cells import as_text
from stream_fim.input.files.opening import grids_of, has_cells, opened_text
from stream_fim.input.files.sources import Source, sources_of, whole
from stream_fim.native.forks import check_polars
from stream_fim.settings.tables import columns_of, rows_of

MAX_BYTES, MAX_ROWS, MAX_CELLS = 256 << 20, 2_000_000, 20_000_000


def read_rows(given: Any) -> list[Sequence[Any]]:
    """From a path or a data frame: the header and what follows, without any title above."""
    check_polars()
    source, *others = sources_of(given)
    if others:
        raise UsageError(f"{given} must be one file")
    with source.named_in_errors():
        rows = _cell_rows(source) if has_cells(source) else _text_rows(source)
    return list(dropwhile(lambda row: sum(bool(str(cell or "").strip()) for cell in row) < 2, rows))


def _cell_rows(source: Source) -> list[Sequence[Any]]:
    cells, sheet = next(grids_of(source, MAX_BYTES))
    height = cells.select(pl.len()).collect().item()
    _check_size(height, height * cells.collect_schema().len())
    columns = [column for column in cells.collect() if not column.dtype.is_nested()]
    rows = zip(*(as_text(column).fill_null("").to_list() for column in columns), strict=True)
    return [*([[column.name for column in columns]] if sheet is None else []), *rows]


def _text_rows(source: Source) -> list[Sequence[Any]]:
    with opened_text(source, None, lambda _: None) as (chunks, _):
        data = whole(chunks, MAX_BYTES)
    _check_size(data.count(b"\n") + data.count(b"\r") - data.count(b"\r\n"), 0)
    if documents.is_json(data[:4096], source.suffix):
        return _json_rows(data)
    lines = [line.decode() for line in data.splitlines()]
    lines = lines[1:] if lines and lines[0].startswith("sep=") else lines
    separator = dialects.separators_in(lines, ".csv")[0]
    _check_size(len(lines), len(lines) + data.count(separator.encode()))
    rows = list(delimited.split_rows(lines, separator))
    for row in rows:
        if row.cells is None:
            raise UsageError(f"line {row.line + 1} has a quote that is not closed")
    return [row.cells or () for row in rows]


def _json_rows(data: bytes) -> list[Sequence[Any]]:
    """An object for each product, in an array or on a line of its own."""
    _check_size(data.count(b"{"), data.count(b":"))
    decoder = msgspec.json.Decoder(dict[str, Any] | list[dict[str, Any]])
    try:
        parts = decoder.decode_lines(data)
    except (msgspec.DecodeError, RecursionError) as error:
        raise UsageError(f"expected a JSON object for each product: {error}") from None
    objects = [row for part in parts for row in (part if isinstance(part, list) else [part])]
    _check_size(len(objects), len(objects) * len({key for row in objects for key in row}))
    return list(rows_of(columns_of(objects)))


def _check_size(rows: int, cells: int) -> None:
    if rows > MAX_ROWS or cells > MAX_CELLS:
        raise UsageError(f"a table of products may have {MAX_ROWS:,} rows and {MAX_CELLS:,} cells")
