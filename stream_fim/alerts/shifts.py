"""The second test, on the series: which patterns have shifted, beyond rhythm and basket size."""

import math

import numpy as np

from stream_fim.alerts.evidence import (
    Period,
    exposure,
    exposure_by_size,
    is_product,
    p_value,
    product,
    rate_score,
    ratio_interval,
    score,
    variance_factor,
)
from stream_fim.alerts.rhythm import matching_weights
from stream_fim.alerts.spread import least_unmatched, period_at
from stream_fim.alerts.view import Frame
from stream_fim.native.arrays import Flags, Floats, Ints
from stream_fim.native.jit import kernel, step

LEAST_SCORE = 3.0


@step
def is_faint(now: float, total: float, baskets: float, window: float, needed: float) -> bool:
    """Whether a count is too near its share to have the `needed` score, as most are.

    It takes no logarithms. The likelihood ratio's statistic is under twice Pearson's for a fall,
    and under Pearson's over the baseline's share of the baskets for a rise.
    """
    rest = 1 - baskets / window
    expected = total * (baskets / window)
    variance = expected * rest * (1 - total * (1 / window))
    excess = abs(now - expected) - 0.5
    return bool(
        excess * abs(excess) < needed**2 * variance * (0.5 + (now > expected) * (rest - 0.5))
    )


@step
def shift_score(now: Period, before: Period, least: float) -> float:
    """The score of a change that could be news, and otherwise 0.

    The level must change by the `least` ratio. For a lift, the pair's own sales must move that
    way too, and one side's buyers must have changed their habit of buying the other.
    """
    count, weight, earlier = now[0] + before[0], exposure(now), exposure(before)
    # Twice Pearson's statistic is above the likelihood ratio's, and needs no logarithms.
    rise, fall = now[0] * earlier, before[0] * weight
    if max(rise, fall) < least * min(rise, fall) or not 0 < now[3] <= before[3]:
        return 0.0
    variance = count * weight * earlier * (variance_factor(now, before) if count > 30 else 0.5)
    if 2 * (rise - fall) ** 2 <= LEAST_SCORE**2 * variance:
        return 0.0
    found = score(now, before)
    if abs(found) < LEAST_SCORE:
        return 0.0
    if is_product(now, before):
        return found
    sign = math.copysign(1, found)
    forward = sign * score(product(now[0], now[1]), product(before[0], before[1]))
    backward = sign * score(product(now[0], now[2]), product(before[0], before[2]))
    together = sign * score(product(now[0], now[3]), product(before[0], before[3]))
    return found if min(max(forward, backward), together) >= LEAST_SCORE else 0.0


@step
def weakest(one: float, other: float) -> float:
    """0 unless the two scores agree on the direction."""
    return max(min(one, other), 0.0) + min(max(one, other), 0.0)


@step
def _beyond_size(now: Period, before: Period, sizes: Floats, sign: float, least: float) -> bool:
    """Whether the change is more than larger or smaller baskets explain.

    A product is measured against the lines after each basket's first, so that a rush for one
    thing alone does not make all else look rarer.
    """
    if is_product(now, before):
        weight, earlier = sizes[0, 1] - sizes[0, 0], sizes[1, 1] - sizes[1, 0]
    else:
        weight = exposure_by_size(now, sizes[0, 1], sizes[0, 2])
        earlier = exposure_by_size(before, sizes[1, 1], sizes[1, 2])
    if earlier <= now[0] / now[3] or weight <= 0:
        return True
    found = rate_score(now[0], weight, before[0], earlier, variance_factor(now, before))
    ratio = now[0] * earlier / (before[0] * weight)
    return bool(sign * found >= LEAST_SCORE and ratio**sign >= math.sqrt(least))


@kernel
def suspects(
    frame: Frame, totals: Ints, sizes: Floats, patterns: Ints, followed: Ints, is_open: Flags,
    lengths: Ints, bars: Floats, least_ratio: float, scores: Floats, leasts: Floats,
) -> int:  # fmt: skip
    """Score the patterns that differ from the whole baseline and from what matches the stretch.

    Those `followed` show how much all are moving. For each stretch, `scores` gets a column, and
    `leasts` the ratios that were asked of a product and of a pair. Returns how many scores it set.
    """
    by_tick, rows, strata = frame.by_tick, frame.rows, frame.strata
    found, ticks, has_rhythm = 0, len(rows), strata.shape[1] > 2
    now, before = np.zeros(len(totals)), np.empty(len(totals))
    baskets, sized, start = np.zeros(ticks + 1), np.zeros((2, 3)), ticks
    weights, matching = np.empty(ticks), np.empty(ticks, np.int64)
    for tick in range(ticks):
        for kind in range(3):
            sized[1, kind] += sizes[rows[tick], kind]
        baskets[tick + 1] = sized[1, 0]
    for stretch in range(len(lengths)):
        while start > ticks - lengths[stretch]:
            start -= 1
            counts = by_tick[rows[start]]
            for column in range(len(now)):
                now[column] += counts[column]
            for kind in range(3):
                sized[0, kind] += sizes[rows[start], kind]
                sized[1, kind] -= sizes[rows[start], kind]
        for column in range(len(now)):
            before[column] = totals[column] - now[column]
        matches, has_precedent, leasts[stretch, 0], leasts[stretch, 1] = -1, False, 0, 0
        for place in range(len(patterns)):
            column = patterns[place, 0]
            if is_faint(now[column], float(totals[column]), now[0], float(totals[0]), LEAST_SCORE):
                continue
            columns, bar = patterns[place], bars[stretch] * totals[column]
            recent, earlier = period_at(now, columns), period_at(before, columns)
            plain = 0.0 if is_open[column] else shift_score(recent, earlier, least_ratio)
            if not plain or p_value(plain) > bar:
                continue
            if matches < 0:
                pool, matches = np.ones(start, np.bool_), 0
                has_precedent = matching_weights(strata, baskets, pool, weights)
                for tick in range(start):
                    matching[matches] = tick
                    matches += weights[tick] > 0
            kind = 1 if columns[1] else 0
            if not leasts[stretch, kind]:
                least = least_ratio
                if not has_precedent:
                    least = max(least, least_unmatched(now, before, followed, kind, has_rhythm))
                leasts[stretch, kind] = least
            least = leasts[stretch, kind]
            if least > least_ratio and not shift_score(recent, earlier, least):
                continue
            both = left = right = everyone = 0.0
            for tick in matching[:matches]:
                counts, weight = by_tick[rows[tick]], weights[tick]
                both, everyone = both + weight * counts[columns[0]], everyone + weight * counts[0]
                left += weight * counts[columns[1]]
                right += weight * counts[columns[2]]
            matched = matched_score(recent, (both, left, right, everyone), least)
            if least > least_ratio and has_rhythm:
                # Unknown rhythm is sure to give small p-values, so the size must be beyond doubt.
                low, high = ratio_interval(recent, (both, left, right, everyone), 1.0)
                matched *= low >= least or high * least <= 1
            lower = weakest(plain, matched)
            sign = math.copysign(1, lower)
            is_clear = lower and p_value(lower) <= bar
            if is_clear and _beyond_size(recent, earlier, sized, sign, least):
                scores[place, stretch], found = lower, found + 1
    return found


@step
def matched_score(now: Period, matched: Period, least: float) -> float:
    """`shift_score` against a part of the baseline, which may have fewer baskets than `now`."""
    if now[3] <= matched[3]:
        return shift_score(now, matched, least)
    return -shift_score(matched, now, least)
