"""The times of messages: ISO 8601, or an epoch in seconds, or in milli-, micro- or nanoseconds."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, tzinfo
from operator import attrgetter
from typing import Any

import numpy as np

from stream_fim.baskets.batch import NO_TIME, Rejection
from stream_fim.native.arrays import Ints

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MILLISECOND = timedelta(milliseconds=1)
BAD_TIME = Rejection("bad_time", "its time is not ISO 8601, nor an epoch")
NO_ZONE = Rejection(
    "no_timezone", "its time has no offset; say where the tills are with --timezone"
)

# As seconds this is the year 5138, and as milliseconds 1973.
_SECONDS_BELOW = 10**11
_FINER_UNITS = (10**3, 10**6)
# Whole numbers in this range are dates, not seconds of the summer of 1970.
_FIRST_DAY, _LAST_DAY = 19000101, 20991231
# Times beyond these are placeholders or slips, and a window around them may leave the calendar.
EARLIEST_MS, LATEST_MS = (
    (datetime(year, 1, 1, tzinfo=UTC) - EPOCH) // MILLISECOND for year in (1800, 9000)
)


def time_ms(value: Any, timezone: tzinfo | None) -> int | Rejection:
    """
    >>> time_ms("1970-01-02T01:00+01:00", None), time_ms(86_400, None), time_ms(" ", None) < 0
    (86400000, 86400000, True)
    >>> times_ms([19700102], UTC)[0].tolist()
    [86400000]
    """
    if type(value) is int and _FIRST_DAY <= value <= _LAST_DAY:
        value = str(value)
    try:
        if isinstance(value, str):
            text = value.strip().upper()
            if not text:
                return NO_TIME
            is_number = text.replace(".", "", 1).isdecimal() and len(text) != len("YYYYMMDD")
            value = float(text) if is_number else datetime.fromisoformat(text)
        elif isinstance(value, np.datetime64):
            value = value.astype("datetime64[ms]").item()
        if value is None or value != value:  # pandas writes a missing time as NaN or NaT
            return NO_TIME
        if isinstance(value, date):
            moment = value if isinstance(value, datetime) else datetime(*value.timetuple()[:3])
            if moment.tzinfo is None and timezone is None:
                return NO_ZONE
            time = (moment.replace(tzinfo=moment.tzinfo or timezone) - EPOCH) // MILLISECOND
        elif isinstance(value, bool):
            return BAD_TIME
        else:
            time = round(value * 1000 if abs(value) < _SECONDS_BELOW else value)
            time //= next((unit for unit in _FINER_UNITS if _is_recent(time // unit)), 1)
    except (ValueError, TypeError, OverflowError):
        return BAD_TIME
    return time if EARLIEST_MS <= time < LATEST_MS else BAD_TIME


def times_ms(values: Sequence[Any], timezone: tzinfo | None) -> tuple[Ints, dict[int, Rejection]]:
    """`time_ms` of each value, and the rows where that is a rejection."""
    with suppress(ValueError, TypeError, OverflowError):
        times = _all_alike(values)
        if times.min() >= EARLIEST_MS and times.max() < LATEST_MS:
            return times, {}
    read = [time_ms(value, timezone) for value in values]
    rejections = {row: time for row, time in enumerate(read) if isinstance(time, Rejection)}
    return np.array(
        [NO_TIME if isinstance(t, Rejection) else t for t in read], np.int64
    ), rejections


def _is_recent(time_ms: Any) -> Any:
    """From 1980 to 2100. A thousand times that is no time at all, so it is in a finer unit."""
    return (time_ms >= 315 * 10**9) & (time_ms < 4102 * 10**9)


def _all_alike(values: Sequence[Any]) -> Ints:
    """The quick way, which fails unless all are whole numbers or all are ISO with an offset."""
    if set(map(type, values)) == {int}:
        numbers = np.array(values, np.int64)
        if _is_recent(numbers.min().item()) and _is_recent(numbers.max().item()):
            return numbers
        if ((numbers >= _FIRST_DAY) & (numbers <= _LAST_DAY)).any():
            raise ValueError
        for unit in _FINER_UNITS:
            if _is_recent(numbers // unit).all():
                return numbers // unit
        is_seconds = (numbers > -_SECONDS_BELOW) & (numbers < _SECONDS_BELOW)
        return np.where(is_seconds, numbers * 1000, numbers)
    moments = list(map(datetime.fromisoformat, values))
    if not all(map(attrgetter("tzinfo"), moments)):
        raise ValueError
    seconds = np.fromiter(map(datetime.timestamp, moments), np.float64, len(moments))
    return np.rint(seconds * 1e6).astype(np.int64) // 1000
