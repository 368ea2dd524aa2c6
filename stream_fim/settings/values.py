"""Reading the values of settings as people write them."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import fields
from datetime import timedelta, tzinfo
from decimal import Decimal
from difflib import get_close_matches
from fractions import Fraction
from typing import Any, NamedTuple
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo, available_timezones

from stream_fim.errors import UsageError

HOUR_MS = 3_600_000
DAY_MS = 24 * HOUR_MS
NO_CAP = 1 << 30
"""For kernels: a length or a budget that nothing reaches."""
_UNITS_MS = {"w": 7 * DAY_MS, "d": DAY_MS, "h": HOUR_MS, "m": 60_000, "s": 1000}
_UNIT_WORDS = ("weeks", "days", "hours", "hrs", "minutes", "mins", "seconds", "secs")


class Span(NamedTuple):
    """A stretch of the stream: a number of baskets or, if `timed`, of milliseconds."""

    size: int
    timed: bool

    def __str__(self) -> str:
        if not self.timed:
            return str(self.size)
        unit = next((u for u in "dhm" if self.size % _UNITS_MS[u] == 0), "s")
        return f"{self.size // _UNITS_MS[unit]}{unit}"


def fold(name: str, case_sensitive: bool = False) -> str:
    """The form in which two spellings of one item are equal.

    >>> fold(" Cafe\\u0301 ") == fold("CAFÉ")
    True
    """
    if name.isascii():
        return name.strip() if case_sensitive else name.strip().lower()
    name = unicodedata.normalize("NFKC", name).strip()
    return name if case_sensitive else unicodedata.normalize("NFKC", name.casefold())


def fold_all(names: list[str], case_sensitive: bool) -> list[str]:
    """`fold` for names that are already stripped, with no Python call for each plain one."""
    if not all(map(str.isascii, names)):
        return [fold(name, case_sensitive) for name in names]
    return names.copy() if case_sensitive else list(map(str.lower, names))


def span(name: str, value: int | str | timedelta) -> Span:
    """
    >>> span("window", "1h 30min"), span("window", "20,000")
    (Span(size=5400000, timed=True), Span(size=20000, timed=False))
    """
    text = f"{value.total_seconds()}s" if isinstance(value, timedelta) else _written(value)
    if re.fullmatch(r"[\d. ]+M", text):
        raise UsageError(
            f"{name} {text} can be minutes, months or millions; write 1min, 30d or 1000000"
        )
    text = re.sub(r"\s|[_,](?=\d{3}(?!\d))", "", text.lower())
    if text.isdecimal() and int(text) > 0:
        return Span(int(text), timed=False)
    part = r"(\d+(?:\.\d+)?)([a-z]+)"
    parts = re.findall(part, text) if re.fullmatch(f"(?:{part})+", text) else []
    if all(any(word.startswith(unit) for word in _UNIT_WORDS) for _, unit in parts):
        size = sum(Fraction(number) * _UNITS_MS[unit[0]] for number, unit in parts)
        if size > 0 and size % 1000 == 0:
            return Span(int(size), timed=True)
    raise UsageError(
        f"{name} must be a number of baskets, or a duration in whole seconds "
        f"such as 90s, 15m, 1h or 28d; got {value!r}"
    )


def exact(name: str, value: float | str, at_most: int | None = None) -> Fraction:
    """The decimal that the user wrote, not the float nearest to it.

    >>> exact("min_support", 0.07), exact("min_support", "0.5%")
    (Fraction(7, 100), Fraction(1, 200))
    """
    text = str(value).strip()
    try:
        decimal = Decimal(text.removesuffix("%"))
        if abs(decimal.adjusted()) > 300:
            raise ValueError
        number = Fraction(decimal) / (100 if text.endswith("%") else 1)
    except (ArithmeticError, ValueError):
        raise UsageError(f"{name} must be a number such as 0.05 or 5%; got {value!r}") from None
    if number < 0:
        raise UsageError(f"{name} must not be negative; got {value!r}")
    if at_most is not None and number > at_most:
        raise UsageError(
            f"{name} must be from 0 to {at_most}, or a percentage such as 5%; got {value!r}"
        )
    return number


def share(name: str, value: float | str) -> Fraction:
    return exact(name, value, at_most=1)


def number(name: str, value: float | str, at_most: int | None = None) -> float:
    return float(exact(name, value, at_most))


def whole(name: str, value: object, at_least: int = 0, at_most: int | None = None) -> int:
    if not (text := _written(value)).isdecimal() or int(text) < at_least:
        raise UsageError(f"{name} must be a whole number, {at_least} or more; got {value!r}")
    if at_most is not None and int(text) > at_most:
        raise UsageError(f"{name} must be from {at_least} to {at_most}; got {value!r}")
    return int(text)


def _written(value: object) -> str:
    """As text, in which the float 1e6 is a whole number."""
    return str(value).removesuffix(".0")


def words(value: str | Iterable[str]) -> list[str]:
    """A list given as a list, as comma-separated text, or as a mix of the two."""
    parts = [value] if isinstance(value, str) else value
    return [word.strip() for part in parts for word in part.split(",") if word.strip()]


def choices(name: str, value: str | Iterable[str], allowed: Iterable[str]) -> tuple[str, ...]:
    chosen = tuple(dict.fromkeys(word.lower() for word in words(value)))
    known = list(allowed)
    for word in chosen:
        if word not in known:
            raise UsageError(f"{name} takes {', '.join(known)}; got {word!r}")
    return chosen


def choice(name: str, value: str, allowed: Sequence[str]) -> str:
    if len(chosen := choices(name, value, allowed)) != 1:
        raise UsageError(f"{name} takes one of {', '.join(allowed)}; got {value!r}")
    return chosen[0]


def names(_name: str, value: str | int | Iterable[str | int]) -> tuple[str, ...]:
    """Items or columns. Unlike other lists, never split at commas: a name may hold one."""
    return (str(value),) if isinstance(value, str | int) else tuple(map(str, value))


def address(given: str | int, usual_port: int) -> tuple[str, int]:
    """
    >>> address("http://[::1]/", 80), address(8000, 80)
    (('::1', 80), ('127.0.0.1', 8000))
    """
    text = str(given).strip().removeprefix("http://")
    try:
        parts = urlsplit(f"//:{text}" if text.isdecimal() else f"//{text}")
        return parts.hostname or "127.0.0.1", usual_port if parts.port is None else parts.port
    except ValueError:
        raise UsageError(
            f"http must be HOST:PORT, such as 127.0.0.1:{usual_port}; got {given!r}"
        ) from None


def suggestion(word: str, known: Iterable[str]) -> str:
    return "".join(f"; did you mean {guess}?" for guess in get_close_matches(word, list(known), 1))


def check_keywords(keywords: Iterable[str], *settings: Any) -> None:
    """Refuse a keyword that none of those settings classes has."""
    known = [field.name for kind in settings for field in fields(kind)]
    for keyword in keywords:
        if keyword not in known:
            raise UsageError(f"unknown setting {keyword!r}{suggestion(keyword, known)}")


def zone(_name: str, value: str | tzinfo) -> ZoneInfo:
    """The time zone of that name, in any letter case."""
    name = str(value)
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        for known in available_timezones():
            if known.lower() == name.strip().lower():
                return ZoneInfo(known)
    raise UsageError(f"timezone must be a name such as UTC or Europe/London; got {name!r}")
