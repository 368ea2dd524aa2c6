"""One cause, one incident: which shifts are echoes of others, and which belong together.

Shifts that began at about the same time belong together if they share a product or a category, if
their products sell in the same baskets, or if they are part of a wave that moves the whole shop.
"""

import math
from bisect import bisect_left
from collections.abc import Iterable

import msgspec

from stream_fim.alerts.confirm import Shift
from stream_fim.alerts.course import compared
from stream_fim.alerts.evidence import Period, ratio_of, score
from stream_fim.alerts.ledger import Alert, Ledger
from stream_fim.alerts.partners import partners_of
from stream_fim.alerts.view import View
from stream_fim.alerts.waves import wave_signs
from stream_fim.native.arrays import Flags, Floats, Ints
from stream_fim.native.jit import kernel, step

_OWN_SCORE, _OWN_PART = 3.5, 0.75
_MOST_RIVALS = 8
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

    def __init__(self, view: View, ledger: Ledger, wave: Wave | None, shifts: list[Shift]) -> None:
        self.wave = wave
        """The latest."""
        self._view = view
        self._ledger = ledger
        self._partners = partners_of(view, shifts)
        self._waves: dict[int, list[int]] = {}
        """By the length of a stretch."""
        self._lengths: list[int] = view.ladder.lengths.tolist()

    def is_echo(self, shift: Shift) -> bool:
        """Whether a pair's shift is gone from the baskets without an alerted pair's partner."""
        if not shift.other:
            return False
        view, code, other = self._view, shift.code, shift.other
        rivals = [a for a in self._ledger.about(shift.items) if len(a.event.items) > 1]
        for rival in rivals[:_MOST_RIVALS]:
            partner = tuple({*map(view.subjects.code, rival.event.items)} - {code, other})
            parts = (code, other), (code,), (other,), ()
            beside = view.course([part + partner for part in parts])
            course, pool = view.course(parts), self._ledger.pool(view, shift.items, shift.began)
            if _is_faded(course, course - beside, view.strata, pool, shift.sign, shift.swings):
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
        signs = {-1} if shift.ratio < _STOPPED else {-1, 1}
        if wave and apart <= period and not signs.isdisjoint(wave.signs):
            return wave.incident
        signs.intersection_update(() if shift.other else self._wave_signs(shift))
        if not (wave and signs):
            cause = self._cause(shift, kin)
            if signs and not cause:  # Its first alert may have come before the wave was plain.
                early = (a for a in self._ledger.open if a.sign in signs and a.event.now.count)
                cause = self._nearest(shift, early)
            incident = cause.event.incident if cause else own
            if not signs:
                return incident
            wave = Wave(incident, view.block_of(shift.began), [])
        self.wave = wave
        self.wave.signs = sorted({*self.wave.signs, *signs})
        return self.wave.incident

    def _cause(self, shift: Shift, kin: tuple[str, ...]) -> Alert | None:
        about = self._ledger.about
        alike = [alert for alert in about(kin) if alert.sign == shift.sign] if kin else []
        if (related := about(shift.items) + alike) and (cause := self._nearest(shift, related)):
            return cause
        if shift.other or shift.code not in self._partners:
            return None
        partners = tuple(map(self._view.subjects.name, self._partners[shift.code]))
        alike = [a for a in about(partners) if a.sign == shift.sign and len(a.event.items) == 1]
        return self._nearest(shift, alike)

    def _nearest(self, shift: Shift, alerts: Iterable[Alert]) -> Alert | None:
        """Of those that began when the shift did, as nearly as can be told, the closest."""
        view, near = self._view, []
        tick, period, began = view.ladder.tick, view.ladder.period, view.block_of(shift.began)
        earliest, latest = view.series.first + shift.earliest, view.series.first + shift.latest
        for alert in alerts:
            slack = alert.stretch // tick // 2
            slack = slack if slack > period else period
            if earliest - slack <= alert.began // tick <= latest + slack:
                near.append((abs(alert.began - began), alert.event.id, alert))
        return min(near)[2] if near else None

    def _wave_signs(self, shift: Shift) -> list[int]:
        """Those of the shortest stretch that holds the shift."""
        lengths, age = self._lengths, self._view.ladder.ticks - shift.began
        if (length := lengths[bisect_left(lengths, age, hi=len(lengths) - 1)]) not in self._waves:
            self._waves[length] = wave_signs(self._view, length)
        return self._waves[length]


@kernel
def _is_faded(
    course: Floats, rest: Floats, strata: Ints, pool: Flags, sign: int, dispersion: float
) -> bool:
    """Whether a pair's shift is both unclear and much smaller in the `rest` of the baskets."""
    now, before = compared(rest, strata, pool)
    if sign * score(now, before) / math.sqrt(dispersion) >= _OWN_SCORE:
        return False
    return sign * (_size(now, before) - _OWN_PART * _size(*compared(course, strata, pool))) < 0


@step
def _size(now: Period, before: Period) -> float:
    """From -1 for a stop to 1 for a start."""
    ratio = ratio_of(now, before)
    return 0.0 if math.isnan(ratio) else 1 - 2 / (ratio + 1)
