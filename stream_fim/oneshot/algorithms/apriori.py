"""Apriori: one pass for each length of itemset.

The first pass hashes pairs into buckets, and only those in full buckets become candidates. After
that, the candidates of each length come from joining the frequent itemsets of the last. The
baskets shrink on the way, as items and whole baskets cease to matter.
"""

import numpy as np

from stream_fim.native.arrays import Flags, Ragged
from stream_fim.oneshot.algorithms.candidates import Candidates, PairBuckets
from stream_fim.oneshot.algorithms.counting import count
from stream_fim.oneshot.algorithms.job import Found, Job


def apriori(job: Job) -> Found:
    candidates, buckets, blocks = Candidates(job), PairBuckets(job), []
    table = candidates.table
    for block in job.scan():
        buckets.add(block)
        blocks.append(block)
    level, length = buckets.pairs(job.threshold, candidates.room), 2
    while size := candidates.add(level):
        assert level is not None
        counted, useful = candidates.frequent, np.zeros(job.ranks, np.bool_)
        counted[-size:], useful[level.values] = True, True
        blocks = [reduced(block, useful, length) for block in blocks]
        for block in job.scan(blocks):
            table.counts[-size:] += count(table, block, job.ranks, counted)[-size:]
        level = candidates.joined(candidates.frequent & (table.itemsets.lengths == length))
        length += 1
    return candidates.found()


def reduced(baskets: Ragged, useful: Flags, length: int) -> Ragged:
    """Transaction reduction: without the items in no candidate, and the baskets left too short.

    >>> reduced(Ragged.of([[0, 1, 2], [0, 2]]), np.array([True, True, False]), 2).tolist()
    [[0, 1]]
    """
    baskets = baskets.where(useful[baskets.values])
    return baskets.take(np.flatnonzero(baskets.lengths >= length))
