import random

import pytest

from stream_fim import Miner
from stream_fim.checkpointing.journal import Journal, Stored
from stream_fim.events.types import RelatedUpdated
from stream_fim.recommend import sample
from stream_fim.recommend import weights as model
from stream_fim.recommend.recommender import Recommender
from stream_fim.recommend.related import Related
from tests.recommend.oracle import count, follow, weights
from tests.streams import Disk, batch, examples, ragged_times, run, run_with_crashes, shop

AISLES = [["product", "aisle", "floor"], *([f"p{n}", f"a{n % 7}", f"f{n % 2}"] for n in range(60))]
ONLY = {"emit": ["related"], "min_count": 1000}


def slides(baskets, window, slide, **settings):
    """After each slide: the window, that slide's events, and a consumer's lists."""
    miner, lists = Miner(window=window, slide=slide, **ONLY | settings), {}
    for stop in range(slide, len(baskets) + 1, slide):
        events = miner.add(baskets[stop - slide : stop])
        yield [set(b) for b in baskets[max(0, stop - window) : stop]], events, follow(lists, events)


def check_counts(window, event):
    assert (event.count, event.baskets) == (count(window, event.item), len(window))
    for offer in event.offers:
        assert offer.count == count(window, event.item, offer.item) > 1
        assert offer.item_count == count(window, offer.item)


def check_exact(window, lists):
    assert lists.keys() == set().union(*window)
    for item, event in lists.items():
        found = {offer.item: offer.weight for offer in event.offers}
        assert found == pytest.approx(weights(window, item), abs=1e-4)
        assert list(found.values()) == sorted(found.values(), reverse=True)
        if event.offers:
            check_counts(window, event)


@pytest.mark.parametrize("seed", range(examples(2)))
def test_with_no_tolerance_every_slide_leaves_the_lists_of_brute_force(seed):
    for window, _, lists in slides(shop(seed, 700, 12, drift=0.03), 60, 10, tolerance=0):
        check_exact(window, lists)


def test_the_end_of_the_input_leaves_the_lists_exact():
    baskets = shop(0, 2005, 12)
    lists = follow({}, run(baskets, window=1000, slide=10, **ONLY))
    check_exact([set(basket) for basket in baskets[1010:]], lists)


@pytest.mark.parametrize("seed", range(examples(2)))
def test_every_event_has_true_counts_and_offers_only_listed_products(seed):
    seen = 0
    for window, events, lists in slides(shop(seed, 1500, drift=0.05), 200, 10):
        for event in (event for event in events if isinstance(event, RelatedUpdated)):
            check_counts(window, event)
            seen += len(event.offers)
        assert {offer.item for event in lists.values() for offer in event.offers} <= lists.keys()
    assert seen > 100


@pytest.mark.parametrize("seed", range(examples(4)))
def test_events_depend_on_neither_batches_nor_restarts(seed, monkeypatch):
    if seed % 4 > 1:
        monkeypatch.setattr(sample, "MAX_LINES", 300)
    rng = random.Random(seed)
    times = ragged_times(seed, 350, 15) if seed % 2 else None
    records = batch(shop(seed, 350, drift=0.05), times, stores=rng.choices("ab", k=350))
    shape = {"window": "15m", "slide": "1m"} if times else {"window": 100, "slide": 5}
    settings = shape | ONLY | {"scope": "store", "taxonomy": AISLES}
    events = run(records, **settings)
    assert {(e.scope, e.type) for e in events} >= {
        ("all", "related.left"),
        ("store=a", "related.updated"),
    }
    assert run_with_crashes(records, seed, **settings) == events


def test_asking_for_offers_changes_no_event():
    baskets = shop(0, 600, drift=0.05)
    for emit in ["itemsets", "related", "windows"], ["itemsets", "windows"]:
        miner, events = Miner(window=100, slide=5, emit=emit), []
        for basket in baskets:
            miner.recommend(basket)
            events += miner.add([basket])
        assert events + miner.flush() == run(baskets, window=100, slide=5, emit=emit)


