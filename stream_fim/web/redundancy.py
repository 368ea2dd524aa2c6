"""Which rules say no more than a shorter one."""

from itertools import combinations

import numpy as np

from stream_fim.native.arrays import Flags, Ragged
from stream_fim.rules.measures import MEASURES, Counts

_NEARLY = 0.95
"""Published figures drift within the tolerance, so a smaller gain means nothing."""


def redundant(antecedents: Ragged, consequents: Ragged, counts: Counts) -> Flags:
    """Whether part of a rule's antecedent gives its consequent with nearly its confidence."""
    found = np.zeros(antecedents.size, np.bool_)
    if not antecedents.size:
        return found
    # A rule's key is the sum of a random word for each item and side, so a part's is a subtraction.
    items = 1 + max(antecedents.values.max(), consequents.values.max())
    left, right = np.random.default_rng(0).integers(2**64, size=(2, items), dtype=np.uint64)
    words = left[antecedents.values]
    keys = np.add.reduceat(words, antecedents.offsets[:-1])
    keys += np.add.reduceat(right[consequents.values], consequents.offsets[:-1])
    order = np.argsort(keys)
    known, confidence, lengths = keys[order], MEASURES["confidence"](counts), antecedents.lengths

    for length in range(2, lengths.max() + 1):
        rules = np.flatnonzero(lengths == length)
        for size in range(1, length):
            for dropped in combinations(range(length), size):
                rules = rules[~found[rules]]
                if not len(rules):
                    break
                parts = keys[rules] - words[antecedents.offsets[rules, None] + dropped].sum(axis=1)
                shorter = order[np.searchsorted(known, parts) % len(known)]
                found[rules] = (keys[shorter] == parts) & (
                    confidence[shorter] >= _NEARLY * confidence[rules]
                )
    return found
