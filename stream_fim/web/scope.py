"""The current result of one scope, as a consumer of the events holds it."""

from collections.abc import Iterable, Iterator
from itertools import chain
from math import nan

import numpy as np

from stream_fim.baskets.scopes import ALL
from stream_fim.events.keys import Key
from stream_fim.events.types import (
    Event,
    ItemAlert,
    Items,
    ItemsetEvent,
    ItemsetLeft,
    LiftAlert,
    RelatedUpdated,
    RuleEvent,
    RuleLeft,
    SequenceEvent,
    SequenceLeft,
    WindowClosed,
)
from stream_fim.web.alerts import Alerts
from stream_fim.web.history import SupportHistory
from stream_fim.web.table import PatternTable
from stream_fim.web.vocabulary import Vocabulary

_FEWEST_WORDS = 500


class ScopeModel:
    """One scope's patterns and alerts. An event can be applied twice, or without its `entered`."""

    def __init__(self) -> None:
        self.vocabulary = Vocabulary()
        self.itemsets = PatternTable(self.vocabulary)
        self.rules = PatternTable(self.vocabulary)
        self.negative_rules = PatternTable(self.vocabulary)
        self.sequences = PatternTable(self.vocabulary)
        self.alerts = Alerts()
        self.history = SupportHistory()
        self.window: WindowClosed | None = None
        self.baskets = 0
        """In the newest window that any event has told of."""
        self.prefixes: Items = ()
        """What categories and attributes start with."""
        self.is_exact = False
        """Whether the figures of its patterns are all those of the last window."""
        self._seq = 0
        self._most_words = _FEWEST_WORDS
        self._tables = self.itemsets, self.rules, self.negative_rules, self.sequences

    def apply(self, event: Event) -> None:
        self.history.times[event.seq] = event.time
        if isinstance(event, RuleEvent):
            self._apply_rule(event)
        elif isinstance(event, ItemsetEvent):
            self._apply_itemset(event)
        elif isinstance(event, SequenceLeft):
            self.sequences.drop((event.sequence, ()))
        elif isinstance(event, SequenceEvent):
            self.sequences.put((event.sequence, ()), event)
        elif isinstance(event, RelatedUpdated) and event.scope == ALL:
            self.history.note((event.item,), event.seq, event.count / event.baskets)
        elif isinstance(event, LiftAlert | ItemAlert):
            self.alerts.apply(event)
        elif isinstance(event, WindowClosed):
            self.window, self._seq, self.baskets = event, event.seq, event.baskets
            self.prefixes, self.is_exact = event.prefixes or (), event.tolerance == 0
        is_sampled = isinstance(event, RelatedUpdated) and self.baskets > 0
        if event.seq >= self._seq and not is_sampled and (baskets := getattr(event, "baskets", 0)):
            self._seq, self.baskets = event.seq, baskets
        if names := getattr(event, "names", None):
            self.vocabulary.names.update(names)
        if isinstance(categories := getattr(event, "categories", None), dict):
            self.vocabulary.categories.update(categories)

    def forget(self, gone: Key) -> None:
        """Apply a tombstone. Compaction may have removed the `left` event that came before it."""
        table = self.rule_table(gone.negated) if gone.consequent else self.itemsets
        table.drop((gone.items or gone.antecedent, gone.consequent))
        self.sequences.drop((gone.sequence, ()))

    @property
    def is_empty(self) -> bool:
        """Whether its baskets have all left, and with them its patterns and open alerts."""
        if (self.window and self.window.baskets) or self.alerts.open:
            return False
        return not any(chain(*self._tables))

    def trim(self, depth: int) -> None:
        """Forget what has left, once there is enough of it to be worth the work."""
        self.history.trim(self._charted, depth)
        if len(self.vocabulary) <= self._most_words:
            return
        keys = list(chain(*self._tables))
        labels = {label for antecedent, consequent in keys for label in antecedent + consequent}
        old, self.vocabulary = self.vocabulary, Vocabulary()
        self.vocabulary.names = {label: old.names[label] for label in labels & old.names.keys()}
        self.vocabulary.categories = {i: old.categories[i] for i in labels & old.categories.keys()}
        for table in self._tables:
            table.renumber(self.vocabulary)
        self._most_words = max(_FEWEST_WORDS, 4 * len(labels), len(keys) // 10)

    def _charted(self) -> Iterator[Items]:
        """The itemsets whose supports are known now."""
        yield from (items for items, _ in self.itemsets)
        for antecedent, consequent in self.rules:
            if len(antecedent) == len(consequent) == 1:
                yield from (antecedent, consequent, tuple(sorted(antecedent + consequent)))

    def rule_table(self, negated: object) -> PatternTable:
        return self.negative_rules if negated else self.rules

    def _apply_itemset(self, event: ItemsetEvent) -> None:
        if isinstance(event, ItemsetLeft):
            self.itemsets.drop((event.items, ()))
            self.history.note(event.items, event.seq, nan)
        else:
            self.itemsets.put((event.items, ()), event)
            self.history.note(event.items, event.seq, event.support)

    def _apply_rule(self, event: RuleEvent) -> None:
        antecedent, consequent = key = event.antecedent, event.consequent
        if isinstance(event, RuleLeft):
            self.rule_table(event.negated).drop(key)
            return
        self.rule_table(event.negated).put(key, event)
        if len(antecedent) == len(consequent) == 1 and not event.negated:  # three exact supports
            note, seq, baskets = self.history.note, event.seq, event.baskets
            note(min(antecedent + consequent, consequent + antecedent), seq, event.support)
            note(antecedent, seq, event.antecedent_count / baskets)
            note(consequent, seq, event.consequent_count / baskets)

    def supports(self) -> dict[str, float]:
        """Of each item that is an itemset, or a side of a rule, by itself."""
        rules, itemsets, found = self.rules.columns(), self.itemsets.columns(), dict[str, float]()
        for sides, counts, baskets in (
            (rules.antecedents, rules.counts.antecedent_count, rules.counts.baskets),
            (rules.consequents, rules.counts.consequent_count, rules.counts.baskets),
            (itemsets.antecedents, itemsets.counts.count, itemsets.counts.baskets),
        ):
            rows = np.flatnonzero(sides.lengths == 1)
            labels = map(self.vocabulary.labels.__getitem__, sides.take(rows).values.tolist())
            found.update(zip(labels, (counts / baskets)[rows].tolist(), strict=True))
        return found

    def spelled(self, items: Iterable[str]) -> Items:
        """The items as events name them."""
        self.itemsets.columns(), self.rules.columns()  # They teach the vocabulary.
        find, labels = self.vocabulary.find, self.vocabulary.labels
        return tuple(sorted({labels[find(item)] if find(item) >= 0 else item for item in items}))
