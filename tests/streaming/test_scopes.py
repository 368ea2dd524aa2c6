"""A scope whose window has emptied is freed, and can come back."""

from collections import defaultdict

import pytest

from stream_fim import Basket, Miner
from stream_fim.baskets.scopes import split_by_scope
from stream_fim.input.messages.objects import batch_of
from tests import oracle
from tests.streams import MINUTE_MS, NOON_MS, Disk, FedStream, as_json, run, run_with_crashes, shop

DAY_MS = 1440 * MINUTE_MS
SETTINGS = {"window": "2h", "slide": "1h", "scope": "store", "max_scopes": 1, "min_count": 2}


def days(count, stores):
    """One store is open each day, for three hours."""
    baskets = [
        Basket(
            items, time=NOON_MS + n // 18 * DAY_MS + n % 18 * 10 * MINUTE_MS, store=n // 18 % stores
        )
        for n, items in enumerate(shop(0, 18 * count, products=4))
    ]
    return batch_of(baskets, Miner(**SETTINGS).settings)


def test_a_new_store_each_day_is_never_refused_and_leaves_nothing_behind():
    disk, feed, sizes = Disk(), days(30, stores=30), []
    miner = disk.miner(**SETTINGS)
    for day in range(30):
        miner.add(feed.slice(18 * day, 18 * day + 18))
        disk.save(miner)
        assert miner.scopes.keys() == {"all", f"store={day}"}
        stored = {key.partition(b"\0")[0] for key in disk if b"\0" in key}
        assert stored == {b"m/all", b"m/store=%d" % day}
        sizes.append(len([key for key in disk if not key.startswith(b"m/all")]))
    assert max(sizes) <= 2 * min(sizes)
    assert miner.account.counted == len(feed)


@pytest.mark.parametrize("seed", range(4))
def test_a_store_that_comes_back_repeats_no_id_and_keeps_its_order(seed):
    events = run(feed := days(9, stores=2), **SETTINGS)
    assert run_with_crashes(feed, seed, **SETTINGS) == events
    assert len({event.id for event in events}) == len(events)
    models = defaultdict(oracle.Model)
    for event in as_json(events):
        model = models[event["scope"]]
        assert event["seq"] > (model.window["seq"] if model.window else 0)
        assert event["type"] != "basket.rejected"
        model.apply(event)
    assert (models["store=1"].window["baskets"], models["store=1"].itemsets) == (0, {})


def test_slides_at_many_ends_of_input_do_not_make_a_returning_store_repeat_an_id():
    miner, events = Miner(**SETTINGS | {"max_scopes": 2}), []
    for hours, store, repeats in (0, "a", 12), (4, "b", 1), (5, "a", 12):
        for _ in range(repeats):
            basket = Basket(["tea"], time=NOON_MS + hours * 60 * MINUTE_MS, store=store)
            events += miner.add([basket] * 11) + miner.flush()
    seqs = [e.seq for e in events if (e.scope, e.type) == ("store=a", "window.closed")]
    assert len(seqs) > 24
    assert seqs == sorted(set(seqs))


def test_baskets_far_ahead_of_stream_time_give_the_same_events():
    """As in a shard, which gets a fast partition's baskets long before their time."""
    feed, disk = days(9, stores=2), Disk()
    shard = disk.miner(**SETTINGS)
    for scope, records in split_by_scope(feed, "store").items():
        assert not any(step.events for step in shard.hold(records, scope))
    disk.save(shard)
    shard = disk.miner(**SETTINGS)
    events = [
        e for time in feed.times[[0, -1]] for slide in shard.advance(int(time)) for e in slide
    ]
    expected = [event for event in Miner(**SETTINGS).add(feed) if event.scope != "all"]
    assert {event.id: event for event in events} == {event.id: event for event in expected}


def test_its_alerts_settle_and_its_sequences_leave_before_it_is_freed():
    baskets = [
        Basket([*items, *["new"] * (n > 1100)], time=NOON_MS + n * 1500, store="a", customer=n % 50)
        for n, items in enumerate(shop(0, 1240, products=8, longest=3))
    ]
    emit = "itemsets,alerts,sequences,windows"
    miner = FedStream.of(window="20m", slide="1m", min_count=8, scope="store", emit=emit)
    events = miner.add(baskets)
    assert miner.scopes["store=a"].alerts.open_alerts()
    events += [event for slide in miner.advance(NOON_MS + DAY_MS) for event in slide]
    own = [event for event in events if event.scope == "store=a"]
    types = [event.type for event in own]
    assert {e.id for e in own if e.type.endswith(".shifted")} == {
        e.shift_id for e in own if e.type.endswith(".settled")
    }
    assert types.count("sequence.entered") == types.count("sequence.left") > 0
    assert (own[-1].baskets, list(miner.scopes)) == (0, ["all"])
