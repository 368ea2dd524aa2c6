"""Making itemset and rule events from rows of a table, a column at a time.

Numbers are read through an array's `data`, which is quicker than making a list of them first.
"""

from collections.abc import Iterable, Iterator
from itertools import repeat
from math import isfinite
from operator import add
from typing import Any

import numpy as np
from msgspec import UNSET

from stream_fim.baskets.catalogue import Catalogue
from stream_fim.events.labels import Labels
from stream_fim.events.stamp import Stamp
from stream_fim.events.types import Event, FindingBar, FindingBars, Items, ItemsetEvent, RuleEvent
from stream_fim.native.arrays import Floats, Ints
from stream_fim.rules.findings.bars import Bar
from stream_fim.rules.findings.shortlist import Shortlist
from stream_fim.rules.order import AnyRules, figures_of

_RULE_FIELDS = RuleEvent.__struct_fields__[len(Event.__struct_fields__) :]


def itemset_events(
    kind: type[ItemsetEvent], rows: Ints, labels: Labels, stamp: Stamp
) -> list[Event]:
    """One event for each row, in the order given."""
    return stamp.many(kind, len(rows), *itemset_columns(rows, labels))


def itemset_columns(rows: Ints, labels: Labels) -> list[Iterator[Any]]:
    """The fields that follow the stamp's."""
    items, counts, baskets = labels.of(rows), labels.table.counts.take(rows), labels.table.baskets
    columns: list[Iterable[Any]] = [
        items,
        counts.data,
        repeat(baskets),
        (counts / max(baskets, 1)).data,
    ]
    columns += naming_columns(items, labels.catalogue).values()
    return list(map(iter, columns))


def rule_events(
    kind: type[RuleEvent], rules: AnyRules, labels: Labels, stamp: Stamp, measures: Iterable[str]
) -> list[Event]:
    """One event for each rule, in the order given."""
    return stamp.many(kind, len(rules.antecedents), *rule_columns(rules, labels, measures))


def rule_columns(rules: AnyRules, labels: Labels, measures: Iterable[str]) -> list[Iterator[Any]]:
    """The fields that follow the stamp's, up to the last one that is set."""
    counts = rules.counts(labels.table)
    left, right = labels.of(rules.antecedents), labels.of(rules.consequents)
    leading = left, right, *(column.data for column in counts[:3]), repeat(counts.baskets)
    columns: dict[str, Iterable[Any]] = dict(zip(_RULE_FIELDS, leading, strict=False))
    # In an empty window every count is 0, and so is the support.
    counts = counts._replace(baskets=max(counts.baskets, 1))
    figures = figures_of(measures, rules, labels.table, counts)
    columns |= zip(figures, map(_or_none, figures.values()), strict=True)
    columns |= naming_columns(map(add, left, right), labels.catalogue)
    if rules.negated:
        columns["negated"] = repeat(True)
    fields = _RULE_FIELDS[: max(map(_RULE_FIELDS.index, columns)) + 1]
    return [iter(columns.get(name, repeat(UNSET))) for name in fields]


def bars_of(shortlist: Shortlist) -> FindingBars:
    enter, leave = map(_finding_bar, shortlist.bars)
    evidence = shortlist.evidence
    return FindingBars(enter, leave, evidence.baskets - evidence.ordinary_baskets)


def _finding_bar(bar: Bar) -> FindingBar:
    return FindingBar(*bar[:3], 2.0**-bar.pair_rung, 2.0**-bar.longer_rung, bar.ratio)


def _or_none(values: Floats) -> Iterable[Any]:
    if isfinite(values.sum()):
        return values.data
    cells: list[float | None] = values.tolist()
    for place in np.flatnonzero(~np.isfinite(values)).tolist():
        cells[place] = None
    return cells


def naming_columns(itemsets: Iterable[Items], catalogue: Catalogue) -> dict[str, list[Any]]:
    """The fields `names` and `categories`, as far as there are any."""
    if not catalogue.has_names:
        return {}
    itemsets = list(itemsets)
    columns: dict[str, list[Any]] = {"names": names_of(itemsets, catalogue)}
    if catalogue.has_categories:
        columns["categories"] = categories_of(itemsets, catalogue)
    return columns


def categories_of(itemsets: list[Items], catalogue: Catalogue) -> list[dict[str, Items]]:
    known = {code: catalogue.categories_of(code) for code in set().union(*itemsets)}
    return [{code: known[code] for code in items if known[code]} for items in itemsets]


def names_of(itemsets: Iterable[Items], catalogue: Catalogue) -> list[dict[str, str]]:
    known = catalogue.descriptions
    return [{code: known[code] for code in items if code in known} for items in itemsets]
