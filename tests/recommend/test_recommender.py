from math import sqrt

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import json

from stream_fim import Basket, Miner, UsageError
from stream_fim.recommend.recommender import Recommendation
from stream_fim.web.model import ServedModel
from tests import oracle


def mined(baskets, **settings):
    settings = {"min_count": 1, "max_length": 0} | settings
    miner = Miner(window=len(baskets), slide=len(baskets), **settings)
    return miner, miner.add(baskets)


def both_sources(miner, events, basket, limit):
    model = ServedModel()
    model.apply(events)
    served = json.decode(model.scopes["all"].recommend(basket, limit), type=list[Recommendation])
    return miner.recommend(basket, limit), served


def wilson(hits, trials, z=1.96):
    share = hits / trials
    spread = z * sqrt(share * (1 - share) / trials + z * z / (4 * trials * trials))
    return round((share + z * z / (2 * trials) - spread) / (1 + z * z / trials), 12)


def brute_force(baskets, basket):
    frequent, best = oracle.itemsets(baskets), {}
    rules = oracle.rules(frequent, len(baskets), min_lift=1)
    for (left, (item, *others)), (both, tried, *_) in rules.items():
        if not others and basket.issuperset(left) and item not in basket:
            best[item] = max(best.get(item, 0), wilson(both, tried))
    sellers = {item for items in baskets for item in items} - basket - best.keys()
    return [
        *((item, "rule") for item in sorted(best, key=lambda item: (-best[item], item))),
        *((i, "best_seller") for i in sorted(sellers, key=lambda i: (-frequent[i,], i))),
    ]


items = st.sampled_from("abcdefg")


@given(
    st.lists(st.lists(items, min_size=1, max_size=5), min_size=1, max_size=25),
    st.sets(items, max_size=4),
    st.integers(0, 8),
)
def test_the_miner_and_the_server_both_equal_brute_force(baskets, basket, limit):
    miner, events = mined(baskets)
    for offers in both_sources(miner, events, basket, limit):
        assert [(o.item, o.reason) for o in offers] == brute_force(baskets, basket)[:limit]
        for offer in (offer for offer in offers if offer.rule):
            assert basket.issuperset(offer.rule.antecedent)
            both = {offer.item, *offer.rule.antecedent}
            assert offer.rule.count == sum(both.issubset(other) for other in baskets)


def test_an_item_is_offered_once_and_never_when_it_is_in_the_basket():
    miner, _ = mined([*2 * [["tea", "jam", "oil"]], ["egg"]], min_count=2)
    assert [offer.item for offer in miner.recommend(["Tea ", "jam", "jam", "caviar"])] == ["oil"]


def test_thin_evidence_ranks_lower():
    miner, _ = mined(3 * [["ale", "nuts"]] + 80 * [["tea", "jam"]] + 20 * [["tea"]])
    jam, nuts = miner.recommend(["ale", "tea"])
    assert (jam.rule.confidence, nuts.rule.confidence) == (0.8, 1)


def test_a_negative_association_supports_no_offer():
    miner, _ = mined(18 * [["tea", "coffee"]] + 6 * [["tea"]] + 15 * [["coffee"]] + [["water"]])
    assert [(o.item, o.reason) for o in miner.recommend(["tea"], 1)] == [("coffee", "best_seller")]


def test_categories_and_attributes_can_be_asked_about_and_are_never_offered():
    online = 4 * [Basket(["tea", "jam"], attributes={"channel": "web"})]
    settings = {"taxonomy": [["product", "aisle"], ["jam", "spreads"]], "attributes": "channel"}
    miner, events = mined([*online, Basket(["oil"])], ancestor_margin=0, **settings)
    for offers in both_sources(miner, events, ["channel=web"], 10):
        assert [(o.item, bool(o.rule)) for o in offers] == [
            ("jam", True),
            ("tea", True),
            ("oil", False),
        ]


def test_offers_follow_the_window():
    miner = Miner(window=2, slide=2, min_count=2)
    assert miner.recommend(["tea"]) == []
    for partner in "jam", "milk":
        miner.add(2 * [["tea", partner]])
        assert [offer.item for offer in miner.recommend(["tea"])] == [partner]


def test_a_negative_limit_is_refused():
    with pytest.raises(UsageError, match="limit"):
        mined([["tea"]])[0].recommend([], limit=-1)
