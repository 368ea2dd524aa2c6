import numpy as np
import pytest

from tests.alerts.shops import Shop, shifts, told


def test_a_steady_shop_raises_nothing():
    assert Shop().alerts() == []


def test_a_stock_out_is_one_alert_and_the_restocking_is_not_another():
    shop = Shop()
    shop["jam"] &= ~shop.during(5000)
    assert told(shop.alerts()) == [
        ("item.shifted", "jam", "down"),
        ("item.settled", "jam", "reverted"),
    ]


def test_a_second_stock_out_is_not_hidden_by_the_first():
    shop = Shop()
    shop["jam"] &= ~shop.during(4000) & ~shop.during(3000, start=28_000)
    assert shifts(shop.alerts()) == [("item.shifted", "jam", "down")] * 2


def incidents(events):
    return len({event.incident for event in events})


def test_a_stock_out_that_takes_a_companion_with_it_is_one_incident():
    shop = Shop()
    shop["scone"] &= ~(shop.during() & shop["jam"])
    shop["jam"] &= ~shop.during()
    events = shop.alerts()
    assert [items for _, items, _ in shifts(events)[:2]] == ["jam", "scone"]
    assert incidents(events) == 1


def test_two_stock_outs_are_two_alerts_even_if_the_products_sell_together():
    shop = Shop()
    shop["jam"] &= ~shop.during()
    shop["tea"] &= ~shop.during()
    assert sorted(item for _, item, _ in shifts(shop.alerts())) == ["jam", "tea"]


def test_a_surge_that_dilutes_a_products_lifts_is_one_alert_about_the_product():
    shop = Shop()
    shop["jam"] |= shop.during() & shop.some(0.3)
    assert told(shop.alerts()) == [
        ("item.shifted", "jam", "up"),
        ("item.settled", "jam", "new_normal"),
    ]


def test_a_new_product_is_one_alert():
    shop = Shop()
    shop["bun"] = shop.during() & shop["tea"] & shop.some(0.5)
    assert shifts(shop.alerts()) == [("item.shifted", "bun", "up")]


def test_a_promotion_is_one_incident_with_the_new_partner_and_no_mirror_or_echo():
    shop = Shop()
    shop["oil"] |= shop.during(6000) & (shop["jam"] & shop.some(0.8) | shop.some(0.1))
    events = shop.alerts()
    assert sorted(told(events)) == [
        ("item.settled", "oil", "reverted"),
        ("item.shifted", "oil", "up"),
        ("lift.settled", "jam oil", "reverted"),
        ("lift.shifted", "jam oil", "up"),
    ]
    assert incidents(events) == 1


def test_a_bundle_of_three_is_one_incident():
    shop = Shop()
    bundle = shop.during() & shop.some(0.05)
    for item in ("oil", "egg", "p10"):
        shop[item] |= bundle
    assert incidents(shop.alerts()) == 1


def test_larger_baskets_for_some_shoppers_are_no_new_pairings():
    shop = Shop()
    large = shop.during() & shop.some(0.1)
    for held in shop.values():
        held |= large & shop.some(6 * held.mean())
    assert [event for event in shop.alerts() if event.type == "lift.shifted"] == []


@pytest.mark.parametrize(
    ("mute", "left"), [("EGG", ["jam tea"]), ("tea", ["egg"]), ("tea -> jam", ["egg"])]
)
def test_a_muted_product_or_rule_raises_no_alert(mute, left):
    shop = Shop(size=24_000)
    shop["egg"] &= ~shop.during()
    shop.shuffle("tea", among=shop.during())
    assert {items for _, items, _ in shifts(shop.alerts(mute=mute))} - {"scone tea"} == {*left}


def test_a_collapse_is_reported_though_no_rule_is_confident():
    shop = Shop()
    shop.shuffle("scone", among=shop.during())
    assert told(shop.alerts(min_confidence=1)) == [
        ("lift.shifted", "jam scone", "down"),
        ("lift.settled", "jam scone", "new_normal"),
    ]


def test_a_promoted_product_that_runs_out_gets_an_alert_of_its_own():
    shop = Shop()
    shop["oil"] |= shop.during() & shop["jam"] & shop.some(0.7)
    shop["oil"] &= ~shop.during(start=22_000)
    assert shifts(shop.alerts())[-1] == ("item.shifted", "oil", "down")


def with_one_item_baskets(shop, chances):
    alone, chosen = (
        shop.during(6000) & shop.some(0.4),
        shop.random.choice(list(shop), shop.size, p=chances),
    )
    for item, held in shop.items():
        held[alone] = chosen[alone] == item
    return shop


def test_a_surge_of_one_item_baskets_is_no_shift():
    shop = Shop()
    sales = np.sum(list(shop.values()), axis=1)
    assert with_one_item_baskets(shop, sales / sales.sum()).alerts() == []


def test_a_rush_for_one_product_alone_is_one_alert_and_moves_nothing_else():
    shop = Shop()
    events = with_one_item_baskets(shop, [item == "p19" for item in shop]).alerts()
    assert shifts(events) == [("item.shifted", "p19", "up")]


@pytest.mark.parametrize(("min_shift", "alerts"), [("25%", 1), (1, 0)])
def test_a_clear_change_below_the_least_shift_is_no_alert(min_shift, alerts):
    shop = Shop()
    shop["tea"] |= shop.during() & shop.some(0.12)
    assert len(shifts(shop.alerts(min_shift=min_shift))) == alerts


@pytest.mark.parametrize("stock_out", [False, True])
def test_a_product_that_always_swings_needs_more_than_a_swing(stock_out):
    shop = Shop(size=60_000)
    shop["oil"] = shop.some(np.repeat(shop.random.uniform(0.08, 0.24, 60), 1000))
    shop["oil"] &= ~(stock_out & shop.during(start=55_000))
    events = shop.alerts(window=28_000, recent=1000)
    late = [event for event in events if event.seq * 500 > 28_000]
    assert shifts(late) == [("item.shifted", "oil", "down")] * stock_out


def test_categories_do_not_repeat_what_their_products_say(tmp_path):
    taxonomy = tmp_path / "taxonomy.csv"
    taxonomy.write_text(
        "product,aisle\njam,spreads\np19,spreads\noil,cooking\np18,cooking\negg,dairy\n"
    )
    shop = Shop()
    shop["oil"] |= shop.during() & shop["jam"] & shop.some(0.7)
    shop["egg"] &= ~shop.during()
    assert sorted(shifts(shop.alerts(taxonomy=taxonomy))) == [
        ("item.shifted", "egg", "down"),
        ("item.shifted", "oil", "up"),
        ("lift.shifted", "jam oil", "up"),
    ]


def test_small_products_that_happen_to_rise_together_are_no_wave():
    shop = Shop(size=22_000)
    for number in range(14):
        shop[f"offer {number}"] = shop.some(np.where(shop.during(), 0.012, 0.001))
    events = shop.alerts()
    assert incidents(events) == len(shifts(events)) > 10
