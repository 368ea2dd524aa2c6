import time

from tests.kafka import rig
from tests.kafka.feeds import NOON, at

FLAGS = ("--window", "10m", "--slide", "1m", "--min-count", 1, "--tolerance", 0)


def reasons(verifier):
    return [event["reason"] for event in verifier.events["rejected"]]


def test_time_waits_for_an_unread_partition_and_not_for_an_unwritten_one(kafka, start, verify):
    rig.create_input(kafka, 3)
    rig.send(kafka, [at(0, "tea"), at(30, "oil"), at(30, "oil"), at(31, "egg")], partition=0)
    with rig.transaction(kafka) as till:
        # Until it commits, this record can be seen to exist and cannot be read.
        rig.send_with(till, kafka, [at(25, "jam")], partition=1)
        worker = start(*FLAGS)
        verifier = verify(worker)
        rig.until(lambda: worker.metric("stream_fim_records_total") == 4)
        time.sleep(4)  # longer than an idle partition is waited for
        verifier.wait(lambda: True)
        assert not verifier.events["windows"]

    assert verifier.window(end=rig.iso(NOON + 31 * 60)).itemsets == {("oil",): 2, ("jam",): 1}
    assert not reasons(verifier)


def test_wrong_dates_move_nothing_also_across_a_restart(kafka, start, verify):
    rig.create_input(kafka, 1)
    year_2099, year_2021 = at(88 * 525_600, "oil"), at(10 * 525_600, "gin")
    rig.send(kafka, [at(0, "tea"), year_2099, b"?", b"?", at(1, "tea"), year_2021])
    worker = start(*FLAGS, *rig.SOON_MISSED)
    verifier = verify(worker)
    verifier.wait(lambda: len(reasons(verifier)) == 3)
    worker.kill()

    rig.send(kafka, [at(2, "tea"), at(3, "tea")])
    verifier.workers = [start(*FLAGS)]
    assert verifier.window(end=rig.iso(NOON + 3 * 60)).itemsets == {("tea",): 3}
    verifier.wait(lambda: len(reasons(verifier)) == 4)
    assert sorted(reasons(verifier)) == ["future", "future", "malformed", "malformed"]
    assert "gin" in verifier.events["rejected"][-1]["original"]


def test_silence_empties_the_window_of_a_live_feed(kafka, start, verify):
    worker = start("--window", "3s", "--slide", "1s", "--min-count", 1).ready()
    verifier = verify(worker)
    rig.send(kafka, [["tea", "jam"]])

    assert not verifier.window(baskets=0).itemsets
    assert [e["type"] for e in verifier.events["rules"]] == 2 * ["rule.entered"] + 2 * ["rule.left"]
    assert not verifier.compacted


def test_a_fast_partition_waits_for_a_slow_one_rather_than_fill_memory(kafka, start, verify):
    rig.create_input(kafka, 2)
    with rig.transaction(kafka) as till:
        rig.send_with(till, kafka, [at(0, "jam")], partition=1)
        # Over the 100,000 that it may be ahead, and four fetches of 35,000 that may be under way.
        backlog = [at(n // 15_000, "tea") for n in range(300_001)]
        rig.send_quickly(kafka, backlog)
        worker = start(*FLAGS)
        rig.until(lambda: worker.metric("stream_fim_records_total") >= 100_000)
        time.sleep(3)  # longer than reading the rest would take
        assert worker.metric("stream_fim_lag_offsets", stage="collect", partition="0") > 0

    assert verify(worker).window(end=rig.iso(NOON + 20 * 60)).itemsets == {("tea",): 150_000}
