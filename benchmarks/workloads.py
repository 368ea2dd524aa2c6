"""Baskets for the benchmarks, and the peers that mine a window from scratch."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from benchmarks.harness import public_file

Baskets = list[list[str]]


class Workload(NamedTuple):
    name: str
    baskets: Callable[[], Baskets]
    window: int
    slide: int
    min_count: int

    @property
    def case(self) -> str:
        return f"{self.name}, {self.window:,} / {self.slide:,}, count {self.min_count:,}"


def generated(
    size: int,
    products: int = 16_000,
    length: int = 10,
    turnover: float = 0,
    seed: int = 0,
    start: int = 0,
) -> Baskets:
    """Retail-like baskets: Zipf sales, skewed sizes, and products that sell together.

    `turnover` is the number of products replaced for each basket, of which `start` went before.
    """
    rng = np.random.default_rng(seed)
    ends = np.cumsum(rng.negative_binomial(2, 2 / (length + 1), size) + 1)
    weights = 1 / (np.arange(products) + 2.0)
    ranks = rng.choice(products, ends[-1], p=weights / weights.sum())
    follows = np.flatnonzero(rng.random(ends[-1] - 1) < 0.15)
    ranks[follows + 1] = (ranks[follows] ^ rng.integers(1, 4, len(follows))) % products
    # Each rank is handed to a new product once a lifetime, at its own moment.
    moments = np.random.default_rng(0).random(products)[ranks]
    ages = (start + np.arange(ends[-1]) / length) * turnover / products + moments
    codes, places = np.unique(ranks + products * ages.astype(np.int64), return_inverse=True)
    names = np.array([f"sku{code}" for code in codes.tolist()], object)[places].tolist()
    spans = zip([0, *ends[:-1].tolist()], ends.tolist(), strict=True)
    return [list(dict.fromkeys(names[first:stop])) for first, stop in spans]


@cache
def dat(name: str) -> Baskets:
    """Empty without the public data."""
    path = public_file(f"{name}.dat")
    return [line.split() for line in path.read_text().splitlines()] if path else []


STANDARD = [
    Workload("A: retail", lambda: dat("retail"), 50_000, 500, 50),
    Workload("B: retail", lambda: dat("retail"), 50_000, 500, 15),
    Workload("C: T10I4D100K", lambda: dat("T10I4D100K"), 60_000, 600, 60),
    Workload("D: retail", lambda: dat("retail"), 20_000, 2_000, 20),
    Workload("E: mushroom", lambda: dat("mushroom"), 5_000, 50, 1_500),
    Workload("F: chess", lambda: dat("chess"), 2_000, 20, 1_500),
]
GENERATED = [
    Workload("Generated", lambda: generated(100_000), 50_000, 500, 50),
    Workload("200,000 products", lambda: generated(100_000, 200_000, seed=1), 50_000, 500, 25),
    Workload("40-item baskets", lambda: generated(40_000, length=40, seed=2), 20_000, 200, 200),
    Workload("Catalogue turnover", lambda: generated(150_000, turnover=0.2), 50_000, 500, 50),
    Workload("Small window", lambda: generated(6_000, 500, seed=3), 2_000, 20, 10),
    Workload("Tumbling", lambda: generated(200_000, seed=4), 20_000, 20_000, 20),
]


def peer_calls(
    window: Baskets,
    min_count: int,
    max_length: int = 0,
) -> dict[str, Callable[[], int]]:
    """Each peer's mining call, which returns how many itemsets it found.

    rusket's one-hot matrix is built beforehand, off its clock.
    """
    import fim
    import rusket
    from scipy.sparse import csr_matrix

    options = {"target": "s", "supp": -min_count, "report": "a"}
    options |= {"zmax": max_length} if max_length else {}
    names, columns = np.unique([item for basket in window for item in basket], return_inverse=True)
    offsets = np.cumsum([0, *map(len, window)])
    matrix = csr_matrix((np.ones(len(columns), np.uint8), columns, offsets))
    matrix.sort_indices()
    given = {"min_support": (min_count - 0.5) / len(window), "max_len": max_length or None}
    given |= {"column_names": names.tolist()}
    calls = {
        "pyfim FP-growth": lambda: len(fim.fpgrowth(window, **options)),
        "pyfim Eclat": lambda: len(fim.eclat(window, **options)),
        "rusket FP-growth": lambda: len(rusket.fpgrowth(matrix, **given)),
    }
    # It intersects every two frequent items: 50 times slower than the rest on workload A.
    if np.count_nonzero(np.bincount(columns) >= min_count) < 500:
        calls["rusket Eclat"] = lambda: len(rusket.eclat(matrix, **given))
    return calls
