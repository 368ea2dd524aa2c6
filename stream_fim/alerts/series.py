"""Counts by block for the patterns under study, kept up from slide to slide.

Counting a new itemset reads the whole window. After that, only the baskets that enter are read.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from stream_fim.alerts.patterns import Counted
from stream_fim.arrays import Ints, Objects, Ragged
from stream_fim.baskets.catalogue import Catalogue
from stream_fim.events.types import Items
from stream_fim.jit import kernel, popcount
from stream_fim.mining.engine import Engine

_SPARE_ROWS = 256


class BlockCounts:
    """A cache, and exact, so nothing that is published depends on what it holds."""

    def __init__(self, engine: Engine, catalogue: Catalogue, most_idle: int) -> None:
        self._engine = engine
        self._catalogue = catalogue
        self._most_idle = most_idle
        self._clear()

    def slide(self, entering: Mapping[int, Ragged], expiring: Sequence[int]) -> None:
        """Add baskets to blocks, new or not, and drop the oldest blocks."""
        if not self._rows:
            return
        self._idle += 1
        renumbered = (self._catalogue.names[self._itemsets.values] != self._names).any()
        cluttered = len(self._rows) > 4 * self._asked + _SPARE_ROWS and self._idle == 1
        if renumbered or cluttered or self._has_unknown or self._idle > self._most_idle:
            self._clear()
            return
        self._asked = 0
        blocks, counts = self.blocks[len(expiring) :], self.counts[:, len(expiring) :]
        for block, baskets in entering.items():
            added = _count(self._itemsets, baskets, len(self._catalogue.names))
            place = int(blocks.searchsorted(block))
            if place < len(blocks) and blocks[place] == block:  # Late baskets.
                counts[:, place] += added
            else:
                blocks = np.concatenate([blocks[:place], [block], blocks[place:]])
                counts = np.hstack([counts[:, :place], added[:, None], counts[:, place:]])
        self.blocks, self.counts = blocks, np.ascontiguousarray(counts)

    def rows(self, wanted: Sequence[Counted]) -> Ints:
        """Four rows of `counts` for each. Row 0 has the sizes of the `blocks`."""
        self._asked, self._idle = self._asked + len(wanted), 0
        parts = [part for counted in wanted for part in counted]
        if missing := [part for part in dict.fromkeys([(), *parts]) if part not in self._rows]:
            self._add(missing)
        return np.fromiter(map(self._rows.__getitem__, parts), np.int64).reshape(-1, 4)

    def _add(self, itemsets: list[Items]) -> None:
        numbers = [list(map(self._catalogue.find, items)) for items in itemsets]
        known = Ragged.of([[number for number in row if number is not None] for row in numbers])
        self.blocks, counts = self._engine.block_counts(known)
        unknown = [None in row for row in numbers]
        counts[unknown] = 0
        self._has_unknown |= any(unknown)
        self.counts = np.vstack([self.counts, counts]) if self._rows else counts
        self._rows.update((items, row) for row, items in enumerate(itemsets, len(self._rows)))
        self._itemsets = Ragged.concat([self._itemsets, known])
        self._names = self._catalogue.names[self._itemsets.values]

    def _clear(self) -> None:
        self.blocks: Ints = np.zeros(0, np.int64)
        """Those that have baskets, ascending."""
        self.counts: Ints = np.zeros((0, 0), np.int32)
        self._rows: dict[Items, int] = {}
        self._itemsets = Ragged.of([])
        self._names: Objects = np.zeros(0, object)
        self._has_unknown = False
        self._asked = self._idle = 0


@kernel
def _count(itemsets: Ragged, baskets: Ragged, items: int) -> Ints:
    """Takes the baskets 64 at a time, one bit each."""
    counts, holders = np.zeros(len(itemsets.offsets) - 1, np.int32), np.zeros(items, np.uint64)
    for start in range(0, len(baskets.offsets) - 1, 64):
        offsets = baskets.offsets[start : start + 65]
        for basket in range(len(offsets) - 1):
            for place in range(offsets[basket], offsets[basket + 1]):
                holders[baskets.values[place]] |= np.uint64(1 << basket)
        for row in range(len(counts)):
            word = ~np.uint64(0) >> np.uint64(65 - len(offsets))
            for place in range(itemsets.offsets[row], itemsets.offsets[row + 1]):
                word &= holders[itemsets.values[place]]
            counts[row] += popcount(word)
        holders[baskets.values[offsets[0] : offsets[-1]]] = 0
    return counts
