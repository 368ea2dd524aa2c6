"""Which suspects have really shifted: not by rhythm, by their usual swings or by an old shift."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import msgspec

from stream_fim.alerts.evidence import p_value, shift_score
from stream_fim.alerts.history import History, total
from stream_fim.alerts.patterns import Pattern, splits
from stream_fim.arrays import Flags, Ints
from stream_fim.events.types import Items


class Episode(msgspec.Struct, array_like=True):
    """What a settled alert leaves: blocks that say nothing of what is normal for its items."""

    items: Items
    first: int
    last: int


class Shift(NamedTuple):
    pattern: Pattern
    series: Ints
    pool: Flags
    """The blocks that show what is normal for it."""
    score: float
    dispersion: float
    share: float

    @property
    def sign(self) -> int:
        return 1 if self.score > 0 else -1

    @property
    def p_value(self) -> float:
        return p_value(self.score)


def normal_blocks(history: History, items: Items, episodes: Iterable[Episode]) -> Flags:
    pool = history.baseline
    for episode in episodes:
        if not set(items).isdisjoint(episode.items):
            pool = pool & ((history.blocks < episode.first) | (history.blocks > episode.last))
    return pool


def confirmed(
    history: History,
    suspects: dict[Items, float],
    episodes: Iterable[Episode],
    common: tuple[float, float],
    least_ratio: float,
    loosest: float,
) -> list[Shift]:
    """Those suspects whose p-value over their share is at most `loosest`, the clearest first.

    A suspect scores as the weakest of all its comparisons, so it must pass every one.
    """

    def shift_of(items: Items, share: float) -> Shift | None:
        patterns = splits(items)
        pool, found = normal_blocks(history, items, episodes), []
        for pattern, series in zip(patterns, history.series(patterns), strict=True):
            now, usual = history.compared(series)
            references = [usual, total(series, history.baseline)]
            if pool is not history.baseline:
                references.append(history.compared(series, pool)[1])
            moved = common[len(items) > 1]
            least = _weakest([shift_score(now, then, moved, least_ratio) for then in references])
            if p_value(least) > loosest * share or least == 0:
                return None
            dispersion = history.dispersion(series, pool)
            least /= math.sqrt(dispersion)
            found.append(Shift(pattern, series, pool, least, dispersion, share))
        weakest = _weakest([shift.score for shift in found])
        passing = (shift for shift in found if shift.p_value <= loosest * share)
        return next((shift for shift in passing if shift.score == weakest), None)

    shifts = filter(None, (shift_of(items, share) for items, share in suspects.items()))
    return sorted(shifts, key=lambda shift: (-abs(shift.score), shift.pattern))


def _weakest(scores: list[float]) -> float:
    """0 unless they agree on the direction."""
    return min(scores, key=abs) if min(scores) > 0 or max(scores) < 0 else 0.0
