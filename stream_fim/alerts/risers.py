"""Products and pairs that sell well in the recent stretch, but are not yet frequent in the window.

In a window of 28 days, a new product or a promoted pair can take days to become frequent.
"""

import math
from collections.abc import Mapping, Sequence

from stream_fim.mining.engine import Engine
from stream_fim.native.arrays import Ragged

_SUPPORTS = 2
"""How many times the window's least support a riser has in the recent stretch."""
_LEAST_COUNT = 20
NO_RISERS = Ragged.of([])


class Risers:
    """Mines the recent stretch with an engine of its own, unless the scope is too small."""

    def __init__(self, window: Engine, max_length: int, budget: int) -> None:
        self._window = window
        self._max_length = min(max_length or 2, 2)
        self._budget = budget
        self._engine: Engine | None = None
        self._held: set[int] = set()
        self._first = 0

    def slide(
        self, entering: Mapping[int, Ragged], expiring: Sequence[int], first_recent: int
    ) -> None:
        self._first = first_recent
        if self._engine is not None:
            entering = {block: new for block, new in entering.items() if block >= first_recent}
            aged = sorted(
                block for block in self._held if block < first_recent or block in expiring
            )
            self._held = self._held.difference(aged).union(entering)
            self._engine.slide(entering, aged)

    def find(self, threshold: int) -> Ragged:
        """Given the count that makes an itemset frequent in the window."""
        if threshold <= _LEAST_COUNT:
            self._engine = None
            return NO_RISERS
        if self._engine is None:
            self._engine, self._held = Engine(self._max_length), set()
            recent = {block: held for block, held in self._window.blocks() if block >= self._first}
            self.slide(recent, (), self._first)
        engine, window = self._engine, self._window.table
        least = math.ceil(_SUPPORTS * threshold * engine.table.baskets / window.baskets)
        least = engine.settle(max(least, _LEAST_COUNT), self._budget)
        itemsets = engine.table.itemsets.take(engine.table.frequent(least))
        rows = window.find(itemsets)
        return itemsets.take(((rows < 0) | (window.counts[rows] < threshold)).nonzero()[0])

    @property
    def possible(self) -> int:
        """How many products and pairs the risers are picked from."""
        return math.comb(len(self._window.item_counts()[0]) + 1, 2)
