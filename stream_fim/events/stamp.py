"""The fields that all the events of a slide share, and their ids."""

from collections import Counter
from collections.abc import Iterable
from itertools import repeat
from typing import Any, TypeVar

from stream_fim.events.types import Event

_Event = TypeVar("_Event", bound=Event)
_NUMERALS = [str(number) for number in range(10_000)]  # Formatting is a third of an event's cost.


class Stamp:
    """Makes a slide's events, and numbers them in that order: ``scope:seq:number``."""

    def __init__(self, scope: str, seq: int, time: str | None) -> None:
        self.scope, self.seq, self.time = scope, seq, time
        self.sent: Counter[str] = Counter()
        """How many events there are so far, by topic."""

    def one(self, kind: type[_Event], **fields: Any) -> _Event:
        (event_id,) = self._ids(kind, 1)
        return kind(event_id, self.scope, self.seq, self.time, **fields)

    def many(self, kind: type[_Event], size: int, *columns: Iterable[Any]) -> list[_Event]:
        """`size` events, from a column for each further field. No more is read from them."""
        shared = repeat(self.scope), repeat(self.seq), repeat(self.time)
        return list(map(kind, self._ids(kind, size), *shared, *columns))

    def _ids(self, kind: type[Event], size: int) -> list[str]:
        start, prefix = self.sent.total(), f"{self.scope}:{self.seq}:"
        self.sent[kind.topic] += size
        numerals = _NUMERALS[start : start + size]
        numerals += map(str, range(start + len(numerals), start + size))
        return [prefix + numeral for numeral in numerals]
