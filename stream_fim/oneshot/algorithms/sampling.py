"""Sampling: mine a random sample, and then check its answer on all the baskets.

The sample is mined at a lowered threshold, so that it seldom misses a frequent itemset. The
check shows whether it did, and a further pass then finds what it missed: the result is exact.
"""

from math import sqrt

from stream_fim.native.arrays import Ragged
from stream_fim.oneshot.algorithms.border import complete, guess
from stream_fim.oneshot.algorithms.candidates import Candidates
from stream_fim.oneshot.algorithms.job import Found, Job

_ENOUGH = 200
"""How often the sample should hold an itemset that is just frequent."""
_DEVIATIONS = 3.5


def sampling(job: Job) -> Found:
    candidates, database = Candidates(job), job.database
    drawn = database.sample(min(max(0.1, _ENOUGH / job.threshold), 1))
    sample = Ragged.concat(list(job.scan(map(job.ranked, drawn))))
    # The mean and spread of how often it holds an itemset that is just frequent.
    share, support = (n / (database.baskets + 1) for n in (sample.size, job.threshold))
    mean = support * sample.size
    spread = sqrt(mean * (1 - support) * (1 - share))
    guess(job, candidates, sample, round(max(mean - _DEVIATIONS * spread, mean / 2, 1)))
    complete(job, candidates)
    return candidates.found()
