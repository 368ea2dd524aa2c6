"""The Python API: what the package exports, and the classes that those return."""

import inspect
import re
import sys
from collections.abc import Callable, Iterator
from typing import Any

import stream_fim
from stream_fim.baskets.batch import Batch
from stream_fim.events.types import Event
from stream_fim.settings.base import Settings
from tools.reference.markdown import docstring, field_table

_INTRODUCTION = """\
# Python API

Import these from `stream_fim`; the last few classes are only returned. Keywords for mining and
input are the [settings](settings.md). The event classes are in [events](events.md)."""


def paragraphs() -> Iterator[str]:
    yield _INTRODUCTION
    things = [getattr(stream_fim, name) for name in stream_fim.__all__]
    for thing in things:  # The list grows as returned classes are found.
        if not callable(thing) or (isinstance(thing, type) and issubclass(thing, Event)):
            continue
        yield f"## {thing.__name__}"
        members = _members(thing) if isinstance(thing, type) else {}
        if thing.__name__ in stream_fim.__all__ and (not members or "__init__" in vars(thing)):
            yield _signature(thing.__name__, thing)
        text = docstring(thing).partition("**Parameters**")[0].strip()  # Settings have their page.
        if not text.startswith(f"{thing.__name__}("):  # Python wrote that.
            yield text
        if isinstance(thing, type):
            yield field_table(thing)
        for name, member in members.items():
            yield f"### {thing.__name__}.{name}"
            if callable(getattr(thing, name)):
                yield _signature(name, getattr(thing, name))
            yield docstring(member)
        for function in members.values() or [thing]:
            things += [kind for kind in _returned(function) if kind not in things]


def _members(kind: type) -> dict[str, Callable[..., Any]]:
    """Public methods and properties, each as its function."""
    found = {}
    for base in reversed(kind.__mro__):
        if base.__module__.startswith("stream_fim"):
            for name, member in vars(base).items():
                for wrapped in ("fget", "func", "__func__"):
                    member = getattr(member, wrapped, member)
                if inspect.isfunction(member) and not name.startswith("_"):
                    found[name] = member
    return found


def _returned(function: Callable[..., Any]) -> list[type]:
    names = re.findall(r"\w+", str(getattr(function, "__annotations__", {}).get("return")))
    visible = vars(sys.modules[function.__module__])
    kinds = (visible.get(name) for name in dict.fromkeys(names))
    own = [k for k in kinds if isinstance(k, type) and k.__module__.startswith("stream_fim")]
    # Users only pass a batch on, and settings have their own page.
    return [kind for kind in own if not issubclass(kind, Batch | Settings)]


def _signature(name: str, function: Callable[..., Any]) -> str:
    try:
        signature = inspect.signature(function)
    except ValueError:  # An exception has none.
        return ""
    own = [parameter for parameter in signature.parameters.values() if parameter.name != "self"]
    text = re.sub(r"\b(?:[a-z_]+\.)+(?=[A-Za-z])", "", str(signature.replace(parameters=own)))
    if len(name + text) > 100:
        text = re.sub(r"(?:(?<=^\()|(?<=,) )(?=\**\w+[:=]|[*/],)", "\n    ", text)
    return f"```text\n{name}{text}\n```"
