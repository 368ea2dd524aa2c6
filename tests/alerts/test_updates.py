"""An alert stays true while it is open, and says when it ended."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from benchmarks.alert_feeds import alerts_of, holdings, raised
from stream_fim.baskets.batch import Batch
from stream_fim.cli.demo import _SETTINGS as DEMO
from stream_fim.events.types import Settled
from stream_fim.settings.values import DAY_MS, HOUR_MS
from stream_fim.simulation.assortment import product_table
from stream_fim.simulation.chain import Chain
from stream_fim.simulation.changes import Launch, StockOut, story
from tests.alerts.shops import START, Shop, told
from tests.streams import run_with_crashes, time_ms

CHAIN = Chain(baskets_a_day=6000, supermarket=True, changes=story(day=14))


@pytest.fixture(scope="module")
def demo():
    batch = CHAIN.days(0, 22)
    return batch, alerts_of(batch, **DEMO.given, products=product_table())


def avocados(events, scope="all"):
    return [event for event in events if (event.scope, event.items) == (scope, ("Avocados",))]


def test_the_demo_has_its_three_alerts_and_no_other_in_any_store(demo):
    planted = {("Double cream", "Strawberries"), ("Avocados",), ("Cinnamon bun",)}
    assert {event.items for event in raised(demo[1])} == planted
    assert [event.scope for event in raised(demo[1])].count("all") == 3


def test_every_figure_in_the_demo_is_what_the_simulator_sold(demo):
    batch, events = demo
    held, names = holdings(batch).tocsc(), np.array(batch.names)
    items = {item for event in events for item in event.items}
    sold = {item: held[:, names == item].sum(axis=1).A1 > 0 for item in items}
    scopes = {f"store={store}": batch.fields["store"] == store for store in CHAIN.stores}
    assert sum(event.type.endswith("updated") for event in events) > 30
    is_basket = np.diff(batch.offsets) > 0
    for event in events:
        rows = is_basket & (batch.times < time_ms(event.time))
        rows &= scopes.get(event.scope, True)
        sides = np.column_stack([sold[item][rows] for item in event.items])
        latest = sides[-event.now.baskets :]
        assert event.now.count == latest.all(axis=1).sum()
        assert event.began_baskets_ago == (batch.times[rows] >= time_ms(event.began)).sum()
        if len(event.items) == 2:
            assert [event.now.antecedent_count, event.now.consequent_count] == [*latest.sum(axis=0)]
        elif event.type == "item.shifted":
            earlier = sides[-event.now.baskets - event.before.baskets : -event.now.baskets]
            assert event.before.count == earlier.sum()


def test_the_stock_out_reads_as_stopped_while_it_lasts_and_ends_when_it_did(demo):
    start_ms, end_ms = (CHAIN.start_ms + day * DAY_MS for day in (15.5, 17.5))
    *updates, settled = avocados(demo[1])
    during = [event for event in updates if time_ms(event.time) <= end_ms]
    assert {(e.headline, e.trend[-1][1]) for e in during} == {("Sales of Avocados have stopped", 0)}
    assert time_ms(during[0].time) <= start_ms + 6 * HOUR_MS
    assert all(
        time_ms(b.time) - time_ms(a.time) <= DAY_MS for a, b in pairwise([*updates, settled])
    )
    assert settled.headline == "Sales of Avocados stopped, and are back to normal"
    assert abs(time_ms(settled.began) - start_ms) <= 3 * HOUR_MS
    assert abs(time_ms(settled.ended) - end_ms) <= 3 * HOUR_MS
    unchanged = replace(CHAIN, changes=()).days(15, 18)
    rows = (unchanged.times >= start_ms) & (unchanged.times < end_ms)
    names = np.array(unchanged.names)[unchanged.take(np.flatnonzero(rows)).codes]
    assert settled.impact.baskets == pytest.approx(-(names == "Avocados").sum(), rel=0.2)


def test_a_product_that_comes_back_after_half_the_window_has_reverted():
    chain = Chain(baskets_a_day=1500, changes=(StockOut(item="Whole milk", day=15, days=8),))
    (settled,) = [e for e in alerts_of(chain.days(0, 28), window="14d") if isinstance(e, Settled)]
    assert settled.outcome == "reverted"
    assert abs(time_ms(settled.ended) - chain.start_ms - 23 * DAY_MS) <= 8 * HOUR_MS


def test_a_day_on_which_the_shop_is_shut_does_not_stop_a_product():
    chain = Chain(baskets_a_day=1500, changes=(Launch(item="Bun", partner="Eggs", day=8),))
    batch = Batch.concat([chain.days(0, 10), chain.days(12, 14)])
    events = alerts_of(batch, window="7d")
    assert any(
        chain.start_ms + 11 * DAY_MS <= time_ms(e.time) <= chain.start_ms + 12 * DAY_MS
        for e in events
    )
    assert {e.headline for e in events if e.type != "item.settled"} == {"Sales of Bun have started"}


def test_a_surge_that_only_fades_is_not_back_to_normal_until_it_is():
    shop = Shop()
    shop["p15"] |= shop.during(2000) & shop.some(0.4) | shop.during(7000) & shop.some(0.04)
    events = shop.alerts(recent=None)
    assert told(events) == [("item.shifted", "p15", "up"), ("item.settled", "p15", "reverted")]
    assert events[-1].seq * 500 > START + 7000
    assert events[-2].ratio == pytest.approx(2, rel=0.5)
    assert events[-1].impact.baskets == pytest.approx(2000 * 0.4 + 5800 * 0.04, rel=0.15)


def test_a_new_slow_seller_is_not_back_to_normal_after_a_lull():
    shop = Shop()
    shop["bun"] = shop.during() & shop.some(0.008) & ~shop.during(1500, start=23_000)
    assert [outcome for *_, outcome in told(shop.alerts(recent=None))] == ["up", "new_normal"]


def test_a_slow_drift_is_found_unless_recent_names_a_short_stretch():
    shop = Shop(size=26_000)
    shop["p19"] |= shop.some(np.clip((np.arange(shop.size) - START) / 8000, 0, 1) * 0.025)
    assert told(shop.alerts(recent=None)) == [("item.shifted", "p19", "up")]
    assert shop.alerts(recent=500) == []


def test_neither_batching_nor_crashes_change_an_event_of_any_store():
    changes = (*story(day=3), StockOut(item="Whole milk", day=3.2, days=0.6))
    batch = Chain(stores=("a", "b"), baskets_a_day=1200, rhythm=0, changes=changes).days(0, 8)
    settings = {"window": "4d", "slide": "3h", "scope": "store"}
    events = [
        e for e in run_with_crashes(batch, 0, emit="alerts", **settings) if e.topic == "alerts"
    ]
    assert {event.type for event in events} >= {"item.shifted", "item.updated", "item.settled"}
    assert events == alerts_of(batch, **settings)
