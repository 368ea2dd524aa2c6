"""Categories, attributes and ranges, against brute force on baskets with those items added."""

import random
from fractions import Fraction
from itertools import combinations, product
from math import prod

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stream_fim import Basket, Miner, UsageError, mine
from stream_fim.input.messages.objects import batch_of
from stream_fim.settings.stream import StreamSettings
from tests import needs, oracle
from tests.streams import Disk, FedStream, as_json, examples, run, run_with_crashes, shop

HEADER = ["product", "aisle", "floor"]
TABLE = [HEADER] + [
    [f"p{n}", f"a{n % 5}" * (n != 3), f"f{n % 5 % 2 if n != 6 else 0}"] for n in range(14)
]
EXACT = {"window": 60, "slide": 6, "min_count": 4, "tolerance": 0, "ancestor_margin": 0}


def ancestors(table):
    """Item -> the categories to its right on any row."""
    found = {}
    for row in table[1:]:
        chain = [
            row[0],
            *(f"{level}:{c}" for level, c in zip(table[0][1:], row[1:], strict=True) if c),
        ]
        for place, item in enumerate(chain):
            found.setdefault(item, []).extend(chain[place + 1 :])
    return found


def level_of(item):
    return -1 if "=" in item else {"aisle": 1, "floor": 2}.get(item.partition(":")[0], 0)


def visits(seed, size=150):
    rng = random.Random(seed)
    return [
        Basket(
            items,
            attributes={"channel": rng.choice(["web", "till", None]), "age": rng.randrange(70)},
        )
        for items in shop(seed, size, products=16, drift=0.03, longest=3)
    ]


def expanded(basket, above):
    age, channel = basket.attributes["age"], basket.attributes["channel"]
    return [
        *basket.items,
        *(category for item in basket.items for category in above.get(item, ())),
        *[f"channel={channel}"] * bool(channel),
        "age=(-inf,30)" if age < 30 else "age=[30,50)" if age < 50 else "age=[50,inf)",
    ]


def expected(baskets, table, given):
    above = ancestors(table)

    def may_meet(one, other):
        levels = level_of(one), level_of(other)
        if -1 in levels:
            return True
        if given.get("dimensions") or (given.get("levels") and levels[0] != levels[1]):
            return False
        return one not in above.get(other, ()) and other not in above.get(one, ())

    counts = oracle.itemsets([expanded(basket, above) for basket in baskets], 4, 3)
    counts = {s: n for s, n in counts.items() if all(may_meet(*two) for two in combinations(s, 2))}
    shares = [0, Fraction(1, 10), Fraction(1, 4)] if "level_support" in given else [0, 0, 0]
    shown = {
        items: count
        for items, count in counts.items()
        if count >= shares[min([n for n in map(level_of, items) if n >= 0] or [0])] * len(baskets)
    }
    rules = oracle.rules(counts, len(baskets))
    return shown, {sides: n for sides, n in rules.items() if tuple(sorted(sum(sides, ()))) in shown}


def final(events):
    model = oracle.Model()
    for event in as_json(events):
        model.apply(event)
    return model


choices = st.fixed_dictionaries(
    {"taxonomy": st.just(TABLE), "attributes": st.just("channel"), "bins": st.just("age=30,50")},
    optional={
        "levels": st.just("within"),
        "dimensions": st.just("inter"),
        "level_support": st.just(["aisle=10%", "floor=25%"]),
    },
)


@settings(max_examples=examples(12))
@given(st.integers(0, 999), choices)
def test_every_slide_equals_brute_force_also_across_restarts(seed, given):
    baskets, model = visits(seed), oracle.Model()
    events = run(baskets, **EXACT, **given)
    for event in as_json(events):
        model.apply(event)
        if event["type"] == "window.closed":
            window = baskets[: event["seq"] * 6][-60:]
            assert (model.itemsets, model.rules) == expected(window, TABLE, given)
    records = batch_of(baskets, StreamSettings(**given))
    assert run_with_crashes(records, seed, **EXACT, **given) == events


@settings(max_examples=examples(8))
@given(choices, st.sampled_from(["auto", "eclat", "apriori"]))
def test_mine_equals_brute_force(given, algorithm):
    baskets = visits(1, 80)
    result = mine(
        baskets, min_count=4, max_length=3, ancestor_margin=0, algorithm=algorithm, **given
    )
    model = final(event for events in result.events() for event in events)
    assert (model.itemsets, model.rules) == expected(baskets, TABLE, given)


