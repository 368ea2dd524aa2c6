"""Typed decoders cast from a message, for the others of a topic that have just its keys.

`Shapes` looks for each part of each message by name, which is slow. Where it finds them depends
only on a message's keys, so a decoder that accepts those keys and no others can go straight there.
"""

from collections.abc import Callable
from itertools import starmap
from operator import attrgetter
from typing import Any

import msgspec

from stream_fim.baskets.limits import Amount
from stream_fim.input.messages.paths import Path, Shapes, at
from stream_fim.input.messages.receipts import Line, Receipt

Decode = Callable[[bytes], Any]

_SCALAR: Any = str | int | float | bool | None
_LABEL: Any = str | int | None
_RECEIPT_TYPES = (_LABEL, str | int | float | None, _LABEL, _LABEL)
_LINE_TYPES = (str | int, Amount, Amount | None, str | None)
_DEEPEST = 10
_ABSENT = {"nothing": None, "one": 1.0}


def mould_of(message: Any, shapes: Shapes) -> Decode | None:
    """None if parts of the message have to be joined. Like msgspec, it raises for a misfit."""
    if type(message) is not dict or _depth(message) > _DEEPEST:
        return None
    places = shapes.places(message)
    if any(len(paths) > 1 for paths in places[1:5]) or not (entries := at(message, places.items)):
        return None
    line_type: Any = str | int
    line_parts = None
    if type(first := entries[0]) is dict:
        paths = shapes.line_places(first, places.items)
        line_type = _type_of(first, dict(zip(paths, _LINE_TYPES, strict=True)))
        defaults = ("nothing", "one", "nothing", "nothing")
        line_parts = attrgetter(*map(_attribute, [first] * 4, paths, defaults))
    paths = [places.items, *(next(iter(found), None) for found in places[1:5])]
    types = dict(zip(paths, (list[line_type], *_RECEIPT_TYPES), strict=True))
    if len(types.keys() - {None}) < len(paths) - paths.count(None):
        return None
    decode = msgspec.json.Decoder(_type_of(message, types)).decode
    names = [
        name
        for name, path in places.attributes.items()
        if type(at(message, path)) not in (dict, list)
    ]
    parts = attrgetter(
        *(_attribute(message, path) for path in [*paths, *map(places.attributes.get, names)])
    )

    def receipt(value: bytes) -> Receipt:
        items, number, time, store, customer, *rest = parts(decode(value))
        if line_parts:
            items = list(starmap(Line, map(line_parts, items)))
        attributes = (
            {n: v for n, v in zip(names, rest, strict=True) if v is not None} if rest else None
        )
        return Receipt(items, number, time, store, customer, attributes)

    return receipt


def _type_of(value: Any, types: dict[Path | None, Any], path: Path = ()) -> Any:
    """Only what has this value's keys fits it, with those types at those paths."""
    if path in types:
        return types[path]
    if type(value) is list:  # It is not read, so any that is not deep will do.
        return list[_SCALAR | dict[str, _SCALAR]]
    if type(value) is not dict:
        return _SCALAR
    renames = {f"key{number}": key for number, key in enumerate(value)}
    fields = [(name, _type_of(value[key], types, (*path, key))) for name, key in renames.items()]
    return msgspec.defstruct(
        "Mould", fields, namespace=_ABSENT, rename=renames, forbid_unknown_fields=True, gc=False
    )


def _depth(value: Any) -> int:
    inner = value.values() if type(value) is dict else value if type(value) is list else ()
    return 1 + max(map(_depth, inner), default=0)


def _attribute(value: Any, path: Path | None, default: str = "nothing") -> str:
    if path is None:
        return default
    return ".".join(f"key{list(at(value, path[:n])).index(key)}" for n, key in enumerate(path))
