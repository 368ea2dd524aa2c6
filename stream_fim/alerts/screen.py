"""The first test, straight from the tallies: which products differ from the whole baseline.

It knows nothing of rhythm, and only picks the products whose series are worth counting.
"""

import numpy as np

from stream_fim.alerts.evidence import Period, p_value, product
from stream_fim.alerts.shifts import LEAST_SCORE, is_faint, shift_score
from stream_fim.alerts.tallies import Sold, tally
from stream_fim.native.arrays import Flags, Floats, Ints
from stream_fim.native.intrinsics import lowest_bit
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
    totals, ticks = sold.totals, len(rows)
    counts, stop = np.zeros(len(totals), np.int32), ticks - lengths[-1]
    tally(sold, rows[stop:], 1, counts)
    steady = _FEWEST_TO_FALL * (totals[0] // max(counts[0], 1) - 1)
    flags, places = new_flags(len(totals)), np.empty(len(totals), np.uint32)
    for code in range(len(totals)):
        may_move = (counts[code] >= _FEWEST_TO_RISE) | (totals[code] >= steady)
        flags[code] = may_move & (totals[code] >= FEWEST) & (code > 0)
    watched = np.empty(list_flagged(flags, places), np.uint32)
    wholes, flags = np.empty(len(watched)), new_flags(len(watched))
    for place in range(len(watched)):
        code = watched[place] = places[place]
        is_new = column_of[code] < 0 or not is_open[column_of[code]]
        wholes[place] = totals[code] * is_new  # At 0 it is passed over.
    patterns, found = np.empty((len(watched), 5), np.int64), 0
    for stretch in range(len(lengths) - 1, -1, -1):
        tally(sold, rows[stop : ticks - lengths[stretch]], -1, counts)
        stop, needed = ticks - lengths[stretch], LEAST_SCORE
        while p_value(needed + 0.25) > bars[stretch] * totals[0]:
            needed += 0.25
        baskets, window = float(counts[0]), float(totals[0])
        for place in range(len(watched)):  # Without branches, this loop is vectorised.
            now, total = float(counts[watched[place]]), wholes[place]
            flags[place] = (total > 0) & (not is_faint(now, total, baskets, window, needed))
        for place in places[: list_flagged(flags, places)]:
            now = float(counts[watched[place]])
            before = product(wholes[place] - now, window - baskets)
            if over_bar(product(now, baskets), before, bars[stretch], least) <= 1:
                row, found, wholes[place] = patterns[found], found + 1, 0
                row[0], row[1], row[2], row[3], row[4] = 0, 0, 0, watched[place], 0
    return patterns[:found]


@kernel
def new_flags(size: int) -> Flags:
    """Padded to whole words, for `list_flagged`."""
    return np.zeros((size + 7) // 8 * 8, np.bool_)


@step
def list_flagged(flags: Flags, places: Ints) -> int:
    """Put in the places of the flags that are set, reading eight at a time. Returns how many."""
    words, size = flags.view(np.uint64), 0
    for number in range(len(words)):
        word = words[number]
        while word:
            places[size] = 8 * number + (lowest_bit(word) >> 3)
            word, size = word & (word - np.uint64(1)), size + 1
    return size


@step
def over_bar(now: Period, before: Period, bar: float, least: float) -> float:
    """A shift's p-value over its bar, which is given for each sale."""
    found = shift_score(now, before, least)
    return p_value(found) / (bar * (now[0] + before[0])) if found else np.inf
