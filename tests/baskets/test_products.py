import json
import random
from collections import Counter
from itertools import combinations

import numpy as np
import polars as pl
import pytest

from stream_fim import Miner, mine
from stream_fim.baskets.batch import Batch
from stream_fim.baskets.catalogue import Catalogue
from stream_fim.errors import UsageError
from stream_fim.settings.stream import StreamSettings
from stream_fim.state.format import stored_settings
from stream_fim.streaming.stream import Stream, gathered

TABLE = [
    ["Department", "SKU", "Cost", "Product name", "Category"],
    ["drinks", "1", "0.5", "Green tea", "tea"],
    ["drinks", "2", "0.5", "Black tea", "tea"],
    ["food", "3", "0.5", "Jam", "spreads"],
    ["food", "4", "0.5", "JAM", "spreads"],
    ["food", "A5", "0.5", "Rye bread", ""],
]
BASKETS = [["1", "3"], ["1", "2", "3"], ["2", "4", "a5"], ["1", "9"]]
EVERYTHING = {"min_count": 1, "min_confidence": 0}


def names_in(result):
    frame = result.itemsets().filter(pl.col("items").list.len() == 1)
    return {items[0]: names[0] for items, names in frame.select("items", "names").rows()}


def counts_in(result):
    return {frozenset(i): count for i, count in result.itemsets().select("items", "count").rows()}


class Restarted:
    """A stream that is restored from its checkpoints with whatever settings come next."""

    def __init__(self, **given):
        self.given, self.entries = given, {}

    def run(self, baskets=(), **changes):
        self.stream = Stream.restore(StreamSettings(**self.given | changes), self.entries.items())
        events = gathered(self.stream.resume())
        events += gathered(step.events for step in self.stream.steps(Batch.of(baskets)))
        self.written = self.stream.checkpoint()
        self.entries = {k: v for k, v in (self.entries | self.written).items() if v is not None}
        return events


@pytest.mark.parametrize(
    "form", ["rows", "dicts", "polars", "pandas", "csv", "parquet", "json", "jsonl"]
)
def test_a_table_in_any_form_names_the_codes(form, tmp_path):
    frame = pl.DataFrame(TABLE[1:], TABLE[0], orient="row")
    table = {"rows": iter(TABLE), "dicts": frame.to_dicts(), "polars": frame}.get(form)
    if form == "pandas":
        table = pytest.importorskip("pandas").DataFrame(frame.to_dicts())
    elif form == "json":
        (table := tmp_path / "products.json").write_text(json.dumps(frame.to_dicts(), indent=2))
    elif table is None:
        getattr(frame, f"write_{form.replace('jsonl', 'ndjson')}")(table := tmp_path / f"p.{form}")
    assert names_in(mine(BASKETS, products=table, **EVERYTHING)) == {
        "1": "Green tea",
        "2": "Black tea",
        "3": "Jam (3)",
        "4": "JAM (4)",
        "a5": "Rye bread",
        "9": "9",
    }


def test_a_table_without_names_gets_them_from_its_categories_and_sizes():
    table = [
        ["product_id", "department", "brand", "product_category", "product_type", "package_size"],
        [1.0, "MEAT", "National", "BACON", "PREMIUM", "1 LB"],
        [2.0, "MEAT", "Private", "BACON", "SLICED BACON", None],
        [3.0, "MEAT", "Private", None, None, float("nan")],
    ]
    result = mine([["1", "2", "3"]], products=table, **EVERYTHING)
    assert names_in(result) == {"1": "BACON: PREMIUM 1 LB", "2": "SLICED BACON", "3": "3"}
    assert result.settings.categories.levels == ["product_type", "product_category", "department"]


def test_columns_can_be_named_and_a_wrong_one_is_refused():
    table = [["Nr", "Marke", "Text", "Gruppe"], ["1", "Acme", "Tee", "Warm"]]
    given = {"products": table, "product_name": ["marke", "Text"], "product_categories": "Gruppe"}
    assert names_in(mine([["1"]], **given, **EVERYTHING)) == {"1": "Acme Tee"}
    for wrong, message in [
        ({"products": table}, "columns are: Nr, Marke.*--product-name"),
        (given | {"product_name": "Name"}, "product_name 'Name' is not among"),
        (given | {"level": "Marke"}, r"categories \(Gruppe\); got 'Marke'"),
        ({"level": "Gruppe"}, "give products too"),
        ({"products": {"1": "Tee"}}, "a header followed by rows"),
        ({"products": table[:1]}, "a row for each product"),
    ]:
        with pytest.raises(UsageError, match=message):
            Miner(**wrong)


def test_events_carry_names_and_categories_and_the_table_adds_nothing_to_baskets():
    miner = Miner(products=TABLE, window=4, slide=4, **EVERYTHING)
    events = {e.items: e for e in miner.add(BASKETS) if e.topic == "itemsets"}
    assert counts_in(miner) == counts_in(mine(BASKETS, **EVERYTHING))
    assert events["1", "9"].names == {"1": "Green tea"}
    assert events["2", "a5"].categories == {
        "2": ("Category:tea", "Department:drinks"),
        "a5": ("Department:food",),
    }


