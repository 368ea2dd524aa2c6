"""A slide with each view and rule filter, against pyfim mining that window again.

pyfim makes only the rules that have one item on the right. It has no negative rules and most of
these filters, so there it stands for the least that mining again could cost.
"""

from collections.abc import Iterator
from statistics import fmean

from benchmarks.harness import Comparison, seconds
from benchmarks.slides import slide_times
from benchmarks.workloads import GENERATED, STANDARD, Workload, generated

_RULE_CASES = {
    "Rules": {},
    "Rules with all measures": {"measures": "all"},
    "Rules with a condition": {"where": "kulczynski>=0.3"},
    "Top 100 rules": {"top": 100},
    "Rules that are not redundant": {"drop_redundant": True},
    "Significant rules": {"significance": 0.05},
    "Rules, negative rules and substitutes": {"negative": True, "substitutes": True},
}


def run() -> Iterator[Comparison]:
    import fim

    work = STANDARD[0] if STANDARD[0].baskets() else GENERATED[0]
    baskets, support = work.baskets(), -work.min_count
    window, sample = baskets[-work.window :], generated(6_000, 500)

    def slide(**settings: object) -> float:
        slide_times(Workload("Warm-up", list, 2_000, 100, 5), sample, **settings)
        return fmean(slide_times(work, baskets, **settings)[0])

    def fastest(**options: object) -> tuple[str, float]:
        miners = {"pyfim FP-growth": fim.fpgrowth, "pyfim Eclat": fim.eclat}
        times = {
            name: seconds(lambda mine=mine: mine(window, supp=support, **options))
            for name, mine in miners.items()
        }
        return min(times.items(), key=lambda timed: timed[1])

    for kind in ("closed", "maximal"):
        case = f"{kind.title()} itemsets, {work.name}"
        yield Comparison(case, slide(kind=kind), *fastest(target=kind[0]))
    peer = fastest(target="r", conf=20, zmin=2, mode="o", report="abhcl")
    for case, settings in _RULE_CASES.items():
        yield Comparison(f"{case}, {work.name}", slide(emit=["rules"], **settings), *peer)
