"""Counting and scoring, with the two-period tests of the alerts.

A *subject* is a product or a category, and its *holders* are the baskets that hold it, ascending.
Categories are numbered after the products.
"""

from typing import Any, NamedTuple

import numpy as np

from stream_fim.alerts import evidence
from stream_fim.alerts.shifts import weakest
from stream_fim.native.arrays import Flags, Floats, Ints, Ragged
from stream_fim.native.jit import kernel, step, with_length
from stream_fim.oneshot.comparing.sides import CUSTOMER_GROUPS

_LEAST_MATCHED = 0.1
"""The share of a subject's evidence that must be left after its baskets are matched by size."""


class Baskets(NamedTuple):
    """Columns, by basket."""

    is_this: Flags
    groups: Ints
    strata: Ints
    """Baskets of about one size share a stratum."""
    is_ordinary: Flags
    """A giant basket holds nearly every pair, so it is counted but is no evidence about pairs."""


@kernel
def holders_of(baskets: Ragged, subjects: Ints, size: int) -> tuple[Ints, Ints]:
    """The offsets and holders of all subjects. `subjects` has each product's, padded with -1."""
    offsets, holders = np.zeros(size + 2, np.int64), np.empty(0, np.int32)
    for is_filling in range(2):
        last = np.full(size, -1, np.int32)
        for basket in range(len(baskets.offsets) - 1):
            for item in baskets.values[baskets.offsets[basket] : baskets.offsets[basket + 1]]:
                for subject in subjects[item]:
                    if subject >= 0 and last[subject] != basket:
                        last[subject] = basket
                        if is_filling:
                            holders[offsets[subject + 1]] = basket
                        offsets[subject + 2 - is_filling] += 1
        if not is_filling:
            for subject in range(size):
                offsets[subject + 2] += offsets[subject + 1]
            holders = np.empty(offsets[-1], np.int32)
    return offsets[:-1], holders


@step
def _dispersion(holders: Ints, baskets: Baskets, shares: Floats, sums: Floats) -> float:
    """How many times wider than chance's the variance is, because customers repeat themselves.

    `shares` has this side's expected share in each stratum. `sums` is zero between calls.
    """
    apart = together = 0.0
    for basket in holders:
        surprise = baskets.is_this[basket] - shares[baskets.strata[basket]]
        apart += surprise**2
        group = baskets.groups[basket]
        if group >= 0:
            together += 2 * sums[group] * surprise
            sums[group] += surprise
    for basket in holders:
        sums[baskets.groups[basket]] = 0
    return 1 + together / apart if together > 0 else 1.0


@step
def _write(row: Floats, now: Any, before: Any, score: float, dispersion: float) -> None:
    """The last five figures of a row: score, ratio, its interval, and excess."""
    row[-5], row[-4] = score / np.sqrt(dispersion), evidence.ratio_of(now, before)
    row[-3], row[-2] = evidence.ratio_interval(now, before, dispersion)
    row[-1] = now[0] - before[0] * evidence.exposure(now) / evidence.exposure(before)


@kernel
def single_figures(
    holders: Ragged, subjects: Ints, baskets: Baskets, sizes: Floats, line_share: float
) -> Floats:
    """For each subject: its two counts, and those of `_write`. `sizes` is by stratum and side.

    Each stratum deals a subject's holders to the sides as it does its baskets, as in the
    Mantel-Haenszel test. Where few holders have a match in size, this side's share of all lines
    stands in. The sides are then given the sizes that have that mean and variance. The plain share
    of baskets must differ too, or one product's rise would be a fall in all the others.
    """
    figures, sums = np.full((len(subjects), 7), np.nan), np.zeros(CUSTOMER_GROUPS)
    totals, these, those = sizes[:, 0] + sizes[:, 1], sizes[:, 1].sum(), sizes[:, 0].sum()
    by_size, counts = sizes[:, 1] / np.maximum(totals, 1.0), np.zeros(len(sizes))
    by_lines = np.full(len(sizes), line_share)
    for row, subject in enumerate(subjects):
        own, this = holders.values[holders.offsets[subject] : holders.offsets[subject + 1]], 0.0
        for basket in own:
            counts[baskets.strata[basket]] += 1
            this += baskets.is_this[basket]
        count, expected, variance, shares = float(len(own)), 0.0, 0.0, by_size
        for stratum, held in enumerate(counts):
            share, total = shares[stratum], totals[stratum]
            expected += held * share
            variance += held * share * (1 - share) * (total - held) / max(total - 1, 1.0)
            counts[stratum] = 0
        that, absence = count - this, 1 - count / (these + those)
        figures[row, 0], figures[row, 1], figures[row, 2] = this, that, 0.0
        if absence == 0 or not 0 < line_share < 1:
            continue
        unmatched = count * line_share * (1 - line_share) * absence
        if variance < _LEAST_MATCHED * unmatched:
            expected, variance, shares = count * line_share, unmatched, by_lines
        factor = min(variance / (expected * (1 - expected / count)), 1 - 1e-9)
        score = weakest(
            evidence.rate_score(this, expected, that, count - expected, factor),
            evidence.score(evidence.product(this, these), evidence.product(that, those)),
        )
        scale = max(1 / (1 - factor), this / expected, that / (count - expected))
        now = evidence.product(this, expected * scale)
        before = evidence.product(that, (count - expected) * scale)
        _write(figures[row], now, before, score, _dispersion(own, baskets, shares, sums))
    return figures


