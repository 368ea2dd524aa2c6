"""Reading messages of any shape a column at a time, by the schema's paths and by usual names."""

from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from functools import reduce
from numbers import Number
from operator import iconcat
from typing import Any

import numpy as np

from stream_fim.baskets.batch import Rejection
from stream_fim.baskets.limits import BAD_QUANTITY
from stream_fim.input.messages import values
from stream_fim.input.messages.fields import BARE, FieldsByRole
from stream_fim.input.messages.receipts import Entries, Heads, Line
from stream_fim.input.schema.flatten import ABSENT, CHANGED, first_present, path_of
from stream_fim.input.schema.messages import LINE_ROLES, Schema
from stream_fim.input.schema.sales import Verdict
from stream_fim.native.arrays import Ints
from stream_fim.settings.reading import ReadSettings
from stream_fim.settings.roles import (
    EVERY_FIELD,
    NO_COLUMN,
    named,
)

_NO_ITEMS = Rejection("no_items", "it has no list of items; name the field with --item-column")
_NOT_A_LIST = Rejection("bad_items", "its items are not a list")


class PathReader:
    """Reads decoded JSON, and the like in Python.

    >>> paths = PathReader(ReadSettings(item_column="order.rows.product.ean"))
    >>> _, lines = paths.read([{"order": {"rows": [{"product": {"ean": 42}, "Qty": "2"}]}}], {})
    >>> lines.names, lines.quantities.tolist()
    (['42'], [2.0])
    """

    def __init__(
        self, reading: ReadSettings, fields: Sequence[str] = (), schema: Schema | None = None
    ) -> None:
        self._schema, self._fields, self._reads_marks = schema or Schema(), fields, reading.refunds
        self._given = {
            role: [path_of(path) for path in paths if path != NO_COLUMN]
            for role, paths in reading.columns.items()
        }
        self.are_usual = (
            self._schema.is_documented and not self._given and "." not in "".join(fields)
        )
        """Whether a message in the documented form needs no search."""
        self.found: set[str] = set()
        """The roles whose given paths have been found in a message."""

    def read(self, messages: list[Any], rejections: dict[int, Rejection]) -> tuple[Heads, Entries]:
        """Adds to `rejections`."""
        if set(map(type, messages)) != {dict}:
            messages = [dict(m) if isinstance(m, Mapping) else {BARE: m} for m in messages]
        given = {role: [[path] for path in paths] for role, paths in self._given.items()}
        own = FieldsByRole(messages, given, self._schema, in_line=False)
        heads = self._heads(own, rejections)
        lengths: Ints
        if self._schema.is_lines and "items" not in self._schema.roles:
            lines, lengths = own, np.ones(own.size, np.int64)
        else:
            lines, lengths = self._lines(own, heads, rejections)
        entries = self._entries(lines, lengths, rejections)
        if self._reads_marks and lines is not own:
            entries = entries._replace(verdicts=lines.verdicts())
        self.found |= own.found | lines.found
        return heads, entries

    def _heads(self, own: FieldsByRole, rejections: dict[int, Rejection]) -> Heads:
        def labels(role: str) -> list[Any]:
            return values.labels(own.columns(role), own.size, rejections)

        ids = labels("basket")
        if "basket" not in self._given and own.columns("till"):
            ids = [f"{t}/{n}" if t and n else n for t, n in zip(labels("till"), ids, strict=True)]
        times = own.columns("time")
        if "time" not in self._given and len(times) < 2:
            times = own.columns("date") + times
        is_whole = self._reads_marks and not self._schema.is_lines
        totals = own.first(own.usual("amount")) if is_whole else None
        return Heads(
            ids,
            values.times(times, own.size, "time" in self._given, rejections),
            labels("store"),
            labels("customer"),
            self._attributes(own),
            own.first([*own.usual("revision"), CHANGED]),
            own.verdicts() if self._reads_marks else None,
            values.numbers(totals, np.nan) if totals else None,
            labels("line") if self._schema.is_lines and self._schema.is_changes else None,
        )

    def _lines(
        self, own: FieldsByRole, heads: Heads, rejections: dict[int, Rejection]
    ) -> tuple[FieldsByRole, Ints]:
        """Each record's list is on the path given, or else where the schema or its name says."""
        parts = [path.split(".") for path in self._given.get("item", ())]
        paths = [".".join(part[:depth]) for part in parts for depth in range(1, len(part) + 1)]
        prefixes = [*paths, *self._schema.roles.get("items", ()), *own.usual("items")]
        prefixes += filter(None, (named(name, own.fields.keys) for name in ("basket", "cart")))
        columns = map(values.without_objects, map(own.fields.column, prefixes))
        lists = first_present([own.fields.column(BARE), *columns]) or [ABSENT] * own.size
        if set(map(type, lists)) != {list}:
            found, lists = lists, list(map(_as_list, lists))
            for row, entries in enumerate(found):
                is_sale = heads.verdicts is None or heads.verdicts[row] == Verdict.SALE
                if lists[row] is None and is_sale:
                    rejections.setdefault(row, _NO_ITEMS if entries is ABSENT else _NOT_A_LIST)
            lists = [entries or [] for entries in lists]
        lines: list[Any] = reduce(iconcat, lists, [])
        if set(map(type, lines)) != {dict}:
            lines = [{BARE: line} if type(line) is str else _as_line(line) for line in lines]
        given = {
            role: [_within(path, prefixes) for path in self._given[role]]
            for role in LINE_ROLES
            if role in self._given
        }
        if any(list in map(type, own.fields.column(path) or ()) for path in paths[-1:]):
            del given["item"]  # The path names only the list.
        roles = FieldsByRole(lines, given, self._schema, in_line=True)
        return roles, np.fromiter(map(len, lists), np.int64, own.size)

    def _entries(
        self, lines: FieldsByRole, lengths: Ints, rejections: dict[int, Rejection]
    ) -> Entries:
        bad: dict[int, Rejection] = {}
        codes, texts = lines.products()
        names, descriptions = values.products(codes, texts, not lines.is_given("item"), bad)
        quantities, prices, amounts = (
            values.numbers(found[0], blank) if (found := lines.columns(role)) else None
            for role, blank in (("quantity", 1.0), ("price", np.nan), ("amount", np.nan))
        )
        if quantities is not None and (is_nan := np.isnan(quantities)).any():
            bad = {
                n: BAD_QUANTITY for n in np.flatnonzero(is_nan).tolist() if names[n].strip()
            } | bad
            quantities[is_nan] = 0
        places = sorted(bad)
        rows = np.searchsorted(np.cumsum(lengths), places, side="right").tolist()
        for row, place in zip(rows, places, strict=True):
            rejections.setdefault(row, bad[place])
        return Entries(lengths, names, descriptions, quantities, prices, amounts)

    def _attributes(self, own: FieldsByRole) -> list[dict[str, Any]] | None:
        """A field that is asked for can be among the attributes, beside them, or at a path."""
        names = (name for name in self._fields if name not in ("store", "customer"))
        columns = {name: found for name in names if (found := own.fields.column(path_of(name)))}
        stated = own.fields.column("attributes") if self._fields else None
        if not (columns or stated or EVERY_FIELD in self._fields):
            return None
        found = [
            dict(each) if isinstance(each, Mapping) else {} for each in stated or [None] * own.size
        ]
        if EVERY_FIELD in self._fields:
            pairs = zip(own.fields.records, found, strict=True)
            found = [own.spare(record) | attributes for record, attributes in pairs]
        for name, column in columns.items():
            for attributes, value in zip(found, column, strict=True):
                attributes.setdefault(name, value)
        return [
            {
                str(name): float(value) if isinstance(value, Decimal) else value
                for name, value in attributes.items()
                if isinstance(value, str | Number)
            }
            for attributes in found
        ]


def _within(path: str, lists: list[str]) -> list[str]:
    """A line's field may be given from the top of the message, or from within the line."""
    starts = [f"{each}.".casefold() for each in lists]
    return [*(path[len(start) :] for start in starts if path.casefold().startswith(start)), path]


def _as_list(entries: Any) -> list[Any] | None:
    if isinstance(entries, str | bytes | Mapping) or not isinstance(entries, Iterable):
        return None
    # The order of a set changes from run to run.
    return sorted(entries, key=str) if isinstance(entries, set | frozenset) else list(entries)


def _as_line(entry: Any) -> dict[str, Any]:
    if isinstance(entry, Mapping):
        return dict(entry)
    if hasattr(entry, "sku"):  # msgspec reads such objects too.
        return {name: getattr(entry, name, None) for name in Line.__struct_fields__}
    return {BARE: entry}
