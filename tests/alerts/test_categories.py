from dataclasses import replace

import numpy as np
import pytest

from stream_fim import Miner
from tests.alerts.shops import SETTINGS, START, Shop, shifts, told

TABLE = [
    ["product", "name", "category", "department"],
    *([f"p{n}", f"Juice {n}", "juice", "drinks"] for n in range(10, 15)),
    *([f"p{n}", f"Soda {n}", "soda", "drinks"] for n in range(15, 20)),
    ["oil", "Olive oil", "oils", "pantry"],
    ["egg", "Eggs", "eggs", "pantry"],
]


def with_a_rise_of(numbers, size=26_000):
    shop = Shop(size=size)
    shop.update({f"steady {number}": shop.some(0.06) for number in range(60)})
    for number in numbers:
        shop[f"p{number}"] |= shop.during(4000) & shop.some(0.05)
    return shop


@pytest.mark.parametrize(
    ("numbers", "item"),
    [(range(10, 15), "category:juice"), (range(10, 20), "department:drinks"), ([12], "p12")],
)
def test_a_change_is_one_alert_about_the_narrowest_thing_that_it_is_true_of(numbers, item):
    events = with_a_rise_of(numbers, 30_000).alerts(products=TABLE, recent=None)
    assert told(events) == [("item.shifted", item, "up"), ("item.settled", item, "reverted")]


def test_a_categorys_alert_counts_each_basket_once_and_names_the_products_behind_it():
    shop = with_a_rise_of(range(10, 15))
    event = shop.alerts(products=TABLE)[0]
    held = np.any([shop[f"p{number}"] for number in range(10, 15)], axis=0)[: event.seq * 500]
    assert (event.now.count, event.before.count) == (held[-2000:].sum(), held[-16_000:-2000].sum())
    assert sorted(event.products) == [f"p{number}" for number in range(10, 15)]
    assert event.categories == {"category:juice": ("department:drinks",)}
    assert event.headline.startswith("Sales of juice (category) are")
    assert f"led by {event.names[event.products[0]]} and" in event.headline


def test_an_impact_has_an_amount_where_lines_have_one():
    shop = with_a_rise_of(range(10, 15))
    shop["egg"] &= ~shop.during()
    batch = shop.batch()
    priced = replace(batch, amounts=np.where(np.array(batch.names) == "egg", 3.0, 0.5)[batch.codes])
    latest = {event.item: event for event in Miner(**SETTINGS, products=TABLE).add(priced)}
    egg, juice = latest["egg"].impact, latest["category:juice"].impact
    assert egg.baskets == pytest.approx(-0.15 * (500 * latest["egg"].seq - START), rel=0.1)
    assert egg.amount == pytest.approx(3 * egg.baskets, abs=1.5)
    assert 0.5 < juice.amount / juice.baskets < 0.6  # A few baskets have two juices.


def test_a_stock_out_is_not_hidden_by_its_categorys_rise():
    shop = with_a_rise_of(range(10, 15))
    shop["p10"] &= ~shop.during(start=20_000)
    assert [item for _, item, _ in shifts(shop.alerts(products=TABLE))] == ["category:juice", "p10"]


def test_a_muted_category_silences_its_products_and_its_rules():
    shop = with_a_rise_of([12])
    shop["egg"] &= ~shop.during()
    events = shop.alerts(products=TABLE, mute="department:drinks", emit="alerts,rules")
    assert shifts(e for e in events if e.topic == "alerts") == [("item.shifted", "egg", "down")]
    ruled = {item for e in events if e.topic == "rules" for item in e.antecedent + e.consequent}
    assert "p1" in ruled and "p12" not in ruled


def test_alerts_are_about_what_is_mined():
    shop = with_a_rise_of(range(10, 15))
    shop["egg"] &= ~shop.during()
    events = shop.alerts(products=TABLE, level="category", exclude="egg")
    assert shifts(events) == [("item.shifted", "category:juice", "up")]
