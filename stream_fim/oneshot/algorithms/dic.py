"""Dynamic itemset counting (DIC): candidates start without waiting for a pass to end.

The baskets are dealt into a ring of blocks. An itemset is suspected of being frequent while its
count keeps pace with the threshold. A candidate starts at the first block boundary at which all
its subsets are suspects, and its count is exact once it has been round the ring::

    block      0 1 2 3 0 1
    {a b}      - - - -
    {a b c}      - - - -
    {a b c d}      - - - -       1.5 passes, where Apriori takes 3
"""

from itertools import cycle

import numpy as np

from stream_fim.native.arrays import grown
from stream_fim.oneshot.algorithms.candidates import Candidates, PairBuckets
from stream_fim.oneshot.algorithms.job import Found, Job

_BLOCKS = 4
_LEAST_EVIDENCE = 20
"""Below this count, keeping pace is too often chance."""


def dic(job: Job) -> Found:
    candidates, buckets, baskets = Candidates(job), PairBuckets(job), job.whole()
    ring = [baskets.take(np.arange(first, baskets.size, _BLOCKS)) for first in range(_BLOCKS)]
    # The count that makes a suspect, by the number of blocks counted.
    paces = -(-job.threshold * np.arange(_BLOCKS + 1) // _BLOCKS)
    paces = np.maximum(paces, min(job.threshold, _LEAST_EVIDENCE))
    table = candidates.table
    counted = np.full(table.size, _BLOCKS)  # By row: in how many blocks.
    joined = np.ones(table.size, np.bool_)
    for turn, block in enumerate(cycle(ring)):
        running = counted < _BLOCKS
        if running.any():
            candidates.count(np.flatnonzero(running), [block])
            counted += running
        elif turn >= _BLOCKS:
            job.passes = turn / _BLOCKS
            break
        suspects = candidates.frequent | (table.counts >= paces[counted])
        if len(new := np.flatnonzero(suspects & ~joined)):
            joined, lengths = suspects, table.itemsets.lengths
            has_new = np.bincount(lengths[new], minlength=lengths.max() + 1) > 0
            candidates.add(candidates.joined(suspects & has_new[lengths]))
        if turn < _BLOCKS:
            buckets.add(block)
            candidates.add(buckets.pairs(paces[turn + 1], candidates.room))
        counted, joined = (grown(a, table.size)[: table.size] for a in (counted, joined))
    return candidates.found()
