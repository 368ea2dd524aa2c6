"""Where the blocks of a time window begin: on the clock, in the user's time zone."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np

from stream_fim.baskets.batch import NO_TIME
from stream_fim.baskets.intake import NO_BLOCK
from stream_fim.native.arrays import Ints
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
        wall = _EPOCH + timedelta(milliseconds=wall_ms)
        return round(wall.replace(tzinfo=self._timezone).timestamp() * 1000)

    def block(self, time_ms: int) -> int:
        return int(self.blocks(np.array([time_ms]))[0])

    def blocks(self, times: Ints) -> Ints:
        """Each time's block, or `NO_BLOCK` for `NO_TIME`."""
        known = times != NO_TIME
        blocks = (np.where(known, times, 0) + self._offset_ms - self._origin_ms) // self._slide_ms
        if self._local:  # Summer time can put that one block out.
            near, which = np.unique(blocks, return_inverse=True)
            edges = [(self.start(block), self.start(block + 1)) for block in near.tolist()]
            starts, ends = np.array(edges, np.int64).reshape(-1, 2)[which].T
            blocks = blocks - (times < starts) + (times >= ends)
        return np.where(known, blocks, NO_BLOCK)
