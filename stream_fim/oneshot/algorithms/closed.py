"""Closed and maximal itemsets, found without listing the others.

The search is Eclat's, with three short cuts:

- Item merging. A later item that is in all the baskets of an itemset joins it at once, since no
  closed superset can do without it.
- Subset pruning. If an earlier item is in all of them, the itemset and everything below it are
  subsets, with equal counts, of itemsets in that item's branch. The whole branch is skipped.
- Looking ahead, for maximal itemsets. If the itemset is still frequent with all the later items
  together, nothing else below it can be maximal.

None of them consults what has been found, so branches run on different cores.
"""

from typing import NamedTuple

import numpy as np

from stream_fim.native.arrays import Ints, Records, Words
from stream_fim.native.bitsets import common, intersect
from stream_fim.native.jit import kernel, signed, step
from stream_fim.oneshot.algorithms.job import Found, Job
from stream_fim.oneshot.algorithms.recording import Recording, end_item, record
from stream_fim.oneshot.algorithms.search import Goal, search
from stream_fim.oneshot.algorithms.vertical import Scratch, Vertical, bit_sets, project

_LEVEL = np.dtype([(name, np.int64) for name in ("next", "size", "length", "count")], align=True)


class _Path(NamedTuple):
    """By depth, the itemsets from the first item down to the one in hand."""

    levels: Records
    """`length` is its part of `itemset`. Of its `size` extensions, those before `next` are done."""
    extensions: Ints
    """The rows of `bits` with which it is frequent."""
    baskets: Words
    itemset: Ints
    partners: Ints
    bits: Words


def closed(job: Job, maximal: bool = False) -> Found:
    """The closed or the maximal itemsets. It heeds neither `max_length` nor a hierarchy."""
    vertical = Vertical.of(job.whole(), job.ranks)
    longest = int(vertical.baskets.lengths.max(initial=0))
    return search(
        _search, vertical, Goal(job.threshold, longest, job.max_patterns, maximal=maximal)
    )


@kernel
def _search(
    vertical: Vertical, items: Ints, goal: Goal, scratch: Scratch, recording: Recording
) -> bool:
    """Record the itemsets that start with each of `items`. False if the recording fills up."""
    for item in items:
        projection = project(vertical, item, np.int64(0), goal.threshold, scratch)
        size = len(projection.partners)
        depths = min(size, goal.max_length, 64 * projection.words) + 2
        path = _Path(
            np.zeros(depths, _LEVEL),
            np.empty((depths, size), np.int32),
            np.empty((depths, projection.words), np.uint64),
            np.empty(size, np.int32),
            projection.partners,
            bit_sets(projection, projection.partners, scratch.columns),
        )
        for word in range(projection.words):
            path.baskets[0, word] = ~np.uint64(0)
        for column in range(size):
            path.extensions[0, column] = column
            path.levels[0].next += projection.partners[column] < item
        path.levels[0].size = size
        if not _descend(path, goal, recording):
            return False
        end_item(recording)
    return True


@step
def _descend(path: _Path, goal: Goal, recording: Recording) -> bool:
    """Walk the branch of one first item, depth first. False if it could not be recorded."""
    depth = 0
    while not recording.halt[0]:
        recording.tally[0].candidates += path.levels[depth].size - 1
        if _extend(path, depth, goal.threshold):
            depth += 1
            level = path.levels[depth]
            is_result = not goal.maximal or _look_ahead(path, depth, goal.threshold)
            if is_result and not record(
                recording, path.itemset[: level.length], signed(0), level.count
            ):
                return False
        while depth > 0 and path.levels[depth].next == path.levels[depth].size:
            depth -= 1
        if depth == 0:
            return True
    return False


@step
def _extend(path: _Path, depth: int, threshold: int) -> bool:
    """Extend the itemset by its next item, with item merging. False if subset pruning skips it."""
    parent, child, extensions = path.levels[depth], path.levels[depth + 1], path.extensions[depth]
    chosen, baskets = parent.next, path.baskets[depth + 1]
    parent.next += 1
    intersect(path.baskets[depth], path.bits[extensions[chosen]], baskets)
    child.next, child.size, child.length = 0, 0, parent.length
    child.count = common(baskets, baskets)
    for place in range(parent.size):
        column = extensions[place]
        both = common(baskets, path.bits[column])
        if both == child.count:
            if place < chosen:
                return False
            path.itemset[child.length] = path.partners[column]
            child.length += 1
        elif both >= threshold:
            path.extensions[depth + 1, child.size] = column
            child.size += 1
            child.next += place < chosen
    return True


@step
def _look_ahead(path: _Path, depth: int, threshold: int) -> bool:
    """If all the later items fit, take them and end the branch. True if that is maximal."""
    level, extensions, baskets = path.levels[depth], path.extensions[depth], path.baskets[depth + 1]
    intersect(path.baskets[depth], path.baskets[depth], baskets)
    for column in extensions[level.next : level.size]:
        if common(baskets, path.bits[column]) < threshold:
            return False
        intersect(baskets, path.bits[column], baskets)
    for column in extensions[level.next : level.size]:
        path.itemset[level.length] = path.partners[column]
        level.length += 1
    earlier, level.next, level.count = level.next, level.size, common(baskets, baskets)
    for column in extensions[:earlier]:  # noqa: SIM110 (Numba has no generator expressions)
        if common(baskets, path.bits[column]) >= threshold:
            return False
    return True
