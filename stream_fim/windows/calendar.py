"""Where the blocks of a time window begin: on the clock, in the user's time zone."""

from datetime import datetime, timedelta
from functools import lru_cache
from zoneinfo import ZoneInfo

import numpy as np

from stream_fim.baskets.batch import NO_TIME
from stream_fim.baskets.intake import NO_BLOCK
from stream_fim.native.arrays import Ints
from stream_fim.native.jit import step
from stream_fim.settings.values import DAY_MS, HOUR_MS

_EPOCH = datetime(1970, 1, 1)
_FIRST_MONDAY_MS = 4 * DAY_MS


class Calendar:
    """Blocks of over an hour follow the local clock, so a day can have 23 or 25 hours.

    >>> days = Calendar(DAY_MS, ZoneInfo("Europe/London"))
    >>> day = days.block(1_774_785_600_000)  # 29 March 2026, when the clocks go forward
    >>> (days.start(day + 1) - days.start(day)) // HOUR_MS
    23
    """

    def __init__(self, slide_ms: int, timezone: ZoneInfo) -> None:
        self._slide_ms = slide_ms
        self._timezone = timezone
        self._local = slide_ms > HOUR_MS and timezone.key != "UTC"
        self._origin_ms = _FIRST_MONDAY_MS if slide_ms % (7 * DAY_MS) == 0 else 0
        offset = timezone.utcoffset(datetime(2025, 1, 1)) or timedelta()
        self._offset_ms = offset // timedelta(milliseconds=1)
        if not self._local:
            self._offset_ms %= slide_ms
        self.basis = timezone.key if self._local or self._offset_ms else "UTC"
        """The time zone, as far as it makes a difference to the blocks."""

    def start(self, block: int) -> int:
        wall_ms = block * self._slide_ms + self._origin_ms
        if not self._local:
            return wall_ms - self._offset_ms
        return _local_ms(wall_ms, self._timezone)

    def block(self, time_ms: int) -> int:
        """`NO_BLOCK` for `NO_TIME`."""
        if time_ms == NO_TIME:
            return NO_BLOCK
        block = (int(time_ms) + self._offset_ms - self._origin_ms) // self._slide_ms
        if self._local:  # Summer time can put that one block out.
            block += int(time_ms >= self.start(block + 1)) - int(time_ms < self.start(block))
        return block

    def blocks(self, times: Ints) -> Ints:
        """`block` for each time."""
        blocks = np.empty(len(times), np.int64)
        is_one = _divide(times, self._offset_ms - self._origin_ms, self._slide_ms, blocks)
        if self._local and len(times):
            near, which = (blocks[:1], 0) if is_one else np.unique(blocks, return_inverse=True)
            edges = [self._edges(block) for block in near.tolist()]
            starts, ends = np.array(edges, np.int64)[which].T
            blocks += (times >= ends).view(np.int8) - (times < starts)
        return blocks

    def _edges(self, block: int) -> tuple[int, int]:
        return (NO_TIME, 0) if block == NO_BLOCK else (self.start(block), self.start(block + 1))


@lru_cache(maxsize=1024)
def _local_ms(wall_ms: int, timezone: ZoneInfo) -> int:
    wall = _EPOCH + timedelta(milliseconds=wall_ms)
    return round(wall.replace(tzinfo=timezone).timestamp() * 1000)


@step
def _divide(times: Ints, shift: int, size: int, blocks: Ints) -> bool:
    """Returns whether all the blocks are the same."""
    is_one = True
    for row, time in enumerate(times):
        blocks[row] = NO_BLOCK if time == NO_TIME else (time + shift) // size
        is_one &= blocks[row] == blocks[0]
    return is_one
