"""Two-period tests: does a product's support, or a pair's lift, differ between two sets of baskets?

A period is four counts: the pattern, its two sides, and all baskets. Its level is the count over
its *exposure*, ``side × side / baskets``. For a pair that is the lift. A product is given all
baskets as both sides, which makes it the support, so that one test serves both.

If the level is the same in both periods, each gets a share of the total count that follows its
exposure. A score is the signed root of the likelihood-ratio statistic for that, so under no
change it is a standard normal deviate, or smaller. All of this can be called from kernels.

>>> now, before = product(60.0, 1000.0), product(90.0, 3000.0)
>>> ratio_of(now, before), round(score(now, before), 1)
(2.0, 4.0)
"""

import math
from typing import Any

from stream_fim.native.jit import step

Period = Any
"""Four counts as floats, in a tuple."""

_LEAST_VARIANCE = 0.5
_WIDEST_RATIO = 200
_Z_95 = 1.959964


@step
def product(count: float, baskets: float) -> Period:
    """The period of a product, or of a category, that is in `count` of the baskets."""
    return count, baskets, baskets, baskets


@step
def p_value(score: float) -> float:
    """Two-sided."""
    return math.erfc(abs(score) / math.sqrt(2))


@step
def exposure(period: Period) -> Any:
    return period[1] * period[2] / period[3] if period[3] > 0 else 0.0


@step
def exposure_by_size(period: Period, lines: float, pairs: float) -> Any:
    """The baskets that chance gives a pair, allowing for the sizes `s` of the period's baskets.

    `lines` is Σs and `pairs` is Σs(s − 1). Test it with `rate_score`.
    """
    return period[1] * period[2] * pairs / lines**2 if lines > 0 else 0.0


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
def deviance(expected: float, excess: float) -> float:
    """Twice the log-likelihood ratio of a Poisson count that is `excess` above its mean."""
    seen = expected + excess
    return 2 * (seen * math.log(seen / expected) - excess) if seen > 0 else 2 * expected


@step
def _corrected(excess: float) -> float:
    """With the continuity correction."""
    return math.copysign(max(abs(excess) - 0.5, 0), excess)


@step
def count_score(count: float, expected: float) -> float:
    """The evidence that a Poisson count is above (positive) or below a mean that is known."""
    excess = _corrected(count - expected)
    return math.copysign(math.sqrt(max(deviance(expected, excess), 0)), excess) if expected else 0.0


@step
def rate_score(
    now: float, exposure_now: float, before: float, exposure_before: float, factor: float
) -> float:
    """The score of two counts with their exposures, whose variance is `factor` times Poisson's."""
    count = now + before
    expected = count * (exposure_now / (exposure_now + exposure_before))
    if not 0 < expected < count:
        return 0.0
    excess = _corrected(now - expected)
    statistic = deviance(expected, excess) + deviance(count - expected, -excess)
    if 0 < factor < 1:
        # A binomial of that variance has misses too. The smaller figure is safe in both tails.
        odds = factor / (1 - factor)
        misses = deviance(expected * odds, -excess) + deviance((count - expected) * odds, excess)
        statistic = min(statistic / factor, statistic + misses)
    return math.copysign(math.sqrt(max(statistic, 0)), excess)


@step
def score(now: Period, before: Period) -> float:
    """The evidence that the level is higher (positive) or lower now."""
    factor = variance_factor(now, before)
    return rate_score(now[0], exposure(now), before[0], exposure(before), factor)


@step
def beside_swings(found: float, ratio: float, dispersion: float, stretches: int) -> float:
    """The score of a pattern whose variance was that many times chance's in earlier stretches.

    >>> beside_swings(9.0, 2.0, 1.0, 6), round(beside_swings(9.0, 2.0, 4.0, 6), 1)
    (9.0, 3.1)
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
