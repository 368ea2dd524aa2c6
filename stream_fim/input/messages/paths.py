"""Finding the receipt in a message of any shape, by the usual names or by the paths given."""

import re
from collections.abc import Iterable, Mapping, Sequence, Sized
from decimal import Decimal
from numbers import Number
from typing import Any, NamedTuple

import msgspec

from stream_fim.baskets.batch import Rejection
from stream_fim.baskets.limits import BAD_QUANTITY, MAX_NUMBER
from stream_fim.baskets.times import BAD_TIME
from stream_fim.input.messages.receipts import Basket, Line, Receipt, text_of
from stream_fim.settings.reading import ReadSettings
from stream_fim.settings.roles import EVERY_FIELD, named, recognise

Path = tuple[str, ...]

_OF_A_LINE = ("item", "quantity", "price", "description")
_NO_ITEMS = Rejection("no_items", "it has no list of items; name the field with --item-column")
_NOT_A_LIST = Rejection("bad_items", "its items are not a list")
_BAD_ITEM = Rejection("bad_items", "an item is not text, a number or a line with a product")
_BAD_FIELD = Rejection("malformed", "its id, store or customer is not text or a number")


class Unreadable(Exception):
    def __init__(self, rejection: Rejection) -> None:
        self.rejection = rejection


class Places(NamedTuple):
    """Where one message has each part of its receipt. Several paths are joined."""

    items: Path
    id: list[Path]
    time: list[Path]
    store: list[Path]
    customer: list[Path]
    attributes: dict[str, Path]


class PathReader:
    """Reads decoded JSON, and the like in Python, as receipts.

    >>> paths = PathReader(ReadSettings(item_column="order.rows.product.ean"))
    >>> paths.receipt({"order": {"rows": [{"product": {"ean": 42}, "Qty": "2"}]}}).items
    [Line(sku='42', quantity=2.0, price=None, description=None)]
    """

    def __init__(self, reading: ReadSettings, fields: Sequence[str] = ()) -> None:
        self._given = {role: list(map(_path, names)) for role, names in reading.columns.items()}
        self._fields = {name: _path(name) for name in fields}
        self.are_usual = not reading.columns and not any("." in name for name in fields)
        """Whether a message in the documented form needs no search."""

    def receipt(self, message: Any) -> Receipt:
        """Raises `Unreadable`."""
        if isinstance(message, Basket):
            message = msgspec.structs.asdict(message)
        if type(message) is not dict and not isinstance(message, Mapping):
            return Receipt(self._lines(message, ()))
        places = self.places(message)
        number, times, store, customer = ([at(message, p) for p in paths] for paths in places[1:5])
        times = [time for time in times if not _is_blank(time)]
        if any(isinstance(time, Sized) and not isinstance(time, str) for time in times):
            raise Unreadable(BAD_TIME)
        if "time" not in self._given and len(times) == 2 and not re.match(r"\d\d:", str(times[1])):
            times = times[1:]  # not a time of day, but a whole time beside the date
        found = {name: at(message, path) for name, path in places.attributes.items()}
        attributes: Any = {
            name: float(value) if isinstance(value, Decimal) else value
            for name, value in found.items()
            if isinstance(value, str | Number)
        }
        return Receipt(
            self._lines(at(message, places.items), places.items),
            _label(number) if number and number[-1] is not None else None,
            times[0] if len(times) == 1 else " ".join(map(str, times)) or None,
            _label(store),
            _label(customer),
            attributes,
        )

    def places(self, message: Mapping[Any, Any]) -> Places:
        """They depend only on the message's keys, and on which values are objects or lists."""
        usual = recognise(message)

        def paths(*roles: str) -> list[Path]:
            if roles[-1] in self._given:
                return [
                    found for path in self._given[roles[-1]] if (found := _found(message, path))
                ]
            if roles[-1] == "basket" and "basket" not in usual:
                return []
            keys = [usual[role] for role in roles if role in usual and (usual[role],) != items]
            # Such a name can also hold the whole thing, as in "customer": {"id": 9}.
            wanted = [(key, "id") if type(message[key]) in (dict, list) else (key,) for key in keys]
            return [found for path in wanted if (found := _found(message, path))]

        items = self._items(message, usual)
        parts = paths("till", "basket"), paths("date", "time"), paths("store"), paths("customer")
        return Places(items, *parts, self._attributes(message, usual) if self._fields else {})

    def line_places(self, line: Mapping[Any, Any], within: Path) -> list[Path | None]:
        """Where a line of the list at `within` has each field of a `Line`."""
        usual = recognise(line, in_line=True)
        places = []
        for role in _OF_A_LINE:
            given = self._given[role][0] if role in self._given else ()
            if [key.casefold() for key in given[: len(within)]] == [k.casefold() for k in within]:
                given = given[len(within) :]
            places.append(
                _found(line, given) if given else (usual[role],) if role in usual else None
            )
        return [None if place in places[:n] else place for n, place in enumerate(places)]

    def has(self, message: Mapping[Any, Any], role: str) -> bool:
        """Whether it has a field at each path that was given for the role."""
        if role not in _OF_A_LINE:
            return all(_found(message, path) for path in self._given[role])
        items = self.places(message).items
        lines = at(message, items)
        return type(lines) is list and any(
            self.line_places(line, items)[_OF_A_LINE.index(role)]
            for line in lines
            if type(line) is dict
        )

    def _items(self, message: Mapping[Any, Any], usual: dict[str, str]) -> Path:
        """The given path up to where it meets a list, or else a field with a usual name."""
        for path in self._given.get("item", ()):
            for depth in range(1, len(path) + 1):
                found = _found(message, path[:depth])
                if found and not isinstance(at(message, found), Mapping):
                    return found
        if key := usual.get("items") or named("basket", message) or named("cart", message):
            return (key,)
        raise Unreadable(_NO_ITEMS)

    def _attributes(self, message: Mapping[Any, Any], usual: dict[str, str]) -> dict[str, Path]:
        """A field that is asked for can be among the attributes, beside them, or at a path."""
        paths = {
            name: found for name, path in self._fields.items() if (found := _found(message, path))
        }
        if EVERY_FIELD in self._fields:
            paths |= {str(key): (key,) for key in message if key not in usual.values()}
        if isinstance(stated := message.get(usual.get("attributes")), Mapping):
            paths |= {str(key): (usual["attributes"], key) for key in stated}
        return paths

    def _lines(self, entries: Any, within: Path) -> list[Any]:
        if isinstance(entries, str | bytes | Mapping) or not isinstance(entries, Iterable):
            raise Unreadable(_NOT_A_LIST)
        if isinstance(entries, set | frozenset):  # whose order changes from run to run
            entries = sorted(entries, key=str)
        lines = [entry if type(entry) is str else self._line(entry, within) for entry in entries]
        return [line for line in lines if line is not None]

    def _line(self, entry: Any, within: Path) -> Line | str | None:
        if type(entry) is not dict and hasattr(entry, "sku"):  # msgspec reads such objects too.
            entry = {name: getattr(entry, name, None) for name in Line.__struct_fields__}
        if not isinstance(entry, Mapping):
            return _item(entry)
        places = self.line_places(entry, within)
        if places[0] is None:
            raise Unreadable(_BAD_ITEM)
        sku, quantity, price, description = [path and at(entry, path) for path in places]
        description = description if type(description) is str else None
        if (name := _item(sku)) is None:
            return Line("", description=description) if description else None
        amount = 1.0 if _is_blank(quantity) else _number(quantity)
        if amount is None and name.strip():
            raise Unreadable(BAD_QUANTITY)
        return Line(name, amount or 0.0, _number(price), description)


