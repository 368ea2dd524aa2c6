"""The test: has a pattern's level changed between two periods?

A period is four counts: the pattern, its two sides, and all baskets. Its level is the count over
its *exposure*, ``side × side / baskets``. For a rule that is the lift. A product is given all
baskets as both sides, which makes it the support, so that one test serves both.

If the level is the same in both periods, each gets a share of the total count that follows its
exposure. A score is the signed root of the likelihood-ratio statistic for that, so under no
change it is a standard normal deviate, or smaller.
"""

import math
from typing import Any, NamedTuple

from stream_fim.native.jit import step

Period = Any
"""Four counts as floats, in a tuple or an array."""

_LEAST_VARIANCE = 0.5
_LEAST_SCORE = 3.0
_WIDEST_RATIO = 200
_Z_95 = 1.959964


class Bar(NamedTuple):
    """What a change must clear to be news."""

    common: float
    """The ratio by which all patterns of its kind have moved."""
    least_ratio: float


@step
def p_value(score: float) -> float:
    """Two-sided."""
    return math.erfc(abs(score) / math.sqrt(2))


@step
def exposure(period: Period) -> Any:
    return period[1] * period[2] / period[3] if period[3] > 0 else 0.0


@step
def ratio_of(now: Period, before: Period) -> Any:
    """The level now over the level before. Infinite from nothing, and NaN if it is unknown."""
    return now[0] * exposure(before) / (before[0] * exposure(now))


@step
def is_product(now: Period, before: Period) -> Any:
    return min(now[1], now[2]) == now[3] and min(before[1], before[2]) == before[3]


@step
def variance_factor(now: Period, before: Period) -> Any:
    """The level's variance over that of a Poisson count, by the delta method.

    It is below 1 because a basket that adds to the count adds to the exposure too.
    """
    count = now[0] + before[0]
    support = count / (now[3] + before[3])
    if is_product(now, before):
        return 1 - support
    forward, backward = count / (now[1] + before[1]), count / (now[2] + before[2])
    return max((1 - forward) * (1 - backward) + forward * backward - support, _LEAST_VARIANCE)


@step
def _expected(now: Period, before: Period, null: float) -> Any:
    """The recent part of the two periods' count, were the ratio of their levels `null`."""
    weight = exposure(now) * null
    return (now[0] + before[0]) * (weight / (weight + exposure(before)))


@step
def _deviance(expected: float, excess: float) -> float:
    seen = expected + excess
    return 2 * (seen * math.log(seen / expected) - excess) if seen > 0 else 2 * expected


@step
def score(now: Period, before: Period, null: float) -> float:
    """The evidence that the ratio of the levels is above (positive) or below `null`."""
    count, expected = now[0] + before[0], _expected(now, before, null)
    if not 0 < expected < count:
        return 0.0
    excess = math.copysign(max(abs(now[0] - expected) - 0.5, 0), now[0] - expected)
    statistic = _deviance(expected, excess) + _deviance(count - expected, -excess)
    factor = variance_factor(now, before)
    if 0 < factor < 1:
        # A binomial of that variance has misses too. The smaller figure is safe in both tails.
        odds = factor / (1 - factor)
        misses = _deviance(expected * odds, -excess) + _deviance((count - expected) * odds, excess)
        statistic = min(statistic / factor, statistic + misses)
    return math.copysign(math.sqrt(max(statistic, 0)), excess)


@step
def _confidence_score(now: Period, before: Period, side: int) -> float:
    held_now, held_before = now[side], before[side]
    return score(
        (now[0], held_now, held_now, held_now),
        (before[0], held_before, held_before, held_before),
        1.0,
    )


@step
def shift_score(now: Period, before: Period, bar: Bar) -> float:
    """The score of a change that could be news, and otherwise 0.

    It must be large enough, both as it stands and beside the common movement of all patterns.
    For a lift, one side's buyers must have changed their habit of buying the other.
    """
    ratio = ratio_of(now, before)
    null = max(bar.common, 1.0) if ratio > 1 else min(bar.common, 1.0)
    if not (ratio / null if ratio > 1 else null / ratio) >= bar.least_ratio:
        return 0.0
    # Twice Pearson's statistic is above the likelihood ratio's, and needs no logarithms.
    count, expected = now[0] + before[0], _expected(now, before, null)
    pearson = (now[0] - expected) ** 2 * count / (expected * (count - expected))
    if 2 * pearson < _LEAST_SCORE**2 * variance_factor(now, before):
        return 0.0
    found = score(now, before, null)
    if abs(found) < _LEAST_SCORE:
        return 0.0
    if is_product(now, before):
        return found
    sign = 1 if ratio > 1 else -1
    forward, backward = _confidence_score(now, before, 1), _confidence_score(now, before, 2)
    return found if max(sign * forward, sign * backward) >= _LEAST_SCORE else 0.0


def beside_swings(found: float, ratio: float, dispersion: float, stretches: int) -> float:
    """The score of a pattern whose variance was that many times chance's in earlier stretches.

    >>> beside_swings(9, 2, 1, 6), round(beside_swings(9, 2, 4, 6), 1)
    (9, 3.1)
    """
    if dispersion == 1:
        return found
    # Swings are proportional to the level. The cube root gives about a negative binomial's score.
    excess = (dispersion - 1) * min(max(ratio, 1 / _WIDEST_RATIO), _WIDEST_RATIO) ** (1 / 3)
    # The excess is an estimate, so this is Student's t, with Satterthwaite's degrees of freedom.
    freedom = stretches * (1 + 1 / excess) ** 2
    return math.copysign(math.sqrt(freedom * math.log1p(found**2 / (1 + excess) / freedom)), found)


def mover(now: Period, before: Period) -> int:
    """Which of the first three counts changed by the largest factor, as a share of baskets."""
    scale = now[3] / before[3]
    changes = [abs(math.log((now[part] + 0.5) / (before[part] * scale + 0.5))) for part in range(3)]
    return changes.index(max(changes))


@step
def ratio_interval(now: Period, before: Period, dispersion: float) -> tuple[float, float]:
    """A 95% interval: Wilson's for the recent share of the count, which copes with a count of 0."""
    count = now[0] + before[0]
    if count == 0 or exposure(now) == 0 or exposure(before) == 0:
        return 0.0, math.inf
    factor = variance_factor(now, now) * before[0] + variance_factor(before, before) * now[0]
    spread = _Z_95**2 * dispersion * factor / count
    reach = spread / 2 + math.sqrt(spread * now[0] * before[0] / count + spread**2 / 4)
    scale = exposure(before) / exposure(now)
    low = max(now[0] + spread - reach, 0) / (before[0] + reach) if now[0] else 0.0
    high = (now[0] + reach) / (before[0] + spread - reach) if before[0] else math.inf
    return low * scale, high * scale