def test_an_edited_taxonomy_and_other_bins_are_applied_to_the_stored_window():
    baskets, disk = visits(2), Disk()
    miner = disk.miner(**EXACT, taxonomy=TABLE, attributes="channel", bins="age=40")
    events = miner.add(baskets)
    disk.save(miner)
    edited = [HEADER] + [[f"p{n}", f"a{n % 3}", "f0"] for n in range(1, 20)]
    miner = disk.miner(**EXACT, taxonomy=edited, attributes="channel", bins="age=30,50")
    model = final(events + [event for slide in miner.resume() for event in slide])
    assert (model.itemsets, model.rules) == expected(baskets[-60:], edited, {})


def test_rules_that_a_wider_rule_predicts_are_dropped():
    baskets, above = shop(5, 400, products=14, longest=3), ancestors(TABLE)
    given = {"taxonomy": TABLE, "min_count": 8, "max_length": 3}
    every = final(run(baskets, window=400, slide=400, ancestor_margin=0, **given))

    def predicts(left, right, wide_left, wide_right):
        wide = every.rules.get((tuple(sorted(wide_left)), tuple(sorted(wide_right))))
        if wide is None or (left, right) == (wide_left, wide_right):
            return False
        left_share, right_share = (
            prod(
                every.itemsets[item,] / every.itemsets[parent,]
                for item, parent in zip(*side, strict=True)
            )
            for side in ((left, wide_left), (right, wide_right))
        )
        count, tried = every.rules[left, right][:2]
        ratios = (
            count / (wide[0] * left_share * right_share),
            count / tried * wide[1] / wide[0] / right_share,
        )
        return all(abs(ratio - 1) <= 0.1234 for ratio in ratios)

    def widenings(side):
        return product(*([item, *above.get(item, [])[:1]] for item in side))

    news = {
        sides
        for sides in every.rules
        if not any(predicts(*sides, *wide) for wide in product(*map(widenings, sides)))
    }
    assert 0 < len(news) < len(every.rules)
    assert (
        final(run(baskets, window=400, slide=400, ancestor_margin=0.1234, **given)).rules.keys()
        == news
    )


@pytest.mark.parametrize(("brand_sales", "redundant"), [(278, True), (211, False)])
def test_a_brand_with_a_quarter_of_laptop_sales(brand_sales, redundant):
    """laptop -> printer has 8% and 70%. The brand has 2% and 72%, or 95%."""
    others = 1143 - brand_sales
    baskets = [["acme", "printer"]] * 200 + [["acme"]] * (brand_sales - 200)
    baskets += [["zeta", "printer"]] * 600 + [["zeta"]] * (others - 600) + [["tea"]] * 8857
    table = [["product", "kind"], ["acme", "laptop"], ["zeta", "laptop"]]
    rules = final(run(baskets, window=10_000, slide=10_000, taxonomy=table)).rules
    assert (("kind:laptop",), ("printer",)) in rules
    assert ((("acme",), ("printer",)) not in rules) == redundant


def test_a_product_that_looks_like_a_category_or_an_attribute_stays_apart():
    basket = Basket(["p0", "aisle:a0", "Channel=web"], attributes={"channel": "web"})
    given = {"taxonomy": TABLE, "attributes": "channel", "min_count": 1, "max_length": 1}
    assert final(run([basket, ["p5"]], **given)).itemsets == {
        **{(item,): 1 for item in ("p0", "p5", '"aisle:a0"', '"Channel=web"', "channel=web")},
        **{("aisle:a0",): 2, ("floor:f0",): 2},
    }


def test_only_products_are_recommended():
    miner = Miner(window=4, slide=4, min_count=2, taxonomy=TABLE, attributes="basket_size")
    miner.add([["p0", "p1"]] * 2 + [["p2"]] * 2)
    assert [offer.item for offer in miner.recommend(["p0"])] == ["p1", "p2"]


def test_a_basket_gets_the_recommendations_of_its_categories():
    miner = Miner(window=6, slide=6, min_count=3, taxonomy=TABLE)
    miner.add([[product, "cup"] for product in ("p0", "p5", "p10")] + [["egg"]] * 3)
    (offer,) = miner.recommend(["p5"], limit=1)
    assert (offer.item, offer.reason) == ("cup", "category")


