import random

import msgspec
import numpy as np
import polars as pl
import pytest

from stream_fim import Miner, mine
from stream_fim.errors import UsageError
from stream_fim.rules.findings.bars import chosen_rung, most_chance
from stream_fim.settings.stream import StreamSettings
from tests.findings.oracle import Window, p_value, paired_shop

BASKETS = paired_shop(0, 3000, products=200, giants=0.002)


def rules_of(result):
    names = "antecedent", "consequent", "count", "antecedent_count", "consequent_count", "baskets"
    return {(tuple(a), tuple(c)): tuple(n) for a, c, *n in result.rules().select(names).rows()}


@pytest.mark.parametrize(
    "settings",
    [{}, {"max_patterns": 300}, {"partition_size": 3000}]
    + [{"algorithm": name} for name in ("fp-growth", "apriori", "dic", "sampling")],
    ids=str,
)
def test_mine_shows_what_is_above_the_higher_bar(settings):
    result, window = mine(BASKETS, **settings), Window(BASKETS)
    rules, _ = window.shown(msgspec.to_builtins(result.bars))
    assert rules and rules_of(result) == {rule: window.counts(rule) for rule in rules}
    assert result.bars.enter.p_value == window.p_bar(result.min_count)
    assert (result.min_count > 4) == ("max_patterns" in settings)


def test_the_rules_with_most_baskets_beyond_chance_come_first():
    rules, window = mine(BASKETS).rules(), Window(BASKETS)
    assert rules["excess"].is_sorted(descending=True) and "value" not in rules.columns
    for left, right, excess in rules.select("antecedent", "consequent", "excess").rows():
        if len(left) == 1:
            beyond = window.count(left + right, True) - window.chance(left, *right)
            assert excess == pytest.approx(beyond, abs=0.0051)


def test_excess_is_the_same_under_all():
    settings = {"min_count": 20, "max_length": 2, "where": "excess>15", "sort_by": "excess"}
    miner = Miner(window=3000, slide=1000, **settings)
    miner.add(paired_shop(1, 1000, giants=0.01) + BASKETS)
    columns = "antecedent", "consequent", "excess"
    rules = mine(BASKETS, **settings).rules().select(columns)
    assert rules.equals(miner.rules().select(columns)) and rules["excess"].min() > 15
    assert (
        next(r for r in mine(BASKETS).rules().select(columns).rows() if len(r[0]) == 1)
        in rules.rows()
    )


def test_items_dealt_at_random_into_baskets_of_skewed_sizes_make_next_to_no_rule():
    rng, weights = random.Random(0), [1 / (rank + 20) for rank in range(1500)]
    sizes = [int(rng.paretovariate(0.9) * 3) % 400 + 1 for _ in range(3000)]
    baskets = [list(map(str, rng.choices(range(1500), weights, k=size))) for size in sizes]
    assert mine(baskets).count_rules() <= 2
    assert mine(baskets, min_count=10, min_lift=2, max_length=2).count_rules() > 1000


def test_an_attribute_is_not_expected_more_often_in_large_baskets():
    rng, baskets = random.Random(0), []
    for _ in range(3000):
        till, items = rng.choice("ab"), rng.sample(range(200), rng.choice([1, 1, 1, 1, 1, 40]))
        tea = ["tea"] * (rng.random() < (0.3 if till == "a" else 0.02))
        baskets.append({"items": [*map(str, items), *tea], "till": till})
    assert rules_of(mine(baskets, attributes="till")).keys() == {(("tea",), ("till=a",))}


def test_a_product_is_not_paired_with_its_own_category():
    taxonomy = [("product", "aisle"), ("gin", "bar"), ("tonic", "soft"), ("lime", "fruit")]
    miner = Miner(window=3000, slide=500, taxonomy=taxonomy)
    miner.add(BASKETS)
    for rules in rules_of(miner), rules_of(mine(BASKETS, taxonomy=taxonomy)):
        itemsets = [{*left, *right} for left, right in rules]
        assert {"aisle:bar", "aisle:fruit"} in itemsets
        assert not any({"gin", "aisle:bar"} <= items for items in itemsets)


