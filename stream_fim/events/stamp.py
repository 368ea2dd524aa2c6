"""The fields that all the events of a slide share, and their ids."""

from collections.abc import Iterable, Iterator
from itertools import chain, repeat
from operator import add
from typing import Any, TypeVar

from stream_fim.events.types import Event

_Event = TypeVar("_Event", bound=Event)
# Formatting each number would be a third of an event's cost.
_PLAIN, _PADDED = [str(n) for n in range(1000)], [f"{n:03}" for n in range(1000)]


class Stamp:
    """Makes a slide's events, and numbers them in that order: ``scope:seq:number``."""

    def __init__(self, scope: str, seq: int, time: str | None) -> None:
        self.scope, self.seq, self.time = scope, seq, time
        self.sent = {"itemsets": 0, "rules": 0, "alerts": 0}
        """How many events there are so far, by topic."""
        self._total = 0

    def next_id(self, kind: type[Event]) -> str:
        """For an event that the caller makes itself."""
        return f"{self.scope}:{self.seq}:{self._count(kind, 1)}"

    def one(self, kind: type[_Event], *values: Any, **fields: Any) -> _Event:
        return kind(self.next_id(kind), self.scope, self.seq, self.time, *values, **fields)

    def many(self, kind: type[_Event], size: int, *columns: Iterable[Any]) -> list[_Event]:
        """Make `size` events, reading that many values from a column for each further field."""
        shared = repeat(self.scope), repeat(self.seq), repeat(self.time)
        return list(map(kind, self._ids(kind, size), *shared, *columns))

    def _count(self, kind: type[Event], size: int) -> int:
        """Returns the number of the first of these events."""
        self.sent[kind.topic] = self.sent.get(kind.topic, 0) + size
        self._total += size
        return self._total - size

    def _ids(self, kind: type[Event], size: int) -> Iterator[str]:
        start, runs = self._count(kind, size), []
        for thousands in range(start // 1000, (start + size + 999) // 1000):
            prefix, first = f"{self.scope}:{self.seq}:{thousands or ''}", 1000 * thousands
            numerals = _PADDED if thousands else _PLAIN
            endings = numerals[max(start - first, 0) : start + size - first]
            runs.append(map(add, repeat(prefix), endings))
        return chain.from_iterable(runs)
