"""Whether products are moving all over the shop, as they do for a holiday."""

import math

from stream_fim.alerts.view import View
from stream_fim.native.arrays import Ints
from stream_fim.native.jit import step

_SCORE, _RATIO = 2.5, 1.25
_PRODUCTS, _TIMES = 12, 3
"""A wave moves this many products at least, and this many times as many as move at other times."""


def wave_signs(view: View, length: int) -> list[int]:
    """The ways in which far more products have moved in the last `length` ticks than usually do."""
    ticks, week, first = view.ladder.ticks, 7 * view.ladder.day, view.subjects.first
    totals, start = view.series.tallies.sold.totals, ticks - length
    now = view.sold(slice(start, ticks))
    if max(moved := _movers(now, totals, first)) < _PRODUCTS:
        return []
    lag = week * math.ceil(length / week)  # Whole weeks earlier have the same rhythm.
    lag = lag if lag <= start else length
    usual = _movers(view.sold(slice(start - lag, ticks - lag)), totals - now, first)
    counts = zip((1, -1), moved, usual, strict=True)
    return [sign for sign, many, few in counts if many >= max(_PRODUCTS, _TIMES * few)]


@step
def _movers(now: Ints, totals: Ints, first_product: int) -> tuple[int, int]:
    """How many products seem to have risen, and fallen, in a part of what they sold."""
    if not 0 < now[0] < totals[0]:
        return 0, 0
    scale, rises, falls = now[0] / (totals[0] - now[0]), 0, 0
    gap = _SCORE**2 * (1 + scale) / 4
    now, totals = now[first_product:], totals[first_product:]
    for item in range(len(now)):
        seen, expected = float(now[item]), (totals[item] - now[item]) * scale
        low, high = min(seen, expected), max(seen, expected)
        # Square roots give a Poisson count about the same variance, a quarter, at any mean.
        # This is √(high + ⅜) − √(low + ⅜) ≥ √gap, squared twice.
        excess = high - low - gap
        is_clear = excess * abs(excess) >= 4 * gap * (low + 0.375)
        has_moved = is_clear & (high >= _RATIO * low) & (totals[item] > 3)
        rises += has_moved & (seen > expected)
        falls += has_moved & (seen < expected)
    return rises, falls
