"""Settings as the keywords of public functions, for editors, type checkers and `help`."""

import ast
import inspect
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cache
from itertools import pairwise
from textwrap import indent
from typing import Any, Concatenate, ParamSpec, TypeVar
from zoneinfo import ZoneInfo

from stream_fim.settings import values
from stream_fim.settings.base import Setting, Settings, Words, Zone, setting
from stream_fim.settings.comparing import CompareSettings
from stream_fim.settings.oneshot import MineSettings
from stream_fim.settings.reading import ReadSettings

_Keywords = ParamSpec("_Keywords")
_First = TypeVar("_First")
_Result = TypeVar("_Result")


@dataclass(kw_only=True, eq=False)
class MineKeywords(ReadSettings, MineSettings):
    """The keywords of `mine` and `thresholds`."""


@dataclass(kw_only=True, eq=False)
class CompareKeywords(ReadSettings, CompareSettings):
    """The keywords of `compare`."""


@dataclass(kw_only=True, eq=False)
class ReadKeywords(ReadSettings):
    """The keywords of `read`."""

    timezone: Setting[Zone, ZoneInfo] = setting("UTC", values.zone)
    """The time zone of times that have no offset."""
    fields: Setting[Words, tuple[str, ...]] = setting((), lambda _, v: tuple(values.words(v)))
    """Further columns to keep. A miner's `settings.fields` lists those that it needs."""
    case_sensitive: bool = False
    """Treat items that differ only in letter case as different."""


def takes(
    kind: Callable[_Keywords, Settings],
) -> Callable[
    [Callable[Concatenate[_First, ...], _Result]], Callable[Concatenate[_First, _Keywords], _Result]
]:
    """Declare that a function ``f(first, **keywords)`` takes the settings of that class.

    Type checkers then see the class's parameters, and so do `inspect.signature` and `help`.
    """

    def declare(function: Any) -> Any:
        own, keywords = inspect.signature(function), inspect.signature(kind).parameters
        first = next(iter(own.parameters.values()))
        function.__signature__ = own.replace(parameters=[first, *keywords.values()])
        listed = (f"{name}\n{indent(text, '    ')}" for name, text in descriptions(kind).items())
        heading = inspect.getdoc(function) or "", "", "Parameters", "----------"
        function.__doc__ = "\n".join([*heading, *listed])
        return function

    return declare


def descriptions(kind: Any) -> dict[str, str]:
    """The docstring under each setting of a class.

    >>> descriptions(ReadSettings)["store_column"][:9]
    'The store'
    """
    found = {name: text for base in kind.__mro__[::-1] for name, text in _own(base).items()}
    return {field.name: found.get(field.name, "") for field in fields(kind)}


@cache
def _own(kind: type) -> dict[str, str]:
    """Python keeps no docstrings of attributes, so they are read from the source."""
    try:
        definition: Any = ast.parse(inspect.getsource(kind)).body[0]
    except (OSError, TypeError):  # `object`, or a bundled program without its source
        return {}
    return {
        ast.unparse(field.target): inspect.cleandoc(ast.literal_eval(after.value))
        for field, after in pairwise(definition.body)
        if isinstance(field, ast.AnnAssign) and isinstance(after, ast.Expr)
    }