def test_the_table_comes_before_the_sales_descriptions_whose_shared_names_show_codes():
    lines = {"receipt": [1, 1, 1], "sku": [1, 8, 9], "description": ["TEA GRN", "Bag", "Bag"]}
    named = names_in(mine(pl.DataFrame(lines), products=TABLE, **EVERYTHING))
    assert named == {"1": "Green tea", "8": "Bag (8)", "9": "Bag (9)"}


def test_excluding_a_category_of_the_table_leaves_its_products_out():
    result = mine(BASKETS, products=TABLE, exclude="department:food", **EVERYTHING)
    assert names_in(result).keys() == {"1", "2", "9"}


def test_a_level_is_mined_in_place_of_products_as_products_come_and_go():
    table = [["sku", "aisle"], *([f"p{n}", f"a{n // 3}"] for n in range(150))]
    given = {"products": table, "level": "Aisle", "window": 6, "slide": 1, "max_length": 2}
    miner, chance, seen, held = Miner(**given, **EVERYTHING), random.Random(0), [], {}
    for number in range(200):
        codes = {number + chance.randrange(8) for _ in range(3)}
        seen.append({f"aisle:a{n // 3}" if n < 150 else f"p{n}" for n in codes})
        for event in miner.add([[f"p{n}" for n in codes]]):
            if event.topic == "itemsets":
                held[frozenset(event.items)] = event.type != "itemset.left"
                assert event.names == {i: i[6:] for i in event.items if ":" in i}
        subsets = (s for basket in seen[-6:] for k in (1, 2) for s in combinations(basket, k))
        expected = Counter(map(frozenset, subsets))
        assert {items for items, is_in in held.items() if is_in} == expected.keys()
    assert counts_in(miner) == expected


def test_a_product_spelt_like_a_category_stays_apart_from_it():
    result = mine([["1"], ["Category:tea"]], products=TABLE, level="category", **EVERYTHING)
    assert names_in(result) == {"Category:tea": "tea", '"Category:tea"': '"Category:tea"'}


def test_an_edit_is_published_on_restart_for_the_patterns_that_it_touches():
    shop = Restarted(products=TABLE, window=4, slide=4, emit=["itemsets", "rules"], **EVERYTHING)
    first = shop.run(BASKETS)
    assert shop.run() == []
    edited = [["Sencha" if cell == "Green tea" else cell for cell in row] for row in TABLE]
    events = shop.run(products=edited)
    assert len(events) == sum("1" in event.names for event in first)
    assert {(e.type.split(".")[1], e.names["1"]) for e in events} == {("updated", "Sencha")}
    assert shop.run(products=edited) == []
    assert not any(event.names for event in shop.run(products=None))


def test_a_stored_window_can_be_mined_at_another_level():
    shop = Restarted(products=TABLE, window=4, slide=4, max_length=1, emit="itemsets", min_count=2)
    held = {}
    for baskets, level, expected in [
        (BASKETS, "category", {"Category:tea": 4, "Category:spreads": 3}),
        ([], "category", {"Category:tea": 4, "Category:spreads": 3}),
        ([], "department", {"Department:drinks": 4, "Department:food": 3}),
        ([], None, {"1": 3, "2": 2, "3": 2}),
    ]:
        held |= {
            e.items[0]: e.count * (e.type != "itemset.left") for e in shop.run(baskets, level=level)
        }
        assert {item: count for item, count in held.items() if count} == expected


@pytest.mark.parametrize("setting", ["products", "taxonomy"])
def test_a_large_table_is_stored_in_pages_and_only_when_it_changes(setting):
    chance = random.Random(0)
    table = [["sku", "aisle"], *([chance.randbytes(40).hex(), f"a{n % 9}"] for n in range(20_000))]
    shop = Restarted(window=1, min_count=1)
    shop.run([["tea"]], **{setting: table})
    assert sum(map(len, shop.entries.values())) > 800_000
    assert max(map(len, shop.entries.values())) < 300_000
    assert list(map(list, getattr(stored_settings(shop.entries.items()), setting))) == table
    shop.run([["tea"]], **{setting: table})
    assert sum(map(len, filter(None, shop.written.values()))) < 10_000
    shop.run([["tea"]])
    assert sum(map(len, shop.entries.values())) < 10_000


def test_category_codes_follow_item_numbers_that_are_given_out_again():
    catalogue = Catalogue(StreamSettings(products=TABLE))
    labels = catalogue.settings.categories.labels
    for code in ("1", "a5", "9"):
        (item,) = catalogue.encode(Batch.of([[code]])).values
        found = tuple(labels[c] for c in catalogue.category_codes()[item] if c >= 0)
        assert (item, found) == (0, catalogue.categories_of(code))
        catalogue.keep(np.zeros(1, bool))
    assert catalogue.descriptions == {}
