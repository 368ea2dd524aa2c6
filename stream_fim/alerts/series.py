"""Exact counts, tick by tick, of the products and itemsets under study.

Each has a column. A new one is counted in the whole window, a product from the tallies and an
itemset from the baskets. After that, only ticks that change are counted again. It is a cache:
nothing that is published depends on what it holds.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from stream_fim.alerts.ladder import Ladder
from stream_fim.alerts.subjects import UNKNOWN, Codes, Subjects
from stream_fim.alerts.tallies import Sold, Tallies, entry_at, places_in
from stream_fim.mining.log import BasketLog, Piece
from stream_fim.native.arrays import Ints, grown
from stream_fim.native.intrinsics import popcount
from stream_fim.native.jit import kernel, step

BASKETS, NOTHING = 0, UNKNOWN
"""The columns of code 0, and of whatever holds an unknown item. Both are always there."""
_BASKETS_A_READ = 1 << 18


class Series:
    def __init__(self, log: BasketLog, subjects: Subjects, ladder: Ladder) -> None:
        self.tallies = Tallies(subjects, ladder.ticks, ladder.tick)
        self.by_tick: Ints = np.zeros((ladder.ticks, 2), np.int32)
        self.totals: Ints = np.zeros(2, np.int64)
        self.column_of: Ints = np.array([BASKETS, NOTHING], np.int32)
        """By code, or -1."""
        self.first: int = -(1 << 62)
        """The window's oldest tick."""
        self._ring: Ints = np.arange(2 * ladder.ticks) % ladder.ticks
        self.rows: Ints = self._ring[: ladder.ticks]
        """The row of each of the window's ticks, oldest first."""
        self._log = log
        self._subjects = subjects
        self._ladder = ladder
        self._columns: dict[Codes, int] = {}
        self._itemsets: Ints = np.zeros((0, 3), np.int32)
        """Each one's column and its item numbers, of which a shorter one repeats the last."""
        self._free: list[int] = []
        self._stale: set[int] = set()

    def note(self, blocks: Iterable[int]) -> None:
        """These blocks have changed. Those of ticks that are yet to be counted need no note."""
        for block in blocks:
            if (tick := block // self._ladder.tick) < self.first + self._ladder.ticks:
                self._stale.add(tick)

    def catch_up(self, newest: int) -> None:
        """Make the window end with that tick."""
        ticks, stale = self._ladder.ticks, self._stale
        start = max(self.first + ticks, newest + 1 - ticks)
        self.first, self._stale = newest + 1 - ticks, set()
        self.rows = self._ring[self.first % ticks :][:ticks]
        self.column_of = grown(self.column_of, self._subjects.size, -1)
        self._recount(start, newest + 1)
        for tick in stale:
            if self.first <= tick < start:
                self._recount(tick, tick + 1)

    def of_codes(self, codes: Ints) -> Ints:
        """The columns of products or categories."""
        if (columns := self.column_of[codes]).min(initial=0) >= 0:
            return columns
        new = list(set(codes[columns < 0].tolist()))
        only = np.full(len(self.column_of), -1, np.int32)
        only[new] = self.column_of[new] = self._take(len(new))
        _count_codes(self.tallies.sold, self.rows, only, self.by_tick, self.totals)
        return self.column_of[codes]

    def of_itemsets(self, itemsets: Sequence[Codes], among: int = 0) -> Ints:
        """Those of itemsets of any length. If all hold the product `among`, that saves reading."""
        itemsets = [(UNKNOWN,) if UNKNOWN in codes else tuple(sorted(codes)) for codes in itemsets]
        longer = [codes for codes in itemsets if len(codes) > 1]
        if new := [codes for codes in dict.fromkeys(longer) if codes not in self._columns]:
            added = self._enter(new)
            for piece in self._window_holding(among) if among else self.read(0, len(self.rows)):
                self._count_itemsets(piece, added)
        singles = np.array([codes[0] if len(codes) == 1 else 0 for codes in itemsets], np.int64)
        columns = self.of_codes(singles)
        columns[[len(codes) > 1 for codes in itemsets]] = [self._columns[codes] for codes in longer]
        return columns

    def keep(self, columns: Ints) -> None:
        """Free all the other columns."""
        is_kept = np.zeros(len(self.totals), np.bool_)
        is_kept[columns] = is_kept[[BASKETS, NOTHING]] = True
        self.column_of[~is_kept[self.column_of]] = -1
        self._columns = {codes: at for codes, at in self._columns.items() if is_kept[at]}
        width = 1 + max(map(len, self._columns), default=2)
        self._itemsets = self._itemsets[is_kept[self._itemsets[:, 0]], :width].copy()
        self._free = np.flatnonzero(~is_kept)[::-1].tolist()
        self.by_tick *= is_kept
        self.totals *= is_kept

    def read(self, start: int, stop: int) -> Iterable[Piece]:
        """The baskets of those ticks, counted from the window's oldest."""
        return self._log.read(*self._blocks(start, stop))

    def holding(self, code: int, start: int, stop: int) -> Piece:
        """Those of them that hold a product."""
        item = np.array([code - self._subjects.first], np.int32)
        return self._log.holding(item, *self._blocks(start, stop))

    def reach(self, code: int) -> int:
        """How many ticks of a product's baskets can be held in memory at once."""
        return 1 + len(self.rows) * _BASKETS_A_READ // (1 + int(self.tallies.sold.totals[code]))

    def _blocks(self, start: int, stop: int) -> tuple[int, int]:
        return (self.first + start) * self._ladder.tick, (self.first + stop) * self._ladder.tick

    def _window_holding(self, code: int) -> Iterable[Piece]:
        reach = self.reach(code)
        return (self.holding(code, tick, tick + reach) for tick in range(0, len(self.rows), reach))

    def _recount(self, start: int, stop: int) -> None:
        start, stop = start - self.first, stop - self.first
        self.tallies.clear(rows := self.rows[start:stop])
        _clear(rows, self.by_tick, self.totals)
        for piece in self.read(start, stop):
            self.tallies.add(piece)
            self._count_itemsets(piece, self._itemsets)
        _count_codes(self.tallies.sold, rows, self.column_of, self.by_tick, self.totals)

    def _count_itemsets(self, piece: Piece, itemsets: Ints) -> None:
        baskets = piece.blocks, *piece.baskets, self._ladder.tick, len(self.column_of)
        _count_itemsets(*baskets, itemsets, self.by_tick, self.totals)

    def _enter(self, itemsets: list[Codes]) -> Ints:
        """Give them columns. Returns their rows."""
        columns, held = self._take(len(itemsets)), self._itemsets
        self._columns.update(zip(itemsets, columns, strict=True))
        width = max(held.shape[1] - 1, *map(len, itemsets))
        codes = np.array([own + own[-1:] * (width - len(own)) for own in itemsets])
        added = np.column_stack([columns, codes - self._subjects.first]).astype(np.int32)
        held = held.take(range(1 + width), axis=1, mode="clip")
        self._itemsets = np.concatenate([held, added])
        return added

    def _take(self, count: int) -> list[int]:
        """Free columns, which are all 0."""
        if count > len(self._free):
            old, held = self.by_tick, len(self.totals)
            size = (held + count - len(self._free)) * 5 // 4
            self.by_tick = np.zeros((len(old), size), np.int32)
            self.by_tick[:, :held] = old
            self.totals = np.concatenate([self.totals, np.zeros(size - held, np.int64)])
            self._free[:0] = range(size - 1, held - 1, -1)
        return [self._free.pop() for _ in range(count)]


@step
def _clear(rows: Ints, by_tick: Ints, totals: Ints) -> None:
    for row in rows:
        for column in range(len(totals)):
            totals[column] -= by_tick[row, column]
            by_tick[row, column] = 0


@step
def _count_codes(sold: Sold, rows: Ints, column_of: Ints, by_tick: Ints, totals: Ints) -> None:
    for row in rows:
        for place in places_in(sold, row):
            code, count = entry_at(sold, place)
            column = column_of[code]
            if column >= 0:
                by_tick[row, column] += count
                totals[column] += count


@kernel
def _count_itemsets(
    blocks: Ints, offsets: Ints, items: Ints, tick: int, size: int,
    itemsets: Ints, by_tick: Ints, totals: Ints,
) -> None:  # fmt: skip
    """Up to 64 baskets of one tick at a time, with a bit for each basket that holds an item."""
    holders, basket = np.empty(size, np.uint64), 0
    while basket < len(blocks) and len(itemsets):
        for row in range(len(itemsets)):  # The other items' holders are never read.
            for place in range(1, itemsets.shape[1]):
                holders[np.uint32(itemsets[row, place])] = 0
        number, bit = blocks[basket] // tick, np.uint64(1)
        while bit and basket < len(blocks) and 0 <= blocks[basket] - number * tick < tick:
            for item in items[offsets[basket] : offsets[basket + 1]]:
                holders[np.uint32(item)] |= bit
            basket, bit = basket + 1, bit << np.uint64(1)
        counts = by_tick[number % len(by_tick)]
        for row in range(len(itemsets)):
            baskets = ~np.uint64(0)
            for place in range(1, itemsets.shape[1]):
                baskets &= holders[np.uint32(itemsets[row, place])]
            counts[np.uint32(itemsets[row, 0])] += popcount(baskets)
            totals[np.uint32(itemsets[row, 0])] += popcount(baskets)
