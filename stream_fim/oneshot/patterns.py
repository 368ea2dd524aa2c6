"""The patterns of a database of baskets, each kind mined when it is first needed."""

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
from stream_fim.results.patterns import Patterns
from stream_fim.rules.findings.evidence import Evidence
from stream_fim.rules.selection import Selector
from stream_fim.rules.splits import Listed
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


class RulesOverBudget(OverBudget):
    """Rules were asked for, and there are too many "rules", or too many "itemsets" for them."""

    def __init__(self, too_many: str) -> None:
        self.too_many = too_many


class Effort(NamedTuple):
    algorithm: str
    passes: float
    """Over the baskets, after the reading that counted single items."""
    candidates: int
    """The itemsets of two or more items that were counted."""
    seconds: float


class DatabasePatterns(Patterns):
    """Each query raises `OverBudget` if its answer would be larger than `max_patterns`."""

    settings: MineSettings

    def __init__(
        self,
        database: Database,
        catalogue: Catalogue,
        settings: MineSettings,
        progress: Progress | None = None,
    ) -> None:
        super().__init__(settings, catalogue, partial(count_pairs, database))
        self.database = database
        self.threshold = min(settings.threshold(database.baskets), database.baskets + 1)
        self.algorithm = settings.algorithm
        if self.algorithm == "auto":
            self.algorithm = "eclat" if database.fits else "partition"
        self.efforts: list[Effort] = []
        self._progress = progress

    @cached_property
    def frequent(self) -> tuple[ItemsetTable, Ints]:
        """All the frequent itemsets. Rules with merged ranges later add rows beyond these."""
        table = self._run(self.algorithm, ALGORITHMS[self.algorithm])
        if self.settings.has_estimates:
            evidence = Evidence(self.catalogue)
            for block, baskets in enumerate(self.database):
                evidence.add(block, baskets)
            table.estimate = partial(evidence.estimates, table)
        return table, np.arange(1, table.size)

    @property
    def table(self) -> ItemsetTable:
        return self.frequent[0]

    def itemsets(self) -> tuple[ItemsetTable, Ints]:
        return self._itemsets

    @cached_property
    def _itemsets(self) -> tuple[ItemsetTable, Ints]:
        """Closed and maximal itemsets may be mined directly, into a table of their own."""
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

    def _find_rules(self) -> tuple[int, Listed]:
        limit = self.settings.max_patterns
        try:
            fitting, rules = self._selector.find(self.table, self.threshold, limit, gives_up=True)
        except OverBudget:
            raise RulesOverBudget("itemsets") from None
        if fitting > self.threshold:
            raise RulesOverBudget("rules")
        return self.threshold, rules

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
