"""Wrong and missing dates change nothing for the other baskets, and real gaps are followed."""

import random

import pytest

from stream_fim import Basket, Miner
from stream_fim.baskets.batch import NO_TIME
from tests import oracle
from tests.streams import (
    MINUTE_MS,
    NOON_MS,
    FedStream,
    as_json,
    batch,
    run,
    run_with_crashes,
    shop,
    time_ms,
)

HOUR_MS, DAY_MS = 60 * MINUTE_MS, 1440 * MINUTE_MS
SETTINGS = {"window": "3d", "slide": "1h", "min_count": 2, "max_length": 2, "tolerance": 0}
SETTINGS["emit"] = "itemsets,windows"
DISTANCES = [3 * HOUR_MS, 20 * HOUR_MS, 2 * DAY_MS, 3 * DAY_MS - 1, 30 * DAY_MS, 4000 * DAY_MS]


def honest_times(rng, kind, size=300):
    times = [NOON_MS]
    while len(times) < size:
        step = rng.randrange(2 * HOUR_MS, 5 * HOUR_MS) if kind == "sparse" else 20 * MINUTE_MS
        if kind == "nights" and len(times) % 30 == 0:
            step = 14 * HOUR_MS
        if kind == "closed" and len(times) == size // 2:
            step = 7 * DAY_MS
        times.append(times[-1] + step)
    return times


def windows(events):
    """By the end of each window: how many baskets, and the itemsets."""
    model, found = oracle.Model(), {}
    for event in as_json(events):
        model.apply(event)
        if event["type"] == "window.closed":
            found[time_ms(event["end"])] = event["baskets"], model.itemsets
    return found


def rejections(events):
    return {event.position: event.reason for event in events if event.topic == "rejected"}


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("kind", ["steady", "nights", "closed", "sparse"])
def test_stray_and_blank_dates_change_nothing_for_the_other_baskets(kind, seed):
    rng = random.Random(f"{kind}{seed}")
    times = honest_times(rng, kind)
    honest = list(zip(shop(seed, len(times), products=5, longest=3), times, strict=True))
    records = list(honest)
    for place in sorted({0, len(times), 150, *rng.sample(range(20, 280, 20), 4)}, reverse=True):
        near = times[min(place, len(times) - 1)]
        # At the very end, a few hours ahead is no different from one more night.
        distances = DISTANCES[2:] if place == len(times) else DISTANCES
        wrong = [near + rng.choice([1, 1, -1]) * rng.choice(distances) for _ in range(5)]
        wrong = rng.choice([wrong, wrong[:1] * 5, [NO_TIME] * 5, [NO_TIME, *wrong]])
        records[place:place] = [(["stray"], time) for time in wrong[: rng.randint(1, 5)]]
    feed = batch(*zip(*records, strict=True))
    events = run(feed, **SETTINGS)
    assert run_with_crashes(feed, seed, **SETTINGS) == events
    assert all(records[position][0] == ["stray"] for position in rejections(events))

    clean, found = windows(run(batch(*zip(*honest, strict=True)), **SETTINGS)), windows(events)
    assert max(found) == max(clean) == times[-1] // HOUR_MS * HOUR_MS + HOUR_MS
    assert clean.keys() <= found.keys()
    for end, (_, itemsets) in found.items():
        inside = [items for items, time in honest if end - 3 * DAY_MS <= time < end]
        itemsets.pop(("stray",), None)
        assert itemsets == oracle.itemsets(inside, 2, 2)
        assert end not in clean or itemsets == clean[end][1]


def test_a_date_just_under_a_window_ahead_is_rejected_and_the_slides_go_on():
    baskets = [Basket(["tea"], time=NOON_MS + n * 10 * MINUTE_MS) for n in range(40 * 144)]
    miner = Miner(emit="windows")
    miner.add(baskets[: 30 * 144])
    events = miner.add([Basket(["oil"], time=NOON_MS + 57 * DAY_MS), *baskets[30 * 144 :]])
    assert rejections(events) == {30 * 144: "future"}
    assert [event.baskets for event in events[1:]] == 240 * [4032]


