"""Stream time for one ordered source, kept safe from wrong dates."""

from dataclasses import replace

import numpy as np

from stream_fim.arrays import Ints
from stream_fim.baskets.batch import NO_TIME, Batch, Fault, objects
from stream_fim.jit import kernel

LIVE_SKEW_MS = 5 * 60_000
FILE_SKEW_MS = 24 * 3_600_000
_NEVER = np.iinfo(np.int64).max
_AHEAD = Fault("future", "its time is ahead of the wall clock")
_UNCONFIRMED = Fault("future", "its time is over a whole window ahead of the baskets around it")


class Clock:
    """Passes records on in order, marks those from the future, and follows the newest time.

    A basket that would move time by more than a window is held until the next one confirms the
    jump. The very first basket is such a jump too, unless the wall clock vouches for it.
    """

    def __init__(self, window_ms: int, time_ms: int | None = None, held: Batch | None = None):
        self.window_ms = window_ms
        self.time_ms = time_ms
        self.held = held
        """Taken from the source, but not yet passed on."""

    def admit(
        self,
        batch: Batch,
        now_ms: int | None = None,
        skew_ms: int = LIVE_SKEW_MS,
        until_ms: int = _NEVER,
        start: int = 0,
    ) -> tuple[Batch, int]:
        """The records to pass on, and the row after the last one taken.

        It takes all the rows from `start` on, unless time reaches `until_ms` first.
        """
        if batch.times is None:
            return batch.slice(start, len(batch)), len(batch)
        horizon = _NEVER if now_ms is None else now_ms + skew_ms
        passed, row = [], start
        while row < len(batch) and (
            self.time_ms is None or self.time_ms < until_ms or row == start
        ):
            stop = row
            if self.time_ms is not None and self.held is None:
                stop, self.time_ms = _follow(
                    batch.times, row, self.time_ms, self.window_ms, horizon, until_ms
                )
            if stop > row:
                passed.append(batch.slice(row, stop))
            else:
                stop = row + 1
                passed += self._judge(batch.slice(row, stop), horizon, now_ms)
            row = stop
        return (Batch.concat(passed) if passed else Batch.of([])), row

    def advance(self, time_ms: int) -> None:
        """Move on without a basket, as when a live feed is silent."""
        self.time_ms = time_ms if self.time_ms is None else max(self.time_ms, time_ms)

    def flush(self) -> Batch:
        """The end of the input confirms what is held."""
        held, self.held = self.held, None
        if held is None:
            return Batch.of([])
        self.advance(_first_time(held))
        return held

    def _judge(self, record: Batch, horizon: int, now_ms: int | None) -> list[Batch]:
        """Deal with one record that does not simply follow on. Returns those now decided."""
        time = _first_time(record)
        if time == NO_TIME:
            return [record]
        if time > horizon:
            return [_marked(record, _AHEAD)]
        decided = []
        if self.held is not None:
            jump = _first_time(self.held)
            near = time >= jump - self.window_ms
            if near and (self.time_ms is None or 2 * time > self.time_ms + jump):
                decided = [self.flush()]
            elif self.time_ms is None and len(self.held) == 1:
                # The first two baskets disagree, so the third will say which is wrong.
                self.held = Batch.concat([self.held, record])
                return []
            elif self.time_ms is not None and jump <= self.time_ms + self.window_ms:
                decided = [self.flush()]  # Time has caught up with it meanwhile.
            else:
                wrong, others = self.held.slice(0, 1), self.held.slice(1, len(self.held))
                self.held = others if len(others) else None
                return [_marked(wrong, _UNCONFIRMED), *self._judge(record, horizon, now_ms)]
        if self.time_ms is None:
            follows = now_ms is not None and time >= now_ms - self.window_ms
        else:
            follows = time <= self.time_ms + self.window_ms
        if not follows:
            self.held = record
            return decided
        self.advance(time)
        return [*decided, record]


def _first_time(batch: Batch) -> int:
    assert batch.times is not None
    return int(batch.times[0])


def _marked(record: Batch, fault: Fault) -> Batch:
    return replace(record, faults=objects([fault]))


@kernel
def _follow(
    times: Ints, row: int, time: int, window: int, horizon: int, until: int
) -> tuple[int, int]:
    """The end of the run of ordinary times that starts at `row`, and the time after it."""
    while row < len(times) and times[row] <= min(time + window, horizon):
        time = max(time, times[row])
        row += 1
        if time >= until:
            break
    return row, time
