"""What is spent on each item in a window, or in all of `mine`'s input."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from stream_fim.baskets.amounts import NO_AMOUNT, PARTS, Amounts, narrowed
from stream_fim.baskets.dimensions import Dimensions
from stream_fim.native.arrays import Floats, Ints, Ragged, grown
from stream_fim.native.jit import kernel

_SUM, _BASKETS, _LAST_BASKET = range(3)


class Spending:
    """Sums by mined item, so categories have theirs too. They are whole numbers, and never drift.

    A block keeps only its own sums, to take them off when it expires. Nothing here is stored: the
    amounts are stored with their baskets, and are added again at a restart.
    """

    def __init__(self, dimensions: Dimensions) -> None:
        self._dimensions = dimensions
        self._sums: Ints = np.zeros(0, np.int64)
        self._baskets: Ints = np.zeros(0, np.int64)
        """By item: how many baskets have an amount for it."""
        self._known = 0
        self._blocks: dict[int, list[_Sums]] = {}
        self._room: Ints = np.zeros((0, 3), np.int64)
        """By item: for `_summed` to work in, and all 0 between uses."""

    @property
    def is_known(self) -> bool:
        """Whether any basket has an amount."""
        return self._known > 0

    def mean(self, items: Ints) -> Floats:
        """What a basket that holds the item spends on it. NaN where no basket says."""
        baskets = self._of(self._baskets, items)
        return self.total(items) / np.where(baskets > 0, baskets, np.nan)

    def total(self, items: Ints) -> Floats:
        return self._of(self._sums, items) / PARTS

    def add(self, block: int | None, baskets: Ragged, amounts: Amounts, sign: int = 1) -> None:
        """Count stored baskets in or, with a sign of -1, out. A block of None never expires."""
        if amounts is None:
            return
        mined_as, above = self._dimensions.mapping(baskets)
        size = max(len(mined_as), int(baskets.values.max(initial=-1)) + 1)
        self._sums, self._baskets = grown(self._sums, size), grown(self._baskets, size)
        self._room = grown(self._room, size)
        items, sums, counts = _summed(
            baskets, amounts.astype(np.int64), mined_as, above, self._room
        )
        own = _Sums(items, narrowed(sign * sums), narrowed(sign * counts))
        self._count(own, 1)
        if block is not None:
            self._blocks.setdefault(block, []).append(own)

    def expire(self, blocks: Iterable[int]) -> None:
        for block in blocks:
            for sums in self._blocks.pop(block, ()):
                self._count(sums, -1)

    def _count(self, own: "_Sums", sign: int) -> None:
        self._sums[own.items] += sign * own.sums.astype(np.int64)
        self._baskets[own.items] += sign * own.baskets
        self._known += sign * int(own.baskets.sum())

    @staticmethod
    def _of(column: Ints, items: Ints) -> Ints:
        found, is_held = np.zeros(np.shape(items), np.int64), (items >= 0) & (items < len(column))
        found[is_held] = column[items[is_held]]
        return found


class _Sums(NamedTuple):
    items: Ints
    sums: Ints
    baskets: Ints


@kernel
def _summed(
    baskets: Ragged, amounts: Ints, mined_as: Ints, above: Ints, room: Ints
) -> tuple[Ints, Ints, Ints]:
    """The fields of a `_Sums`. An empty `mined_as` leaves each item as it is."""
    items, size = np.empty(min(len(room), len(amounts) * (1 + above.shape[1])), np.int32), 0
    for basket in range(1, len(baskets.offsets)):
        for place in range(baskets.offsets[basket - 1], baskets.offsets[basket]):
            stored = baskets.values[place]
            for level in range(-1, above.shape[1] if amounts[place] != NO_AMOUNT else -1):
                own = mined_as[stored] if len(mined_as) else stored
                item = own if level < 0 else above[stored, level]
                if item < 0:
                    continue
                if room[item, _BASKETS] == 0:
                    items[size] = item
                    size += 1
                room[item, _SUM] += amounts[place]
                room[item, _BASKETS] += room[item, _LAST_BASKET] != basket
                room[item, _LAST_BASKET] = basket
    sums, counts = np.empty(size, np.int64), np.empty(size, np.int64)
    for number, item in enumerate(items[:size]):
        sums[number], counts[number] = room[item, _SUM], room[item, _BASKETS]
        room[item, _SUM] = room[item, _BASKETS] = room[item, _LAST_BASKET] = 0
    return items[:size].copy(), sums, counts
