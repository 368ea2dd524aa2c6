"""The other jobs of `mine`, from a file to a frame, beside pyfim doing the same job."""

from collections.abc import Iterator
from functools import partial
from math import ceil
from pathlib import Path
from tempfile import TemporaryDirectory

import fim

from benchmarks.harness import Comparison, public_file, seconds
from benchmarks.oneshot import to_a_frame, with_pyfim, written
from benchmarks.workloads import generated
from stream_fim import mine, thresholds

_ALGORITHMS = {
    "fp-growth": fim.fpgrowth,
    "eclat": fim.eclat,
    **dict.fromkeys(("apriori", "dic", "partition", "sampling"), fim.apriori),
}


def algorithms(path: Path, support: float) -> Iterator[Comparison]:
    """pyfim lacks the last three, which were each proposed as faster than Apriori."""
    for name, peer in _ALGORITHMS.items():
        ours = seconds(lambda n=name: mine(path, min_support=support, algorithm=n).itemsets())
        theirs = seconds(partial(with_pyfim, peer, path, support))
        yield Comparison(f"{name}: {_case(path, support)}", ours, f"pyfim {peer.__name__}", theirs)


def views(path: Path, support: float) -> Iterator[Comparison]:
    for kind in ("closed", "maximal"):
        peers = {
            f"pyfim {peer.__name__}": partial(
                with_pyfim, partial(peer, target=kind[0]), path, support
            )
            for peer in (fim.fpgrowth, fim.eclat)
        }
        ours = seconds(lambda kind=kind: mine(path, min_support=support, kind=kind).itemsets())
        fastest = min(((name, seconds(call)) for name, call in peers.items()), key=lambda p: p[1])
        yield Comparison(f"{kind}: {_case(path, support)}", ours, *fastest)


def rules(path: Path, support: float) -> Comparison:
    """With one item on the right, which is all that pyfim makes."""
    ours = seconds(lambda: mine(path, min_support=support, max_consequent=1).rules())
    peer = partial(fim.fpgrowth, target="r", conf=20, zmin=2, mode="o", report="abhscl")
    theirs = seconds(partial(with_pyfim, peer, path, support))
    return Comparison(f"rules: {_case(path, support)}", ours, "pyfim fpgrowth", theirs)


def advice(path: Path) -> Comparison:
    """The peer only counts itemsets, once, at the lowest support that we could count."""
    lowest = thresholds(path).drop_nulls("itemsets")["min_count"][-1]

    def theirs() -> object:
        baskets = [line.split() for line in path.read_text().splitlines()]
        return fim.fpgrowth(baskets, supp=-ceil(lowest), report="#")

    ours = seconds(lambda: thresholds(path), 2)
    return Comparison(f"thresholds: {path.stem}", ours, "pyfim fpgrowth", seconds(theirs, 2))


def _case(path: Path, support: float) -> str:
    return f"{path.stem} at {support:.2%}"


def run() -> Iterator[Comparison]:
    with TemporaryDirectory() as scratch:
        wide = written(Path(scratch, "200,000 products.dat"), generated(300_000, 200_000, seed=8))
        long = written(Path(scratch, "40-item baskets.dat"), generated(50_000, length=40, seed=9))
        yield to_a_frame(wide, 0.0005)
        yield to_a_frame(long, 0.01)
        sparse = public_file("retail.dat") or wide
        yield from algorithms(sparse, 0.001)
        yield from views(sparse, 0.0005)
        yield rules(sparse, 0.0005)
        yield advice(sparse)
        if dense := public_file("chess.dat"):
            yield from algorithms(dense, 0.7)
            yield from views(dense, 0.5)
            yield rules(dense, 0.75)
