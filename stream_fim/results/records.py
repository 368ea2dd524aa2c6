"""Itemsets and rules as `itemset.entered` and `rule.entered` events."""

from collections.abc import Collection, Iterator
from typing import Any

from stream_fim.baskets.scopes import ALL
from stream_fim.events.labels import Labels
from stream_fim.events.patterns import itemset_events, rule_events
from stream_fim.events.stamp import Stamp
from stream_fim.events.types import Event, ItemsetEntered, RuleEntered
from stream_fim.results.patterns import Patterns
from stream_fim.rules.alphabet import Alphabet
from stream_fim.rules.negative import frequent_items
from stream_fim.rules.order import best_first, most_frequent_first

_EVENTS_A_LIST = 50_000


def records(
    patterns: Patterns, emit: Collection[str], first: int | None = None
) -> Iterator[list[Event]]:
    """As `Result.events`."""
    stamp, catalogue, settings = Stamp(ALL, 1, None), patterns.catalogue, patterns.settings
    if "itemsets" in emit:
        table, rows = patterns.itemsets()
        rows = most_frequent_first(table, rows, Alphabet(table.itemsets, catalogue))
        labels = Labels(table, catalogue)
        for some in _slices(len(rows), first):
            yield itemset_events(ItemsetEntered, rows[some], labels, stamp)
    if "rules" not in emit:
        return
    shown, table = patterns.rules(), patterns.table
    labels = Labels(table, catalogue)
    if "items" in emit:
        rows = frequent_items(table, patterns.threshold)
        rows = most_frequent_first(table, rows, Alphabet(table.itemsets, catalogue))
        yield itemset_events(ItemsetEntered, rows, labels, stamp)
    rules: Any
    for rules in (shown.positive, shown.negative):
        ranked = best_first(table, rules, settings.sort_by, catalogue)
        for some in _slices(len(ranked.antecedents), first):
            yield rule_events(RuleEntered, ranked.take(some), labels, stamp, settings.measures)


def _slices(size: int, first: int | None) -> Iterator[slice]:
    stop = min(size, first or size)
    return (slice(n, min(n + _EVENTS_A_LIST, stop)) for n in range(0, stop, _EVENTS_A_LIST))
