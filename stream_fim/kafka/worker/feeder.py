"""A shard's log, given to its `Stream` in steps after any of which a checkpoint can be taken."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from stream_fim.baskets.batch import NO_TIME, Batch
from stream_fim.baskets.scopes import ALL, split_by_scope
from stream_fim.events.types import Event
from stream_fim.kafka.worker import batches
from stream_fim.streaming.stream import Stream, gathered
from stream_fim.windows.calendar import Calendar

_MOST_GATHERED = 20_000


class LogPosition(NamedTuple):
    """A place in the shard's log. It can be inside a message, which can close many slides."""

    offset: int = 0
    part: int = 0
    """In a count window: a mark, or one scope's records between two marks."""
    taken: int = 0
    """How many of that part's records are in the window."""
    run: int = 0
    """In a time window: a mark, or all the records between two marks."""


class Feeder:
    """Does no I/O, and reads no clock.

    A scope takes one basket at nearly the cost of a hundred. So a time window's receipts are
    gathered, and given to the stream when a block closes or at `flush`.
    """

    def __init__(self, stream: Stream, field: str | None, progress: LogPosition) -> None:
        """With no `field` to tell the scopes apart by, the shard is that of `all`."""
        assert stream.shape is not None
        self.progress = progress
        """What the stream has taken, at each step."""
        self._stream, self._field, self._is_timed = stream, field, stream.shape.timed
        self._calendar = Calendar(stream.shape.slide.size, stream.settings.timezone)
        self._gathered: list[Batch] = []
        self._gathered_size = 0
        self._gathered_to = progress

    @property
    def edge_ms(self) -> int:
        """The end of the open block, or `NO_TIME` if there is none."""
        time_ms, calendar = self._stream.time_ms, self._calendar
        return NO_TIME if time_ms is None else calendar.start(calendar.block(time_ms) + 1)

    def steps(self, messages: Iterable[tuple[int, bytes]], end: int) -> Iterator[list[Event]]:
        """The messages come with their offsets, and are all that there are before `end`."""
        for offset, message in messages:
            start = self.progress if offset == self.progress.offset else LogPosition(offset)
            # The first release counted the parts in a time window too.
            is_by_run = self._is_timed and not (start.part or start.taken)
            yield from (self._by_run if is_by_run else self._by_part)(message, start)
        self._gathered_to = LogPosition(end)
        if not self._gathered:
            self.progress = self._gathered_to

    def flush(self) -> Iterator[list[Event]]:
        if self._gathered:
            receipts, self._gathered, self._gathered_size = Batch.concat(self._gathered), [], 0
            self.progress = self._gathered_to
            yield self._hold(receipts)

    def _by_run(self, message: bytes, start: LogPosition) -> Iterator[list[Event]]:
        joiner = self._stream.joiner
        for number, run in islice(enumerate(batches.unpack(message)), start.run, None):
            after = start._replace(run=number + 1)
            if isinstance(run, int):
                # Each input partition sends its own mark for a block, and the first has closed it.
                if run >= self.edge_ms or joiner.open_lines:
                    yield from self.flush()
                    self.progress = start._replace(run=number)
                    yield from self._advance(run)
            elif run.weights is not None:
                yield from self.flush()
                self.progress = after
                yield self._hold(joiner.add(run))
            else:
                self._gathered.append(run)
                self._gathered_size, self._gathered_to = self._gathered_size + len(run), after
                if self._gathered_size >= _MOST_GATHERED:
                    yield from self.flush()

    def _by_part(self, message: bytes, start: LogPosition) -> Iterator[list[Event]]:
        for number, (scope, part) in islice(enumerate(self._parts(message)), start.part, None):
            skipped = start.taken if number == start.part else 0
            self.progress = LogPosition(start.offset, number, skipped)
            if isinstance(part, int):
                yield from self._advance(part)
            elif part.weights is not None and not skipped:
                self.progress = LogPosition(start.offset, number, len(part))
                yield self._hold(self._stream.joiner.add(part))
            elif skipped < len(part):
                for step in self._stream.hold(part.slice(skipped, len(part)), scope):
                    self.progress = LogPosition(start.offset, number, skipped + step.taken)
                    yield step.events

    def _parts(self, message: bytes) -> Iterator[tuple[str, Batch | int]]:
        for run in batches.unpack(message):
            if isinstance(run, int) or run.weights is not None:
                yield ALL, run
            else:
                yield from self._by_scope(run).items()

    def _by_scope(self, receipts: Batch) -> dict[str, Batch]:
        return {ALL: receipts} if self._field is None else split_by_scope(receipts, self._field)

    def _advance(self, time_ms: int) -> Iterator[list[Event]]:
        yield self._hold(self._stream.joiner.join(time_ms))
        yield from self._stream.advance(time_ms)

    def _hold(self, receipts: Batch) -> list[Event]:
        """In one step, since no place in the log lies among them."""
        if not len(receipts):
            return []
        if self._field is None:
            return gathered(step.events for step in self._stream.hold(receipts))
        return self._stream.hold_in_scopes(receipts)
