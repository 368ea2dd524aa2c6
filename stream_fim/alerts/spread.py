"""How far a pattern must move to be news when nothing in the window is like the stretch."""

import math

import numpy as np

from stream_fim.alerts.evidence import Period, exposure, ratio_of
from stream_fim.native.arrays import Floats, Ints
from stream_fim.native.jit import kernel, step

_EXPECTED_FOR_SPREAD, _FEWEST_FOR_SPREAD = 20, 10
_SPREADS, _SPREADS_OF_RHYTHM = 4, 6
"""Rhythm moves a few products much more than the rest."""
_LEAST_RATIO_OF_RHYTHM = 5.0
_MOST_OUTLIERS = 3
_UPPER_EIGHTH = 1.534
"""An eighth of normal deviates are further than this from 0."""


@step
def period_at(counts: Floats, columns: Ints) -> Period:
    """A pattern's, given counts by column."""
    return counts[columns[0]], counts[columns[1]], counts[columns[2]], counts[0]


@kernel
def least_unmatched(
    now: Floats, before: Floats, patterns: Ints, kind: int, has_rhythm: bool
) -> float:
    """What is news for a product (kind 0) or a pair (1), in a stretch with no precedent.

    A wide spread of movements may then be mere rhythm, or churn. It is read from their upper
    eighth, less what chance could well account for. With rhythm, a pair needs what a product does.
    """
    least, logs = _LEAST_RATIO_OF_RHYTHM if has_rhythm else 1.0, np.empty(len(patterns))
    for own in range(0 if has_rhythm else kind, kind + 1):
        size, chance = 0, 0.0
        for place in range(len(patterns)):
            if (patterns[place, 1] > 0) != own:
                continue
            recent, earlier = period_at(now, patterns[place]), period_at(before, patterns[place])
            expected = earlier[0] * exposure(recent) / exposure(earlier)
            if expected >= _EXPECTED_FOR_SPREAD:
                logs[size] = abs(math.log(max(ratio_of(recent, earlier), 1 / expected)))
                size, chance = size + 1, chance + round(1e9 / expected)  # Sums in any order agree.
        if size >= _FEWEST_FOR_SPREAD:
            edge = _nth_largest(logs[:size], max(size // 8, _MOST_OUTLIERS))
            chance *= (1 + 5 / math.sqrt(size)) / size / 1e9
            spread = math.sqrt(max((edge / _UPPER_EIGHTH) ** 2 - chance, 0))
            least = max(least, math.exp((_SPREADS_OF_RHYTHM if has_rhythm else _SPREADS) * spread))
    return least


@step
def _nth_largest(values: Floats, skipped: int) -> float:
    """To within a thousandth, by bisection, which compiles in a fraction of a sort's time."""
    low, high = 0.0, 16.0
    while high - low > 1e-3:
        middle, above = (low + high) / 2, 0
        for value in values:
            above += value > middle
        low, high = (middle, high) if above > skipped else (low, middle)
    return low
