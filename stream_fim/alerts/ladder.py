"""Which stretches are tested, and when.

Alerts count in *ticks*. A tick is one block, or several where the window has very many. Each
stretch ends now, and their lengths make a ladder. For 28 days of hourly blocks::

    hours   1  3  6  12  24      at every look
    days    2  4  7  10  14      at the first look of each period (a day)
"""

from functools import cache
from itertools import count, takewhile
from math import ceil
from typing import NamedTuple

import numpy as np

from stream_fim.native.arrays import Floats, Ints
from stream_fim.settings.stream import Shape
from stream_fim.settings.values import DAY_MS

_MOST_TICKS = 1024
_PERIODS = {True: 28, False: 12}
_LOOKS = {True: 24, False: 4}
"""Periods to a window, and looks to a period, by whether the window is timed.
A count window has no clock to keep up with."""
_LONG_STRETCHES = (1, 2, 4, 7, 10, 14, 21, 28)
"""In periods. Whole weeks are among them, since offers run by the week."""
_LOOKS_A_STRETCH = 3
"""Further looks within the length of a stretch overlap so much that they add little risk."""


class Ladder(NamedTuple):
    tick: int
    """In blocks. All the other lengths are in ticks."""
    ticks: int
    """How many the window can touch."""
    every: int
    """Between two looks."""
    period: int
    census: int
    """Between two counts of all pairs, each of which reads the whole window."""
    day: int
    """The longest wait between two updates of an open alert. A count window has four."""
    recent: int
    """The only stretch that is tested, or 0 if the user has named none."""
    lengths: Ints
    """Ascending."""
    shares: Floats
    """For each length, the part of the error rate that one look gets.
    Over the longest stretch, those of the looks that count add up to 1."""
    tested: tuple[Ints, Ints]
    """The lengths that most looks test, and those that the first of each period does."""


@cache
def ladder_of(shape: Shape, is_recent_given: bool) -> Ladder:
    """
    >>> from stream_fim.settings.stream import StreamSettings
    >>> ladder_of(StreamSettings().shape(has_times=True), False).lengths.tolist()
    [1, 3, 6, 12, 24, 48, 96, 168, 240, 336]
    """
    day = max(DAY_MS // shape.slide.size, 1) if shape.timed else shape.blocks
    is_daily = shape.timed and 2 * day < shape.blocks <= 2 * _PERIODS[True] * day
    tick = ceil(shape.blocks / _MOST_TICKS)
    if is_recent_given or shape.timed:  # Ticks must fill that stretch, or a day, exactly.
        unit = shape.recent if is_recent_given else day
        tick = next(n for n in range(min(2 * tick - 1, unit), 0, -1) if unit % n == 0)
    whole, day = shape.blocks // tick, max(day // tick, 1)
    period = day if is_daily else max(whole // _PERIODS[shape.timed], 1)
    period -= period % day if period > day else 0
    short = takewhile(bool, (period >> halvings for halvings in count(1)))
    rungs = {*short, *(period * periods for periods in _LONG_STRETCHES), whole // 2}
    lengths = np.array(sorted(n for n in rungs if 0 < n <= whole // 2), np.int64)
    recent = shape.recent // tick if is_recent_given else 0
    every = max((recent or period) // _LOOKS[shape.timed], 1)
    if recent:
        shares = np.array([max(every / recent, 1 / _LOOKS_A_STRETCH)])
    else:
        apart = np.maximum(lengths / _LOOKS_A_STRETCH, np.where(lengths > period, period, every))
        shares = apart / (len(lengths) * (whole // 2))
    census = period if shape.timed else 3 * period
    day = day if shape.timed else max(whole // 4, 1)
    ticks = ceil((shape.blocks - 1) / tick) + 1
    tested = (np.array([recent]),) * 2 if recent else (lengths[lengths <= period], lengths)
    return Ladder(tick, ticks, every, period, census, day, recent, lengths, shares, tested)
