"""From a table of counts to the itemsets and rules that the settings ask to see.

The stream and one-shot mining both go through `Selector`. Rules pass these stages::

    find     thresholds and constraints, while splitting itemsets; the budget counts these
    levels   with a taxonomy: the support of each level, and what a wider rule predicts
    filters  conditions, muting, redundancy, significance
    regions  with a grid: neighbouring ranges merged
    top      the best by a measure
"""

from dataclasses import dataclass

import numpy as np

from stream_fim.baskets.catalogue import Catalogue
from stream_fim.baskets.hierarchy import ATTRIBUTE
from stream_fim.mining.table import ItemsetTable
from stream_fim.native.arrays import Flags, Ints
from stream_fim.rules import negative
from stream_fim.rules.constraints import Constraints
from stream_fim.rules.filters import RuleContext, filters_of, meets
from stream_fim.rules.levels import reach_their_level, surprising
from stream_fim.rules.negative import NO_NEGATIVE_RULES, Counter, NegativeRules
from stream_fim.rules.order import SomeRules, places_by_name, top
from stream_fim.rules.regions import RowsOf, merged
from stream_fim.rules.splits import (
    ANTECEDENT,
    CONSEQUENT,
    ITEMSET,
    NONE_LISTED,
    Listed,
    RuleFinder,
    Rules,
)
from stream_fim.rules.views import in_view
from stream_fim.settings.patterns import PatternSettings
from stream_fim.settings.rules import Condition


@dataclass(frozen=True, slots=True)
class Shown:
    listed: Listed
    negative: NegativeRules = NO_NEGATIVE_RULES

    @property
    def positive(self) -> Rules:
        return self.listed.rules

    @property
    def size(self) -> int:
        return self.listed.size + len(self.negative.antecedents)


NONE_SHOWN = Shown(NONE_LISTED)