def at(value: Any, path: Path) -> Any:
    for key in path:
        value = value[key]
    return value


def _path(text: str) -> Path:
    """
    >>> _path("$.order.lines[*].sku")
    ('order', 'lines', 'sku')
    """
    return tuple(re.sub(r"^\$?\.|\[\*?\]", "", text).split("."))


def _found(value: Any, path: Path) -> Path | None:
    """The path as this message spells it, if it has it."""
    keys: list[str] = []
    for depth, key in enumerate(path):
        if type(value) is not dict and not isinstance(value, Mapping):
            return None
        if key not in value and (dotted := ".".join(path[depth:])) in value:
            return (*keys, dotted)
        if (spelled := key if key in value else named(key, value)) is None:
            return None
        keys.append(spelled)
        value = value[spelled]
    return tuple(keys)


def _item(value: Any) -> str | None:
    if isinstance(value, str):
        return str.__str__(value)  # A subclass, such as NumPy's, could not be stored.
    if isinstance(value, Number) and not isinstance(value, bool):
        return text_of(value)
    if _is_blank(value):
        return None
    raise Unreadable(_BAD_ITEM)


def _is_blank(value: Any) -> bool:
    """As an empty cell is. pandas writes one as NaN, NA or NaT."""
    if isinstance(value, str | Number):
        return not value.strip() if isinstance(value, str) else bool(value != value)
    return value is None or type(value).__name__ in ("NAType", "NaTType")


def _label(values: list[Any]) -> str | None:
    try:
        return "/".join(text for value in values if (text := _item(value))) or None
    except Unreadable:
        raise Unreadable(_BAD_FIELD) from None


def _number(value: Any) -> float | None:
    if value is None or isinstance(value, bool):
        return None
    try:
        number = float(value)
    except (ValueError, TypeError, OverflowError):
        return None
    return number if abs(number) <= MAX_NUMBER else None
