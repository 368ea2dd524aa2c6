"""Keeping an open alert true: its figures now, and its end."""

import math

from stream_fim.alerts.course import BACK, TURNED, TURNING, course_of, ending, sales
from stream_fim.alerts.evidence import rate_score
from stream_fim.alerts.ladder import Ladder
from stream_fim.alerts.ledger import Alert, Episode, Ledger
from stream_fim.alerts.reports import Reporter, period_of, sides_of
from stream_fim.alerts.search import Shift
from stream_fim.alerts.view import View
from stream_fim.events.types import Event

_SALES_A_REVIEW = 10
_MATERIAL_SCORE, _MATERIAL_RATIO = 2.0, 1.2


def interval(shift: Shift, ladder: Ladder) -> int:
    """The blocks between two reviews: about as many as bring enough sales to change a verdict."""
    (count, *_, baskets), (earlier, *_, baseline) = shift.since, shift.before
    sold: float = max(count / baskets, earlier / baseline) * (baskets + baseline)
    return ladder.tick * math.ceil(_SALES_A_REVIEW * ladder.ticks / sold)


def reviewed(
    alert: Alert, view: View, ledger: Ledger, reporter: Reporter, least: float, is_new_day: bool
) -> Event | None:
    """The event that settles or updates the alert, if one is called for."""
    event, ladder, ticks = alert.event, view.ladder, view.ladder.ticks
    left, right = sides_of(event)
    series = view.counts(*(tuple(map(view.subjects.code, side)) for side in (left, right)))
    began = min(max(view.tick_of(alert.began), 0), ticks - 1)
    pool = view.pool(began, ledger.episodes(left + right))
    course = course_of(series, view.strata, pool, period_of(event.before))
    end, progress = ending(course, began, alert.sign, least)
    stretch = ladder.recent or max(alert.stretch // ladder.tick, 1)
    # A shift that fills three quarters of the window has become the baseline.
    is_old = began <= ticks // 4 or not course[3, -1]
    is_over = progress == BACK or (is_old and progress >= TURNING)
    start = ticks - max(stretch, ladder.period)
    # A day on which the shop was shut says nothing, so `now` has half its usual baskets at least.
    enough = course[3].searchsorted(course[3, -1] * (1 + start / ticks) / 2, "right") - 1
    start = max(min(start, int(enough)), began)
    if ladder.recent:
        start = ticks - ladder.recent
    if is_over or progress == TURNED:
        start = max(start, end) if ladder.recent else end
    if is_over or is_old:
        odd = alert.began - ticks * ladder.tick, alert.began - 1
        if is_over:
            odd = alert.began, view.block_of(end) - 1
        ledger.settled(event.id, Episode(left + right, *odd))
        return reporter.settled(event, course, began, start, end if is_over else None)
    if is_new_day or _has_moved(alert, *sales(course, start, ticks)):
        ledger.updated(alert, update := reporter.updated(event, course, began, start))
        return update
    return None


def _has_moved(alert: Alert, count: float, expected: float) -> bool:
    """Whether the figures differ materially from the last that were published."""
    told = alert.latest or alert.event
    if not told.expected or (count == 0) != (told.now.count == 0):
        return True
    now, then = count * told.expected, told.now.count * expected
    found = rate_score(count, expected, float(told.now.count), told.expected, 1.0)
    return max(now, then) >= _MATERIAL_RATIO * min(now, then) and abs(found) >= _MATERIAL_SCORE
