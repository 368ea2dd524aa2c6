"""The count of all pairs among the best sellers, which picks those that are worth following.

The window is counted into a triangle. Its stretches are then taken off again, newest first, which
shows what each pair with enough sales had in them.
"""

import math
from itertools import pairwise

import numpy as np

from stream_fim.alerts.screen import FEWEST, over_bar
from stream_fim.alerts.series import Series
from stream_fim.alerts.shifts import LEAST_SCORE, is_faint
from stream_fim.alerts.tallies import LARGEST_BASKET
from stream_fim.native.arrays import Floats, Ints
from stream_fim.native.jit import kernel

_FEWEST_FOR_PAIRS = 25
"""A product in fewer baskets cannot show that its partners have changed."""
_MOST_PAIRED = 2048
"""This holds the triangle to 8 MB."""
_LANES = 256


def highest(counts: Ints | Floats, least: int, most: int) -> Ints:
    """The places of the counts from `least` up, raised until `most` are left. Ties go together."""
    (places,) = (counts >= least).nonzero()
    if len(places) > most:
        places = places[counts[places] > np.partition(counts[places], -most - 1)[-most - 1]]
    return places


def census(
    series: Series, first_product: int, lengths: Ints, bars: Floats, least: float
) -> tuple[Ints, Ints, Floats]:
    """The window's pairs with enough sales, their counts, and their least p-value over its bar."""
    totals, ticks = series.tallies.sold.totals[first_product:], len(series.rows)
    paired = highest(totals, _FEWEST_FOR_PAIRS, _MOST_PAIRED)
    if len(paired) < 2:
        return np.zeros((0, 2), np.int64), np.zeros(0, np.int32), np.zeros(0)
    paired = paired[np.argsort(-totals[paired])]  # The busy corner then stays in the CPU's cache.
    ranks = np.full(len(totals), -1, np.int32)
    ranks[paired] = np.arange(len(paired))
    triangle = np.zeros(len(paired) * (len(paired) - 1) // 2, np.int32)
    singles = np.zeros(len(paired) + 1, np.int64)
    for piece in series.read(0, ticks):
        _count_pairs(*piece.baskets, ranks, 1, singles, triangle)
    (cells,) = (triangle >= FEWEST).nonzero()
    pairs, counts, best = _sides(cells), triangle.take(cells), np.full(len(cells), np.inf)
    whole, edges = singles.copy(), pairwise([ticks, *(ticks - lengths).tolist()])
    for (stop, start), bar in zip(edges, bars.tolist(), strict=True):
        for piece in series.read(start, stop):
            _count_pairs(*piece.baskets, ranks, -1, singles, triangle)
        _test(pairs, counts, whole, triangle.take(cells), singles, bar, least, best)
    return (first_product + paired).take(pairs), counts, best


@kernel
def _count_pairs(
    offsets: Ints, items: Ints, ranks: Ints, sign: int, singles: Ints, triangle: Ints
) -> None:
    """Add baskets to the counts, or take them off. The last of the `singles` counts the baskets.

    Baskets go side by side, longest first, so that the inner loops run over many baskets. Loops
    over one basket's pairs would be short and of ever new lengths, and take three times as long.
    """
    kept, starts, at_least = _longest_first(offsets, items, ranks)
    singles[-1] += sign * at_least[0]
    held, cells = np.empty((LARGEST_BASKET, _LANES), np.int32), np.empty(_LANES, np.int32)
    for first in range(0, at_least[1], _LANES):
        for place in range(LARGEST_BASKET):
            lanes, one = min(at_least[place + 1] - first, _LANES), held[place]
            for lane in range(lanes):
                one[lane] = rank = kept[np.uint64(starts[np.uint64(first + lane)] + place)]
                singles[np.uint32(rank)] += sign
            for earlier in range(place if lanes > 0 else 0):
                other = held[earlier]
                for lane in range(lanes):
                    high = max(one[lane], other[lane])
                    cells[lane] = (np.int32(high * (high - 1)) >> 1) + min(one[lane], other[lane])
                for lane in range(lanes):
                    triangle[np.uint32(cells[lane])] += sign


@kernel
def _longest_first(offsets: Ints, items: Ints, ranks: Ints) -> tuple[Ints, Ints, Ints]:
    """The ranks of the paired items, where each basket's start, and how many baskets have at
    least each length. Those that are too large are left out."""
    kept, before = np.empty(len(items) + 1, np.int32), np.empty(len(items) + 1, np.int32)
    before[0] = size = 0
    for place in range(len(items)):
        kept[np.uint64(size)] = rank = ranks[np.uint32(items[place])]
        before[place + 1] = size = size + (rank >= 0)
    places, starts = np.zeros(LARGEST_BASKET + 2, np.int64), np.empty(len(offsets), np.int32)
    for basket in range(len(offsets) - 1):
        places[min(before[offsets[basket + 1]] - before[offsets[basket]], LARGEST_BASKET + 1)] += 1
    longer = 0
    for length in range(LARGEST_BASKET, -1, -1):
        places[length], longer = longer, longer + places[length]
    for basket in range(len(offsets) - 1):
        start = before[offsets[basket]]
        length = before[offsets[basket + 1]] - start
        if length <= LARGEST_BASKET:
            starts[places[length]] = start
            places[length] += 1
    return kept, starts, places


@kernel
def _sides(cells: Ints) -> Ints:
    """The two ranks of each cell."""
    pairs = np.empty((len(cells), 2), np.int64)
    for place in range(len(cells)):
        high = int((1 + math.sqrt(1 + 8 * cells[place])) / 2)
        pairs[place, 0], pairs[place, 1] = high, cells[place] - high * (high - 1) // 2
    return pairs


@kernel
def _test(
    pairs: Ints, counts: Ints, whole: Ints, earlier: Ints, singles: Ints,
    bar: float, least: float, best: Floats,
) -> None:  # fmt: skip
    """Lower `best` by one stretch. Before it, the pairs sold `earlier` and the ranks `singles`."""
    baskets, window = float(whole[-1] - singles[-1]), float(whole[-1])
    is_tried = np.empty(len(counts), np.bool_)
    for pair in range(len(counts)):  # Alone, this loop is vectorised.
        both, count = float(counts[pair] - earlier[pair]), float(counts[pair])
        is_tried[pair] = not is_faint(both, count, baskets, window, LEAST_SCORE)
    for pair in range(len(counts)):
        if is_tried[pair]:
            one, other = pairs[pair, 0], pairs[pair, 1]
            left, right = float(singles[one]), float(singles[other])
            before = float(earlier[pair]), left, right, window - baskets
            now = counts[pair] - before[0], whole[one] - left, whole[other] - right, baskets
            best[pair] = min(best[pair], over_bar(now, before, bar, least))
