"""The first test, straight from the log: which products and pairs differ from the whole baseline.

It knows nothing of rhythm, and only picks the patterns whose series are worth counting.
"""

import numpy as np

from stream_fim.alerts.evidence import Period, p_value, product
from stream_fim.alerts.log import tally
from stream_fim.alerts.series import LARGEST_BASKET
from stream_fim.alerts.shifts import shift_score
from stream_fim.native.arrays import Floats, Ints
from stream_fim.native.jit import kernel, step, with_length

FEWEST = 8
"""A product or a pair in fewer baskets of the window cannot show a change."""
_FEWEST_FOR_PAIRS = 25
"""Nor can a product in fewer show that its partners have changed."""
_MOST_PAIRED = 2048
"""Pairs are counted in a triangle of the best sellers, which this holds to 8 MB."""
_END = -2
"""The rank of a basket's end. A product that is not paired has -1."""
_LISTED = 4
"""A pair's count in a stretch is known once it reaches this, and is taken as 0 before."""


def highest(counts: Ints | Floats, least: int, most: int) -> Ints:
    """The places of the counts from `least` up, raised until `most` are left. Ties go together."""
    (places,) = (counts >= least).nonzero()
    if len(places) > most:
        places = places[counts[places] > np.partition(counts[places], -most - 1)[-most - 1]]
    return places


def census(
    codes: Ints, edges: Ints, totals: Ints, first_product: int, bars: Floats, least: float
) -> tuple[Ints, Ints, Floats]:
    """The window's pairs with enough sales, their counts, and their least p-value over its bar.

    `edges` go back through the log: its end, the start of each stretch, and its start.
    """
    paired = first_product + highest(totals[first_product:], _FEWEST_FOR_PAIRS, _MOST_PAIRED)
    paired = paired[np.argsort(-totals[paired])]  # The busy corner then stays in the CPU's cache.
    ranks = np.full(len(totals), -1, np.int16)
    ranks[0], ranks[paired] = _END, np.arange(len(paired))
    triangle = np.zeros(len(paired) * (len(paired) - 1) // 2, np.int32)
    return _census(codes, edges, paired, ranks, triangle, bars, least)


@kernel
def moved_products(codes: Ints, edges: Ints, totals: Ints, bars: Floats, least: float) -> Ints:
    """The products and categories that have moved in any stretch. `bars` are for each sale."""
    watched, size = np.empty(len(totals), np.int64), 0
    for code in range(1, len(totals)):
        watched[size] = code
        size += totals[code] >= FEWEST
    counts, found = np.zeros(len(totals), np.int64), 0
    for stretch in range(len(bars)):
        tally(codes[edges[stretch + 1] : edges[stretch]], 1, counts)
        baskets, earlier = float(counts[0]), float(totals[0] - counts[0])
        for place in range(found, size):
            code = watched[place]
            if _is_faint(counts[code], totals[code], counts[0], totals[0]):
                continue
            now = product(float(counts[code]), baskets)
            before = product(float(totals[code] - counts[code]), earlier)
            if _over_bar(now, before, bars[stretch], least) <= 1:
                watched[place], watched[found] = watched[found], code
                found += 1
    return watched[:found]


@step
def _is_faint(now: int, total: int, baskets: int, window: int) -> bool:
    """Whether a count is within two standard errors of its share, as most are. It is quick."""
    expected = total * (baskets / window)
    return bool((now - expected) ** 2 < 4 * expected * (1 - total / window) + 4)


@step
def _over_bar(now: Period, before: Period, bar: float, least: float) -> float:
    found = shift_score(now, before, least)
    return p_value(found) / (bar * (now[0] + before[0])) if found else np.inf


@kernel
def _census(
    codes: Ints, edges: Ints, paired: Ints, ranks: Ints, triangle: Ints, bars: Floats, least: float
) -> tuple[Ints, Ints, Floats]:
    parts = len(edges) - 1
    singles = np.zeros((parts, len(paired) + 1), np.int64)
    listed, size, joints = np.empty(1024, np.int64), 0, []
    for part in range(parts):
        for rank in range(len(paired) + 1 if part else 0):
            singles[part, rank] = singles[part - 1, rank]
        place = edges[part + 1]
        while place < edges[part]:
            listed = with_length(listed, size + 2 * LARGEST_BASKET**2, size)
            rest = codes[place : edges[part]]
            read, size = _count_pairs(rest, ranks, singles[part], triangle, listed, size)
            place += read
        joint = np.empty(size, np.int32)
        for entry in range(size):
            joint[entry] = triangle[_cell(listed[entry] >> 16, listed[entry] & 0xFFFF)]
        joints.append(joint)

    pairs, counts, best = np.empty((size, 2), np.int64), np.empty(size, np.int64), np.empty(size)
    kept, whole = 0, singles[-1]
    for entry in range(size):
        left, right, count = listed[entry] >> 16, listed[entry] & 0xFFFF, joints[-1][entry]
        if count < FEWEST:
            continue
        lowest = np.inf
        for part in range(parts - 1):
            held = singles[part]
            both = float(joints[part][entry] if entry < len(joints[part]) else 0)
            if _is_faint(int(both), count, held[-1], whole[-1]):
                continue
            now = both, float(held[left]), float(held[right]), float(held[-1])
            before = count - both, whole[left] - now[1], whole[right] - now[2], whole[-1] - now[3]
            lowest = min(lowest, _over_bar(now, before, bars[part], least))
        pairs[kept, 0] = min(paired[left], paired[right])
        pairs[kept, 1] = max(paired[left], paired[right])
        counts[kept], best[kept] = count, lowest
        kept += 1
    return pairs[:kept], counts[:kept], best[:kept]


@step
def _cell(high: int, low: int) -> int:
    return high * (high - 1) // 2 + low


@kernel
def _count_pairs(
    codes: Ints, ranks: Ints, singles: Ints, triangle: Ints, listed: Ints, size: int
) -> tuple[int, int]:
    """Count baskets until `listed` may overflow. Returns the codes read, and its new size."""
    basket, length = np.empty(len(singles), np.int64), 0
    for place in range(len(codes)):
        rank = ranks[np.uint32(codes[place])]
        basket[np.uint64(length)] = rank
        length += rank >= 0
        if rank != _END:
            continue
        if length <= LARGEST_BASKET:
            singles[-1] += 1
            for one in range(length):
                first = basket[np.uint64(one)]
                singles[np.uint64(first)] += 1
                for other in range(one):
                    second = basket[np.uint64(other)]
                    high, low = max(first, second), min(first, second)
                    cell = np.uint64(_cell(high, low))
                    triangle[cell] = count = triangle[cell] + 1
                    if count == _LISTED:
                        listed[size], size = high << 16 | low, size + 1
        length = 0
        if size + LARGEST_BASKET**2 > len(listed):
            return place + 1, size
    return len(codes), size
