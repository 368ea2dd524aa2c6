"""Where a table's header is, or that it has none."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain, islice, pairwise, zip_longest
from statistics import median_high
from typing import NamedTuple

from stream_fim.errors import UsageError
from stream_fim.input.files.headers import plan_for
from stream_fim.input.files.plans import Plan, Sample, header_of, not_understood
from stream_fim.input.schema.sample import taken_by
from stream_fim.input.schema.timestamps import has_date
from stream_fim.settings.reading import ReadSettings
from stream_fim.settings.roles import NO_COLUMN, plain, recognise

BARE_ITEMS = Plan("baskets", (), {})
_MAX_TITLE_ROWS = 30
_FEWEST_TO_JUDGE = 10
_NUMBERED = re.compile(r"\D{0,6}(\d{1,18})")
_TITLE = re.compile(r"(?i)\b(sales|report|export|baskets|transactions|receipts|orders|data ?set)\b")
_MARKS = {"true", "false", "yes", "no"}


class Layout(NamedTuple):
    plan: Plan
    skipped: int
    """The rows above the data: a title, if any, and the header."""


def find_header(rows: Sample, reading: ReadSettings) -> Layout | None:
    """The plan of a table whose header, or whose user, says what it is."""
    given = taken_by(reading.columns) - {NO_COLUMN}
    if given and all(map(str.isdecimal, given)):
        return _by_numbers(rows, reading)
    filled = [number for number, row in enumerate(rows) if any(row)][:_MAX_TITLE_ROWS]
    full = _first_full_row(rows)
    found = []
    for number in filled:
        header = header_of(_over_row_names(rows[number], _filled(rows[number + 1 :])))
        # A basket can hold a usual name by chance, so further down it takes two.
        is_full = number == full or (number == full - 1 and not rows[number][0])  # over an index
        is_likely = number == filled[0] or is_full or given or len(recognise(header)) > 1
        if is_likely and (plan := plan_for(header, _filled(rows[number + 1 :]), reading)):
            found.append(Layout(plan, number + 1))
    if not found and len(filled) == 1 and not reading.layout:
        # A lone row that starts with the receipt's column is the header of a day with no sales.
        header = header_of(rows[filled[0]])
        plan = plan_for(header, [], reading.replace(layout="onehot"))
        if plan and header[0] in plan.taken:
            return Layout(plan, filled[0] + 1)
    return max(found, key=lambda each: len(each.plan.roles) + (each.skipped > full), default=None)


def _over_row_names(header: Sequence[str], body: Sample) -> Sequence[str]:
    """R writes each row's name before its cells, and nothing above that in the header."""
    names = [row[0] for row in body if len(row) == len(header) + 1 and row[-1]]
    is_short = len(set(names)) == len(body) > 1 and len(header) > 1
    return ["", *header] if is_short and all(map(str.isdecimal, names)) else header


def bare_title_rows(rows: Sample, reading: ReadSettings) -> int:
    """The rows above baskets that have no header. Refuses rows that may be some other table."""
    is_stated = reading.layout == "baskets"
    title = 0 if is_stated else _title_rows(rows)
    rows = rows[title:]
    table = _filled(rows[_first_full_row(rows) :])
    if reading.columns or (not is_stated and (reading.layout or _is_table(table))):
        raise not_understood(table[0] if table else [], reading)
    if not is_stated and not title and _is_lone_word(_filled(rows)):
        first = _filled(rows)[0]
        raise UsageError(
            f"its first row, {max(first)[:40]}, is in no other basket. Give --skip-rows "
            f"{rows.index(first) + 1} if it is a title, or --layout baskets if it is a basket"
        )
    return title


def _title_rows(rows: Sample) -> int:
    """A title is a few rows of words above the only gap, and none of its cells is in a basket."""
    filled = [number for number, row in enumerate(rows) if any(row)]
    resumptions = [after for before, after in pairwise(filled) if after > before + 1]
    if len(resumptions) != 1 or len(filled) < _FEWEST_TO_JUDGE:
        is_title = len(filled) > 2 and _is_title(rows[filled[0]], rows[filled[0] + 1 :])
        return filled[1] if is_title else 0
    above, below = _filled(rows[: resumptions[0]]), rows[resumptions[0] :]
    return resumptions[0] if len(above) < 4 and _stand_apart(above, below) else 0


def _is_title(first: Sequence[str], below: Sample) -> bool:
    """Whether one cell, right above the baskets, has a word such as sales that they have not."""
    is_lone = any(below[0]) and sum(map(bool, first)) == 1 and _TITLE.search("".join(first))
    return bool(is_lone) and not _TITLE.search(" ".join(chain.from_iterable(below)))


