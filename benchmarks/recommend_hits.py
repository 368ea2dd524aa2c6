"""How often the ten offers hold an item hidden from the next basket of `online-retail`.

The miner has the default settings. Each basket is tried before it is added, so nothing is
predicted from itself. The first window only trains, and is all that the frozen model ever sees.
"""

import logging
import random
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.harness import Comparison, public_file
from stream_fim import Miner
from stream_fim.input.files.reader import read
from stream_fim.settings.values import HOUR_MS, fold

OFFERS = 10


def hit_rates(folder: Path) -> tuple[dict[str, float], int]:
    """Each model's share of hits, and the number of baskets tried."""
    batch = read(folder)
    live, frozen = Miner(emit=["rules"]), Miner(emit=["rules"])
    hours = batch.times // HOUR_MS
    trained = int(np.searchsorted(hours, hours[0] + 28 * 24))
    for miner in live, frozen:
        miner.add(batch.slice(0, trained))
    frozen.flush()

    chance, hits, tried = random.Random(0), Counter(), 0
    for hour in np.unique(hours[trained:]).tolist():
        live.advance(hour * HOUR_MS)
        sales = batch.slice(*np.searchsorted(hours, [hour, hour + 1]).tolist())
        baskets = [sorted({fold(sales.names[c]) for c in codes}) for codes in sales.items.tolist()]
        sellers = [fold(offer.item) for offer in live.recommend([], 2000)]
        for basket in (basket for basket in baskets if len(basket) > 1):
            hidden = basket.pop(chance.randrange(len(basket)))
            tried += 1
            for name, miner in ("live", live), ("mined once", frozen):
                hits[name] += hidden in [fold(o.item) for o in miner.recommend(basket, OFFERS)]
            held = set(basket)
            hits["best sellers"] += hidden in [i for i in sellers if i not in held][:OFFERS]
        live.add(sales)
    return {name: count / tried for name, count in hits.items()}, tried


def run() -> Iterator[Comparison]:
    if folder := public_file("online-retail"):
        logging.getLogger("stream_fim").setLevel(logging.ERROR)  # It is often over budget.
        rates, tried = hit_rates(folder)
        ours = rates.pop("live")
        case = f"hit rate at {OFFERS} of {ours:.1%}, in {tried:,} baskets"
        for name, rate in rates.items():
            yield Comparison(case, 1 / ours, f"{name}, {rate:.1%}", 1 / rate, "baskets a hit")