@pytest.mark.parametrize(
    "settings, keeps",
    [
        ({"min_confidence": 0.5}, lambda rule, n: 2 * n[0] >= n[1]),
        ({"min_lift": 5}, lambda rule, n: n[0] * n[3] >= 5 * n[1] * n[2]),
        ({"require_consequent": "lime"}, lambda rule, n: rule[1] == ("lime",)),
        ({"max_length": 2}, lambda rule, n: len(rule[0]) == 1),
    ],
)
def test_filters_apply_to_findings_that_are_asked_for_outright(settings, keeps):
    every, some = rules_of(mine(BASKETS)), rules_of(mine(BASKETS, select="findings", **settings))
    assert some == {rule: n for rule, n in every.items() if keeps(rule, n)} != every
    assert some


def test_substitutes_are_those_of_all_the_baskets():
    baskets = [[*basket, "ab"[number % 2]] for number, basket in enumerate(BASKETS)]
    miner = Miner(window=3000, slide=1000)
    miner.add(baskets)
    expected = mine(baskets, max_length=2).substitutes()
    assert expected.height and mine(baskets).substitutes().equals(expected)
    assert miner.substitutes().equals(expected)


@pytest.mark.parametrize(
    "given, select",
    [
        ({}, "findings"),
        ({"exclude": "bag", "sort_by": "lift", "max_patterns": 9, "tolerance": 0}, "findings"),
        ({"select": "findings", "min_count": 20}, "findings"),
        ({"mute": "postage"}, "findings"),
        ({"select": "all"}, "all"),
        *(({name: 0.2}, "all") for name in ("min_confidence", "min_support", "significance")),
        *(({name: 1}, "all") for name in ("min_length", "min_count", "top")),
        *((given, "all") for given in ({"kind": "all"}, {"negative": False}, {"mute": "a -> b"})),
    ],
)
def test_any_threshold_or_filter_selects_all(given, select):
    assert StreamSettings(**given).select == select


@pytest.mark.parametrize("given", [{"negative": True}, {"kind": "closed"}, {"significance": 0.01}])
def test_settings_that_need_all_the_itemsets_are_refused_with_findings(given):
    with pytest.raises(UsageError, match=f"{next(iter(given))} needs select all"):
        StreamSettings(select="findings", **given)


def test_too_few_baskets_are_shown_whole():
    baskets = [["tea", "jam"], ["tea"]]
    assert (mine(baskets).settings.select, mine(baskets).count_rules()) == ("all", 2)
    assert mine(baskets, select="findings").count_rules() == 0


def test_the_ladder_holds_the_means_that_just_reach_each_rung():
    for count in 1, 4, 30, 1023:
        for rung in 3, 20, 63:
            mean = count * most_chance()[count, rung]
            assert p_value(count, mean) == pytest.approx(2.0**-rung, rel=1e-9, abs=0)


def test_the_bar_stops_coming_down_once_there_are_pairs_enough():
    pairs_by_rung = np.full(64, 100)
    assert chosen_rung(pairs_by_rung, items=1000, baskets=2000) == 57
    assert chosen_rung(pairs_by_rung, items=1000, baskets=10**6) == 11


def test_value_is_excess_times_the_mean_spent_on_the_consequent_and_sets_the_order():
    lines = pl.DataFrame(
        [
            (number, item, 50.0 if item == "p27" else 1.0 + (number + len(item)) % 3)
            for number, basket in enumerate(BASKETS)
            for item in basket
        ],
        schema=["basket_id", "product_id", "sales_value"],
        orient="row",
    )
    spent = dict(lines.group_by("product_id").agg(pl.col("sales_value").mean()).rows())
    miner = Miner(window=3000, slide=3000)
    events = [event for event in miner.add(lines) + miner.flush() if event.topic == "rules"]
    rules = mine(lines).rules()
    assert rules.equals(miner.rules()) and {event.value for event in events} == {*rules["value"]}
    assert rules["value"].is_sorted(descending=True) and rules["consequent"][0][0] == "p27"
    for (item,), excess, value in rules.select("consequent", "excess", "value").rows():
        assert value == pytest.approx(excess * spent[item], abs=0.01 * spent[item])
    assert "value" not in mine(lines, min_count=20).rules().columns
    assert mine(lines, where="value>200").rules()["value"].min() > 200