def _is_lone_word(rows: Sample) -> bool:
    """Whether the first row is one cell that never comes again, though every other item does."""
    counts = Counter(filter(None, chain.from_iterable(rows[1:])))
    if len(rows) <= _FEWEST_TO_JUDGE or min(counts.values()) < 2:
        return False
    return sum(map(bool, rows[0])) == 1 and _stand_apart(rows[:1], rows[1:])


def _stand_apart(above: Sample, below: Sample) -> bool:
    """Whether the rows above have words, and share no cell with those below."""
    cells = {cell for row in above for cell in row if cell}
    has_words = any(map(str.isalpha, "".join(cells)))
    return has_words and cells.isdisjoint(chain.from_iterable(below))


def _is_heading(first: Sequence[str], body: Sample) -> bool:
    """Whether it spans every row, and none of its cells comes again though others keep coming."""
    width = sum(map(bool, first))
    if width < 2 or any(cell[:1].isdigit() for cell in first):
        return False
    columns = (list(filter(None, column)) for column in islice(zip_longest(*body), width))
    repeats = any(2 * len(set(column)) < len(column) >= _FEWEST_TO_JUDGE for column in columns)
    spans = not any(any(row[width:]) for row in body)
    return repeats and spans and _stand_apart([first], body)


def _by_numbers(rows: Sample, reading: ReadSettings) -> Layout | None:
    """Columns given by number need no header, though there may be one."""
    start = _first_full_row(rows) if "item" in reading.columns else 0
    if not (body := _filled(rows[start:])):
        return None
    if _has_header(body) or reading.layout == "onehot":
        plan = plan_for(header_of(body[0]), body[1:], reading)
        return Layout(plan, start + 1) if plan else None
    width = sorted(map(len, body))[len(body) // 2]
    if "item" not in reading.columns:  # The items start after the last column given.
        width = max(map(int, taken_by(reading.columns) - {NO_COLUMN})) + 1
        reading = reading.replace(layout=reading.layout or "baskets")
    plan = plan_for(header_of([""] * width), body, reading)
    return Layout(plan, 0) if plan else None


def _is_table(rows: Sample) -> bool:
    """Whether columns differ in kind, as they do not in rows of items."""
    if len(rows) < 2:
        return any(map(_is_lone_header, rows))
    columns = list(zip(*rows[1:20], strict=False))
    if _has_header(rows) or any(all(map(_is_date, column)) for column in columns):
        return True
    cells = [cell.lower() for row in rows for cell in row if cell]
    if 2 * sum(cell in _MARKS for cell in cells) > len(cells):
        return True
    if len(rows[0]) > 1 and len(rows) > 2 and {cell for row in rows for cell in row} <= {"0", "1"}:
        return any(len(set(row)) < len(row) for row in rows)  # marks, with no header to name them
    # Receipt numbers rise, or fall, down the first column, beside names or, repeating, codes.
    ids = [int(match[1]) for row in rows[1:] if (match := _NUMBERED.fullmatch(row[0]))]
    if len(ids) < len(rows) - 1 or len(set(ids)) < 3 or len(columns) < 2:
        return False
    steps = {a < b for a, b in pairwise(ids) if a != b}
    are_lines = len(set(map(len, rows))) == 1 and 9 < len(set(ids)) < 0.9 * len(ids)
    return len(steps) == 1 and (are_lines or not any(map(_NUMBERED.fullmatch, columns[1])))


def _is_lone_header(row: Sequence[str]) -> bool:
    """With no rows below it, only a usual name tells a header from a basket."""
    names = tuple(filter(None, row))
    numbered = all(plain(name) == f"item{number}" for number, name in enumerate(names, 1))
    return len(names) > 1 and (numbered or bool(recognise(names)))


def _is_date(cell: str) -> bool:
    return bool(re.search(r"\d[-/. ]\w+[-/. ]\d", cell)) and has_date(cell)


def _has_header(rows: Sample) -> bool:
    """Whether the first row has usual names, stands apart, or is words above numbers."""
    first, *body = rows
    usual = set(recognise(tuple(first)).values()).difference(*body)
    if len(usual) > 1 or _is_heading(first, body):
        return True
    if len(body) < 2 or any(len(row) != len(first) for row in body[:10]):
        return False
    over_numbers = any(
        not re.search(r"\d", name) and all(re.fullmatch(r"\D{0,6}\d[\d\W]*", c) for c in cells)
        for name, *cells in zip(*rows, strict=False)
    )
    return bool(usual) or (over_numbers and not any(cell[:1].isdigit() for cell in first))


def _first_full_row(rows: Sample) -> int:
    """The first row that is too full to be a title."""
    widths = [sum(map(bool, row)) for row in rows]
    usual = median_high(list(filter(None, widths)) or [0])
    return next((number for number, width in enumerate(widths) if width >= usual), 0)


def _filled(rows: Sample) -> Sample:
    return [row for row in rows if any(row)]
