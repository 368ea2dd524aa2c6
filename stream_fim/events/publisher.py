"""From the exact result of each slide to the events that bring consumers up to it."""

from collections.abc import Iterable, Iterator
from typing import Any, Protocol

import numpy as np

from stream_fim.baskets.catalogue import Catalogue
from stream_fim.checkpointing.journal import Journal, Stored
from stream_fim.events import types
from stream_fim.events.labels import Labels
from stream_fim.events.log import PatternLog
from stream_fim.events.patterns import itemset_columns, rule_columns
from stream_fim.events.published import Published, PublishedPatterns, pattern_keys, sides_of
from stream_fim.events.stamp import Stamp
from stream_fim.mining.table import ItemsetTable
from stream_fim.native.arrays import Ints, Ragged, Words
from stream_fim.rules.keys import rule_keys
from stream_fim.rules.measures import Counts
from stream_fim.rules.negative import counted
from stream_fim.rules.order import AnyRules, pair_order
from stream_fim.rules.selection import Shown
from stream_fim.rules.splits import Rules
from stream_fim.settings.stream import StreamSettings

_ITEMSET_KINDS = types.ItemsetEntered, types.ItemsetUpdated, types.ItemsetLeft
_RULE_KINDS = types.RuleEntered, types.RuleUpdated, types.RuleLeft


class Source(Protocol):
    """What counts the published patterns: the engine, or the shortlist of findings."""

    @property
    def table(self) -> ItemsetTable: ...

    def rows_of(self, itemsets: Ragged) -> Ints: ...

    def counts_of(self, itemsets: Ragged) -> Ints: ...


class Publisher:
    """One scope's itemset and rule events. Their order depends on their items alone."""

    def __init__(
        self, source: Source, catalogue: Catalogue, settings: StreamSettings, journal: Journal
    ) -> None:
        self.labels = Labels(source.table, catalogue)
        self._source = source
        self._measures = settings.measures
        self._itemsets = Published(settings.tolerance)
        self._itemset_log = PatternLog("itemsets", journal)
        # Positive and negative rules, which can have the same sides, in the order of `Shown`.
        self._rules = Published(settings.tolerance), Published(settings.tolerance)
        self._rule_logs = PatternLog("rules", journal), PatternLog("negatives", journal)
        self._restored: list[PublishedPatterns] = []
        """Stored patterns get rows at the next slide, since a rare pattern's row does not last."""

    def publish(
        self, itemsets: Ints, shown: Shown, stamp: Stamp, exactly: bool = False
    ) -> list[types.Event]:
        """Make these the published patterns. The itemsets are ascending rows of the table.

        `exactly` leaves no figure to the tolerance. It sends every rule again, since `excess` and
        `value` can move while a rule's counts do not.
        """
        regrown = self.labels.table is not self._source.table
        if self._restored or regrown:
            for place, published in enumerate([self._itemsets, *self._rules]):
                if self._restored:
                    published.adopt(self._restored[place], self._source.rows_of)
                elif len(published.keys):
                    published.adopt(published.patterns(self.labels.table), self._source.rows_of)
            self.labels, self._restored = self.labels.carried_to(self._source.table), []
        elif self.labels.catalogue.settings.grid:  # Merged ranges are counted only on request.
            self._rules[0].adopt(self._rules[0].patterns(self.labels.table), self._source.rows_of)
        if exactly:
            self._rules[0].figures["count"] = 0
        events = self._publish_itemsets(itemsets, stamp, exactly)
        for rules in (shown.positive, shown.negative):
            if len(rules.antecedents) or len(self._rules[rules.negated].keys):
                events += self._publish_rules(rules, stamp)
        return events

    def snapshot(self, itemsets: Ints, shown: Shown, stamp: Stamp) -> list[types.Event]:
        """These patterns as if they had all just entered. What is published does not change."""
        events = self._itemset_events([itemsets], stamp)
        for rules in (shown.positive, shown.negative):
            events += self._rule_events([rules], stamp)
        return events

    def restore(self, stored: Stored, measures: tuple[str, ...]) -> None:
        """Patterns that were sent with other `measures`, names or categories will be updated."""
        self._restored = [log.restore(stored) for log in (self._itemset_log, *self._rule_logs)]
        if measures != self._measures:
            for rules in self._restored[1:]:
                rules.figures["count"] = 0
        edited = self.labels.catalogue.edited
        for *sides, figures in self._restored if edited.any() else ():
            for side in sides:
                figures["count"][side.where(edited[side.values]).lengths > 0] = 0
        self.labels = Labels(self._source.table, self.labels.catalogue)

    def _publish_itemsets(self, rows: Ints, stamp: Stamp, exactly: bool) -> list[types.Event]:
        table, no_sides = self._source.table, np.zeros(len(rows), np.int32)
        counts = Counts(table.counts.take(rows), no_sides, no_sides, table.baskets)
        changed = self._itemsets.update(rows.astype(np.int64, copy=False), counts, exactly)
        self._itemset_log.append(self._itemsets, table, changed)
        if not any(map(len, changed)):
            return []
        groups = [rows[changed.entered], rows[changed.updated], changed.left]
        return self._itemset_events(groups, stamp)

    def _itemset_events(self, groups: list[Ints], stamp: Stamp) -> list[types.Event]:
        rows, sizes = np.concatenate(groups), list(map(len, groups))
        order = _by_group(sizes, self.labels.order_keys(rows))
        return _stamped(_ITEMSET_KINDS, sizes, itemset_columns(rows[order], self.labels), stamp)

    def _publish_rules(self, rules: AnyRules, stamp: Stamp) -> list[types.Event]:
        table, published = self._source.table, self._rules[rules.negated]
        rules = rules.take(pair_order(rules.antecedents, rules.consequents, table.size))
        changed = published.update(pattern_keys(*rules[1:]), rules.counts(table))
        self._rule_logs[rules.negated].append(published, table, changed)
        if not any(map(len, changed)):
            return []
        sides = sides_of(changed.left)
        left = (
            counted(table, *sides, self._source.counts_of)
            if rules.negated
            else Rules(table.unions(*sides), *sides)
        )
        groups = [rules.take(changed.entered), rules.take(changed.updated), left]
        return self._rule_events(groups, stamp)

    def _rule_events(self, groups: list[AnyRules], stamp: Stamp) -> list[types.Event]:
        sizes = [len(group.antecedents) for group in groups]
        rules = type(groups[0])(*map(np.concatenate, zip(*groups, strict=True)))
        keys = rule_keys(self.labels.table.itemsets, self.labels.catalogue.keys, *rules[1:])
        columns = rule_columns(rules.take(_by_group(sizes, keys)), self.labels, self._measures)
        return _stamped(_RULE_KINDS, sizes, columns, stamp)


def _by_group(sizes: list[int], keys: Words) -> Ints:
    """The order that sorts each group of keys, and keeps the groups in theirs."""
    return (np.arange(len(sizes), dtype=np.uint64).repeat(sizes) << 62 | keys >> 2).argsort()


def _stamped(
    kinds: Iterable[type[types.Event]], sizes: list[int], columns: list[Iterator[Any]], stamp: Stamp
) -> list[types.Event]:
    """Events of each kind in turn, which read on through the same columns."""
    events: list[types.Event] = []
    for kind, size in zip(kinds, sizes, strict=False):
        events += stamp.many(kind, size, *columns)
    return events
