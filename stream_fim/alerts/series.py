"""Exact counts, tick by tick, of the products and itemsets under study.

Each has a column. A new one is counted in the whole window, a product from the tallies and an
itemset from the baskets. After that, only ticks that change are counted again. It is a cache:
nothing that is published depends on what it holds.
"""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import chain, compress

import numpy as np

from stream_fim.alerts.counting import clear_columns, clear_rows, count_codes, count_itemsets
from stream_fim.alerts.ladder import Ladder
from stream_fim.alerts.subjects import UNKNOWN, Codes, Subjects
from stream_fim.alerts.tallies import Tallies
from stream_fim.mining.holders import Holders
from stream_fim.mining.log import BasketLog, Piece
from stream_fim.native.arrays import Ints, Ragged, grown, offsets_of

BASKETS, NOTHING = 0, UNKNOWN
"""The columns of code 0, and of whatever holds an unknown item. Both are always there."""
_LONG_AGO = -(1 << 62)
_BASKETS_A_READ = 1 << 18
_SEARCH, _FETCH = 2000, 4
"""What it costs to look up a product's baskets, and to fetch one, in baskets read in order."""
_Itemsets = tuple[Holders, Ints]


class Series:
    def __init__(self, log: BasketLog, subjects: Subjects, ladder: Ladder) -> None:
        self.tallies = Tallies(subjects, ladder.ticks, ladder.tick)
        self.by_tick: Ints = np.zeros((ladder.ticks, 2), np.int32)
        self.totals: Ints = np.zeros(2, np.int64)
        self.column_of: Ints = np.array([BASKETS, NOTHING], np.int32)
        """By code, or -1."""
        self.first = _LONG_AGO
        """The window's oldest tick."""
        self.rows: Ints = _ring(ladder.ticks)[: ladder.ticks]
        """The row of each of the window's ticks, oldest first."""
        self.log = log
        self._subjects = subjects
        self._ladder = ladder
        self._columns: dict[Codes, int] = {}
        self._itemsets: _Itemsets | None = None
        """The same for kernels, made when they are needed."""
        self._free: list[int] = []
        self._changed: set[int] = set()
        self._most_changed = 2 * ladder.ticks * ladder.tick

    @property
    def has_columns(self) -> bool:
        """Besides the two that are always there."""
        return len(self.totals) - len(self._free) > 2

    def note(self, entering: Iterable[int], expiring: Iterable[int]) -> None:
        """These blocks have changed."""
        self._changed.update(entering, expiring)
        if len(self._changed) > self._most_changed:  # The next look will count everything.
            self.first, self._changed = _LONG_AGO, set()

    def catch_up(self, newest: int) -> None:
        """Make the window end with that tick."""
        tick, ticks = self._ladder.tick, self._ladder.ticks
        start = max(self.first + ticks, newest + 1 - ticks)
        self.first = first = newest + 1 - ticks
        self.rows = _ring(ticks)[first % ticks : first % ticks + ticks]
        self.column_of = grown(self.column_of, self._subjects.size, -1)
        self._recount(start, newest + 1)
        for changed in {block // tick for block in self._changed}:
            if first <= changed < start:
                self._recount(changed, changed + 1)
        self._changed.clear()

    def of_codes(self, codes: Ints) -> Ints:
        """The columns of products or categories."""
        if (columns := self.column_of[codes]).min(initial=0) >= 0:
            return columns
        new = list(set(codes[columns < 0].tolist()))
        only = np.full(len(self.column_of), -1, np.int32)
        only[new] = self.column_of[new] = self._take(len(new))
        count_codes(self.tallies.sold, self.rows, only, self.by_tick, self.totals)
        return self.column_of[codes]

    def of_itemsets(self, itemsets: Sequence[Codes]) -> Ints:
        """Those of itemsets of any length."""
        itemsets = [(UNKNOWN,) if UNKNOWN in codes else tuple(sorted(codes)) for codes in itemsets]
        known = self._columns
        if new := list({codes for codes in itemsets if len(codes) > 1 and codes not in known}):
            self._add(dict(zip(new, self._take(len(new)), strict=True)))
        singles = np.array([codes[0] if len(codes) == 1 else 0 for codes in itemsets], np.int64)
        longer = np.array([known.get(codes, 0) for codes in itemsets], np.int64)
        return np.maximum(self.of_codes(singles), longer)

    def keep(self, columns: Ints) -> None:
        """Free all the other columns."""
        is_kept = np.zeros(len(self.totals), np.bool_)
        is_kept[columns] = is_kept[[BASKETS, NOTHING]] = True
        self.column_of[~is_kept[self.column_of]] = -1
        kept = compress(self._columns.items(), is_kept[list(self._columns.values())].tolist())
        self._columns, self._itemsets = dict(kept), None
        self._free = np.flatnonzero(~is_kept)[::-1].tolist()

    def read(self, start: int, stop: int) -> Iterable[Piece]:
        """The baskets of those ticks, counted from the window's oldest."""
        return self.log.read(*self._blocks(start, stop))

    def reach(self, code: int, baskets: int) -> int:
        """The ticks in which a product has about so many baskets, and one at least."""
        return 1 + len(self.rows) * baskets // (1 + self.tallies.sold.totals.item(code))

    def _blocks(self, start: int, stop: int) -> tuple[int, int]:
        return (self.first + start) * self._ladder.tick, (self.first + stop) * self._ladder.tick

    def _add(self, columns: dict[Codes, int]) -> None:
        """Count new itemsets in the baskets of their rarest products, or in all if quicker."""
        self._columns |= columns
        self._itemsets, sold, ticks = None, self.tallies.sold.totals.item, len(self.rows)
        by_rarest: dict[int, dict[Codes, int]] = {}
        for codes, column in columns.items():
            by_rarest.setdefault(min(codes, key=sold), {})[codes] = column
        if sum(_SEARCH + _FETCH * sold(code) for code in by_rarest) > sold(0):
            itemsets = self._for_kernels(columns)
            for piece in self.read(0, ticks):
                self._count_itemsets(piece, itemsets)
            return
        for code, own in by_rarest.items():
            itemsets, reach = self._for_kernels(own), self.reach(code, _BASKETS_A_READ)
            item = np.array([code - self._subjects.first], np.int32)
            for tick in range(0, ticks, reach):
                piece = self.log.holding(item, *self._blocks(tick, tick + reach))
                self._count_itemsets(piece, itemsets)

    def _recount(self, start: int, stop: int) -> None:
        start, stop = start - self.first, stop - self.first
        self.tallies.clear(rows := self.rows[start:stop])
        clear_rows(rows, self.by_tick, self.totals)
        for piece in self.read(start, stop):
            self.tallies.add(piece)
            if self._columns:
                self._itemsets = self._itemsets or self._for_kernels(self._columns)
                self._count_itemsets(piece, self._itemsets)
        count_codes(self.tallies.sold, rows, self.column_of, self.by_tick, self.totals)

    def _for_kernels(self, columns: dict[Codes, int]) -> _Itemsets:
        offsets = offsets_of(np.fromiter(map(len, columns), np.int64))
        items = np.fromiter(chain.from_iterable(columns), np.int32) - self._subjects.first
        return Holders.of(Ragged(offsets, items)), np.fromiter(columns.values(), np.int64)

    def _count_itemsets(self, piece: Piece, itemsets: _Itemsets) -> None:
        blocks, (offsets, items), tick = *piece, self._ladder.tick
        count_itemsets(*itemsets, blocks, offsets, items, tick, self.by_tick, self.totals)

    def _take(self, count: int) -> list[int]:
        """Free columns, set to 0."""
        if count > len(self._free):
            old, held = self.by_tick, len(self.totals)
            size = (held + count - len(self._free)) * 5 // 4
            self.by_tick = np.zeros((len(old), size), np.int32)
            self.by_tick[:, :held] = old
            self.totals = np.concatenate([self.totals, np.zeros(size - held, np.int64)])
            self._free[:0] = range(size - 1, held - 1, -1)
        columns, self._free[-count:] = self._free[-count:], []
        clear_columns(np.array(columns), self.by_tick, self.totals)
        return columns


@cache  # All the scopes ask for the same.
def _ring(ticks: int) -> Ints:
    return np.arange(2 * ticks) % ticks
