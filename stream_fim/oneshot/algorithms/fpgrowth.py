"""FP-growth, by the engine of the stream: all the baskets are one window, mined once."""

import numpy as np

from stream_fim.mining.engine import Engine
from stream_fim.native.arrays import Ragged
from stream_fim.native.threads import interruptibly
from stream_fim.oneshot.algorithms.job import Found, Job, OverBudget


def fp_growth(job: Job) -> Found:
    engine = Engine(job.max_length, job.dimensions)
    for number, (offsets, ranks) in enumerate(job.scan()):
        engine.slide({number: Ragged(offsets, job.items[ranks])})  # The dimensions know no ranks.
    if interruptibly(engine.settle, job.threshold, job.max_patterns) > job.threshold:
        raise OverBudget
    table = engine.table
    rows = np.append(0, table.frequent(job.threshold))
    itemsets = job.ranked(table.itemsets.take(rows))
    return Found(itemsets, table.counts[rows], table.size - 1 - job.ranks)
