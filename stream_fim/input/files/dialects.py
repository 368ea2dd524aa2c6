"""Telling from its first lines how a text file is separated, and where its data starts."""

import re
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

from stream_fim.errors import UsageError
from stream_fim.input.files.delimited import Row, split_rows
from stream_fim.input.files.layouts import BARE_ITEMS, bare_title_rows, find_header
from stream_fim.input.files.lists import padding_of
from stream_fim.input.files.plans import Plan, Sample
from stream_fim.input.schema.sample import SAMPLE_ROWS
from stream_fim.settings.reading import ReadSettings

_CODES = re.compile(rb"[\d ]+\r?\n[01 ]*[2-9][\d ]*\r?\n(?:[\d ]*\r?\n){20}")
"""Rows of numbers that are not all marks, as in the field's public data sets."""
_TABLE_COMMENT = re.compile(r"# [^,;|\t]*$|#?\s*$|.?sep=.")
_COMMENT = re.compile(r"[#%] |@[A-Z]{4}|[#%]?\s*$|.?sep=.")
_WRAPPED = re.compile(rb'^"((?:[^"\n]|"")*+)"(?=\r?$)', re.MULTILINE)
_SPMF = {
    "sequences": re.compile(r".* -1\s+-2"),
    "utilities": re.compile(r"\d+:\d+:\d+|\d+ [\d ]+:\d+:\d+ [\d ]+"),
}


class Dialect(NamedTuple):
    separator: str
    plan: Plan
    skipped: int
    """The lines above the data."""
    is_wrapped: bool = False
    """Whether each whole row is in quotes, as a spreadsheet saves rows that it did not split."""

    def __str__(self) -> str:
        title = f", from line {self.skipped + 1}" if self.skipped > bool(self.plan.header) else ""
        return f"{self.plan}, separated by {self.separator!r}{title}"


def sniff(head: bytes, suffix: str, reading: ReadSettings) -> Dialect:
    """A header that is understood settles the separator. Failing that, the most lines do.

    `csv.Sniffer` looks for rows of equal length, which baskets are not.
    """
    is_described = reading.layout or reading.delimiter or reading.skip_rows or reading.columns
    if suffix == ".dat" and not is_described and _CODES.match(head):
        return Dialect(" ", BARE_ITEMS, 0)
    size = max(1 << 16, 40 * head.find(b"\n"))
    text = head[:size].decode(errors="replace")
    lines = text.split("\n")[: -1 if len(head) > size else None][:SAMPLE_ROWS] or [text]
    _refuse_other_miners(lines)
    comment = _TABLE_COMMENT if suffix in (".csv", ".tsv") else _COMMENT
    lines[: reading.skip_rows] = [""] * reading.skip_rows
    comments = len(list(takewhile(comment.match, lines)))
    lines[:comments] = [""] * comments
    separators = (
        [reading.delimiter] if reading.delimiter else separators_in(lines[comments:], suffix)
    )
    samples = {separator: list(split_rows(lines, separator)) for separator in separators}
    for separator, rows in samples.items():
        if found := find_header(list(map(_trimmed, rows)), reading):
            plan = found.plan
            if plan.decimal_comma is None:
                plan = replace(plan, decimal_comma=separator == ";")
            skipped = rows[found.skipped].line if found.skipped < len(rows) else len(lines)
            return Dialect(separator, plan, skipped)
    rows = samples[separators[0]]
    cells = list(map(_trimmed, rows))
    if (
        not reading.delimiter
        and _are_wrapped(cells)
        and (inner := unwrapped(head[:size])) != head[:size]
    ):
        return sniff(inner, suffix, reading)._replace(is_wrapped=True)
    title = bare_title_rows(cells, reading)
    plan = replace(BARE_ITEMS, padding=padding_of(list(filter(any, cells[title:]))))
    return Dialect(separators[0], plan, max(comments, rows[title].line))


def unwrapped(data: bytes) -> bytes:
    return _WRAPPED.sub(lambda row: row[1].replace(b'""', b'"'), data)


def _are_wrapped(rows: Sample) -> bool:
    """Whether each row is one cell, many hold a separator, and their pieces are shared."""
    cells = {row[0] for row in rows if row}
    pieces = [piece.strip() for cell in cells for piece in re.split("[,;\t|]", cell)]
    is_listed = len(pieces) > 1.25 * len(cells) and len(set(pieces)) < len(pieces)
    return is_listed and all(len(row) < 2 for row in rows)


def _refuse_other_miners(lines: list[str]) -> None:
    rows = [line.strip() for line in lines if line.strip() and line[0] not in "#%@"]
    if any(line.lower().startswith("@relation") for line in lines):
        raise UsageError("it is in Weka's ARFF format; save it from Weka as CSV")
    for kind, form in _SPMF.items():
        if any(" " in row for row in rows) and all(map(form.fullmatch, rows[:20])):
            raise UsageError(f"it is in SPMF's format for {kind}; write one basket a line")


def separators_in(lines: list[str], suffix: str) -> list[str]:
    """The likeliest first. A space stands for any white space."""
    bare = [re.sub(r'"[^"]*"', "q", line).strip() for line in lines]
    shares = {mark: sum(mark in line for line in bare) for mark in "\t;|,"}
    marks = sorted(filter(shares.__getitem__, shares), key=shares.__getitem__, reverse=True)
    spaced = sum(" " in line for line in bare)
    if all(re.fullmatch(r"[\d\s]*", line) for line in bare) and spaced:
        return [" "]
    if suffix in (".csv", ".tsv"):
        return marks or [","]
    return [*marks, " "] if marks and 10 * shares[marks[0]] > spaced else [" ", *marks]


def _trimmed(row: Row) -> list[str]:
    return [cell.strip() for cell in row.cells or ()]
