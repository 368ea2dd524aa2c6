"""Telling from a table's first rows what its layout is, and what each column is for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, zip_longest
from math import isnan
from typing import NamedTuple

from stream_fim.baskets.roles import named, plain, recognise
from stream_fim.errors import UsageError
from stream_fim.files.cells import flag
from stream_fim.files.dates import is_clock, is_moment
from stream_fim.settings.reading import ReadSettings

SAMPLE_ROWS = 200
Rows = Sequence[Sequence[str]]
_MAX_TITLE_ROWS = 30
_NUMBERED_ITEM = re.compile(r"(item|product|sku|article)(no|id|name)?\d+")
_LAYOUT_WORDS = {"lines": "receipt lines", "baskets": "a basket a row", "onehot": "a one-hot table"}


@dataclass(frozen=True)
class Plan:
    """How to read a table. One with no header holds nothing but items, a basket a row."""

    layout: str
    header: tuple[str, ...] = ()
    roles: tuple[tuple[str, tuple[str, ...]], ...] = ()
    """The columns of each role. In a one-hot table, the items are those of no role."""
    list_separator: str | None = None
    """What separates the items within a cell."""
    decimal_comma: bool = False

    def columns(self, role: str) -> tuple[str, ...]:
        return dict(self.roles).get(role, ())

    def __str__(self) -> str:
        taken = [
            f"{role} = {' + '.join(names) if len(names) < 5 else f'{names[0]} to {names[-1]}'}"
            for role, names in self.roles
        ]
        return "; ".join([_LAYOUT_WORDS[self.layout], *filter(None, [", ".join(taken)])])


class Found(NamedTuple):
    plan: Plan
    skipped: int
    """The rows above the data: a title, if any, and the header."""


def find_header(rows: Rows, reading: ReadSettings) -> Found | None:
    """The plan of a table whose header says what it is."""
    if reading.columns and all(name.isdecimal() for name in _given(reading)):
        return _by_numbers(rows, reading)
    for number, row in enumerate(rows[:_MAX_TITLE_ROWS]):
        body = _filled(rows[number + 1 :])
        if any(row) and (plan := plan_for(header_of(row), body, reading, is_first=number == 0)):
            return Found(plan, number + 1)
    return None


def without_header(rows: Rows, reading: ReadSettings) -> Plan:
    """The plan for rows of bare items, unless they look like a table that is not understood."""
    rows = _filled(rows)
    widths = [sum(map(bool, row)) for row in rows]
    usual = sorted(widths)[len(widths) // 2] if rows else 0
    rows_of_table = rows[next((n for n, width in enumerate(widths) if width >= usual), 0) :]
    if reading.columns or reading.layout in ("lines", "onehot"):
        raise not_understood(rows_of_table[0] if rows else [], reading)
    if reading.layout is None and _is_table(rows_of_table):
        raise not_understood(rows_of_table[0], reading)
    return Plan("baskets")


def not_understood(header: Sequence[str], reading: ReadSettings) -> UsageError:
    shown = ", ".join(name[:40] for name in header[:30]) + (", ..." if len(header) > 30 else "")
    for role, names in reading.columns.items():
        for name in names:
            if not _column(name, header):
                return UsageError(f"--{role}-column {name} is not among the columns: {shown}")
    if reading.layout == "onehot":
        return UsageError(f"no column holds only marks such as 1 and 0; the columns are: {shown}")
    known = {*recognise(tuple(header)), *reading.columns}
    missing = [role for role in ("basket", "item") if role not in known] or ["basket", "item"]
    options = " and ".join(f"--{role}-column" for role in missing)
    return UsageError(
        f"cannot tell which column is the {' and which the '.join(missing)}. The columns are: "
        f"{shown}. Give {options} a name or a number (--basket-column can repeat), or give "
        "--layout baskets if every cell is an item"
    )


def header_of(row: Sequence[str]) -> tuple[str, ...]:
    """Distinct names, also for blank and repeated cells."""
    names: dict[str, None] = {}
    for number, cell in enumerate(row, 1):
        name = cell.strip() or f"column {number}"
        while name in names:
            name += " "
        names[name] = None
    return tuple(names)


def plan_for(
    header: tuple[str, ...], body: Rows, reading: ReadSettings, is_first: bool = True
) -> Plan | None:
    """The plan if this is the header of those rows."""
    given = {
        role: tuple(filter(None, (_column(name, header) for name in names)))
        for role, names in reading.columns.items()
    }
    if sum(map(len, given.values())) < len(_given(reading)):
        return None
    cells = dict.fromkeys(header, ()) | dict(
        zip(header, zip_longest(*body, fillvalue=""), strict=False)
    )
    taken = {name for names in given.values() for name in names}
    usual = recognise(tuple(name for name in header if name not in taken))
    roles = {role: (name,) for role, name in usual.items() if role != "attributes"} | given
    if "item" in given and "item" in usual and "description" not in given:
        roles.pop("description", None)
        if re.search("name|desc|title", plain(name := usual.get("description", usual["item"]))):
            roles["description"] = (name,)
    _choose_times(roles, cells, is_given="time" in given)
    if reading.layout in (None, "onehot") and "item" not in given and (is_first or len(body) > 1):
        if others := _onehot_roles(cells, roles, given, reading.layout == "onehot"):
            return Plan("onehot", header, tuple(others.items())[1:])
    if reading.layout == "onehot":
        return None
    return _item_plan(
        header, cells, roles, reading, overflows=any(len(r) > len(header) for r in body)
    )


def _item_plan(
    header: tuple[str, ...],
    cells: dict[str, Sequence[str]],
    roles: dict[str, tuple[str, ...]],
    reading: ReadSettings,
    overflows: bool,
) -> Plan | None:
    lists = roles.pop("items", ())
    numbered = tuple(name for name in header if _NUMBERED_ITEM.fullmatch(plain(name)))
    if "item" not in roles and not lists and not numbered and "basket" in roles:
        lists = tuple(filter(None, [named("basket", set(header) - set(roles["basket"]))]))
    if "item" not in reading.columns and (len(numbered) > 1 or "item" not in roles):
        roles["item"] = numbered or lists
    if not roles["item"] and reading.layout == "baskets" and (len(roles) > 1):
        taken = {name for names in roles.values() for name in names}
        roles["item"] = tuple(name for name in header if name not in taken)
    if not roles["item"]:
        return None
    items = [cell for cell in cells[roles["item"][0]] if cell]
    ids = list(zip(*(cells[name] for name in roles.get("basket", ())), strict=True))
    repeats = len(set(ids)) < 0.9 * len(ids)
    is_list = roles["item"] == lists
    is_bracketed = 2 * sum(cell.startswith(("[", "{")) for cell in items) > len(items)
    marks = {mark: sum(mark in cell for cell in items) for mark in ",;|"}
    separator = max(marks, key=marks.__getitem__)
    layout = reading.layout
    if layout is None:
        is_wide = len(roles["item"]) > 1 or is_bracketed
        if is_wide or (is_list and (overflows or 4 * marks[separator] > len(items) or not repeats)):
            layout = "baskets"
        elif not repeats and "quantity" not in roles and 2 * marks[separator] > len(items) > 2:
            raise UsageError(
                f"cells of {roles['item'][0]} hold {separator!r}; give --layout baskets if they "
                "are lists of items, or --layout lines if each is one name"
            )
    if layout != "baskets":
        if "basket" not in roles:
            return None
        if not any(cells[roles.get("quantity", roles["item"])[0]]):
            roles.pop("quantity", None)
        return Plan("lines", header, tuple(roles.items()))
    if not marks[separator] and not overflows and not is_bracketed:
        is_spaced = 2 * sum(" " in cell for cell in items) > len(items) and reading.layout is None
        separator = " " if is_spaced or all(c.replace(" ", "").isdecimal() for c in items) else ","
    for role in ("quantity", "price", "description"):
        roles.pop(role, None)
    is_split = len(roles["item"]) == 1 and not overflows
    return Plan("baskets", header, tuple(roles.items()), separator if is_split else None)


def _choose_times(
    roles: dict[str, tuple[str, ...]], cells: dict[str, Sequence[str]], is_given: bool
) -> None:
    """Leave as `time` one column with a date, or a date and then a time of day."""
    day, time = roles.pop("date", ()), roles.pop("time", ())

    def mostly(test: object, name: str) -> bool:
        sample = [cell for cell in cells[name] if cell][:5]
        return 2 * sum(map(test, sample)) > len(sample)  # type: ignore[call-overload]

    if is_given:
        roles["time"] = tuple(sorted(time, key=lambda name: mostly(is_clock, name)))
    elif (
        time and mostly(is_moment, time[0]) and not (day and mostly(lambda c: len(c) < 9, time[0]))
    ):
        roles["time"] = time
    elif day and any(cells[day[0]]):
        roles["time"] = day + (time if time and mostly(lambda c: c[0].isdigit(), time[0]) else ())
    elif time and any(cells[time[0]]) and not mostly(is_clock, time[0]):
        roles["time"] = time if mostly(lambda c: len(c) > 7, time[0]) else ()
    if not roles.get("time"):
        roles.pop("time", None)


def _onehot_roles(
    cells: dict[str, Sequence[str]],
    roles: dict[str, tuple[str, ...]],
    given: dict[str, tuple[str, ...]],
    is_stated: bool,
) -> dict[str, tuple[str, ...]] | None:
    """The columns that are not items, if the rest are marks. The first entry only says so."""
    if not is_stated and "item" in roles and "basket" in roles:
        if not all(_is_binary(cells[name]) for name in roles["item"]):
            return None
    # A product can be called date or store.
    others = {
        role: names
        for role, names in roles.items()
        if role in ("basket", "time", "store", "till", "customer")
        and (
            role in given
            or not _is_binary(cells[names[0]])
            or (role == "basket" and plain(names[0]) not in ("basket", "ticket", "cart"))
        )
    }
    taken = {name for names in others.values() for name in names}
    names = [name for name in cells if name not in taken]
    if names and names[0] == next(iter(cells)) and _is_index(names[0], cells[names[0]]):
        others["ignored"] = (names.pop(0),)
    marks = {name: [flag(cell) for cell in cells[name][:20]] for name in names[:300]}
    texts = [name for name, column in marks.items() if 2 * sum(map(isnan, column)) > len(column)]
    values = [value for name in marks if name not in texts for value in marks[name]]
    if not values or any(_NUMBERED_ITEM.fullmatch(plain(name)) for name in texts):
        return None
    if not is_stated:
        filled = [cell for name in marks if name not in texts for cell in cells[name][:20] if cell]
        is_marked = 10 * sum(value in (0, 1) for value in values) >= 6 * len(values)
        is_data = (
            sum(bool(re.fullmatch(r"[01]|column \d+", name)) for name in names) > len(names) / 2
        )
        is_sparse = 2 * sum(flag(cell) <= 20 for cell in filled) > len(filled)
        if (
            is_data
            or not is_marked
            or not is_sparse
            or len(marks) < 2
            or 4 * len(texts) > len(marks)
        ):
            return None
        if all(name.isdecimal() for name in names) and not all(
            map(_is_binary, (cells[n] for n in names[:300]))
        ):
            return None
    if texts:
        others["ignored"] = (*others.get("ignored", ()), *texts)
    return {"": ()} | others


def _is_binary(column: Sequence[str]) -> bool:
    return all(flag(cell) in (0, 1) for cell in column[:50])


def _is_index(name: str, column: Sequence[str]) -> bool:
    if plain(name) in ("column1", "unnamed0", "index", "row", "no", "nr"):
        return True
    return len(column) > 3 and len(set(column)) == len(column) and not _is_binary(column)


def _by_numbers(rows: Rows, reading: ReadSettings) -> Found | None:
    """Columns given by number need no header, though there may be one."""
    start = next((n for n, row in enumerate(rows) if any(row)), 0)
    body = _filled(rows)
    if not body:
        return None
    if len(recognise(tuple(body[0]))) > 1 or _heads_numbers(body) or reading.layout == "onehot":
        plan = plan_for(header_of(body[0]), body[1:], reading)
        return Found(plan, start + 1) if plan else None
    width = sorted(map(len, body))[len(body) // 2]
    if "item" not in reading.columns:
        width = max(map(int, _given(reading))) + 1
        reading = replace(reading, layout=reading.layout or "baskets")
    plan = plan_for(header_of([""] * width), body, reading)
    return Found(plan, start) if plan else None


def _is_table(rows: Rows) -> bool:
    """Whether columns differ in kind, as they do not in rows of items."""
    if len(rows) < 2:
        return False
    if len(recognise(tuple(rows[0]))) > 1 or _heads_numbers(rows):
        return True
    columns = list(zip(*rows[1:20], strict=False))
    if any(
        all(len(cell) > 7 and re.search("[-/.:]", cell) and is_moment(cell) for cell in c)
        for c in columns
    ):
        return True
    # Receipt numbers rise, or fall, down the first column, with names beside them.
    ids = [re.fullmatch(r"(\D{0,6})(\d{1,18})", row[0]) for row in rows[1:]]
    numbers = [int(match[2]) for match in ids if match]
    if len(numbers) < len(ids) or len(set(numbers)) < 3 or len(columns) < 2:
        return False
    steps = {(a > b) - (a < b) for a, b in pairwise(numbers)} - {0}
    return len(steps) == 1 and not any(re.fullmatch(r"\D{0,6}\d+", cell) for cell in columns[1])


def _heads_numbers(rows: Rows) -> bool:
    """Whether the first row is words, above a column with a digit in every cell."""
    columns = zip(*rows[1:], strict=False)
    is_even = len(rows) > 2 and all(len(row) == len(rows[0]) for row in rows[:10])
    return (
        is_even
        and not any(re.search(r"^\d", cell) for cell in rows[0])
        and any(
            not re.search(r"\d", name) and all(re.fullmatch(r"\D{0,6}\d[\d\W]*", c) for c in column)
            for name, column in zip(rows[0], columns, strict=False)
        )
    )


def _filled(rows: Rows) -> Rows:
    return [row for row in rows if any(row)]


def _given(reading: ReadSettings) -> list[str]:
    return [name for names in reading.columns.values() for name in names]


def _column(name: str, header: Sequence[str]) -> str | None:
    if name.isdecimal() and 0 < int(name) <= len(header):
        return header[int(name) - 1]
    return named(name, header)
