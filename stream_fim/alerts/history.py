"""The second look, for the few suspects and the open alerts: the window, block by block."""

import math
from collections.abc import Sequence

import numpy as np

from stream_fim.alerts.evidence import Period, exposure, score
from stream_fim.alerts.patterns import Counted
from stream_fim.alerts.rhythm import has_precedent, matching_weights
from stream_fim.alerts.series import BlockCounts
from stream_fim.native.arrays import Flags, Floats, Ints
from stream_fim.native.jit import kernel, step

_MOST_STRETCHES = 32
_MOST_ONSETS = 72
_ONSET_STRETCHES = 3


class History:
    """The window as of one slide. A *series* is a pattern's four counts in each of its blocks."""

    def __init__(self, counts: BlockCounts, strata: Ints, recent: range) -> None:
        self.blocks, self.sizes = counts.blocks, counts.counts[0]
        self.newest = recent.stop - 1
        self.recent: Flags = self.blocks >= recent.start
        self.baseline: Flags = ~self.recent
        self.has_precedent = has_precedent(strata, self.sizes, self.recent)
        self._counts = counts
        self._strata = strata
        self._ages = (self.newest - self.blocks) // len(recent)
        self._usual = matching_weights(strata, self.sizes, self.recent, self.baseline)

    def series(self, counted: Sequence[Counted]) -> Ints:
        rows = self._counts.rows(counted)
        return self._counts.counts.take(rows, axis=0)

    def stretches(self, length: int) -> tuple[Ints, Ints]:
        """Those of so many blocks, oldest first: each one's last block, and its first's place."""
        return _stretches(self.blocks, self.newest, length)

    def periods(self, series: Ints) -> tuple[Floats, Floats]:
        """For each of many series, the recent stretch and what matches it in the baseline."""
        return _totals(series, self.recent), _totals(series, self._usual)

    def compared(self, series: Ints, pool: Flags) -> tuple[Period, Period]:
        """The recent stretch, and what matches it in that part of the baseline."""
        return _compared(series, self._strata, self.sizes, self.recent, pool)

    def dispersion(self, series: Ints, pool: Flags) -> tuple[float, int]:
        """Its variance over chance's when earlier stretches take the same test, and how many do."""
        return _dispersion(series, self._strata, self._ages, pool)

    def onset(self, series: Ints, pool: Flags, sign: int) -> int:
        """The block from which the pattern differs most clearly from what came before."""
        earlier = self.sizes.cumsum() - self.sizes
        possible = (self._ages < _ONSET_STRETCHES) & (2 * earlier >= self.sizes.sum())
        (starts,) = (self.recent | (possible & pool)).nonzero()
        starts = starts[:: math.ceil(len(starts) / _MOST_ONSETS)].copy()
        scores = _scores_since(series, self._strata, starts, pool)
        return int(self.blocks[starts[(sign * scores).argmax()]])


@step
def total(series: Ints, weights: Floats | Flags) -> Period:
    count = left = right = baskets = 0.0
    for block, weight in enumerate(weights):
        if weight:
            count += series[0, block] * weight
            left += series[1, block] * weight
            right += series[2, block] * weight
            baskets += series[3, block] * weight
    return count, left, right, baskets


@kernel
def _stretches(blocks: Ints, newest: int, length: int) -> tuple[Ints, Ints]:
    lasts = newest - (newest - blocks) // length * length
    starts = np.array([n for n in range(len(lasts)) if n == 0 or lasts[n] != lasts[n - 1]])
    return lasts[starts], starts


@kernel
def _totals(series: Ints, weights: Floats | Flags) -> Floats:
    totals = np.empty((len(series), 4))
    for pattern in range(len(series)):
        totals[pattern] = total(series[pattern], weights)
    return totals


@kernel
def _compared(
    series: Ints, strata: Ints, sizes: Ints, stretch: Flags, pool: Flags
) -> tuple[Period, Period]:
    weights = matching_weights(strata, sizes, stretch, pool & ~stretch)
    return total(series, stretch), total(series, weights)


@kernel
def _dispersion(series: Ints, strata: Ints, ages: Ints, pool: Flags) -> tuple[float, int]:
    squares, largest, size = 0.0, 0.0, 0
    for age in range(1, ages[0] + 1, ages[0] // _MOST_STRETCHES + 1):
        then, others = _compared(series, strata, series[3], pool & (ages == age), pool)
        if exposure(then) > 0 and exposure(others) > 0:
            square = score(then, others, 1.0) ** 2
            squares, largest, size = squares + square, max(largest, square), size + 1
    # One odd day is no reason to overlook the next, but one is all that is excused.
    if size >= 4 and pool.sum() == (ages > 0).sum():
        squares, size = squares - largest, size - 1
    # Less its standard error, so that chance alone seldom raises it above 1.
    return max(1.0, squares / size - math.sqrt(2 / size)) if size >= 2 else 1.0, size


@kernel
def _scores_since(series: Ints, strata: Ints, starts: Ints, pool: Flags) -> Floats:
    scores, places = np.empty(len(starts)), np.arange(len(pool))
    baskets = series[3].sum()
    for number, start in enumerate(starts):
        since, earlier = _compared(series, strata, series[3], places >= start, pool)
        # A longer stretch is matched by more baskets, which must not count in its favour.
        scale = baskets / earlier[3]
        usual = earlier[0] * scale, earlier[1] * scale, earlier[2] * scale, earlier[3] * scale
        scores[number] = score(since, usual, 1.0)
    return scores
