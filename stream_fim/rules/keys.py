"""Keys of rules that depend on their items alone, not on item numbers or rows."""

import numpy as np

from stream_fim.native.arrays import Ints, Ragged, Words
from stream_fim.native.jit import kernel, step


def rule_keys(itemsets: Ragged, item_keys: Words, antecedents: Ints, consequents: Ints) -> Words:
    """The sides are rows of `itemsets`, and `item_keys` a catalogue's."""
    sides = (rows.astype(np.int32, copy=False) for rows in (antecedents, consequents))
    return _rule_keys(itemsets, item_keys, *sides)


@step
def _sum(itemsets: Ragged, item_keys: Words, row: int) -> np.uint64:
    total = np.uint64(0)
    for place in range(itemsets.offsets[row], itemsets.offsets[row + 1]):
        total += item_keys[itemsets.values[place]]
    return total


@kernel
def _rule_keys(itemsets: Ragged, item_keys: Words, antecedents: Ints, consequents: Ints) -> Words:
    keys = np.empty(len(antecedents), np.uint64)
    for rule in range(len(keys)):
        keys[rule] = np.uint64(3) * _sum(itemsets, item_keys, antecedents[rule])
        keys[rule] += _sum(itemsets, item_keys, consequents[rule])
    return keys
