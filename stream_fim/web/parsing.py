"""From a query string to one of the `queries`, or to a message that says what is wrong."""

import re
from functools import cache, lru_cache
from typing import Any, TypeVar, get_origin
from urllib.parse import parse_qsl

import msgspec
from msgspec import Struct

from stream_fim.errors import UsageError
from stream_fim.settings.values import suggestion

_NULL = {"type": "null"}
_Query = TypeVar("_Query", bound=Struct)


def parse(kind: type[_Query], raw_query: str) -> _Query:
    repeats = _repeats(kind)
    given: dict[str, Any] = {}
    for name, value in map(_decoded, filter(None, raw_query.split("&"))):
        if repeats.get(name):
            if name in given:
                given[name].append(value)
            else:
                given[name] = [value]
        elif name not in repeats:
            guesses = suggestion(name, repeats)
            raise UsageError(f"unknown parameter {name!r}{guesses}")
        elif given.setdefault(name, value) != value:
            raise UsageError(f"{name} is given more than once")
    try:
        return msgspec.convert(given, kind, strict=False)
    except msgspec.ValidationError as error:
        raise UsageError(_explained(kind, given, str(error))) from None


@lru_cache(maxsize=16_384)
def _decoded(pair: str) -> tuple[str, str]:
    """The same products are asked about over and over, and decoding costs more than answering."""
    return parse_qsl(pair, keep_blank_values=True)[0]


@cache
def _repeats(kind: type[Struct]) -> dict[str, bool]:
    fields = msgspec.structs.fields(kind)
    return {f.name: get_origin(getattr(f.type, "__origin__", None)) is list for f in fields}


def _explained(kind: type[Struct], given: dict[str, Any], message: str) -> str:
    name = re.findall(r"`(?:\$\.)?(\w+)[^`]*`$", message)[0]
    if name not in given:
        return f"{name} is required"
    schema = parameters(kind)[name]
    schema = schema.get("items") or next(s for s in schema.get("anyOf", [schema]) if s != _NULL)
    if "enum" in schema:
        expected = f"one of {', '.join(schema['enum'])}"
    elif schema.get("format") == "date":
        expected = "a date such as 2026-03-01"
    elif schema["type"] == "integer":
        most = f"to {schema['maximum']}" if "maximum" in schema else "up"
        expected = f"a whole number from {schema['minimum']} {most}"
    else:
        text = f"at most {schema.get('maxLength')} characters"
        expected = {"number": "a number", "boolean": "true or false"}.get(schema["type"], text)
    return f"{name} must be {expected}; got {given[name]!r}"


def parameters(kind: type[Struct]) -> dict[str, dict[str, Any]]:
    """The JSON Schema of each parameter."""
    return dict(msgspec.json.schema(kind)["$defs"][kind.__name__]["properties"])
