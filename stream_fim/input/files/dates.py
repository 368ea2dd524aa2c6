"""A table's time columns, as milliseconds in UTC. Day and month are never guessed."""

from collections.abc import Callable, Iterable, Sequence
from datetime import tzinfo

import numpy as np
import polars as pl

from stream_fim.baskets.batch import NO_TIME
from stream_fim.baskets.times import EARLIEST_MS, EPOCH, LATEST_MS, MILLISECOND
from stream_fim.errors import UsageError
from stream_fim.input.files.cells import as_text, coded
from stream_fim.input.schema.timestamps import (
    LOCAL,
    NUMERIC_DATE,
    UNREADABLE,
    offset_of,
    read_clock,
    read_day,
    read_timestamp,
)
from stream_fim.native.arrays import Ints
from stream_fim.settings.values import DAY_MS

_QUARTER_HOUR_MS = 900_000


class Dates:
    """Reads the time columns of one feed, whose dates all have day and month in one order.

    `search` gives the feed's date columns from its start, for when those at hand leave that open.
    """

    def __init__(
        self, zone: tzinfo, order: str | None, search: Callable[[], Iterable[pl.Series]]
    ) -> None:
        self.order = order
        self._zone, self._search, self._is_given = zone, search, order is not None

    def read(self, columns: Sequence[pl.Series]) -> Ints:
        """Milliseconds from a date, or a date and a time of day; `NO_TIME` or `UNREADABLE`."""
        if len(columns) > 2:
            parts = pl.concat_str([pl.lit(as_text(part)) for part in columns[:3]], separator="-")
            columns = [pl.select(parts).to_series(), *columns[3:]]
        if len(columns) == 1 and not columns[0].dtype.is_temporal():
            codes, texts = coded(columns[0])
            return self._in_utc(*self._timestamps(texts))[codes]
        wall, offsets = self._column(columns[0])
        if len(columns) > 1:
            codes, texts = coded(columns[1])
            clocks = np.array([read_clock(text) for text in texts], np.int64).reshape(-1, 2)[codes]
            is_read = np.minimum(wall, clocks[:, 0]) > UNREADABLE
            wall = np.where(wall == NO_TIME, NO_TIME, np.where(is_read, wall, UNREADABLE))
            wall[is_read] += clocks[is_read, 0] - wall[is_read] % DAY_MS
            offsets = clocks[:, 1]
        return self._in_utc(wall, offsets)

    def _column(self, column: pl.Series) -> tuple[Ints, Ints]:
        if column.dtype in (pl.Date, pl.Datetime):
            offset = 0 if getattr(column.dtype, "time_zone", None) else LOCAL
            return _milliseconds(column), np.full(len(column), offset)
        codes, texts = coded(column)
        wall, offsets = self._timestamps(texts)
        return wall[codes], offsets[codes]

    def _timestamps(self, texts: pl.Series) -> tuple[Ints, Ints]:
        """What the clock showed, and its offset from UTC."""
        wall, offsets = np.full(len(texts), NO_TIME), np.full(len(texts), LOCAL)
        for form, offset in (("%F %T%.f", LOCAL), ("%FT%T%.f", LOCAL), ("%FT%T%.f%#z", 0)):
            rows = np.flatnonzero(wall < EARLIEST_MS)
            parsed = texts[rows].str.to_datetime(form, time_unit="ms", strict=False, cache=False)
            wall[rows], offsets[rows] = _milliseconds(parsed), offset
        if len(rows := np.flatnonzero(wall < EARLIEST_MS)):
            self._settle(texts[rows])
            timestamps = [read_timestamp(text, self.order) for text in texts[rows]]
            wall[rows], offsets[rows] = np.array(timestamps).T
        return wall, offsets

    def _settle(self, texts: pl.Series) -> None:
        if self._is_given or not (open_date := self._infer_order(texts)) or self.order:
            return
        for column in self._search():
            self._infer_order(as_text(column).unique())
            if self.order:
                return
        raise UsageError(
            f"the date {open_date} could be day first or month first, and no other date settles "
            "it; give --date-order dmy or mdy"
        )

    def _infer_order(self, texts: pl.Series) -> str | None:
        """Take the order from dates that allow only one. Returns a date that allows both."""
        open_date = None
        for text in texts.str.extract(NUMERIC_DATE, 0).drop_nulls().unique().sort():
            days = {order: read_day(text.strip(" \tT,"), order) for order in ("dmy", "mdy")}
            orders = [order for order, day in days.items() if day != UNREADABLE]
            if len(orders) == 2 and days["dmy"] != days["mdy"]:
                open_date = open_date or text.strip(" \tT,")
            elif len(orders) == 1 and self.order not in (None, orders[0]):
                raise UsageError(
                    f"some dates are day first and some month first, such as {text.strip()}; "
                    "give --date-order dmy or mdy, and those that do not fit are rejected"
                )
            elif len(orders) == 1:
                self.order = orders[0]
        return open_date

    def _in_utc(self, wall: Ints, offsets: Ints) -> Ints:
        """Times in UTC. A clock time that summer time repeats is taken as the first."""
        is_read = (wall >= EARLIEST_MS) & (wall < LATEST_MS)
        local = is_read & (offsets == LOCAL)
        shifts = np.where(offsets == LOCAL, 0, offsets)
        if str(self._zone) != "UTC":
            quarters, index = np.unique(wall[local] // _QUARTER_HOUR_MS, return_inverse=True)
            clocks = (EPOCH + q * _QUARTER_HOUR_MS * MILLISECOND for q in quarters.tolist())
            found = [offset_of(clock.replace(tzinfo=self._zone)) for clock in clocks]
            shifts[local] = np.array(found, np.int64)[index]
        return np.where(is_read, wall - shifts, np.where(wall == NO_TIME, NO_TIME, UNREADABLE))


def _milliseconds(column: pl.Series) -> Ints:
    return column.dt.epoch("ms").fill_null(NO_TIME).to_numpy(writable=True)
