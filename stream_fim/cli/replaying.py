"""A feed through the miner, with the state written only after the events that it covers."""

import time
from collections.abc import Callable, Sequence

from stream_fim.baskets.batch import Batch
from stream_fim.events.types import Event
from stream_fim.files import bookmarks
from stream_fim.files.reader import Feed
from stream_fim.miner import Miner
from stream_fim.settings.stream import StreamSettings
from stream_fim.store.folders import restore_replay
from stream_fim.store.rocks import Store
from stream_fim.web import archive
from stream_fim.windows.clock import FILE_SKEW_MS

Sink = Callable[[list[Event]], None]


class Replay:
    """A kill loses no event. The next run repeats those of one slide at most, with their ids."""

    def __init__(
        self,
        feed: Feed,
        settings: StreamSettings,
        store: Store | None,
        sinks: Sequence[Sink],
    ) -> None:
        self.feed = feed
        self._store, self._sinks = store, sinks
        self._page: archive.Archive | None = None
        self.events = 0
        self.progress = 0.0
        """From 0 to 1. It stays 0 while files are put in order, and for a pipe."""
        if store is None:
            self.miner, self.bookmarks = Miner(settings), bookmarks.Bookmarks([], iter(()))
        else:
            self.miner = restore_replay(store, settings)
            self.bookmarks = bookmarks.Bookmarks(feed.sources, store.entries(bookmarks.PREFIX))

    def keep_page(self, page: archive.Archive) -> None:
        """Restore the dashboard's past, and from now on store it with each slide."""
        if self._store is not None:
            page.restore(self._store.entries(archive.PREFIX))
            self._page = page

    def run(self) -> None:
        for events in self.miner.resume():
            self._publish(events)
        for batch in self.feed:
            self._mine(self.bookmarks.unread(batch))
        events = self.miner.flush()
        self.bookmarks.finish()
        self._publish(events)

    def _mine(self, batch: Batch) -> None:
        start, stop, taken = self.progress, self.feed.progress, 0
        for step in self.miner.steps(batch, time.time_ns() // 1_000_000, FILE_SKEW_MS):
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
            page = self._page.changes() if self._page else {}
            self._store.write(self.miner.checkpoint({**self.bookmarks.changes(), **page}))
