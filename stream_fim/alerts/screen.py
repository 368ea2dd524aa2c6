"""The first test, straight from the tallies: which products differ from the whole baseline.

It knows nothing of rhythm, and only picks the products whose series are worth counting.
"""

import numpy as np

from stream_fim.alerts.evidence import Period, p_value, product
from stream_fim.alerts.shifts import LEAST_SCORE, shift_score
from stream_fim.alerts.tallies import Sold, entry_at, places_in
from stream_fim.native.arrays import Flags, Floats, Ints
from stream_fim.native.jit import kernel, step

FEWEST = 8
"""A product or a pair in fewer baskets of the window cannot show a change."""
_FEWEST_TO_RISE, _FEWEST_TO_FALL = 3, 4
"""A rise needs that many sales in its stretch, and a fall about that many expected."""


@kernel
def moved_products(
    sold: Sold, rows: Ints, column_of: Ints, is_open: Flags,
    lengths: Ints, bars: Floats, least: float,
) -> Ints:  # fmt: skip
    """As patterns: the products and categories without an alert that have moved in any stretch.

    `bars` are for each sale. Only steady sellers and what sold in the stretch need be tested.
    """
    totals, ticks, longest = sold.totals, len(rows), 0.0
    for row in rows[ticks - lengths[-1] :]:
        longest += sold.sizes[row, 0]
    steady = max(int(_FEWEST_TO_FALL * (totals[0] / max(longest, 1) - 1)), FEWEST)
    watched, size = np.empty(len(totals) + 1, np.uint32), 0
    for code in range(1, len(totals)):
        if totals[code] >= steady:
            watched[size], size = code, size + 1
    counts, found, stop = np.zeros(len(totals), np.int32), 0, ticks
    for stretch in range(len(lengths)):
        for row in rows[ticks - lengths[stretch] : stop]:
            for place in places_in(sold, row):
                code, count = entry_at(sold, place)
                had, counts[code] = counts[code], counts[code] + count
                is_new = (had < _FEWEST_TO_RISE) & (had + count >= _FEWEST_TO_RISE) & (code > 0)
                watched[np.uint64(size)] = code
                size += is_new & (totals[code] >= FEWEST) & (totals[code] < steady)
        stop, needed = ticks - lengths[stretch], LEAST_SCORE
        while p_value(needed + 0.25) > bars[stretch] * totals[0]:
            needed += 0.25
        baskets, window = float(counts[0]), float(totals[0])
        for place in range(found, size):
            code = watched[np.uint64(place)]
            now, total = float(counts[code]), float(totals[code])
            if is_faint(now, total, baskets, window, needed):
                continue
            if column_of[code] >= 0 and is_open[column_of[code]]:
                continue
            before = product(total - now, window - baskets)
            if over_bar(product(now, baskets), before, bars[stretch], least) <= 1:
                watched[place], watched[found] = watched[found], code
                found += 1
    patterns = np.zeros((found, 5), np.int64)
    for place in range(found):
        patterns[place, 3] = watched[place]
    return patterns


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
    return bool(excess * abs(excess) < needed**2 * variance * (rest if now > expected else 0.5))


@step
def over_bar(now: Period, before: Period, bar: float, least: float) -> float:
    """A shift's p-value over its bar, which is given for each sale."""
    found = shift_score(now, before, least)
    return p_value(found) / (bar * (now[0] + before[0])) if found else np.inf
