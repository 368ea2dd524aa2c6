"""Dates and times of day as tables spell them. Day and month are never guessed."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta, tzinfo
from functools import lru_cache

import numpy as np
import polars as pl
from dateutil import parser

from stream_fim.arrays import Ints
from stream_fim.baskets.batch import NO_TIME
from stream_fim.baskets.times import EARLIEST_MS, EPOCH, LATEST_MS, MILLISECOND, time_ms
from stream_fim.errors import UsageError
from stream_fim.files.cells import as_text, coded
from stream_fim.settings.values import DAY_MS

UNREADABLE = NO_TIME + 1
_LOCAL = NO_TIME
"""The offset of a time that states none."""
_CLOCK = re.compile(
    r"(?<![\d:+])T?(\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[AP]\.?M\b\.?)?)"
    r" ?(Z|UTC|GMT)? ?([+-]\d\d(?::?\d\d)?)?"
)
_NUMERIC_DATE = r"^\s*(\d\d?)[-/. ]+(\d\d?)[-/. ]+(\d{4}|\d\d)(?:[\sT,]|$)"
_SPREADSHEET_DAYS_AT_EPOCH = 25_569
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
            return self._placed(*self._moments(texts))[codes]
        wall, offsets = self._column(columns[0])
        if len(columns) > 1:
            codes, texts = coded(columns[1])
            clocks = np.array([_clock_cell(text) for text in texts], np.int64).reshape(-1, 2)[codes]
            is_read = np.minimum(wall, clocks[:, 0]) > UNREADABLE
            wall = np.where(wall == NO_TIME, NO_TIME, np.where(is_read, wall, UNREADABLE))
            wall[is_read] += clocks[is_read, 0] - wall[is_read] % DAY_MS
            offsets = clocks[:, 1]
        return self._placed(wall, offsets)

    def _column(self, column: pl.Series) -> tuple[Ints, Ints]:
        if column.dtype in (pl.Date, pl.Datetime):
            offset = 0 if getattr(column.dtype, "time_zone", None) else _LOCAL
            return _milliseconds(column), np.full(len(column), offset)
        codes, texts = coded(column)
        wall, offsets = self._moments(texts)
        return wall[codes], offsets[codes]

    def _moments(self, texts: pl.Series) -> tuple[Ints, Ints]:
        """What the clock showed, and its offset from UTC."""
        wall, offsets = np.full(len(texts), NO_TIME), np.full(len(texts), _LOCAL)
        for form, offset in (("%F %T%.f", _LOCAL), ("%FT%T%.f", _LOCAL), ("%FT%T%.f%#z", 0)):
            rows = np.flatnonzero(wall < EARLIEST_MS)
            parsed = texts[rows].str.to_datetime(form, time_unit="ms", strict=False, cache=False)
            wall[rows], offsets[rows] = _milliseconds(parsed), offset
        if len(rows := np.flatnonzero(wall < EARLIEST_MS)):
            self._settle(texts[rows])
            wall[rows], offsets[rows] = np.array([_moment(t, self.order) for t in texts[rows]]).T
        return wall, offsets

    def _settle(self, texts: pl.Series) -> None:
        if self._is_given or not (open_date := self._weigh(texts)) or self.order:
            return
        for column in self._search():
            self._weigh(as_text(column).unique())
            if self.order:
                return
        raise UsageError(
            f"the date {open_date} could be day first or month first, and no other date settles "
            "it; give --date-order dmy or mdy"
        )

    def _weigh(self, texts: pl.Series) -> str | None:
        """Take the order from dates that allow only one. Returns a date that allows both."""
        open_date = None
        for text in texts.str.extract(_NUMERIC_DATE, 0).drop_nulls().unique().sort():
            days = {order: _day(text.strip(" \tT,"), order) for order in ("dmy", "mdy")}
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

    def _placed(self, wall: Ints, offsets: Ints) -> Ints:
        """Times in UTC. A clock time that summer time repeats is taken as the first."""
        is_read = (wall >= EARLIEST_MS) & (wall < LATEST_MS)
        local = is_read & (offsets == _LOCAL)
        shifts = np.where(offsets == _LOCAL, 0, offsets)
        if str(self._zone) != "UTC":
            quarters, index = np.unique(wall[local] // _QUARTER_HOUR_MS, return_inverse=True)
            clocks = (EPOCH + q * _QUARTER_HOUR_MS * MILLISECOND for q in quarters.tolist())
            found = [_offset(clock.replace(tzinfo=self._zone)) for clock in clocks]
            shifts[local] = np.array(found, np.int64)[index]
        return np.where(is_read, wall - shifts, np.where(wall == NO_TIME, NO_TIME, UNREADABLE))


def is_clock(text: str) -> bool:
    """Whether it is a time of day with no date, which a workbook writes with one around 1900."""
    return bool(_CLOCK.fullmatch(re.sub(r"^(1899|190[04])-\d\d-\d\d ", "", text.upper().strip())))


def is_moment(text: str) -> bool:
    """Whether it has a date."""
    return not is_clock(text) and any(
        _moment(text, order)[0] >= EARLIEST_MS for order in ("dmy", "mdy")
    )


def _milliseconds(column: pl.Series) -> Ints:
    return column.dt.epoch("ms").fill_null(NO_TIME).to_numpy(writable=True)


def _offset(moment: datetime | time) -> int:
    offset = moment.utcoffset()
    return _LOCAL if offset is None else offset // MILLISECOND


def _moment(text: str, order: str | None) -> tuple[int, int]:
    text = " ".join(text.upper().split())
    if not text or len(text) > 60:
        return UNREADABLE if text else NO_TIME, _LOCAL
    if re.fullmatch(r"[2-7]\d{4}([.,]\d+)?", text):
        days = float(text.replace(",", ".")) - _SPREADSHEET_DAYS_AT_EPOCH
        return round(days * 86_400) * 1000, _LOCAL
    if re.fullmatch(r"(\d{9,11}|\d{13})(\.\d+)?", text):
        epoch = time_ms(text, None)
        return epoch if isinstance(epoch, int) else UNREADABLE, 0
    if compact := re.fullmatch(r"(\d{8})[T ]?(\d\d)(\d\d)(\d\d)?(Z|[+-]\d+)?", text):
        text = "{} {}:{}:{}{}".format(*compact.groups("00")[:4], compact[5] or "")
    clock, offset = 0, _LOCAL
    if found := _CLOCK.search(text):
        clock, offset = _clock(found[1], found[3] or ("Z" if found[2] else ""))
        text = f"{text[: found.start()]} {text[found.end() :]}"
    day = _day(text.strip(" ,T"), order)
    return UNREADABLE if UNREADABLE in (day, clock) else day + clock, offset


@lru_cache(1 << 14)
def _day(text: str, order: str | None) -> int:
    with suppress(ValueError, OverflowError):
        if numeric := re.fullmatch(_NUMERIC_DATE, text):
            form = " ".join(f"%{part}" for part in order or "dmy")
            form = form if len(numeric[3]) == 2 else form.replace("y", "Y")
            day = datetime.strptime(" ".join(numeric.groups()), form)
        elif re.fullmatch(r"\d{4}([-/. ]+\d\d?){2}\.?|\d{8}|[^:]*[A-Z]{3}[^:]*", text):
            # dateutil fills in what is missing, so a whole date is one that needs no filling.
            fillers = (datetime(2000, 1, 1), datetime(2004, 3, 3))
            (day,) = {parser.parse(text, default=filler, ignoretz=True) for filler in fillers}
        else:
            return UNREADABLE
        return (day.date() - date(1970, 1, 1)) // MILLISECOND
    return UNREADABLE


@lru_cache(1 << 17)
def _clock(text: str, offset: str) -> tuple[int, int]:
    try:
        if "M" in text:
            text = parser.parse(text.replace(".M", "M").rstrip(".")).time().isoformat()
        clock = time.fromisoformat((text if text[2] == ":" else f"0{text}") + offset)
    except (ValueError, OverflowError):
        return UNREADABLE, _LOCAL
    since_midnight = timedelta(0, clock.second, clock.microsecond, 0, clock.minute, clock.hour)
    return since_midnight // MILLISECOND, _offset(clock)


def _clock_cell(text: str) -> tuple[int, int]:
    """
    >>> {_clock_cell(text)[0] for text in ("6:00 am", "06.00", "600", "060000", "6", "0.25000")}
    {21600000}
    """
    text = " ".join(text.upper().split())
    if re.fullmatch(r"0[.,](\d|\d{3,}|[6-9]\d)", text):  # a spreadsheet's fraction of a day
        return round(float(text.replace(",", ".")) * 86_400) * 1000, _LOCAL
    if parts := re.fullmatch(r"(\d\d?)(?:[.H]?(\d\d))??(?:\.?(\d\d))??( ?[AP]M)?", text):
        hour, *rest = filter(None, parts.groups()[:3])
        text = ":".join([hour, *(rest or ["00"])]) + (parts[4] or "")
    if found := _CLOCK.search(text):
        return _clock(found[1], found[3] or ("Z" if found[2] else ""))
    return UNREADABLE if text else 0, _LOCAL
