"""One cell's date or time of day, in the many ways that tables spell them."""

import re
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from functools import lru_cache

from dateutil import parser

from stream_fim.baskets.batch import NO_TIME
from stream_fim.baskets.times import EARLIEST_MS, MILLISECOND, time_ms

UNREADABLE = NO_TIME + 1
LOCAL = NO_TIME
"""The offset of a time that states none."""
_CLOCK = re.compile(
    r"(?<![\d:+])T?(\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[AP]\.?M\b\.?)?)"
    r" ?(Z|UTC|GMT)? ?([+-]\d\d(?::?\d\d)?)?"
)
NUMERIC_DATE = r"^\s*(\d\d?)[-/. ]+(\d\d?)[-/. ]+(\d{4}|\d\d)(?:[\sT,]|$)"
_SPREADSHEET_DAYS_AT_EPOCH = 25_569


def is_clock(text: str) -> bool:
    """Whether it is a time of day with no date, which a workbook writes with one around 1900."""
    return bool(_CLOCK.fullmatch(re.sub(r"^(1899|190[04])-\d\d-\d\d ", "", text.upper().strip())))


def has_date(text: str) -> bool:
    """Whether it has a date."""
    return not is_clock(text) and any(
        read_timestamp(text, order)[0] >= EARLIEST_MS for order in ("dmy", "mdy")
    )


def offset_of(timestamp: datetime | time) -> int:
    offset = timestamp.utcoffset()
    return LOCAL if offset is None else offset // MILLISECOND


def read_timestamp(text: str, order: str | None) -> tuple[int, int]:
    text = " ".join(text.upper().split())
    if not text or len(text) > 60:
        return UNREADABLE if text else NO_TIME, LOCAL
    if re.fullmatch(r"[2-7]\d{4}([.,]\d+)?", text):
        days = float(text.replace(",", ".")) - _SPREADSHEET_DAYS_AT_EPOCH
        return round(days * 86_400) * 1000, LOCAL
    if re.fullmatch(r"(\d{9,11}|\d{13}|\d{16}|\d{19})(\.\d+)?", text):
        epoch = time_ms(text, None)
        return epoch if isinstance(epoch, int) else UNREADABLE, 0
    if compact := re.fullmatch(r"(\d{8})[T ]?(\d\d)(\d\d)(\d\d)?(Z|[+-]\d+)?", text):
        text = "{} {}:{}:{}{}".format(*compact.groups("00")[:4], compact[5] or "")
    clock, offset = 0, LOCAL
    if found := _CLOCK.search(text):
        clock, offset = _clock(found[1], found[3] or ("Z" if found[2] else ""))
        text = f"{text[: found.start()]} {text[found.end() :]}"
    day = read_day(text.strip(" ,T"), order)
    return UNREADABLE if UNREADABLE in (day, clock) else day + clock, offset


@lru_cache(1 << 14)
def read_day(text: str, order: str | None) -> int:
    with suppress(ValueError, OverflowError):
        if numeric := re.fullmatch(NUMERIC_DATE, text):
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
        return UNREADABLE, LOCAL
    since_midnight = timedelta(0, clock.second, clock.microsecond, 0, clock.minute, clock.hour)
    return since_midnight // MILLISECOND, offset_of(clock)


def read_clock(text: str) -> tuple[int, int]:
    """
    >>> {read_clock(text)[0] for text in ("6:00 am", "06.00", "600", "060000", "6", "0.25000")}
    {21600000}
    """
    text = " ".join(text.upper().split())
    if re.fullmatch(r"0[.,](\d|\d{3,}|[6-9]\d)", text):  # a spreadsheet's fraction of a day
        return round(float(text.replace(",", ".")) * 86_400) * 1000, LOCAL
    if parts := re.fullmatch(r"(\d\d?)(?:[.H]?(\d\d))??(?:\.?(\d\d))??( ?[AP]M)?", text):
        hour, *rest = filter(None, parts.groups()[:3])
        text = ":".join([hour, *(rest or ["00"])]) + (parts[4] or "")
    if found := _CLOCK.search(text):
        return _clock(found[1], found[3] or ("Z" if found[2] else ""))
    return UNREADABLE if text else 0, LOCAL
