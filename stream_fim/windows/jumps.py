"""Telling a real gap in a feed from a wrong date, by the baskets that come after the jump."""

from collections.abc import Iterable
from enum import Enum, auto
from math import inf

import msgspec

from stream_fim.baskets.batch import NO_TIME
from stream_fim.settings.stream import Shape
from stream_fim.settings.values import DAY_MS

VOTES = 10
"""A jump is decided by this margin, so this many wrong dates in a row move nothing."""
MOST_HELD = 100
"""A jump that so many records leave open is not followed."""
_SHORT_FEED = 30
"""So few records do not show what gaps are usual."""


class Verdict(Enum):
    FOLLOW = auto()
    """Time moves to the basket."""
    EARLY = auto()
    """The basket waits in its own block, and counts when time gets there."""
    REJECT = auto()


class Pace(msgspec.Struct):
    """What a clock has learned of its feed."""

    first_ms: int = NO_TIME
    records: int = 0
    """How many records have been passed on in their turn."""
    early: int = 0
    """How many baskets have been passed on ahead of time."""
    longest_gap_ms: int = 0
    usual_gap_ms: int = 0
    """The longest that was no more than a day, or that the feed has had twice."""
    is_live: bool = False
    """Whether the feed keeps up with the wall clock."""

    def follow(self, time_ms: int, jump_ms: int) -> None:
        """Note a jump. The first few teach nothing, as they may start from wrong dates."""
        if time_ms == NO_TIME:
            self.first_ms = jump_ms
        elif self.records > VOTES:
            gap = jump_ms - time_ms
            usual = gap if gap <= DAY_MS else min(gap, self.longest_gap_ms)
            self.usual_gap_ms = max(self.usual_gap_ms, usual)
            self.longest_gap_ms = max(self.longest_gap_ms, gap)
        self.records += 1

    def usual_reach_ms(self, shape: Shape) -> int:
        """The longest gap that is no surprise in this feed."""
        return 2 * max(self.usual_gap_ms, shape.slide.size)

    def span_of_trade(self, shape: Shape, time_ms: int) -> float:
        """The longest that ten baskets take at this feed's pace, with ample room to spare.

        Sorting a file gathers its wrong dates at the end, where they are many but far apart.
        """
        if self.records <= _SHORT_FEED:
            return inf
        return self.usual_reach_ms(shape) + 3 * VOTES * (time_ms - self.first_ms) / self.records


class Vote:
    """The baskets after a jump: each one bears it out, or shows that the feed is not there yet."""

    def __init__(self, shape: Shape, pace: Pace, time_ms: int, jump_ms: int) -> None:
        self._shape, self._time_ms, self._jump_ms = shape, time_ms, jump_ms
        is_usual = jump_ms - time_ms <= pace.usual_reach_ms(shape)
        self._span_of_trade = inf if is_usual else pace.span_of_trade(shape, time_ms)
        self.ayes: list[int] = []
        self.noes: list[int] = []

    def cast(self, time_ms: int) -> None:
        """A late basket, or one without a time, says nothing of where the feed is."""
        slide = self._shape.slide.size
        if time_ms != NO_TIME and time_ms >= self._time_ms - slide:
            if time_ms >= self._jump_ms - slide and 2 * time_ms > self._time_ms + self._jump_ms:
                self.ayes.append(time_ms)
            else:
                self.noes.append(time_ms)

    @property
    def is_decided(self) -> bool:
        margin = len(self.ayes) - len(self.noes)
        if margin < VOTES:
            return margin <= -VOTES
        return self.ayes[-1] - self.ayes[-VOTES] <= self._span_of_trade or margin >= MOST_HELD

    @property
    def verdict(self) -> Verdict:
        """One no is enough to hold time back: a real gap is then followed from a later basket."""
        if not self.noes:
            return Verdict.FOLLOW
        is_outvoted = len(self.noes) > len(self.ayes)
        return Verdict.REJECT if is_outvoted and self._is_far() else Verdict.EARLY

    def _is_far(self) -> bool:
        """Whether the jump is more than the disorder of the feed, or a time zone, can explain."""
        middle = sorted(self.noes)[len(self.noes) // 2]
        has_stayed = 2 * middle < self._time_ms + self._jump_ms
        distance = self._jump_ms - (self._time_ms if has_stayed else middle)
        disorder = max(DAY_MS, VOTES * (middle - min(self.noes)))
        return distance > min(disorder, self._shape.window.size)


def reach(shape: Shape, pace: Pace, time_ms: int, times: Iterable[int]) -> int:
    """How far the end of the input takes time through baskets that nothing more will bear out.

    It crosses a gap up to twice the usual one of the feed, a gap of up to a day that
    costs the window nothing, and any gap that has over ten baskets at the feed's pace, or a
    third of the feed, behind it.
    """
    window, usual = shape.window.size, pace.usual_reach_ms(shape)
    ahead = sorted(time for time in times if time > time_ms)
    span = pace.span_of_trade(shape, time_ms)
    runs = zip(ahead, ahead[VOTES:], strict=False)
    trade_ms = max((first for first, last in runs if last - first <= span), default=NO_TIME)
    for place, time in enumerate(ahead):
        before, after, gap = pace.records + place, len(ahead) - place, time - time_ms
        is_usual = gap <= usual or (before <= _SHORT_FEED and gap <= window)
        is_harmless = gap <= DAY_MS and time + shape.slide.size - pace.first_ms <= window
        are_many = time <= trade_ms or after >= (before / 2 if after > 1 else before)
        if time_ms != NO_TIME:
            if not (is_usual or is_harmless or are_many):
                break
            usual = max(usual, 2 * gap) if before <= VOTES else usual
        time_ms = time
    return time_ms