@pytest.mark.parametrize("error_ms", [5 * HOUR_MS, 2 * DAY_MS, 365 * DAY_MS, -365 * DAY_MS])
def test_one_till_with_a_wrong_clock_moves_nothing(error_ms):
    rng, times = random.Random(0), range(NOON_MS, NOON_MS + DAY_MS, MINUTE_MS)
    baskets = [
        Basket(["oil"], time=time + error_ms) if rng.random() < 0.2 else Basket(["tea"], time=time)
        for time in times
    ]
    miner = FedStream.of(**SETTINGS)
    found = windows(miner.add(baskets))
    for end in range(NOON_MS + HOUR_MS, NOON_MS + DAY_MS, HOUR_MS):
        assert found[end][1]["tea",] == sum(b.items == ["tea"] and b.time < end for b in baskets)
    assert miner.time_ms < NOON_MS + DAY_MS


@pytest.mark.parametrize("order", ["reversed", "shuffled"])
def test_a_feed_in_no_order_loses_no_basket_of_its_window(order):
    times = honest_times(random.Random(0), "nights")[::-1]
    if order == "shuffled":
        random.Random(0).shuffle(times)
    events = run(batch([["tea"]] * len(times), times), window="28d", emit="windows")
    assert (events[-1].baskets, rejections(events)) == (len(times), {})


def test_the_end_of_the_input_confirms_a_night_but_not_a_gap_unlike_any_before():
    times = honest_times(random.Random(0), "nights")
    for gap_ms, rejected in (14 * HOUR_MS, {}), (2 * DAY_MS, {300: "future"}):
        events = run(batch([["tea"]] * 301, [*times, times[-1] + gap_ms]), **SETTINGS)
        assert rejections(events) == rejected


def test_a_live_feed_is_never_delayed():
    miner = FedStream.of(**SETTINGS)
    for hours in 0, 1, 15, 200:
        now = NOON_MS + hours * HOUR_MS
        events = miner.add([Basket(["tea"], time=now - 1000)], now_ms=now)
        assert not hours or (miner.time_ms, events[-1].type) == (now - 1000, "window.closed")


@pytest.mark.parametrize("place", [0, 50])
def test_the_wall_clock_does_not_vouch_for_todays_date_in_history(place):
    now, times = NOON_MS + 400 * DAY_MS, honest_times(random.Random(0), "steady")
    times[place:place] = [now] * 3
    miner = Miner(**SETTINGS)
    events = [e for time in times for e in miner.add(batch([["tea"]], [time]), now_ms=now)]
    assert rejections(events) == dict.fromkeys(range(place, place + 3), "future")


@pytest.mark.parametrize("seed", range(4))
def test_blank_dates_at_the_start_do_not_make_the_default_window_a_count(seed):
    feed = batch([["tea"]] * 33, [NO_TIME] * 3 + honest_times(random.Random(0), "steady", 30))
    events = run(feed, emit="windows")
    assert run_with_crashes(feed, seed, emit="windows") == events
    assert rejections(events) == dict.fromkeys(range(3), "no_time")
    assert (events[-1].baskets, events[-1].end) == (30, "2026-03-01T22:00:00Z")


@pytest.mark.parametrize("kind", ["steady", "nights"])
def test_many_wrong_dates_that_sorting_gathers_at_the_end_are_not_followed(kind):
    rng = random.Random(kind)
    times = honest_times(rng, kind, size=900)
    strays = sorted(times[-1] + rng.randrange(2 * DAY_MS, 365 * DAY_MS) for _ in range(40))
    baskets = shop(0, len(times) + len(strays), products=5, longest=3)
    events = run(batch(baskets, times + strays), **SETTINGS)
    assert windows(events) == windows(run(batch(baskets[:900], times), **SETTINGS))
    assert list(rejections(events).values()) == ["future"] * 40


def test_a_feed_that_thins_out_for_good_is_followed():
    times = honest_times(None, "steady")
    times += [times[-1] + day * 2 * DAY_MS for day in range(1, 131)]
    events = run(batch([["tea"]] * len(times), times), **SETTINGS)
    assert not rejections(events)
    assert max(windows(events)) > times[-1]
