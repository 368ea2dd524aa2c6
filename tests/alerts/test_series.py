import random
from collections import Counter
from itertools import combinations

import numpy as np
import pytest

from stream_fim.alerts import series as series_module
from stream_fim.alerts.census import census
from stream_fim.alerts.evidence import product, score
from stream_fim.alerts.ladder import ladder_of
from stream_fim.alerts.series import Series
from stream_fim.alerts.shifts import is_faint
from stream_fim.alerts.subjects import Subjects, key_of
from stream_fim.baskets.batch import Batch
from stream_fim.baskets.catalogue import Catalogue
from stream_fim.mining import log as logs
from stream_fim.settings.patterns import PatternSettings
from stream_fim.settings.stream import StreamSettings
from tests.streams import shop

LADDER = ladder_of(StreamSettings(window=6, slide=1).shape(False), False)


@pytest.mark.parametrize("tick", [1, 2])
def test_counts_equal_brute_force_through_late_baskets_pauses_and_reused_numbers(tick, monkeypatch):
    monkeypatch.setattr(logs, "_RUN", 400)  # So that a tick can span two pieces.
    rng, baskets = random.Random(0), iter(shop(0, 60_000, products=8, drift=0.001))
    catalogue, log, window, checked = Catalogue(PatternSettings()), logs.BasketLog(), {}, 0
    ladder = LADDER._replace(tick=tick, ticks=6 // tick + (tick > 1))
    series = Series(log, subjects := Subjects(catalogue), ladder)
    for newest in range(150):
        expiring = [block for block in window if block <= newest - 6 or rng.random() < 0.03]
        for block in expiring:
            log.remove(block)
            del window[block]
        entering = {newest - rng.choice([0, 0, 1, 5]) for _ in range(rng.randrange(3))}
        for block in entering:
            added = [sorted(set(next(baskets))) for _ in range(rng.choice([1, 64, 700]))]
            window.setdefault(block, []).extend(added)
            log.add(block, catalogue.encode(Batch.of(added)))
        series.note(entering, expiring)
        present = sorted({item for held in window.values() for basket in held for item in basket})
        if present and rng.random() < (0.6 if newest < 100 else 0.15):
            series.catch_up(newest // tick)
            names = [*rng.sample(present, min(3, len(present))), rng.choice([*present, "gone"])]
            wanted = [names[:length] for length in range(5)]
            codes = [tuple(map(subjects.code, items)) for items in wanted]
            monkeypatch.setattr(series_module, "_SEARCH", rng.choice([-10_000, 10_000]))
            columns = series.of_itemsets(codes)
            if rng.random() < 0.2:
                series.keep(columns)
            right = np.zeros((ladder.ticks, len(wanted)), int)
            for block, held in window.items():
                right[block // tick - series.first] += [
                    sum(set(items) <= set(basket) for basket in held) for items in wanted
                ]
            assert series.by_tick[series.rows][:, columns].tolist() == right.tolist()
            assert series.totals[columns].tolist() == right.sum(axis=0).tolist()
            assert series.tallies.sold.totals[codes[1]] == right[:, 1].sum()
            checked += right[:, 3].any()
        catalogue.keep(np.array([name in present for name in catalogue.names], bool))
    assert checked > 10


def test_the_census_counts_every_pair_with_enough_sales_exactly():
    baskets = [sorted(set(basket)) for basket in shop(1, 3000, products=200, longest=30)]
    catalogue, log = Catalogue(PatternSettings()), logs.BasketLog()
    log.add(0, catalogue.encode(Batch.of(baskets[:2000])))
    log.add(5, catalogue.encode(Batch.of(baskets[2000:])))
    series = Series(log, subjects := Subjects(catalogue), LADDER)
    series.catch_up(5)
    pairs, counts, _ = census(series, subjects.first, np.array([1]), np.array([1e-9]), 1.25)
    found = {frozenset(map(subjects.name, pair)): n for pair, n in zip(pairs, counts, strict=True)}
    sold = Counter(item for basket in baskets for item in basket)
    right = Counter(frozenset(pair) for basket in baskets for pair in combinations(basket, 2))
    assert len(found) > 1000
    assert found == {p: n for p, n in right.items() if n >= 8 and min(map(sold.get, p)) >= 25}


def test_no_count_that_the_screen_passes_over_has_the_score_that_it_needs():
    rng, passed_over = random.Random(0), 0
    for _ in range(20_000):
        window = float(rng.choice([64, 1000, 10**9]))
        baskets = float(rng.randint(1, int(window) // rng.choice([2, 3, 28])))
        total = float(min(rng.choice([8, 20, 60, 900]), window - 1))
        now = float(rng.randint(int(max(total + baskets - window, 0)), int(min(total, baskets))))
        found = abs(score(product(now, baskets), product(total - now, window - baskets)))
        assert found < 3 or not is_faint(now, total, baskets, window, found - 1e-6)
        passed_over += is_faint(now, total, baskets, window, 3.0)
    assert passed_over > 2000


def test_the_key_of_a_name_is_the_key_of_its_code():
    catalogue = Catalogue(PatternSettings())
    catalogue.encode(Batch.of([names := ["Tea", "jam", "Öl", "7"]]))
    subjects = Subjects(catalogue)
    keys = subjects.keys(np.array([(subjects.code(name), 0) for name in names]))
    assert keys.tolist() == [[key_of(catalogue.fold(name)), 0] for name in names]
