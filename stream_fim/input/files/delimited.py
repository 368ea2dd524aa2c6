"""Text with a row to a line: CSV, TSV and the space-separated .dat form."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np
import polars as pl

from stream_fim.baskets.batch import Batch, Rejection, objects
from stream_fim.input.files.cells import batch_of_cells
from stream_fim.input.files.plans import Plan
from stream_fim.input.files.tables import BROKEN, EXTRA, RAW
from stream_fim.input.files.text import MAX_ROW_LINES
from stream_fim.input.files.tokens import batch_of_rows
from stream_fim.native.arrays import Ints

_UNCLOSED = Rejection("malformed", "a quote is not closed")


class Row(NamedTuple):
    line: int
    """Counted from 0 in its text."""
    cells: list[str] | None
    """None if its quotes do not pair up."""
    text: str


def split_rows(
    lines: list[str], separator: str, width: int = 0, starts: Iterable[int] | None = None
) -> Iterator[Row]:
    """The rows, or those at `starts`. A quote left open spoils its own line and no other."""
    end = 0
    for number in range(len(lines)) if starts is None else starts:
        if number < end:
            continue
        if '"' not in (line := lines[number]):
            yield Row(number, line.split(separator), line)
        else:
            # With no width to check a row by, two stray quotes could swallow the rows between.
            most = MAX_ROW_LINES if width else 2
            cells, taken = _quoted(lines[number : number + most], separator, width)
            end = number + taken
            yield Row(number, cells, "\n".join(lines[number:end]))


def _quoted(lines: list[str], separator: str, width: int) -> tuple[list[str] | None, int]:
    """The cells of the row that starts at the first line, and how many lines it takes."""
    for strict in (True, False) if lines[0].count('"') % 2 == 0 else (True,):
        ended = (f"{line}\n" for line in (lines if strict else lines[:1]))
        reader = csv.reader(ended, delimiter=separator, skipinitialspace=True, strict=strict)
        with suppress(csv.Error):
            cells = next(reader)
            is_row = [line.count(separator) >= width - 1 > 0 for line in lines[: reader.line_num]]
            if sum(is_row) <= 1 and (reader.line_num == 1 or width in (0, len(cells))):
                return cells, reader.line_num
    return None, 1


def read_table(
    texts: Sequence[bytes], count: int, separator: str, plan: Plan, width: int
) -> tuple[pl.DataFrame, Ints]:
    """The first `width` cells of `count` lines as text, and the line of each row."""
    if width == len(plan.header):
        return _read_table(texts, count, separator, plan)
    cells, rows = _read_table(texts, count, separator, replace(plan, header=plan.header[:width]))
    items = plan.columns("item") if len(plan.columns("item")) > 1 else ()
    needed = {*plan.taken, *dict(plan.markers), *plan.like_quantities} - {
        *items[1:],
        *cells.columns,
    }
    return cells.with_columns(pl.lit(None, pl.String).alias(name) for name in needed), rows


def _read_table(
    texts: Sequence[bytes], count: int, separator: str, plan: Plan
) -> tuple[pl.DataFrame, Ints]:
    width = len(plan.header)
    # Polars would keep the quotes of a cell that has a space before them.
    is_padded = texts[0].count(f"{separator} ".encode(), 0, texts[0].find(b"\n")) >= width // 2
    if not is_padded and (cells := _read_clean(texts, separator, plan.header)).height == count:
        return cells, np.arange(count)
    lines = _lines(b"".join(texts))
    has_quotes = lines.str.contains('"', literal=True)
    is_odd = (has_quotes | (lines.str.count_matches(separator, literal=True) >= width)).to_numpy()
    rows = list(split_rows(lines.to_list(), separator, width, np.flatnonzero(is_odd).tolist()))
    is_plain = ~is_odd
    for row in rows:
        is_plain[row.line : row.line + row.text.count("\n") + 1] = False
    plain = lines.filter(is_plain).str.split_exact(separator, width - 1).struct.unnest()
    plain.columns = list(plan.header)
    cells = pl.concat([plain, _odd_rows(rows, separator, plan)], how="diagonal")
    cells = cells.with_columns(pl.col(pl.String).str.strip_chars().replace("", None))
    numbers = np.append(np.flatnonzero(is_plain), np.array([row.line for row in rows], np.int64))
    order = np.argsort(numbers, kind="stable")
    return cells[order], numbers[order]


def _read_clean(texts: Sequence[bytes], separator: str, header: tuple[str, ...]) -> pl.DataFrame:
    """No rows if any is damaged."""
    # A first line of our own also keeps Polars from taking the text for compressed data.
    data = b"".join([separator.join(map(str, range(len(header)))).encode(), b"\n", *texts])
    with suppress(pl.exceptions.PolarsError):
        cells = pl.read_csv(data, separator=separator, infer_schema=False)
        cells.columns = list(header)
        return cells
    return pl.DataFrame()


def _odd_rows(rows: list[Row], separator: str, plan: Plan) -> pl.DataFrame:
    """A broken row keeps what cells it has, which may still tell whose receipt it spoils."""
    width = len(plan.header)
    takes_extra = plan.layout == "baskets" and plan.header[-1] in plan.columns("item")
    table = []
    for row in rows:
        cells = row.text.split(separator) if row.cells is None else row.cells
        extra = "\0".join(filter(str.strip, cells[width:])) or None
        problem = "it has more cells than the header" if extra and not takes_extra else None
        problem = _UNCLOSED.detail if row.cells is None else problem
        padding = [None] * (width - len(cells))
        table.append([*cells[:width], *padding, problem, problem and row.text, extra])
    names = dict.fromkeys([*plan.header, BROKEN, RAW, EXTRA], pl.String)
    frame = pl.DataFrame(table, names, orient="row").with_columns(pl.col(EXTRA).str.split("\0"))
    return frame if takes_extra else frame.drop(EXTRA)


def read_baskets(data: bytes, count: int, separator: str, originals: bool) -> tuple[Batch, Ints]:
    """A basket from each row of bare items in `count` lines, and the line of each."""
    if b'"' not in data:
        texts = objects(_lines(data).to_list()) if originals else None
        return replace(batch_of_rows(data, count, separator), originals=texts), np.arange(count)
    lines = _lines(data.replace(b"\t", b" ") if separator == " " else data)
    rows = list(split_rows(lines.to_list(), separator))
    baskets = [row.cells or () for row in rows]
    batch = batch_of_cells(
        np.fromiter(map(len, baskets), np.int64, len(rows)),
        pl.Series(list(chain.from_iterable(baskets)), dtype=pl.String),
        rejections=objects([_UNCLOSED if row.cells is None else None for row in rows]),
        originals=objects([row.text for row in rows]) if originals else None,
    )
    return batch, np.array([row.line for row in rows], np.int64)


def _lines(data: bytes) -> pl.Series:
    return pl.Series([data.decode(errors="replace")]).str.split("\n").explode()[:-1]
