"""Recommending from many rules: in the library against rusket, and over HTTP."""

from collections.abc import Iterator
from urllib.parse import urlencode

import pandas as pd
import rusket

from benchmarks.harness import Comparison, seconds
from benchmarks.http_rig import serving, with_rules
from benchmarks.workloads import Baskets, dat, generated

CARTS = 2000


def compare(name: str, baskets: Baskets, rules: int) -> Iterator[Comparison]:
    baskets, carts = baskets[:-CARTS], baskets[-CARTS:]
    miner, events = with_rules(baskets, rules)
    case = f"{name}, {len(miner.rules()):,} rules"

    pairs = [(number, item) for number, basket in enumerate(baskets) for item in basket]
    lines = pd.DataFrame(pairs, columns=["basket", "item"])
    support = (miner.settings.min_count - 0.5) / len(baskets)
    peer = rusket.FPGrowth.from_transactions(lines, min_support=support, max_len=3)
    peer.recommend_for_cart(carts[0])  # It mines and keeps its rules at the first call.
    theirs = seconds(lambda: [peer.recommend_for_cart(cart, 10) for cart in carts[:20]]) / 20
    ours = seconds(lambda: [miner.recommend(cart, 10) for cart in carts]) / CARTS
    yield Comparison(f"`Miner.recommend`, {case}", ours, "rusket", theirs)

    with serving(empty=bytes) as (server, timed):
        server.apply(events)
        queries = [urlencode({"item": cart}, doseq=True) for cart in carts]
        ours, empty = timed(*([f"{path}?{q}" for q in queries] for path in ("recommend", "empty")))
    yield Comparison(f"`/api/recommend`, {case}", ours, "an empty handler", empty)


def run() -> Iterator[Comparison]:
    name, baskets = ("retail", dat("retail")) if dat("retail") else ("generated", generated(90_000))
    for rules in (500, 100_000):
        yield from compare(name, baskets, rules)
