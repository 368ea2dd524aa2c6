"""Telling from its first lines how a text file is separated, and where its data starts."""

import re
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

from stream_fim.input.files.delimited import Row, split_rows
from stream_fim.input.files.layouts import BARE_ITEMS, bare_title_rows, find_header
from stream_fim.input.files.plans import SAMPLE_ROWS, Plan
from stream_fim.settings.reading import ReadSettings

_CODES = re.compile(rb"[\d ]+\r?\n[01 ]*[2-9][\d ]*\r?\n(?:[\d ]*\r?\n){20}")
"""Rows of numbers that are not all marks, as in the field's public data sets."""
_TABLE_COMMENT = re.compile(r"# [^,;|\t]*$|#?\s*$|.?sep=.")
_COMMENT = re.compile(r"[#%] |@[A-Z]{4}|[#%]?\s*$|.?sep=.")


class Dialect(NamedTuple):
    separator: str
    plan: Plan
    skipped: int
    """The lines above the data."""

    def __str__(self) -> str:
        title = f", from line {self.skipped + 1}" if self.skipped > bool(self.plan.header) else ""
        return f"{self.plan}, separated by {self.separator!r}{title}"


def sniff(head: bytes, suffix: str, reading: ReadSettings) -> Dialect:
    """A header that is understood settles the separator. Failing that, the most lines do.

    `csv.Sniffer` looks for rows of equal length, which baskets are not.
    """
    if suffix == ".dat" and reading == ReadSettings() and _CODES.match(head):
        return Dialect(" ", BARE_ITEMS, 0)
    size = max(1 << 16, 40 * head.find(b"\n"))
    text = head[:size].decode(errors="replace")
    lines = text.split("\n")[: -1 if len(head) > size else None][:SAMPLE_ROWS] or [text]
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
    title = bare_title_rows(list(map(_trimmed, rows)), reading)
    return Dialect(separators[0], BARE_ITEMS, max(comments, rows[title].line))


def separators_in(lines: list[str], suffix: str) -> list[str]:
    """The likeliest first. A space stands for any white space."""
    bare = [re.sub(r'"[^"]*"', "", line).strip() for line in lines]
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
