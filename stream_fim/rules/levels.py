"""What a taxonomy means for patterns: a support for each level, and rules that say nothing new."""

from math import ceil

import numpy as np

from stream_fim.baskets.hierarchy import ATTRIBUTE, Hierarchy
from stream_fim.mining.table import ItemsetTable, TableArrays
from stream_fim.native.arrays import Flags, Ints
from stream_fim.native.hashing import place_of, scrambled
from stream_fim.native.jit import kernel, step
from stream_fim.rules.splits import Rules
from stream_fim.settings.patterns import PatternSettings

_LONGEST_WIDENED = 8


def reach_their_level(
    table: ItemsetTable, rows: Ints, levels: Ints, settings: PatternSettings
) -> Flags:
    """Which frequent itemsets have the support that their narrowest product or category asks."""
    if not len(rows):
        return np.zeros(0, np.bool_)
    needed = [0, *(ceil(support * table.baskets) for support in settings.level_support), 0]
    itemsets, attributes = table.itemsets.take(rows), len(needed) - 1
    members = np.where(levels == ATTRIBUTE, attributes, levels)[itemsets.values]
    narrowest = np.minimum.reduceat(members, itemsets.offsets[:-1])
    return np.asarray(table.counts[rows] >= np.array(needed)[narrowest])


def surprising(table: ItemsetTable, rules: Rules, hierarchy: Hierarchy, margin: float) -> Flags:
    """Which rules are not predicted by another of them, that has parents in place of some items.

    If a brand has a quarter of laptop sales, ``laptop -> printer`` predicts for the brand's rule
    a quarter of its support and the same confidence.
    """
    known = np.sort(rules.antecedents.astype(np.int64) << 32 | rules.consequents)
    return _surprising(table.arrays, rules, known, hierarchy.above, margin)


@step
def _row(table: TableArrays, key: np.uint64) -> int:
    """The row with that key, or 0 if there is none."""
    return int(table.rows[place_of(table.rows, key)].value)


@step
def _widened(table: TableArrays, row: int, chosen: int, above: Ints) -> tuple[int, float]:
    """The row with parents for the items that are bits of `chosen`, and those items' share."""
    start, key, share = table.itemsets.offsets[row], table.keys[row], 1.0
    for place in range(table.itemsets.offsets[row + 1] - start):
        if chosen >> place & 1:
            item = table.itemsets.values[start + place]
            if above[item, 0] < 0:
                return 0, 0.0
            own, parent = scrambled(item), scrambled(above[item, 0])
            key += parent - own
            share *= table.counts[_row(table, own)] / table.counts[_row(table, parent)]
    return _row(table, key), share


@kernel
def _surprising(table: TableArrays, rules: Rules, known: Ints, above: Ints, margin: float) -> Flags:
    kept, counts, offsets = np.ones(len(known), np.bool_), table.counts, table.itemsets.offsets
    for rule in range(len(kept)):
        left, right = rules.antecedents[rule], rules.consequents[rule]
        count, left_length = counts[rules.itemsets[rule]], offsets[left + 1] - offsets[left]
        length = left_length + offsets[right + 1] - offsets[right]
        for chosen in range(1, 1 << length if length <= _LONGEST_WIDENED else 0):
            wide_left, left_share = _widened(table, left, chosen, above)
            wide_right, right_share = _widened(table, right, chosen >> left_length, above)
            if wide_left == 0 or wide_right == 0:
                continue
            key = np.int64(wide_left) << 32 | wide_right
            if known[min(int(np.searchsorted(known, key)), len(known) - 1)] != key:
                continue
            both = counts[_row(table, table.keys[wide_left] + table.keys[wide_right])]
            support_ratio = count / (both * left_share * right_share)
            confidence_ratio = count / counts[left] / (both / counts[wide_left] * right_share)
            if max(abs(support_ratio - 1), abs(confidence_ratio - 1)) <= margin:
                kept[rule] = False
                break
    return kept