class Selector:
    """Chooses the patterns to show. Its answers depend on the counts and names alone."""

    def __init__(self, settings: PatternSettings, catalogue: Catalogue) -> None:
        self._settings, self._catalogue = settings, catalogue
        self._constraints = Constraints(settings, catalogue)
        self._finder = RuleFinder(
            settings.min_confidence, settings.min_lift, settings.max_length, settings.max_consequent
        )
        self._filters = filters_of(settings)
        self._negating = (settings.negative or settings.substitutes) and settings.max_length != 1
        stages = settings.level_support, settings.taxonomy, self._filters, settings.grid
        self._is_filtering = any(stages) or settings.top is not None

    def itemsets(self, table: ItemsetTable, frequent: Ints) -> Ints:
        """The itemsets to show, among the rows of all the frequent ones."""
        if self._settings.level_support:
            frequent = frequent[self._reach_their_level(table, frequent)]
        return self._constraints.itemsets(table, in_view(self._settings.kind, table, frequent))

    def find(
        self, table: ItemsetTable, threshold: int, limit: int, gives_up: bool = False
    ) -> tuple[int, Listed]:
        """As `RuleFinder.find`. Negative rules, up to two for each pair, must fit the limit too."""
        if self._negating:
            threshold = negative.fitting_threshold(table, threshold, limit // 2)
        return self._finder.find(table, threshold, limit, self._constraints.roles(table), gives_up)

    def rules(
        self, table: ItemsetTable, threshold: int, listed: Listed, count: Counter, rows_of: RowsOf
    ) -> Shown:
        """The rules to show, among those that `find` returned.

        `count` is asked only for negative rules, and `rows_of` only for merged ranges.
        """
        mined, negatives = RuleContext(table, threshold, self._catalogue), NO_NEGATIVE_RULES
        settings, dimensions = self._settings, self._catalogue.dimensions
        if self._negating:
            negatives = self._filtered(self._negative_rules(table, threshold, count), mined)
        if not self._is_filtering:
            return Shown(listed, negatives)
        found = listed.rules
        if settings.level_support:
            found = found.take(np.flatnonzero(self._reach_their_level(table, found.itemsets)))
        found = self._filtered(self._surprising(table, found), mined)
        if settings.grid:
            found = merged(table, found, settings.grid, dimensions, rows_of)
        return Shown(Listed.of(self._top(table, found)), self._top(table, negatives))

    def findings(self, table: ItemsetTable, listed: Listed) -> tuple[Ints, Shown]:
        """The itemsets and rules to show of a shortlist's, whose products have no antecedent."""
        itemsets, antecedents, _ = listed.candidates
        is_rule = listed.flags & (antecedents != 0)
        rules = Listed(listed.candidates, is_rule, int(np.count_nonzero(is_rule)), listed.lineage)
        is_shown, roles = np.zeros(table.size, np.bool_), self._constraints.roles(table)
        settings = self._settings
        is_narrowed = len(roles) or settings.min_confidence or settings.min_lift
        if is_narrowed or self._is_filtering or rules.size > settings.max_patterns:
            rules = Listed.of(self._narrowed(table, rules.rules, roles))
            is_shown[rules.rules.itemsets] = is_shown[itemsets[listed.flags & ~is_rule]] = True
        else:
            is_shown.put(itemsets.take(listed.flags.nonzero()[0]), True)
        return self._constraints.itemsets(table, is_shown.nonzero()[0]), Shown(rules)

    def substitutes(self, table: ItemsetTable, threshold: int, count: Counter) -> NegativeRules:
        """Each pair of likely substitutes once, whatever the thresholds for rules."""
        threshold = negative.fitting_threshold(table, threshold, self._settings.max_patterns // 2)
        pairs = self._expected_pairs(table, threshold, count)
        rules = pairs.take(negative.substituting(table, pairs)).with_mirror_images()
        return rules.take(self._one_of_each_pair(table, rules))

    def _narrowed(self, table: ItemsetTable, rules: Rules, roles: Ints) -> Rules:
        """The findings that pass the user's own filters, and fit the budget."""
        settings, mined = self._settings, RuleContext(table, 1, self._catalogue)
        if len(roles):
            parts = zip(rules, (ITEMSET, ANTECEDENT, CONSEQUENT), strict=True)
            rules = rules.take(np.all([roles[rows] & part for rows, part in parts], axis=0))
        for measure, least in ("confidence", settings.min_confidence), ("lift", settings.min_lift):
            if least:
                rules = rules.take(meets(Condition(measure, ">=", float(least)), rules, mined))
        rules = self._top(table, self._filtered(self._surprising(table, rules), mined))
        return top(table, rules, settings.sort_by, settings.max_patterns, self._catalogue)

    def _negative_rules(self, table: ItemsetTable, threshold: int, count: Counter) -> NegativeRules:
        settings, (offsets, items) = self._settings, table.itemsets
        pairs = self._expected_pairs(table, threshold, count)
        rules = pairs.with_mirror_images()
        allowed = self._constraints.allow_pairs(*(items[offsets[rows]] for rows in rules[1:]))
        rules, kept = rules.take(allowed), np.zeros(len(allowed), np.bool_)
        if settings.negative:
            kept = negative.passing(
                rules.counts(table), threshold, settings.min_confidence, settings.min_lift
            )
        if settings.substitutes:
            likely = np.flatnonzero(np.tile(negative.substituting(table, pairs), 2)[allowed])
            kept[likely[self._one_of_each_pair(table, rules.take(likely))]] = True
        return rules.take(kept)

    def _surprising(self, table: ItemsetTable, rules: Rules) -> Rules:
        if not (self._settings.taxonomy and (margin := self._settings.ancestor_margin)):
            return rules
        news = surprising(table, rules, self._catalogue.dimensions.hierarchy, margin)
        return rules.take(np.flatnonzero(news))

    def _reach_their_level(self, table: ItemsetTable, rows: Ints) -> Flags:
        return reach_their_level(table, rows, self._catalogue.dimensions.levels, self._settings)

    def _expected_pairs(self, table: ItemsetTable, threshold: int, count: Counter) -> NegativeRules:
        """Two values of one attribute never meet, so only products and categories of a level do."""
        pairs = negative.expected_pairs(table, threshold, count)
        if not self._settings.prefixes:
            return pairs
        (offsets, items), levels = table.itemsets, self._catalogue.dimensions.levels
        left, right = (levels[items[offsets[rows]]] for rows in pairs[1:])
        return pairs.take((left == right) & (left != ATTRIBUTE))

    def _one_of_each_pair(self, table: ItemsetTable, rules: NegativeRules) -> Ints:
        """Of a rule and its mirror image, the one whose antecedent comes first by name."""
        places = places_by_name(table, np.concatenate(rules[1:]), self._catalogue).reshape(2, -1)
        order = np.argsort(places[0])
        pairs = places.min(axis=0) << 32 | places.max(axis=0)
        return order[np.unique(pairs[order], return_index=True)[1]]

    def _filtered(self, rules: SomeRules, mined: RuleContext) -> SomeRules:
        for keeps in self._filters:
            if len(rules.antecedents):
                rules = rules.take(np.flatnonzero(keeps(rules, mined)))
        return rules

    def _top(self, table: ItemsetTable, rules: SomeRules) -> SomeRules:
        if (size := self._settings.top) is None or not len(rules.antecedents):
            return rules
        return top(table, rules, self._settings.sort_by, size, self._catalogue)
