"""The miner: baskets in, events out. Every door to the product is a thin layer over this class."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from stream_fim.baskets.account import Account
from stream_fim.baskets.batch import Batch
from stream_fim.baskets.scopes import ALL
from stream_fim.errors import UsageError
from stream_fim.events.types import Event
from stream_fim.input.messages.objects import batch_of, items_of
from stream_fim.input.products import with_tables
from stream_fim.recommend.recommender import Recommendation
from stream_fim.settings.stream import StreamSettings
from stream_fim.settings.values import check_keywords
from stream_fim.streaming.guard import Guard
from stream_fim.streaming.scope import Scope
from stream_fim.streaming.stream import Stream

if TYPE_CHECKING:
    import polars as pl


class Miner(Stream):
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
        super().__init__(with_tables(settings))
        self._guard = Guard()
        self._unfinished: deque[Iterator[list[Event]]] = deque()
        self._unreturned: list[Event] = []
        self._indexed: set[object] = set()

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
        return self._events_of(step.events for step in self.steps(batch, now_ms))

    def flush(self) -> list[Event]:
        """The input has ended: close the last block, however short."""
        return self._events_of(map(Stream.flush, [self]))

    def itemsets(self, scope: str = ALL) -> "pl.DataFrame":
        """The frequent itemsets as of the last slide, with exact counts, most frequent first."""
        from stream_fim.results.frames import itemset_frame

        with self._tabulating(scope) as held:
            return itemset_frame(held.engine.table, held.found.itemsets, held.catalogue)

    def rules(self, scope: str = ALL) -> "pl.DataFrame":
        """The rules as of the last slide, with exact counts, best first by `sort_by`."""
        from stream_fim.results.frames import rule_frame

        with self._tabulating(scope) as held:
            return rule_frame(held.engine.table, held.found.rules(), held.catalogue, self.settings)

    def substitutes(self, scope: str = ALL) -> "pl.DataFrame":
        """Pairs of frequent items that are bought together far less than chance, surest first."""
        from stream_fim.results.frames import substitute_frame

        with self._tabulating(scope) as held:
            return substitute_frame(held.engine.table, held.found.substitutes(), held.catalogue)

    def sequences(self, scope: str = ALL) -> "pl.DataFrame":
        """The frequent sequences as of the last slide, with exact counts, most frequent first."""
        from stream_fim.results.sequences import sequence_frame

        if not self.settings.has_sequences:
            raise UsageError("customers are followed only if emit includes sequences")
        with self._tabulating(scope) as held:
            return sequence_frame(held.sequences.mine(), held.catalogue)

    def recommend(self, basket: Any, limit: int = 10, scope: str = ALL) -> list[Recommendation]:
        """What to offer with these items, best first, each with the rule that supports it."""
        items = items_of(basket)
        with self._guard.lock:  # A look-up changes nothing, and a turn would cost more than it.
            self._guard.check()
            if (found := self._queried(scope).found) in self._indexed:
                return found.recommend(items, limit)
            with self._guard.turn(is_query=True):
                offers = found.recommend(items, limit)
                self._indexed.add(found)
                return offers

    def _events_of(self, slides: Iterator[list[Event]]) -> list[Event]:
        with self._guard.turn() as interrupts:
            self._unfinished.append(slides)
            self._indexed.clear()
            while self._unfinished:
                for events in self._unfinished[0]:
                    self._unreturned += events
                    self._guard.pause(interrupts)
                self._unfinished.popleft()
            self._guard.pause(interrupts)
            events, self._unreturned = self._unreturned, []
        return events

    @contextmanager
    def _tabulating(self, scope: str) -> Iterator[Scope]:
        with self._guard.turn(is_query=True):
            yield self._queried(scope)

    def _queried(self, name: str) -> Scope:
        if name not in self.scopes and name != ALL:
            raise UsageError(f"there is no scope {name!r}; scopes look like 'all' or 'store=s12'")
        return self.scopes.get(name) or self._passing_scope(Account())