def test_a_product_that_is_not_in_the_window_gets_the_recommendations_of_its_categories():
    miner = Miner(window=6, slide=6, min_count=3, taxonomy=TABLE)
    miner.add([[product, "cup"] for product in ("p0", "p5", "p0")] + [["egg"]] * 3)
    offers = miner.recommend(["P10"], limit=9)
    assert ("cup", "category") in [(offer.item, offer.reason) for offer in offers]


def test_a_product_does_not_inherit_the_categories_of_the_one_whose_number_it_takes():
    table = [["sku", "cat"], ["ham", "meat"], ["beef", "meat"]]
    table += [["brie", "cheese"], ["feta", "cheese"]]
    miner = FedStream.of(window=40, slide=1, min_count=2, ancestor_margin=0, taxonomy=table)
    miner.add([["ham", "feta"]] * 3)
    number = miner.scopes["all"].catalogue.find("ham")
    miner.add([["beef", "feta"]] * 70 + [["brie", "beef"]] * 5)
    assert miner.scopes["all"].catalogue.find("brie") == number
    counts = {tuple(items): count for items, count, _ in miner.itemsets().rows()}
    assert {items: count for items, count in counts.items() if "brie" in items} == {
        ("brie",): 5,
        ("beef", "brie"): 5,
        ("brie", "cat:meat"): 5,
    }


def test_one_name_can_stand_on_two_levels_in_either_order():
    table = [["sku", "sub", "cat"], [1, "A", "B"], [2, "B", "A"]]
    baskets, given = [["1", "2"], ["1"]], {"taxonomy": table, "min_count": 1}
    mined = final(event for events in mine(baskets, **given).events() for event in events)
    for model in mined, final(run(baskets, **given)):
        assert {s: n for s, n in model.itemsets.items() if not {"1", "2"} & set(s)} == {
            **{("sub:A",): 2, ("cat:B",): 2, ("sub:B",): 1, ("cat:A",): 1},
            **{("sub:A", "sub:B"): 1, ("cat:A", "cat:B"): 1},
            **{("cat:A", "sub:A"): 1, ("cat:B", "sub:B"): 1},
        }


def test_products_and_categories_can_use_the_same_codes():
    table = [["sku", "aisle"], [1, 2], [2, 1]]
    itemsets = final(run([["1"]], taxonomy=table, min_count=1)).itemsets
    assert itemsets.keys() == {("1",), ("aisle:2",)}


def test_complete_journey_products_as_a_taxonomy():
    """Its columns do not nest: each brand is over most of the thousands of types and sizes."""
    path = needs.public_data("complete-journey/products.parquet")
    products = pl.read_parquet(path).gather_every(10)
    baskets = [[str(code)] for code in products["product_id"]]
    result = mine(baskets, taxonomy=path, min_count=50)
    counts = {tuple(items): count for items, count, _ in result.itemsets().rows()}
    assert counts["department:GROCERY",] == (products["department"] == "GROCERY").sum()
    assert max(map(len, counts)) == 1  # The categories of one product share its row.


def test_hour_and_weekday_are_local():
    basket = Basket(["tea"], time="2026-07-04T23:30:00Z")
    given = {"attributes": ["hour", "weekday"], "timezone": "Europe/London"}
    events = run([basket], min_count=1, max_length=1, **given)
    assert final(events).itemsets.keys() == {("tea",), ("hour=00",), ("weekday=Sun",)}


@pytest.mark.parametrize(("how", "edges"), [("width:4", [25, 50, 75]), ("frequency:2", [10])])
def test_learned_bins_are_announced_stored_and_do_not_move(how, edges):
    ages = [0, 10, 10, 100] * 250 + [500] * 1500
    baskets = [Basket(["tea"], attributes={"age": age}) for age in ages]
    given = {"window": 2000, "slide": 250, "bins": f"age={how}", "tolerance": 0, "select": "all"}
    events = run_with_crashes(batch_of(baskets, StreamSettings(**given)), 3, **given)
    announced = [event.get("bins") for event in as_json(events) if event["type"] == "window.closed"]
    assert announced == [None] * 3 + [{"age": edges}] * 7
    assert final(events).itemsets[f"age=[{edges[-1]},inf)", "tea"] == 1500 + (
        125 if len(edges) > 1 else 375
    )


def test_a_short_input_still_gets_its_bins():
    events = run(
        [["a"], ["a", "b"], ["a", "b", "c"], ["a"]],
        min_count=1,
        slide=2,
        bins="basket_size=width:2",
    )
    assert final(events).itemsets["a", "basket_size=[2,inf)"] == 2


