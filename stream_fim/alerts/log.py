"""The window's baskets in one flat array, oldest block first, so that any stretch is a slice.

::

    codes    7 9 0 | 8 0 7 8 9 0 | 9 0        a 0 ends each basket
    blocks   4       6             7
    starts   0       3             9    11
"""

from collections.abc import Iterable, Mapping

import numpy as np

from stream_fim.alerts.subjects import FIRST_CATEGORY, Subjects
from stream_fim.native.arrays import Flags, Ints, Ragged, grown
from stream_fim.native.jit import kernel, step


class BasketLog:
    """Changes are only noted until `catch_up`, so a scope that is seldom looked at costs little."""

    def __init__(self, subjects: Subjects) -> None:
        self.codes: Ints = np.zeros(0, np.int32)
        self.totals: Ints = np.zeros(1, np.int64)
        """By code: its baskets in the window. Code 0 is in them all."""
        self._subjects = subjects
        self._blocks: Ints = np.zeros(0, np.int64)
        self._starts: Ints = np.zeros(1, np.int64)
        self._entering: dict[int, list[Ragged]] = {}
        self._expiring: list[int] = []

    def slide(self, entering: Mapping[int, Ragged], expiring: Iterable[int]) -> None:
        """Drop whole blocks, and then add baskets to blocks, new or not."""
        for block in expiring:
            self._entering.pop(block, None)
            if len(self._blocks) and block <= self._blocks[-1]:
                self._expiring.append(block)
        for block, baskets in entering.items():
            self._entering.setdefault(block, []).append(baskets)

    def catch_up(self) -> list[int]:
        """Returns the blocks that have changed."""
        changed = [*self._expiring, *self._entering]
        self.totals = grown(self.totals, self._subjects.size)
        for block in self._expiring:
            self._remove(block)
        coding = self._subjects.coding
        for block in sorted(self._entering):
            for baskets in self._entering[block]:
                self._insert(block, _coded(baskets.offsets, baskets.values, *coding))
        self._entering, self._expiring = {}, []
        return changed

    def starts(self, blocks: Ints) -> Ints:
        """Where in `codes` each block starts, or would."""
        return self._starts[self._blocks.searchsorted(blocks)]

    def _remove(self, block: int) -> None:
        place = int(self._blocks.searchsorted(block))
        if place == len(self._blocks) or self._blocks[place] != block:
            return
        start, stop = self._starts[place : place + 2].tolist()
        tally(self.codes[start:stop], -1, self.totals)
        if place:  # The older blocks move up, as the free room is at the front.
            first = self._starts[0]
            self.codes[first + stop - start : stop] = self.codes[first:start]
            self._starts[1 : place + 1] = self._starts[:place] + (stop - start)
            self._blocks[1 : place + 1] = self._blocks[:place]
        self._blocks, self._starts = self._blocks[1:], self._starts[1:]

    def _insert(self, block: int, codes: Ints) -> None:
        tally(codes, 1, self.totals)
        if self._starts[-1] + len(codes) > len(self.codes):
            self._make_room(len(codes))
        place = int(self._blocks.searchsorted(block, "right"))
        if place == 0 or self._blocks[place - 1] != block:
            self._blocks = np.concatenate([self._blocks[:place], [block], self._blocks[place:]])
            self._starts = np.concatenate([self._starts[: place + 1], self._starts[place:]])
            place += 1
        start, end = self._starts[place], self._starts[-1]
        self.codes[start + len(codes) : end + len(codes)] = self.codes[start:end]
        self.codes[start : start + len(codes)] = codes
        self._starts[place:] += len(codes)

    def _make_room(self, more: int) -> None:
        held = self.codes[self._starts[0] : self._starts[-1]]
        needed = len(held) + more
        if not needed * 9 // 8 <= len(self.codes) <= 2 * needed:
            self.codes = np.empty(needed * 5 // 4, np.int32)
        self.codes[: len(held)] = held
        self._starts -= self._starts[0]


@step
def tally(codes: Ints, sign: int, totals: Ints) -> None:
    for place in range(len(codes)):
        totals[np.uint32(codes[place])] += sign


@step
def tally_beside(codes: Ints, code: int, totals: Ints) -> None:
    """Tally the baskets that hold that code."""
    for place in range(len(codes)):
        if codes[place] == code:
            start = stop = place
            while start and codes[start - 1]:
                start -= 1
            while codes[stop]:
                stop += 1
            tally(codes[start : stop + 1], 1, totals)


@kernel
def _coded(offsets: Ints, items: Ints, first: int, products: Flags, categories: Ints) -> Ints:
    """Each basket as its products, each of their categories once, and a 0."""
    levels = categories.shape[1]
    codes, size = np.empty(len(items) * (1 + levels) + len(offsets), np.int32), 0
    seen_in = np.zeros(first, np.int32)
    for basket in range(1, len(offsets)):
        for item in items[offsets[basket - 1] : offsets[basket]]:
            codes[size] = first + item
            size += products[item]
            for level in range(levels):
                category = FIRST_CATEGORY + categories[item, level]
                if category >= FIRST_CATEGORY and products[item] and seen_in[category] != basket:
                    codes[size], seen_in[category] = category, basket
                    size += 1
        codes[size] = 0
        size += 1
    return codes[:size]
