import numpy as np
import pytest

from stream_fim import Miner
from stream_fim.errors import UsageError
from stream_fim.events.types import PeriodCounts, decoder, encoder
from tests.alerts.shops import SETTINGS, START, Shop, shifts, told
from tests.streams import MINUTE_MS, NOON_MS, Disk, FedStream, as_json, run, time_ms


def eventful():
    shop = Shop()
    shop["oil"] |= shop.during(6000) & shop["jam"] & shop.some(0.7)
    shop["egg"] &= ~shop.during(4000, start=20_000) & ~shop.during(start=29_000)
    shop["bun"] = shop.during(start=21_000) & shop.some(0.1)
    return shop


def test_an_alert_holds_both_periods_counts_and_when_it_began():
    shop = eventful()
    event = next(event for event in shop.alerts() if event.type == "lift.shifted")
    end = event.seq * 500
    left, right = shop[event.antecedent[0]], shop[event.consequent[0]]
    periods = {"before": slice(end - 16_000, end - 2000), "now": slice(end - 2000, end)}
    for name, period in periods.items():
        counts, both = getattr(event, name), (left & right)[period]
        assert (counts.count, counts.baskets) == (both.sum(), len(both))
        assert counts.antecedent_count == left[period].sum()
        assert counts.consequent_count == right[period].sum()
        lift = both.mean() / left[period].mean() / right[period].mean()
        assert getattr(event, f"lift_{name}") == pytest.approx(lift)
    assert event.ratio == pytest.approx(event.lift_now / event.lift_before)
    assert 1 < event.ratio_interval[0] < event.ratio < event.ratio_interval[1]
    assert (event.moved, event.began, end - event.began_baskets_ago) == ("joint", None, START)
    assert [end for end, _ in event.trend] == list(range(-14_000, 1, 2000))
    assert event.trend[-1][1] == pytest.approx(event.lift_now)


def test_an_alert_in_a_time_window_gives_times_and_product_names():
    shop = Shop()
    shop["egg"] &= ~shop.during()
    times = NOON_MS + np.arange(shop.size) * MINUTE_MS // 500
    descriptions = list(map({"egg": "Six eggs"}.get, shop.batch().names))
    batch = shop.batch(times=times, descriptions=descriptions)
    event = run(batch, window="32m", slide="1m", recent="4m", emit=["alerts"])[0]
    assert time_ms(event.began) == times[START]
    assert event.trend[-1] == (time_ms(event.time), pytest.approx(event.support_now))
    assert event.names == {"egg": "Six eggs"}


def test_every_settled_event_names_its_shift_and_all_are_strict_json():
    events = eventful().alerts()
    raised = {event.id: event for event in events if event.type.endswith("shifted")}
    settled = [event for event in events if event.type.endswith("settled")]
    assert {event.outcome for event in settled} == {"reverted", "new_normal"}
    for event in settled:
        assert told([raised[event.shift_id]])[0][1] == told([event])[0][1]
        assert raised[event.shift_id].before == event.before
    assert len(as_json(events)) == len(events)
    assert [decoder.decode(encoder.encode(event)) for event in events] == events


@pytest.mark.parametrize(
    ("start", "alerts"), [(1000, []), (2000, [("item.shifted", "egg", "down")])]
)
def test_nothing_is_said_until_the_baseline_is_as_large_as_the_recent_stretch(start, alerts):
    shop = Shop(size=start + 2500)
    shop["egg"] &= ~shop.during(start=start)
    assert shifts(shop.alerts()) == alerts


def test_a_restart_after_every_slide_changes_no_event():
    batch, disk, events = eventful().batch(), Disk(), []
    for start in range(0, len(batch), 500):
        miner = disk.miner(**SETTINGS)
        events += miner.add(batch.slice(start, start + 500))
        disk.save(miner)
    assert len(events) >= 7
    assert events == Miner(**SETTINGS).add(batch)


