"""Settling how a feed's messages are read, from the first of them."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain, islice
from typing import Any

import msgspec

from stream_fim.errors import UsageError
from stream_fim.input.schema import checks, products, sample
from stream_fim.input.schema.choice import choose
from stream_fim.input.schema.flatten import (
    change_in,
    flattened,
    lines_within,
    path_of,
    text_of,
    unwrapped,
)
from stream_fim.input.schema.sample import SAMPLE_ROWS, Columns, Roles, listed
from stream_fim.settings.reading import ReadSettings
from stream_fim.settings.roles import NO_COLUMN, PRODUCT_ROLES, named, plain, proposals

LINE_ROLES = ("item", "description", "quantity", "price", "amount")
_MOST_FIELDS = 1000
_DOCUMENTED = {"basket": "id", "item": "sku"}
_FORM = {"items", "basket", "time", "store", "customer", *LINE_ROLES}
Record = dict[str, Any]


class Schema(msgspec.Struct, frozen=True):
    """How a feed's messages are read. It can be stored, and its text is fit for a log."""

    is_lines: bool = False
    """Whether a message is one line of a receipt."""
    is_changes: bool = False
    """Whether the messages are Debezium's inserts, updates and deletes."""
    roles: Roles = {}
    """The fields of each role, with a line's given from within the line. A role that is left out,
    or whose field a message lacks, goes by its usual names."""

    @property
    def is_documented(self) -> bool:
        """Whether a message in the documented form means what the docs say."""
        return not self.is_lines and all(
            fields == (_DOCUMENTED.get(role, role),)
            for role, fields in self.roles.items()
            if role in _FORM
        )

    def __str__(self) -> str:
        kind = ("a line" if self.is_lines else "a receipt") + " a message"
        roles = f" with {text}" if (text := sample.described(self.roles)) else ""
        return kind + ", as changes" * self.is_changes + roles


def settle(messages: Sequence[Any], reading: ReadSettings) -> Schema:
    """Raises `UsageError`, with a question, if they are lines that cannot be joined.

    >>> print(settle([{"after": {"order_id": 1, "sku": "tea"}, "op": "c"}], ReadSettings()))
    a line a message, as changes with basket = order_id, item = sku
    """
    messages = messages[:SAMPLE_ROWS]
    is_changes = any(map(change_in, messages))
    rows = (row for row, is_deleted in map(unwrapped, messages) if not is_deleted)
    records = [flattened(row) for row in rows if type(row) is dict]
    if items := list_of_lines(records, reading):
        parent, _, key = items.rpartition(".")
        records = [
            r if items in r else r | {items: lines_within(r.get(parent), key)} for r in records
        ]
        return _of_receipts(
            [r for r in records if type(r.get(items)) is list], items, reading, is_changes
        )
    columns = columns_of(records)
    given = _given(columns, reading)
    roles = choose(columns, given)
    is_flat = 2 * len(records) > sum(type(message) is list for message in messages)
    if not (is_flat and any(sample.joined(columns, roles.get("item", ())))):
        return Schema(is_changes=is_changes)
    if not roles.get("basket"):
        raise UsageError(
            "each message is one line, but no field is known as its receipt number. The fields "
            f"are: {listed(columns)}. Give --basket-column, which can repeat"
        )
    checks.check_lines(columns, roles, given)
    for name in checks.like_quantities(columns, roles):
        if any(cell.startswith("-") for cell in columns[name]):
            raise checks.unused_quantities(name)
    return Schema(True, is_changes, roles | (line_key(columns, roles) if is_changes else {}))


def line_key(columns: Columns, roles: Roles) -> Roles:
    """What a changed line is known by: its own id, or else its number within the receipt."""
    taken = sample.taken_by(roles)
    for name in proposals(columns).get("line", ()):
        if name not in taken and any(columns[name]):
            is_own = plain(name).endswith(("id", "key")) and sample.determines(
                columns[name], sample.joined(columns, roles["basket"])
            )
            return {"line": (name,) if is_own else (*roles["basket"], name)}
    return {}


