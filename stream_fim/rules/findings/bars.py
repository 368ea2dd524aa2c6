"""The two bars of `select=findings`: a pattern enters at one, and leaves below the other.

P-values are compared on a ladder, whose rung r is ``p = 2**-r``. A slide then takes no logarithm:
it looks up the most that chance may give a count which is to reach a rung.
"""

from functools import cache, lru_cache
from math import ceil, log
from typing import NamedTuple

import numpy as np

from stream_fim.native.arrays import Floats, Ints
from stream_fim.settings.patterns import PatternSettings

FEWEST_BASKETS = 4
"""That a pair enters with. Fewer could be one shopper's habit."""
LONGER_FACTOR = 3
"""A longer itemset needs this many times the baskets that a pair does."""
TOP_RUNG = 63
RATIO = 1.5
"""How many times chance a rule enters at. Among millions of baskets, any gap is significant."""
_RAREST_ONE_IN = 50_000
"""Rarer pairs would overrun the budget, so counting them is not even tried."""
_DISCOVERIES_A_FALSE_ONE = 20
_FEWEST_PAIRS, _BASKETS_A_PAIR = 500, 10
"""The bar stops coming down at so many pairs, and one more for every so many baskets."""
_LARGEST_COUNT = 1023
"""Beyond it, the ratio asks for more than the rung does."""


class Bar(NamedTuple):
    product_count: int
    """Of all the baskets. The other counts, the rungs and the ratio are of ordinary ones."""
    pair_count: int
    longer_count: int
    pair_rung: int
    longer_rung: int
    ratio: float
    """The least count over chance. For a longer rule, over what any shorter one predicts."""
    gain: float
    """The least published confidence over that of any shorter rule. For a pair, this is lift."""
    mirror_confidence: float
    """A pair's rule from its commoner item needs this confidence, or else `mirror_sales`."""
    mirror_sales: float
    """The most that the antecedent may sell, as a multiple of the consequent."""


class Bars(NamedTuple):
    enter: Bar
    leave: Bar


def lowest_floor(settings: PatternSettings, baskets: int) -> int:
    """The count at which pairs enter, unless the budget raises it."""
    given = settings.threshold(baskets) if settings.has_threshold else 0
    return max(FEWEST_BASKETS, baskets // _RAREST_ONE_IN, given)


def extra_rungs(items: int) -> int:
    """What a longer rule pays for having chosen one more of that many items."""
    return items.bit_length()


def lowest_rung(discoveries: int, items: int) -> int:
    """Benjamini and Hochberg's bar for that many pairs, among all that the items could form."""
    tests = max(items * (items - 1) // 2, 1)
    one_in = -(-tests * _DISCOVERIES_A_FALSE_ONE // max(discoveries, 1))
    return max(1, (one_in - 1).bit_length())


def chosen_rung(pairs_by_rung: Ints, items: int, baskets: int) -> int:
    """The lowest rung that holds false discoveries to their rate, or that gives pairs enough.

    >>> chosen_rung(np.bincount([30] * 40 + [12] * 5, minlength=64), items=1000, baskets=9000)
    18
    """
    chosen, pairs, enough = lowest_rung(1, items), 0, _FEWEST_PAIRS + baskets // _BASKETS_A_PAIR
    for rung in pairs_by_rung.nonzero()[0][::-1].tolist():
        pairs += int(pairs_by_rung[rung])
        if (lowest := lowest_rung(pairs, items)) <= rung:
            chosen = lowest if pairs < enough else rung
        if pairs >= enough:
            break
    return chosen


def bars_at(settings: PatternSettings, baskets: int, floor: int, rung: int, items: int) -> Bars:
    """`items` are those that are in `floor` ordinary baskets."""
    frequent, longer = settings.threshold(baskets), min(rung + extra_rungs(items), TOP_RUNG)
    least = frequent if settings.has_threshold else 1
    if floor > lowest_floor(settings, baskets):
        frequent = max(frequent, floor)
    return _bars(frequent, least, floor, rung, longer)


@lru_cache(maxsize=256)  # A chain's small stores all have the same.
def _bars(frequent: int, least: int, floor: int, rung: int, longer: int) -> Bars:
    product, pair = (max(least, ceil(count * 3 / 4)) for count in (frequent, floor))
    pair_rung, longer_rung = (max(1, each * 7 // 10) for each in (rung, longer))
    return Bars(
        Bar(frequent, floor, LONGER_FACTOR * floor, rung, longer, RATIO, 1.1, 0.5, 1.0),
        Bar(product, pair, LONGER_FACTOR * pair, pair_rung, longer_rung, 1.25, 1.05, 0.4, 1.25),
    )


@cache
def most_chance() -> Floats:
    """By count and rung: the largest Poisson mean that reaches the rung, as a share of the count.

    The tail from k is bounded by a geometric series, ``pmf(k) (k + 1) / (k + 1 - mean)``, which is
    within a few percent of it. Newton's method solves that for the logarithm of the mean.

    >>> round(float(4 * most_chance()[4, 20]), 4)
    0.0701
    """
    k = np.arange(1.0, _LARGEST_COUNT + 1)[:, None]
    goal = np.log(k).cumsum(axis=0) - log(2) * np.arange(TOP_RUNG + 1)
    mean = np.exp(goal / k)
    for _ in range(10):
        gap = k * np.log(mean) - mean - np.log1p(-mean / (k + 1)) - goal
        mean = np.minimum(mean * np.exp(-gap / (k - mean + mean / (k + 1 - mean))), k)
    return np.vstack([np.zeros(TOP_RUNG + 1), mean / k])
