"""The window as one look sees it. Ticks are counted from its oldest, which is 0."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from stream_fim.alerts.ladder import Ladder
from stream_fim.alerts.series import Series
from stream_fim.alerts.subjects import Codes, Subjects
from stream_fim.alerts.tallies import tally
from stream_fim.native.arrays import Flags, Floats, Ints
from stream_fim.native.jit import step

NEVER = 1 << 62
"""Later than any block."""


class Frame(NamedTuple):
    """What kernels need of a look. They take a pattern as a row of five numbers: its column,
    those of its two sides, and their codes. A product's are its column, 0, 0, its code and 0."""

    by_tick: Ints
    rows: Ints
    strata: Ints
    times: Ints
    """When each tick starts, and then when the last one ends. Empty in a count window."""
    episodes: Ints
    """Each one's key, first block and last block, in order of key."""
    first: int
    tick: int
    period: int
    day: int
    recent: int


class View(NamedTuple):
    ladder: Ladder
    subjects: Subjects
    series: Series
    strata: Ints
    times: Ints

    def frame(self, episodes: Ints) -> Frame:
        """It holds until the series gain a column."""
        ladder, _, series, strata, times = self
        spans = series.first, ladder.tick, ladder.period, ladder.day, ladder.recent
        return Frame(series.by_tick, series.rows, strata, times, episodes, *spans)

    def tick_of(self, block: int) -> int:
        """Negative if the block has left the window."""
        return block // self.ladder.tick - self.series.first

    def block_of(self, tick: int) -> int:
        return (self.series.first + tick) * self.ladder.tick

    def patterns(self, sides: Sequence[tuple[Codes, Codes]]) -> Ints:
        """As rows for kernels, given each antecedent and consequent, or a product and nothing."""
        parts = [(left + right, left, right) if right else (left, (), ()) for left, right in sides]
        columns = self.series.of_itemsets([part for three in parts for part in three])
        codes = np.array([(min(left), min(right, default=0)) for left, right in sides], np.int64)
        return np.column_stack([columns.reshape(-1, 3), codes.reshape(-1, 2)])

    def course(self, itemsets: Sequence[Codes]) -> Floats:
        """A row for each, with the running sum of its counts."""
        columns = self.series.of_itemsets(itemsets)
        course = np.zeros((len(itemsets), self.ladder.ticks + 1))
        course[:, 1:] = self.series.by_tick[self.series.rows, columns[:, None]].cumsum(axis=1)
        return course

    def sold(self, ticks: slice | Ints) -> Ints:
        """By code: its baskets in those ticks."""
        counts = np.zeros(len(self.series.tallies.sold.totals), np.int32)
        tally(self.series.tallies.sold, self.series.rows[ticks], 1, counts)
        return counts


@step
def exclude(
    pool: Flags, episodes: Ints, key: int, before: int, oldest: int, tick: int
) -> tuple[int, int]:
    """Take out of the pool the episodes of that key which began before that block.

    Returns how many they are, and the tick that follows the last of them.
    """
    place, stop = 0, len(episodes)
    while place < stop:
        middle = (place + stop) // 2
        place, stop = (middle + 1, stop) if episodes[middle, 0] < key else (place, middle)
    found = after = 0
    while place < len(episodes) and episodes[place, 0] == key:
        start, stop = episodes[place, 1] // tick - oldest, episodes[place, 2] // tick - oldest + 1
        if episodes[place, 1] < before:
            found, after = found + 1, max(after, stop)
            for inside in range(max(start, 0), min(stop, len(pool))):
                pool[inside] = False
        place += 1
    return found, after
