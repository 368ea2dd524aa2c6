"""Apriori: one pass for each length of itemset.

The first pass hashes pairs into buckets, and only those in full buckets become candidates. After
that, the candidates of each length come from joining the frequent itemsets of the last. The
baskets shrink on the way, as items and whole baskets cease to matter.
"""

import numpy as np

from stream_fim.native.arrays import Flags, Ragged
from stream_fim.native.jit import step
from stream_fim.oneshot.algorithms.candidates import Candidates, PairBuckets
from stream_fim.oneshot.algorithms.job import Found, Job


def apriori(job: Job) -> Found:
    candidates, buckets = Candidates(job), PairBuckets(job)
    table, blocks = candidates.table, list(map(buckets.add, job.scan()))
    level, length = buckets.pairs(job.threshold, candidates.room), 2
    while size := candidates.add(level):
        assert level is not None
        useful = np.zeros(job.ranks, np.bool_)
        useful[level.values] = True
        blocks = [reduced(block, useful, length) for block in blocks]
        candidates.count(np.arange(table.size - size, table.size), job.scan(blocks))
        level = candidates.joined(candidates.frequent & (table.itemsets.lengths == length))
        length += 1
    return candidates.found()


def reduced(baskets: Ragged, useful: Flags, length: int) -> Ragged:
    """Transaction reduction: without the items in no candidate, and the baskets left too short.

    >>> reduced(Ragged.of([[0, 1, 2], [0, 2]]), np.array([True, True, False]), 2).tolist()
    [[0, 1]]
    """
    kept = Ragged(np.zeros_like(baskets.offsets), np.empty_like(baskets.values))
    return kept.slice(0, _reduce(baskets, useful, length, kept))


@step
def _reduce(baskets: Ragged, useful: Flags, length: int, kept: Ragged) -> int:
    size = 0
    for basket in range(len(baskets.offsets) - 1):
        end = kept.offsets[size]
        for item in baskets.values[baskets.offsets[basket] : baskets.offsets[basket + 1]]:
            kept.values[np.uint64(end)] = item
            end += useful[np.uint32(item)]
        kept.offsets[size + 1] = end
        size += end - kept.offsets[size] >= length
    return size
