"""Telling from a header and the rows below it what the layout is, and what each column is for."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice, zip_longest

import polars as pl

from stream_fim.errors import UsageError
from stream_fim.input.files.cells import has_decimal_comma
from stream_fim.input.files.onehot import roles_beside_marks
from stream_fim.input.files.plans import (
    Columns,
    Plan,
    Roles,
    Sample,
    check_width,
    column_of,
    listed,
    taken_by,
)
from stream_fim.input.files.refunds import Refunds
from stream_fim.input.files.timestamps import has_date, is_clock
from stream_fim.settings.reading import ReadSettings
from stream_fim.settings.roles import plain, recognise

_NUMBERED_ITEM = re.compile(r"(item|product|sku|article)(no|id|name)?\d+")


def plan_for(header: tuple[str, ...], body: Sample, reading: ReadSettings) -> Plan | None:
    """The plan if this is the header of those rows.

    >>> str(plan_for(("Order ID", "Product"), [["1", "tea"], ["1", "jam"]], ReadSettings()))
    'receipt lines with basket = Order ID, item = Product'
    """
    check_width(len(header))
    plan = _plan_for(header, body, reading)
    if plan is None or not reading.refunds:
        return plan
    marks, amount = Refunds.among(plan.spare)
    amount = amount or next(iter(plan.columns("price")), None)
    return replace(plan, refunds=Refunds(marks, None if "quantity" in plan.roles else amount))


def _plan_for(header: tuple[str, ...], body: Sample, reading: ReadSettings) -> Plan | None:
    given: Roles = {}
    for role, names in reading.columns.items():
        given[role] = tuple(filter(None, (column_of(name, header) for name in names)))
        if len(given[role]) < len(names):
            return None
    by_column = zip_longest(header, *body, fillvalue="")
    columns: Columns = {name: cells for name, *cells in islice(by_column, len(header))}
    roles = _roles(columns, given)
    overflows = 10 * sum(any(row[len(header) :]) for row in body) > len(body)
    if reading.layout in (None, "onehot") and "item" not in given and not overflows:
        others = roles_beside_marks(columns, roles, given, is_stated=bool(reading.layout))
        if others is not None:
            return Plan("onehot", header, others)
    return None if reading.layout == "onehot" else _of_items(columns, roles, reading, overflows)


def _roles(columns: Columns, given: Roles) -> Roles:
    taken = taken_by(given)
    usual = dict(recognise(tuple(name for name in columns if name not in taken)))
    if not {*usual, *given} & {"item", "items"} and "basket" in usual:
        contents = usual["basket"]  # With no other items, the basket can be its contents.
        if plain(contents) in ("basket", "cart", *["transaction"] * (len(columns) == 1)):
            usual = recognise(tuple(n for n in columns if n not in (*taken, contents)))
            usual = usual | {"items": contents}
    if "description" in usual and not any(columns[usual["item"]]):  # no codes, after all
        usual["item"] = usual.pop("description")
    usual.pop("attributes", None)
    if "item" in given:  # What would have been the item can still describe the one chosen.
        name = usual.pop("description", usual.get("item", ""))
        usual |= {"description": name} if re.search("name|desc|title", plain(name)) else {}
    day, time = usual.pop("date", None), usual.pop("time", None)
    roles: Roles = {role: (name,) for role, name in usual.items()}
    roles |= given
    if "time" in given:
        roles["time"] = tuple(
            sorted(given["time"], key=lambda n: _mostly(is_clock, columns[n][:9]))
        )
    elif times := _time_columns(day, time, columns):
        roles["time"] = times
    return roles


def _time_columns(day: str | None, time: str | None, columns: Columns) -> tuple[str, ...]:
    """One column with a date, or a date and then a time of day. The latter alone is no time."""
    times = columns[time][:9] if time else ()
    is_dated = _mostly(lambda cell: len(cell) > 7 and not is_clock(cell), times)
    if time and is_dated and (not day or _mostly(has_date, times)):
        return (time,)
    if day and any(columns[day]):
        return (day, time) if time and _mostly(lambda cell: cell[0].isdigit(), times) else (day,)
    return (time,) if time and _mostly(has_date, times) else ()


def _of_items(
    columns: Columns, roles: Roles, reading: ReadSettings, overflows: bool
) -> Plan | None:
    """Receipt lines, or a basket a row: as a list in one cell, or with a cell for each item."""
    header, plural = tuple(columns), roles.pop("items", ())
    numbered = _numbered_items(columns)
    if len(numbered) > 1 and "item" not in reading.columns:
        roles["item"] = numbered
    elif "item" not in roles:
        taken = taken_by(roles)
        rest = tuple(name for name in header if name not in taken)
        roles["item"] = (
            plural or numbered or (rest if roles and reading.layout == "baskets" else ())
        )
    if not roles["item"]:
        return None
    is_plural = "items" in recognise(roles["item"]) or roles["item"] == plural
    cells = [cell for cell in columns[roles["item"][0]] if cell]
    separator = max(",;|", key=lambda mark: sum(mark in cell for cell in cells))
    layout = reading.layout or _layout(columns, roles, is_plural, separator, overflows)
    if layout == "lines":
        _refuse_row_numbers(columns, () if "basket" in reading.columns else roles.get("basket", ()))
        amounts = [c for r in ("quantity", "price") for n in roles.get(r, ()) for c in columns[n]]
        decimal_comma = has_decimal_comma(pl.Series(amounts, dtype=pl.String))
        return Plan(layout, header, roles, None, decimal_comma) if "basket" in roles else None
    for role in ("quantity", "price", "description"):
        roles.pop(role, None)
    if len(roles["item"]) > 1 or overflows:
        return Plan(layout, header, roles)
    if (
        is_plural
        and not any(separator in cell for cell in cells)
        and _mostly(lambda cell: " " in cell, cells)
    ):
        separator = " "
    return Plan(layout, header, roles, separator)


def _refuse_row_numbers(columns: Columns, names: tuple[str, ...]) -> None:
    """A column that is only called id can number the lines, and then no basket has two items."""
    for name in names:
        if plain(name) == "id" and len(set(columns[name])) == len(columns[name]) > 9:
            raise UsageError(
                f"{name} differs on every line, so it may not be the receipt number. The columns "
                f"are: {listed(list(columns))}. Give --basket-column, which can repeat"
            )


def _numbered_items(columns: Columns) -> tuple[str, ...]:
    """Item 1, Item 2, or 0, 1 as pandas writes them, unless the items are called so too."""
    names = [name for name in columns if name != "column 1"]
    if names != list(map(str, range(len(names)))):
        names = [name for name in names if _NUMBERED_ITEM.fullmatch(plain(name))]
    cells = [cell for name in names for cell in columns[name][:20]]
    form = re.sub(r"\d+", "", "".join(names[:1]))
    is_alike = not any(cells) or any(cell and re.sub(r"\d+", "", cell) == form for cell in cells)
    return () if is_alike and len(names) >= len(columns) - 1 else tuple(names)


def _layout(
    columns: Columns, roles: Roles, is_plural: bool, separator: str, overflows: bool
) -> str:
    cells = [cell for cell in columns[roles["item"][0]] if cell]
    if (
        len(roles["item"]) > 1
        or len(columns) == 1
        or _mostly(lambda cell: cell[0] + cell[-1] in ("[]", "{}"), cells)
    ):
        return "baskets"
    ids = list(zip(*(columns[name] for name in roles.get("basket", ())), strict=True))
    repeats = len(set(ids)) < 0.9 * len(ids)
    lists = sum(separator in cell for cell in cells)
    if is_plural:
        return "baskets" if overflows or not repeats or 2 * lists > len(cells) else "lines"
    if not repeats and "quantity" not in roles and 2 * lists > len(cells) > 2:
        raise UsageError(
            f"cells of {roles['item'][0]} hold {separator!r}; give --layout baskets if they are "
            "lists of items, or --layout lines if each is one name"
        )
    return "lines"


def _mostly(test: Callable[[str], bool], cells: Sequence[str]) -> bool:
    filled = [cell for cell in cells if cell]
    return 2 * sum(map(test, filled)) > len(filled)
