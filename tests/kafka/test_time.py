import json
import random
import time
from contextlib import closing
from datetime import datetime

from kafka import KafkaProducer

from tests import oracle
from tests.kafka import rig
from tests.kafka.feeds import NOON, at

FLAGS = ("--window", "10m", "--slide", "1m", "--min-count", 1, "--tolerance", 0)


def reasons(verifier):
    return [event["reason"] for event in verifier.events["rejected"]]


def test_time_waits_for_an_unread_partition_and_not_for_an_unwritten_one(kafka, start, verify):
    rig.create_input(kafka, 4)
    rig.send(kafka, 11 * [at(30, "oil")] + [at(31, "egg")], partition=0)
    with rig.transaction(kafka) as till:
        # Until it commits, this record can be seen to exist and cannot be read.
        rig.send_with(till, kafka, [at(25, "jam")], partition=1)
        worker = start(*FLAGS)
        verifier = verify(worker)
        rig.until(lambda: worker.metric("stream_fim_records_total") == 12)
        # A lone basket is sent on only when its partition has been silent for long enough to be
        # idle. By then the one with the open transaction has been silent for longer.
        rig.send(kafka, [at(31, "egg")], partition=2)
        rig.until(lambda: worker.metric("stream_fim_records_total") == 13)

    assert verifier.window(end=rig.iso(NOON + 31 * 60)).itemsets == {("oil",): 11, ("jam",): 1}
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


def test_live_baskets_wait_for_a_larger_batch_but_not_past_their_blocks_end(kafka, start, verify):
    rig.create_input(kafka, 2)
    waits = ("collector._GATHER_S", "collector.PATIENCE_MS", "shard._GATHER_S")
    flags = ("--window", "1h", "--slide", "2s", "--scope", "store", "--shards", 1)
    worker = start(*flags, scaled={f"worker.{name}": 10**9 for name in waits}).ready()
    verifier, times = verify(worker), []
    with closing(KafkaProducer(**kafka.client_options())) as till:

        def sell():
            times.append(time.time_ns() // 10**6)
            sale = {"time": times[-1], "store": "s1", "items": ["tea"]}
            rig.send_with(till, kafka, [sale], partition=len(times) % 2)

        rig.until(lambda: sell() or worker.metric("stream_fim_gathering", stage="collect"))
        gathered = len(times)
        counts = lambda: (verifier.models["store=s1"].window or {}).get("baskets", 0)  # noqa: E731
        verifier.wait(lambda: sell() or counts() >= gathered)
    end_ms = 1000 * datetime.fromisoformat(verifier.models["store=s1"].window["end"]).timestamp()
    assert counts() == sum(time_ms < end_ms for time_ms in times)


def test_a_fast_partition_waits_for_a_slow_one_rather_than_fill_memory(kafka, start, verify):
    rig.create_input(kafka, 3)
    with rig.transaction(kafka) as till:
        rig.send_with(till, kafka, [at(0, "jam")], partition=1)
        # Over the 100,000 that it may be ahead, and four fetches of 35,000 that may be under way.
        backlog = [at(n // 15_000, "tea") for n in range(300_001)]
        rig.send_quickly(kafka, backlog)
        worker = start(*FLAGS)
        rig.until(lambda: worker.metric("stream_fim_records_total") >= 100_000)
        # By the time that as many empty receipts are read, it would have read the rest.
        rig.send_quickly(kafka, 300_000 * [{"id": 20 * "0", "items": []}], partition=2)
        rig.until(lambda: worker.metric("stream_fim_records_total", outcome="empty") == 300_000)
        assert worker.metric("stream_fim_records_total", outcome="counted") < len(backlog)

    assert verify(worker).window(end=rig.iso(NOON + 20 * 60)).itemsets == {("tea",): 150_000}


def test_produce_and_a_worker_give_what_replay_gives(kafka, start, verify, tmp_path):
    """A new store each day, with blank dates and with wrong ones behind and ahead."""
    rng, lines = random.Random(0), []
    for number in range(1200):
        day, minute = divmod(number, 60)
        date = rig.iso(NOON + day * 86_400 + minute * 300)
        if number % 100 == 0:
            date = ""
        elif number % 300 == 1:
            date = rig.iso(NOON + rng.choice([30, 900]) * 86_400)
        lines += [f"{number},{date},s{day % 7},{item}\n" for item in rng.sample("abcde", 2)]
    path = tmp_path / "sales.csv"
    path.write_text("".join(["receipt,time,store,item\n", *lines]))
    flags = ("--window", "2h", "--slide", "1h", "--min-count", 2, "--tolerance", 0)
    flags += ("--scope", "store", "--max-scopes", 1)
    replayed = list(map(json.loads, rig.replay(path, *flags).splitlines()))
    # A worker leaves the last block of history open.
    last = rig.iso(NOON + 19 * 86_400 + 4 * 3600)
    closed = [e for e in replayed if e["type"] == "window.closed" and e["end"] <= last]
    assert max(event["time"] or "" for event in replayed) == rig.iso(NOON + 19 * 86_400 + 5 * 3600)

    assert rig.run("produce", kafka, path, "--partitions", 3).returncode == 0
    worker = start(*flags, "--shards", 2)
    verifier = verify(worker)
    verifier.wait(lambda: len(verifier.events["windows"]) >= len(closed))
    assert {e["id"]: e for e in verifier.events["windows"]} == {e["id"]: e for e in closed}
    model = oracle.Model()
    for event in replayed:
        if event["scope"] == "all" and (event["time"] or "") <= last:
            model.apply(event)
    assert (verifier.models["all"].itemsets, verifier.models["all"].rules) == (
        model.itemsets,
        model.rules,
    )
    assert reasons(verifier) == 12 * ["no_time"]
    rig.until(lambda: worker.metric("stream_fim_scopes") == 2)


def test_messages_without_times_do_not_move_a_feed_of_history(kafka, start, verify):
    rig.create_input(kafka, 1)
    history = [at(minute // 10, "tea") for minute in range(60)]
    blanks = 30 * [["oil"]]
    rig.send(kafka, blanks + history[:30] + blanks + history[30:] + blanks)
    verifier = verify(start(*FLAGS))
    assert verifier.window(end=rig.iso(NOON + 5 * 60)).itemsets == {("tea",): 50}
    verifier.wait(lambda: reasons(verifier) == 90 * ["no_time"])
