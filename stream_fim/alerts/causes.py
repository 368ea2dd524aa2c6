"""One cause, one incident: which shifts are echoes of others, and which belong together.

Shifts that began at about the same time belong together if they share a product or a category, if
their products sell in the same baskets, or if they are part of a wave that moves the whole shop.
"""

import math
from collections.abc import Iterable

import msgspec
import numpy as np

from stream_fim.alerts.evidence import Period, count_score, ratio_of, score
from stream_fim.alerts.ledger import Alert, Ledger
from stream_fim.alerts.search import Shift
from stream_fim.alerts.shifts import compared
from stream_fim.alerts.view import View
from stream_fim.native.arrays import Ints

_OWN_SCORE, _OWN_PART = 3.5, 0.75
_MOST_RIVALS = 8
_PARTNER_BASKETS, _PARTNER_SHARE, _PARTNER_LIFT, _PARTNER_SCORE = 4, 0.25, 2, 3
_WAVE_SCORE, _WAVE_RATIO = 2.5, 1.25
_WAVE_PRODUCTS, _WAVE_TIMES = 12, 3
"""A wave moves this many products at least, and this many times as many as move at other times."""
_STOPPED = 0.1
_WAVE_PERIODS = 3
"""How long a wave can take to reach all its products."""


class Wave(msgspec.Struct, array_like=True):
    """An incident that moves products all over the shop, such as a holiday."""

    incident: str
    began: int
    """A block."""
    signs: list[int]


