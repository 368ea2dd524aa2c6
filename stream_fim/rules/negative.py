"""Negative associations: frequent items that share fewer baskets than chance would give them.

Only a pair that chance alone would make frequent can be seen to fall short, so only those are
examined. With the items in descending order of count, an item's partners are a prefix of them.
"""

from bisect import bisect_left
from collections.abc import Callable
from fractions import Fraction
from math import log
from typing import Any, NamedTuple

import numpy as np

from stream_fim.mining.table import ItemsetTable
from stream_fim.native.arrays import Flags, Ints, Ragged, offsets_of
from stream_fim.rules.fisher import log_p_values
from stream_fim.rules.measures import Counts

Counter = Callable[[Ragged], Ints]
"""The exact counts of itemsets, however rare."""

_SUBSTITUTES_ERROR_RATE = 0.05


class NegativeRules(NamedTuple):
    """``antecedent -> not consequent``. The sides are rows of single items in an `ItemsetTable`."""

    together: Ints
    """The number of baskets with both."""
    antecedents: Ints
    consequents: Ints

    @property
    def negated(self) -> bool:
        return True

    def counts(self, table: ItemsetTable) -> Counts:
        left, right = table.counts.take(self.antecedents), table.counts.take(self.consequents)
        return Counts(left - self.together, left, table.baskets - right, table.baskets)

    def take(self, rows: Any) -> "NegativeRules":
        return NegativeRules(*(column[rows] for column in self))

    def with_mirror_images(self) -> "NegativeRules":
        mirrored = self.together, self.consequents, self.antecedents
        return NegativeRules(*map(np.concatenate, zip(self, mirrored, strict=True)))


NO_NEGATIVE_RULES = NegativeRules(*np.zeros((3, 0), np.int32))


def frequent_items(table: ItemsetTable, threshold: int) -> Ints:
    """The rows of the frequent single items, most frequent first."""
    rows = np.flatnonzero((table.itemsets.lengths == 1) & (table.counts >= threshold))
    return rows[np.argsort(-table.counts[rows])]


def fitting_threshold(table: ItemsetTable, threshold: int, limit: int) -> int:
    """The lowest threshold, from this one up, that leaves at most `limit` pairs to examine."""
    counts = table.counts[frequent_items(table, threshold)]

    def fits(tried: int) -> bool:
        return bool(_partners(counts, tried * table.baskets).sum() <= limit)

    if fits(threshold):
        return threshold
    return bisect_left(range(table.baskets + 1), True, lo=threshold, key=fits)


def expected_pairs(table: ItemsetTable, threshold: int, count: Counter) -> NegativeRules:
    """Each pair whose expected count reaches the threshold, once and in either direction."""
    rows = frequent_items(table, threshold)
    partners = _partners(table.counts[rows], threshold * table.baskets)
    offsets = offsets_of(partners)
    places = np.arange(offsets[-1]) - offsets[:-1].repeat(partners)
    return counted(table, rows.repeat(partners), rows[places], count)


def counted(table: ItemsetTable, left: Ints, right: Ints, count: Counter) -> NegativeRules:
    unions = table.unions(left, right)
    together = table.counts[unions]
    rare = np.flatnonzero((unions < 0) | (together < 0))
    if len(rare):
        together[rare] = count(
            table.itemsets.take(left[rare]).joined(table.itemsets.take(right[rare]))
        )
    return NegativeRules(together, left, right)


def passing(counts: Counts, threshold: int, confidence: Fraction, lift: Fraction) -> Flags:
    """Which rules reach the thresholds, with a lift above 1."""
    both, left, right = (column.astype(np.int64) for column in counts[:3])
    seen, expected = both * counts.baskets, left * right
    kept: Flags = (both >= threshold) & (seen > expected)
    rows = np.flatnonzero(kept)
    kept[rows] = _at_least(both[rows], left[rows], confidence)
    kept[rows] &= _at_least(seen[rows], expected[rows], lift)
    return kept


def substituting(table: ItemsetTable, pairs: NegativeRules) -> Flags:
    """Which of all the pairs examined meet at most half as often as expected, and not by chance."""
    expected = table.counts[pairs.antecedents].astype(np.int64) * table.counts[pairs.consequents]
    kept = 2 * pairs.together.astype(np.int64) * table.baskets <= expected
    log_level = log(_SUBSTITUTES_ERROR_RATE / max(len(kept), 1))
    kept[kept] = log_p_values(*pairs.take(kept).counts(table)) <= log_level
    return kept


def _partners(counts: Ints, least_product: int) -> Ints:
    """For each of the descending counts, how many before it reach that product with it."""
    needed = -(-least_product // counts.astype(np.int64))
    return np.minimum(np.searchsorted(-counts, -needed, side="right"), np.arange(len(counts)))


def _at_least(numerators: Ints, denominators: Ints, ratio: Fraction) -> Flags:
    """Compare fractions with a ratio exactly, in Python's integers if 63 bits could overflow."""
    largest = max(int(numerators.max(initial=1)), int(denominators.max(initial=1)))
    exact = np.int64 if largest * max(ratio.as_integer_ratio()) < 2**63 else object
    above, below = numerators.astype(exact), denominators.astype(exact)
    return np.asarray(above * ratio.denominator >= below * ratio.numerator, np.bool_)
