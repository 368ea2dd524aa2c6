"""Ranking rules by a measure. Ties go by the items' names, which a restart does not change."""

from typing import TypeVar

import numpy as np

from stream_fim.arrays import Floats, Ints
from stream_fim.baskets.catalogue import Catalogue
from stream_fim.mining.table import ItemsetTable
from stream_fim.rules.alphabet import Alphabet
from stream_fim.rules.fisher import log_p_values
from stream_fim.rules.measures import Counts, figure
from stream_fim.rules.negative import NegativeRules
from stream_fim.rules.splits import Rules

AnyRules = Rules | NegativeRules
SomeRules = TypeVar("SomeRules", Rules, NegativeRules)


def best_first(table: ItemsetTable, rules: SomeRules, measure: str) -> SomeRules:
    """Tied rules stay in the order given."""
    return rules.take(np.argsort(_costs(measure, rules.counts(table)), kind="stable"))


def top(
    table: ItemsetTable, rules: SomeRules, measure: str, size: int, catalogue: Catalogue
) -> SomeRules:
    """The best rules, in no particular order."""
    if len(rules.antecedents) <= size:
        return rules
    costs = _costs(measure, rules.counts(table))
    last = np.partition(costs, size - 1)[size - 1]
    better, tied = np.flatnonzero(costs < last), np.flatnonzero(costs == last)
    if len(better) + len(tied) > size:
        sides = rules.consequents[tied], rules.antecedents[tied]
        tied = tied[np.lexsort([places_by_name(table, rows, catalogue) for rows in sides])]
    return rules.take(np.concatenate([better, tied])[:size])


def places_by_name(table: ItemsetTable, rows: Ints, catalogue: Catalogue) -> Ints:
    """Numbers that order the rows as their sorted lists of names would."""
    distinct, back = np.unique(rows, return_inverse=True)
    itemsets = table.itemsets.take(distinct)
    itemsets = Alphabet(itemsets, catalogue).spelled(np.arange(len(distinct)))
    padded = np.full((len(distinct), itemsets.lengths.max(initial=1)), -1)
    padded[np.arange(padded.shape[1]) < itemsets.lengths[:, None]] = itemsets.values
    return np.argsort(np.lexsort(padded.T[::-1]))[back]


def _costs(measure: str, counts: Counts) -> Floats:
    """Least is best, and an undefined value is worst."""
    if measure == "fisher_p":
        return log_p_values(*counts)
    return np.fmin(-figure(measure, counts), np.inf)
