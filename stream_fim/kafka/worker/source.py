"""One input partition's records, turned into batches with the times that they move the feed to."""

from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np

from stream_fim.baskets.batch import NO_TIME, Batch, Rejection, objects
from stream_fim.baskets.limits import MAX_BASKET_ITEMS, MAX_ITEM_LENGTH
from stream_fim.baskets.receipts import UNTIMED
from stream_fim.kafka.clients.records import Fetched, RecordColumns
from stream_fim.kafka.worker.batches import MESSAGE_BYTES, Marks
from stream_fim.kafka.worker.decoding import Missing, RecordDecoder
from stream_fim.kafka.worker.timekeeper import Outlook, Position
from stream_fim.native.arrays import Ints, offsets_of
from stream_fim.sequences.customers import pseudonymous
from stream_fim.settings.reading import ReadSettings
from stream_fim.settings.stream import StreamSettings
from stream_fim.windows.calendar import Calendar
from stream_fim.windows.clock import LIVE_SKEW_MS, Clock

_ORIGINAL_BYTES = 100_000
_NO_ROOM = Rejection("too_large", "it does not fit max.message.bytes of the internal topics")
_MOST_GROWTH = 8
"""A record takes no more than this many times its size when it is packed."""


class InputPartition:
    """Does no I/O, and reads no clock."""

    _records: RecordColumns

    def __init__(
        self,
        mining: StreamSettings,
        reading: ReadSettings,
        position: Position,
        room_bytes: int = MESSAGE_BYTES,
    ) -> None:
        self.next_edge_ms = NO_TIME + 1
        """The start of the first block that no mark has reached."""
        self.has_baskets = position.has_baskets
        self._mining = mining
        self.decoder = RecordDecoder(mining, reading)
        self._shape = mining.shape(has_times=True)
        self._calendar = Calendar(self._shape.slide.size, mining.timezone)
        self._clock = Clock(self._shape, self._calendar)
        self._clock.restore(position.time_ms, position.held, copy(position.pace))
        self._newest_ms, self._lead_ms = position.newest_ms, position.lead_ms
        self._is_history = position.is_history
        self._room_bytes = room_bytes - _ORIGINAL_BYTES - 1000

    def position(self, offset: int) -> Position:
        clock = self._clock
        return Position(
            offset,
            clock.time_ms,
            self._newest_ms,
            self._lead_ms,
            clock.held.pack() if clock.held else None,
            tuple(clock.held_times),
            self.has_baskets,
            copy(clock.pace),
            self._is_history,
        )

    def edge_after(self, time_ms: int) -> int:
        """The end of that time's block, or `NO_TIME` if it has none."""
        if time_ms == NO_TIME or not self._shape.timed:
            return NO_TIME
        return self._calendar.start(self._calendar.block(time_ms) + 1)

    def decode(self, fetched: Fetched, missing: Missing = None) -> Batch:
        """A row for each record, to be given to `admit` before any more are decoded."""
        self._records = records = RecordColumns.of(fetched)
        batch = self.decoder.decode(records, missing)
        return self._fitted(replace(pseudonymous(batch, self._mining), positions=records.offsets))

    def _fitted(self, batch: Batch) -> Batch:
        """With a rejection in place of each record that is too large to be sent on."""
        for row in np.flatnonzero(self._records.sizes * _MOST_GROWTH > self._room_bytes).tolist():
            if len(batch.slice(row, row + 1).pack()) > self._room_bytes:
                offset = self._records.offsets[row : row + 1]
                refused = Batch.of([[]], rejections=objects([_NO_ROOM]), positions=offset)
                others = batch.slice(0, row), batch.slice(row + 1, len(batch))
                batch = Batch.concat([others[0], refused, others[1]])
        return batch

    def rejected_first(self, batch: Batch, now_ms: int) -> tuple[int, str]:
        """How many records at the start of the batch will be rejected, and why the first will."""
        is_future = self._shape.timed & (_times(batch) > now_ms + LIVE_SKEW_MS)
        count = int(np.append(_is_faulty(batch) | is_future, False).argmin())
        rejection = batch.rejections[0] if count and batch.rejections is not None else None
        return count, rejection.detail if rejection else "its time is ahead of the wall clock"

    def admit(self, batch: Batch, outlook: Outlook, now_ms: int) -> tuple[Batch, Marks]:
        """The records to send on, and a mark wherever they take stream time into a new block."""
        self.has_baskets = self.has_baskets or self.rejected_first(batch, now_ms)[0] < len(batch)
        batch = self._dated(batch, outlook)
        if not self._shape.timed:
            return self._with_originals(batch, _is_faulty(batch)), []
        self._clock.advance(outlook.time_ms)
        runs, ends_ms = [], [self._clock.time_ms]
        for run in self._runs(batch, outlook, now_ms):
            runs.append(run)
            ends_ms.append(self._clock.time_ms)
        batch, sizes = Batch.concat(runs) if runs else Batch.of([]), list(map(len, runs))
        faulty, times = _is_faulty(batch), _times(batch)
        after_ms = np.repeat(np.array(ends_ms[1:], np.int64), sizes)
        self._note_newest(batch, np.where(faulty | (times > after_ms), NO_TIME, times), now_ms)
        # Only a shard knows which baskets are late. These are all that can be.
        oldest_ms = np.maximum(after_ms, outlook.latest_ms)
        margin_ms = self._shape.window.size - 2 * self._shape.slide.size
        batch = self._with_originals(batch, faulty | (times + margin_ms <= oldest_ms))
        rows = np.cumsum([0, *sizes])
        return batch, self._marks(rows, np.minimum(ends_ms, outlook.limit_ms), outlook.first_ms)

    def _dated(self, batch: Batch, outlook: Outlook) -> Batch:
        """A message without a time takes its Kafka timestamp, unless it stands among history."""
        stamps, is_faulty = self._records.times_ms, _is_faulty(batch)
        if batch.weights is not None:  # A faulty line needs its time, to find its receipt.
            is_faulty = np.zeros_like(is_faulty)
        times = np.where(is_faulty, NO_TIME, _times(batch))
        is_stamped = ~is_faulty & (stamps >= 0)
        stated = np.flatnonzero(is_stamped & (times != NO_TIME))
        are_old = stamps[stated] - times[stated] > max(LIVE_SKEW_MS, self._shape.slide.size)
        if self._clock.pace.is_live:  # A till that catches up does not make history of it.
            are_old &= times[stated] > self._clock.time_ms
        known = [each for each in (self._is_history, outlook.is_history) if each is not None]
        before = known[:1] or are_old[:1].tolist() or [False]
        if len(stated):
            self._is_history = bool(are_old[-1])
        blank = np.flatnonzero(is_stamped & (times == NO_TIME))
        if self._shape.timed:
            blank = blank[~np.append(before, are_old)[stated.searchsorted(blank)]]
        times[blank] = stamps[blank]
        if batch.receipts is None or not len(blank):
            return replace(batch, times=times)
        revisions = np.zeros_like(times) if batch.revisions is None else batch.revisions.copy()
        revisions[blank] = UNTIMED
        return replace(batch, times=times, revisions=revisions)

    def _runs(self, batch: Batch, outlook: Outlook, now_ms: int) -> Iterator[Batch]:
        clock = self._clock
        yield from (run for run, _ in clock.admit(batch, now_ms))
        if outlook.confirms and not len(batch):
            yield from clock.settle(outlook.reach_ms)
        if clock.held:
            clock.held = self._with_originals(clock.held, True)
            if len(clock.held.pack()) > MESSAGE_BYTES:  # A position has no room for them.
                yield from clock.settle(clock.reach())
                yield clock.release()

    def _with_originals(self, batch: Batch, is_doubtful: Any) -> Batch:
        """Only the records that may be rejected get theirs. One that was held has it already."""
        rows = np.flatnonzero(is_doubtful | _is_past_a_limit(batch))
        if not rows.size or batch.positions is None:
            return replace(batch, originals=None)
        originals = np.full(len(batch), None) if batch.originals is None else batch.originals.copy()
        rows = rows[np.isin(batch.positions[rows], self._records.offsets)]
        places = self._records.offsets.searchsorted(batch.positions[rows])
        originals[rows] = objects(self._records.values(places, _ORIGINAL_BYTES))
        return replace(batch, originals=originals)

    def _marks(self, rows: Ints, times: Ints, first_ms: int) -> Marks:
        """`times[n]` is stream time after `rows[n]` records."""
        marks, is_first = [], self.next_edge_ms == NO_TIME + 1
        while (run := int(np.searchsorted(times, self.next_edge_ms))) < len(times):
            marks.append((int(rows[run]), int(times[run])))
            self.next_edge_ms = self.edge_after(int(times[run]))
        if marks and is_first:  # Every shard must begin where the feed did.
            starts = {marks[0][1], first_ms, self._clock.pace.first_ms} - {NO_TIME}
            marks.insert(0, (marks[0][0], min(starts)))
        return marks

    def _note_newest(self, batch: Batch, times: Ints, now_ms: int) -> None:
        if not len(times) or times.max() <= self._newest_ms:
            return
        assert batch.positions is not None
        row = times.argmax()
        self._newest_ms = int(times[row])
        stamps = self._records.times_ms[self._records.offsets == batch.positions[row]].tolist()
        if stamps or self._lead_ms is None or self._is_history:
            # A basket that was held has lost its timestamp, unless that is its time.
            sent_ms = self._newest_ms if self._is_history is None else now_ms
            lead_ms = self._newest_ms - (stamps[0] if stamps else sent_ms)
            self._lead_ms = lead_ms if abs(lead_ms) <= LIVE_SKEW_MS else None


def _times(batch: Batch) -> Ints:
    return np.full(len(batch), NO_TIME) if batch.times is None else batch.times


def _is_faulty(batch: Batch) -> Any:
    return np.zeros(len(batch), bool) if batch.rejections is None else batch.rejections.astype(bool)


def _is_past_a_limit(batch: Batch) -> Any:
    past = batch.items.lengths > MAX_BASKET_ITEMS
    if max(map(len, batch.names), default=0) > MAX_ITEM_LENGTH:
        too_long = np.array([len(name) > MAX_ITEM_LENGTH for name in batch.names])
        past |= np.diff(offsets_of(too_long[batch.items.values])[batch.offsets]) > 0
    return past
