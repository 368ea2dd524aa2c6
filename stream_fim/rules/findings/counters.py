"""Exact counts of a chosen list of itemsets, at a cost that follows the baskets counted.

Each itemset is chained under its rarest item, so a basket meets few that it does not hold::

    first[saffron] -> {saffron rice} -> {saffron} -> end
    first[rice]    -> {rice} -> end
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from stream_fim.mining.table import ItemsetTable, set_keys
from stream_fim.native.arrays import Flags, Ints, Ragged, grown
from stream_fim.native.jit import step

_END = -1


class _Chains(NamedTuple):
    first: Ints
    """By item number: the newest row under it."""
    following: Ints
    """By row."""
    in_basket: Flags
    """By item number, and all False between uses."""

    def extended(self, itemsets: Ragged, start: int, sales: Ints) -> "_Chains":
        """With the rows from `start` on. `sales` is by item number, and may be too short."""
        items = int(itemsets.values.max(initial=0)) + 1
        first, in_basket = grown(self.first, items, _END), grown(self.in_basket, items)
        chains = _Chains(first, grown(self.following, itemsets.size), in_basket)
        _link(chains, itemsets, start, grown(sales, items))
        return chains


_NO_CHAINS = _Chains(np.zeros(0, np.int32), np.zeros(0, np.int32), np.zeros(0, np.bool_))


def counts_in(blocks: Iterable[Ragged], itemsets: Ragged, sales: Ints) -> Ints:
    """How many of the baskets hold each itemset.

    >>> counts_in([Ragged.of([[1, 2], [2]])], Ragged.of([[2], [2, 1]]), np.zeros(3, int)).tolist()
    [2, 1]
    """
    counts, unused = np.zeros((2, itemsets.size), np.int32)
    if blocks := list(blocks):
        chains = _NO_CHAINS.extended(itemsets, 0, sales)
        for baskets in blocks:
            _count(chains, itemsets, baskets, counts, 1, unused, 0)
    return counts


class Counters:
    """A table whose counts are of all the baskets, beside counts of the ordinary ones alone."""

    def __init__(self) -> None:
        self.table = ItemsetTable()
        self.ordinary: Ints = np.zeros(1, np.int32)
        """By row."""
        self._chains = _NO_CHAINS

    def count(self, baskets: Ragged, sign: int, are_ordinary: bool) -> None:
        """Add baskets to the counts, or with a sign of -1 take them away. Row 0 is the owner's."""
        if (table := self.table).size > 1:
            counted = table.counts, sign, self.ordinary, sign * are_ordinary
            _count(self._chains, table.itemsets, baskets, *counted)

    def rows_of(
        self, itemsets: Ragged, sales: Ints, count: Callable[[Ragged], tuple[Ints, Ints]]
    ) -> Ints:
        """Their rows. `count` gives both counts of those that had none."""
        table, keys = self.table, set_keys(itemsets)
        missing = np.flatnonzero(table.rows_by_key(keys) < 0)
        if len(missing):
            new = itemsets.take(missing[np.unique(keys[missing], return_index=True)[1]])
            start, (counts, ordinary) = table.size, count(new)
            table.extend(new)
            table.counts = np.concatenate([table.counts, counts], dtype=np.int32)
            self.ordinary = np.concatenate([self.ordinary, ordinary], dtype=np.int32)
            self._chains = self._chains.extended(table.itemsets, start, sales)
        return table.rows_by_key(keys)


@step
def _link(chains: _Chains, itemsets: Ragged, start: int, sales: Ints) -> None:
    for row in range(start, len(itemsets.offsets) - 1):
        rarest = itemsets.values[itemsets.offsets[row]]
        for item in itemsets.values[itemsets.offsets[row] : itemsets.offsets[row + 1]]:
            rarest = item if sales[item] < sales[rarest] else rarest
        chains.following[row], chains.first[rarest] = chains.first[rarest], row


@step
def _count(
    chains: _Chains, itemsets: Ragged, baskets: Ragged, a: Ints, a_sign: int, b: Ints, b_sign: int
) -> None:
    """Add a sign to each of two counts, for each basket that holds the itemset."""
    first, following, in_basket = chains
    for basket in range(len(baskets.offsets) - 1):
        items = baskets.values[baskets.offsets[basket] : baskets.offsets[basket + 1]]
        _flag(in_basket, items, True)
        for item in items:
            row = first[item] if item < len(first) else _END
            while row != _END:
                holds = True
                for place in range(itemsets.offsets[row], itemsets.offsets[row + 1]):
                    holds &= in_basket[itemsets.values[place]]
                a[row] += a_sign * holds
                b[row] += b_sign * holds
                row = following[row]
        _flag(in_basket, items, False)


@step
def _flag(flags: Flags, items: Ints, value: bool) -> None:
    for item in items:
        if item < len(flags):
            flags[item] = value