def test_a_snapshot_holds_the_open_alerts():
    miner = FedStream.of(**SETTINGS)
    events = miner.add(eventful().batch().slice(0, 23_000))
    latest = {event.shift_id: event for event in events if event.type.endswith("updated")}
    kept = [event for event in events if event.type.endswith("shifted")] + list(latest.values())
    held = [event for event in miner.snapshot() if event.topic == "alerts"]
    assert len(kept) > len(latest) > 0
    assert {event.id: event for event in held} == {event.id: event for event in kept}


def test_alerts_settle_and_leave_nothing_stored_when_the_window_empties():
    shop, disk = Shop(size=20_000), Disk()
    shop["egg"] &= ~shop.during()
    miner = disk.miner(window="32m", slide="1m", recent="4m", emit=["alerts"])
    events = miner.add(shop.batch(times=NOON_MS + np.arange(shop.size) * MINUTE_MS // 500))
    disk.save(miner)
    assert any(b"alert/" in key for key in disk)
    events += [event for slide in miner.advance(NOON_MS + 999 * MINUTE_MS) for event in slide]
    disk.save(miner)
    assert [kind for kind, *_ in told(events)] == ["item.shifted", "item.settled"]
    assert not any(b"alert/" in key or b"episode/" in key for key in disk)


def test_a_stored_alert_of_the_first_release_with_two_items_on_a_side_is_followed():
    shop, disk = eventful(), Disk()
    miner = disk.miner(**SETTINGS)
    events = miner.add(shop.batch().slice(0, 20_000))
    alert = next(event for event in events if event.type == "lift.shifted")
    alert.antecedent += ("tea",)
    disk.save(miner)
    events = disk.miner(**SETTINGS).add(shop.batch().slice(20_000, 24_000))
    update = next(event for event in events if getattr(event, "shift_id", "") == alert.id)
    now = slice(update.seq * 500 - 2000, update.seq * 500)
    left, right = shop[alert.antecedent[0]][now] & shop["tea"][now], shop[alert.consequent[0]][now]
    assert update.now == PeriodCounts((left & right).sum(), left.sum(), right.sum(), 2000)


def test_alerts_that_are_not_emitted_are_not_raised():
    miner = Miner(**SETTINGS | {"emit": ["windows"]})
    assert {event.type for event in miner.add(eventful().batch())} == {"window.closed"}


@pytest.mark.parametrize("given", [{"alert_fdr": 0}, {"alert_fdr": 5}, {"min_shift": "-1"}])
def test_a_bad_setting_is_refused_by_name(given):
    with pytest.raises(UsageError, match=next(iter(given))):
        Miner(**given)


@pytest.mark.parametrize("recent", [None, 1001])
def test_a_window_of_a_prime_number_of_tiny_blocks_has_exact_counts(recent):
    shop = Shop(size=9000)
    shop["egg"] &= ~shop.during(start=7700)
    event = shop.alerts(window=7 * 1031, slide=7, recent=recent, min_count=500)[0]
    held, now = shop["egg"][: event.seq * 7][-7 * 1031 :], event.now.baskets
    assert (event.before.baskets + now, recent or now) == (len(held), now)
    assert (event.before.count, event.now.count) == (held[:-now].sum(), held[-now:].sum())


def test_with_many_blocks_to_a_stretch_restarts_change_no_look():
    shop, disk, events = Shop(size=9000), Disk(), []
    shop["egg"] &= ~shop.during(1500, start=5000)
    settings, batch = SETTINGS | {"window": 8000, "slide": 50, "recent": 1000}, shop.batch()
    for start in range(0, len(batch), 350):
        miner = disk.miner(**settings)
        events += miner.add(batch.slice(start, start + 350))
        disk.save(miner)
    assert [kind for kind, *_ in told(events)] == ["item.shifted", "item.settled"]
    assert events == Miner(**settings).add(batch)
