"""Small inputs with known answers: the textbook's, and faults that other miners have had."""

from fractions import Fraction

import pytest

from stream_fim import Basket, Miner, UsageError
from tests import oracle
from tests.streams import as_json, run

OPEN = {"min_count": 1, "min_confidence": 0, "max_length": 0, "window": 10_000, "slide": 10_000}


def mined(baskets, **settings):
    model = oracle.Model()
    baskets = [basket.split() if isinstance(basket, str) else basket for basket in baskets]
    for event in as_json(run(baskets, **OPEN | settings)):
        model.apply(event)
    return model


def figures(model, antecedent, consequent):
    rule = model.rule_events[tuple(antecedent.split()), tuple(consequent.split())]
    return [
        Fraction(rule[name]).limit_denominator(100) for name in ("support", "confidence", "lift")
    ]


def test_the_apriori_paper():
    found = mined(["A C D", "B C E", "A B C E", "B E"], min_count=2).itemsets
    counts = {"A": 2, "B": 3, "C": 3, "E": 3, "AC": 2, "BC": 2, "BE": 3, "CE": 2, "BCE": 2}
    assert {"".join(items): count for items, count in found.items()} == counts


def test_spellings_are_one_item_and_the_first_is_shown():
    model = mined(
        [
            "Bread Milk",
            "Bread coffee eggs sugar",
            "Milk coffee coke sugar",
            "Bread coffee milk sugar",
            "Bread coke milk sugar",
        ]
    )
    assert (model.itemsets["Milk",], model.itemsets["Bread", "Milk", "sugar"]) == (4, 2)
    assert figures(model, "Milk sugar", "coffee")[:2] == [Fraction(2, 5), Fraction(2, 3)]
    assert figures(model, "Milk coffee", "sugar")[1] == 1
    assert figures(model, "sugar", "Milk coffee")[1] == Fraction(1, 2)


def test_space_and_unicode_form_make_no_difference_and_case_does_on_request():
    baskets = [[" Café "], ["Cafe\u0301"], ["CAFÉ"], ["a\0b"], ["a"]]
    assert mined(baskets).itemsets == {("Café",): 3, ("a\0b",): 1, ("a",): 1}
    assert mined(baskets[:3], case_sensitive=True).itemsets == {("Café",): 2, ("CAFÉ",): 1}


def test_one_basket_of_six_items():
    model = mined(["a b c d e f"])
    assert (len(model.itemsets), len(model.rules)) == (63, 602)


def test_a_support_that_no_float_can_hold_passes_when_equal():
    found = mined(["tea jam"] * 7 + ["oil"] * 93, min_support=0.07).itemsets
    assert found.keys() == {("tea",), ("jam",), ("jam", "tea"), ("oil",)}


def test_a_confidence_or_a_lift_passes_when_equal():
    baskets = ["tea jam"] * 4 + ["tea", "oil"]
    assert (("tea",), ("jam",)) in mined(baskets, min_confidence=0.8, min_lift=1.2).rules
    assert (("tea",), ("jam",)) not in mined(baskets, min_confidence="0.80000000000000001").rules
    assert not mined(baskets, min_lift="1.20000000000000001").rules


def test_a_basket_is_a_set():
    model = mined(["tea tea jam", "tea jam jam", "oil"])
    assert figures(model, "tea", "jam") == [Fraction(2, 3), 1, Fraction(3, 2)]


def test_blanks_are_no_item_and_na_is_one():
    found = mined([["tea", None], ["tea", ""], ["NA", "jam"]], max_length=1).itemsets
    assert found == {("tea",): 2, ("jam",): 1, ("NA",): 1}


def test_nothing_frequent_and_nothing_yet_are_empty_results():
    miner = Miner(min_support=0.9)
    assert (miner.itemsets().height, miner.rules().height, miner.flush()) == (0, 0, [])
    assert mined(["tea", "jam"], min_support=0.9).itemsets == {}


@pytest.mark.parametrize(("max_length", "itemsets"), [(2, 1830), (3, 36_050)])
def test_two_equal_baskets_of_sixty_items(max_length, itemsets):
    basket = [f"p{number}" for number in range(60)]
    events = run([basket] * 2, min_count=2, max_length=max_length, emit=["windows"])
    assert events[-1].itemsets == itemsets


