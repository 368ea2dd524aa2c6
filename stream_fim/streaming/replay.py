"""A feed through the miner, with the state written only after the events that it covers."""

import time
from collections.abc import Callable, Sequence

from stream_fim.baskets.batch import Batch
from stream_fim.checkpointing.journal import Changes
from stream_fim.events.types import Event
from stream_fim.input.files import bookmarks
from stream_fim.input.files.reader import Feed
from stream_fim.settings.stream import StreamSettings
from stream_fim.state.rocksdb import Store
from stream_fim.streaming.folders import restore_replay
from stream_fim.streaming.stream import Stream
from stream_fim.windows.clock import FILE_SKEW_MS

Sink = Callable[[list[Event]], None]


class Replay:
    """Runs a feed through a stream. After a kill, the next run repeats at most one slide."""

    def __init__(
        self,
        feed: Feed,
        settings: StreamSettings,
        store: Store | None,
        sinks: Sequence[Sink],
    ) -> None:
        self.feed = feed
        self._store, self._sinks = store, sinks
        self.also_stored: Callable[[], Changes] = dict
        """Gives further entries to write with each slide, such as the dashboard's past."""
        self.events = 0
        self.progress = 0.0
        """From 0 to 1. It stays 0 while files are put in order, and for a pipe."""
        if store is None:
            self.stream, self.bookmarks = Stream(settings), bookmarks.Bookmarks([], iter(()))
        else:
            self.stream = restore_replay(store, settings)
            stored = store.entries(bookmarks.PREFIX)
            self.bookmarks = bookmarks.Bookmarks(feed.sources, stored, feed.period.bounds)

    def run(self) -> None:
        for events in self.stream.resume():
            self._publish(events)
        for batch in self.feed:
            self._mine(self.bookmarks.unread(batch))
        events = self.stream.flush()
        self.bookmarks.finish()
        self._publish(events)

    def _mine(self, batch: Batch) -> None:
        start, stop, taken = self.progress, self.feed.progress, 0
        for step in self.stream.steps(batch, time.time_ns() // 1_000_000, FILE_SKEW_MS):
            if self._store is not None:
                self.bookmarks.take(batch, taken, step.taken)
            taken = step.taken
            self._publish(step.events)
            self.progress = start + (stop - start) * taken / max(1, len(batch))

    def _publish(self, events: list[Event]) -> None:
        self.events += len(events)
        for sink in self._sinks if events else ():
            sink(events)
        if self._store is not None:
            own = self.bookmarks.changes() | self.also_stored()
            self._store.write(self.stream.checkpoint(own))
