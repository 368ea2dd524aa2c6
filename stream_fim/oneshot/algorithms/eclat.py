"""Eclat: depth first, on bit sets of baskets.

Two frequent itemsets that differ only in their last item are siblings. Their union is in the
baskets that both are in, so counting it is an AND and a popcount, and the data is read once.
It shares no counting code with the engine, which is why `inspect --verify` uses it.
"""

import numpy as np

from stream_fim.baskets.hierarchy import barred
from stream_fim.native.arrays import Ints, Ragged, Records, Words
from stream_fim.native.bitsets import common, intersect
from stream_fim.native.jit import kernel, signed, step
from stream_fim.oneshot.algorithms.job import Found, Job
from stream_fim.oneshot.algorithms.recording import Recording, end_item, record
from stream_fim.oneshot.algorithms.search import Goal, search
from stream_fim.oneshot.algorithms.vertical import (
    Projection,
    Scratch,
    Vertical,
    bit_sets,
    project,
)

MAX_DEPTH = 40
"""A frequent itemset this long has more subsets than any `max_patterns` allows."""
_ITEMSET = np.dtype([(n, np.int32) for n in ("column", "count", "length", "bottom")], align=True)


def eclat(job: Job) -> Found:
    goal = Goal(job.threshold, job.max_length, job.max_patterns, job.hierarchy)
    return frequent_in(job.whole(), job.ranks, goal)


def frequent_in(baskets: Ragged, ranks: int, goal: Goal) -> Found:
    """The frequent itemsets of baskets of ascending ranks.

    >>> found = frequent_in(Ragged.of([[0, 1], [0, 1], [1]]), 2, Goal(2, max_length=9, limit=9))
    >>> found.itemsets.tolist(), found.counts[1:].tolist()
    ([[], [0], [0, 1], [1]], [2, 2, 3])
    """
    return search(_search, Vertical.of(baskets, ranks), goal)


@kernel
def _search(
    vertical: Vertical, items: Ints, goal: Goal, scratch: Scratch, recording: Recording
) -> bool:
    """Record the itemsets that start with each of `items`. False if the recording fills up."""
    itemset, counts = np.zeros(MAX_DEPTH, np.int32), np.zeros(MAX_DEPTH + 1, np.int32)
    for item in items:
        count = vertical.holders.offsets[item + 1] - vertical.holders.offsets[item]
        itemset[0], counts[1] = item, count
        if count >= goal.threshold and not record(recording, itemset[:1], signed(0), count):
            return False
        if count >= goal.threshold and goal.max_length > 1:
            projection = project(vertical, item, item + 1, goal.threshold, scratch)
            size = len(projection.partners)
            extended = projection.partners[: size if size > 1 and goal.max_length > 2 else 0]
            bits = bit_sets(projection, extended, scratch.columns)
            prefixes = np.empty((MAX_DEPTH, projection.words), np.uint64)
            stack = np.empty(size * MAX_DEPTH, _ITEMSET)
            if not _descend(projection, bits, prefixes, stack, itemset, counts, goal, recording):
                return False
        end_item(recording)
    return True


@step
def _descend(
    projection: Projection,
    bits: Words,
    prefixes: Words,
    stack: Records,
    itemset: Ints,
    counts: Ints,
    goal: Goal,
    recording: Recording,
) -> bool:
    """Record the frequent itemsets that start with `itemset[0]`. False if they do not fit.

    The stack holds frequent itemsets by their last item, and below each are its later siblings.
    `prefixes[n]` and `counts[n]` are the baskets and the count of `itemset[:n]`.
    """
    for word in range(projection.words):
        prefixes[1, word] = ~np.uint64(0)
    top, has_hierarchy, partners = 0, len(goal.hierarchy.levels) > 0, projection.partners
    for place in range(len(partners) - 1, -1, -1):
        pair = stack[top]
        pair.column, pair.count, pair.length, pair.bottom = place, projection.counts[place], 2, 0
        top += not (has_hierarchy and barred(goal.hierarchy, itemset[0], partners[place]))
    recording.tally[0].candidates += projection.met
    while top > 0:
        top -= 1
        column, length, bottom = stack[top].column, stack[top].length, stack[top].bottom
        count = counts[length] = stack[top].count
        if length == MAX_DEPTH:
            recording.tally[0].rows = -1
            return False
        itemset[length - 1] = partners[column]
        if not record(recording, itemset[:length], length - 1, count):
            return False
        if length == goal.max_length or bottom == top:
            continue
        baskets, siblings = prefixes[length], top
        intersect(prefixes[length - 1], bits[column], baskets)
        recording.tally[0].candidates += siblings - bottom
        for sibling in range(bottom, siblings):
            if has_hierarchy and barred(
                goal.hierarchy, partners[column], partners[stack[sibling].column]
            ):
                continue
            union = stack[top]
            union.column, union.length, union.bottom = stack[sibling].column, length + 1, siblings
            # An item that is in all the prefix's baskets takes none away from its sibling.
            union.count = min(count, stack[sibling].count)
            if max(count, stack[sibling].count) < counts[length - 1]:
                union.count = common(baskets, bits[union.column])
            top += union.count >= goal.threshold
    return True
