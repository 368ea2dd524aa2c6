import pickle

import numpy as np
import pytest

from stream_fim import Basket, Miner, UsageError, mine
from stream_fim.recommend import sample
from stream_fim.web.model import ServedModel
from tests.recommend.oracle import added_up, count, follow
from tests.streams import batch, examples, shop

AISLES = [
    ["product", "aisle", "floor"],
    *([name, "frosting", "baking"] for name in ("vanilla", "lemon", "mint")),
    ["cake mix", "mixes", "baking"],
    ["flour", "flours", "baking"],
    ["milk", "dairy", "fresh"],
    ["cream", "dairy", "fresh"],
]
BAKING = [*6 * [["vanilla", "cake mix"]], ["lemon"], *20 * [["milk"]], *3 * [["cream"]]]


def mined(baskets, **settings):
    """A miner, and what a server that has had its events would offer."""
    miner, served = Miner(window=len(baskets), slide=len(baskets), **settings), ServedModel()
    served.apply(miner.add(baskets) + miner.flush())
    return miner, served.recommender


def items(offers):
    return [offer.item for offer in offers]


@pytest.mark.parametrize("seed", range(examples(3)))
def test_a_server_offers_the_sum_of_the_published_lists(seed):
    miner, served, lists = Miner(window=200, slide=20), ServedModel(), {}
    for basket in shop(seed, 700, drift=0.03):
        if events := miner.add([basket]):
            served.apply(events)
            follow(lists, events)
        offers = served.recommender.recommend(basket, 7)
        assert items(o for o in offers if o.rule) == added_up(lists, set(basket))[:7]
    assert offers[0].rule


@pytest.mark.parametrize("emit", [["related"], ["rules"]])
def test_a_miner_gives_the_counts_of_its_window_as_it_is_now(emit):
    miner, baskets, checked = Miner(window=200, slide=4, emit=emit), shop(1, 700, drift=0.05), 0
    for stop in range(100, 700, 4):
        miner.add(baskets[stop - 4 if stop > 100 else 0 : stop])
        window = baskets[max(0, stop - 200) : stop]
        for offer in miner.recommend(baskets[stop], 12):
            support = count(window, offer.item) / len(window)
            if (rule := offer.rule) is None:
                assert offer.score == support > 0
                continue
            assert rule.count == count(window, offer.item, *rule.antecedent) > 0
            assert rule.antecedent_count == count(window, *rule.antecedent)
            assert rule.lift == pytest.approx(rule.confidence / support)
            checked += 1
    assert checked > 500


