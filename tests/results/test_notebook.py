"""Frames, reprs and charts, as a notebook shows them."""

from datetime import UTC, datetime
from typing import get_args

import pytest

from stream_fim import Basket, Miner, UsageError, mine, to_frame
from stream_fim.events.types import AnyEvent
from stream_fim.results.event_frames import event_frame
from tests.streams import NOON_MS, shop
from tests.web.events import lift_shift

MARKUP = '<img src=x onerror="alert(1)">'


def both(baskets, **settings):
    miner = Miner(window=len(baskets), slide=len(baskets), max_length=0, **settings)
    miner.add(baskets)
    return miner, mine(baskets, **settings)


def test_a_miner_and_mine_give_the_same_answers():
    miner, result = both(shop(1, 300, products=10), min_count=8)
    for query in "itemsets", "rules", "pandas_itemsets", "pandas_rules":
        ours, theirs = getattr(miner, query)(), getattr(result, query)()
        assert len(ours) and ours.equals(theirs)
    offers = result.recommend(["p3", "p4"], limit=5)
    assert offers[0].rule and offers == miner.recommend(["p3", "p4"], limit=5)
    with pytest.raises(UsageError, match="no scope"):
        result.rules("store=1")


def test_advance_returns_the_events_of_the_slides_it_closes():
    miner = Miner(window="2h", slide="1h", min_count=1, scope="store", emit="itemsets")
    miner.add([Basket(["tea"], time=NOON_MS, store="a")])
    events = miner.advance(NOON_MS + 3_600_000)
    assert [(e.type, e.scope) for e in events] == [("itemset.entered", s) for s in miner.scopes]
    assert miner.scopes == ["all", "store=a"]


def test_events_of_several_kinds_keep_their_order_and_fields_in_a_frame():
    miner = Miner(window="2h", slide="1h", min_count=1, bins="age=30")
    sale = {"items": [{"sku": "1", "name": "Tea"}, "jam"], "time": NOON_MS + 1, "age": 20}
    events = [lift_shift("tea"), *miner.add([sale, {"items": 3}]), *miner.flush(), lift_shift("x")]
    frame = to_frame(events)
    assert frame.select("type", "id").rows() == [(event.type, event.id) for event in events]
    assert "kulczynski" not in frame.columns
    alert, closed = frame.row(0, named=True), frame.row(-2, named=True)
    assert alert["now"]["count"] == events[0].now.count
    assert alert["trend"] == list(map(list, events[0].trend))
    assert closed["end"] == datetime(2026, 3, 1, 13, tzinfo=UTC)
    assert closed["bins"] == [{"key": "age", "value": [30]}]
    assert [{"key": "1", "value": "Tea"}] in frame["names"].to_list()


def test_every_kind_of_event_has_columns_and_no_events_make_an_empty_frame():
    assert {"lift_now", "sequence", "reason"} <= set(event_frame([], get_args(AnyEvent)).columns)
    assert to_frame([]).columns == ["type", "id", "scope", "seq", "time"]
    assert to_frame(mine([["tea"]]).events())["items"].to_list() == [["tea"]]


def test_a_miner_says_what_it_holds():
    assert repr(Miner()) == "<Miner: no baskets yet>"
    assert repr(both([["tea", "jam"]], min_count=1)[0]) == (
        "<Miner: window 1, slide 1; 1 basket, 3 itemsets, 2 rules, 0 open alerts>"
    )


def test_tables_and_charts_keep_names_as_text():
    for front in both([[MARKUP, "jam"]] * 2, min_count=1):
        assert "<td>&lt;img src=x onerror=&quot;" in front._repr_html_()
        assert "<img" not in front._repr_html_()
        framed = front.charts()._repr_html_()
        assert framed.count("<") == 2 and 'sandbox="allow-scripts allow-downloads"' in framed


def test_an_empty_or_oversized_result_can_still_be_shown():
    assert "no baskets yet" in Miner()._repr_html_()
    assert Miner().charts().html
    assert "over 20 rules" in mine([list("abcd")], max_patterns=20)._repr_html_()
