"""Sampling: mine a random sample, and then check its answer on all the baskets.

The sample is mined at a lowered threshold, so that it seldom misses a frequent itemset. The
check shows whether it did, and a further pass then finds what it missed: the result is exact.
"""

from math import sqrt

from stream_fim.arrays import Ragged
from stream_fim.oneshot.border import complete, guess
from stream_fim.oneshot.candidates import Candidates
from stream_fim.oneshot.job import Found, Job

_ENOUGH = 200
"""How often the sample should hold an itemset that is just frequent."""
_DEVIATIONS = 3.5


def sampling(job: Job) -> Found:
    candidates, database = Candidates(job), job.database
    drawn = database.sample(min(max(0.1, _ENOUGH / job.threshold), 1))
    sample = Ragged.concat(list(job.scan(map(job.ranked, drawn))))
    # How often it holds an itemset that is just frequent is binomial.
    share = sample.size / max(1, database.baskets)
    mean = job.threshold * share
    lowered = max(mean - _DEVIATIONS * sqrt(mean * (1 - share)), mean / 2, 1)
    guess(job, candidates, sample, round(lowered))
    complete(job, candidates)
    return candidates.found()
