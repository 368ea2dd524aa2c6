"""Baskets of a restored window that are not in the FP-tree yet.

Building the tree of millions of baskets takes far longer than counting them. So they wait here,
and go in a few blocks at each slide. Before any search of the tree, the waiting baskets that it
could find are picked out and go in first, so that every answer is exact.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from stream_fim.mining.tree import signature_of
from stream_fim.native.arrays import Flags, Ints, Ragged, Words
from stream_fim.native.jit import kernel
from stream_fim.native.threads import on_all_cores


class Searches(NamedTuple):
    """Searches of the tree, each for the baskets that hold an item and match one of its signatures.

    Items are given as ranks.
    """

    items: Ints
    signatures: Words
    """A row for each item. Only the first `sizes[row]` values of a row are in use."""
    sizes: Ints


class Waiting(NamedTuple):
    baskets: Ragged
    """The whole block, as item numbers."""
    left: Flags
    """By basket: whether it is still outside the tree."""


class Backlog(dict[int, Waiting]):
    """The waiting baskets by block. Its methods take some out, and yield them by block."""

    def whole(self, blocks: list[int]) -> Iterator[tuple[int, Ragged]]:
        for block in blocks:
            baskets, left = self.pop(block)
            yield block, baskets if left.all() else baskets.take(left.nonzero()[0])

    def sample(self, stride: int) -> Iterator[tuple[int, Ragged]]:
        """Take every `stride`-th basket, across all the blocks."""
        start = 0
        for block, (baskets, _) in self.items():
            yield self._take(block, np.arange(start, baskets.size, stride))
            start = (start - baskets.size) % stride

    def matching(self, searches: Searches, ranks: Ints) -> Iterator[tuple[int, Ragged]]:
        """Take the baskets that these searches would find. `ranks` is by item number."""
        row_after = np.zeros(ranks.max() + 1, np.int32)
        row_after[searches.items] = np.arange(1, len(searches.items) + 1)
        by_item = row_after[ranks]
        found = on_all_cores(
            lambda block, _: _matching(block, ranks, by_item, searches), list(self.values())
        )
        for block, rows in zip(self, found, strict=True):
            if len(rows):
                yield self._take(block, rows)

    def _take(self, block: int, rows: Ints) -> tuple[int, Ragged]:
        self[block].left[rows] = False
        return block, self[block].baskets.take(rows)


@kernel
def _matching(block: Waiting, ranks: Ints, row_after: Ints, searches: Searches) -> Ints:
    (offsets, items), left = block
    _, signatures, sizes = searches
    rows, size, basket = np.empty(len(left), np.int64), 0, 0
    for place in range(len(items)):
        row = row_after[np.uint32(items[place])] - 1
        if row < 0:
            continue
        while offsets[basket + 1] <= place:
            basket += 1
        missing = ~np.uint64(0)
        for other in range(offsets[basket], offsets[basket + 1]):
            missing &= ~signature_of(ranks[np.uint32(items[other])])
        for column in range(sizes[row]):
            is_new = size == 0 or rows[size - 1] != basket
            if signatures[row, column] & missing == 0 and left[basket] and is_new:
                rows[size] = basket
                size += 1
    return rows[:size].copy()
