"""Ties go by names, whatever the order in which the items and baskets came."""

import random

import pytest

from stream_fim import Basket, Miner, mine
from tests.streams import examples, shop


def both_doors(baskets, **given):
    miner = Miner(window=len(baskets), slide=len(baskets), **given)
    miner.add(baskets)
    return miner, mine(baskets, **given)


@pytest.mark.parametrize("seed", range(examples(6)))
def test_tied_itemsets_and_rules_are_in_the_order_of_their_names(seed):
    """The long basket's subsets stay tied beyond the names that fit one sorting key."""
    products = [20, 64, 300][seed % 3]
    long = [f"p{n}" for n in random.Random(seed).sample(range(products), 9)]
    baskets = shop(seed, 200, products, longest=4) + [[f"p{n}"] for n in range(products)] + [long]
    given = {"min_count": 1, "max_length": 0, "max_consequent": 1 + seed % 2, "negative": True}
    miner, result = both_doors(baskets, min_support=0, **given)
    itemsets = sorted(miner.itemsets().rows(), key=lambda row: (-row[1], row[0]))
    rules = miner.rules().rows(named=True)
    rules.sort(key=lambda r: (r["negated"], -r["lift"], r["antecedent"], r["consequent"]))
    for door in miner, result:
        assert door.itemsets().rows() == itemsets
        assert door.rules().rows(named=True) == rules

    events = [event for some in result.events(first=50) for event in some]
    assert [list(event.items) for event in events[:50]] == [row[0] for row in itemsets[:50]]
    sides = [(rule["antecedent"], rule["consequent"]) for rule in rules[:50]]
    assert [(list(e.antecedent), list(e.consequent)) for e in events[50:100]] == sides
    assert [sorted(items) for items in result.pandas_itemsets()["itemsets"]] == [
        row[0] for row in itemsets
    ]
    assert list(map(sorted, result.pandas_rules()["antecedents"][:50])) == [s[0] for s in sides]
    for door in both_doors(baskets, min_support=0, top=50, **given):
        assert door.rules().rows(named=True)[:50] == rules[:50]


def test_tied_substitutes_are_in_the_order_of_their_names():
    for door in both_doors([["tea"], ["ale"], ["gin"], ["cola"]] * 50, min_count=5):
        pairs = door.substitutes()["items"].to_list()
        assert len(pairs) == 6
        assert pairs == sorted(pairs)


def test_tied_sequences_are_in_the_order_of_their_names():
    miner = Miner(window=9, slide=9, min_count=3, emit=["sequences"])
    miner.add([Basket([item], customer=who) for item in ("tea", "gin", "ale") for who in "abc"])
    assert miner.sequences()["sequence"].to_list() == [
        ["gin", "ale"],
        ["tea", "ale"],
        ["tea", "gin"],
        ["tea", "gin", "ale"],
    ]


@pytest.mark.parametrize("basket", [["tea", "ale", "gin"], ["ale", "gin", "tea"]])
def test_of_tied_rules_for_one_offer_the_first_by_name_is_the_evidence(basket):
    miner, _ = both_doors([[*basket, "nuts"]] * 3 + [["egg"]], min_count=2)
    assert miner.recommend(basket, limit=1)[0].rule.antecedent == ("ale",)
