"""Choosing among the columns that names propose, by what a sample shows of each.

| Role | What the data must show |
| receipt number | It is filled in, has digits, and groups lines. |
| product | It is filled in, and is no line number. |
| store, till | It does not change from line to line of a receipt. |
| amount | It is the line's own, and not the receipt's total. |
| time | It holds dates. |
"""

import re
from collections.abc import Callable
from itertools import compress

from stream_fim.input.schema import products, sample
from stream_fim.input.schema.sales import are_sales, tracker_in
from stream_fim.input.schema.sample import Column, Columns, Roles, is_filled, mostly, taken_by
from stream_fim.input.schema.timestamps import has_date, is_clock
from stream_fim.settings.roles import is_ambiguous, plain, proposals

_ORDER = (
    "basket items quantity price amount total store till customer item description time tracker"
)
_SAYS_TIME = re.compile(r"date|time|datum|fecha|(dt|dttm|ts|day|tag|when|at|on)$")
_OTHER_TIMES = re.compile(
    "birth|^dob|expir|bestbefore|ship|deliver|due|updat|modif|cancel|void|delet|refund|return"
    "|signup|regist|join|since|first|last|launch|release|export|load|valid|customer|product"
)


def choose(columns: Columns, given: Roles, prefix: str = "") -> Roles:
    """The columns for each role. Those `given` stand, and names are read without the `prefix`."""
    free = {name.removeprefix(prefix): name for name in columns if name not in taken_by(given)}
    proposed = {role: [free[name] for name in names] for role, names in proposals(free).items()}
    weak = {
        (name, role)
        for role, names in proposed.items()
        for name in names
        if is_ambiguous(name.removeprefix(prefix), role)
    }
    roles = given | tracker_in(columns)
    if not all(kept := are_sales(columns, roles)):  # Page views would hide what the sales show.
        columns = {name: list(compress(column, kept)) for name, column in columns.items()}

    def candidates(role: str) -> list[str]:
        taken = taken_by(roles)
        return [n for n in proposed.get(role, ()) if n not in taken and is_filled(columns[n])]

    if "items" in proposed:
        roles["items"] = (proposed["items"][0],)
    roles = products.item_roles(columns, proposed, roles, weak) | roles
    if "time" in given:
        roles["time"] = tuple(sorted(given["time"], key=lambda n: mostly(is_clock, columns[n][:9])))
    elif found := _time(columns, candidates("date"), candidates("time")):
        roles["time"] = found
    times, items = (sample.joined(columns, roles.get(role, ())[:2]) for role in ("time", "item"))
    if "basket" not in given:
        names = [
            name
            for name in candidates("basket")
            if (name, "basket") not in weak or _numbers_receipts(columns[name], times, items)
        ]
        roles |= {"basket": (_receipt_number(columns, names, times, items),)} if names else {}
    ids = sample.joined(columns, roles.get("basket", ()))
    for role in ("store", "till"):
        if role not in given and (names := candidates(role)):
            fit = (n for n in names if _is_place(columns[n], ids, times, items, (n, role) in weak))
            roles[role] = tuple(fit)[:1]
    if "customer" not in given and (names := candidates("customer")):
        roles["customer"] = (names[0],)
    roles = products.line_roles(columns, proposed, roles, weak, ids)
    if "time" not in roles and roles and (found := unnamed_dates(columns, roles)):
        roles["time"] = found[:1]
    return {role: roles[role] for role in _ORDER.split() if role in roles}


def _numbers_receipts(ids: Column, times: Column, items: Column) -> bool:
    """Whether a column with a name such as Name or Number is the receipt's."""
    is_grouping = sample.groups_lines(ids) or _heads_lines(ids, times)
    has_items = bool(items) and any(sample.changes_within(ids, items))
    return sample.share(sample.has_digit, ids) > 0.9 and is_grouping and has_items


def _heads_lines(ids: Column, times: Column) -> bool:
    return not all(ids) and sample.stands_on_first_lines(ids, times)


def _receipt_number(columns: Columns, names: list[str], times: Column, items: Column) -> str:
    """Each test narrows the field, unless no column would be left. Then the best name wins."""

    def is_complete(ids: Column) -> bool:
        own = list(compress(ids, items)) or ids  # A row with no product is no line.
        return sum(map(bool, own)) >= 0.9 * len(own)

    def has_lines(ids: Column) -> bool:
        is_first = ids is columns[names[0]]  # Its lines may lie anywhere, as the others' may not.
        return (sample.repeats if is_first else sample.groups_lines)(ids) or _heads_lines(
            ids, times
        )

    tests: list[Callable[[Column], bool]] = [
        lambda ids: is_complete(ids) or _heads_lines(ids, times),
        lambda ids: sample.share(sample.is_rounded, ids) < 0.2,
        lambda ids: mostly(sample.has_digit, ids) or len(set(ids)) > 3,
        has_lines,
        is_complete,
    ]
    for test in tests:
        names = [name for name in names if test(columns[name])] or names
    return names[0]


def _is_place(column: Column, ids: Column, times: Column, items: Column, is_weak: bool) -> bool:
    """Two stores can use one receipt number, but a shelf or a seller changes with each line."""
    if not ids:
        return True
    has_clock = mostly(lambda time: ":" in time, times)
    receipts = [f"{n} {time}" if n else "" for n, time in zip(ids, times, strict=False)]
    changes = sample.changes_within(receipts if has_clock else ids, column)
    keeps_changing = 2 * sum(changes) > len(changes)
    if not is_weak:
        return not (keeps_changing and has_clock and len(changes) > 4)
    goes_with_item = sample.repeats(items) and sample.determines(items, column)
    return not (keeps_changing or (any(changes) and goes_with_item))


def _time(columns: Columns, days: list[str], times: list[str]) -> tuple[str, ...]:
    """One column with a date, or a date and then a time of day. The latter alone is no time."""
    day = max(days, key=lambda name: mostly(has_date, columns[name][:9]), default=None)
    for time in times:
        cells = columns[time][:9]
        is_dated = mostly(lambda cell: len(cell) > 7 and not is_clock(cell), cells)
        if mostly(has_date, cells) and (is_dated or not day):
            return (time,)
        if day and mostly(lambda cell: cell[0].isdigit(), cells):
            return (day, time)
        if is_dated and not day:
            return (time,)
    return (day,) if day and columns[day] else ()


def unnamed_dates(columns: Columns, roles: Roles) -> tuple[str, ...]:
    """The columns of no role that hold the date of each receipt, whatever they are called."""
    taken, ids = taken_by(roles), sample.joined(columns, roles.get("basket", ()))
    found = []
    for name in list(columns)[:500]:
        word, cells = plain(name), list(filter(None, columns[name]))[:9]
        if name in taken or name.startswith("__") or _OTHER_TIMES.search(word):
            continue
        # A bare number passes for a date only under a name that says so.
        form = r"\d[-/. ]\w+[-/. ]\d" + (r"|^(19|20)\d{6}|^1\d{9}" * bool(_SAYS_TIME.search(word)))
        if cells and all(re.search(form, cell) and has_date(cell) for cell in cells):
            changes = sample.changes_within(ids, [cell[:8] for cell in columns[name]])
            found += [name] * (2 * sum(changes) <= len(changes))
    return tuple(found)