def test_a_steady_shop_is_quiet_and_a_new_pairing_is_published_within_half_a_window():
    steady = 300 * [["tea", "jam"], ["tea"], ["oil", "egg"], ["ale"], ["egg"]]
    paired = 100 * [["tea", "jam"], ["tea"], ["oil", "egg"], ["ale", "egg"], ["oil"]]
    miner = Miner(window=1000, slide=10, **ONLY)
    miner.add(steady)
    assert miner.add(steady) == []
    assert [offer.item for offer in follow({}, miner.add(paired))["ale"].offers] == ["egg"]


def test_a_pairing_that_has_ended_is_withdrawn_though_both_products_sell_as_before():
    miner = Miner(window=1000, slide=10, **ONLY)
    lists = follow({}, miner.add(500 * [["tea", "jam"], ["oil"]]))
    assert lists["tea"].offers
    follow(lists, miner.add(750 * [["tea"], ["jam"]]))
    assert not lists["tea"].offers


def test_a_surging_product_is_offered_with_its_companion_within_a_tenth_of_a_window():
    miner = Miner(window=1000, slide=10, **ONLY)
    miner.add(500 * [["tea"], ["oil"]] + 10 * [["ale"]])
    lists = follow({}, miner.add(10 * [["ale", "nuts"], *9 * [["tea"]]]))
    assert [lists[item].offers[0].item for item in ("ale", "nuts")] == ["nuts", "ale"]


def test_the_lists_of_products_that_sell_only_in_late_baskets_follow_them_too():
    miner, lists = Miner(window="20m", slide="1m", **ONLY), {}
    for minute in range(10, 110):
        late = [["tea"], ["jam"]] if minute < 40 else [["tea", "jam"], ["oil"]]
        times = [60_000 * minute] * 20 + [60_000 * (minute - 5)] * 10
        follow(lists, miner.add(batch(20 * [["oil"]] + 5 * late, times)))
    assert [offer.item for offer in lists["tea"].offers] == ["jam"]


def test_a_slide_between_rounds_stores_nothing_about_the_lists():
    disk = Disk()
    miner, rounds = disk.miner(window=1000, slide=10, **ONLY), 0
    miner.add(shop(0, 1000))
    for seed in range(21):
        disk.save(miner)
        miner.add(shop(seed, 10))
        rounds += any(b"\0related" in key for key in miner.checkpoint())
    assert rounds == 3


def test_lists_fitted_by_two_threads_in_several_passes_are_the_same(monkeypatch):
    baskets, settings = shop(0, 3000), {"window": 3000, "slide": 3000, "taxonomy": AISLES} | ONLY
    alone = run(baskets, **settings)
    monkeypatch.setattr(sample, "_LINES_TO_SHARE", 0)
    monkeypatch.setattr(model, "_SALES_TO_SHARE", 0)
    monkeypatch.setattr(model, "_SALES_A_PASS", 1000)
    assert run(baskets, **settings) == alone


def test_a_giant_basket_is_counted_but_is_no_evidence():
    giant = ["tea", "jam", *(f"p{n}" for n in range(300))]
    lists = follow({}, run(5 * [giant] + 2 * [["tea", "jam"]], window=7, slide=7, **ONLY))
    assert [(offer.item, offer.count) for offer in lists["tea"].offers] == [("jam", 7)]
    assert lists["p0"].offers == []


def test_a_list_keeps_its_twenty_best_offers():
    baskets = [["tea", f"p{n}"] for n in range(30) for _ in range(n + 2)]
    lists = follow({}, run(baskets, window=len(baskets), slide=len(baskets), **ONLY))
    assert [offer.item for offer in lists["tea"].offers] == [f"p{n}" for n in range(29, 9, -1)]


