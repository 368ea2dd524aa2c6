import random
from collections import Counter
from datetime import datetime, timedelta
from itertools import combinations

import numpy as np
import polars as pl
import pytest
from scipy.stats import false_discovery_control

from stream_fim import UsageError, compare
from tests import needs

PRODUCTS = [f"p{n}" for n in range(150)]
TABLE = [["sku", "name", "aisle", "department"]] + [
    [code, f"Name of {code}", f"a{n % 10}", f"d{n % 2}"] for n, code in enumerate(PRODUCTS)
]
OPTIONS = {"products": TABLE, "product_categories": ["aisle", "department"]}


def sales(count, seed=0, size=lambda rng, store: rng.randint(1, 8)):
    rng, weights = random.Random(seed), [1 / (n + 3) for n in range(len(PRODUCTS))]
    baskets = []
    for number in range(count):
        store = rng.choice(["north", "south", "west"])
        time = datetime(2024, 1, 1) + timedelta(hours=rng.randrange(60 * 24))
        items = sorted(set(rng.choices(PRODUCTS, weights, k=size(rng, store))))
        baskets.append({"id": number, "time": time.isoformat(), "store": store, "items": items})
    return baskets


def counts_of(baskets):
    counts = Counter()
    for items in (sorted(basket["items"]) for basket in baskets):
        numbers = [int(item[1:]) for item in items]
        labels = {f"aisle:a{n % 10}" for n in numbers} | {f"department:d{n % 2}" for n in numbers}
        counts.update([(item,) for item in (*items, *labels)] + list(combinations(items, 2)))
    return counts


@pytest.mark.parametrize(
    ("this", "that", "is_this", "is_that"),
    [
        ("store=NORTH", (), lambda b: b["store"] == "north", lambda b: True),
        (
            "2024-02",
            "..2024-01-15",
            lambda b: b["time"] > "2024-02",
            lambda b: b["time"] < "2024-01-15",
        ),
        (
            ["store=north", "store=west", "2024-01-10..2024-01-20T12:00", "2024-02-03"],
            "hour=8",
            lambda b: (
                b["store"] != "south"
                and ("2024-01-10" < b["time"] < "2024-01-20T12" or b["time"][:10] == "2024-02-03")
            ),
            lambda b: b["time"][11:13] == "08",
        ),
    ],
)
def test_the_counts_equal_brute_force_with_giants_and_redeliveries(this, that, is_this, is_that):
    baskets = sales(1500)
    for basket in baskets[::300]:
        basket["items"] = PRODUCTS[:120]
    found = compare(baskets + baskets[:99], this=this, that=that, significance=1, **OPTIONS)
    sides = list(filter(is_this, baskets)), [b for b in baskets if is_that(b) and not is_this(b)]
    here, there = map(counts_of, sides)
    assert (found.this_baskets, found.that_baskets) == tuple(map(len, sides))
    rows = found.differences().select("items", "this_count", "that_count").rows()
    assert rows == [(items, here[tuple(items)], there[tuple(items)]) for items, *_ in rows]
    ordinary = [counts_of(b for b in side if len(b["items"]) <= 100) for side in sides]
    singles = {key for key, count in (here + there).items() if len(key) == 1 and count >= 5}
    pairs = {
        key
        for key, count in (ordinary[0] + ordinary[1]).items()
        if len(key) == 2 and count >= 5 and all(side[(i,)] for side in ordinary for i in key)
    }
    assert pairs and {tuple(items) for items, *_ in rows} == singles | pairs
    for kind in (found.categories(), found.products(), found.pairs()):
        assert kind["p_value"].is_sorted()
        assert np.allclose(kind["corrected_p_value"], false_discovery_control(kind["p_value"]))


def test_larger_baskets_alone_are_no_difference():
    baskets = sales(9000, size=lambda rng, store: rng.randint(1, 20 if store == "north" else 6))
    assert compare(baskets, this="store=north", **OPTIONS).differences().is_empty()


def test_a_product_that_sells_more_is_found_and_makes_no_pairs():
    baskets, rng = sales(9000), random.Random(1)
    for basket in baskets:
        if rng.random() < (0.15 if basket["store"] == "north" else 0.05):
            basket["items"] = [*basket["items"][1:], "new"]
        if rng.random() < (0.06 if basket["store"] == "north" else 0.01):
            basket["items"] += ["kit a", "kit b"]
    found = compare(baskets, this="store=north")
    first = found.products().row(0, named=True)
    assert first["items"] == ["new"] and first["ratio_low"] < 3 < first["ratio_high"]
    assert first["excess"] == pytest.approx(0.1 * found.this_baskets, rel=0.2)
    assert found.pairs().is_empty()


