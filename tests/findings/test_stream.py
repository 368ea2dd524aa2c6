from itertools import groupby
from operator import itemgetter

import pytest

from stream_fim import Miner
from tests import oracle
from tests.findings.oracle import Window, paired_shop
from tests.streams import MINUTE_MS, NOON_MS, Disk, as_json, batch, examples, run, run_with_crashes

EMIT = ["itemsets", "rules", "windows"]
COUNTED = {"window": 900, "slide": 100, "emit": EMIT}


def slides(events):
    """What a consumer holds after each slide."""
    model = oracle.Model()
    for _, slide in groupby(as_json(events), key=lambda event: event["seq"]):
        for event in slide:
            model.apply(event)
        yield model


@pytest.fixture
def small_shortlist(monkeypatch):
    """Its table is then made anew every few slides."""
    monkeypatch.setattr("stream_fim.rules.findings.shortlist._SPARE_ROWS", -60)


@pytest.mark.parametrize("seed", range(examples(6)))
def test_both_bars_and_every_count_equal_brute_force(seed, small_shortlist):
    baskets = paired_shop(seed, 2400, drift=seed % 3 / 100, giants=seed % 2 / 200)
    budget = {"max_patterns": 150} if seed % 6 > 3 else {}
    events = Miner(**COUNTED, tolerance=0, **budget).add(baskets)
    shown, between, raised = (set(), set()), 0, False
    for model in slides(events):
        end, bars = 100 * model.window["seq"], model.window["bars"]
        window = Window(baskets[max(0, end - 900) : end])
        floor = bars["enter"]["pair_count"]
        assert (floor > 4) == model.window["over_budget"]
        assert bars["enter"]["p_value"] == window.p_bar(floor)
        assert bars["enter"]["product_count"] == max(floor, window.frequent())
        assert bars["giants"] == len(window.baskets) - len(window.ordinary)
        rules, products = shown = window.shown(bars, shown)
        assert model.rules == {rule: window.counts(rule) for rule in rules}
        itemsets = {tuple(sorted(a + c)) for a, c in rules} | {(item,) for item in products}
        assert model.itemsets == {items: window.count(items) for items in itemsets}
        between += len(rules - window.shown(bars)[0])
        raised |= floor > 4
    assert between and raised == bool(budget)


def test_a_longer_rule_is_shown_only_where_it_beats_the_shorter_ones():
    miner = Miner(window=6000, slide=1000)
    miner.add(paired_shop(0, 6000, products=600))
    rules = miner.rules().select("antecedent", "consequent").rows()
    assert [rule for rule in rules if len(rule[0]) > 1] == [(["gin", "tonic"], ["lime"])]


@pytest.mark.parametrize(
    "settings",
    [{}, {"max_patterns": 120}, {"scope": "store"}, {"window": "1h", "slide": "5m"}],
    ids=str,
)
@pytest.mark.parametrize("seed", range(examples(2)))
def test_events_depend_on_neither_batching_nor_restarts(seed, settings, small_shortlist):
    baskets = paired_shop(seed, 1500, drift=0.02, giants=0.004)
    stores = [f"s{number % 13 // 12}" for number in range(1500)]
    times = [NOON_MS + 9000 * number + 120 * MINUTE_MS * (number > 900) for number in range(1500)]
    records = batch(baskets, times, stores=stores)
    settings = {"window": 400, "slide": 20, "emit": EMIT} | settings
    events = as_json(run(records, **settings))
    assert {"rule.entered", "rule.updated", "rule.left"} <= {event["type"] for event in events}
    again, by_scope = as_json(run_with_crashes(records, seed, **settings)), itemgetter("scope")
    assert sorted(again, key=by_scope) == sorted(events, key=by_scope)


def test_a_restart_of_a_large_window_changes_no_event(as_if_large):
    records = batch(paired_shop(3, 1500, giants=0.004))
    assert as_json(run_with_crashes(records, 3, **COUNTED)) == as_json(run(records, **COUNTED))


@pytest.mark.parametrize("size", [2000, 2030])
def test_the_end_of_the_input_makes_the_published_figures_exact(size):
    miner = Miner(**COUNTED)
    events = miner.add(paired_shop(1, size))

    def inexact(events):
        *_, model = slides(events)
        names = "count", "antecedent_count", "consequent_count", "baskets", "excess"
        rules = miner.rules().select("antecedent", "consequent", *names).rows()
        sent = {key: tuple(map(event.get, names)) for key, event in model.rule_events.items()}
        itemsets = {tuple(items): count for items, count, _ in miner.itemsets().rows()}
        return sent != {
            (tuple(a), tuple(c)): tuple(n) for a, c, *n in rules
        }, model.itemsets != itemsets

    assert inexact(events) == (True, True)
    assert inexact(events + miner.flush()) == (False, False)
    assert miner.flush() == []


def test_figures_that_are_exact_already_are_not_sent_again():
    miner = Miner(window=500, slide=500)
    assert miner.add(paired_shop(1, 500)) and miner.flush() == []


@pytest.mark.parametrize("before, after", [("all", "findings"), ("findings", "all")])
def test_a_stored_window_takes_the_other_selection_and_sends_the_differences(before, after):
    disk, baskets = Disk(), paired_shop(2, 1500)
    miner = disk.miner(**COUNTED, select=before)
    events = miner.add(baskets)
    disk.save(miner)
    miner = disk.miner(**COUNTED, select=after)
    resumed = [event for slide in miner.resume() for event in slide]
    disk.save(miner)
    *_, model = slides(events + resumed)
    *_, fresh = slides(Miner(window=900, slide=900, emit=EMIT, select=after).add(baskets[600:]))
    assert model.rules == fresh.rules
    assert model.itemsets.keys() == fresh.itemsets.keys()
    assert sum(event.topic == "itemsets" and len(event.items) == 1 for event in resumed) < 5
    assert any(b"findings/" in key for key in disk) == (after == "findings")


def test_giant_baskets_are_counted_but_make_no_rule():
    baskets = paired_shop(4, 800) + [[f"p{n}" for n in range(2000)]] * 30
    plain, with_giants = (Miner(window=size, slide=size) for size in (800, 830))
    plain.add(baskets[:800]), with_giants.add(baskets)
    columns = "antecedent", "consequent", "excess"
    assert with_giants.rules().select(columns).equals(plain.rules().select(columns))
    assert (with_giants.rules()["count"] - plain.rules()["count"]).max() == 30
    assert with_giants.itemsets().height > 2000
