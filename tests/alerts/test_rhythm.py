from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from benchmarks.alert_quality import raised, simulated
from stream_fim import Miner
from stream_fim.baskets.batch import Batch
from stream_fim.settings.values import DAY_MS, HOUR_MS
from stream_fim.simulation.chain import Chain
from stream_fim.simulation.changes import Launch, StockOut, story
from tests.alerts.shops import Shop, shifts
from tests.streams import Disk, run, time_ms

MARCH_23_MS = 1_774_224_000_000  # A Monday. London's clocks go forward on the Sunday after.


@pytest.mark.parametrize(
    "settings", [{"window": "7d"}, {"window": "14d", "slide": "15m", "recent": "3h"}]
)
def test_mornings_and_weekends_are_no_news_once_the_window_holds_one(settings):
    chain = Chain(rhythm=2)
    events = raised(simulated(chain, 22, **settings))
    assert [e for e in events if time_ms(e.time) > chain.start_ms + 7 * DAY_MS] == []


def test_a_stock_out_of_a_weekend_product_is_found_at_the_weekend():
    chain = Chain(rhythm=2, changes=(StockOut(item="Charcoal", day=19),))
    events = [e for e in simulated(chain, 21, window="14d") if e.seq > 7 * 24]
    assert shifts(events) == [("item.shifted", "Charcoal", "down")]


def test_a_stock_out_stands_out_from_a_first_weekend():
    chain = Chain(changes=(StockOut(item="Cat food", day=5),))
    said = shifts(simulated(chain, 8, window="14d"))
    assert ("item.shifted", "Cat food", "down") in said
    assert len(said) <= 3


@pytest.mark.parametrize("crowd", [2000, 30_000])
def test_more_or_fewer_shoppers_with_the_same_habits_are_no_shift(crowd):
    chain, miner = Chain(), Miner(window="14d", emit=["alerts"])
    miner.add(chain.days(0, 15))
    lunch = replace(chain, baskets_a_day=crowd)
    hours = [(lunch if 11 <= hour % 24 < 15 else chain).hour(hour) for hour in range(360, 456)]
    assert shifts([event for hour in hours for event in miner.add(hour)]) == []


@pytest.mark.parametrize(("zone", "quiet"), [("Europe/London", True), ("UTC", False)])
def test_the_rhythm_follows_the_local_clock(zone, quiet):
    shop = Shop(size=9 * 24 * 300)
    times = MARCH_23_MS + np.arange(shop.size) * HOUR_MS // 300
    summer = times >= MARCH_23_MS + 6 * DAY_MS + HOUR_MS
    shop["oil"] |= (times // HOUR_MS + summer) % 24 == 8
    events = run(shop.batch(times=times), window="4d", recent="1h", timezone=zone, emit=["alerts"])
    assert all(item != "oil" for _, item, _ in shifts([e for e in events if e.seq > 48])) == quiet


def test_the_demos_story_is_three_alerts():
    events = simulated(
        Chain(changes=story(day=14)), 20, window="14d", slide="2h", min_support=0.002
    )
    assert shifts([event for event in events if event.seq > 7 * 12]) == [
        ("lift.shifted", "Double cream Strawberries", "up"),
        ("item.shifted", "Avocados", "down"),
        ("item.shifted", "Cinnamon bun", "up"),
    ]


def test_a_new_product_is_found_before_it_is_frequent_in_the_window_and_across_restarts():
    chain = Chain(baskets_a_day=4000, changes=(Launch(item="Bun", partner="Croissant", day=15),))
    settings, disk, events = {"window": "14d", "min_support": 0.01, "emit": ["alerts"]}, Disk(), []
    for first, stop in pairwise([0, 360, 367, 370, 372, 384]):
        miner = disk.miner(**settings)
        events += miner.add(Batch.concat([chain.hour(hour) for hour in range(first, stop)]))
        disk.save(miner)
    assert shifts(events)[-1] == ("item.shifted", "Bun", "up")
    assert ["Bun"] not in miner.itemsets()["items"].to_list()
    assert events == Miner(**settings).add(chain.days(0, 16))


def test_attributes_of_time_raise_nothing():
    chain, settings = Chain(baskets_a_day=3000), {"window": "7d", "attributes": ["hour", "weekday"]}
    assert [event for event in simulated(chain, 10, **settings) if event.seq > 7 * 24] == []
