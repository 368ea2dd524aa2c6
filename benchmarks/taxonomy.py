"""A slide with a taxonomy, against the fastest peer mining the window with ancestors added."""

import csv
from collections.abc import Iterator
from statistics import fmean

from benchmarks.harness import Comparison, public_file
from benchmarks.slides import fastest_peer, slide_times
from benchmarks.workloads import Baskets, Workload, generated


def compare(work: Workload, table: list[list[str]], max_length: int) -> Comparison:
    baskets = work.baskets()
    above = {row[0]: [f"{level}:{name}" for level, name in enumerate(row[1:])] for row in table[1:]}
    widened = [
        list({*basket, *(c for item in basket for c in above.get(item, ()))}) for basket in baskets
    ]
    times, _ = slide_times(work, baskets, taxonomy=table, max_length=max_length)
    case = f"{work.name}, {work.window:,} / {work.slide:,}, count {work.min_count}"
    case += f", max_length {max_length}"
    return Comparison(case, fmean(times), *fastest_peer(work, widened, None, max_length))


def rows_of(name: str) -> Baskets:
    path = public_file(name)
    return (
        [[c.strip() for c in row] for row in csv.reader(path.read_text().splitlines())]
        if path
        else []
    )


def run() -> Iterator[Comparison]:
    table = [["sku", "shelf", "aisle"]]
    table += [[f"sku{n}", str(n % 1000), str(n % 100)] for n in range(16_000)]
    slide_times(
        Workload("Warm-up", list, 2_000, 100, 20), generated(9_000), taxonomy=table, max_length=3
    )
    yield compare(Workload("Generated", lambda: generated(90_000), 50_000, 500, 250), table, 3)
    if groceries := rows_of("groceries.csv"):
        work = Workload("Groceries", lambda: groceries, 6_000, 60, 30)
        for max_length in (3, 0):
            yield compare(work, rows_of("groceries_taxonomy.csv"), max_length)
