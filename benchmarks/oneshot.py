"""From a file to a frame of itemsets beside pyfim and rusket, and the command beside mlxtend."""

import gc
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from math import ceil
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from benchmarks.harness import Comparison, public_file, seconds
from benchmarks.workloads import generated
from stream_fim import mine

SUPPORTS = {
    "retail": (0.005, 0.0005),
    "T10I4D100K": (0.005, 0.0005),
    "mushroom": (0.3, 0.1),
    "chess": (0.8, 0.6),
}
_MLXTEND = """
import csv, sys
import pandas as pd
from mlxtend.frequent_patterns import association_rules, fpgrowth
from mlxtend.preprocessing import TransactionEncoder

baskets = [[item.strip() for item in row] for row in csv.reader(open(sys.argv[1]))]
encoder = TransactionEncoder()
table = pd.DataFrame(encoder.fit_transform(baskets), columns=encoder.columns_)
itemsets = fpgrowth(table, min_support=0.005, use_colnames=True)
for frame in itemsets, association_rules(itemsets, min_threshold=0.2 - 1e-9):
    frame.to_json(sys.stdout, orient="records", lines=True)
"""


def run() -> Iterator[Comparison]:
    with TemporaryDirectory() as scratch:
        files = {path: SUPPORTS[name] for name in SUPPORTS if (path := public_file(f"{name}.dat"))}
        if not files:
            files[written(Path(scratch, "generated.dat"), generated(100_000))] = SUPPORTS["retail"]
        rows = []
        for path, supports in files.items():
            for support in supports:
                rows.append(to_a_frame(path, support))
                yield rows[-1]
        ours, others = (geometric_mean(row[column] for row in rows) for column in (1, 3))
        yield Comparison("geometric mean", ours, "the fastest of each", others)
        yield _whole_command(
            public_file("groceries.csv")
            or written(Path(scratch, "generated.csv"), generated(10_000, 170, 4), ",")
        )


def written(path: Path, baskets: list[list[str]], separator: str = " ") -> Path:
    path.write_text("".join(f"{separator.join(basket)}\n" for basket in baskets))
    return path


def to_a_frame(path: Path, support: float) -> Comparison:
    def ours() -> int:
        return len(mine(path, min_support=support).itemsets())

    size, times = ours(), {}
    for name, call in _peers(path, support).items():
        # pyfim leaves out an item that is in every basket.
        assert size - call() in (0, 1), name
        times[name] = seconds(call, 1)
    nearest = sorted(times, key=times.__getitem__)[:2]
    times = {name: seconds(_peers(path, support)[name], 7) for name in nearest}
    fastest = min(times, key=times.__getitem__)
    case = f"{path.stem} at {support:.2%}, {size:,} itemsets"
    return Comparison(case, seconds(ours, 7), fastest, times[fastest])


def _peers(path: Path, support: float) -> dict[str, Callable[[], int]]:
    import fim
    import rusket

    calls = {
        "pyfim FP-growth": partial(with_pyfim, fim.fpgrowth, path, support),
        "pyfim Eclat": partial(with_pyfim, fim.eclat, path, support),
        "rusket FP-growth": partial(_rusket, rusket.fpgrowth, path, support),
    }
    # It intersects every two frequent items, which takes seconds once they are thousands.
    if support >= 0.005:
        calls["rusket Eclat"] = partial(_rusket, rusket.eclat, path, support)
    return calls


def with_pyfim(miner: Callable[..., list], path: Path, support: float) -> int:
    """With the garbage collector off, which would otherwise double its time."""
    import pandas as pd

    gc.disable()
    try:
        baskets = [line.split() for line in path.read_text().splitlines()]
        found = miner(baskets, supp=-ceil(support * len(baskets) - 1e-9))
        return len(pd.DataFrame(found))
    finally:
        gc.enable()


def _rusket(miner: Callable[..., list], path: Path, support: float) -> int:
    """Through Polars and a sparse matrix, its fastest input. Items are text, as they are to us."""
    from scipy.sparse import csr_matrix

    lines = pl.read_csv(path, has_header=False, infer_schema=False).to_series()
    baskets, names = lines.str.strip_chars().str.split(" "), pl.Categories.random()
    items = baskets.explode().cast(pl.Categorical(names))
    offsets = np.append(0, baskets.list.len().to_numpy().cumsum())
    matrix = csr_matrix((np.ones(len(items), np.uint8), items.to_physical().to_numpy(), offsets))
    matrix.sort_indices()
    least = (ceil(support * len(baskets) - 1e-9) - 0.5) / len(baskets)
    return len(miner(matrix, min_support=least, column_names=names.to_series().to_list()))


def _whole_command(path: Path) -> Comparison:
    def lines(*arguments: str) -> int:
        command = [sys.executable, *arguments, str(path)]
        return subprocess.run(command, capture_output=True, check=True).stdout.count(b"\n")

    ours = partial(lines, "-m", "stream_fim", "mine", "--select=all")
    script = partial(lines, "-c", _MLXTEND)
    assert ours() == script()
    case = f"the whole command on {path.name}"
    return Comparison(case, seconds(ours, 5), "an mlxtend script", seconds(script, 5))
