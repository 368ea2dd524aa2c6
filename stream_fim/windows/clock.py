"""Stream time for one ordered source, kept safe from wrong dates."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from stream_fim.baskets.batch import NO_TIME, Batch, Rejection, objects
from stream_fim.native.arrays import Ints
from stream_fim.native.jit import step
from stream_fim.settings.stream import Shape
from stream_fim.windows.calendar import Calendar
from stream_fim.windows.jumps import MOST_HELD, Pace, Verdict, Vote, reach

LIVE_SKEW_MS = 5 * 60_000
FILE_SKEW_MS = 24 * 3_600_000
_AHEAD = Rejection("future", "its time is ahead of the wall clock")
_UNCONFIRMED = Rejection("future", "its time is far ahead of the baskets around it")
_NOTHING = Batch.of([], times=np.zeros(0, np.int64))


class Clock:
    """Passes records on in order, marks those from the future, and follows the newest time.

    A basket that would skip a block moves time only if ten more bear it out at the feed's usual
    pace, or the wall clock vouches for it on a live feed. Otherwise it waits in its own block for
    time to get there or, if it is far out, is rejected. The very first basket is such a jump too.

    Records are passed on in runs, each of which ends where time enters a block. So that a run
    usually lies in one block, the basket that moves time there begins the next, and a run can be
    empty. Whenever one is yielded, `time_ms`, `held` and `pace` are all that a restart needs.
    """

    def __init__(self, shape: Shape, calendar: Calendar) -> None:
        self.time_ms = NO_TIME
        self.held = _NOTHING
        """A jump that is not yet decided, and the records that have come since."""
        self.pace = Pace()
        self._shape, self._calendar = shape, calendar
        self._edges = NO_TIME, NO_TIME
        self._now_ms: int | None = None

    def restore(self, time_ms: int, held: bytes | None, pace: Pace | None) -> None:
        """Format 1 kept no pace."""
        self.time_ms, self.held = time_ms, Batch.unpack(held) if held else _NOTHING
        self.pace = pace or Pace(records=0 if time_ms == NO_TIME else MOST_HELD)

    @property
    def held_times(self) -> list[int]:
        return [time for time in _times(self.held).tolist() if time != NO_TIME]

    def admit(
        self, batch: Batch, now_ms: int | None = None, skew_ms: int = LIVE_SKEW_MS
    ) -> Iterator[tuple[Batch, int]]:
        """Each run, and how many of the batch's records have been passed on or held by then."""
        self._now_ms = now_ms
        if now_ms is not None:
            batch = _marked(batch, np.flatnonzero(_times(batch) > now_ms + skew_ms), _AHEAD)
        times, row = _times(batch), 0
        while len(self.held):
            run = self._run(self.held, np.append(_times(self.held), times[:MOST_HELD]), 0)
            if run is None:
                break
            self.held = self.held.slice(len(run), len(self.held))
            yield run, 0
        while row < len(times) and not len(self.held):
            if (run := self._run(batch, times, row)) is None:
                break
            row += len(run)
            yield run, row
        if row < len(batch):
            # Packing lets go of the names that only the rest of the batch uses.
            rest = Batch.unpack(batch.slice(row, len(batch)).pack())
            self.held = Batch.concat([self.held, rest]) if len(self.held) else rest
            yield _NOTHING, len(batch)

    def advance(self, time_ms: int) -> None:
        """Move on without a basket, as when a live feed is silent."""
        self.time_ms = max(self.time_ms, time_ms)

    def reach(self) -> int:
        """How far the end of the input would take time."""
        return reach(self._shape, self.pace, self.time_ms, self.held_times)

    def settle(self, reach_ms: int, is_end: bool = False) -> Iterator[Batch]:
        """No more votes are coming: follow the held baskets up to that time.

        Those beyond it stay held, or at the end of the input are rejected.
        """
        self._now_ms = None
        while len(self.held):
            times = _times(self.held)
            if (run := self._run(self.held, times, 0)) is None:
                if not is_end and min(self.held_times) > reach_ms:
                    return
                run = self._decided(self.held, 0, self._last_word(times, reach_ms, is_end))
            self.held = self.held.slice(len(run), len(self.held))
            yield run

    def release(self) -> Batch:
        """Give up what is held, to wait in its blocks."""
        held, self.held = self.held, _NOTHING
        return held

    def finish(self, waiting_ms: Sequence[int]) -> None:
        """The input has ended: move on through the blocks with early baskets, given by start."""
        if self.pace.early > self.pace.records:  # The feed is in reverse order.
            self.advance(max(waiting_ms, default=NO_TIME))
        for start in waiting_ms:
            self.advance(reach(self._shape, self.pace, self.time_ms, [start]))

    def _run(self, batch: Batch, times: Ints, row: int) -> Batch | None:
        """The next run from that row on, or None if it starts with an undecided jump.

        `times` may go on past the batch.
        """
        before, stop = self.time_ms, row
        if before == NO_TIME:
            while stop < len(batch) and times[stop] == NO_TIME:
                stop += 1
        else:
            if before >= self._edges[0]:
                block = self._calendar.block(before)
                self._edges = self._calendar.start(block + 1), self._calendar.start(block + 2)
            longest = self._shape.window.size // 2 if self._shape.blocks == 1 else 1 << 60
            stop, self.time_ms = _follow(times[: len(batch)], row, before, longest, *self._edges)
            self.pace.records += stop - row
            if self.time_ms > before and self._now_ms is not None:
                self.pace.is_live = self._is_now(self.time_ms)
        if stop > row:
            return batch.slice(row, stop)
        if self.time_ms > before:
            return _NOTHING
        verdict = self._verdict(times[row : row + 1 + MOST_HELD].tolist())
        return None if verdict is None else self._decided(batch, row, verdict)

    def _verdict(self, times: list[int]) -> Verdict | None:
        """On the jump to the first of these times, or None if that takes more of them."""
        jump, pace, trusted_ms = times[0], self.pace, NO_TIME
        if self.time_ms == NO_TIME:
            # History can begin with a basket dated today, and waiting delays no slide.
            pace.is_live |= self._is_now(jump)
            trusted_ms = self._calendar.start(self._calendar.block(jump) + 1)
        elif pace.is_live and self._is_now(jump):
            return Verdict.FOLLOW
        vote = Vote(self._shape, self.pace, self.time_ms, jump)
        for time in times[1:]:
            vote.cast(time)
            if vote.is_decided or (pace.is_live and time >= trusted_ms and self._is_now(time)):
                return vote.verdict
        return Verdict.EARLY if len(times) > MOST_HELD else None

    def _last_word(self, times: Ints, reach_ms: int, is_end: bool) -> Verdict:
        vote = Vote(self._shape, self.pace, self.time_ms, int(times[0]))
        for time in times[1:].tolist():
            vote.cast(time)
        if len(vote.noes) > len(vote.ayes) + bool(vote.ayes):
            return vote.verdict if is_end or len(vote.noes) > 1 else Verdict.EARLY
        if times[0] <= reach_ms:
            return Verdict.FOLLOW
        return Verdict.REJECT if is_end else Verdict.EARLY

    def _decided(self, batch: Batch, row: int, verdict: Verdict) -> Batch:
        record, pace = batch.slice(row, row + 1), self.pace
        if verdict is Verdict.FOLLOW:
            time = int(_times(record)[0])
            pace.follow(self.time_ms, time)
            self.time_ms = time
            return record
        pace.is_live &= self.time_ms != NO_TIME
        pace.early += verdict is Verdict.EARLY
        return record if verdict is Verdict.EARLY else _marked(record, np.arange(1), _UNCONFIRMED)

    def _is_now(self, time_ms: int) -> bool:
        return self._now_ms is not None and abs(time_ms - self._now_ms) <= LIVE_SKEW_MS


def _times(batch: Batch) -> Ints:
    """The times that can move a clock, which those of rejected records cannot."""
    if batch.times is None:
        return np.full(len(batch), NO_TIME)
    if batch.rejections is None:
        return batch.times
    return np.where(batch.rejections.astype(bool), NO_TIME, batch.times)


def _marked(batch: Batch, rows: Ints, rejection: Rejection) -> Batch:
    if not len(rows):
        return batch
    rejections = np.full(len(batch), None) if batch.rejections is None else batch.rejections.copy()
    rejections[rows] = objects([rejection])
    return replace(batch, rejections=rejections)


@step
def _follow(
    times: Ints, row: int, time: int, longest: int, edge: int, limit: int
) -> tuple[int, int]:
    """The end of the run of ordinary times that starts at `row`, and the time after it.

    In a window of one block, any slide makes the present late, so a step over `longest` is a jump.
    """
    while row < len(times) and times[row] < limit:
        if times[row] >= edge:
            return row, times[row] if times[row] <= time + longest else time
        time = max(time, times[row])
        row += 1
    return row, time
