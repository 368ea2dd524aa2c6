"""The last tests: a suspect must stand out from the time outside its episodes, and its swings."""

import math
from typing import Any, NamedTuple

import numpy as np

from stream_fim.alerts.course import (
    compared,
    dispersion,
    edge_at,
    gather,
    new_courses,
    onset,
    period_in,
    score_by_parts,
)
from stream_fim.alerts.evidence import beside_swings, p_value, ratio_of
from stream_fim.alerts.figures import Figures, set_figures
from stream_fim.alerts.rhythm import fit
from stream_fim.alerts.shifts import matched_score, weakest
from stream_fim.alerts.view import NEVER, Frame, exclude
from stream_fim.events.types import Items
from stream_fim.native.arrays import Flags, Floats, Ints, Records
from stream_fim.native.jit import kernel, step

_SALES_A_REVIEW = 10


class Shift(NamedTuple):
    items: Items
    """The rarer of a pair is first, as that rule has the higher confidence."""
    place: int
    """Of its figures."""
    column: int
    left_column: int
    right_column: int
    code: int
    other: int
    """These five are its pattern."""
    sign: int
    began: int
    earliest: int
    latest: int
    """With `earliest`, the ticks at which it may well have begun."""
    interval: int
    """The blocks between two reviews: about as many as bring enough sales to change a verdict."""
    both: int
    left: int
    right: int
    baskets: int
    """These four are the baseline's."""
    score: float
    swings: float
    """Its variance over chance's."""
    ratio: float
    """Since it began, over before."""
    gain: float
    """The same for its share of baskets, with half a sale added so that neither share is 0."""

    @property
    def pattern(self) -> tuple[int, ...]:
        return self[2:7]

    def distance(self, tick: int) -> int:
        """From that tick to the nearest of its likely onsets."""
        return max(self.earliest - tick, tick - self.latest, 0)


SHIFT = np.dtype(list(Shift.__annotations__.items())[1:])


@kernel
def confirm(
    frame: Frame, patterns: Ints, keys: Ints, scores: Floats, leasts: Floats,
    lengths: Ints, bars: Floats, shifts: Records, figures: Figures,
) -> int:  # fmt: skip
    """Try each suspect's stretches, clearest first. Returns how many shifts it has set.

    A suspect's `keys` are those of its two codes, and then of the categories above them.
    """
    ticks, size = len(frame.rows), 0
    courses = new_courses(frame.by_tick, frame.rows)
    clean, swung = np.empty(ticks, np.bool_), np.empty(ticks, np.bool_)
    for place in range(len(patterns)):
        pattern, own_scores = patterns[place], scores[place]
        kind = 1 if pattern[2] else 0
        episodes, earliest = _outside(clean, frame, keys[place], NEVER)
        # A product that always swings would otherwise lose the very ticks that show it.
        _outside(swung, frame, keys[place], NEVER if episodes < 2 else frame.first * frame.tick)
        course, parts = courses[kind], 0
        for _ in lengths:
            stretch = _clearest(own_scores)
            score, own_scores[stretch] = own_scores[stretch], 0
            start = ticks - lengths[stretch]
            if not score or start < earliest:
                continue  # Those before `earliest` have had their alert.
            parts = parts or _gather_in_order(course, frame, pattern, keys[place])
            bar = bars[stretch] * course[0, -1]
            now, usual = compared(course, frame.strata, clean[:start])
            score = weakest(score, matched_score(now, usual, leasts[stretch, kind]))
            if not score or p_value(score) > bar:
                continue
            fit(course, parts, frame.strata, swung[:start], usual)
            if kind:
                score = weakest(score, score_by_parts(course, start, usual))
            apart = frame.period if frame.strata.shape[1] > 2 else min(frame.period, ticks - start)
            swings, stretches = dispersion(course, swung[:start], apart, not episodes)
            score = beside_swings(score, ratio_of(now, usual), swings, stretches)
            if not score or p_value(score) > bar:
                continue
            # The shift may be older than the stretch, but leaves half of the baskets as a baseline.
            middle = edge_at(course, course[3, -1] / 2)
            first = min(max(2 * start - ticks, middle, earliest), start)
            fit(course, parts, frame.strata, clean[:first], usual)
            shift, sign = shifts[size], 1 if score > 0 else -1
            began, shift.earliest, shift.latest = onset(course, first, sign)
            shift.place, shift.sign, shift.began = size, sign, began
            shift.column, shift.left_column, shift.right_column = pattern[0], pattern[1], pattern[2]
            shift.code, shift.other = pattern[3], pattern[4]
            shift.score, shift.swings = score, swings
            fit(course, parts, frame.strata, clean[:began], period_in(course, 0, began))
            _describe(shift, course, frame, figures)
            size += 1
            break
    return size


@step
def _outside(pool: Flags, frame: Frame, keys: Ints, before: int) -> tuple[int, int]:
    """Flag the ticks outside the episodes of a pattern, its sides and their categories.

    Returns how many episodes told of the pattern itself, and the tick that follows the last.
    """
    for tick in range(len(pool)):
        pool[tick] = True
    own = earliest = 0
    for place in range(len(keys) + 1 if keys[1] else len(keys)):
        key = keys[place] if place < len(keys) else keys[0] ^ keys[1]
        if key:
            found, after = exclude(pool, frame.episodes, key, before, frame.first, frame.tick)
            if place == len(keys) or not keys[1]:
                own, earliest = own + found, max(earliest, after)
    return own, earliest


@step
def _clearest(scores: Floats) -> int:
    best = 0
    for place in range(len(scores)):
        best = place if abs(scores[place]) > abs(scores[best]) else best
    return best


@step
def _gather_in_order(course: Floats, frame: Frame, pattern: Ints, keys: Ints) -> int:
    """Put the rarer of a pair first. Keys break a tie, since codes depend on what came before."""
    parts = gather(course, frame, pattern)
    lead = course[1, -1] - course[2, -1]
    if pattern[2] and (lead > 0 or (lead == 0 and keys[0] > keys[1])):
        pattern[1], pattern[2] = pattern[2], pattern[1]
        pattern[3], pattern[4] = pattern[4], pattern[3]
        for edge in range(course.shape[1]):
            course[1, edge], course[2, edge] = course[2, edge], course[1, edge]
    return parts


@step
def _describe(shift: Any, course: Floats, frame: Frame, figures: Figures) -> None:
    ticks, began = len(frame.rows), shift.began
    since, before = period_in(course, began, ticks), period_in(course, 0, began)
    shift.ratio = ratio_of(since, before)
    shift.gain = (since[0] + 0.5) / (before[0] * since[3] / before[3] + 0.5)
    sold = max(since[0] / since[3], before[0] / before[3]) * course[3, -1]
    shift.interval = frame.tick * math.ceil(_SALES_A_REVIEW * ticks / sold)
    start = ticks - frame.recent if frame.recent else began
    shift.both, shift.left, shift.right, shift.baskets = before = period_in(course, 0, start)
    set_figures(figures, shift.place, course, frame, before, start, began, ticks, shift.swings)
    figures.rows[shift.place].p_value = p_value(shift.score)
