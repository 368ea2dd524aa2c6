"""Which suspects have really shifted, and which open alerts have come to an end."""

import math
from collections.abc import Iterator
from itertools import chain

import numpy as np

from stream_fim.alerts.evidence import (
    Bar,
    Period,
    beside_swings,
    is_product,
    mover,
    p_value,
    ratio_of,
    score,
    shift_score,
)
from stream_fim.alerts.history import History, total
from stream_fim.alerts.ledger import Alert, Ledger
from stream_fim.alerts.patterns import Shift, splits
from stream_fim.alerts.reports import period_of
from stream_fim.alerts.screen import Bars
from stream_fim.events.types import Items
from stream_fim.native.arrays import Floats
from stream_fim.native.jit import kernel, step

_STILL_SHIFTED_SCORE = 1.5
_TURNED_BACK_SCORE = 2.5


def confirmed(
    history: History, ledger: Ledger, suspects: dict[Items, float], bars: Bars, rate: float
) -> list[Shift]:
    """The suspects, given with their shares of the `rate`, that may yet be discoveries.

    A suspect scores as the weakest of its comparisons, so it must pass them all: with the whole
    baseline, with what matches the recent stretch, and with that outside its own episodes.
    """

    def passes(found: float, share: float) -> bool:
        return found != 0 and p_value(found) <= rate * share * len(suspects)

    def examined(items: Items, share: float) -> Shift | None:
        pool, shifts = ledger.normal_blocks(history, items), []
        for pattern in split[items]:
            series = all_series[places[pattern]]
            (now, normal), before = history.compared(series, pool), total(series, history.baseline)
            moved = () if pattern.is_product else ((), *pattern)[mover(now, before)]
            common, least = bars[len(items) > 1]
            if moved:  # It follows from one side's sales, so it is news only if they would be.
                least = max(least, bars[0].least_ratio)
            found = _weakest_score(matched[places[pattern]], now, before, normal, common, least)
            if not passes(found, share):
                return None
            dispersion, stretches = history.dispersion(series, pool)
            found = beside_swings(found, ratio_of(now, before), dispersion, stretches)
            shifts.append(Shift(pattern, series, pool, moved, found, dispersion, share))
        weakest = min(shifts, key=lambda shift: abs(shift.score))
        agree = len({shift.sign for shift in shifts}) == 1
        return weakest if agree and passes(weakest.score, share) else None

    # Rhythm is what dismisses most suspects, so that comparison is made for all at once.
    split = {items: splits(items) for items in suspects}
    patterns = list(chain.from_iterable(split.values()))
    places = dict(zip(patterns, range(len(patterns)), strict=True))
    all_series = history.series([pattern.counted for pattern in patterns])
    matched = _shift_scores(*history.periods(all_series), bars).tolist()
    left = [
        items
        for items, share in suspects.items()
        if passes(matched[places[split[items][0]]], share)
    ]
    shifts = filter(None, (examined(items, suspects[items]) for items in left))
    return sorted(shifts, key=lambda shift: (-abs(shift.score), shift.pattern))


def ended(
    history: History, ledger: Ledger, alerts: list[Alert], least_ratio: float, oldest: int
) -> Iterator[tuple[Alert, str]]:
    """The alerts that are over, and their outcomes. One that began by block `oldest` is.

    To revert, a level must both be clearly back from where it was at the alert and look normal.
    Between those two, the alert stays open, and so it does not flap.
    """
    all_series = history.series([alert.pattern.counted for alert in alerts])
    recent, _ = history.periods(all_series)
    alerted = np.array([alert.level for alert in alerts])
    scores = _scores(recent, alerted).tolist()
    for alert, series, since in zip(alerts, all_series, scores, strict=True):
        turned_back = -alert.sign * since >= _TURNED_BACK_SCORE
        if not turned_back and alert.began > oldest:
            continue
        pool = ledger.normal_blocks(history, alert.pattern.items) & (history.blocks < alert.began)
        now, normal = history.compared(series, pool)
        normal = normal if normal[3] else period_of(alert.event.before)
        ratio, margin = ratio_of(now, normal), math.sqrt(least_ratio)
        near = ratio < margin if alert.sign > 0 else ratio * margin > 1
        unclear = alert.sign * score(now, normal, 1.0) < _STILL_SHIFTED_SCORE
        if near or (turned_back and unclear):
            yield alert, "reverted"
        elif alert.began <= oldest:
            yield alert, "new_normal"


@step
def _weakest_score(
    matched: float, now: Period, before: Period, normal: Period, common: float, least_ratio: float
) -> float:
    """0 unless the three comparisons agree on the direction."""
    bar = Bar(common, least_ratio)  # made here, as a named tuple is slow to pass
    scores = matched, shift_score(now, before, bar), shift_score(now, normal, bar)
    return max(min(scores), 0.0) + min(max(scores), 0.0)


@kernel
def _scores(now: Floats, before: Floats) -> Floats:
    return np.array([score(now[row], before[row], 1.0) for row in range(len(now))])


@kernel
def _shift_scores(now: Floats, before: Floats, bars: Bars) -> Floats:
    scores = np.empty(len(now))
    for row in range(len(now)):
        bar = bars[0] if is_product(now[row], before[row]) else bars[1]
        scores[row] = shift_score(now[row], before[row], bar)
    return scores
