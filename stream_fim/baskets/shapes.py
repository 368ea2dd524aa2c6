"""Finding the receipt in a message of any shape, by the usual names or by the paths given."""

import re
from collections.abc import Iterable, Mapping, Sequence
from math import isfinite
from numbers import Number
from typing import Any

import msgspec

from stream_fim.baskets.batch import Fault
from stream_fim.baskets.receipts import Basket, Line, Receipt, text_of
from stream_fim.baskets.roles import EVERY_FIELD, named, recognise
from stream_fim.settings.reading import ReadSettings

Path = tuple[str, ...]

NO_ITEMS = Fault("no_items", "it has no list of items; name the field with --item-column")
NOT_A_LIST = Fault("bad_items", "its items are not a list")
BAD_ITEM = Fault("bad_items", "an item is not text, a number or a line with a product")
BAD_QUANTITY = Fault("bad_quantity", "a quantity is not a number")
BAD_FIELD = Fault("malformed", "its id, store or customer is not text or a number")
_LINE_ROLES = ("item", "quantity", "price", "description")


class Unreadable(Exception):
    def __init__(self, fault: Fault) -> None:
        self.fault = fault


class Shapes:
    """Reads decoded JSON, and the like in Python, as receipts.

    >>> shapes = Shapes(ReadSettings(item_column="order.rows.product.ean"))
    >>> shapes.receipt({"order": {"rows": [{"product": {"ean": 42}, "Qty": "2"}]}}).items
    [Line(sku='42', quantity=2.0, price=None, description=None)]
    """

    def __init__(self, reading: ReadSettings, fields: Sequence[str] = ()) -> None:
        self._paths = {role: list(map(_path, names)) for role, names in reading.columns.items()}
        self._fields = {name: _path(name) for name in fields}
        self._line_paths: dict[tuple[Path, Path], list[Path | None]] = {}

    def receipt(self, message: Any) -> Receipt:
        """Raises `Unreadable`."""
        if isinstance(message, Basket):
            message = msgspec.structs.asdict(message)
        if not isinstance(message, Mapping):
            return Receipt(self._lines(message, ()))
        roles = recognise(tuple(map(str, message)))
        lines, within = self._find_lines(message, roles)
        number = self._values(message, roles, "basket", "till")
        stamps = [v for v in self._values(message, roles, "time", "date") if v not in (None, "")]
        if (
            "time" not in self._paths and len(stamps) == 2
        ):  # a date, and a time of day or a whole time
            stamps = stamps[::-1] if re.match(r"\s*\d\d:", str(stamps[0])) else stamps[:1]
        return Receipt(
            self._lines(lines, within),
            _label(number) if number[0] is not None else None,
            stamps[0] if len(stamps) == 1 else " ".join(map(str, stamps)) or None,
            _label(self._values(message, roles, "store")),
            _label(self._values(message, roles, "customer")),
            self._attributes(message, roles) if self._fields else None,
        )

    def _values(self, message: Any, roles: dict[str, str], role: str, also: str = "") -> list[Any]:
        if role in self._paths:
            return [_follow(message, path) for path in self._paths[role]]
        usual = [message.get(roles.get(role)), message.get(roles.get(also))]
        # Such a name can also hold the whole thing, as in "customer": {"id": 9}.
        return [_follow(v, ("id",)) if type(v) in (dict, list) else v for v in usual]

    def _find_lines(self, message: Any, roles: dict[str, str]) -> tuple[Any, Path]:
        """The list of items, and the path that leads to it."""
        usual = roles.get("items") or named("basket", map(str, message)) or "cart"
        for path in (*self._paths.get("item", ()), (usual,)):
            for depth in range(1, len(path) + 1):
                found = _follow(message, path[:depth])
                if found is not None and not isinstance(found, Mapping):
                    return found, path[:depth]
        raise Unreadable(NO_ITEMS)

    def _lines(self, entries: Any, within: Path) -> list[Any]:
        if isinstance(entries, str | bytes | Mapping) or not isinstance(entries, Iterable):
            raise Unreadable(NOT_A_LIST)
        if isinstance(entries, set | frozenset):  # whose order changes from run to run
            entries = sorted(entries, key=str)
        lines = [entry if type(entry) is str else self._line(entry, within) for entry in entries]
        return [line for line in lines if line is not None]

    def _line(self, entry: Any, within: Path) -> Line | str | None:
        if isinstance(entry, Line):
            entry = msgspec.structs.asdict(entry)
        if not isinstance(entry, dict):
            return _item(entry)
        paths = self._paths_in_line(tuple(entry), within)
        if paths[0] is None:
            raise Unreadable(BAD_ITEM)
        sku, quantity, price, description = [path and _follow(entry, path) for path in paths]
        if (name := _item(sku)) is None:
            return None
        amount = 1.0 if quantity is None else _number(quantity)
        if amount is None:
            raise Unreadable(BAD_QUANTITY)
        return Line(name, amount, _number(price), description if type(description) is str else None)

    def _paths_in_line(self, keys: Path, within: Path) -> list[Path | None]:
        if (paths := self._line_paths.get((keys, within))) is not None:
            return paths
        usual = recognise(tuple(map(str, keys)), in_line=True)
        paths = []
        for role in _LINE_ROLES:
            given = self._paths.get(role, [()])[0]
            given = given[len(within) :] if given[: len(within)] == within else given
            if role == "item" and given and not named(given[0], map(str, keys)):
                paths.append(None)
            else:
                paths.append(given or ((usual[role],) if role in usual else None))
        if len(self._line_paths) < 1000:
            self._line_paths[keys, within] = paths
        return paths

    def _attributes(self, message: Any, roles: dict[str, str]) -> dict[str, Any]:
        """A field that is asked for can be among the attributes, beside them, or at a path."""
        found = {name: _follow(message, path) for name, path in self._fields.items()}
        if EVERY_FIELD in self._fields:
            found |= {key: value for key, value in message.items() if key not in roles.values()}
        if isinstance(stated := message.get(roles.get("attributes")), Mapping):
            found |= stated
        return {str(key): value for key, value in found.items() if isinstance(value, str | Number)}


def _path(text: str) -> Path:
    """
    >>> _path("$.order.lines[*].sku")
    ('order', 'lines', 'sku')
    """
    return tuple(re.sub(r"^\$?\.|\[\*?\]", "", text).split("."))


def _follow(value: Any, path: Path) -> Any:
    for depth, key in enumerate(path):
        if type(value) is not dict and not isinstance(value, Mapping):
            return None
        if key not in value:
            if (dotted := ".".join(path[depth:])) in value:
                return value[dotted]
            key = named(key, map(str, value)) or key
        value = value.get(key)
    return value


def _item(value: Any) -> str | None:
    if isinstance(value, str) or value is None:
        return value
    if isinstance(value, Number) and not isinstance(value, bool):
        return text_of(value)
    if type(value).__name__ == "NAType":  # pandas' missing value
        return None
    raise Unreadable(BAD_ITEM)


def _label(values: list[Any]) -> str | None:
    try:
        return "/".join(text for value in values if (text := _item(value))) or None
    except Unreadable:
        raise Unreadable(BAD_FIELD) from None


def _number(value: Any) -> float | None:
    if value is None or isinstance(value, bool):
        return None
    try:
        number = float(value)
    except (ValueError, TypeError, OverflowError):
        return None
    return number if isfinite(number) else None
