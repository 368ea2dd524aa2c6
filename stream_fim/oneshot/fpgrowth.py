"""FP-growth, by the engine of the stream: all the baskets are one window, mined once."""

from stream_fim.arrays import Ragged
from stream_fim.cores import on_all_cores
from stream_fim.mining.engine import Engine
from stream_fim.oneshot.job import Found, Job, OverBudget


def fp_growth(job: Job) -> Found:
    engine = Engine(job.max_length, job.dimensions)
    for number, block in enumerate(job.scan()):
        block = Ragged(block.offsets, job.items[block.values])  # The dimensions know no ranks.
        engine.slide({number: block})
    # On another thread, so that this one hears Ctrl-C.
    (fitting,) = on_all_cores(lambda t, _: engine.settle(t, job.budget), [job.threshold])
    if fitting > job.threshold:
        raise OverBudget
    table = engine.table
    rows = table.frequent(job.threshold)
    return Found(
        job.ranked(table.itemsets.take(rows)), table.counts[rows], table.size - 1 - job.ranks
    )