def test_with_no_cap_they_raise_the_threshold_without_being_listed(caplog):
    basket = [f"p{number}" for number in range(60)]
    model = mined([basket, basket, ["p0"]], min_count=2, max_patterns=50_000)
    assert (model.window["min_count"], model.window["over_budget"]) == (3, True)
    assert model.itemsets == {("p0",): 3}
    assert "over max_patterns" in caplog.text


def test_an_empty_receipt_is_no_basket_but_one_of_excluded_items_is():
    miner = Miner(**OPEN, exclude=["Bag"])
    events = miner.add([[], ["tea", "jam"], ["tea"], [], ["bag"]]) + miner.flush()
    assert (events[-1].baskets, events[-1].itemsets) == (3, 3)
    assert (miner.account.read, miner.account.tallied) == (5, {"empty": 2})


def test_a_redelivery_counts_once_while_the_first_is_in_the_window():
    first, reused = Basket(["tea", "jam"], id="r1"), Basket(["oil"], id="r1")
    miner = Miner(window=4, slide=2)
    miner.add(
        [
            first,
            Basket(["JAM", "tea"], id="r1"),
            reused,
            Basket(["tea", "jam"], id="r1", store="s2"),
        ]
    )
    assert (miner.account.counted, miner.account.tallied) == (3, {"duplicate": 1})
    miner.add([["tea"]] * 3 + [first])
    assert (miner.account.counted, miner.account.tallied) == (7, {"duplicate": 1})


def test_records_past_a_limit_are_rejected_and_the_rest_count():
    miner = Miner(**OPEN | {"max_length": 1})
    invoice, absurd = ([str(number) for number in range(size)] for size in (1110, 10_001))
    events = miner.add([["x" * 1001, "tea"], absurd, invoice])
    assert [(e.position, e.reason) for e in events] == [(0, "item_too_long"), (1, "too_many_items")]
    assert miner.flush()[-1].itemsets == 1110


def test_a_change_in_lift_alone_is_an_update():
    miner = Miner(window=20, slide=10, min_count=2, emit=["rules"])
    pairs = [["tea", "jam"]] * 2
    miner.add((pairs + [["oil"]] * 8) * 2)
    (update,) = [e for e in miner.add(pairs + [["jam"]] * 8) if e.antecedent == ("tea",)]
    assert (update.type, update.support, update.confidence) == ("rule.updated", 0.2, 1)
    assert update.lift == 20 / 12


def test_the_frames_hold_exact_counts_whatever_the_tolerance_and_emit():
    miner = Miner(window=4, slide=2, min_count=2, tolerance=10, emit=["windows"])
    miner.add([["tea", "jam"]] * 3 + [["tea"]])
    assert miner.itemsets().rows()[0] == (["tea"], 4, 1.0)
    assert sorted(miner.rules()["confidence"]) == [0.75, 1]


def test_a_basket_in_any_form_is_never_offered_its_own_items():
    miner = Miner(window=2, slide=2, min_count=1, exclude=None)
    miner.add([[1, 2], [1]])
    for basket in ([1.0], 1, {"items": [{"sku": 1}]}, Basket(["1"])):
        assert [offer.item for offer in miner.recommend(basket)] == ["2"]


def test_scopes_past_the_limit_are_refused_and_still_count_in_all():
    miner = Miner(window=3, slide=3, scope="store", max_scopes=2)
    events = miner.add([Basket(["tea"], store=store) for store in "abc"])
    assert [(e.scope, e.reason) for e in events if e.topic == "rejected"] == [
        ("store=c", "too_many_scopes")
    ]
    assert miner.account.counted == 3


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"window": 1000, "slide": 300}, "must divide"),
        ({"window": "7d", "slide": 500}, "all durations or all numbers"),
        ({"window": "3 months"}, "a duration"),
        ({"window": 0}, "a number of baskets"),
        ({"min_support": 5}, "percentage such as 5%"),
        ({"min_confidence": "high"}, "must be a number"),
        ({"emit": ["rule"]}, "emit takes"),
        ({"case_sensitive": "no"}, "True or False"),
        ({"scope": ["store"]}, "one field"),
        ({"timezone": "Mars"}, "timezone"),
        ({"window": 100, "recent": 60}, "at most half"),
    ],
)
def test_a_bad_setting_is_refused_by_name(settings, message):
    with pytest.raises(UsageError, match=message):
        Miner(**settings)
