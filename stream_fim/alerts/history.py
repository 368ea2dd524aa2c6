"""The second look, for the few suspects and the open alerts: the window, block by block."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from stream_fim.alerts.evidence import Period, exposure, score
from stream_fim.alerts.patterns import Pattern
from stream_fim.alerts.rhythm import matching_weights
from stream_fim.arrays import Flags, Floats, Ints
from stream_fim.events.types import Items
from stream_fim.jit import kernel

_MOST_STRETCHES = 32
_MOST_ONSETS = 72
_ONSET_STRETCHES = 3


class History:
    """The window as of one slide. A *series* is a pattern's four counts in each of its blocks."""

    def __init__(
        self,
        count: Callable[[Sequence[Items]], Ints],
        blocks: Ints,
        strata: Ints,
        recent: range,
    ) -> None:
        self.blocks = blocks
        """Those that have baskets, ascending."""
        self.sizes = count([()])[0]
        self.recent: Flags = blocks >= recent.start
        self.baseline: Flags = ~self.recent
        self.newest = recent.stop - 1
        self._count = count
        self._strata = strata
        self._ages = (self.newest - blocks) // len(recent)
        self._usual = self._weights(self.recent, self.baseline)

    def series(self, patterns: Sequence[Pattern], given: Sequence[Items] | None = None) -> Ints:
        """Each pattern's series, or its part in the baskets that hold the items `given` for it."""
        pairs = zip(patterns, given or [()] * len(patterns), strict=True)
        counts = self._count([part + more for pattern, more in pairs for part in pattern.counted])
        return counts.reshape(len(patterns), 4, len(self.blocks))

    def compared(self, series: Ints, pool: Flags | None = None) -> tuple[Period, Period]:
        """The recent stretch, and what matches it in the baseline or in that part of it."""
        weights = self._usual if pool is None else self._weights(self.recent, pool)
        return total(series, self.recent), total(series, weights)

    def dispersion(self, series: Ints, pool: Flags) -> float:
        """How many times chance the pattern varies by, when earlier stretches take the same test."""
        squares = np.sort(_earlier_scores(series, self._strata, self._ages, pool) ** 2)
        if len(squares) >= 4:
            squares = squares[:-1]  # One odd day is no reason to overlook the next.
        if len(squares) < 2:
            return 1.0
        return max(1.0, float(squares.mean()) - math.sqrt(2 / len(squares)))

    def onset(self, series: Ints, pool: Flags, sign: int) -> int:
        """The block from which the pattern differs most clearly from what came before."""
        earlier = np.cumsum(self.sizes) - self.sizes
        possible = (self._ages < _ONSET_STRETCHES) & (2 * earlier >= self.sizes.sum())
        starts = self.blocks[self.recent | (possible & pool)]
        starts = starts[:: -(-len(starts) // _MOST_ONSETS)].tolist()

        def clearness(start: int) -> float:
            since = self.blocks >= start
            weights = self._weights(since, pool & ~since)
            return sign * score(total(series, since), total(series, weights), 1.0)

        return int(max(starts, key=clearness))

    def _weights(self, stretch: Flags, pool: Flags) -> Floats:
        return matching_weights(self._strata, self.sizes, stretch, pool)


@kernel
def total(series: Ints, weights: Floats | Flags) -> Period:
    count = left = right = baskets = 0.0
    for block, weight in enumerate(weights):
        count += series[0, block] * weight
        left += series[1, block] * weight
        right += series[2, block] * weight
        baskets += series[3, block] * weight
    return count, left, right, baskets


@kernel
def _earlier_scores(series: Ints, strata: Ints, ages: Ints, pool: Flags) -> Floats:
    """The score of each stretch of the pool against the rest of it."""
    scores, size = np.empty(_MOST_STRETCHES), 0
    for age in range(1, ages[0] + 1, ages[0] // _MOST_STRETCHES + 1):
        stretch = pool & (ages == age)
        then = total(series, stretch)
        others = total(series, matching_weights(strata, series[3], stretch, pool & ~stretch))
        if exposure(then) > 0 and exposure(others) > 0:
            scores[size] = score(then, others, 1.0)
            size += 1
    return scores[:size]
