"""Choosing the columns that describe a line: its product, quantity, price and amount."""

import re
from math import isclose

from stream_fim.input.schema import sample
from stream_fim.input.schema.numbers import number
from stream_fim.input.schema.sample import Column, Columns, Roles, is_filled, mostly, taken_by
from stream_fim.settings.roles import plain

Proposed = dict[str, list[str]]
Ambiguous = set[tuple[str, str]]
"""The names that need the data's support for a role, each with that role."""

_MAY_NUMBER_LINES = re.compile(r"(.*(item|lines?))?(id|no|nr|num|number|key)")


def item_roles(columns: Columns, proposed: Proposed, roles: Roles, weak: Ambiguous) -> Roles:
    """With both a code and a name, the code is the item and the name describes it."""
    codes, items, texts = (
        [n for n in proposed.get(role, ()) if is_filled(columns[n]) and (n, role) not in weak]
        for role in ("code", "item", "description")
    )
    if "item" in roles:
        return {"description": (texts[0],)} if texts else {}
    names = [*items[:1], *texts[:1]]
    if names:
        codes = [code for code in codes if _is_code(code, columns[code], columns[names[-1]])]
    if codes:
        most = max(sum(map(bool, columns[code])) for code in codes)
        names.insert(0, next(c for c in codes if sum(map(bool, columns[c])) >= 0.9 * most))
    if not names and "items" not in roles:
        names = [
            n for r in ("code", "description") for n in proposed.get(r, ()) if any(columns[n])
        ][:1]
    found: Roles = {"item": (names[0],)} if names else {}
    return found | ({"description": (names[-1],)} if len(names) > 1 else {})


def _is_code(name: str, codes: Column, names: Column) -> bool:
    """An Item ID can be the line's own, and an Item No its place on the receipt."""
    if sample.share(sample.is_rounded, codes) >= 0.2:
        return False
    if not _MAY_NUMBER_LINES.fullmatch(plain(name)):
        return True
    if sample.repeats(codes):
        return sample.determines(codes, names) or sample.determines(names, codes)
    return 4 * len(set(names)) > 3 * len(names) or len(names) < 4


def line_roles(
    columns: Columns, proposed: Proposed, roles: Roles, weak: Ambiguous, ids: Column
) -> Roles:
    """The roles, with those that are chosen once the receipts are known."""
    roles = dict(roles)

    def free(role: str) -> list[str]:
        taken = taken_by(roles)
        names = [] if role in roles else proposed.get(role, [])
        return [name for name in names if name not in taken and is_filled(columns[name])]

    for item in roles.get("item", ())[:1]:
        changes = sample.changes_within(ids, columns[item])
        if (item, "description") in weak and changes and not any(changes):
            del roles["item"]  # It is the shopper's name.
        for name in free("description"):
            if sample.determines(columns[item], columns[name]):
                roles.setdefault("description", (name,))
    if names := free("quantity"):
        # Where a column called quantity holds no numbers, its lines are rejected for that.
        sure = [n for n in names if plain(n) in ("quantity", "qty") or not columns[n]]
        roles["quantity"] = (*(n for n in names if mostly(sample.is_number, columns[n])), *sure)[:1]
    has_quantities = bool(roles.get("quantity"))
    if names := free("price"):
        roles["price"] = tuple(n for n in names if _is_money(columns[n], has_quantities))[:1]
    if names := free("amount"):
        money = [name for name in names if _is_money(columns[name], has_quantities)]
        totals = [name for name in money if _is_total(columns, name, roles, ids)]
        roles["amount"] = tuple(name for name in money if name not in totals)[:1]
        if totals and not roles["amount"]:
            roles["total"] = (totals[0],)
    return roles


def _is_money(column: Column, has_quantities: bool) -> bool:
    """A ledger writes every sale as negative, and then the sign says nothing."""
    is_credit = sum(map(bool, column)) > 3 and sample.share(lambda c: number(c) < 0, column) > 0.8
    return (mostly(sample.is_number, column) or not column) and not (is_credit and has_quantities)


def _is_total(columns: Columns, name: str, roles: Roles, ids: Column) -> bool:
    """Whether it is the whole receipt's: on the first line only, or the same on every line."""
    column, rows = columns[name], sample.later_lines(ids)
    if not rows or any(sample.changes_within(ids, column)):
        return False
    if not any(column[row] for row in rows):
        return True
    if not roles.get("price"):
        return len({column[row] for row in rows}) > 1 and len(rows) > 2
    prices, quantities = (sample.joined(columns, roles.get(r, ())) for r in ("price", "quantity"))
    expected = [number(prices[n]) * (number(quantities[n]) if quantities else 1) for n in rows]
    agree = [
        isclose(number(column[n]), x, rel_tol=0.3) for n, x in zip(rows, expected, strict=True)
    ]
    return 2 * sum(agree) < len(agree)
