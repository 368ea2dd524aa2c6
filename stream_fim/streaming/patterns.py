"""The patterns of one scope's window, as of its last slide."""

import logging
from collections.abc import Mapping, Sequence
from functools import partial

from stream_fim.baskets.catalogue import Catalogue
from stream_fim.checkpointing.journal import Journal, Stored
from stream_fim.events.log import PatternLog
from stream_fim.events.publisher import Source
from stream_fim.mining.engine import Engine
from stream_fim.mining.table import ItemsetTable
from stream_fim.native.arrays import Ints, Ragged
from stream_fim.results.patterns import Patterns
from stream_fim.rules.budget import Model, fit
from stream_fim.rules.findings.evidence import Evidence
from stream_fim.rules.selection import NONE_SHOWN
from stream_fim.rules.splits import NONE_LISTED
from stream_fim.settings.stream import StreamSettings

_log = logging.getLogger(__name__)


class WindowPatterns(Patterns):
    """Everything here is in rows of the engine's table, and holds until its next slide."""

    settings: StreamSettings

    def __init__(
        self,
        scope: str,
        settings: StreamSettings,
        engine: Engine,
        catalogue: Catalogue,
        journal: Journal,
    ) -> None:
        super().__init__(settings, catalogue, engine.counts_of)
        self.threshold = settings.threshold(0)
        self.model = Model(self.threshold, engine.table.frequent(1), NONE_LISTED)
        """All the frequent itemsets and their rules, before the settings' filters."""
        self.shown_itemsets = self.model.itemsets
        self.emitted_rules = NONE_SHOWN
        self._scope, self._engine = scope, engine
        self.source: Source = engine
        """What counts the rows of `table`."""
        self._evidence = Evidence(catalogue) if settings.has_estimates else None
        self._log = PatternLog("findings", journal)
        """Written under `select=findings`. A run under `all` deletes what such a one left."""

    @property
    def table(self) -> ItemsetTable:
        return self.source.table

    @property
    def sizes(self) -> tuple[int, int]:
        """How many itemsets and rules count against the budget."""
        return len(self.model.itemsets), self.model.rules.size

    def itemsets(self) -> tuple[ItemsetTable, Ints]:
        return self.table, self.shown_itemsets

    def follow(
        self, entering: Mapping[int, Ragged], expiring: Sequence[int]
    ) -> Mapping[int, Ragged]:
        """Take note of a slide before the engine does. Returns the baskets that it is to count."""
        if evidence := self._evidence:
            for block in expiring:
                evidence.remove(block, evidence.without_giants(self._engine.baskets_of(block)))
            for block, baskets in entering.items():
                evidence.add(block, baskets)
        return entering

    def update(self, was_raised: int) -> int:
        """Follow a slide of the engine. Returns the threshold if it is over budget, or else 0."""
        settings, engine = self.settings, self._engine
        asked = settings.threshold(engine.table.baskets)
        finder = self._selector if "rules" in settings.emit else None
        self.model = fit(engine, finder, asked, was_raised, settings.max_patterns)
        self.threshold = self.model.threshold
        if self._evidence:
            engine.table.estimate = partial(self._evidence.estimates, engine.table)
        self.shown_itemsets = self._selector.itemsets(engine.table, self.model.itemsets)
        self._rules = None
        if finder is not None:
            self.emitted_rules = self._rules = self._select(self.threshold, self.model.rules)
        return self._raised(asked, was_raised)

    def restore(self, stored: Stored) -> None:
        """Call before the stored window is mined."""
        self._log.discard(stored)

    def _raised(self, asked: int, was_raised: int) -> int:
        raised = self.model.threshold if self.model.threshold > asked else 0
        if raised and not was_raised:
            _log.warning(
                "Scope %r is over max_patterns %d, so its min_count is %d instead of %d for now.",
                *(self._scope, self.settings.max_patterns, raised, asked),
            )
        elif was_raised and not raised:
            _log.info("Scope %r is within max_patterns again.", self._scope)
        return raised

    def _rows_of(self, itemsets: Ragged) -> Ints:
        return self._engine.rows_of(itemsets)
