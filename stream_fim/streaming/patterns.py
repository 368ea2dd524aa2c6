"""What one scope's last slide found, and the questions that can be asked of it."""

import logging
from collections.abc import Iterable
from itertools import chain

import numpy as np

from stream_fim.baskets.catalogue import Catalogue
from stream_fim.mining.engine import Engine
from stream_fim.recommend.recommender import Recommendation, Recommender
from stream_fim.rules.budget import Model, fit
from stream_fim.rules.negative import NegativeRules
from stream_fim.rules.selection import NONE_SHOWN, Selector, Shown
from stream_fim.rules.splits import NO_RULES, Rules
from stream_fim.settings.stream import StreamSettings

_log = logging.getLogger(__name__)


class Findings:
    """Everything here is in rows of the engine's table, and holds until its next slide."""

    def __init__(
        self, scope: str, settings: StreamSettings, engine: Engine, catalogue: Catalogue
    ) -> None:
        self.model = Model(settings.threshold(0), engine.table.frequent(1), NO_RULES)
        """The exact result."""
        self.itemsets = self.model.itemsets
        """Those of them that the settings ask to see."""
        self.emitted_rules = NONE_SHOWN
        self._scope, self._settings = scope, settings
        self._engine, self._catalogue = engine, catalogue
        self._selector = Selector(settings, catalogue)
        self._rules: Shown | None = None
        self._recommender: Recommender | None = None

    def update(self, was_raised: int) -> int:
        """Follow a slide of the engine. Returns the threshold if it is over budget, or else 0."""
        settings, engine = self._settings, self._engine
        wanted = settings.threshold(engine.table.baskets)
        finder = self._selector if "rules" in settings.emit else None
        self.model = fit(engine, finder, wanted, was_raised, settings.max_patterns)
        self.itemsets = self._selector.itemsets(engine.table, self.model.itemsets)
        self._rules = self._recommender = None
        if finder is not None:
            self.emitted_rules = self._rules = self._shown(self.model.threshold, self.model.rules)
        raised = self.model.threshold if self.model.threshold > wanted else 0
        if raised and not was_raised:
            _log.warning(
                "Scope %r is over max_patterns %d, so its min_count is %d instead of %d for now.",
                *(self._scope, settings.max_patterns, raised, wanted),
            )
        elif was_raised and not raised:
            _log.info("Scope %r is within max_patterns again.", self._scope)
        return raised

    def rules(self) -> Shown:
        """Those that the settings ask to see, found now if they are not emitted."""
        if self._rules is None:
            table, budget = self._engine.table, self._settings.max_patterns
            self._rules = self._shown(*self._selector.find(table, self.model.threshold, budget))
        return self._rules

    def substitutes(self) -> NegativeRules:
        engine = self._engine
        return self._selector.substitutes(engine.table, self.model.threshold, engine.counts_of)

    def recommend(self, basket: Iterable[str], limit: int) -> list[Recommendation]:
        if self._recommender is None:
            self._recommender = self._index()
        names = list(basket)
        if self._settings.taxonomy:
            names += chain(*map(self._catalogue.dimensions.categories_of, names))
        return self._recommender.recommend(list(map(self._catalogue.find, names)), limit)

    def _shown(self, threshold: int, rules: Rules) -> Shown:
        engine = self._engine
        return self._selector.rules(
            engine.table, threshold, rules, engine.counts_of, engine.rows_of
        )

    def _index(self) -> Recommender:
        table, rules, catalogue = self._engine.table, self.rules().positive, self._catalogue
        items, counts = self._engine.item_counts()
        sales = np.zeros(len(catalogue.names), np.int64)
        sales[items] = counts * (counts >= self.model.threshold)
        return Recommender(
            table.itemsets.take(rules.antecedents),
            table.itemsets.take(rules.consequents),
            rules.counts(table),
            sales,
            table.baskets,
            catalogue.names.tolist(),
            catalogue.descriptions,
            catalogue.products,
        )
