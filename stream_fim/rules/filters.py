"""Filters on rules. Each judges a rule by itself and the table, so their order changes nothing."""

import operator
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache, partial
from math import comb, log
from typing import NamedTuple

import numpy as np

from stream_fim.baskets.batch import Batch
from stream_fim.baskets.catalogue import Catalogue
from stream_fim.baskets.limits import MAX_ITEM_LENGTH
from stream_fim.mining.table import ItemsetTable
from stream_fim.native.arrays import Flags, Words
from stream_fim.rules.fisher import log_p_values
from stream_fim.rules.keys import rule_keys
from stream_fim.rules.measures import figure
from stream_fim.rules.negative import NegativeRules, frequent_items
from stream_fim.rules.order import AnyRules, figures_of
from stream_fim.rules.redundancy import redundant
from stream_fim.settings.patterns import PatternSettings
from stream_fim.settings.rules import ESTIMATE_NAMES, Condition, NamedRule

_COMPARISONS = {">=": operator.ge, ">": operator.gt, "<=": operator.le, "<": operator.lt}


class RuleContext(NamedTuple):
    """The table that rules came from, which is complete at the threshold."""

    table: ItemsetTable
    threshold: int
    catalogue: Catalogue


Filter = Callable[[AnyRules, RuleContext], Flags]
"""Flags the rules to keep."""


def filters_of(settings: PatternSettings) -> list[Filter]:
    """Those that the settings ask for, cheapest first."""
    filters: list[Filter] = [partial(meets, condition) for condition in settings.where]
    if muted := tuple(rule for rule in settings.mute if rule.consequent):
        filters.append(partial(unmuted, _muted_keys(muted, settings.case_sensitive)))
    if items := [rule.antecedent[0] for rule in settings.mute if not rule.consequent]:
        filters.append(partial(without, items))
    if settings.min_improvement is not None:
        filters.append(partial(improving, settings.min_improvement))
    if settings.significance is not None:
        filters.append(partial(significant, settings.significance))
    return filters


def meets(condition: Condition, rules: AnyRules, context: RuleContext) -> Flags:
    name, counts = condition.measure, rules.counts(context.table)
    if name in ESTIMATE_NAMES:
        unknown = np.full(len(counts.count), np.nan)
        figures = figures_of([name], rules, context.table, counts).get(name, unknown)
    else:
        figures = figure(name, counts)
    return np.asarray(_COMPARISONS[condition.comparison](figures, condition.bound))


def unmuted(muted: dict[bool, Words], rules: AnyRules, context: RuleContext) -> Flags:
    sides = rules.antecedents, rules.consequents
    keys = rule_keys(context.table.itemsets, context.catalogue.keys, *sides)
    return ~np.isin(keys, muted[rules.negated])


def without(items: list[str], rules: AnyRules, context: RuleContext) -> Flags:
    """Keeps the rules that hold none of the items, nor anything under such a category."""
    catalogue, table = context.catalogue, context.catalogue.settings.categories
    numbers = list(map(catalogue.find, items))
    labels = [table.spelled.get(catalogue.fold(item)) for item in items] if table else []
    if table and any(labels):
        is_under = np.isin(catalogue.category_codes(), [table.codes[c] for c in labels if c])
        numbers += np.flatnonzero(is_under.any(axis=1)).tolist()
    kept = np.ones(len(rules.antecedents), np.bool_)
    for rows in (rules.antecedents, rules.consequents):
        side = context.table.itemsets.take(rows)
        kept &= side.where(np.isin(side.values, numbers)).lengths == 0
    return kept


def improving(margin: Fraction, rules: AnyRules, context: RuleContext) -> Flags:
    """Keeps the rules that are not `redundant`. A negative rule has no shorter one."""
    if isinstance(rules, NegativeRules):
        return np.ones(len(rules.antecedents), np.bool_)
    return ~redundant(context.table, rules, margin)


def significant(error_rate: float, rules: AnyRules, context: RuleContext) -> Flags:
    """Bonferroni's correction by layers: rules of two items get half the rate, of three a quarter.

    A layer shares its part among all the rules that the frequent items could form. Counting only
    the rules found would not do, since they were found by looking strong.
    """
    items, lengths = (
        len(frequent_items(context.table, context.threshold)),
        context.table.itemsets.lengths,
    )
    lengths = lengths[rules.antecedents] + lengths[rules.consequents]
    log_levels = np.zeros(lengths.max() + 1)
    for length in range(2, len(log_levels)):
        tests = comb(items, length) * (2 ** (length - 1) - 1)  # A mirror image is the same test.
        log_levels[length] = log(error_rate) - log(2 ** (length - 1) * tests)
    return np.asarray(log_p_values(*rules.counts(context.table)) <= log_levels[lengths])


@lru_cache(maxsize=1)  # All the scopes ask for the same.
def _muted_keys(muted: tuple[NamedRule, ...], case_sensitive: bool) -> dict[bool, Words]:
    catalogue = Catalogue(PatternSettings(case_sensitive=case_sensitive))
    muted = tuple(r for r in muted if max(map(len, r.antecedent + r.consequent)) <= MAX_ITEM_LENGTH)
    sides = catalogue.encode(Batch.of([side for rule in muted for side in rule[:2]]))
    rows = np.arange(0, sides.size, 2)
    keys = rule_keys(sides, catalogue.keys, rows, rows + 1)
    negated = np.array([rule.negated for rule in muted], np.bool_)
    return {False: keys[~negated], True: keys[negated]}
