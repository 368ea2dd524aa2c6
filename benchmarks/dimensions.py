"""Slides with categories or attributes. The peer is handed baskets with those added as items."""

import csv
from collections.abc import Iterator
from statistics import fmean

import numpy as np

from benchmarks.harness import Comparison, public_file
from benchmarks.slides import fastest_peer, slide_times
from benchmarks.workloads import Baskets, Workload, generated
from stream_fim import Basket


def with_taxonomy(work: Workload, table: list[list[str]], max_length: int) -> Comparison:
    baskets = work.baskets()
    above = {row[0]: [f"{level}:{name}" for level, name in enumerate(row[1:])] for row in table[1:]}
    widened = [
        list({*basket, *(c for item in basket for c in above.get(item, ()))}) for basket in baskets
    ]
    times, _ = slide_times(work, baskets, taxonomy=table, max_length=max_length)
    case = f"Taxonomy: {work.case}, max_length {max_length}"
    return Comparison(case, fmean(times), *fastest_peer(work, widened, None, max_length))


def with_attributes() -> Comparison:
    """`Basket` objects, each with a channel and an age that is put in its range."""
    work, rng = Workload("Generated", list, 50_000, 500, 50), np.random.default_rng(0)
    plain = generated(80_000, seed=10)
    channels = rng.choice(["shop", "web", "app"], len(plain), p=[0.7, 0.2, 0.1]).tolist()
    shoppers = list(zip(plain, channels, rng.integers(20, 80, len(plain)).tolist(), strict=True))
    baskets = [Basket(items, attributes={"channel": c, "age": age}) for items, c, age in shoppers]
    widened = [[*items, channel, f"age {age // 10}"] for items, channel, age in shoppers]
    settings = {"attributes": ["channel"], "bins": ["age=30,40,50,60,70"], "max_length": 3}
    times, miner = slide_times(work, baskets, **settings)
    peer = fastest_peer(work, widened, len(miner.itemsets()), 3)
    return Comparison(f"Channel and age: {work.case}, max_length 3", fmean(times), *peer)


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
    yield with_taxonomy(
        Workload("Generated", lambda: generated(90_000), 50_000, 500, 250), table, 3
    )
    if groceries := rows_of("groceries.csv"):
        work = Workload("Groceries", lambda: groceries, 6_000, 60, 30)
        for max_length in (3, 0):
            yield with_taxonomy(work, rows_of("groceries_taxonomy.csv"), max_length)
    yield with_attributes()
