"""Ranking itemsets and rules. Ties go by the items' names, which a restart does not change."""

from collections.abc import Iterable
from typing import TypeVar

import numpy as np

from stream_fim.baskets.catalogue import Catalogue
from stream_fim.mining.table import ItemsetTable
from stream_fim.native.arrays import Floats, Ints
from stream_fim.native.jit import kernel
from stream_fim.rules.alphabet import Alphabet
from stream_fim.rules.fisher import log_p_values
from stream_fim.rules.measures import Counts, figure, measured
from stream_fim.rules.negative import NegativeRules
from stream_fim.rules.splits import NO_RULES, Rules
from stream_fim.settings.rules import ESTIMATE_NAMES

AnyRules = Rules | NegativeRules
SomeRules = TypeVar("SomeRules", Rules, NegativeRules)


def figures_of(
    names: Iterable[str], rules: AnyRules, table: ItemsetTable, counts: Counts
) -> dict[str, Floats]:
    """The rules' measures and estimates. `value` is left out where there are no amounts."""
    names = list(names)
    figures = measured((name for name in names if name not in ESTIMATE_NAMES), counts)
    return figures if len(figures) == len(names) else figures | _estimates(rules, table)


def most_frequent_first(table: ItemsetTable, rows: Ints, alphabet: Alphabet) -> Ints:
    """The alphabet is that of the table's itemsets."""
    counts = table.counts.take(rows)
    return rows.take(alphabet.order(rows, counts.max(initial=0) - counts))


def best_first(
    table: ItemsetTable, rules: SomeRules, measure: str, catalogue: Catalogue
) -> SomeRules:
    """Ties go by the antecedent's names, and then by the consequent's."""
    order = _by_names(table, rules, catalogue)
    costs, places = np.unique(_costs(measure, rules, table), return_inverse=True)
    return rules.take(sorted_by(places.astype(np.int32), order, len(costs)))


def top(
    table: ItemsetTable, rules: SomeRules, measure: str, size: int, catalogue: Catalogue
) -> SomeRules:
    """The best rules, in no particular order."""
    if len(rules.antecedents) <= size:
        return rules
    costs = _costs(measure, rules, table)
    last = np.partition(costs, size - 1)[size - 1]
    better, tied = np.flatnonzero(costs < last), np.flatnonzero(costs == last)
    if len(better) + len(tied) > size:
        tied = tied[_by_names(table, rules.take(tied), catalogue)]
    return rules.take(np.concatenate([better, tied])[:size])


def places_by_name(table: ItemsetTable, rows: Ints, catalogue: Catalogue) -> Ints:
    """Numbers that order the rows as their sorted lists of names would."""
    places = np.zeros(table.size, np.int64)
    places[rows] = 1
    distinct = np.flatnonzero(places)
    order = Alphabet(table.itemsets, catalogue).order(distinct, np.zeros_like(distinct))
    places[distinct[order]] = np.arange(len(distinct))
    return places.take(rows)


def pair_order(first: Ints, second: Ints, size: int) -> Ints:
    """The order by one column and then by another, whose values are below `size`."""
    order: Ints = np.arange(len(first))
    for column in (second, first):
        order = sorted_by(np.ascontiguousarray(column, np.int32), order, size)
    return order


@kernel
def sorted_by(keys: Ints, order: Ints, size: int) -> Ints:
    """A counting sort of places by their keys, which are below `size`. Ties keep their `order`."""
    starts, result = np.zeros(size + 1, np.uint32), np.empty_like(order)
    for key in keys:
        starts[np.uint32(key + 1)] += 1
    for key in range(size):
        starts[key + 1] += starts[key]
    for place in order:
        key = np.uint32(keys[place])
        result[starts[key]] = place
        starts[key] += 1
    return result


def _by_names(table: ItemsetTable, rules: AnyRules, catalogue: Catalogue) -> Ints:
    left, right = places_by_name(table, np.concatenate(rules[1:]), catalogue).reshape(2, -1)
    return pair_order(left, right, table.size)


def _costs(measure: str, rules: AnyRules, table: ItemsetTable) -> Floats:
    """Least is best, and an undefined value is worst. Without amounts, value goes by excess."""
    if measure == "fisher_p":
        return log_p_values(*rules.counts(table))
    if measure in ESTIMATE_NAMES:
        estimates = _estimates(rules, table)
        return np.fmin(-estimates.get(measure, estimates["excess"]), np.inf)
    return np.fmin(-figure(measure, rules.counts(table)), np.inf)


def _estimates(rules: AnyRules, table: ItemsetTable) -> dict[str, Floats]:
    """Those of negative rules are undefined."""
    assert table.estimate is not None
    if isinstance(rules, Rules):
        return table.estimate(*rules)
    return {name: np.full(len(rules.together), np.nan) for name in table.estimate(*NO_RULES)}
