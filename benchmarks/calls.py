"""`compare`, `backtest` and a notebook's calls, on a small feed and a large one.

`compare` is set beside pyfim counting each side's products and pairs, with no tests. The other
calls have no peer, and are set beside the work that they build on.
"""

import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import fim
import msgspec
import numpy as np
import polars as pl

from benchmarks.harness import Comparison, seconds
from benchmarks.workloads import generated
from stream_fim import Miner, compare, read, to_frame
from stream_fim.settings.values import DAY_MS

_START_MS, _DAYS, _FEWEST = 1_767_225_600_001, 42, 10


def write_sales(path: Path, size: int) -> None:
    """Six weeks of receipts from ten stores."""
    numbers, baskets = np.arange(size), generated(size, min(size // 4, 16_000), seed=11)
    times = pl.Series(_START_MS + numbers * (_DAYS * DAY_MS // size)).cast(pl.Datetime("ms"))
    columns = {"receipt": numbers, "time": times, "store": numbers % 10, "item": baskets}
    pl.DataFrame(columns).explode("item").write_csv(path)


def comparing(path: Path, feed: str) -> Comparison:
    def ours() -> object:
        differences = compare(path, this="store=3")
        return differences.products(), differences.pairs()

    def theirs() -> object:
        receipts = pl.read_csv(path).group_by("receipt", "store").agg("item")
        sides = receipts.with_columns(pl.col("store") == 3).partition_by("store")
        return [fim.eclat(side["item"].to_list(), supp=-_FEWEST, zmax=2) for side in sides]

    return Comparison(
        f"`compare`, {feed}", seconds(ours, 2), "Polars and pyfim", seconds(theirs, 2)
    )


def backtesting(path: Path, feed: str) -> Comparison:
    def command(*words: str) -> float:
        line = sys.executable, "-m", "stream_fim", *words, path
        return seconds(partial(subprocess.run, line, capture_output=True, check=True), 1)

    replaying = command("replay", "--emit", "related", "--min-support", "100%")
    return Comparison(f"`backtest`, {feed}", command("backtest"), "`replay` of offers", replaying)


def in_a_notebook(path: Path, feed: str) -> Iterator[Comparison]:
    miner, sales, events, folder = Miner(slide="1d"), read(path), [], path.with_suffix(".state")
    mining = seconds(lambda: events.extend(miner.add(sales)), 1)
    calls = {
        "save": partial(miner.save, folder),
        "load": partial(Miner.load, folder),
        "rules": miner.rules,
        "alerts": miner.alerts,
        "charts": miner.charts,
    }
    for name, call in calls.items():
        yield Comparison(f"`Miner.{name}`, {feed}", seconds(call), "mining it by the day", mining)
    rules = [event for event in events if event.topic == "rules"]
    plain = seconds(lambda: pl.DataFrame(msgspec.to_builtins(rules)))
    case = f"`to_frame`, {len(rules):,} rule events"
    yield Comparison(case, seconds(partial(to_frame, rules)), "Polars, from dictionaries", plain)


def run() -> Iterator[Comparison]:
    with TemporaryDirectory() as folder:
        for size in 5_000, 500_000:
            write_sales(path := Path(folder, f"{size}.csv"), size)
            feed = f"{size:,} baskets"
            yield comparing(path, feed)
            yield backtesting(path, feed)
            Miner(slide="1d").add(read(Path(folder, "5000.csv")))  # It loads the kernels.
            yield from in_a_notebook(path, feed)
