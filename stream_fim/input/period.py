"""Keeping only the baskets from `since` up to `until`."""

from collections.abc import Iterable, Iterator
from datetime import datetime, tzinfo

import numpy as np

from stream_fim.baskets.batch import NO_TIME, Batch
from stream_fim.baskets.times import EPOCH, MILLISECOND
from stream_fim.errors import UsageError
from stream_fim.native.arrays import Ints
from stream_fim.settings.reading import ReadSettings

Bounds = tuple[int, int]
"""In milliseconds. The first is in the period, and the second is not."""
ALL_TIME: Bounds = int(NO_TIME), int(np.iinfo(np.int64).max)
"""It alone takes in records that have no time."""


class Period:
    """A filter for one pass over the input, which counts what it leaves out."""

    def __init__(self, reading: ReadSettings, zone: tzinfo) -> None:
        self.bounds = ALL_TIME
        self.left_out = 0
        self.undated = 0
        """Those among `left_out` that have no time."""
        self._has_times = False
        if reading.since or reading.until:
            since = _ms(reading.since, zone) if reading.since else ALL_TIME[0] + 1
            self.bounds = since, _ms(reading.until, zone) if reading.until else ALL_TIME[1]
        if self.bounds[0] >= self.bounds[1]:
            raise UsageError(f"since {reading.since} must be before until {reading.until}")

    def cut(
        self, records: Iterable[tuple[Batch, Ints | None]]
    ) -> Iterator[tuple[Batch, Ints | None]]:
        """Each batch, and a column beside it, without the rows outside the period."""
        for batch, column in records:
            if self.bounds == ALL_TIME or len(rows := self._rows(batch)) == len(batch):
                yield batch, column
            elif len(rows):
                yield batch.take(rows), None if column is None else column[rows]
        if self.undated and not self._has_times:
            raise UsageError(
                "since and until need times, and no basket has one; give --time-column"
            )

    def _rows(self, batch: Batch) -> Ints:
        """A record that is unreadable and has no time stays, so that it is reported."""
        times = np.full(len(batch), NO_TIME) if batch.times is None else batch.times
        is_kept, is_undated = (times >= self.bounds[0]) & (times < self.bounds[1]), times == NO_TIME
        if batch.rejections is not None:
            is_kept |= is_undated & batch.rejections.astype(bool)
        self._has_times |= not is_undated.all()
        self.left_out += int((~is_kept).sum())
        self.undated += int((~is_kept & is_undated).sum())
        return np.flatnonzero(is_kept)


def _ms(moment: datetime, zone: tzinfo) -> int:
    return (moment.replace(tzinfo=moment.tzinfo or zone) - EPOCH) // MILLISECOND
