"""Events, from their classes."""

from collections.abc import Iterator
from typing import get_args

import msgspec

from stream_fim.events import types
from tools.reference.markdown import codes, docstring, field_table

_INTRODUCTION = """\
# Events

An event is one JSON object, or in Python an object with the same fields. It has a `type`, and the
fields of every section below that lists that type. In JSON, a field that is unset is left out;
`Measure` and `Names` can be unset. `Items` is a list of texts.
[Windows](../guides/windows.md#events) says what a consumer can rely on."""


def paragraphs() -> Iterator[str]:
    yield _INTRODUCTION
    for kind in vars(types).values():
        is_struct = isinstance(kind, type) and issubclass(kind, msgspec.Struct)
        if not is_struct or not (fields := field_table(kind)):
            continue
        yield f"## {kind.__name__}"
        yield docstring(kind)
        if events := [event for event in get_args(types.AnyEvent) if issubclass(event, kind)]:
            topics = dict.fromkeys(f"NAME.{event.topic}" for event in events)
            yield f"Types: {codes(event.type for event in events)}. Sent to {codes(topics)}."
        yield fields
