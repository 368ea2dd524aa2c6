"""`Miner`: the stream for Python programs and notebooks. Baskets go in, and events come out."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from stream_fim.baskets.account import Account
from stream_fim.baskets.batch import Batch
from stream_fim.baskets.scopes import ALL
from stream_fim.errors import UsageError
from stream_fim.events.types import Event, ItemUpdated, LiftUpdated
from stream_fim.input.messages.objects import batch_of
from stream_fim.input.products import with_tables
from stream_fim.native.precompiling import before_streaming
from stream_fim.recommend.recommender import Recommender
from stream_fim.results.patterns import Patterns
from stream_fim.results.queries import Queries, no_such_scope
from stream_fim.settings.keywords import takes
from stream_fim.settings.stream import StreamSettings
from stream_fim.settings.values import check_keywords, whole
from stream_fim.streaming.guard import Guard, Interrupts
from stream_fim.streaming.saved import SavableStream, save
from stream_fim.streaming.scope import Scope
from stream_fim.streaming.stream import Stream, gathered

if TYPE_CHECKING:
    import polars as pl

_ALERT_COLUMNS = "headline", "began", "impact", "incident"


class Miner(Queries):
    """Keeps the frequent itemsets and rules of a sliding window, and says what changed.

    After every slide its result equals mining that window from scratch. It reads no clock, so the
    same baskets in the same order give the same events. Calls from several threads take turns.
    Its keywords are the settings, which `help(Miner)` lists under `__init__`.

    >>> miner = Miner(window=4, slide=2, min_count=2, emit=["itemsets"])
    >>> sorted(event.items for event in miner.add([["tea", "jam"], ["Tea", "jam", "oil"]]))
    [('jam',), ('jam', 'tea'), ('tea',)]
    """

    @takes(StreamSettings)
    def __init__(self, **keywords: Any) -> None:
        """Start with an empty window. A wrong setting raises `UsageError`."""
        check_keywords(keywords, StreamSettings)
        self._start(SavableStream.new(with_tables(StreamSettings(**keywords))))

    def __repr__(self) -> str:
        with self._guard.lock:
            if (shape := self._stream.shape) is None:
                return "<Miner: no baskets yet>"
            scope, scopes = self._scope(ALL), len(self._stream.scopes)
            last = scope.summary()
            sizes = {"baskets": last.baskets, "itemsets": last.itemsets}
            if "rules" in self.settings.emit:
                sizes["rules"] = last.rules
            if "alerts" in self.settings.emit:
                sizes["open alerts"] = len(scope.alerts.open_alerts())
        if self.settings.scope:
            sizes["scopes"] = scopes
        listed = ", ".join(f"{n:,} {name[: -1 if n == 1 else None]}" for name, n in sizes.items())
        return f"<Miner: window {shape.window}, slide {shape.slide}; {listed}>"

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

        Ctrl-C takes effect at the end of a slide. The next call that returns events takes the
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
        """End the input: close the last block, however short, and return the events."""
        return self._events_of(map(Stream.flush, [self._stream]))

    def advance(self, time_ms: int) -> list[Event]:
        """Move a time window on without a basket, and return the events of the slides it closes.

        `time_ms` is in milliseconds since 1970, UTC. Time never goes back, and a count window
        ignores it.
        """
        return self._events_of(self._stream.advance(whole("time_ms", time_ms)))

    def alerts(self, scope: str = ALL) -> "pl.DataFrame":
        """The latest event of each open alert, oldest first, with the columns of `to_frame`."""
        from stream_fim.results.event_frames import event_frame

        with self._guard.turn(is_query=True):
            return event_frame(self._scope(scope).alerts.open_alerts(), [ItemUpdated, LiftUpdated])

    def sequences(self, scope: str = ALL) -> "pl.DataFrame":
        """The frequent sequences as of the last slide, with exact counts, most frequent first."""
        from stream_fim.results.frames import sequence_frame

        if not self.settings.has_sequences:
            raise UsageError("customers are followed only if emit includes sequences")
        with self._guard.turn(is_query=True):
            queried = self._scope(scope)
            return sequence_frame(queried.sequences.mine(), queried.catalogue)

    def save(self, folder: str | PathLike[str]) -> None:
        """Store the window and the settings, for `Miner.load` or `stream-fim replay --state`.

        An earlier save in that folder is replaced whole, or stays as it was if saving fails. A
        folder that holds other files, or the state of a worker or of another replay, is refused.
        """
        with self._guard.turn() as interrupts:
            self._finish(interrupts)
            entries = self._stream.entries()
        save(entries, Path(folder))

    @classmethod
    def load(cls, folder: str | PathLike[str]) -> Self:
        """The miner that `save` or `stream-fim replay --state` left in a folder, with its settings.

        It gives the events that the stored one would have given. Its `account` starts at zero,
        and the folder is not changed.
        """
        miner = cls.__new__(cls)
        miner._start(SavableStream.load(Path(folder)))
        return miner

    def _start(self, stream: SavableStream) -> None:
        before_streaming()
        self._stream, self._guard = stream, Guard()
        self._offers = Recommender()
        self._unfinished: deque[Iterator[list[Event]]] = deque()
        self._unreturned = gathered(stream.resume())

    def _tables(self) -> dict[str, Callable[[], "pl.DataFrame"]]:
        return super()._tables() | {"Open alerts": lambda: self.alerts().select(_ALERT_COLUMNS)}

    def _lists(self) -> list[Event]:
        return self._scope(ALL).related.events()

    def _lock(self) -> AbstractContextManager[object]:
        return self._guard.lock

    def _recommender(self, scope: str) -> Recommender:
        self._guard.check()
        for name in {ALL, scope}:
            # A look-up changes nothing, and a turn would cost more than it.
            if not (queried := self._scope(name)).related.is_served:
                with self._guard.turn(is_query=True):
                    queried.related.serve(self._offers)
        return self._offers

    def _events_of(self, slides: Iterator[list[Event]]) -> list[Event]:
        with self._guard.turn() as interrupts:
            self._unfinished.append(slides)
            self._finish(interrupts)
            events, self._unreturned = self._unreturned, []
        return events

    def _finish(self, interrupts: Interrupts) -> None:
        """Run the slides that are due, starting with any that Ctrl-C put off."""
        while self._unfinished:
            for events in self._unfinished[0]:
                self._unreturned += events
                self._guard.pause(interrupts)
            self._unfinished.popleft()
        self._guard.pause(interrupts)

    @contextmanager
    def _patterns(self, scope: str) -> Iterator[Patterns]:
        with self._guard.turn(is_query=True):
            yield self._scope(scope).patterns

    def _scope(self, name: str) -> Scope:
        if (scope := self._stream.scopes.get(name)) is None and name != ALL:
            raise no_such_scope(name)
        return scope or self._stream.empty_scope(Account())
