"""The settings of `compare`, and how the baskets of each side are described."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, fields
from datetime import datetime, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

from dateutil.relativedelta import relativedelta

from stream_fim.errors import UsageError
from stream_fim.settings import values
from stream_fim.settings.base import Setting, Words, Zone, setting
from stream_fim.settings.catalogue import CatalogueSettings
from stream_fim.settings.oneshot import MineSettings
from stream_fim.settings.roles import IfPresent

_DATE = re.compile(r"(\d{4})(?:-(\d\d)(?:-(\d\d))?)?")
_FOREVER = 1 << 62


class Period(NamedTuple):
    """From `start_ms` up to, but without, `end_ms`."""

    text: str
    start_ms: int
    end_ms: int


class Value(NamedTuple):
    text: str
    attribute: str
    value: str


Spec = Period | Value
PERIOD, GROUP = "compared period", "compared group"


@dataclass(kw_only=True, eq=False)
class LoadSettings(MineSettings):
    """The attributes `PERIOD` and `GROUP` are not read, but made from times and customers."""

    @property
    def fields(self) -> tuple[str, ...]:
        read = [name for name in super().fields if name not in (PERIOD, GROUP)]
        return (*read, IfPresent("customer"))


@dataclass(kw_only=True, eq=False)
class CompareSettings(CatalogueSettings):
    this: Setting[Words, tuple[str, ...]] = setting((), values.names)
    """The baskets to look at: a period such as 2017-03-01..2017-04-01 (without its end) or 2017-03,
    or an attribute's value such as store=367. Can repeat: a basket must be in one of the periods,
    and have one of the values of each attribute."""
    that: Setting[Words, tuple[str, ...]] = setting((), values.names)
    """The baskets to compare them with, given in the same way. The default is all the rest."""
    significance: Setting[float | str, float] = setting(0.05, values.number, at_most=1)
    """The highest corrected p-value that is shown. 1 shows all that was tested."""
    min_count: Setting[int, int] = setting(5, values.whole, at_least=1)
    """The fewest baskets, of both sides together, that hold what is tested."""
    exclude: Setting[Words, tuple[str, ...]] = setting((), values.names)
    """An item to ignore, such as a bag or postage. Can repeat."""
    bins: Setting[Words, tuple[str, ...]] = setting((), values.names)
    """The ranges of a numeric attribute, such as age=30,40,50. Can repeat."""
    timezone: Setting[Zone, ZoneInfo] = setting("UTC", values.zone)
    """The time zone of days, and of times that have no offset."""

    def sides(self) -> tuple[list[Spec], list[Spec]]:
        """The specs of `this`, and those of `that`."""
        if not self.this:
            raise UsageError(f"compare needs this, which takes {_FORMS}")
        return self._specs("this", self.this), self._specs("that", self.that)

    def loading(self) -> LoadSettings:
        """With each attribute that a spec names."""
        named = [spec.attribute for side in self.sides() for spec in side if type(spec) is Value]
        shared = {f.name for f in fields(CatalogueSettings)} | {"exclude", "bins", "timezone"}
        given = {name: value for name, value in self.given.items() if name in shared}
        return LoadSettings(**given, attributes=[*named, PERIOD, GROUP])

    def _specs(self, name: str, texts: Iterable[str]) -> list[Spec]:
        specs = []
        for text in texts:
            try:
                specs.append(_spec(text.strip(), self.timezone))
            except (ValueError, OverflowError) as error:
                raise UsageError(f"{name} takes {_FORMS}; got {text!r} ({error})") from None
        return specs


_FORMS = (
    "a period such as 2017-03-01..2017-04-01, 2017-03-01.. or 2017-03, "
    "or an attribute's value such as store=367 or weekday=Sat"
)


def _spec(text: str, zone: ZoneInfo) -> Spec:
    """
    >>> _spec("1970-01-02", ZoneInfo("UTC"))
    Period(text='1970-01-02', start_ms=86400000, end_ms=172800000)
    """
    attribute, has_value, value = map(str.strip, text.partition("="))
    if has_value:
        if not attribute or "," in attribute:
            raise ValueError("it needs the name of one attribute")
        return Value(text, attribute, value)
    first, is_range, last = map(str.strip, text.partition(".."))
    if is_range:
        start = _ms(_moment(first), zone) if first else -_FOREVER
        end = _ms(_moment(last), zone) if last else _FOREVER
        if start >= end:
            raise ValueError("a period stops short of its end, which must be after its start")
        return Period(text, start, end)
    if not (date := _DATE.fullmatch(text)):
        raise ValueError("it is neither")
    length = timedelta(1) if date[3] else relativedelta(months=1 if date[2] else 12)
    return Period(text, _ms(_moment(text), zone), _ms(_moment(text) + length, zone))


def _moment(text: str) -> datetime:
    if date := _DATE.fullmatch(text):
        return datetime(int(date[1]), int(date[2] or 1), int(date[3] or 1))
    return datetime.fromisoformat(text)


def _ms(moment: datetime, zone: ZoneInfo) -> int:
    return round(moment.replace(tzinfo=moment.tzinfo or zone).timestamp() * 1000)
