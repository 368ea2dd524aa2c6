import random

import numpy as np

from stream_fim.alerts.series import BlockCounts
from stream_fim.baskets.batch import Batch
from stream_fim.baskets.catalogue import Catalogue
from stream_fim.mining.engine import Engine
from stream_fim.settings.patterns import PatternSettings
from tests.streams import shop


def test_counts_by_block_equal_brute_force_through_late_baskets_pauses_and_reused_numbers():
    rng, baskets = random.Random(0), iter(shop(0, 20_000, products=8, drift=0.002))
    engine, catalogue, window = Engine(), Catalogue(PatternSettings()), {}
    counts, checked = BlockCounts(engine, catalogue, most_idle=2), 0
    for newest in range(150):
        expiring = [block for block in sorted(window) if block <= newest - 6]
        entering = {}
        for block in sorted({newest - rng.choice([0, 0, 1, 5]) for _ in range(rng.randrange(3))}):
            added = [sorted(set(next(baskets))) for _ in range(rng.choice([1, 64, 150]))]
            window.setdefault(block, []).extend(added)
            entering[block] = catalogue.encode(Batch.of(added))
        engine.slide(entering, expiring)
        counts.slide(entering, expiring)
        window = {block: held for block, held in sorted(window.items()) if block not in expiring}
        if rng.random() < 0.6:
            first = newest // 5
            left, right = [(f"p{first + step}",) for step in rng.sample(range(-6, 6), 2)]
            wanted = (left + right, left, right, ())
            (rows,) = counts.rows([wanted])
            assert counts.blocks.tolist() == list(window)
            assert counts.counts[rows].tolist() == [
                [sum(set(items) <= set(basket) for basket in held) for held in window.values()]
                for items in wanted
            ]
            checked += counts.counts[rows[0]].any()
        catalogue.keep(np.isin(np.arange(catalogue.size), engine.item_counts()[0]))
    assert checked > 10
