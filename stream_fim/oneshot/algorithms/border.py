"""From a guess at the frequent itemsets to the exact answer, for partition and sampling.

The negative border of a guess is the itemsets outside it whose subsets are all inside. If none
of those is frequent, nothing beyond them can be, and so the guess has missed nothing.
"""

import numpy as np

from stream_fim.native.arrays import Flags, Ragged
from stream_fim.oneshot.algorithms.candidates import Candidates, PairBuckets
from stream_fim.oneshot.algorithms.eclat import frequent_in
from stream_fim.oneshot.algorithms.job import Job, OverBudget
from stream_fim.oneshot.algorithms.search import Goal


def guess(job: Job, candidates: Candidates, baskets: Ragged, threshold: int) -> int:
    """Add the itemsets that are frequent in these baskets as candidates.

    Returns the threshold used, which is raised if the given one finds too many to count.
    """
    limit = max(0, min(job.max_patterns, 2 * job.max_patterns - candidates.table.size))
    while True:
        try:
            found = frequent_in(
                baskets, job.ranks, Goal(threshold, job.max_length, limit, job.hierarchy)
            )
        except OverBudget:
            threshold += 1 + threshold // 8
        else:
            candidates.add(found.itemsets)
            return threshold


def recount(job: Job, candidates: Candidates, buckets: PairBuckets | None = None) -> None:
    """One pass, after which every candidate has its exact count."""
    longer = np.arange(job.ranks + 1, candidates.table.size)
    candidates.table.counts[longer] = 0
    candidates.count(longer, job.scan() if buckets is None else map(buckets.add, job.scan()))


def complete(job: Job, candidates: Candidates) -> None:
    """Count the candidates with their negative border, and go on until nothing can be missing."""
    table, buckets = candidates.table, PairBuckets(job)
    if (border := candidates.joined(np.ones(table.size, np.bool_))) is not None:
        candidates.add(border)
    recount(job, candidates, buckets)  # The border's pairs are too many to count one by one.
    buckets.discount(table)
    counted = table.size
    candidates.add(buckets.pairs(job.threshold, candidates.room))
    candidates.add(candidates.joined(candidates.frequent))
    while counted < table.size:
        # So that one more pass is enough, suppose that all that is not yet counted is frequent.
        while candidates.add(_supposed(candidates, counted)):
            pass
        recount(job, candidates)
        counted = table.size
        candidates.add(candidates.joined(candidates.frequent))


def _supposed(candidates: Candidates, counted: int) -> Ragged:
    """The next candidates, supposing that all the uncounted ones are frequent.

    There are none once the supposed itemsets would outnumber those known to be frequent.
    """
    large: Flags = candidates.frequent
    limit = min(candidates.room, int(large.sum()) - (len(large) - counted))
    large[counted:] = True
    return candidates.joined(large, limit) or Ragged.of([])
