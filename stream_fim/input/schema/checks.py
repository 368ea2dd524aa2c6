"""Checking a reading before it is believed. A doubt ends in a question that names options."""

from collections import Counter, defaultdict
from itertools import islice
from math import isnan

from stream_fim.errors import UsageError
from stream_fim.input.schema import sample
from stream_fim.input.schema.choice import unnamed_dates
from stream_fim.input.schema.numbers import number
from stream_fim.input.schema.sales import are_sales, markers_among
from stream_fim.input.schema.sample import Column, Columns, Roles, joined, listed, taken_by
from stream_fim.settings.roles import NO_COLUMN, plain, proposals

_COLUMNS_JUDGED = 500


def check_lines(columns: Columns, roles: Roles, given: Roles) -> None:
    """Raises `UsageError` if joining the lines by these roles may give wrong baskets."""
    check_times(columns, roles, given)
    ids, times = (joined(columns, roles.get(role, ())) for role in ("basket", "time"))
    known = f"The columns are: {listed(columns)}"
    for role in ("basket", "item"):
        name = roles[role][0]
        if role not in given and sample.share(sample.is_rounded, columns[name]) >= 0.2:
            by_time = " ".join(f"--basket-column {_quoted(n)}" for n in roles.get("time", ()))
            has_clock = role == "basket" and sample.mostly(lambda time: ":" in time, times)
            raise UsageError(
                f"{name} holds numbers such as {next(filter(sample.is_rounded, columns[name]))}, "
                "whose last digits were lost in a spreadsheet. Export it again with that column as "
                f"text, or name another with --{role}-column"
                + f". If no two receipts share a time, give {by_time}" * has_clock
                + f". {known}"
            )
    changes = sample.changes_within(ids, columns[item := roles["item"][0]])
    is_constant = not any(changes) and 2 * len(changes) >= len(ids) > 7 and sample.groups_lines(ids)
    if is_constant and "item" not in given and _unused(columns, roles):
        raise UsageError(
            f"{item} is the same on all the lines of each receipt, so it may not be the product. "
            f"{known}. Give --item-column"
        )
    if "basket" in given:
        return
    name = roles["basket"][0]
    if plain(name) == "id" and len(set(ids)) == len(ids) > 9:
        raise UsageError(
            f"{name} differs on every line, so it may not be the receipt number. {known}. "
            "Give --basket-column, which can repeat"
        )
    missing = [
        not receipt
        for receipt, is_sale in zip(ids, are_sales(columns, roles), strict=True)
        if is_sale
    ]
    if 2 * sum(missing) > len(missing) > 3 and not sample.stands_on_first_lines(ids, times):
        raise UsageError(
            f"most lines have no {name}, so it may not be the receipt number. {known}. "
            "Give --basket-column, which can repeat"
        )
    if not (roles.get("store") or roles.get("till") or "store" in given):
        for other in _unused(columns, roles):
            if _splits_receipts(columns[other], ids, times):
                raise UsageError(
                    f"each {name} comes again at another time with another {other}. If that is "
                    f"the store or the till, give --store-column {_quoted(other)}, and otherwise "
                    f"--store-column {NO_COLUMN}"
                )


def check_times(columns: Columns, roles: Roles, given: Roles) -> None:
    """A column that only its cells show to be the time must have no rival."""
    chosen = roles.get("time", ())
    if not chosen or "time" in given or {"date", "time"} & set(proposals(chosen)):
        return
    for other in unnamed_dates(columns, roles):
        pairs = zip(columns[chosen[0]], columns[other], strict=True)
        if 2 * sum(a[:10] != b[:10] for a, b in pairs) > len(columns[other]):
            raise UsageError(
                f"both {chosen[0]} and {other} hold dates. Give --time-column the time of the "
                f"sale, or {NO_COLUMN}"
            )


def numbers_baskets(columns: Columns, roles: Roles, contents: Column) -> bool:
    """Where each row is a basket: False if most share their id with other baskets.

    Such a column is a size, a till or a week, and would make duplicates of equal baskets.
    """
    keys = joined(columns, [n for role in ("basket", "store", "time") for n in roles.get(role, ())])
    ids = joined(columns, roles["basket"])
    found = defaultdict(set)
    for receipt, key, items in zip(ids, keys, contents, strict=True):
        if receipt:
            found[key].add(items)
    is_shared = 5 < sum(map(bool, ids)) >= 2 * len(found)
    has_clock = sample.mostly(lambda time: ":" in time, joined(columns, roles.get("time", ())))
    return has_clock or not (is_shared and any(len(each) > 1 for each in found.values()))


def like_quantities(columns: Columns, roles: Roles) -> tuple[str, ...]:
    """With no quantities, the unused columns of small numbers. A negative one would be a return."""
    if "quantity" in roles:
        return ()
    found = []
    for name in _unused(columns, roles):
        values = [number(cell) for cell in columns[name]]
        if values and not any(map(isnan, values)):
            usual = Counter(map(abs, values)).most_common(1)[0][0]
            is_positive = 2 * sum(value > 0 for value in values) > len(values)
            found += [name] * (is_positive and usual in range(1, 13))
    return tuple(found)


def unused_quantities(name: str) -> UsageError:
    return UsageError(
        f"{name} looks like quantities, and some are negative, which would be returns. "
        f"Give --quantity-column {_quoted(name)}, or --quantity-column {NO_COLUMN}"
    )


def _unused(columns: Columns, roles: Roles) -> list[str]:
    taken = taken_by(roles) | {name for name, _ in markers_among(islice(columns, _COLUMNS_JUDGED))}
    return [name for name in islice(columns, _COLUMNS_JUDGED) if name not in taken]


def _splits_receipts(column: Column, ids: Column, times: Column) -> bool:
    """Whether most numbers come with several of its few values, each at a time of its own."""
    if not sample.mostly(lambda time: ":" in time, times) or not all(column):
        return False
    visits = defaultdict(set)
    for receipt, time, value in zip(ids, times, column, strict=True):
        visits[receipt, time[:10]].add((time, value))
    split = [pairs for pairs in visits.values() if len(pairs) > 1]
    in_step = all(len(set(part)) == len(p) for p in split for part in zip(*p, strict=True))
    has_lines = sum(map(len, visits.values())) < len(ids)
    is_few = 2 * len(set(column)) <= sum(map(len, visits.values()))
    return in_step and has_lines and is_few and len(visits) <= 2 * len(split) > 2


def _quoted(name: str) -> str:
    return name if name.isidentifier() else f'"{name}"'
