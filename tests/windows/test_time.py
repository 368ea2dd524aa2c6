"""Time windows of ten minutes that slide by one, unless a test says otherwise."""

import pytest

from stream_fim.baskets.batch import NO_TIME
from tests import oracle
from tests.streams import Disk, FedStream, as_json, batch, run, run_with_crashes, time_ms

SETTINGS = {"window": "10m", "slide": "1m", "min_count": 1, "tolerance": 0}


def at(clock):
    return time_ms(f"2026-03-01T{clock}Z" if len(clock) <= 8 else clock)


def feed(*records):
    """Each is a time and then items."""
    parts = [record.split() for record in records]
    return batch([part[1:] for part in parts], [at(part[0]) for part in parts])


def outcome(events):
    model = oracle.Model()
    for event in as_json(events):
        model.apply(event)
    return model, [(event.position, event.reason) for event in events if event.topic == "rejected"]


def test_a_late_basket_counts_while_its_block_is_in_the_window():
    records = feed("12:00 tea", "12:20 oil", "12:20 oil", "12:05 tea jam", "12:15 jam")
    model, rejected = outcome(run(records, **SETTINGS))
    assert (model.window["end"], model.window["baskets"]) == ("2026-03-01T12:21:00Z", 3)
    assert (model.itemsets, rejected) == ({("oil",): 2, ("jam",): 1}, [(3, "late")])


def test_blocks_are_half_open():
    events = run(feed("12:00:00 tea", "12:00:59 tea", "12:01:00 jam"), **SETTINGS, emit="windows")
    assert [(event.end[11:16], event.baskets) for event in events] == [("12:01", 2), ("12:02", 3)]


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("place", [0, 1, 2])
def test_one_wrong_date_is_rejected_as_future_wherever_it_stands(place, seed):
    records = ["12:00 tea jam", "12:01 tea jam", "12:02 egg"]
    records.insert(place, "2099-01-01T00:00Z oil")
    model, rejected = outcome(run_with_crashes(feed(*records), seed, **SETTINGS))
    assert model.itemsets["jam", "tea"] == 2
    assert [reason for _, reason in rejected] == ["future"]


def test_a_basket_ahead_of_the_wall_clock_does_not_move_time():
    miner = FedStream.of(**SETTINGS)
    events = miner.add(feed("12:00 tea", "12:06 oil", "12:05 jam"), now_ms=at("12:00"))
    assert outcome(events)[1] == [(1, "future")]
    assert miner.time_ms == at("12:05")


def test_an_ordinary_basket_does_not_confirm_a_jump():
    model, rejected = outcome(run(feed("12:00 a", "12:00 a", "12:11 b", "12:01 a"), **SETTINGS))
    assert (model.itemsets, rejected) == ({("a",): 3}, [(2, "future")])


def test_silence_on_a_live_feed_empties_the_window():
    miner = FedStream.of(**SETTINGS)
    events = miner.add(feed("12:00 tea jam"), now_ms=at("12:00"))
    events += [event for slide in miner.advance(at("12:15")) for event in slide]
    model, _ = outcome(events)
    assert (model.itemsets, model.rules, model.window["baskets"]) == ({}, {}, 0)
    left = sorted(event.topic for event in events if event.type.endswith(".left"))
    assert left == ["itemsets"] * 3 + ["related"] * 2 + ["rules"] * 2


def test_a_gap_makes_no_slides():
    events = run(
        feed("1970-01-01T00:00Z tea", "12:00 jam", "12:00 jam"), **SETTINGS, emit="windows"
    )
    assert [event.baskets for event in events] == [1, 0, 2]


def test_baskets_ahead_of_a_slow_source_wait_for_it():
    miner = FedStream.of(**SETTINGS)
    for records in feed("12:00 tea", "12:30 oil", "12:30 oil"), feed("12:25 jam"):
        assert [event for step in miner.hold(records) for event in step.events] == []
    model, _ = outcome([event for slide in miner.advance(at("12:31")) for event in slide])
    assert model.itemsets == {("oil",): 2, ("jam",): 1}


def test_a_basket_without_a_time_is_rejected_by_a_time_window():
    records = batch([["tea"], ["jam"]], [NO_TIME, at("12:00")])
    assert outcome(run(records, **SETTINGS))[1] == [(0, "no_time")]
    assert outcome(run([["tea"]], **SETTINGS))[1] == [(0, "no_time")]


def test_the_default_window_follows_the_first_basket():
    timed, plain = FedStream.of(), FedStream.of()
    timed.add(feed("12:00 tea"))
    plain.add([[], ["tea"]])
    assert [f"{m.shape.window}/{m.shape.slide}" for m in (timed, plain)] == ["28d/1h", "20000/500"]


def test_days_end_at_local_midnight_across_a_change_of_clocks():
    records = feed("2026-03-28T23:30Z a", "2026-03-29T22:59Z a", "2026-03-29T23:00Z a")
    events = run(records, window="7d", slide="1d", timezone="europe/london", emit="windows")
    ends = ["2026-03-29T00:00:00Z", "2026-03-29T23:00:00Z", "2026-03-30T23:00:00Z"]
    assert [(event.end, event.baskets) for event in events] == list(
        zip(ends, [1, 2, 3], strict=True)
    )


def test_more_baskets_for_the_block_that_the_end_of_input_closed_do_not_move_the_window():
    disk = Disk()
    for size in (1, 2, 3):
        miner = disk.miner(**SETTINGS)
        events = [*miner.resume(), *miner.add(feed("12:00 tea")), *miner.flush()]
        disk.save(miner)
        assert (events[-1].end, events[-1].baskets) == ("2026-03-01T12:01:00Z", size)
