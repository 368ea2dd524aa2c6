import re

import pandas as pd
import polars as pl
import pytest
from mlxtend.frequent_patterns import association_rules, fpgrowth

import stream_fim
from stream_fim import UsageError, mine
from stream_fim.oneshot.api import thresholds
from tests import oracle
from tests.oneshot.results import itemsets
from tests.streams import shop

BASKETS = shop(seed=5, size=400, products=12)
ONE_HOT = pd.DataFrame([dict.fromkeys(basket, 1) for basket in BASKETS]).notna()


def test_baskets_frames_and_files_give_one_result(tmp_path):
    lines = pl.DataFrame({"Bon": range(len(BASKETS)), "PLU": BASKETS}).explode("PLU")
    path = tmp_path / "sales.csv"
    path.write_text("".join(f"{','.join(basket)}\n" for basket in BASKETS))
    expected = oracle.itemsets(BASKETS, 8)
    for data in (BASKETS, map(set, BASKETS), ONE_HOT, path, str(path), stream_fim.read(path)):
        assert itemsets(mine(data, min_support="2%")) == expected
    assert itemsets(mine(lines, min_count=8, basket_column="Bon", item_column="PLU")) == expected


def test_the_pandas_forms_are_mlxtends():
    def indexed(frame, *keys):
        labels = [" -> ".join(map(str, map(sorted, row))) for row in frame[list(keys)].to_numpy()]
        return frame.set_axis(labels).sort_index()

    result = mine(ONE_HOT, min_support=0.0301, min_confidence=0.3001)
    frequent = fpgrowth(ONE_HOT, min_support=0.0301, use_colnames=True)
    rules = indexed(association_rules(frequent, min_threshold=0.3001), "antecedents", "consequents")
    for ours in (
        result.pandas_rules(),
        association_rules(result.pandas_itemsets(), min_threshold=0.3001),
    ):
        pd.testing.assert_frame_equal(indexed(ours, "antecedents", "consequents"), rules)
    pd.testing.assert_frame_equal(
        indexed(result.pandas_itemsets(), "itemsets"), indexed(frequent, "itemsets")
    )


def test_a_large_frame_is_whole_and_in_order():
    baskets = [[f"p{number:02}" for number in range(16)], [f"q{number}" for number in range(9)]] * 2
    baskets.append(["p03", "p01"])
    frame = mine(baskets, min_count=2).itemsets()
    assert frame["count"].is_sorted(descending=True)
    found = {tuple(items): count for items, count in frame.select("items", "count").rows()}
    assert found == oracle.itemsets(baskets, 2)


def test_a_redelivery_counts_once_however_far_behind_it_comes():
    receipts = [{"id": n, "items": ["tea", f"p{n % 3}"]} for n in range(9)]
    batches = receipts + [["oil"]] * 300_000 + receipts[:5] + [{"id": 0, "items": ["jam"]}]
    for size in (1000, 10**6):
        result = mine(batches, min_count=1, partition_size=size * 100)
        assert (result.baskets, result.account.tallied["duplicate"]) == (300_010, 5)
        assert result.account.counted == result.baskets
        assert itemsets(result)["tea",] == 9


def test_excluded_items_leave_their_baskets_in_the_total():
    result = mine([["tea", "bag"], ["Bag"]], exclude="bag")
    assert result.itemsets().rows() == [(["tea"], 1, 0.5)]


def test_constraints_apply_to_closed_itemsets_found_directly():
    shown = itemsets(mine(BASKETS, kind="closed", min_count=8, require="p3", min_length=3))
    closed = itemsets(mine(BASKETS, kind="closed", min_count=8))
    assert shown == {items: n for items, n in closed.items() if "p3" in items and len(items) > 2}
    assert shown


def test_each_row_of_the_threshold_table_is_what_mining_gives():
    *fitting, last = thresholds(BASKETS, max_patterns=300).rows(named=True)
    for row in fitting:
        frequent = oracle.itemsets(BASKETS, row["min_count"])
        rules = len(oracle.rules(frequent, len(BASKETS)))
        assert row["min_count"] == mine(BASKETS, min_support=row["min_support"]).min_count
        assert (row["itemsets"], row["rules"]) == (len(frequent), rules if rules <= 300 else None)
    assert len(fitting) > 5 and fitting[0]["itemsets"] > 0
    assert last["itemsets"] is None and len(oracle.itemsets(BASKETS, last["min_count"])) > 300


def test_the_threshold_table_of_baskets_that_do_not_fit_is_an_estimate():
    baskets = shop(seed=5, size=8000, products=12)
    support, _, size, _, exact = thresholds(baskets, partition_size=10_000).row(-2)
    assert not exact
    assert size == pytest.approx(mine(baskets, min_support=support).count_itemsets(), rel=0.2)


@pytest.mark.parametrize("subject", ["itemsets", "rules"])
def test_a_refusal_suggests_settings_that_fit(subject):
    def size(**settings):
        given = {"min_count": 2, "max_patterns": {"itemsets": 100, "rules": 400}[subject]}
        return len(getattr(mine(BASKETS, **given | settings), subject)())

    with pytest.raises(UsageError, match=f"there are over .* {subject}") as refusal:
        size()
    ways = re.findall(
        rf"(min_support|max_length) (\S+) \([^)]*?(\d+) {subject}\)", str(refusal.value)
    )
    assert len(ways) == 2
    for name, value, promised in ways:
        assert size(**{name: value}) == int(promised)


@pytest.mark.parametrize(
    ("data", "settings", "message"),
    [
        (BASKETS, {"algorithm": "magic"}, "algorithm takes auto, fp-growth"),
        (BASKETS, {"min_support": 5}, "min_support must be from 0 to 1"),
        (BASKETS, {"partition_size": 0}, "partition_size must be a whole number"),
        ({"items": ["tea"]}, {}, "expected a list of baskets"),
        ("nowhere.csv", {}, "there is no file or folder"),
    ],
)
def test_a_mistake_is_named(data, settings, message):
    with pytest.raises(UsageError, match=message):
        mine(data, **settings)
