import random
from collections import Counter
from itertools import combinations

import numpy as np
import pytest

from stream_fim.alerts.ladder import ladder_of
from stream_fim.alerts.log import BasketLog
from stream_fim.alerts.screen import census
from stream_fim.alerts.series import Series
from stream_fim.alerts.subjects import Subjects
from stream_fim.baskets.batch import Batch
from stream_fim.baskets.catalogue import Catalogue
from stream_fim.settings.patterns import PatternSettings
from stream_fim.settings.stream import StreamSettings
from tests.streams import shop


@pytest.mark.parametrize("tick", [1, 2])
def test_counts_equal_brute_force_through_late_baskets_pauses_and_reused_numbers(tick):
    rng, baskets = random.Random(0), iter(shop(0, 30_000, products=8, drift=0.002))
    catalogue, window, checked = Catalogue(PatternSettings()), {}, 0
    ladder = ladder_of(StreamSettings(window=6, slide=1).shape(False), False)
    ladder = ladder._replace(tick=tick, ticks=6 // tick + (tick > 1))
    log = BasketLog(subjects := Subjects(catalogue))
    series = Series(log, ladder, subjects.first)
    for newest in range(150):
        expiring = [block for block in window if block <= newest - 6 or rng.random() < 0.03]
        window = {block: held for block, held in window.items() if block not in expiring}
        entering = {}
        for block in sorted({newest - rng.choice([0, 0, 1, 5]) for _ in range(rng.randrange(3))}):
            added = [sorted(set(next(baskets))) for _ in range(rng.choice([1, 64, 150]))]
            window.setdefault(block, []).extend(added)
            entering[block] = catalogue.encode(Batch.of(added))
        log.slide(entering, expiring)
        if rng.random() < (0.6 if newest < 100 else 0.15):
            series.catch_up(newest // tick)
            if rng.random() < 0.2:
                series.forget()
            names = [f"p{newest // 5 + step}" for step in rng.sample(range(-4, 6), 3)]
            wanted = [names[:length] for length in range(4)]
            counts = series.of([tuple(map(subjects.code, items)) for items in wanted])
            right = np.zeros_like(counts)
            for block, held in window.items():
                right[:, block // tick - series.first] += [
                    sum(set(items) <= set(basket) for basket in held) for items in wanted
                ]
            assert counts.tolist() == right.tolist()
            assert log.totals[subjects.code(names[0])] == right[1].sum()
            checked += counts[2].any()
        present = {item for held in window.values() for basket in held for item in basket}
        catalogue.keep(np.array([name in present for name in catalogue.names], bool))
    assert checked > 10


def test_the_census_counts_every_pair_with_enough_sales_exactly():
    baskets = [sorted(set(basket)) for basket in shop(1, 3000, products=200, longest=30)]
    catalogue = Catalogue(PatternSettings())
    log = BasketLog(subjects := Subjects(catalogue))
    log.slide({0: catalogue.encode(Batch.of(baskets[:2000]))}, [])
    log.slide({1: catalogue.encode(Batch.of(baskets[2000:]))}, [])
    log.catch_up()
    edges = log.starts(np.array([2, 1, 0]))
    pairs, counts, _ = census(log.codes, edges, log.totals, subjects.first, np.array([1e-9]), 1.25)
    found = {frozenset(map(subjects.name, pair)): n for pair, n in zip(pairs, counts, strict=True)}
    sold = Counter(item for basket in baskets for item in basket)
    right = Counter(frozenset(pair) for basket in baskets for pair in combinations(basket, 2))
    assert len(found) > 1000
    assert found == {p: n for p, n in right.items() if n >= 8 and min(map(sold.get, p)) >= 25}
