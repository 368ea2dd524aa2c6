"""Keeping open alerts true: their figures now, and their ends."""

import math
from typing import Any

import numpy as np

from stream_fim.alerts.course import (
    BACK,
    TURNED,
    TURNING,
    edge_at,
    ending,
    gather,
    new_courses,
    sales,
)
from stream_fim.alerts.evidence import rate_score
from stream_fim.alerts.figures import Figures, set_figures
from stream_fim.alerts.ledger import Ledger
from stream_fim.alerts.reports import Reporter
from stream_fim.alerts.rhythm import fit
from stream_fim.alerts.view import NEVER, Frame, View, exclude
from stream_fim.events.stamp import Stamp
from stream_fim.events.types import Event
from stream_fim.native.arrays import Floats, Ints, Records
from stream_fim.native.jit import kernel, step

_UPDATED, _REVERTED, _NEW_NORMAL = range(3)
_VERDICT = np.dtype(
    [("alert", np.int64), ("outcome", np.int64), ("end", np.int64), ("ratio", np.float64)]
)
"""An alert's place, and what to send. One that has reverted has the tick at which it did, and
its ratio to the usual until then."""
_MATERIAL_SCORE, _MATERIAL_RATIO = 2.0, 1.2


def reviewed(
    view: View, ledger: Ledger, stamp: Stamp, least: float, due: Ints, is_new_day: bool
) -> list[Event]:
    """The events that update or settle the alerts at those places, where one is called for."""
    ladder, verdicts = view.ladder, np.empty(len(due), _VERDICT)
    figures = Figures.with_room(len(due), ladder.ticks)
    alerts = view.frame(ledger.episodes), ledger.table, ledger.patterns, due
    if not (size := _review(*alerts, least, is_new_day, verdicts, figures)):
        return []
    patterns = ledger.patterns.take(verdicts["alert"][:size], axis=0)
    reporter, ends = Reporter(view, stamp, figures, patterns), []
    events: list[Event] = []
    for row, (place, outcome, end, ratio) in enumerate(verdicts[:size].tolist()):
        alert = ledger.open[place]
        if outcome == _UPDATED:
            events.append(update := reporter.updated(row, alert.event))
            ledger.updated(alert, update)
        elif outcome == _NEW_NORMAL:
            events.append(reporter.settled(row, alert.event, None, ratio))
            ends.append((place, alert.began - ladder.ticks * ladder.tick, alert.began - 1))
        else:
            events.append(reporter.settled(row, alert.event, end, ratio))
            ends.append((place, alert.began, view.block_of(end) - 1))
    if ends:
        ledger.settled(ends)
    return events


@kernel
def due_alerts(alerts: Records, last: int, newest: int, is_new_day: bool) -> Ints:
    """The places of those whose interval has come to an end since block `last`."""
    due, size = np.empty(len(alerts), np.int64), 0
    for place in range(len(alerts)):
        interval, due[size] = alerts[place].interval, place
        size += is_new_day or (newest + 1) // interval != (last + 1) // interval
    return due[:size]


@kernel
def _review(
    frame: Frame, alerts: Records, patterns: Ints, due: Ints, least: float, is_new_day: bool,
    verdicts: Records, figures: Figures,
) -> int:  # fmt: skip
    """Set a verdict and figures for each alert that calls for an event. Returns how many do."""
    ticks, recent, size = len(frame.rows), frame.recent, 0
    courses, clean = new_courses(frame.by_tick, frame.rows), np.empty(ticks, np.bool_)
    for place in due:
        alert, columns = alerts[place], patterns[place]
        before = alert.count, alert.left, alert.right, alert.baskets
        began = min(max(alert.began // frame.tick - frame.first, 0), ticks - 1)
        course, pool = courses[1 if columns[2] else 0], clean[:began]
        parts = gather(course, frame, columns)
        for tick in range(began):
            pool[tick] = True
        keys = alert.key, alert.other_key, alert.key ^ alert.other_key
        for part in range(parts):
            exclude(pool, frame.episodes, keys[part], NEVER, frame.first, frame.tick)
        fit(course, parts, frame.strata, pool, before)
        end, progress = ending(course, began, alert.sign, least)
        # A shift that fills three quarters of the window has become the baseline.
        is_old = began <= ticks // 4 or not course[3, -1]
        is_over = progress == BACK or (is_old and progress >= TURNING)
        start = ticks - recent if recent else max(_latest(course, frame, alert.stretch), began)
        if is_over or progress == TURNED:
            start = max(start, end) if recent else end
        count, expected = sales(course, start, ticks)
        if is_over or is_old or is_new_day or _has_moved(alert, count, expected):
            end = end if is_over else ticks
            set_figures(figures, size, course, frame, before, start, began, end, 1.0)
            alert.told, alert.expected = count, figures.rows[size].expected
            verdict, size = verdicts[size], size + 1
            verdict.outcome = _REVERTED if is_over else _NEW_NORMAL if is_old else _UPDATED
            count, expected = sales(course, began, end)
            verdict.alert, verdict.end = place, end
            verdict.ratio = count / expected if expected else math.nan
    return size


@step
def _latest(course: Floats, frame: Frame, stretch: int) -> int:
    """Where the latest period starts, or the latest `stretch` of blocks if that is longer."""
    ticks = len(frame.rows)
    start = ticks - max(stretch // frame.tick, frame.period)
    # A day on which the shop was shut says nothing, so it has half its usual baskets at least.
    enough = math.floor(course[3, -1] * (1 + start / ticks) / 2)
    return min(start, edge_at(course, enough + 1.0) - 1)


@step
def _has_moved(alert: Any, count: float, expected: float) -> bool:
    """Whether the figures differ materially from the last that were published."""
    if not alert.expected or (count == 0) != (alert.told == 0):
        return True
    now, then = count * alert.expected, alert.told * expected
    if max(now, then) < _MATERIAL_RATIO * min(now, then):
        return False
    return abs(rate_score(count, expected, alert.told, alert.expected, 1.0)) >= _MATERIAL_SCORE
