"""Slides with every default output, against the fastest peer mining the itemsets again."""

from collections.abc import Iterator

from benchmarks.harness import Comparison, geometric_means, public_file
from benchmarks.slides import compare
from benchmarks.surges import surging
from benchmarks.windows import timed
from benchmarks.workloads import STANDARD
from stream_fim import read
from stream_fim.settings.stream import OUTPUTS

_JOURNEY = {
    "support 0.5%": {"min_support": "0.5%"},
    "no settings": {},
    "each store and `all`, support 0.5%": {"min_support": "0.5%", "scope": "store"},
    "each store and `all`, no settings": {"scope": "store"},
}


def run() -> Iterator[Comparison]:
    for kind in ("", "Surging, ") if STANDARD[0].baskets() else ():
        rows = []
        for work in STANDARD[:3]:
            baskets = surging(work.baskets(), work.window) if kind else work.baskets()
            row = compare(work, baskets, emit=OUTPUTS)[0]
            rows.append(row._replace(case=kind + row.case))
            yield rows[-1]
        yield geometric_means(f"{kind}A, B and C: geometric mean", rows)
    if path := public_file("complete-journey/transactions.parquet"):
        for case, settings in _JOURNEY.items():
            sales = read(path, fields=["store"] * ("scope" in settings))
            yield timed(f"Complete Journey, 28d / 1h, {case}", sales, emit=OUTPUTS, **settings)
