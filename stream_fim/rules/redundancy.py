"""A rule is redundant if part of its antecedent gives its consequent about as confidently.

Only the meaning of "about" varies. Exact counts are compared exactly, with the margin that the
user asks for. Published counts lag within the tolerance, so they are given some slack.
"""

from fractions import Fraction

import numpy as np

from stream_fim.mining.table import ItemsetTable, TableArrays
from stream_fim.native.arrays import Flags, Ints, Ragged
from stream_fim.native.hashing import place_of, scrambled
from stream_fim.native.intrinsics import product_at_least
from stream_fim.native.jit import kernel, step
from stream_fim.rules.measures import Counts
from stream_fim.rules.splits import Rules, as_integers

_Ratio = tuple[int, int]
_PUBLISHED_SHARE = 19, 20
"""A shorter published rule needs only this share of a longer one's confidence."""


def redundant(table: ItemsetTable, rules: Rules, margin: Fraction) -> Flags:
    """Which rules fail to be more confident, and by the margin, than every shorter one."""
    offsets = table.itemsets.offsets
    lengths = offsets[rules.antecedents + 1] - offsets[rules.antecedents]
    return _redundant(table.arrays, rules, lengths, (1, 1), as_integers(margin))


def redundant_as_published(antecedents: Ragged, consequents: Ragged, counts: Counts) -> Flags:
    """Which of some published rules have a shorter one among them that is nearly as confident.

    Rules from different slides can disagree on an itemset's count. So each rule gets two rows of
    its own in a table: its antecedent, followed by its consequent under other item numbers.
    """
    size = 1 + max(antecedents.values.max(initial=0), consequents.values.max(initial=0))
    renumbered = (consequents._replace(values=consequents.values + n * size) for n in (1, 2))
    itemsets = Ragged.concat([antecedents.joined(side) for side in renumbered])
    table = ItemsetTable.of(itemsets, np.concatenate(counts[:2]), baskets=0)
    both, left = np.arange(1, table.size, dtype=np.int32).reshape(2, -1)
    rules = Rules(both, left, np.zeros_like(left))
    return _redundant(table.arrays, rules, antecedents.lengths, _PUBLISHED_SHARE, (0, 1))


@step
def _beats(
    table: TableArrays, itemset: int, antecedent: int, dropped: int, share: _Ratio, margin: _Ratio
) -> bool:
    """Whether a rule beats the one without the antecedent's items that are bits of `dropped`."""
    start, key = table.itemsets.offsets[antecedent], np.uint64(0)
    for place in range(table.itemsets.offsets[antecedent + 1] - start):
        if dropped >> place & 1:
            key += scrambled(table.itemsets.values[start + place])
    both = table.counts[table.rows[place_of(table.rows, table.keys[itemset] - key)].value]
    left = table.counts[table.rows[place_of(table.rows, table.keys[antecedent] - key)].value]
    if left == 0:  # The shorter rule is not published, so the look-up gave row 0.
        return True
    # The two confidences, over their common denominator.
    own_left = np.int64(table.counts[antecedent])
    own, shorter = np.int64(table.counts[itemset]) * left, own_left * both
    if product_at_least(shorter, share[1], own, share[0]):
        return False
    return bool(product_at_least(own - shorter, margin[1], own_left * left, margin[0]))


@kernel
def _redundant(
    table: TableArrays, rules: Rules, lengths: Ints, share: _Ratio, margin: _Ratio
) -> Flags:
    """Try each rule against every proper part of its antecedent, which has `lengths` items."""
    found = np.empty(len(lengths), np.bool_)
    for rule, length in enumerate(lengths):
        itemset, antecedent, kept = rules.itemsets[rule], rules.antecedents[rule], True
        # One item at a time first: that disposes of most long rules, which have many parts.
        for place in range(length if length > 2 else 0):
            kept = kept and _beats(table, itemset, antecedent, 1 << place, share, margin)
        dropped = 1
        while kept and dropped < (1 << length) - 1:
            kept = _beats(table, itemset, antecedent, dropped, share, margin)
            dropped += 1
        found[rule] = not kept
    return found
