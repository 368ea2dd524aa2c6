"""Exact counts, tick by tick, of the itemsets under study.

A new itemset is counted in the whole log. After that, only ticks that change are counted again.
It is a cache: nothing that is published depends on what it holds.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from stream_fim.alerts.ladder import Ladder
from stream_fim.alerts.log import BasketLog
from stream_fim.alerts.subjects import Codes
from stream_fim.native.arrays import Floats, Ints, Words
from stream_fim.native.intrinsics import popcount
from stream_fim.native.jit import kernel, step

LARGEST_BASKET = 100
"""A larger basket is a wholesale order or a stock-take, and is weighed as one of this size."""
_NO_SIZES = np.zeros((0, 3))


class Counts(NamedTuple):
    """Ticks take turns at the rows, so that none is ever moved."""

    by_tick: Ints
    """A column for each itemset. Column 0 has the baskets."""
    totals: Ints
    sizes: Floats
    """Of each tick's baskets of `s` products: their number, Σs and Σs(s − 1)."""
    rows: Ints
    """The row of each of the window's ticks, oldest first."""


class Series:
    def __init__(self, log: BasketLog, ladder: Ladder, first_product: int) -> None:
        self.first = 0
        """The window's oldest tick."""
        self.starts: Ints = np.zeros(ladder.ticks + 1, np.int64)
        """Where each tick starts in the log, and then where the last one ends."""
        self._log = log
        self._ladder = ladder
        self._first_product = first_product
        self._columns: dict[Codes, int] = {(): 0}
        self._itemsets: Ints = np.zeros((1, 2), np.int32)
        self._asked: set[Codes] = set()
        self._ticks = np.arange(ladder.ticks + 1)
        by_tick, sizes = np.zeros((ladder.ticks, 1), np.int32), np.zeros((ladder.ticks, 3))
        self.counts = Counts(by_tick, np.zeros(1, np.int64), sizes, self._ticks[:-1])

    def catch_up(self, newest: int) -> None:
        """Make the window end with that tick."""
        tick, ticks = self._ladder.tick, self._ladder.ticks
        self.first = newest + 1 - ticks
        changed = {(block // tick - self.first) % ticks for block in self._log.catch_up()}
        numbers = self._ticks + self.first
        self.starts = self._log.starts(numbers * tick)
        self.counts = Counts(*self.counts[:3], numbers[:-1] % ticks)
        self._count(np.fromiter(changed, np.int64), 0, self.counts.sizes)

    def columns(self, itemsets: Sequence[Codes]) -> Ints:
        """Where they are in `counts`, until the next `forget`."""
        self._asked.update(itemsets)
        if new := [codes for codes in dict.fromkeys(itemsets) if codes not in self._columns]:
            self._add(new)
        return np.fromiter(map(self._columns.__getitem__, itemsets), np.int64, len(itemsets))

    def of(self, itemsets: Sequence[Codes]) -> Floats:
        """A row for each, with its count in each tick."""
        columns = self.columns(itemsets)
        return _gathered(self.counts.by_tick, self.counts.rows, columns)

    def forget(self) -> None:
        """Drop the itemsets that were not asked for since the last call, once they are many."""
        kept = [codes for codes in self._columns if not codes or codes in self._asked]
        self._asked = set()
        if 4 * len(kept) < 3 * len(self._columns):
            columns = np.fromiter(map(self._columns.__getitem__, kept), np.int64)
            by_tick, totals, sizes, rows = self.counts
            self.counts = Counts(by_tick.take(columns, axis=1), totals[columns], sizes, rows)
            self._itemsets = self._itemsets[columns]
            self._columns = dict(zip(kept, range(len(kept)), strict=True))

    def _add(self, itemsets: list[Codes]) -> None:
        held, width = self._itemsets.shape
        size, new = held + len(itemsets), _padded(itemsets, width)
        self._columns.update(zip(itemsets, range(held, size), strict=True))
        self._itemsets, old = np.zeros((size, new.shape[1]), np.int32), self._itemsets
        self._itemsets[:held, :width], self._itemsets[held:] = old, new
        by_tick, totals, sizes, rows = self.counts
        if size > len(totals):
            room = size + size // 4
            self.counts = Counts(
                np.zeros((len(rows), room), np.int32), np.zeros(room, np.int64), sizes, rows
            )
            self.counts.by_tick[:, :held], self.counts.totals[:held] = (
                by_tick[:, :held],
                totals[:held],
            )
        self._count(self._ticks[:-1], held, _NO_SIZES)

    def _count(self, ticks: Ints, first_column: int, sizes: Floats) -> None:
        by_tick, totals, _, rows = self.counts
        holders = np.empty(len(self._log.totals), np.uint64)
        log = self._log.codes, self.starts, self._first_product, holders
        _recount(*log, ticks, self._itemsets, first_column, by_tick, totals, sizes, rows)


def _padded(itemsets: Sequence[Codes], width: int) -> Ints:
    """As rows of one length. Code 0 fills them, since it is in every basket."""
    width = max(width, *map(len, itemsets))
    return np.array([codes + (0,) * (width - len(codes)) for codes in itemsets], np.int32)


@step
def _recount(
    codes: Ints, starts: Ints, first_product: int, holders: Words,
    ticks: Ints, itemsets: Ints, first: int,
    by_tick: Ints, totals: Ints, sizes: Floats, rows: Ints,
) -> None:  # fmt: skip
    """Count the itemsets from `first` on in those ticks, and the sizes if they are given."""
    for tick in ticks:
        part, counts = codes[starts[tick] : starts[tick + 1]], by_tick[rows[tick]]
        for column in range(first, len(itemsets)):
            totals[column] -= counts[column]
            counts[column] = 0
        _count_in(part, itemsets[first:], holders, counts[first:])
        for column in range(first, len(itemsets)):
            totals[column] += counts[column]
        if len(sizes):
            baskets = lines = pairs = size = 0
            for code in part:
                ended = min(size, LARGEST_BASKET) * (code == 0)
                baskets, lines, pairs = baskets + (code == 0), lines + ended, pairs + ended**2
                size = (size + (code >= first_product)) * (code != 0)
            row = sizes[rows[tick]]
            row[0], row[1], row[2] = baskets, lines, pairs - lines


@step
def _count_in(codes: Ints, itemsets: Ints, holders: Words, counts: Ints) -> None:
    """Add to the counts, 64 baskets at a time, with a bit for each basket that holds a code."""
    place, width = 0, itemsets.shape[1]
    while place < len(codes):
        for row in range(len(itemsets)):  # The other codes' holders are never read.
            for column in range(width):
                holders[np.uint32(itemsets[row, column])] = 0
        bit = np.uint64(1)
        while bit and place < len(codes):
            code = np.uint32(codes[np.uint64(place)])
            holders[code] |= bit
            bit <<= np.uint64(code == 0)
            place += 1
        for row in range(len(itemsets)):
            baskets = holders[np.uint32(itemsets[row, 0])]
            for column in range(1, width):
                baskets &= holders[np.uint32(itemsets[row, column])]
            counts[row] += popcount(baskets)


@kernel
def _gathered(by_tick: Ints, rows: Ints, columns: Ints) -> Floats:
    series = np.empty((len(columns), len(rows)))
    for tick in range(len(rows)):
        for place in range(len(columns)):
            series[place, tick] = by_tick[rows[tick], columns[place]]
    return series