def test_a_miner_with_a_sampled_window_gives_the_counts_of_its_sample(monkeypatch):
    monkeypatch.setattr(sample, "MAX_LINES", 250)
    miner, baskets = Miner(window=200, slide=5, emit=["related"]), 150 * [["tea", "jam"], ["tea"]]
    for start in range(0, 300, 5):
        miner.add(baskets[start : start + 5])
        miner.recommend(["tea"])
    window = [b for n, b in enumerate(baskets) if n >= 100 and (n // 5 + n % 5) % 2 == 0]
    rule = miner.recommend(["tea"])[0].rule
    assert (rule.count, rule.antecedent_count) == (count(window, "jam"), len(window))


def test_the_miner_the_server_and_mine_agree_whatever_is_shown():
    baskets = shop(2, 400)
    miner, served = mined(baskets)
    strict, _ = mined(baskets, min_count=300, min_confidence=1, emit=["rules"])
    with_aisles, _ = mined(baskets, taxonomy=[["product", "aisle"], ["p0", "x"], ["p1", "x"]])
    for other in served, strict, with_aisles, mine(baskets, min_count=300):
        for basket in shop(3, 30, products=8):
            assert other.recommend(basket) == miner.recommend(basket)


def test_an_item_is_offered_once_and_never_when_it_is_in_the_basket():
    miner, _ = mined([*2 * [["tea", "jam", "oil"]], ["egg"]])
    assert items(miner.recommend(["Tea ", "jam", "jam"])) == ["oil", "egg"]


def test_spellings_stay_apart_when_case_counts():
    for model in mined(3 * [["a", "B"]] + 2 * [["A", "b"]], case_sensitive=True):
        assert [model.recommend([item], 1)[0].item for item in "aA"] == ["B", "b"]


def test_thin_evidence_ranks_lower():
    miner, _ = mined(3 * [["ale", "nuts"]] + 80 * [["tea", "jam"]] + 20 * [["tea"]])
    jam, nuts = miner.recommend(["ale", "tea"])
    assert (jam.rule.confidence, nuts.rule.confidence) == (0.8, 1)


def test_evidence_adds_up_but_one_reason_does_not_count_twice():
    def sales(first, then, share):
        return share * [[*first, then]] + (100 - share) * [first]

    rest = sales(["ale"], "nuts", 40) + [[f"p{n}"] for n in range(500)]
    apart, _ = mined(sales(["cup"], "tea", 30) + sales(["saucer"], "tea", 30) + rest)
    together, _ = mined(sales(["cup", "saucer"], "tea", 30) + rest)
    assert items(apart.recommend(["cup", "saucer", "ale"], 2)) == ["tea", "nuts"]
    assert items(together.recommend(["cup", "saucer", "ale"], 2)) == ["nuts", "tea"]


def test_a_rare_or_new_product_falls_back_to_its_category_and_then_to_best_sellers():
    miner, served = mined(BAKING, taxonomy=AISLES)
    for offers in (
        miner.recommend("lemon", 2),
        miner.recommend("Mint", 2),
        served.recommend(["lemon"], 2),
    ):
        assert [(o.item, o.reason) for o in offers] == [
            ("cake mix", "category"),
            ("milk", "best_seller"),
        ]
        rule = offers[0].rule
        assert (rule.antecedent, rule.count, rule.antecedent_count) == (("aisle:frosting",), 6, 7)
        assert not offers.unknown


def test_a_store_falls_back_to_the_chain_and_otherwise_has_its_own_say():
    chain = 60 * [["tea", "milk"]] + 20 * [["frosting", "cake mix"]]
    own = 60 * [["tea", "lemon"]] + 10 * [["petrol"]]
    records = batch(chain + own, stores=len(chain) * ["a"] + len(own) * ["b"])
    for model in mined(records, scope="store"):
        (cake,) = model.recommend(["frosting"], 1, "store=b")
        assert (cake.item, cake.rule.scope) == ("cake mix", "all")
        (lemon,) = model.recommend(["tea"], 1, "store=b")
        assert (lemon.item, lemon.rule.scope, lemon.rule.confidence) == ("lemon", "store=b", 1)
        assert items(model.recommend([], 4, "store=b")) == ["lemon", "tea", "petrol", "milk"]


def test_exclude_and_category_narrow_the_offers():
    for model in mined(BAKING, taxonomy=AISLES):
        assert items(model.recommend(["vanilla"], 2, exclude=["Cake Mix"])) == ["milk", "cream"]
        for category in "aisle:dairy", "Fresh":
            assert items(model.recommend(["vanilla"], category=category)) == ["milk", "cream"]
    with pytest.raises(UsageError, match="no products or taxonomy"):
        mined(BAKING)[0].recommend([], category="dairy")


def test_exclude_can_be_any_collection_of_any_length():
    miner, _ = mined(3 * [[1, 2]] + [[3]])
    for gone in 2, "2", {2}, np.arange(30_000, 1, -1):
        assert "2" not in items(miner.recommend([1], exclude=gone))
    assert items(miner.recommend([1], exclude=None)) == ["2", "3"]


def test_what_the_shopper_bought_most_lately_comes_before_best_sellers():
    for model in mined(BAKING):
        offers = model.recommend([], 4, history=["cream", "vanilla", "cream"])
        assert [(offer.item, offer.reason) for offer in offers] == [
            ("cream", "history"),
            ("vanilla", "history"),
            ("cake mix", "history"),
            ("milk", "best_seller"),
        ]


def test_unknown_products_are_reported():
    for model in mined(BAKING):
        offers = model.recommend(["LEMON", "Lemmon"], history=["milk", "caviar"])
        assert offers.unknown == ["Lemmon", "caviar"]


def test_categories_and_attributes_can_be_asked_about_and_are_never_offered():
    online = 4 * [Basket(["vanilla", "milk"], attributes={"channel": "web"})]
    for model in mined([*online, Basket(["oil"])], taxonomy=AISLES, attributes="channel"):
        offers = model.recommend(["channel=web"])
        assert [(o.item, bool(o.rule)) for o in offers] == [("milk", 1), ("vanilla", 1), ("oil", 0)]
        assert items(model.recommend(["aisle:dairy"], 1)) == ["vanilla"]


def test_offers_follow_the_window():
    miner = Miner(window=2, slide=2)
    assert miner.recommend(["tea"]) == []
    for partner in "jam", "milk":
        miner.add(2 * [["tea", partner]])
        assert items(miner.recommend(["tea"])) == [partner]


def test_a_pickled_miner_gives_the_same_offers():
    miner, _ = mined(shop(0, 100))
    basket = ["p1", "p4"]
    offers = miner.recommend(basket)
    assert pickle.loads(pickle.dumps(miner)).recommend(basket) == offers


def test_a_negative_limit_is_refused():
    with pytest.raises(UsageError, match="limit"):
        mined([["tea"]])[0].recommend([], limit=-1)