class Causes:
    """Places the new shifts of one look, in turn, among the open alerts."""

    def __init__(self, view: View, ledger: Ledger, wave: Wave | None) -> None:
        self.wave = wave
        """The latest."""
        self._view = view
        self._ledger = ledger
        self._waves: dict[tuple[int, int], bool] = {}

    def is_echo(self, shift: Shift) -> bool:
        """Whether a pair's shift is gone from the baskets without an alerted pair's partner."""
        if len(shift.codes) == 1:
            return False
        view = self._view
        rivals = [a for a in self._ledger.about(shift.items) if len(a.event.items) > 1]
        for rival in rivals[:_MOST_RIVALS]:
            partner = {*map(view.subjects.code, rival.event.items)}.difference(shift.codes)
            beside = view.counts(shift.codes[:1], shift.codes[1:], among=tuple(partner))
            whole = compared(shift.series, view.strata, shift.began, shift.pool)
            rest = compared(shift.series - beside, view.strata, shift.began, shift.pool)
            is_clear = shift.sign * score(*rest) / math.sqrt(shift.dispersion) >= _OWN_SCORE
            if not is_clear and shift.sign * (_size(*rest) - _OWN_PART * _size(*whole)) < 0:
                return True
        return False

    def incident(self, shift: Shift, kin: tuple[str, ...], own: str) -> str:
        """The incident that a shift joins, or else its `own` id.

        `kin` are its categories or, for a category, its products.
        """
        view, wave, period = self._view, self.wave, self._view.ladder.period
        apart = shift.distance(view.tick_of(wave.began)) if wave else 0
        if apart > _WAVE_PERIODS * period:
            wave = None
        # A stock-out needs its own remedy, so only a wave of falls takes it in.
        signs = (
            [-1] if ratio_of(shift.since, shift.before) < _STOPPED else [shift.sign, -shift.sign]
        )
        if wave and apart <= period and set(signs).intersection(wave.signs):
            return wave.incident
        alike = [alert for alert in self._ledger.about(kin) if alert.sign == shift.sign]
        near = self._near(shift, [*self._ledger.about(shift.items), *alike])
        cause = near[0] if near else self._partner(shift)
        incident = cause.event.incident if cause else own
        signs = [sign for sign in signs if len(shift.codes) == 1 and self._is_wave(shift, sign)]
        if not signs:
            return incident
        if not (wave or cause):  # Its first alert may have come before the wave was plain.
            early = (a for a in self._ledger.open.values() if a.sign in signs and a.event.now.count)
            incident = next((alert.event.incident for alert in self._near(shift, early)), own)
        self.wave = wave or Wave(incident, view.block_of(shift.began), [])
        self.wave.signs = sorted({*self.wave.signs, *signs})
        return self.wave.incident

    def _near(self, shift: Shift, alerts: Iterable[Alert]) -> list[Alert]:
        """Those that began when the shift did, as nearly as can be told. The closest is first."""
        view, began = self._view, self._view.block_of(shift.began)
        near = (
            alert
            for alert in alerts
            if shift.distance(view.tick_of(alert.began))
            <= max(view.ladder.period, alert.stretch // view.ladder.tick // 2)
        )
        return sorted(near, key=lambda alert: (abs(alert.began - began), alert.event.id))

    def _partner(self, shift: Shift) -> Alert | None:
        """What rises together is in the same baskets now, and what falls together was before."""
        view, start, stop = self._view, shift.began, self._view.ladder.ticks
        if len(shift.codes) > 1 or shift.codes[0] < view.subjects.first:
            return None
        if shift.sign < 0:
            start, stop = max(start - max(stop - start, view.ladder.period), 0), start
        beside, first = view.sold_with(shift.codes[0], start, stop), view.subjects.first
        codes = first + np.flatnonzero(beside[first:] >= _PARTNER_BASKETS)
        alerts = self._ledger.about(map(view.subjects.name, codes.tolist()))
        alike = (a for a in alerts if a.sign == shift.sign and len(a.event.items) == 1)
        if not (near := self._near(shift, alike)):
            return None
        sold, (baskets, lines, pairs) = view.sold(start, stop), view.series.counts.sizes.sum(axis=0)
        crowding = max(pairs * baskets / lines**2, 1)
        for alert in near:
            code = view.subjects.code(alert.event.items[0])
            both, chance = float(beside[code]), beside[0] * sold[code] / sold[0]
            least = max(_PARTNER_SHARE * min(beside[0], sold[code]), _PARTNER_LIFT * chance)
            if both >= least and count_score(both, chance * crowding) >= _PARTNER_SCORE:
                return alert
        return None

    def _is_wave(self, shift: Shift, sign: int) -> bool:
        """Whether far more products have moved that way since the shift began than usually do."""
        view, ladder = self._view, self._view.ladder
        long_enough = ladder.lengths[ladder.lengths >= ladder.ticks - shift.began]
        length = int(long_enough.min(initial=ladder.lengths[-1]))
        if (length, sign) not in self._waves:
            start, week = ladder.ticks - length, 7 * ladder.day
            lag = week * math.ceil(length / week)  # Whole weeks earlier have the same rhythm.
            lag = lag if lag <= start else length
            now = view.sold(start, ladder.ticks)
            before = view.log.totals - now
            moved = _movers(now, before, view.subjects.first, sign)
            if is_many := moved >= _WAVE_PRODUCTS:
                then = view.sold(start - lag, ladder.ticks - lag)
                is_many = moved >= _WAVE_TIMES * _movers(
                    then, before - then, view.subjects.first, sign
                )
            self._waves[length, sign] = is_many
        return self._waves[length, sign]


def _size(now: Period, before: Period) -> float:
    """From -1 for a stop to 1 for a start."""
    ratio = ratio_of(now, before)
    return 0.0 if math.isnan(ratio) else 1 - 2 / (ratio + 1)


def _movers(now: Ints, before: Ints, first_product: int, sign: int) -> int:
    """How many products seem to have moved that way, given the counts by code."""
    if not now[0] or not before[0]:
        return 0
    scale, sold = (
        now[0] / before[0],
        first_product + np.flatnonzero((now + before)[first_product:] > 3),
    )
    seen, expected = now[sold], before[sold] * scale
    # Square roots give a Poisson count about the same variance, a quarter, at any mean.
    scores = 2 * (np.sqrt(seen + 0.375) - np.sqrt(expected + 0.375)) / math.sqrt(1 + scale)
    is_large = seen >= _WAVE_RATIO * expected if sign > 0 else _WAVE_RATIO * seen <= expected
    return int(np.count_nonzero(is_large & (sign * scores >= _WAVE_SCORE)))
