"""`Miner`: the stream for Python programs and notebooks. Baskets go in, and events come out."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from stream_fim.baskets.account import Account
from stream_fim.baskets.batch import Batch
from stream_fim.baskets.scopes import ALL
from stream_fim.errors import UsageError
from stream_fim.events.types import Event
from stream_fim.input.messages.objects import batch_of
from stream_fim.input.products import with_tables
from stream_fim.recommend.recommender import Recommendation
from stream_fim.results.patterns import Patterns
from stream_fim.results.queries import Queries, no_such_scope
from stream_fim.settings.stream import StreamSettings
from stream_fim.settings.values import check_keywords, whole
from stream_fim.streaming.guard import Guard
from stream_fim.streaming.scope import Scope
from stream_fim.streaming.stream import Stream

if TYPE_CHECKING:
    import polars as pl


class Miner(Queries):
    """Keeps the frequent itemsets and rules of a sliding window, and says what changed.

    After every slide its result equals mining that window from scratch. It does no I/O and reads
    no clock, so the same baskets in the same order give the same events. The keywords are those
    of `StreamSettings`. Calls from several threads take turns.

    >>> miner = Miner(window=4, slide=2, min_count=2, emit=["itemsets"])
    >>> sorted(event.items for event in miner.add([["tea", "jam"], ["Tea", "jam", "oil"]]))
    [('jam',), ('jam', 'tea'), ('tea',)]
    """

    def __init__(self, settings: StreamSettings | None = None, /, **keywords: Any) -> None:
        check_keywords(keywords, StreamSettings)
        settings = settings.replace(**keywords) if settings else StreamSettings(**keywords)
        self._stream = Stream(with_tables(settings))
        self._guard = Guard()
        self._unfinished: deque[Iterator[list[Event]]] = deque()
        self._unreturned: list[Event] = []

    @property
    def settings(self) -> StreamSettings:
        """The settings in force, with their defaults filled in."""
        return self._stream.settings

    @property
    def account(self) -> Account:
        """What became of every record given to this object: counted, rejected or tallied."""
        return self._stream.account

    @property
    def scopes(self) -> list[str]:
        """The names of the scopes that have a window, such as "all" and "store=s12"."""
        with self._guard.lock:
            return sorted(self._stream.scopes)

    def add(self, baskets: Iterable[Any] | Batch, now_ms: int | None = None) -> list[Event]:
        """Take baskets in arrival order, and return the events of the slides that they close.

        A basket is a list of items, a `Basket`, or a dictionary shaped like a message; a pandas or
        Polars frame is read as a file would be. `now_ms` is the wall clock: given it, baskets
        from the future are rejected.

        Ctrl-C takes effect at the end of a slide. The next `add` or `flush` then takes the
        remaining baskets first, and returns all the events that were not returned.
        """
        if isinstance(baskets, Batch):
            batch = baskets
        elif hasattr(type(baskets), "columns"):
            from stream_fim.input.files.reader import read_frame

            batch = read_frame(baskets, self.settings)
        else:
            batch = batch_of(baskets, self.settings)
        return self._events_of(step.events for step in self._stream.steps(batch, now_ms))

    def flush(self) -> list[Event]:
        """The input has ended: close the last block, however short."""
        return self._events_of(map(Stream.flush, [self._stream]))

    def advance(self, time_ms: int) -> list[Event]:
        """Move a time window on without a basket, and return the events of the slides it closes.

        `time_ms` is in milliseconds since 1970, UTC. Time never goes back, and a count window
        ignores it.
        """
        return self._events_of(self._stream.advance(whole("time_ms", time_ms)))

    def sequences(self, scope: str = ALL) -> "pl.DataFrame":
        """The frequent sequences as of the last slide, with exact counts, most frequent first."""
        from stream_fim.results.frames import sequence_frame

        if not self.settings.has_sequences:
            raise UsageError("customers are followed only if emit includes sequences")
        with self._guard.turn(is_query=True):
            queried = self._scope(scope)
            return sequence_frame(queried.sequences.mine(), queried.catalogue)

    def _recommend(self, items: list[str], limit: int, scope: str) -> list[Recommendation]:
        with self._guard.lock:  # A look-up changes nothing, and a turn would cost more than it.
            self._guard.check()
            if (patterns := self._scope(scope).patterns).recommender is not None:
                return patterns.recommend(items, limit)
            return super()._recommend(items, limit, scope)

    def _events_of(self, slides: Iterator[list[Event]]) -> list[Event]:
        with self._guard.turn() as interrupts:
            self._unfinished.append(slides)
            while self._unfinished:
                for events in self._unfinished[0]:
                    self._unreturned += events
                    self._guard.pause(interrupts)
                self._unfinished.popleft()
            self._guard.pause(interrupts)
            events, self._unreturned = self._unreturned, []
        return events

    @contextmanager
    def _patterns(self, scope: str) -> Iterator[Patterns]:
        with self._guard.turn(is_query=True):
            yield self._scope(scope).patterns

    def _scope(self, name: str) -> Scope:
        if (scope := self._stream.scopes.get(name)) is None and name != ALL:
            raise no_such_scope(name)
        return scope or self._stream.empty_scope(Account())
