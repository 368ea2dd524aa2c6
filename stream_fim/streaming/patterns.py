"""The patterns of one scope's window, as of its last slide."""

import logging

from stream_fim.baskets.catalogue import Catalogue
from stream_fim.mining.engine import Engine
from stream_fim.mining.table import ItemsetTable
from stream_fim.native.arrays import Ints, Ragged
from stream_fim.results.patterns import Patterns
from stream_fim.rules.budget import Model, fit
from stream_fim.rules.selection import NONE_SHOWN
from stream_fim.rules.splits import NO_RULES
from stream_fim.settings.stream import StreamSettings

_log = logging.getLogger(__name__)


class WindowPatterns(Patterns):
    """Everything here is in rows of the engine's table, and holds until its next slide."""

    settings: StreamSettings

    def __init__(
        self, scope: str, settings: StreamSettings, engine: Engine, catalogue: Catalogue
    ) -> None:
        super().__init__(settings, catalogue, engine.counts_of)
        self.threshold = settings.threshold(0)
        self.model = Model(self.threshold, engine.table.frequent(1), NO_RULES)
        """All the frequent itemsets and their rules, before the settings' filters."""
        self.shown_itemsets = self.model.itemsets
        self.emitted_rules = NONE_SHOWN
        self._scope, self._engine = scope, engine

    @property
    def table(self) -> ItemsetTable:
        return self._engine.table

    def itemsets(self) -> tuple[ItemsetTable, Ints]:
        return self.table, self.shown_itemsets

    def update(self, was_raised: int) -> int:
        """Follow a slide of the engine. Returns the threshold if it is over budget, or else 0."""
        settings, engine = self.settings, self._engine
        asked = settings.threshold(engine.table.baskets)
        finder = self._selector if "rules" in settings.emit else None
        self.model = fit(engine, finder, asked, was_raised, settings.max_patterns)
        self.threshold = self.model.threshold
        self.shown_itemsets = self._selector.itemsets(engine.table, self.model.itemsets)
        self._rules = self.recommender = None
        if finder is not None:
            self.emitted_rules = self._rules = self._select(self.threshold, self.model.rules)
        raised = self.threshold if self.threshold > asked else 0
        if raised and not was_raised:
            _log.warning(
                "Scope %r is over max_patterns %d, so its min_count is %d instead of %d for now.",
                *(self._scope, settings.max_patterns, raised, asked),
            )
        elif was_raised and not raised:
            _log.info("Scope %r is within max_patterns again.", self._scope)
        return raised

    def _item_counts(self) -> tuple[Ints, Ints]:
        return self._engine.item_counts()

    def _rows_of(self, itemsets: Ragged) -> Ints:
        return self._engine.rows_of(itemsets)
