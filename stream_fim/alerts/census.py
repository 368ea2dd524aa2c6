"""The count of all pairs among the best sellers, which picks those that are worth following.

The window is read backwards, a stretch at a time, into a triangle of counts. A pair is listed when
its count reaches 4, and the counts of those listed are noted as each stretch ends.
"""

import math
from itertools import pairwise

import numpy as np

from stream_fim.alerts.screen import FEWEST, is_faint, over_bar
from stream_fim.alerts.series import Series
from stream_fim.alerts.shifts import LEAST_SCORE
from stream_fim.alerts.tallies import LARGEST_BASKET
from stream_fim.native.arrays import Floats, Ints
from stream_fim.native.jit import kernel, step

_FEWEST_FOR_PAIRS = 25
"""A product in fewer baskets cannot show that its partners have changed."""
_MOST_PAIRED = 2048
"""This holds the triangle to 8 MB."""
_LISTED = 4
"""A pair's count in a stretch is known once it reaches this, and is taken as 0 before."""
_ONE, _OTHER = (side.astype(np.uint8) for side in np.tril_indices(LARGEST_BASKET, -1))
"""The places of a basket's pairs. One loop over them is quicker than two of changing lengths."""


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
    ranks = np.full(len(totals), -1, np.int16)
    ranks[paired] = np.arange(len(paired))
    triangle = np.zeros(len(paired) * (len(paired) - 1) // 2, np.int32)
    listed, size = np.empty(len(triangle) + 1, np.int32), 0
    singles, stretches = np.zeros(len(paired) + 1, np.int64), []
    for stop, start in pairwise([ticks, *(ticks - lengths).tolist(), 0]):
        for piece in series.read(start, stop):
            size = _count_pairs(*piece.baskets, ranks, singles, triangle, listed, size)
        stretches.append((triangle.take(listed[:size]), singles.copy()))
    joints, _ = stretches.pop()
    (kept,) = (joints >= FEWEST).nonzero()
    pairs, counts, best = _sides(listed[kept]), joints[kept], np.full(len(kept), np.inf)
    for stretch, bar in zip(stretches, bars, strict=True):
        _test(pairs, counts, singles, kept, *stretch, bar, least, best)
    return (first_product + paired).take(pairs), counts, best


@kernel
def _count_pairs(
    offsets: Ints, items: Ints, ranks: Ints, singles: Ints, triangle: Ints, listed: Ints, size: int
) -> int:
    """Returns the new size of `listed`. The last of the `singles` counts the baskets."""
    basket = np.empty(len(singles), np.int64)
    for number in range(len(offsets) - 1):
        length = 0
        for item in items[offsets[number] : offsets[number + 1]]:
            basket[np.uint64(length)] = rank = ranks[np.uint32(item)]
            length += rank >= 0
        if length > LARGEST_BASKET:
            continue
        singles[-1] += 1
        for place in range(length):
            singles[np.uint64(basket[place])] += 1
        for pair in range(length * (length - 1) // 2):
            one, other = basket[_ONE[pair]], basket[_OTHER[pair]]
            high = max(one, other)
            cell = np.uint64((high * (high - 1) >> 1) + min(one, other))
            triangle[cell] = count = triangle[cell] + 1
            listed[np.uint64(size)] = cell
            size += count == _LISTED
    return size


@kernel
def _sides(cells: Ints) -> Ints:
    """The two ranks of each cell."""
    pairs = np.empty((len(cells), 2), np.int64)
    for place in range(len(cells)):
        high = int((1 + math.sqrt(1 + 8 * cells[place])) / 2)
        pairs[place, 0], pairs[place, 1] = high, cells[place] - high * (high - 1) // 2
    return pairs


@step
def _test(
    pairs: Ints, counts: Ints, whole: Ints, places: Ints, joints: Ints, held: Ints,
    bar: float, least: float, best: Floats,
) -> None:  # fmt: skip
    """Lower `best` by one stretch, in which the listed pairs sold `joints` and the ranks `held`."""
    baskets, window = float(held[-1]), float(whole[-1])
    for pair in range(len(pairs)):
        place, count = np.uint64(places[pair]), float(counts[pair])
        both = float(joints[place] if places[pair] < len(joints) else 0)
        if not is_faint(both, count, baskets, window, LEAST_SCORE):
            left, right = pairs[pair, 0], pairs[pair, 1]
            now = both, float(held[left]), float(held[right]), baskets
            before = count - both, whole[left] - now[1], whole[right] - now[2], window - baskets
            best[pair] = min(best[pair], over_bar(now, before, bar, least))
