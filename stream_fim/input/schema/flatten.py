"""Nested messages as flat fields: ``{"order": {"id": 7}}`` has the field ``order.id``."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from itertools import chain, repeat
from typing import Any

from stream_fim.settings.roles import may_hold_fields, plain, proposals

CHANGE_KEYS = frozenset(("op", "__op", "__deleted", "payload"))
"""A message with none of these is no change of Debezium's."""
CHANGED = "\0changed"
"""The key under which a row gets its change's place in the database's log."""
_LONGEST_PATH = 200
_MOST_SPELLINGS = 8
"""Of one name in one batch. Each costs a pass over all its records."""


class Absent:
    """The value of a field that a record does not have. A null is None."""


ABSENT = Absent()


def path_of(text: str) -> str:
    """
    >>> path_of("$.order.lines[*].sku")
    'order.lines.sku'
    """
    return re.sub(r"^\$?\.|\[\*?\]", "", text)


def change_in(message: Any) -> tuple[Any, bool] | None:
    """If it is a change of Debezium's: the row, and whether that was deleted.

    >>> change_in({"payload": {"op": "d", "before": {"id": 7}, "after": None}})
    ({'id': 7}, True)
    """
    if type(message) is not dict or CHANGE_KEYS.isdisjoint(message):
        return None
    if "op" in message and not message.keys().isdisjoint(("before", "after")):
        is_deleted = message["op"] == "d"
        return message.get("before" if is_deleted else "after"), is_deleted
    if "__op" in message or "__deleted" in message:
        return message, message.get("__op") == "d" or message.get("__deleted") in ("true", True)
    return change_in(message.get("payload"))


def unwrapped(message: Any) -> tuple[Any, bool]:
    """Without the envelopes of Debezium and Kafka Connect, and whether it was deleted."""
    if change := change_in(message):
        return change
    is_wrapped = type(message) is dict and message.keys() == {"schema", "payload"}
    return message["payload"] if is_wrapped else message, False


def with_log_position(row: Any, message: Any) -> Any:
    """The row, with what its envelope says of the order of changes."""
    if row is message or type(row) is not dict:
        return row
    envelope = message["payload"] if type(message.get("payload")) is dict else message
    source = envelope.get("source") if type(envelope.get("source")) is dict else {}
    return row | {CHANGED: source.get("lsn") or source.get("ts_ms") or envelope.get("ts_ms")}


def flattened(record: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """Lists stay as they are."""
    if not prefix and dict not in map(type, record.values()):
        return record
    flat = {}
    for key, value in record.items():
        if type(value) is dict and len(prefix) + len(key) < _LONGEST_PATH:
            flat.update(flattened(value, f"{prefix}{key}."))
        else:
            flat[prefix + key] = value
    return flat


def lines_within(parts: Any, key: str) -> Any:
    """The lists under that key in a list of objects, end to end, as in checks.selections."""
    inner = [p.get(key) for p in parts if type(p) is dict] if type(parts) is list else []
    lists = [each for each in inner if type(each) is list]
    return list(chain.from_iterable(lists)) if lists else ABSENT


class Fields:
    """The flat fields of many records. A column is made once, when it is first asked for.

    >>> Fields([{"Order": {"id": 7}}, {"order_id": 8}]).column("order.id")
    [7, 8]
    """

    def __init__(self, records: list[dict[Any, Any]]) -> None:
        self.records = records
        self._children: dict[str, Fields | None] = {}
        self._columns: dict[str, list[Any]] = {}

    @cached_property
    def keys(self) -> set[str]:
        return {key for key in set().union(*self.records) if isinstance(key, str)}

    def names(self, prefix: str = "") -> Iterator[str]:
        """The fields that could have a usual name."""
        for key in chain.from_iterable(self._by_plain.values()):
            yield prefix + key
            if prefix.count(".") < 3 and may_hold_fields(key) and (child := self.child(key)):
                yield from child.names(f"{prefix}{key}.")

    def column(self, path: str) -> list[Any] | None:
        """Each record's value, however it spells the path. None if no record has it."""
        head, _, rest = path.partition(".")
        children = (self.child(key) for key in self._spellings(head)) if rest else ()
        nested = [child.column(rest) for child in children if child]
        if rest and not any(nested) and head in self.keys and "items" in proposals([rest]):
            nested = [[lines_within(parts, rest) for parts in self._values(head)]]
        return first_present([*nested, *map(self._values, self._spellings(path))])

    def child(self, key: str) -> "Fields | None":
        if key not in self._children:
            values = self._values(key)
            kinds = {kind for kind in set(map(type, values)) if issubclass(kind, Mapping)}
            nested = [dict(v) if type(v) in kinds else {} for v in values] if kinds else []
            self._children[key] = Fields(nested) if nested else None
        return self._children[key]

    def _values(self, key: str) -> list[Any]:
        if key not in self._columns:
            self._columns[key] = list(map(dict.get, self.records, repeat(key), repeat(ABSENT)))
        return self._columns[key]

    def _spellings(self, name: str) -> list[str]:
        others = [key for key in self._by_plain.get(plain(name) or name, ()) if key != name]
        return [name, *others] if name in self.keys else others

    @cached_property
    def _by_plain(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for key in sorted(self.keys):
            found.setdefault(plain(key) or key, []).append(key)
        return {name: keys[:_MOST_SPELLINGS] for name, keys in found.items()}


def first_present(columns: Iterable[list[Any] | None]) -> list[Any] | None:
    """For each record, its value in the first of the columns that has one for it."""
    found: list[Any] | None = None
    for column in filter(None, columns):
        if found is None:
            found = column
        elif Absent in map(type, found):
            found = [b if a is ABSENT else a for a, b in zip(found, column, strict=True)]
        else:
            break
    return found


def text_of(value: Any) -> str | None:
    """A field's value as text.

    >>> text_of(" s12 "), text_of(17850.0), text_of(True), text_of(""), text_of(float("nan"))
    ('s12', '17850', 'true', None, None)
    """
    if isinstance(value, str):
        return value.strip() or None
    if value is None or value is ABSENT or value != value:
        return None
    if isinstance(value, bool):
        return str(value).lower()
    # Python and Polars write larger floats with an exponent.
    is_whole = isinstance(value, float) and value.is_integer() and abs(value) < 1e16
    return str(int(value) if is_whole else value)
