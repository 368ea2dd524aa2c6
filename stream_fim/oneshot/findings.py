"""The patterns of a database under `select=findings`."""

from functools import cached_property

import numpy as np

from stream_fim.baskets.catalogue import Catalogue
from stream_fim.mining.table import ItemsetTable
from stream_fim.native.arrays import Ints, Ragged
from stream_fim.oneshot.algorithms.job import OverBudget, Progress
from stream_fim.oneshot.database import Database
from stream_fim.oneshot.patterns import DatabasePatterns, Effort
from stream_fim.results.patterns import Patterns
from stream_fim.rules.findings.bars import LONGER_FACTOR, lowest_floor
from stream_fim.rules.findings.counters import counts_in
from stream_fim.rules.findings.shortlist import Shortlist
from stream_fim.rules.selection import Shown
from stream_fim.settings.oneshot import MineSettings
from stream_fim.settings.patterns import PatternSettings

FEWEST_TO_TEST = 100
"""With fewer baskets, `mine` shows all the patterns unless it is asked for findings outright."""


def patterns_of(
    database: Database,
    catalogue: Catalogue,
    settings: MineSettings,
    progress: Progress | None = None,
) -> "DatabasePatterns | DatabaseFindings":
    if database.baskets < FEWEST_TO_TEST and "select" not in settings.given:
        settings = settings.showing_all()
    if settings.select == "all":
        return DatabasePatterns(database, catalogue, settings, progress)
    return DatabaseFindings(database, catalogue, settings, settings.algorithm, progress)


class DatabaseFindings(Patterns):
    """Nothing was shown before, so these are the patterns above the higher bar."""

    def __init__(
        self,
        database: Database,
        catalogue: Catalogue,
        settings: PatternSettings,
        algorithm: str,
        progress: Progress | None = None,
    ) -> None:
        self.shortlist = Shortlist(settings, catalogue, self._count)
        super().__init__(settings, catalogue, self.shortlist.counts_of)
        self.database = self._ordinary = database
        self.floor = lowest_floor(settings, database.baskets)
        """The count at which pairs enter. It rises until what is counted fits the budget."""
        self.threshold = settings.threshold(database.baskets)
        self.efforts: list[Effort] = []
        self._algorithm, self._progress = algorithm, progress
        for block, baskets in enumerate(database):
            self.shortlist.add(block, baskets)
        if (evidence := self.shortlist.evidence).giants:
            self._ordinary = Database(database.items_in_memory)
            for baskets in database:
                self._ordinary.add(evidence.without_giants(baskets))

    @cached_property
    def frequent(self) -> tuple[ItemsetTable, Ints]:
        """All that reach their length's count in the ordinary baskets."""
        longest = self.settings.max_length
        while True:
            try:
                tables = [self._mined(self.floor, 1, min(longest, 2))]
                tables += (
                    [self._mined(LONGER_FACTOR * self.floor, 3, longest)] if longest > 2 else []
                )
                break
            except OverBudget:
                self.floor += max(1, self.floor // 4)
        itemsets, counts = zip(*tables, strict=True)
        table = ItemsetTable.of(
            Ragged.concat(list(itemsets)), np.concatenate(counts), self.database.baskets
        )
        return table, np.arange(1, table.size)

    @property
    def table(self) -> ItemsetTable:
        return self.itemsets()[0]

    def itemsets(self) -> tuple[ItemsetTable, Ints]:
        rows = self._shown[0]
        return self.shortlist.table, rows

    def rules(self) -> Shown:
        return self._shown[1]

    @cached_property
    def _shown(self) -> tuple[Ints, Shown]:
        self.shortlist.update(*self.frequent, self.floor)
        self.threshold = self.shortlist.bars.enter.product_count
        return self._selector.findings(self.shortlist.table, self.shortlist.shown)

    def _mined(self, count: int, shortest: int, longest: int) -> tuple[Ragged, Ints]:
        settings = MineSettings(
            min_count=count,
            max_length=longest,
            max_patterns=self.settings.max_patterns,
            algorithm=self._algorithm,  # type: ignore[arg-type]
        )
        patterns = DatabasePatterns(self._ordinary, self.catalogue, settings, self._progress)
        rows = np.flatnonzero((table := patterns.table).itemsets.lengths >= shortest)
        self.efforts += patterns.efforts
        return table.itemsets.take(rows), table.counts[rows]

    def _count(self, itemsets: Ragged) -> Ints:
        return counts_in(self._ordinary, itemsets, self.database.item_counts)

    def _rows_of(self, itemsets: Ragged) -> Ints:
        return self.shortlist.rows_of(itemsets)
