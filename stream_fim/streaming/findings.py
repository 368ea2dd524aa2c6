"""One scope's patterns under `select=findings`."""

from collections.abc import Mapping, Sequence
from math import inf

from stream_fim.baskets.catalogue import Catalogue
from stream_fim.checkpointing.journal import Journal, Stored
from stream_fim.events.published import Published, PublishedPatterns
from stream_fim.mining.engine import Engine
from stream_fim.native.arrays import Ragged
from stream_fim.rules.budget import Model, fit
from stream_fim.rules.findings.bars import lowest_floor
from stream_fim.rules.findings.shortlist import Shortlist
from stream_fim.rules.splits import NONE_LISTED
from stream_fim.settings.stream import StreamSettings
from stream_fim.streaming.patterns import WindowPatterns


class WindowFindings(WindowPatterns):
    """The engine counts the ordinary baskets, and `model` is all that it has found there.

    Everything else is in rows of the shortlist's table. Which patterns are above the lower bar and
    have entered is stored, since the window alone does not tell.
    """

    def __init__(
        self,
        scope: str,
        settings: StreamSettings,
        engine: Engine,
        catalogue: Catalogue,
        journal: Journal,
    ) -> None:
        super().__init__(scope, settings, engine, catalogue, journal)
        self.source = self.shortlist = Shortlist(settings, catalogue, engine.counts_of)
        self._count_pairs = self.shortlist.counts_of
        self._is_kept = journal.kept
        self._stored = Published(tolerance=inf)
        """Only which patterns are shown matters, so their figures are never updated."""
        self._rules = self.emitted_rules
        self._restored: PublishedPatterns | None = None
        self._stored_as = self.table, self.shortlist.shown

    @property
    def sizes(self) -> tuple[int, int]:
        return len(self.model.itemsets), self.emitted_rules.size

    def follow(
        self, entering: Mapping[int, Ragged], expiring: Sequence[int]
    ) -> Mapping[int, Ragged]:
        for block in expiring:
            self.shortlist.remove(block, self._engine.baskets_of(block))
        return {block: self.shortlist.add(block, baskets) for block, baskets in entering.items()}

    def update(self, was_raised: int) -> int:
        settings, engine, shortlist = self.settings, self._engine, self.shortlist
        asked = lowest_floor(settings, engine.table.baskets)
        if shortlist.skip(engine.table, asked):  # As in many of a chain's small stores.
            self.model = Model(asked, self.shown_itemsets, NONE_LISTED)
            return self._raised(asked, was_raised)
        self.model = fit(engine, None, asked, was_raised, settings.max_patterns)
        shortlist.update(engine.table, self.model.itemsets, self.model.threshold)
        self.threshold = shortlist.bars.enter.product_count
        self.shown_itemsets, self._rules = self._selector.findings(self.table, shortlist.shown)
        if "rules" in settings.emit:
            self.emitted_rules = self._rules
        if self._is_kept and shortlist.shown is not self._stored_as[1]:
            self._store()
        return self._raised(asked, was_raised)

    def restore(self, stored: Stored) -> None:
        self._restored = self._log.restore(stored)
        self.shortlist.resume(self._restored.antecedents, self._restored.consequents)

    def _store(self) -> None:
        (table, _), shown = self._stored_as, self.shortlist.shown
        if self._restored:
            self._stored.adopt(self._restored, self.source.rows_of)
        elif table is not self.table:
            self._stored.move(table, self.source.rows_of)
        changed = self._stored.update_rules(self.table, shown)
        self._log.append(self._stored, self.table, changed)
        self._stored_as, self._restored = (self.table, shown), None