@pytest.mark.parametrize("elsewhere", [0, 0.05])
def test_an_extra_in_baskets_of_one_size_is_found_and_nothing_falls(elsewhere):
    baskets, rng = sales(6000), random.Random(1)
    for basket in baskets:
        is_extra = rng.random() < (0.6 if basket["store"] == "north" else elsewhere)
        basket["items"] = rng.sample(PRODUCTS[:8], 2) + ["extra"] * is_extra
    assert compare(baskets, this="store=north").products()["items"].to_list() == [["extra"]]


def test_a_new_pairing_is_found_though_neither_product_sells_more():
    baskets, rng = sales(9000), random.Random(1)
    for basket in baskets:
        chances = [rng.random()] * 2 if basket["store"] == "north" else [rng.random(), rng.random()]
        basket["items"] += [i for i, c in zip(("gin", "lime"), chances, strict=True) if c < 0.03]
    found = compare(baskets, this="store=north")
    assert found.differences().select("kind", "items").rows() == [("pair", ["gin", "lime"])]
    assert found.pairs()["ratio_low"][0] > 5


def test_one_customers_habit_is_no_difference():
    baskets = [basket | {"customer": f"c{basket['id']}"} for basket in sales(3000)]
    for basket in [basket for basket in baskets if basket["store"] == "north"][:40]:
        basket |= {"customer": "regular", "items": [*basket["items"], "snuff"]}
    assert compare(baskets, this="store=north").products().is_empty()
    unnamed = [basket | {"customer": None} for basket in baskets]
    assert compare(unnamed, this="store=north").products()["items"].to_list() == [["snuff"]]


def test_days_are_those_of_the_time_zone():
    times = ["2024-01-01T23:30Z", "2024-01-02T12:00Z", "2024-01-05T12:00Z"]
    baskets = [{"time": time, "items": ["tea"]} for time in times]
    assert compare(baskets, this="2024-01-02").this_baskets == 1
    assert compare(baskets, this="2024-01-02", timezone="Europe/Rome").this_baskets == 2


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({}, "needs this, which takes a period"),
        ({"this": ""}, "or an attribute's value such as store=367"),
        ({"this": "north"}, "or an attribute's value"),
        ({"this": "2024-02-30"}, "day"),
        ({"this": "2024-02-01..2024-02-01"}, "stops short of its end"),
        ({"this": "store=nort"}, r"commonest first, are \w+, \w+, \w+; did you mean north\?"),
        ({"this": "store="}, "commonest first"),
        ({"this": "basket_size=3"}, r"commonest first, are .*\[\d"),
        ({"this": "colour=red"}, "none has a value for colour"),
        ({"this": "2024-01", "that": "2023"}, "that 2023: the baskets run from 2024-01-01"),
        ({"this": ["2024-01-01", "weekday=Tue"]}, "has some, but none all"),
        ({"this": "2024"}, "nothing is left to compare with"),
    ],
)
def test_a_bad_or_empty_spec_says_what_there_is(keywords, message):
    with pytest.raises(UsageError, match=message):
        compare(sales(300), **keywords)


@pytest.mark.parametrize(("baskets", "message"), [([], "no baskets"), ([["tea"]], "have no times")])
def test_input_that_cannot_be_split_is_refused(baskets, message):
    with pytest.raises(UsageError, match=message):
        compare(baskets, this="2024")


def test_complete_journey_has_its_holidays_and_no_difference_between_random_halves():
    folder = needs.public_data("complete-journey")
    lines = pl.read_parquet(folder / "transactions.parquet").filter(pl.col("week") <= 20)
    table = folder / "products.parquet"

    def risen(week):
        found = compare(lines, this=week, products=table)
        return found, found.categories().filter(pl.col("ratio") > 1)["items"].list.first()[:5]

    assert "product_type:TORTILLA/NACHO CHIPS" in risen("2017-01-30..2017-02-06")[1]
    easter, categories = risen("2017-04-10..2017-04-17")
    assert categories[0] == "product_category:EASTER"
    assert any("EGG COLORING" in names[0] for names in easter.products()["names"][:5])
    is_easter = pl.col("transaction_timestamp").is_between(
        datetime(2017, 4, 10), datetime(2017, 4, 17), "left"
    )
    sold = lines.filter(pl.col("quantity") > 0).group_by(pl.col("product_id").cast(str))
    baskets = pl.col("basket_id")
    counts = sold.agg(
        a=baskets.filter(is_easter).n_unique(), b=baskets.filter(~is_easter).n_unique()
    )
    shown = easter.products().select(pl.col("items").list.first(), "this_count", "that_count")
    assert set(shown.rows()) <= set(counts.rows())
    for column in ("basket_id", "household_id"):
        halves = lines.with_columns(half=pl.col(column).hash(1) % 2)
        assert compare(halves, this="half=0").differences().height <= 1
