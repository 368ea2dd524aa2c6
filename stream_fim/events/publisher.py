"""From the exact result of each slide to the events that bring consumers up to it."""

import numpy as np

from stream_fim.arrays import Ints
from stream_fim.baskets.catalogue import Catalogue
from stream_fim.events import types
from stream_fim.events.labels import Labels
from stream_fim.events.log import PatternLog
from stream_fim.events.patterns import itemset_events, rule_events
from stream_fim.events.published import Published, pattern_keys, sides_of
from stream_fim.events.stamp import Stamp
from stream_fim.journal import Journal, Stored
from stream_fim.mining.engine import Engine
from stream_fim.rules.measures import Counts
from stream_fim.rules.splits import Rules

_ITEMSET_KINDS = types.ItemsetEntered, types.ItemsetUpdated, types.ItemsetLeft
_RULE_KINDS = types.RuleEntered, types.RuleUpdated, types.RuleLeft


class Publisher:
    """The order of its events depends on their items alone, so a restart does not change it."""

    def __init__(
        self, engine: Engine, catalogue: Catalogue, tolerance: float, journal: Journal
    ) -> None:
        self.labels = Labels(engine.table, catalogue)
        self._engine = engine
        self._itemsets, self._rules = Published(tolerance), Published(tolerance)
        self._itemset_log = PatternLog("itemsets", journal)
        self._rule_log = PatternLog("rules", journal)

    def publish(self, itemsets: Ints, rules: Rules, stamp: Stamp) -> list[types.Event]:
        """Make these the published patterns. The itemsets' rows must ascend."""
        if self.labels.table is not self._engine.table:
            for published in (self._itemsets, self._rules):
                published.adopt(published.patterns(self.labels.table), self._engine.rows_of)
            self.labels = Labels(self._engine.table, self.labels.catalogue)
        events = self._publish_itemsets(itemsets, stamp)
        if len(rules.itemsets) or len(self._rules.keys):
            events += self._publish_rules(rules, stamp)
        return events

    def restore(self, stored: Stored) -> None:
        self._itemsets.adopt(self._itemset_log.restore(stored), self._engine.rows_of)
        self._rules.adopt(self._rule_log.restore(stored), self._engine.rows_of)
        self.labels = Labels(self._engine.table, self.labels.catalogue)

    def _publish_itemsets(self, rows: Ints, stamp: Stamp) -> list[types.Event]:
        table, events = self._engine.table, []
        changed = self._itemsets.update(
            rows, Counts(table.counts.take(rows), None, None, table.baskets)
        )
        self._itemset_log.append(self._itemsets, table, changed)
        groups = rows[changed.entered], rows[changed.updated], changed.left
        for kind, group in zip(_ITEMSET_KINDS, groups, strict=True):
            order = np.argsort(self.labels.order_keys(group))
            events += itemset_events(kind, group[order], self.labels, stamp)
        return events

    def _publish_rules(self, rules: Rules, stamp: Stamp) -> list[types.Event]:
        table, events = self._engine.table, []
        keys = pattern_keys(rules.antecedents, rules.consequents)
        by_key = np.argsort(keys)
        rules = rules.take(by_key)
        changed = self._rules.update(keys[by_key], rules.counts(table))
        self._rule_log.append(self._rules, table, changed)
        sides = sides_of(changed.left)
        left = Rules(table.unions(*sides), *sides)
        groups = rules.take(changed.entered), rules.take(changed.updated), left
        for kind, group in zip(_RULE_KINDS, groups, strict=True):
            first, second = map(self.labels.order_keys, group[1:])
            order = np.argsort(first * np.uint64(3) + second)
            events += rule_events(kind, group.take(order), self.labels, stamp)
        return events
