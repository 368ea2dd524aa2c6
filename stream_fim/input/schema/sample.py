"""The first records of a feed as columns of text, and what can be measured on them."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import groupby, pairwise
from math import isnan

from stream_fim.input.schema.numbers import number

SAMPLE_ROWS = 200
Column = Sequence[str]
"""Trimmed cells, with the empty text for a blank."""
Columns = dict[str, Column]
Roles = dict[str, tuple[str, ...]]
"""The columns that play each role. Several are joined, and none means that it is ruled out."""


def taken_by(roles: Roles) -> set[str]:
    return {name for names in roles.values() for name in names}


def listed(names: Iterable[str]) -> str:
    header = list(names)
    return ", ".join(name[:40] for name in header[:30]) + (", ..." if len(header) > 30 else "")


def described(roles: Roles) -> str:
    return ", ".join(
        f"{role} = {' + '.join(names) if len(names) < 5 else f'{names[0]} to {names[-1]}'}"
        for role, names in roles.items()
        if names
    )


def joined(columns: Columns, names: Iterable[str]) -> Column:
    """One label for each row from those columns, or none at all if there are no names."""
    return ["/".join(filter(None, row)) for row in zip(*map(columns.get, names), strict=True)]


def is_filled(column: Column) -> bool:
    """A table with no rows gives no reason to doubt a name."""
    return any(column) or not column


def share(test: Callable[[str], object], cells: Column) -> float:
    """Among the cells that are not blank."""
    counts = Counter(filter(None, cells))
    return sum(count for cell, count in counts.items() if test(cell)) / max(counts.total(), 1)


def mostly(test: Callable[[str], object], cells: Column) -> bool:
    return share(test, cells) > 0.5


def has_digit(cell: str) -> bool:
    return bool(re.search(r"\d", cell))


def is_number(cell: str) -> bool:
    return not isnan(number(cell))


def repeats(column: Column) -> bool:
    filled = list(filter(None, column))
    return len(set(filled)) < len(filled)


def groups_lines(ids: Column) -> bool:
    """Whether its values come in runs, and hardly ever come back."""
    runs = [key for key, _ in groupby(filter(None, ids))]
    return 1 < len(runs) < sum(map(bool, ids)) and len(set(runs)) >= 0.8 * len(runs)


def stands_on_first_lines(ids: Column, times: Column) -> bool:
    """Whether each number stands once, and a line without one has no other time than that above."""
    time_above = ""
    for receipt, time in zip(ids, times or [""] * len(ids), strict=True):
        if not receipt and time and time != time_above:
            return False
        time_above = time if receipt else time_above
    return any(ids) and not any(a == b for a, b in pairwise(filter(None, ids)))


def later_lines(ids: Column) -> list[int]:
    """The rows that continue the receipt of the row above."""
    return [row for row in range(1, len(ids)) if ids[row] in (ids[row - 1], "")]


def is_on_first_lines(ids: Column, column: Column) -> bool:
    """Whether it is filled in once for each receipt, on its first line."""
    later = set(later_lines(ids))
    return all(bool(cell) != (row in later) for row, cell in enumerate(column))


def changes_within(ids: Column, column: Column) -> list[bool]:
    """For each of `later_lines`, whether its cell is another than the one above."""
    rows = [row for row in later_lines(ids) if column[row] and column[row - 1]]
    return [column[row].casefold() != column[row - 1].casefold() for row in rows]


def determines(keys: Column, values: Column) -> bool:
    """Whether nearly every key comes with one value only."""
    found = defaultdict(set)
    for key, value in zip(keys, values, strict=True):
        if key and value:
            found[key].add(value.casefold())
    return 5 * sum(len(each) > 1 for each in found.values()) <= len(found)


def is_rounded(cell: str) -> bool:
    """Whether it is a long number as a spreadsheet saves one, without its last digits.

    >>> is_rounded("5.41E+12"), is_rounded("1e+05")
    (True, False)
    """
    return bool(re.fullmatch(r"\d([.,]\d{1,8})?[eE]\+[1-9]\d", cell))