def test_a_thin_store_publishes_nothing():
    records = batch(shop(0, 400), stores=[f"s{n % 100}" for n in range(400)])
    assert {e.scope for e in run(records, window=400, slide=2, scope="store", **ONLY)} == {"all"}


def test_a_window_past_the_limit_is_sampled_evenly_until_it_shrinks(monkeypatch):
    monkeypatch.setattr(sample, "MAX_LINES", 1000)
    baskets = 3000 * [["tea", "jam"]] + 300 * [["tea"]]
    times = [1000 * (n // 10) for n in range(3000)] + [1000 * n for n in range(300, 600)]
    miner, sizes = Disk().miner(window="100s", slide="10s", tolerance=0, **ONLY), []
    for start in range(0, 3300, 50):
        events = miner.add(batch(baskets[start : start + 50], times[start : start + 50]))
        sizes += [event.baskets for event in events if isinstance(event, RelatedUpdated)]
    assert max(sizes) < 500 and 250 in sizes and sizes[-1] == 100


def test_a_stored_window_gains_and_loses_its_lists_with_emit():
    disk, settings, baskets = Disk(), {"window": 100, "slide": 10}, shop(0, 300, 12)
    miner = disk.miner(emit=["itemsets"], **settings)
    miner.add(baskets)
    disk.save(miner)
    lists = {}
    for emit in ["related"], ["itemsets"]:
        miner = disk.miner(emit=emit, **settings)
        follow(lists, [event for slide in miner.resume() for event in slide])
        disk.save(miner)
        check_exact([set(basket) for basket in baskets[200:]] * ("related" in emit), lists)
    assert not [key for key in disk if b"\0related" in key]


def test_a_product_excluded_at_a_restart_is_withdrawn_at_once():
    disk, settings = Disk(), {"window": 100, "slide": 10} | ONLY
    miner = disk.miner(**settings)
    lists = follow({}, miner.add(50 * [["tea", "bag"], ["oil"]]))
    disk.save(miner)
    follow(lists, [e for slide in disk.miner(exclude="bag", **settings).resume() for e in slide])
    assert "bag" not in lists and not lists["tea"].offers


def test_other_categories_replace_the_stored_ones():
    disk, settings = Disk(), {"window": 100, "slide": 10} | ONLY
    miner = disk.miner(taxonomy=AISLES, **settings)
    lists = follow({}, miner.add(shop(0, 300)))
    disk.save(miner)
    assert lists["p1"].categories == ("aisle:a1", "floor:f1")
    miner = disk.miner(taxonomy=[["product", "shelf"], ["p1", "top"]], **settings)
    follow(lists, [event for slide in miner.resume() for event in slide])
    assert lists["p1"].categories == ("shelf:top",)
    assert [item for item, event in lists.items() if event.kind] == ["shelf:top"]


def test_a_window_stored_before_there_were_lists_offers_at_once_and_publishes_at_its_next_slide():
    disk, settings, baskets = Disk(), {"window": 100, "slide": 10} | ONLY, shop(0, 310, 12, 0.05)
    miner = disk.miner(**settings)
    miner.add(baskets[:300])
    disk.save(miner)
    slides = []
    for is_asked in False, True:
        miner, recommender = disk.miner(**settings), Recommender()
        scope = miner.scopes["all"]
        log, journal = scope.engine.log, Journal(kept=False)
        scope.related = Related("all", scope.catalogue, log, journal, 0.1, emitted=True)
        scope.related.restore(Stored(), has_slid=True)
        scope.related.follow(dict(log))
        assert list(miner.resume()) == []
        if is_asked:
            scope.related.serve(recommender)
            assert recommender.recommend(["p14"])[0].rule
        slides.append(miner.add(baskets[300:]))
    assert slides[0] == slides[1]
    check_exact([set(basket) for basket in baskets[210:]], lists := follow({}, slides[0]))
    assert {listed.item for listed in recommender.chain.lists.values()} == lists.keys()
