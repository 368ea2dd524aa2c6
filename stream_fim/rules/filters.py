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
from stream_fim.mining.table import ItemsetTable, TableArrays
from stream_fim.native.arrays import Flags, Ints, Words
from stream_fim.native.hashing import place_of, scrambled
from stream_fim.native.intrinsics import product_at_least
from stream_fim.native.jit import kernel, step
from stream_fim.rules.fisher import log_p_values
from stream_fim.rules.keys import rule_keys
from stream_fim.rules.measures import figure
from stream_fim.rules.negative import NegativeRules, frequent_items
from stream_fim.rules.order import AnyRules
from stream_fim.rules.splits import Rules, as_integers
from stream_fim.settings.patterns import PatternSettings
from stream_fim.settings.rules import Condition, NamedRule

_COMPARISONS = {">=": operator.ge, ">": operator.gt, "<=": operator.le, "<": operator.lt}


class RuleContext(NamedTuple):
    """What rules came from. The table is complete at the threshold."""

    table: ItemsetTable
    threshold: int
    catalogue: Catalogue


Filter = Callable[[AnyRules, RuleContext], Flags]
"""Flags the rules to keep."""


def filters_of(settings: PatternSettings) -> list[Filter]:
    """Those that the settings ask for, cheapest first."""
    filters: list[Filter] = [partial(meets, condition) for condition in settings.where]
    if settings.mute:
        filters.append(partial(unmuted, _muted_keys(settings.mute, settings.case_sensitive)))
    if settings.min_improvement is not None:
        filters.append(partial(improving, settings.min_improvement))
    if settings.significance is not None:
        filters.append(partial(significant, settings.significance))
    return filters


def meets(condition: Condition, rules: AnyRules, mined: RuleContext) -> Flags:
    figures = figure(condition.measure, rules.counts(mined.table))
    return np.asarray(_COMPARISONS[condition.comparison](figures, condition.bound))


def unmuted(muted: dict[bool, Words], rules: AnyRules, mined: RuleContext) -> Flags:
    sides = rules.antecedents, rules.consequents
    keys = rule_keys(mined.table.itemsets, mined.catalogue.keys, *sides)
    return ~np.isin(keys, muted[rules.negated])


def improving(margin: Fraction, rules: AnyRules, mined: RuleContext) -> Flags:
    """Whether a rule is more confident, and by the margin, than all with part of its antecedent."""
    if isinstance(rules, NegativeRules):
        return np.ones(len(rules.antecedents), np.bool_)
    return _improving(mined.table.arrays, rules, as_integers(margin))


def significant(error_rate: float, rules: AnyRules, mined: RuleContext) -> Flags:
    """Bonferroni's correction by layers: rules of two items get half the rate, of three a quarter.

    A layer shares its part among all the rules that the frequent items could form. Counting only
    the rules found would not do, since they were found by looking strong.
    """
    items, lengths = len(frequent_items(mined.table, mined.threshold)), mined.table.itemsets.lengths
    lengths = lengths[rules.antecedents] + lengths[rules.consequents]
    log_levels = np.zeros(lengths.max() + 1)
    for length in range(2, len(log_levels)):
        tests = comb(items, length) * (2 ** (length - 1) - 1)  # A mirror image is the same test.
        log_levels[length] = log(error_rate) - log(2 ** (length - 1) * tests)
    return np.asarray(log_p_values(*rules.counts(mined.table)) <= log_levels[lengths])


@lru_cache(maxsize=1)  # All the scopes ask for the same.
def _muted_keys(muted: tuple[NamedRule, ...], case_sensitive: bool) -> dict[bool, Words]:
    catalogue = Catalogue(PatternSettings(case_sensitive=case_sensitive))
    muted = tuple(r for r in muted if max(map(len, r.antecedent + r.consequent)) <= MAX_ITEM_LENGTH)
    sides = catalogue.encode(Batch.of([side for rule in muted for side in rule[:2]]))
    rows = np.arange(0, sides.size, 2)
    keys = rule_keys(sides, catalogue.keys, rows, rows + 1)
    negated = np.array([rule.negated for rule in muted], np.bool_)
    return {False: keys[~negated], True: keys[negated]}


@step
def _beats(
    table: TableArrays, itemset: int, antecedent: int, dropped: int, margin: tuple[int, int]
) -> bool:
    """Whether a rule beats the one without the antecedent's items that are bits of `dropped`."""
    start, key = table.itemsets.offsets[antecedent], np.uint64(0)
    for place in range(table.itemsets.offsets[antecedent + 1] - start):
        if dropped >> place & 1:
            key += scrambled(table.itemsets.values[start + place])
    both = table.counts[table.rows[place_of(table.rows, table.keys[itemset] - key)].value]
    left = table.counts[table.rows[place_of(table.rows, table.keys[antecedent] - key)].value]
    own_left = np.int64(table.counts[antecedent])
    gain = np.int64(table.counts[itemset]) * left - own_left * both
    return bool(gain > 0 and product_at_least(gain, margin[1], own_left * left, margin[0]))


@kernel
def _improving(table: TableArrays, rules: Rules, margin: tuple[int, int]) -> Flags:
    kept: Flags = np.ones(len(rules.itemsets), np.bool_)
    offsets: Ints = table.itemsets.offsets
    for rule in range(len(kept)):
        itemset, antecedent = rules.itemsets[rule], rules.antecedents[rule]
        length = offsets[antecedent + 1] - offsets[antecedent]
        # One item at a time first: that disposes of most long rules, which have many parts.
        for place in range(length if length > 2 else 0):
            kept[rule] = kept[rule] and _beats(table, itemset, antecedent, 1 << place, margin)
        dropped = 1
        while kept[rule] and dropped < (1 << length) - 1:
            kept[rule] = _beats(table, itemset, antecedent, dropped, margin)
            dropped += 1
    return kept
