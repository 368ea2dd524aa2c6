"""A `Miner` under Ctrl-C, errors and threads."""

import pickle
import random
import signal
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations, count

import pytest

from stream_fim import Miner, StreamFimError, UsageError
from stream_fim.mining.engine import Engine
from stream_fim.streaming.guard import Guard

SETTINGS = {"window": 400, "slide": 20, "min_count": 4, "max_length": 2}


def shopping(size, seed=0):
    rng = random.Random(seed)
    return [rng.sample("abcdefghijklmnop", rng.randint(1, 5)) for _ in range(size)]


def counts_of(miner):
    return {tuple(items): n for items, n in miner.itemsets().select("items", "count").rows()}


def brute_force(baskets):
    found = Counter(c for b in baskets for n in (1, 2) for c in combinations(sorted(b), n))
    return {items: n for items, n in found.items() if n >= SETTINGS["min_count"]}


def in_mid_slide(monkeypatch, action):
    settle = Engine.settle

    def settling(*arguments):
        monkeypatch.setattr(Engine, "settle", settle)
        action()
        return settle(*arguments)

    monkeypatch.setattr(Engine, "settle", settling)


def ctrl_c():
    signal.raise_signal(signal.SIGINT)


def add_with_ctrl_c(miner, baskets, at_call):
    """Ctrl-C comes as that call of a function begins, counting from the first step."""
    calls = None

    def profile(frame, *_):
        nonlocal calls
        calls = calls or (count() if frame.f_code.co_name == "steps" else None)
        if calls and next(calls) == at_call:
            ctrl_c()

    sys.setprofile(profile)
    try:
        with pytest.raises(KeyboardInterrupt):
            miner.add(baskets)
    finally:
        sys.setprofile(None)


@pytest.mark.usefixtures("as_if_large")
def test_ctrl_c_at_any_point_finishes_the_slide_and_loses_nothing():
    baskets, rng = shopping(41 * 100), random.Random(1)
    expected = Miner(**SETTINGS).add(baskets)
    miner, events = Miner(**SETTINGS), []
    for start in range(0, 40 * 100, 100):
        add_with_ctrl_c(miner, baskets[start : start + 100], at_call=rng.randrange(1500))
        taken = miner.account.counted
        assert start < taken <= start + 100
        assert counts_of(miner) == brute_force(baskets[:taken][-400:])
        events += miner.add([])
    assert events + miner.add(baskets[-100:]) == expected
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_a_handler_that_does_not_raise_runs_between_slides(monkeypatch):
    miner, baskets, seen = Miner(**SETTINGS), shopping(100), []
    in_mid_slide(monkeypatch, ctrl_c)
    before = signal.signal(signal.SIGINT, lambda *_: seen.append(counts_of(miner)))
    try:
        assert miner.add(baskets) == Miner(**SETTINGS).add(baskets)
    finally:
        signal.signal(signal.SIGINT, before)
    assert seen == [brute_force(baskets[:20])]


def out_of_memory():
    raise MemoryError


@pytest.mark.parametrize(
    ("action", "error"),
    [(out_of_memory, MemoryError), (lambda: (ctrl_c(), ctrl_c()), KeyboardInterrupt)],
)
def test_a_slide_that_breaks_off_ends_all_use_of_the_miner(monkeypatch, action, error):
    miner = Miner(**SETTINGS)
    miner.add(shopping(100))
    miner.recommend(["a"])
    in_mid_slide(monkeypatch, action)
    with pytest.raises(error):
        miner.add(shopping(100))
    uses = miner.itemsets, miner.rules, miner.flush
    for use in (*uses, lambda: miner.add([["a"]]), lambda: miner.recommend(["a"])):
        with pytest.raises(StreamFimError, match=r"cannot be used.*Make a new one"):
            use()


def test_refused_input_and_a_failing_source_leave_the_miner_usable():
    miner, baskets = Miner(**SETTINGS), shopping(100)
    for misuse in (
        lambda: miner.add("tea"),
        lambda: miner.rules("store=9"),
        lambda: miner.recommend(["a"], limit=-1),
    ):
        with pytest.raises(UsageError):
            misuse()
    with pytest.raises(ZeroDivisionError):
        miner.add([1 / n] for n in (1, 0))
    miner.add(baskets)
    assert counts_of(miner) == brute_force(baskets)


@pytest.mark.usefixtures("as_if_large")
def test_threads_take_turns():
    miner = Miner(**SETTINGS | {"window": 4000})
    parts = [shopping(50, seed) for seed in range(80)]

    def use(baskets):
        events = miner.add(baskets)
        miner.rules(), miner.recommend(["a"])
        return [event.seq for event in events if event.type == "window.closed"]

    with ThreadPoolExecutor(4) as threads:
        slides = [seq for some in threads.map(use, parts) for seq in some]
    assert sorted(slides) == list(range(1, 201))
    assert counts_of(miner) == brute_force([basket for part in parts for basket in part])


def test_a_pickled_miner_carries_on():
    miner, baskets = Miner(**SETTINGS), shopping(200)
    miner.add(baskets[:110])
    assert pickle.loads(pickle.dumps(miner)).add(baskets[110:]) == miner.add(baskets[110:])


def test_a_sigterm_handler_runs_only_when_the_object_is_whole():
    steps = []
    former = signal.signal(signal.SIGTERM, lambda *_: steps.append("handled"))
    try:
        with Guard().turn():
            signal.raise_signal(signal.SIGTERM)
            steps.append("finished")
    finally:
        signal.signal(signal.SIGTERM, former)
    assert steps == ["finished", "handled"]
