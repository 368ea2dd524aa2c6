"""How a setting is declared: once, with what users may give and what the program then uses.

::

    tolerance: Setting[float | str, float] = setting(0.1, values.number)

The constructor takes the first type, such as ``"10%"``. The attribute of the same name has the
second, here 0.1. Flags, variables, TOML keys and the reference are made from the same line.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import Field, dataclass, field, fields
from datetime import date, timedelta, tzinfo
from os import PathLike
from pathlib import Path
from typing import (
    TYPE_CHECKING,
    Any,
    Generic,
    Literal,
    Protocol,
    Self,
    TypeAlias,
    TypeVar,
    get_args,
    get_origin,
)

from stream_fim.errors import UsageError
from stream_fim.settings import values

_Given = TypeVar("_Given")
_Used = TypeVar("_Used")


class Frame(Protocol):
    """A pandas or Polars data frame."""

    @property
    def columns(self) -> Any: ...


# Type checkers see all that Python callers may give. The command line sees what can be typed.
if TYPE_CHECKING:
    Words: TypeAlias = str | Iterable[str]
    Length: TypeAlias = int | str | timedelta
    Table: TypeAlias = str | PathLike[str] | Frame | Iterable[Sequence[object]]
    Zone: TypeAlias = str | tzinfo
    Moment: TypeAlias = str | date

    class Setting(Generic[_Given, _Used]):
        def __get__(self, instance: object, owner: type) -> _Used: ...

        def __set__(self, instance: object, value: _Given) -> None: ...
else:
    Words, Length, Table, Zone, Moment = tuple[str, ...], int | str, Path, str, str

    class Setting:
        def __class_getitem__(cls, types):
            return types[0]


def setting(default: Any, parse: Callable[..., Any] | None = None, **limits: Any) -> Any:
    """A field whose value, unless it is None, becomes ``parse(name, value, **limits)``."""
    return field(default=default, metadata={"parse": parse, "limits": limits})


@dataclass(kw_only=True, eq=False)
class Settings:
    """A bad value is refused at once, not at the first slide. None stands for the default."""

    def __post_init__(self) -> None:
        raw = ((f, getattr(self, f.name)) for f in fields(self))
        self._use(
            _given={f.name: _plain(f, v) for f, v in raw if v is not None and v is not f.default}
        )
        chosen = self._defaults() | self.given
        for declared in fields(self):
            name, value = declared.name, chosen.get(declared.name, declared.default)
            if value is not None and (parse := declared.metadata.get("parse")):
                value = parse(name, value, **declared.metadata["limits"])
            elif value is not None and (allowed := _literals(declared.type)):
                value = values.choice(name, value, allowed)
            elif declared.type in (bool, bool | None) and value not in (True, False):
                raise UsageError(f"{name} must be True or False; got {value!r}")
            self._use(**{name: value})

    @property
    def given(self) -> dict[str, Any]:
        """The settings that the user gave, as they were given."""
        return dict(vars(self)["_given"])

    def replace(self, **changes: Any) -> Self:
        return type(self)(**self.given | changes)

    def _defaults(self) -> dict[str, Any]:
        """The defaults that depend on the command, or on other settings."""
        return {}

    def _use(self, **parsed: Any) -> None:
        """For `__post_init__`, where the value of one setting depends on another."""
        vars(self).update(parsed)


def _plain(declared: Field[Any], value: Any) -> Any:
    """Words from a generator, an array or the like, as a list that can be read again and stored."""
    is_words = declared.type == tuple[str, ...] and isinstance(value, Iterable)
    return (
        list(value)
        if is_words and not isinstance(value, str | bytes | tuple | set | frozenset)
        else value
    )


def _literals(annotation: Any) -> list[str]:
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    return [word for part in get_args(annotation) for word in _literals(part)]