def shoppers(size, region):
    rng, baskets = random.Random(size), []
    for _ in range(size):
        age, income = rng.randrange(20, 60), rng.randrange(10_000, 70_000)
        buys = rng.random() < (0.8 if age in region and 30_000 <= income < 50_000 else 0.03)
        baskets.append(
            Basket(["television" if buys else "tea"], attributes={"age": age, "income": income})
        )
    return baskets


GRID = {
    "bins": ["age=25,30,35,40,45,50,55", "income=20000,30000,40000,50000,60000"],
    "grid": "age,income",
    "min_confidence": 0.6,
    "min_count": 10,
    "require_consequent": "television",
}


def region_rule(baskets, low, high):
    inside = [
        b
        for b in baskets
        if low <= b.attributes["age"] < high and 30_000 <= b.attributes["income"] < 50_000
    ]
    both, sold = (sum(b.items == ["television"] for b in some) for some in (inside, baskets))
    sides = (f"age=[{low},{high})", "income=[30000,50000)"), ("television",)
    return {sides: (both, len(inside), sold, len(baskets))}


def test_a_planted_region_is_one_rule_and_follows_the_window():
    first, later = shoppers(3000, range(30, 40)), shoppers(3001, range(40, 55))[:3000]
    given = {"window": 3000, "slide": 300, "tolerance": 0, **GRID}
    assert final(run(first, **given)).rules == region_rule(first, 30, 40)
    events = run(first + later, **given)
    assert final(events).rules == region_rule(later, 40, 55)
    assert run_with_crashes(batch_of(first + later, StreamSettings(**given)), 1, **given) == events
    mined = final(event for events in mine(first, **GRID).events() for event in events)
    assert mined.rules == region_rule(first, 30, 40)


@pytest.mark.parametrize(
    ("name", "text", "encoding"),
    [
        ("plain.csv", "product,Aisle\ntea,Café\njam,\n", "utf-8"),
        ("saved.csv", "Our range\r\n\r\n product ; Aisle\r\nTEA;Café\r\n;\r\njam;\r\n", "cp1252"),
        ("margin.csv", ",product,Aisle\n,tea,Café\n", "utf-8-sig"),
        ("tabs.txt", "product\tAisle\ntea\tCafé\n", "utf-16"),
    ],
)
def test_a_taxonomy_is_read_as_it_was_saved(tmp_path, name, text, encoding):
    (tmp_path / name).write_bytes(text.encode(encoding))
    events = run([["tea"], ["jam"]], taxonomy=tmp_path / name, min_count=1)
    assert final(events).itemsets.keys() == {("tea",), ("jam",), ("Aisle:Café",)}


def test_a_taxonomy_can_be_a_data_frame():
    frame = pl.DataFrame({"sku": [42], "aisle": ["tea"]})
    assert ("aisle:tea",) in final(run([["42"]], taxonomy=frame, min_count=1)).itemsets


def test_groceries_with_its_taxonomy():
    taxonomy = needs.public_data("groceries_taxonomy.csv")
    result = mine(needs.public_data("groceries.csv"), taxonomy=taxonomy, min_support=0.05)
    counts = {tuple(items): count for items, count, _ in result.itemsets().rows()}
    assert counts["sausage",] == 924
    assert counts["sausage",] < counts["level2:sausage",] < counts["level1:meat and sausage",]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"taxonomy": [["tea", "drinks"], ["ale", "drinks"]]}, "needs a header"),
        ({"taxonomy": [["product"], ["tea"]]}, "from narrow to wide"),
        ({"taxonomy": [HEADER, ["", "x", "y"]]}, "first column must hold the products"),
        ({"taxonomy": "no-such-file.csv"}, "no-such-file.csv"),
        ({"level_support": "aisle=1%"}, "there is no taxonomy"),
        (
            {"taxonomy": TABLE, "level_support": ["aisle=5%", "floor=1%"]},
            "below that of a narrower",
        ),
        ({"attributes": "CustomerID"}, "identifies customers"),
        ({"bins": "age=40,30"}, "ascending edges"),
        ({"bins": "age=30", "grid": "age,income"}, "two attributes that have bins"),
    ],
)
def test_a_bad_setting_is_refused_by_name(given, message):
    with pytest.raises(UsageError, match=message):
        Miner(**given)
