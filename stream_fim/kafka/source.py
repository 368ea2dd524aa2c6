"""One input partition's records, turned into batches with the times that they move the feed to."""

from dataclasses import replace
from typing import Any

import numpy as np

from stream_fim.arrays import Ints, offsets_of
from stream_fim.baskets import scanner
from stream_fim.baskets.batch import NO_TIME, Batch, Fault, objects
from stream_fim.baskets.catalogue import MAX_ITEM_LENGTH
from stream_fim.baskets.intake import MAX_BASKET_ITEMS
from stream_fim.baskets.messages import MessageDecoder
from stream_fim.kafka.parcels import Marks
from stream_fim.kafka.records import Fetched, Records
from stream_fim.kafka.timekeeper import Outlook, Position
from stream_fim.sequences.customers import pseudonymous
from stream_fim.settings.reading import ReadSettings
from stream_fim.settings.stream import StreamSettings
from stream_fim.windows.calendar import Calendar
from stream_fim.windows.clock import LIVE_SKEW_MS, Clock

MAX_RECORD_BYTES = 1 << 20
_ORIGINAL_BYTES = 100_000
_TOO_LARGE = Fault("too_large", f"it is over {MAX_RECORD_BYTES >> 20} MiB")


class Source:
    """Does no I/O, and reads no clock."""

    _records: Records

    def __init__(self, mining: StreamSettings, reading: ReadSettings, position: Position) -> None:
        self.next_edge_ms = NO_TIME + 1
        """The start of the first block that no mark has reached."""
        self.has_baskets = position.has_baskets
        self._mining = mining
        self._zone, self._fields = mining.zone if mining.timezone else None, mining.fields
        self._decoder = MessageDecoder(reading, self._zone, self._fields, mining.case_sensitive)
        self._can_scan = scanner.can_scan(reading, self._fields)
        self._shape = mining.shape(has_times=True)
        self._calendar = Calendar(self._shape.slide.size, mining.zone)
        self._clock = Clock(
            self._shape.window.size,
            None if position.time_ms == NO_TIME else position.time_ms,
            Batch.unpack(position.held) if position.held else None,
        )
        self._newest_ms, self._lead_ms = position.newest_ms, position.lead_ms

    def position(self, offset: int) -> Position:
        time_ms, held = self._clock.time_ms, self._clock.held
        return Position(
            offset,
            NO_TIME if time_ms is None else time_ms,
            self._newest_ms,
            self._lead_ms,
            held.pack() if held else None,
            int(_times(held).min()) if held else NO_TIME,
            self.has_baskets,
        )

    def decode(self, fetched: Fetched) -> Batch:
        """A row for each record, to be given to `admit` before any more are decoded."""
        self._records = records = Records.of(fetched)
        oversized, batch = np.flatnonzero(records.sizes > MAX_RECORD_BYTES), None
        if self._can_scan and not oversized.size:
            batch = scanner.scan_joined(records.text, records.times_ms, self._zone, self._fields)
        if batch is None:
            values = [
                value if len(value) <= MAX_RECORD_BYTES else None for value in records.values()
            ]
            batch = self._decoder.decode(values, records.times_ms)
            if batch.faults is not None:
                batch.faults[oversized] = objects([_TOO_LARGE])
        return replace(
            pseudonymous(batch, self._mining),
            # The Kafka timestamp of an unreadable record says nothing about the feed's time.
            times=np.where(_is_faulty(batch), NO_TIME, _times(batch)),
            positions=records.offsets,
        )

    def rejected_first(self, batch: Batch, now_ms: int) -> tuple[int, str]:
        """How many records at the start of the batch will be rejected, and why the first will."""
        is_future = self._shape.timed & (_times(batch) > now_ms + LIVE_SKEW_MS)
        count = int(np.append(_is_faulty(batch) | is_future, False).argmin())
        fault = batch.faults[0] if count and batch.faults is not None else None
        return count, fault.detail if fault else "its time is ahead of the wall clock"

    def admit(self, batch: Batch, outlook: Outlook, now_ms: int) -> tuple[Batch, Marks]:
        """The records to send on, and a mark wherever they take stream time into a new block."""
        self.has_baskets = self.has_baskets or self.rejected_first(batch, now_ms)[0] < len(batch)
        if not self._shape.timed:
            return self._with_originals(batch, _is_faulty(batch)), []
        clock = self._clock
        if outlook.time_ms != NO_TIME:
            clock.advance(outlook.time_ms)
        start_ms = NO_TIME if clock.time_ms is None else clock.time_ms
        if outlook.confirms and clock.held:
            held, clock.held = clock.held, None
            clock.advance(int(_times(held).min()))
            batch = Batch.concat([held, batch])
        batch, _ = clock.admit(batch, now_ms)
        if clock.held:
            clock.held = self._with_originals(clock.held, True)
        faulty = _is_faulty(batch)
        times = np.where(faulty, NO_TIME, _times(batch))
        self._note_newest(batch, times)
        running = np.maximum.accumulate(np.concatenate([[start_ms], times]))
        # Only a shard knows which baskets are late. These are all that can be.
        oldest_ms = np.maximum(running[1:], outlook.latest_ms)
        margin_ms = self._shape.window.size - 2 * self._shape.slide.size
        batch = self._with_originals(batch, faulty | (times + margin_ms <= oldest_ms))
        return batch, self._marks(np.minimum(running, outlook.limit_ms))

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

    def _marks(self, times: Ints) -> Marks:
        """`times[n]` is stream time after `n` records."""
        marks = []
        while (row := int(np.searchsorted(times, self.next_edge_ms))) < len(times):
            marks.append((row, int(times[row])))
            self.next_edge_ms = self._calendar.start(self._calendar.block(int(times[row])) + 1)
        return marks

    def _note_newest(self, batch: Batch, times: Ints) -> None:
        if not len(times) or times.max() <= self._newest_ms:
            return
        assert batch.positions is not None
        row = times.argmax()
        self._newest_ms = int(times[row])
        stamps = self._records.times_ms[self._records.offsets == batch.positions[row]].tolist()
        is_live = stamps and abs(self._newest_ms - stamps[0]) <= LIVE_SKEW_MS
        self._lead_ms = self._newest_ms - stamps[0] if is_live else None


def _times(batch: Batch) -> Ints:
    return np.full(len(batch), NO_TIME) if batch.times is None else batch.times


def _is_faulty(batch: Batch) -> Any:
    return np.zeros(len(batch), bool) if batch.faults is None else batch.faults.astype(bool)


def _is_past_a_limit(batch: Batch) -> Any:
    past = batch.items.lengths > MAX_BASKET_ITEMS
    if max(map(len, batch.names), default=0) > MAX_ITEM_LENGTH:
        too_long = np.array([len(name) > MAX_ITEM_LENGTH for name in batch.names])
        past |= np.diff(offsets_of(too_long[batch.items.values])[batch.offsets]) > 0
    return past
