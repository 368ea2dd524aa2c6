"""Small inputs whose answers are known."""

import random
import subprocess
import sys
from fractions import Fraction

import pytest

from stream_fim import Miner
from stream_fim.errors import UsageError
from stream_fim.events.keys import key_of
from tests.streams import as_json

TEA_AND_COFFEE = {"tea coffee": 900, "tea": 300, "coffee": 750, "water": 50}


def mined(repeats, **given):
    """The miner and its events, after one window of ``{"items of a basket": how many}``."""
    baskets = [text.split() for text, times in repeats.items() for _ in range(times)]
    given = {"min_count": 1, "min_confidence": 0, "max_length": 0} | given
    miner = Miner(window=len(baskets), slide=len(baskets), **given)
    return miner, miner.add(baskets)


def itemsets(repeats, **given):
    return {" ".join(items) for items in mined(repeats, **given)[0].itemsets()["items"]}


def rules(repeats, **given):
    """By text, as ``{"jam tea -> not oil": event}``."""
    return {
        f"{' '.join(e['antecedent'])} -> {'not ' * ('negated' in e)}{' '.join(e['consequent'])}": e
        for e in as_json(mined(repeats, **given)[1])
        if e["type"] == "rule.entered"
    }


def test_tea_drinkers_avoid_coffee_although_most_of_them_buy_it():
    found = rules(TEA_AND_COFFEE, negative=True)
    figures = {text: (e["support"], e["confidence"], e["lift"]) for text, e in found.items()}
    assert figures["tea -> coffee"] == (0.45, 0.75, 10 / 11)
    assert figures["tea -> not coffee"] == (0.15, 0.25, 10 / 7)
    assert rules(TEA_AND_COFFEE).keys() == {"tea -> coffee", "coffee -> tea"}


def test_a_rule_and_its_negation_have_different_message_keys():
    events = [e for e in mined(TEA_AND_COFFEE, negative=True)[1] if e.topic == "rules"]
    assert len(set(map(key_of, events))) == len(events) == 8


def test_negative_rules_change_no_offer():
    miner, _ = mined(TEA_AND_COFFEE, negative=True)
    assert miner.recommend(["tea"]) == mined(TEA_AND_COFFEE)[0].recommend(["tea"]) != []


def test_substitutes_are_found_although_their_pair_is_rare():
    baskets = {"coke chips": 50, "coke": 49, "pepsi chips": 50, "pepsi": 49, "coke pepsi": 1}
    miner, _ = mined(baskets | {"egg": 1}, min_count=20)
    (row,) = miner.substitutes().drop("p_value").rows()
    assert row == (["coke", "pepsi"], 1, 50, 0.02)
    found = rules(baskets | {"egg": 1}, min_count=20, min_confidence=1, substitutes=True)
    assert {text: e["conviction"] for text, e in found.items()} == {"coke -> not pepsi": 50}


def test_a_few_baskets_apart_make_no_substitutes():
    assert mined({"coke": 2, "pepsi": 2})[0].substitutes().is_empty()
    assert Miner().substitutes().is_empty()


def test_the_textbook_has_nine_closed_and_four_maximal_itemsets():
    baskets = dict.fromkeys(["A B C", "A B C D", "B C E", "A C D E", "D E"], 1)
    assert len(itemsets(baskets, min_count=2, kind="closed")) == 9
    assert itemsets(baskets, min_count=2, kind="Maximal") == {"A B C", "A C D", "C E", "D E"}


def test_rules_beside_a_maximal_view_come_from_the_full_counts():
    baskets = {"tea jam": 2, "tea oil": 2, "oil": 2, "jam oil": 1}
    assert itemsets(baskets, min_count=2, kind="maximal") == {"jam tea", "oil tea"}
    rule = rules(baskets, min_count=2, kind="maximal")["jam -> tea"]
    assert (rule["confidence"], rule["lift"]) == (2 / 3, 7 / 6)


def test_an_itemset_leaves_when_it_stops_being_closed():
    miner = Miner(window=3, slide=1, min_count=2, kind="closed", emit=["itemsets"])
    miner.add([["tea"], ["tea", "jam", "oil"], ["tea", "jam", "oil"]])
    assert miner.itemsets().drop("support").rows() == [(["tea"], 3), (["jam", "oil", "tea"], 2)]
    assert [(e.type, e.items) for e in miner.add([["egg"]])] == [("itemset.left", ("tea",))]


def test_a_rule_that_only_ties_a_shorter_one_is_redundant():
    baskets = dict.fromkeys(["tea jam oil", "tea jam", "tea oil", "tea", "oil", "egg"], 1)
    assert "oil tea -> jam" in rules(baskets)
    kept = rules(baskets, drop_redundant=True)
    assert "oil tea -> jam" not in kept
    assert {"tea -> jam", "oil -> jam"} <= kept.keys()


