"""Counts by block, for itemsets given by name."""

from collections.abc import Sequence

import numpy as np

from stream_fim.arrays import Ints, Ragged
from stream_fim.baskets.catalogue import Catalogue
from stream_fim.events.types import Items
from stream_fim.mining.engine import Engine


class BlockCounts:
    def __init__(self, engine: Engine, catalogue: Catalogue) -> None:
        self.blocks: Ints = np.zeros(0, np.int64)
        self._engine = engine
        self._catalogue = catalogue
        self._rows: dict[frozenset[str], Ints] = {}

    def slide(self) -> None:
        self._rows.clear()

    def of(self, itemsets: Sequence[Items]) -> Ints:
        keys = list(map(frozenset, itemsets))
        missing = [key for key in dict.fromkeys(keys) if key not in self._rows]
        if missing:
            numbers = [[self._catalogue.find(name) for name in key] for key in missing]
            known = Ragged.of([[n for n in row if n is not None] for row in numbers])
            self.blocks, counts = self._engine.block_counts(known)
            counts[[None in row for row in numbers]] = 0
            self._rows.update(zip(missing, counts, strict=True))
        return np.array([self._rows[key] for key in keys], np.int32)
