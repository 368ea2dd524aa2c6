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
from stream_fim.events.published import (
    NO_DIFFERENCE,
    Difference,
    Published,
    PublishedPatterns,
    pattern_keys,
    sides_of,
)
from stream_fim.events.stamp import Stamp
from stream_fim.mining.table import ItemsetTable
from stream_fim.native.arrays import Ints, Ragged
from stream_fim.rules.negative import NegativeRules, counted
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
        table, (rules, negatives) = self._source.table, self._rules
        if self._restored or self.labels.table is not table:
            self._follow_table()
        elif self.labels.catalogue.settings.grid:  # Merged ranges are counted only on request.
            rules.move(table, self._source.rows_of)
        if exactly:
            rules.figures["count"] = 0
        events: list[types.Event] = []
        if len(itemsets) or self._itemsets.size:
            changed = self._itemsets.update_itemsets(table, itemsets, exactly)
            if self._log(self._itemset_log, self._itemsets, changed):
                events = self._itemset_events(changed, stamp)
        if shown.listed.size or rules.size:
            changed = rules.update_rules(table, shown.listed)
            if self._log(self._rule_logs[0], rules, changed):
                events += self._rule_events(changed, shown.listed.candidates, stamp)
        if len(shown.negative.antecedents) or negatives.size:
            changed = negatives.update(
                pattern_keys(*shown.negative[1:]), shown.negative.counts(table)
            )
            if self._log(self._rule_logs[1], negatives, changed):
                events += self._negative_events(changed, shown.negative, stamp)
        return events

    def snapshot(self, itemsets: Ints, shown: Shown, stamp: Stamp) -> list[types.Event]:
        """These patterns as if they had all just entered. What is published does not change."""
        events = self._itemset_events(_all_entered(itemsets), stamp)
        rules = _all_entered(pattern_keys(*shown.positive[1:]))
        events += self._rule_events(rules, shown.positive, stamp)
        negatives = _all_entered(pattern_keys(*shown.negative[1:]))
        return events + self._negative_events(negatives, shown.negative, stamp)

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

    def _follow_table(self) -> None:
        for place, published in enumerate([self._itemsets, *self._rules]):
            if self._restored:
                published.adopt(self._restored[place], self._source.rows_of)
            else:
                published.move(self.labels.table, self._source.rows_of)
        self.labels, self._restored = self.labels.carried_to(self._source.table), []

    def _log(self, log: PatternLog, published: Published, changed: Difference) -> bool:
        """Returns whether anything has changed."""
        log.append(published, self._source.table, changed)
        return changed is not NO_DIFFERENCE

    def _order(self, changed: Difference) -> Ints:
        """The order that sorts each kind of change by its items, and keeps the kinds in theirs."""
        return self.labels.order_keys(changed.keys, *changed.sizes[:2]).argsort()

    def _itemset_events(self, changed: Difference, stamp: Stamp) -> list[types.Event]:
        columns = itemset_columns(changed.keys.take(self._order(changed)), self.labels)
        return _stamped(_ITEMSET_KINDS, changed.sizes, columns, stamp)

    def _rule_events(self, changed: Difference, listed: Rules, stamp: Stamp) -> list[types.Event]:
        order, left = self._order(changed), sides_of(changed.keys[len(changed.places) :])
        itemsets = listed.itemsets.take(changed.places), self.labels.table.unions(*left)
        rules = Rules(np.concatenate(itemsets).take(order), *sides_of(changed.keys.take(order)))
        columns = rule_columns(rules, self.labels, self._measures)
        return _stamped(_RULE_KINDS, changed.sizes, columns, stamp)

    def _negative_events(
        self, changed: Difference, shown: NegativeRules, stamp: Stamp
    ) -> list[types.Event]:
        sides = sides_of(changed.keys[len(changed.places) :])
        left = counted(self.labels.table, *sides, self._source.counts_of)
        columns = zip(shown.take(changed.places), left, strict=True)
        rules = NegativeRules(*map(np.concatenate, columns)).take(self._order(changed))
        fields = rule_columns(rules, self.labels, self._measures)
        return _stamped(_RULE_KINDS, changed.sizes, fields, stamp)


def _all_entered(keys: Ints) -> Difference:
    return Difference(keys.astype(np.int64), np.arange(len(keys)), (len(keys), 0, 0))


def _stamped(
    kinds: Iterable[type[types.Event]],
    sizes: Iterable[int],
    columns: list[Iterator[Any]],
    stamp: Stamp,
) -> list[types.Event]:
    """Events of each kind in turn, which read on through the same columns."""
    events: list[types.Event] = []
    for kind, size in zip(kinds, sizes, strict=False):
        if size:
            events += stamp.many(kind, size, *columns)
    return events
