"""After every slide, the views and filtered rules equal brute force on that window."""

import random

from hypothesis import given, settings
from hypothesis import strategies as st

from stream_fim import Miner, mine
from tests import oracle
from tests.rules import brute
from tests.streams import Disk, FedStream, as_json, batch, examples, run, run_with_crashes

COUNTS = ("count", "antecedent_count", "consequent_count", "baskets")
WINDOW = {"window": 120, "slide": 15, "tolerance": 0, "emit": ["itemsets", "rules", "windows"]}
CHOICES = {
    "kind": ["closed", "maximal"],
    "min_lift": [1, 1.25],
    "where": [["kulczynski>=0.5"], ["leverage>-0.01", "imbalance<=0.5"], ["count<20"]],
    "sort_by": ["confidence", "conviction", "jaccard", "count"],
    "top": [1, 7],
    "min_improvement": [0, 0.1],
    "significance": [0.05],
    "mute": [["tea -> jam", "jam + tea -> oil", "coke -> not pepsi", "caviar -> tea"]],
    "require": [["tea"], ["coke"]],
    "require_antecedent": [["tea"], ["jam", "tea"], ["pepsi"]],
    "require_consequent": [["jam"], ["coke"]],
    "min_length": [2, 3],
    "max_consequent": [1, 2],
}


def shop(seed, size=240):
    """Tea brings jam and oil, coke and pepsi exclude each other, and other products come and go."""
    rng, baskets = random.Random(seed), []
    for number in range(size):
        basket = [f"p{number // 20 + rng.randrange(5)}" for _ in range(rng.randint(1, 2))]
        basket += rng.choices([["coke"], ["pepsi"], [], ["coke", "pepsi"]], [9, 9, 4, 1])[0]
        basket += rng.choice([[], [], ["jam"], ["tea"], ["tea", "jam"], ["tea", "jam", "oil"]])
        baskets.append(basket)
    return baskets


def chosen(seed):
    rng = random.Random(seed)
    names = rng.sample(sorted(CHOICES), rng.randint(1, 4))
    return {name: rng.choice(CHOICES[name]) for name in names} | {
        "min_count": rng.choice([3, 8, 14]),
        "min_confidence": rng.choice([0, 0.5, 0.75]),
        "max_length": rng.choice([0, 3, 3, 1 if "min_length" not in names else 4]),
        "negative": rng.random() < 0.5,
        "substitutes": rng.random() < 0.5,
    }


class Consumer:
    def __init__(self):
        self.models = {False: oracle.Model(), True: oracle.Model()}

    def apply(self, events):
        for event in as_json(events):
            self.models[event.get("negated", False)].apply(event)
        return self

    def check(self, baskets, given):
        window = self.models[False].window
        frequent = oracle.itemsets(baskets, window["min_count"], given["max_length"])
        itemsets = brute.itemsets(frequent, given)
        rules = brute.rules(baskets, frequent, window["min_count"], given)
        assert self.models[False].itemsets == itemsets
        held = {(*k, n): v for n, model in self.models.items() for k, v in model.rules.items()}
        assert held == rules
        assert (window["itemsets"], window["rules"]) == (len(itemsets), len(rules))
        return itemsets, rules


def frames(miner):
    itemsets = {tuple(row["items"]): row["count"] for row in miner.itemsets().to_dicts()}
    return itemsets, {
        (tuple(row["antecedent"]), tuple(row["consequent"]), row.get("negated", False)): tuple(
            row[name] for name in COUNTS
        )
        for row in miner.rules().to_dicts()
    }


def assert_true_counts(events, baskets):
    """Also those of a rule that has left."""
    for event in events:
        if event.topic == "rules":
            left = [set(event.antecedent) <= set(basket) for basket in baskets]
            right = [(set(event.consequent) <= set(b)) != bool(event.negated) for b in baskets]
            both = sum(map(min, left, right))
            counts = tuple(getattr(event, name) for name in COUNTS)
            assert counts == (both, sum(left), sum(right), len(baskets)), event


