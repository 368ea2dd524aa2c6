"""What rules and alerts add to the time of a slide. A ratio of 0.5 would be double the time."""

from collections.abc import Iterator
from time import perf_counter

import numpy as np

from benchmarks.harness import Comparison
from benchmarks.workloads import GENERATED, STANDARD, dat
from stream_fim import Miner
from stream_fim.baskets.batch import Batch
from stream_fim.simulation.chain import Chain

PLAIN = ("itemsets", "windows")
ADDED = {"alerts": ("alerts",), "rules and alerts": ("rules", "alerts")}


def slide_times(filling: list, blocks: list, repeats: int = 3, **settings: object) -> list[float]:
    """The mean time of a slide with the plain outputs, and then with each addition.

    The miners take turns, block by block, so that a busy machine slows them alike.
    """
    times = np.zeros((repeats, len(blocks), 1 + len(ADDED)))
    for repeat in range(repeats):
        miners = [Miner(emit=PLAIN + added, **settings) for added in [(), *ADDED.values()]]
        for miner in miners:
            for baskets in filling:
                miner.add(baskets)
        for number, block in enumerate(blocks):
            for which, miner in enumerate(miners):
                start = perf_counter()
                miner.add(block)
                times[repeat, number, which] = perf_counter() - start
    return times.min(axis=0).mean(axis=0).tolist()


def cases() -> Iterator[tuple[str, list[float]]]:
    name, source, window, slide, min_count = STANDARD[0] if dat("retail") else GENERATED[0]
    ordered = source()
    shuffled = [ordered[row] for row in np.random.default_rng(0).permutation(len(ordered))]
    for case, baskets in {name: ordered, f"{name}, shuffled": shuffled}.items():
        blocks = [baskets[end - slide : end] for end in range(window + slide, len(baskets), slide)]
        settings = {"window": window, "slide": slide, "min_count": min_count, "max_length": 0}
        yield case, slide_times([baskets[:window]], blocks, **settings)

    chain = Chain(rhythm=2)
    hours: list[Batch] = [chain.hour(hour) for hour in range(28 * 24, 35 * 24)]
    yield "Strong rhythms, 28d by 1h", slide_times([chain.days(0, 28)], hours, repeats=2)


def run() -> Iterator[Comparison]:
    for case, (plain, *more) in cases():
        for added, time in zip(ADDED, more, strict=True):
            yield Comparison(f"{case}: a slide with {added}", time, "itemsets only", plain)