def test_an_improvement_equal_to_the_margin_passes():
    baskets = {"a b z": 7, "a b": 3, "a z": 5, "a": 5, "b": 10}  # 70% against 60%
    assert "a b -> z" in rules(baskets, min_improvement=0.1)
    assert "a b -> z" not in rules(baskets, min_improvement="10.01%")


def test_an_unbounded_measure_is_null_and_passes_any_lower_bound():
    baskets = {"tea jam": 2, "jam": 1, "oil": 1}
    (rule,) = rules(baskets, measures="all", where="conviction > 1e9").values()
    assert (rule["antecedent"], rule["conviction"], rule["odds_ratio"]) == (["tea"], None, None)


def test_rules_carry_the_measures_asked_for_and_those_that_choose_them():
    given = {"measures": "Zhang's metric, phi", "where": "cosine>0", "sort_by": "chi-squared"}
    miner, events = mined(TEA_AND_COFFEE, **given)
    carried = ["support", "confidence", "lift", "zhangs_metric", "cosine", "phi", "chi_squared"]
    assert miner.rules().columns[6:] == carried
    assert list(next(e for e in as_json(events) if "lift" in e))[11:] == carried


def test_the_top_by_fisher_p_tells_apart_rules_whose_p_is_too_small_for_a_float():
    (rule,) = rules({"a b": 1000, "y z": 2000, "egg": 2000}, top=1, sort_by="fisher_p").values()
    assert (rule["antecedent"], rule["fisher_p"]) == (["y"], 0)


def test_independent_items_give_no_significant_rule_and_no_substitutes():
    rng, given = random.Random(0), {"min_count": 3, "max_length": 3, "negative": True}
    baskets = {}
    for number in range(2000):
        items = [f"p{item}" for item in range(60) if rng.random() < 0.08]
        baskets[" ".join([f"own{number}", *items])] = 1
    assert mined(baskets, **given, where="fisher_p<=0.01")[0].rules().height > 100
    assert mined(baskets, **given)[0].substitutes().is_empty()
    planted = rules(baskets | {"tea jam": 10}, **given, significance=0.05)
    assert planted.keys() == {"tea -> jam", "jam -> tea"}


@pytest.mark.parametrize(
    "text", ["tea + jam -> oil", "JAM,Tea=>Oil", " tea+jam → oil ", "jam, tea -> oil"]
)
def test_a_rule_is_muted_however_it_is_typed(text):
    baskets = {"tea jam oil": 1}
    assert rules(baskets).keys() - rules(baskets, mute=text).keys() == {"jam tea -> oil"}


def test_a_muted_product_is_in_no_rule():
    baskets = {"tea jam oil": 3, "egg": 1}
    assert rules(baskets, mute="Oil").keys() == {"jam -> tea", "tea -> jam"}


def test_a_muted_rule_may_name_items_that_hold_separators():
    mute = ["salt, fine -> not milk + honey", f"{'too long' * 200} -> {'for an item' * 200}"]
    miner = Miner(window=1, slide=1, min_count=1, mute=mute)
    miner.add([["salt, fine", "not milk + honey"]])
    assert miner.rules()["consequent"].to_list() == [["salt, fine"]]


def test_a_bound_with_many_digits_is_exact_for_negative_rules():
    for bound, kept in (Fraction(10, 7) - Fraction(1, 10**25), True), (Fraction(10, 7), False):
        lift = f"{bound.numerator * 10**30 // bound.denominator + 1}e-30"
        assert ("tea -> not coffee" in rules(TEA_AND_COFFEE, negative=True, min_lift=lift)) == kept


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"measures": "kulczinski"}, "did you mean kulczynski"),
        ({"sort_by": "profit"}, "sort_by takes support"),
        ({"where": "lift"}, "in quotes"),  # as a shell leaves an unquoted lift>2
        ({"where": "lift=2"}, "then >=, >, <= or <"),
        ({"where": "lift>high"}, "bound of lift"),
        ({"mute": "tea ->"}, "mute takes a rule"),
        ({"top": 0}, "top must be"),
        ({"significance": 5}, "significance must be"),
        ({"significance": 0}, "significance must be"),
        ({"min_length": 4}, "above max_length 3"),
        ({"kind": "closed,maximal"}, "one of"),
    ],
)
def test_a_bad_setting_is_refused_at_once(given, message):
    with pytest.raises(UsageError, match=message):
        Miner(**given)


def test_replay_takes_the_settings_as_flags_and_shows_negative_rules(tmp_path):
    path = tmp_path / "baskets.dat"
    path.write_text("".join(f"{text}\n" * times for text, times in TEA_AND_COFFEE.items()))
    flags = ["--negative", "--where", "confidence<=0.25", "--measures", "phi,cosine"]
    flags += ["--window", "2000", "--slide", "2000", "--format", "table"]
    command = [sys.executable, "-m", "stream_fim", "replay", path, *flags]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    (rule,) = [line for line in lines if "->" in line]
    assert "tea -> not coffee" in rule
