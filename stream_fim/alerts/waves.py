"""Whether products are moving all over the shop, as they do for a holiday."""

import math

import numpy as np

from stream_fim.alerts.view import View
from stream_fim.native.arrays import Ints
from stream_fim.native.jit import step

_SCORE, _RATIO = 2.5, 1.25
_FEWEST, _SHARE, _MANY = 12, 0.05, 50
"""A wave moves a dozen products by a twentieth of the shop's sales, or else many products."""
_TIMES, _EARLIER = 3, 3
"""It moves so many times as many as each of so many earlier stretches did."""
_LONGEST = 0.25
"""Beside a longer part of the window, too little is left to show what is usual."""


def wave_signs(view: View, length: int) -> list[int]:
    """The ways in which far more products have moved in the last `length` ticks than usually do."""
    ticks, week, first = view.ladder.ticks, 7 * view.ladder.day, view.subjects.first
    totals, start = view.series.tallies.sold.totals, ticks - length
    if length > _LONGEST * ticks:
        return []
    now, moved = view.sold(slice(start, ticks)), {}
    for sign in (1, -1):
        products, share = _movers(now, totals, first, sign)
        if products >= (_FEWEST if share >= _SHARE else _MANY):
            moved[sign] = products
    lag = week * math.ceil(length / week)  # Whole weeks earlier have the same rhythm.
    lag, is_compared = lag if lag <= start else length, False
    for earlier in range(start - lag, -1, -lag)[:_EARLIER]:
        if not moved:
            break
        then, rest = view.sold(slice(earlier, earlier + length)), totals - now
        usual = {sign: _movers(then, rest, first, sign)[0] for sign in moved}
        moved = {sign: many for sign, many in moved.items() if many >= _TIMES * usual[sign]}
        is_compared |= bool(0 < then[0] < rest[0])
    return list(moved) if is_compared else []


@step
def _movers(now: Ints, totals: Ints, first_product: int, sign: int) -> tuple[int, float]:
    """How many products seem to have moved that way in a stretch, by what share of its sales."""
    if not 0 < now[0] < totals[0]:
        return 0, 0.0
    scale, products, change, lines = now[0] / (totals[0] - now[0]), 0, 0, 0
    gap = _SCORE**2 * (1 + scale) / 4
    now, totals = now[first_product:], totals[first_product:]
    for item in range(len(now)):
        seen, expected = float(now[item]), np.int32(totals[item] - now[item]) * scale
        low, high = (expected, seen) if sign > 0 else (seen, expected)
        # Square roots give a Poisson count about the same variance, a quarter, at any mean.
        # This is sqrt(high + 3/8) - sqrt(low + 3/8) >= sqrt(gap), squared twice.
        excess = high - low - gap
        is_clear = excess * abs(excess) >= 4 * gap * (low + 0.375)
        has_moved = is_clear & (high >= _RATIO * low) & (totals[item] > 3)
        products, change = products + has_moved, change + has_moved * np.int32(high - low)
        lines += now[item]
    return products, change / lines
