"""`Miner.save` and `Miner.load`."""

import random
from datetime import timedelta

import pytest

from stream_fim import Basket, Miner, StreamFimError, UsageError
from stream_fim.state.rocksdb import Store
from tests.alerts.test_events import SETTINGS as ALERTING
from tests.alerts.test_events import eventful
from tests.streaming.test_guard import ctrl_c, in_mid_slide
from tests.streams import examples, ragged_times, shop

SMALL = {"window": 100, "slide": 20, "min_count": 3}
EVERYTHING = ["itemsets", "rules", "alerts", "windows", "sequences"]
CASES = [
    SMALL | {"negative": True, "max_patterns": 40},
    {"min_count": 3, "exclude": {"p1": 0}.keys()},
    {"window": "10m", "slide": "1m", "min_count": 2, "scope": "store"},
    {"window": "10m", "slide": "1m", "min_count": 2, "emit": EVERYTHING}
    | {"max_gap": timedelta(minutes=3)},
    SMALL | {"taxonomy": [["item", "aisle"], ["p0", "a"], ["p2", "a"]], "bins": "age=width:3"},
]


@pytest.mark.parametrize("settings", CASES)
@pytest.mark.parametrize("seed", range(examples(2)))
def test_a_loaded_miner_gives_the_same_later_events(settings, seed, tmp_path):
    rng, size = random.Random(seed), 300
    baskets = [
        {"items": items, "time": time, "id": rng.randrange(5 * size), "age": rng.randrange(90)}
        | {"store": rng.choice("ab"), "customer": rng.randrange(9)}
        for items, time in zip(shop(seed, size, 8, 0.02), ragged_times(seed, size, 10), strict=True)
    ]
    unbroken, miner, start = Miner(**settings), Miner(**settings), 0
    while start < size:
        if start == 0 or rng.random() < 0.6:
            miner.save(tmp_path)
            miner = Miner.load(tmp_path) if start == 0 or rng.random() < 0.7 else miner
        some = baskets[start : (start := start + rng.choice([3, 40, 70]))]
        assert miner.add(some) == unbroken.add(some)
    assert miner.flush() == unbroken.flush()
    assert miner.rules().height and miner.rules().equals(unbroken.rules())


def test_open_alerts_are_listed_and_saved(tmp_path):
    feed, miner = eventful().batch(), Miner(**ALERTING)
    columns = miner.alerts().schema
    raised = miner.add(feed.slice(0, 23_000))
    miner.save(tmp_path)
    loaded = Miner.load(tmp_path)
    latest = {getattr(event, "shift_id", event.id): event.id for event in raised}
    assert raised and loaded.alerts()["id"].to_list() == list(latest.values())
    assert loaded.alerts().schema == columns
    rest = feed.slice(23_000, len(feed))
    assert loaded.add(rest) == miner.add(rest) != []


@pytest.mark.parametrize("name", ["notes.txt", "LOG", "CURRENT"])
def test_a_folder_with_other_files_is_left_alone(tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(UsageError, match="holds other files"):
        Miner().save(tmp_path)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(name, "mine")]


def test_a_workers_folder_is_neither_replaced_nor_loaded(tmp_path):
    with Store(tmp_path) as store:
        store.write({b"shard/0/m/state": b"theirs"})
    for use in Miner().save, Miner.load:
        with pytest.raises(UsageError, match="worker"):
            use(tmp_path)
    with Store(tmp_path) as store:
        assert list(store.entries()) == [(b"shard/0/m/state", b"theirs")]


def test_a_failed_save_keeps_the_earlier_copy_and_can_be_repeated(tmp_path, monkeypatch):
    miner = Miner(**SMALL)
    miner.add(shop(1, 100))
    miner.save(tmp_path)
    earlier = miner.itemsets()
    miner.add(shop(2, 100))
    with monkeypatch.context() as patch, pytest.raises(StreamFimError, match="stays as it was"):
        patch.setattr("stream_fim.state.rocksdb.WriteOptions", type("Refused", (), {}))
        miner.save(tmp_path)
    assert Miner.load(tmp_path).itemsets().equals(earlier)
    miner.save(tmp_path)
    assert Miner.load(tmp_path).itemsets().equals(miner.itemsets())


def test_a_damaged_or_missing_folder_is_refused(tmp_path):
    with pytest.raises(UsageError, match="holds no stored window"):
        Miner.load(tmp_path)
    miner = Miner(**SMALL)
    miner.add(shop(1, 100))
    miner.save(tmp_path)
    with Store(tmp_path) as store:
        store.write({next(key for key, _ in store.entries() if b"part/" in key): None})
    with pytest.raises(StreamFimError, match="is damaged"):
        Miner.load(tmp_path)


def test_saving_after_ctrl_c_includes_the_baskets_that_were_left(tmp_path, monkeypatch):
    miner, unbroken, baskets = Miner(**SMALL), Miner(**SMALL), list(map(Basket, shop(1, 100)))
    in_mid_slide(monkeypatch, ctrl_c)
    with pytest.raises(KeyboardInterrupt):
        miner.add(baskets)
    miner.save(tmp_path)
    assert miner.add([]) == unbroken.add(baskets)
    assert Miner.load(tmp_path).itemsets().equals(unbroken.itemsets())