@settings(max_examples=examples(100))
@given(st.integers(0, 10**6))
def test_events_frames_and_snapshots_equal_brute_force(seed):
    baskets, given, consumer = shop(seed), chosen(seed), Consumer()
    miner, silent = FedStream.of(**WINDOW, **given), Miner(**WINDOW | {"emit": []}, **given)
    for end in range(15, len(baskets) + 1, 15):
        window, events = baskets[max(0, end - 120) : end], miner.add(baskets[end - 15 : end])
        silent.add(baskets[end - 15 : end])
        expected = consumer.apply(events).check(window, given)
        assert_true_counts([event for event in events if event.type == "rule.left"][:3], window)
    assert frames(miner) == frames(silent) == expected
    Consumer().apply(miner.snapshot()).check(window, given)


@settings(max_examples=examples(40))
@given(st.integers(0, 10**6))
def test_mining_once_shows_the_same_as_a_stream(seed):
    baskets, given = shop(seed, 120), chosen(seed)
    miner = Miner(**WINDOW, **given)
    miner.add(baskets)
    assert frames(mine(baskets, **given)) == frames(miner)


@settings(max_examples=examples(25))
@given(st.integers(0, 10**6))
def test_restarts_change_no_event(seed):
    records, given = batch(shop(seed)), WINDOW | chosen(seed) | {"tolerance": 0.1}
    assert run_with_crashes(records, seed, **given) == run(records, **given)


@settings(max_examples=examples(25))
@given(st.integers(0, 10**6))
def test_a_restart_with_other_settings_publishes_the_differences(seed):
    baskets, disk, consumer = shop(seed), Disk(), Consumer()
    for end in range(60, 241, 60):
        given = chosen(seed + end)
        miner = disk.miner(**WINDOW, **given)
        for events in miner.resume():
            window = baskets[max(0, end - 180) : end - 60]
            assert consumer.apply(events).check(window, given) == frames(miner)
            assert_true_counts(events, window)
        consumer.apply(miner.add(baskets[end - 60 : end]))
        consumer.check(baskets[max(0, end - 120) : end], given)
        disk.save(miner)


def test_rules_found_on_request_keep_to_a_lowered_max_length():
    disk = Disk()
    miner = disk.miner(**WINDOW, min_count=3)
    miner.add(shop(0))
    disk.save(miner)
    miner = disk.miner(**WINDOW | {"emit": ["itemsets"]}, min_count=3, max_length=2)
    assert list(miner.resume())
    assert {len(left + right) for left, right, _ in frames(miner)[1]} == {2}


def test_every_rule_is_published_again_when_the_measures_change():
    disk, given = Disk(), WINDOW | {"tolerance": 0.1, "negative": True}
    miner = disk.miner(**given)
    miner.add(shop(0))
    disk.save(miner)
    (events,) = disk.miner(**given, measures=["phi"]).resume()
    assert {event.type for event in events[:-1]} == {"rule.updated"}
    assert len(events) - 1 == events[-1].rules
    assert all("phi" in event and "leverage" not in event for event in as_json(events[:-1]))


def test_the_threshold_rises_until_the_pairs_to_examine_fit_the_budget():
    baskets = [[f"p{number % 10}"] for number in range(120)]  # 45 pairs, each expected 1.2 times
    given = WINDOW | {"slide": 120, "min_count": 1, "negative": True}
    roomy, tight = (run(baskets, **given, max_patterns=budget)[-1] for budget in (90, 89))
    assert (roomy.min_count, roomy.over_budget, roomy.rules) == (1, False, 90)
    assert (tight.min_count, tight.over_budget, tight.rules) == (2, True, 0)


def test_many_rare_pairs_are_counted_as_exactly_as_a_few():
    rng, given = random.Random(0), {"min_count": 4, "min_confidence": 0, "max_length": 2}
    baskets = [[f"p{item}" for item in rng.sample(range(40), 8)] for _ in range(120)]
    given["negative"] = True
    _, rules = Consumer().apply(run(baskets, **WINDOW, **given)).check(baskets, given)
    assert (
        sum(negated and counts[1] - counts[0] < 4 for (*_, negated), counts in rules.items()) > 200
    )


def test_constraints_keep_the_rules_that_they_rule_out_from_the_budget():
    baskets, given = [list("abcdef")] * 120, {"min_count": 1, "max_length": 0, "max_patterns": 100}
    assert run(baskets, **WINDOW, **given)[-1].over_budget
    closed = run(baskets, **WINDOW, **given, require_consequent="a", max_consequent=1)[-1]
    assert (closed.over_budget, closed.rules) == (False, 31)
