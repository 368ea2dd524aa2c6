"""Text with a row to a line: CSV, TSV and the space-separated .dat form."""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
import polars as pl

from stream_fim.arrays import Ints
from stream_fim.baskets.batch import Batch, Fault, objects
from stream_fim.files.cells import batch_of_cells
from stream_fim.files.layouts import SAMPLE_ROWS, Plan, find_header, without_header
from stream_fim.files.tables import BROKEN, EXTRA, RAW
from stream_fim.files.text import MAX_ROW_LINES
from stream_fim.settings.reading import ReadSettings

_SEPARATORS = "\t;|,"
_UNCLOSED = Fault("malformed", "a quote is not closed")
_COMMENTS = re.compile(r"(?:(?:[#%] |@[A-Z]|[#%]\r?$|sep=.\r?$).*\n|\r?\n)*", re.MULTILINE)


class Row(NamedTuple):
    line: int
    """Counted from 0 in its text."""
    cells: list[str] | None
    """None if its quotes do not pair up."""
    text: str


class Dialect(NamedTuple):
    separator: str
    plan: Plan
    skipped: int
    """The lines above the data."""


def sniff(head: bytes, suffix: str, reading: ReadSettings) -> Dialect:
    """A header that is understood settles the separator. Failing that, the most lines do.

    `csv.Sniffer` looks for rows of equal length, which baskets are not.
    """
    size = max(1 << 16, 40 * head.find(b"\n"))
    text = head[: head.rfind(b"\n", 0, size) + 1 if len(head) > size else size].decode(
        errors="replace"
    )
    comments = _COMMENTS.match(text)[0].count("\n")  # type: ignore[index]
    lines = text.split("\n")[: SAMPLE_ROWS + comments]
    unquoted = [re.sub(r'"[^"]*"', "", line) for line in lines[comments:]]
    shares = {mark: sum(mark in line for line in unquoted) for mark in _SEPARATORS}
    marks = sorted(filter(shares.__getitem__, shares), key=shares.__getitem__, reverse=True)
    is_spaced = suffix not in (".csv", ".tsv") and not any('"' in line for line in lines)
    for separator in (
        [reading.separator] if reading.separator else [*marks, " " if is_spaced else ","]
    ):
        rows = list(split_rows(lines, separator))
        if found := find_header([_trimmed(row) for row in rows], reading):
            plan = replace(found.plan, decimal_comma=separator == ";")
            skipped = rows[found.skipped].line if found.skipped < len(rows) else len(lines)
            return Dialect(separator, plan, skipped)
    if is_spaced and marks and marks[0] == "\t" and not re.search(r"[^\W\d] [^\W\d]", text):
        marks = []  # codes, with any white space between them
    spaced_lines = sum(" " in line.strip() for line in unquoted)
    if is_spaced and marks and 10 * shares[marks[0]] < spaced_lines:
        marks = []
    separator = reading.separator or (marks[0] if marks else " " if is_spaced else ",")
    if not reading.separator and not marks and re.fullmatch(r"[\d\s]+", text):
        separator = " "
    rows = list(split_rows(lines[comments:], separator))
    if separator == " " and not reading.columns and not reading.layout:
        return Dialect(separator, Plan("baskets"), comments)
    return Dialect(separator, without_header([_trimmed(row) for row in rows], reading), comments)


def _trimmed(row: Row) -> list[str]:
    return [cell.strip() for cell in row.cells or ()]


def split_rows(lines: list[str], separator: str, width: int = 0) -> Iterator[Row]:
    """A quote left open spoils its own line and no other."""
    numbered = enumerate(lines)
    for number, line in numbered:
        if '"' not in line:
            yield Row(number, line.split(separator), line)
            continue
        cells, taken = _quoted(lines[number : number + MAX_ROW_LINES], separator, width)
        yield Row(
            number, cells, "\n".join([line, *(more for _, more in islice(numbered, taken - 1))])
        )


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
    texts: Sequence[bytes], lines: int, separator: str, plan: Plan
) -> tuple[pl.DataFrame, Ints]:
    """The cells as text, and the line of each row. Polars reads all but damaged or odd text."""
    width = len(plan.header)
    # A first line of our own also keeps Polars from taking text for compressed data.
    data = b"".join([separator.join(map(str, range(width))).encode(), b"\n", *texts])
    # Polars would keep the quotes of a cell that has a space before them.
    if f"{separator} ".encode() not in data[: 1 << 16] or f'{separator} "'.encode() not in data:
        with suppress(pl.exceptions.PolarsError):
            cells = pl.read_csv(data, separator=separator, infer_schema=False)
            if len(cells) == lines:
                cells.columns = list(plan.header)
                return cells, np.arange(lines)
    rows = list(split_rows(_lines(data).to_list()[1:], separator, width))
    takes_extra = plan.layout == "baskets" and plan.header[-1] in plan.columns("item")
    table, problems, extras = [], [], []
    for row in rows:
        found = row.text.split(separator) if row.cells is None else row.cells
        extra = [cell for cell in found[width:] if cell.strip()]
        table.append(
            [cell.strip() or None for cell in found[:width]] + [None] * (width - len(found))
        )
        too_many = "it has more cells than the header" if extra and not takes_extra else None
        problems.append(_UNCLOSED.detail if row.cells is None else too_many)
        extras.append("\0".join(extra) if takes_extra else None)
    cells = pl.DataFrame(table, dict.fromkeys(plan.header, pl.String), orient="row").with_columns(
        pl.Series(BROKEN, problems, pl.String),
        pl.Series(
            RAW,
            [row.text if why else None for row, why in zip(rows, problems, strict=True)],
            pl.String,
        ),
        pl.Series(EXTRA, extras, pl.String).replace("", None).str.split("\0"),
    )
    return cells, np.array([row.line for row in rows], np.int64)


def read_baskets(data: bytes, separator: str, originals: bool) -> tuple[Batch, Ints]:
    """A basket from each row of bare items, and the line of each."""
    lines = _lines(data.replace(b"\t", b" ") if separator == " " else data)
    if b'"' not in data:
        lists = lines.str.split(separator)
        batch = batch_of_cells(lists.list.len().to_numpy(), lists.explode())
        texts = objects(lines.to_list()) if originals else None
        return replace(batch, originals=texts), np.arange(len(lines))
    rows = list(split_rows(lines.to_list(), separator))
    baskets = [row.cells or () for row in rows]
    batch = batch_of_cells(
        np.fromiter(map(len, baskets), np.int64, len(rows)),
        pl.Series(list(chain.from_iterable(baskets)), dtype=pl.String),
        faults=objects([_UNCLOSED if row.cells is None else None for row in rows]),
        originals=objects([row.text for row in rows]) if originals else None,
    )
    return batch, np.array([row.line for row in rows], np.int64)


def _lines(data: bytes) -> pl.Series:
    return pl.Series([data.decode(errors="replace")]).str.split("\n").explode()[:-1]