def list_of_lines(records: list[Record], reading: ReadSettings) -> str | None:
    """The field that holds each receipt's items: by the path given, its name, or what it holds."""
    lists = Counter(name for r in records for name, value in r.items() if type(value) is list)
    for path in map(path_of, reading.columns.get("item", ())):
        parts = path.split(".")
        for depth in range(1, len(parts) + 1):
            if found := named(".".join(parts[:depth]), lists):
                return found
    usual = [*proposals(lists).get("items", ()), named("basket", lists), named("cart", lists)]
    if any(usual):
        return max(filter(None, usual), key=lambda name: min(2 * lists[name], len(records)))
    if set(PRODUCT_ROLES[:2]) & set(proposals(set(chain.from_iterable(records)) - set(lists))):
        return None
    for name in islice(lists, _MOST_FIELDS):
        within = proposals(set(chain.from_iterable(_lines(records, name))))
        if set(PRODUCT_ROLES[:2]) & set(within) or "items" in proposals([name.rpartition(".")[2]]):
            return name
        if "items" in within:
            return f"{name}.{within['items'][0]}"
    return None


def columns_of(records: list[Record]) -> Columns:
    names = islice(dict.fromkeys(chain.from_iterable(records)), _MOST_FIELDS)
    return {name: [_cell(record.get(name)) for record in records] for name in names}


def _cell(value: Any) -> str:
    return "" if type(value) in (list, dict) else text_of(value) or ""


def _lines(records: list[Record], items: str) -> list[Record]:
    entries = chain.from_iterable(r[items] for r in records if type(r.get(items)) is list)
    return [flattened(entry) for entry in islice(entries, SAMPLE_ROWS) if type(entry) is dict]


def _of_receipts(
    records: list[Record], items: str, reading: ReadSettings, is_changes: bool
) -> Schema:
    own = {k: v for k, v in columns_of(records).items() if not k.startswith("attributes.")}
    given = {r: names for r, names in _given(own, reading).items() if r not in LINE_ROLES}
    parent = "" if "items" in proposals([items]) else items[: items.rfind(".") + 1]
    chosen = choose(own, given | {"item": ()}, parent)
    roles = {role: names for role, names in chosen.items() if role not in (*LINE_ROLES, "total")}
    lines = columns_of(_lines(records, items))
    proposed = proposals(lines, in_line=True)
    of_lines = {role: () for role in reading.columns if role in LINE_ROLES}
    found = products.item_roles(lines, proposed, dict(of_lines), set())
    roles |= products.line_roles(lines, proposed, found | of_lines, set(), [])
    if not any(any(lines[name]) for name in proposed.get("code", ())):
        # Later lines may have codes, and those without go by name anyway.
        roles = {r: names for r, names in roles.items() if r not in ("item", "description")}
    roles = {r: names for r, names in roles.items() if r not in reading.columns}
    roles["items"] = (items,)
    if not chosen.get("basket"):
        return Schema(False, is_changes, roles)
    ids, contents = sample.joined(own, chosen["basket"]), [repr(r[items]) for r in records]
    keys = sample.joined(own, [*chosen["basket"], *chosen.get("store", ())])
    days = [time[:10] for time in sample.joined(own, chosen.get("time", ()))] or [""] * len(ids)
    shared = Counter(
        (key, day) for n, key, day, _ in set(zip(ids, keys, days, contents, strict=True)) if n
    )
    are_single = not is_changes and all(len(r[items]) == 1 for r in records)
    if are_single and max(shared.values(), default=0) > 1:
        return Schema(True, is_changes, roles)
    if not (is_changes or "basket" in given or checks.numbers_baskets(own, chosen, contents)):
        roles["basket"] = ()
    return Schema(False, is_changes, roles)


def _given(columns: Columns, reading: ReadSettings) -> Roles:
    """A field that the sample lacks may still come, so it is given a blank column."""
    given: Roles = {}
    size = len(next(iter(columns.values()), ()))
    for role, paths in reading.columns.items():
        given[role] = tuple(
            named(path_of(path), columns) or path_of(path) for path in paths if path != NO_COLUMN
        )
        for name in given[role]:
            columns.setdefault(name, [""] * size)
    return given
