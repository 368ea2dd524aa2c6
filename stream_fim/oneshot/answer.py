"""From the baskets to what the settings ask to see, each part mined when it is first needed."""

from collections.abc import Callable
from functools import cached_property, partial
from time import perf_counter
from typing import NamedTuple

import numpy as np

from stream_fim.baskets.catalogue import Catalogue
from stream_fim.baskets.hierarchy import NO_HIERARCHY
from stream_fim.mining.table import ItemsetTable
from stream_fim.native.arrays import Ints, Ragged
from stream_fim.oneshot.algorithms.apriori import apriori
from stream_fim.oneshot.algorithms.closed import closed
from stream_fim.oneshot.algorithms.counting import count_pairs
from stream_fim.oneshot.algorithms.dic import dic
from stream_fim.oneshot.algorithms.eclat import eclat
from stream_fim.oneshot.algorithms.fpgrowth import fp_growth
from stream_fim.oneshot.algorithms.job import Found, Job, OverBudget, Progress
from stream_fim.oneshot.algorithms.partition import partition
from stream_fim.oneshot.algorithms.sampling import sampling
from stream_fim.oneshot.database import Database
from stream_fim.rules.negative import NegativeRules
from stream_fim.rules.selection import Selector, Shown
from stream_fim.settings.oneshot import MineSettings

Algorithm = Callable[[Job], Found]
ALGORITHMS: dict[str, Algorithm] = {
    "fp-growth": fp_growth,
    "eclat": eclat,
    "apriori": apriori,
    "dic": dic,
    "partition": partition,
    "sampling": sampling,
}


class TooManyRules(OverBudget):
    """The itemsets fit, but their rules do not."""


class Effort(NamedTuple):
    algorithm: str
    passes: float
    """Over the baskets, after the reading that counted single items."""
    candidates: int
    """The itemsets of two or more items that were counted."""
    seconds: float


class Answer:
    """Each part raises `OverBudget` if it would be larger than `max_patterns`."""

    def __init__(
        self,
        database: Database,
        catalogue: Catalogue,
        settings: MineSettings,
        progress: Progress | None = None,
    ) -> None:
        self.database, self.catalogue, self.settings = database, catalogue, settings
        self.threshold = min(settings.threshold(database.baskets), database.baskets + 1)
        self.algorithm = settings.algorithm
        if self.algorithm == "auto":
            self.algorithm = "eclat" if database.fits else "partition"
        self.efforts: list[Effort] = []
        self._progress = progress
        self._selector = Selector(settings, catalogue)
        self._count_pairs = partial(count_pairs, database)

    @cached_property
    def frequent(self) -> tuple[ItemsetTable, Ints]:
        """All the frequent itemsets. Rules with merged ranges later add rows beyond these."""
        table = self._run(self.algorithm, ALGORITHMS[self.algorithm])
        return table, np.arange(1, table.size)

    @property
    def table(self) -> ItemsetTable:
        return self.frequent[0]

    @cached_property
    def itemsets(self) -> tuple[ItemsetTable, Ints]:
        """Those to show, as rows of a table that may hold no others."""
        is_direct = self.settings.kind != "all" and self.algorithm == "eclat"
        is_direct &= self.catalogue.dimensions.hierarchy is NO_HIERARCHY
        # Under a cap every itemset of that length is closed, so there is little to skip.
        if self.settings.max_length or not is_direct:
            try:
                return self.table, self._selector.itemsets(*self.frequent)
            except OverBudget:
                if not is_direct:
                    raise
        return self._found_directly()

    @cached_property
    def rules(self) -> Shown:
        """As rows of `table`."""
        fitting, found = self._selector.find(self.table, self.threshold, self.settings.max_patterns)
        if fitting > self.threshold:
            raise TooManyRules
        return self._selector.rules(
            self.table, self.threshold, found, self._count_pairs, self._rows_of
        )

    def substitutes(self) -> NegativeRules:
        return self._selector.substitutes(self.table, self.threshold, self._count_pairs)

    def _rows_of(self, itemsets: Ragged) -> Ints:
        """Add itemsets with merged ranges to the table, all of whose bins it holds."""
        table, (parts, offsets) = self.table, self.catalogue.dimensions.unmerged(itemsets)
        counts = np.add.reduceat(table.counts[table.find(parts)], offsets[:-1])
        table.extend(itemsets)
        table.counts = np.concatenate([table.counts, counts], dtype=np.int32)
        return table.find(itemsets)

    def _found_directly(self) -> tuple[ItemsetTable, Ints]:
        kind = self.settings.kind
        table = self._run(f"eclat for {kind} itemsets", partial(closed, maximal=kind == "maximal"))
        if 0 < self.settings.max_length < table.itemsets.lengths.max():
            raise OverBudget
        selector = Selector(self.settings.replace(kind="all"), self.catalogue)
        return table, selector.itemsets(table, table.frequent(self.threshold))

    def _run(self, name: str, algorithm: Algorithm) -> ItemsetTable:
        started, settings = perf_counter(), self.settings
        job = Job(
            self.database,
            self.threshold,
            settings.max_length,
            settings.max_patterns,
            self._progress,
            self.catalogue.dimensions,
        )
        found = algorithm(job)
        table = job.table(found)
        self.efforts.append(Effort(name, job.passes, found.candidates, perf_counter() - started))
        return table
