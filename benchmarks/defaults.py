"""Slides with every default output, against the fastest peer mining the itemsets again."""

from collections.abc import Iterator
from statistics import fmean, geometric_mean

from benchmarks.harness import Comparison, public_file
from benchmarks.slides import fastest_peer, slide_times
from benchmarks.windows import timed
from benchmarks.workloads import STANDARD, Workload, generated
from stream_fim import read
from stream_fim.settings.stream import OUTPUTS


def run() -> Iterator[Comparison]:
    slide_times(Workload("Warm-up", list, 2_000, 100, 5), generated(8_000, 500), emit=OUTPUTS)
    rows = []
    for work in STANDARD[:3]:
        if baskets := work.baskets():
            times, miner = slide_times(work, baskets, emit=OUTPUTS)
            peer = fastest_peer(work, baskets, len(miner.itemsets()))
            rows.append(Comparison(work.case, fmean(times), *peer))
            yield rows[-1]
    if rows:
        ours, others = zip(*[(row.ours, row.other) for row in rows], strict=True)
        case = "Geometric mean of A, B and C"
        yield Comparison(case, geometric_mean(ours), "the fastest", geometric_mean(others))
    if path := public_file("complete-journey/transactions.parquet"):
        sales = read(path, until="2017-03-01")
        case = "Complete Journey, January and February, 28d / 1h"
        yield timed(f"{case}, support 0.5%", sales, window="28d", emit=OUTPUTS, min_support="0.5%")
        yield timed(f"{case}, no settings", sales, window="28d", emit=OUTPUTS)
