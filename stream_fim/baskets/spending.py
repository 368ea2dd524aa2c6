"""What is spent on each item in a window, or in all of `mine`'s input."""

from collections.abc import Iterable

import numpy as np

from stream_fim.baskets.amounts import NO_AMOUNT, PARTS, Amounts
from stream_fim.baskets.dimensions import Dimensions
from stream_fim.native.arrays import Floats, Ints, Ragged, Records, grown
from stream_fim.native.jit import kernel, step

_SUM = np.dtype([("amount", np.int64), ("baskets", np.int32), ("item", np.int32)], align=True)
_ITEM = np.dtype([("amount", np.int64), ("baskets", np.int32), ("place", np.int32)], align=True)


class Spending:
    """Sums by mined item, so categories have theirs too. They are whole numbers, and never drift.

    A block keeps only its own sums, to take them off when it expires. Nothing here is stored: the
    amounts are stored with their baskets, and are added again at a restart.
    """

    def __init__(self, dimensions: Dimensions) -> None:
        self._dimensions = dimensions
        self._items: Records = np.zeros(0, _ITEM)
        """`baskets` are those with an amount for it. `place` is room for `_summed` to work in."""
        self._known = 0
        self._blocks: dict[int, list[Records]] = {}

    @property
    def is_known(self) -> bool:
        """Whether any basket has an amount."""
        return self._known > 0

    def mean(self, items: Ints) -> Floats:
        """What a basket that holds the item spends on it. NaN where no basket says."""
        rows = np.arange(len(items) + 1)
        return self.on_itemsets(Ragged(rows, items.astype(np.int32)), rows[:-1])

    def on_itemsets(self, itemsets: Ragged, rows: Ints) -> Floats:
        """The sum of `mean` over the items of each of those rows."""
        return _on_itemsets(self._items, *itemsets, rows.astype(np.int64))

    def total(self, items: Ints) -> Floats:
        totals, is_held = np.zeros(len(items)), (items >= 0) & (items < len(self._items))
        totals[is_held] = self._items["amount"][items[is_held]] / PARTS
        return totals

    def add(self, block: int | None, baskets: Ragged, amounts: Amounts, sign: int = 1) -> None:
        """Count stored baskets in or, with a sign of -1, out. A block of None never expires."""
        if amounts is None:
            return
        mined_as, above = self._dimensions.mapping(baskets)
        self._items = grown(self._items, self._dimensions.size)
        sums = _summed(*baskets, amounts.astype(np.int64), sign, mined_as, above, self._items)
        self._known += _count(sums, 1, self._items)
        if block is not None:
            self._blocks.setdefault(block, []).append(sums)

    def expire(self, blocks: Iterable[int]) -> None:
        for block in blocks:
            for sums in self._blocks.pop(block, ()):
                self._known += _count(sums, -1, self._items)


@kernel
def _on_itemsets(items: Records, offsets: Ints, values: Ints, rows: Ints) -> Floats:
    spent = np.zeros(len(rows))
    for number, row in enumerate(rows):
        for item in values[offsets[row] : offsets[row + 1]]:
            is_known = 0 <= item < len(items) and items[item].baskets > 0
            spent[number] += (
                items[item].amount / PARTS / items[item].baskets if is_known else np.nan
            )
    return spent


@step
def _count(sums: Records, sign: int, items: Records) -> int:
    """Add a block's sums to the items', or take them off. Returns the change in baskets."""
    baskets = 0
    for own in sums:
        items[own.item].amount += sign * own.amount
        items[own.item].baskets += sign * own.baskets
        baskets += sign * own.baskets
    return baskets


@kernel
def _summed(
    offsets: Ints,
    values: Ints,
    amounts: Ints,
    sign: int,
    mined_as: Ints,
    above: Ints,
    items: Records,
) -> Records:
    """A `_SUM` for each item of the baskets. An empty `mined_as` leaves each item as it is."""
    most, size = min(len(items), len(amounts) * (1 + above.shape[1])), 0
    sums, last_basket = np.zeros(most, _SUM), np.zeros(most, np.int64)
    for basket in range(1, len(offsets)):
        for line in range(offsets[basket - 1], offsets[basket]):
            stored = values[line]
            for level in range(-1, above.shape[1] if amounts[line] != NO_AMOUNT else -1):
                own = mined_as[stored] if len(mined_as) else stored
                item = own if level < 0 else above[stored, level]
                if item < 0:
                    continue
                place = items[item].place
                if place >= size or sums[place].item != item:  # It is left from another call.
                    place = items[item].place = size
                    sums[place].item, size = item, size + 1
                sums[place].amount += sign * amounts[line]
                sums[place].baskets += sign * (last_basket[place] != basket)
                last_basket[place] = basket
    return sums[:size].copy()