@step
def _period(both: float, left: float, right: float, crowd: Floats) -> Any:
    """A side's four counts, with as many baskets as give the exposure that its sizes do."""
    chance = evidence.exposure_by_size((both, left, right, crowd[0]), crowd[1], crowd[2])
    return both, left, right, left * right / chance


@step
def _pair_score(now: Any, before: Any) -> float:
    """The weakest of the evidence that the lift, and each of the two confidences, has moved.

    Lift alone falls when two products that always sell together both sell more.
    """
    score = evidence.score(now, before)
    for side in (1, 2):
        other = evidence.score(
            evidence.product(now[0], now[side]), evidence.product(before[0], before[side])
        )
        score = weakest(score, other)
    return score


@kernel
def screened_pairs(
    holders: Ragged,
    contents: Ragged,
    baskets: Baskets,
    sales: Floats,
    crowds: Floats,
    min_count: int,
    highest_p: float,
) -> tuple[Ints, Floats, int]:
    """The pairs with a p-value up to that, flattened, their p-values, and how many were tested.

    `sales` is by product and side, and `crowds` has each side's baskets, Σs and Σs(s − 1). Both are
    of ordinary baskets. One product's partners are counted at a time, so no table of pairs is held.
    """
    pairs, p_values, size, tested = np.empty(0, np.int32), np.empty(0), 0, 0
    counts, partners = np.zeros((len(sales), 2), np.int32), np.empty(len(sales), np.int32)
    for one in range(len(sales)):
        met = 0
        for basket in holders.values[holders.offsets[one] : holders.offsets[one + 1]]:
            side = np.int64(baskets.is_this[basket])
            for other in contents.values[contents.offsets[basket] : contents.offsets[basket + 1]]:
                if other > one:
                    partners[met] = other
                    met += counts[other, 0] + counts[other, 1] == 0
                    counts[other, side] += 1
        for other in partners[:met]:
            that, this = float(counts[other, 0]), float(counts[other, 1])
            counts[other, 0] = counts[other, 1] = 0
            fewest = min(sales[one, 0], sales[one, 1], sales[other, 0], sales[other, 1])
            if this + that < min_count or fewest == 0:
                continue
            tested += 1
            now = _period(this, sales[one, 1], sales[other, 1], crowds[1])
            before = _period(that, sales[one, 0], sales[other, 0], crowds[0])
            p_value = evidence.p_value(_pair_score(now, before))
            if p_value <= highest_p:
                pairs = with_length(pairs, 2 * size + 2, 2 * size)
                p_values = with_length(p_values, size + 1, size)
                pairs[2 * size], pairs[2 * size + 1], p_values[size] = one, other, p_value
                size += 1
    return pairs[: 2 * size], p_values[:size], tested


@kernel
def pair_figures(
    holders: Ragged, pairs: Ints, baskets: Baskets, sales: Floats, crowds: Floats
) -> Floats:
    """For each pair: its two counts in all the baskets, and the figures of `_write`."""
    figures, sums = np.zeros((len(pairs), 7)), np.zeros(CUSTOMER_GROUPS)
    ordinary, shares = np.empty(len(baskets.is_this), np.int32), np.zeros(baskets.strata.max() + 1)
    holds, marked = np.zeros(len(baskets.is_this), np.bool_), holders.values[:0]
    for row in range(len(pairs)):
        one, other = pairs[row, 0], pairs[row, 1]
        if row == 0 or one != pairs[row - 1, 0]:
            for basket in marked:
                holds[basket] = False
            marked = holders.values[holders.offsets[one] : holders.offsets[one + 1]]
            for basket in marked:
                holds[basket] = True
        size, this = 0, 0.0
        for basket in holders.values[holders.offsets[other] : holders.offsets[other + 1]]:
            if holds[basket]:
                figures[row, 0 if baskets.is_this[basket] else 1] += 1
                if baskets.is_ordinary[basket]:
                    ordinary[size], size, this = basket, size + 1, this + baskets.is_this[basket]
        now = _period(this, sales[one, 1], sales[other, 1], crowds[1])
        before = _period(size - this, sales[one, 0], sales[other, 0], crowds[0])
        shares[:] = evidence.exposure(now) / (evidence.exposure(now) + evidence.exposure(before))
        dispersion = _dispersion(ordinary[:size], baskets, shares, sums)
        _write(figures[row], now, before, _pair_score(now, before), dispersion)
    return figures
