"""Telling from a header and the rows below it what the layout is, and what each column is for."""

import re
from dataclasses import replace
from itertools import islice, zip_longest

import polars as pl

from stream_fim.input.files import lists
from stream_fim.input.files.cells import has_decimal_comma
from stream_fim.input.files.onehot import roles_beside_marks
from stream_fim.input.files.plans import Plan, Sample, check_width, column_of
from stream_fim.input.schema import checks, sample
from stream_fim.input.schema.choice import choose
from stream_fim.input.schema.sales import markers_among
from stream_fim.input.schema.sample import Columns, Roles, taken_by
from stream_fim.settings.reading import ReadSettings
from stream_fim.settings.roles import NO_COLUMN, plain, recognise

_NUMBERED_ITEM = re.compile(r"(\D+?)\d+")
_UNNAMED = ("v", "x", "col")
"""With a number, these are what R and others call columns that have no names."""


def plan_for(header: tuple[str, ...], body: Sample, reading: ReadSettings) -> Plan | None:
    """The plan if this is the header of those rows.

    >>> str(plan_for(("Order ID", "Product"), [["1", "tea"], ["1", "jam"]], ReadSettings()))
    'receipt lines with basket = Order ID, item = Product'
    """
    check_width(len(header))
    given: Roles = {}
    for role, names in reading.columns.items():
        given[role] = tuple(filter(None, (column_of(name, header) for name in names)))
        if len(given[role]) < len(names) and names != (NO_COLUMN,):
            return None
    by_column = zip_longest(header, *body, fillvalue="")
    columns: Columns = dict.fromkeys(header, [""] * len(body))
    reach = max(map(len, body), default=0)
    columns |= {name: cells for name, *cells in islice(by_column, min(reach, len(header)))}
    roles = _roles(columns, given)
    overflows = 10 * sum(any(row[len(header) :]) for row in body) > len(body)
    plan = None
    if reading.layout in (None, "onehot") and "item" not in given and not overflows:
        others = roles_beside_marks(columns, roles, given, is_stated=bool(reading.layout))
        plan = None if others is None else Plan("onehot", header, others)
    if plan is None and reading.layout != "onehot":
        plan = _of_items(columns, roles, given, reading, overflows)
    if plan is None:
        return None
    if plan.layout in ("baskets", "onehot"):
        plan = _of_whole_baskets(plan, columns, given, body)
    markers = markers_among(plan.spare, roles=plan.roles) if reading.refunds else ()
    plan = replace(plan, markers=markers, reads_signs=reading.refunds)
    return _of_lines(plan, columns, given) if plan.layout == "lines" else plan


def _roles(columns: Columns, given: Roles) -> Roles:
    roles = choose(columns, given)
    if not {"item", "items"} & set(roles):  # With no other items, a basket can be its contents.
        usual = ("basket", "cart", *["transaction"] * (len(columns) == 1))
        for name in columns:
            if plain(name) in usual and name not in taken_by(given):
                is_number = roles.get("basket") == (name,) and sample.groups_lines(columns[name])
                return roles if is_number else choose(columns, given | {"items": (name,)})
    return roles


def _of_items(
    columns: Columns, roles: Roles, given: Roles, reading: ReadSettings, overflows: bool
) -> Plan | None:
    """Receipt lines, or a basket a row: as a list in one cell, or with a cell for each item."""
    header, plural = tuple(columns), roles.pop("items", ())
    numbered = _numbered_items(columns)
    if len(numbered) > 1 and "item" not in given:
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
    layout = reading.layout or lists.layout_of(columns, roles, is_plural, overflows)
    if layout == "lines":
        if roles.get("basket"):
            return Plan(layout, header, roles)
        is_catalogue = {"item", "description"} <= set(roles) <= {"item", "description", "price"}
        codes = columns[roles["item"][0]]
        is_catalogue &= not given and any(codes) and not sample.repeats(codes)
        return Plan("products", header, roles) if is_catalogue else None
    total = roles.get("amount") or roles.get("total") or roles.get("price")
    for role in ("quantity", "price", "amount", "description"):
        roles.pop(role, None)
    roles |= {"total": total} if total else {}
    if len(roles["item"]) > 1 or overflows:
        return Plan(layout, header, roles)
    cells = list(filter(None, columns[roles["item"][0]]))
    separator = lists.separator_of(roles["item"][0], cells, is_plural, bool(reading.layout))
    return Plan(layout, header, roles, separator, list_form=lists.form_of(cells))


def _of_whole_baskets(plan: Plan, columns: Columns, given: Roles, body: Sample) -> Plan:
    checks.check_times(columns, plan.roles, given)
    roles = dict(plan.roles)
    if "basket" in roles and "basket" not in given:
        contents = list(map("\0".join, body))
        if not checks.numbers_baskets(columns, roles, contents):
            roles["ignored"] = (*plan.columns("ignored"), *roles.pop("basket"))
    rows = list(zip(*map(columns.__getitem__, plan.columns("item")[:500]), strict=True))
    return replace(plan, roles=roles, padding=lists.padding_of(rows))


def _of_lines(plan: Plan, columns: Columns, given: Roles) -> Plan:
    roles = plan.roles
    checks.check_lines(columns, roles, given)
    ids, times = (sample.joined(columns, plan.columns(role)) for role in ("basket", "time"))
    items = list(filter(None, columns[roles["item"][0]]))
    figures = (name for role in ("quantity", "price", "amount") for name in plan.columns(role))
    cells = pl.Series([cell for name in figures for cell in columns[name]], dtype=pl.String)
    return replace(
        plan,
        decimal_comma=has_decimal_comma(cells),
        list_form="plain" if roles.get("quantity") else lists.form_of(items),
        goes_by_name="item" not in given,
        continues=sample.stands_on_first_lines(ids, times),
        first_line_only=tuple(
            name
            for name, role in plan.markers
            if role in ("type", "receipt_status") and sample.is_on_first_lines(ids, columns[name])
        ),
        like_quantities=checks.like_quantities(columns, roles),
    )


def _numbered_items(columns: Columns) -> tuple[str, ...]:
    """Item 1, Item 2, or 0, 1 as pandas writes them, unless the items are called so too."""
    names = [name for name in columns if name != "column 1"]
    if names != list(map(str, range(len(names)))):
        names = [name for name in names if _is_numbered_item(name)]
    cells = [cell for name in names for cell in columns[name][:20]]
    form = re.sub(r"\d+", "", "".join(names[:1]))
    is_alike = not any(cells) or any(cell and re.sub(r"\d+", "", cell) == form for cell in cells)
    return () if is_alike and len(names) >= len(columns) - 1 else tuple(names)


def _is_numbered_item(name: str) -> bool:
    found = _NUMBERED_ITEM.fullmatch(plain(name))
    return found is not None and (found[1] in _UNNAMED or "item" in recognise([found[1]]))
