"""Checkpoints in RocksDB."""

import subprocess
import sys

import msgspec
import pytest

from stream_fim import Basket, UsageError
from stream_fim.checkpointing.journal import Journal
from stream_fim.checkpointing.seal import SEAL_KEY
from stream_fim.errors import DamagedState
from stream_fim.settings.stream import StreamSettings
from stream_fim.state.rocksdb import Store
from tests import oracle
from tests.streams import MINUTE_MS, NOON_MS, Disk, FedStream, as_json, run, shop

SETTINGS = {"window": 100, "slide": 10, "min_count": 3, "tolerance": 0}


def run_on(folder, baskets, **settings):
    with Store(folder) as store:
        miner = FedStream.restore(StreamSettings(**SETTINGS | settings), store.entries())
        events = [event for slide in miner.resume() for event in slide] + miner.add(baskets)
        store.write(miner.checkpoint())
    return events


def test_a_restart_in_the_middle_of_a_block_changes_no_event(tmp_path):
    baskets = [[*basket, "0042", "42"] for basket in shop(1, 300)]
    events = run_on(tmp_path, baskets[:155]) + run_on(tmp_path, baskets[155:])
    assert events == run(baskets, **SETTINGS)


@pytest.mark.parametrize(
    "change",
    [{"min_count": 5}, {"min_count": 2, "max_length": 4}, {"exclude": ["p0"]}, {"window": 50}],
)
def test_changed_settings_publish_only_the_differences(tmp_path, change):
    baskets, model, given = shop(2, 200), oracle.Model(), SETTINGS | change
    before, after = run_on(tmp_path, baskets), run_on(tmp_path, [], **change)
    for event in as_json(before + after):
        model.apply(event)  # It refuses an `entered` for what it already holds.
    window = [set(b) - set(given.get("exclude", ())) for b in baskets[-given["window"] :]]
    itemsets = oracle.itemsets(window, given["min_count"], given.get("max_length", 3))
    assert (model.itemsets, model.rules) == (itemsets, oracle.rules(itemsets, len(window)))
    assert run_on(tmp_path, [], **change) == []


@pytest.mark.parametrize(
    "change",
    [
        {"slide": 20},
        {"window": 200},
        {"window": "1d", "slide": "1h"},
        {"case_sensitive": True},
        {"scope": "store"},
        {"attributes": "channel"},
    ],
)
def test_a_setting_that_the_state_cannot_serve_is_refused_and_the_state_stays(tmp_path, change):
    baskets = shop(3, 200)
    events = run_on(tmp_path, baskets[:100])
    with pytest.raises(UsageError, match=f"cannot serve {next(iter(change))}"):
        run_on(tmp_path, [], **change)
    assert events + run_on(tmp_path, baskets[100:]) == run(baskets, **SETTINGS)


def test_a_newer_format_is_refused(tmp_path):
    with Store(tmp_path) as store:
        store.write({b"m/state": msgspec.msgpack.encode({"format": 99})})
    with pytest.raises(UsageError, match=r"format 99.*upgrade"):
        run_on(tmp_path, [])


def test_a_second_process_on_one_folder_is_refused(tmp_path):
    code = "import sys, pathlib, stream_fim.state.rocksdb as r; r.Store(pathlib.Path(sys.argv[1]))"
    with Store(tmp_path):
        second = subprocess.run(
            [sys.executable, "-c", code, tmp_path], capture_output=True, text=True
        )
    assert "another process is using the state" in second.stderr


def test_a_folder_of_other_files_is_left_alone(tmp_path):
    (tmp_path / "sales.csv").touch()
    with pytest.raises(UsageError, match="holds other files"):
        Store(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["sales.csv"]


def test_the_state_stays_flat_while_the_catalogue_turns_over():
    disk, sizes = Disk(), []
    miner = disk.miner(window=1280, slide=20, min_count=4)
    baskets = shop(4, 1280 * 12, products=200, drift=0.3)
    for start in range(0, len(baskets), 20):
        miner.add(baskets[start : start + 20])
        disk.save(miner)
        sizes.append((sum(map(len, disk.values())), miner.scopes["all"].catalogue.size))
    for column in zip(*sizes, strict=True):
        assert max(column[-128:]) < 1.3 * max(column[128:256])


def test_a_scope_that_is_cleared_and_returns_leaves_none_of_its_old_entries():
    journal = Journal(kept=True)
    gone, other = journal.within(b"a\0"), journal.within(b"ab\0")
    for view, key in [(gone, "part/1"), (gone, "part/2"), (other, "part/1")]:
        view.put(key, 1)
    journal.drain()
    gone.put("part/3", 1)
    gone.clear()
    gone.put("part/1", 2)
    gone.delete("part/1")
    changes = journal.drain()
    del changes[SEAL_KEY]
    assert changes == {b"m/a\0part/1": None, b"m/a\0part/2": None}


@pytest.mark.parametrize("reads", [False, True])
def test_a_large_window_knows_its_receipts_after_a_restart(as_if_large, monkeypatch, reads):
    monkeypatch.setattr("stream_fim.windows.window._RESTORED_AT_ONCE", 16)
    monkeypatch.setattr("stream_fim.baskets.receipt_index._SMALL", 16)
    sales = [Basket(["tea", f"p{n % 7}"], id=n, time=NOON_MS + 1000 * n) for n in range(1, 301)]
    disk, settings = Disk(), {"window": "10m", "slide": "1m", "min_count": 1, "reads": reads}
    miner = disk.miner(**settings)
    miner.add(sales)
    disk.save(miner)
    miner = disk.miner(**settings)
    miner.add([*sales, Basket(["tea", "jam"], id=301, time=NOON_MS + 301_000)])
    assert (miner.account.counted, miner.account.tallied) == (1, {"duplicate": 300})


def test_a_correction_reads_its_block_back_and_refuses_one_that_has_changed():
    disk, settings = Disk(), {"window": "10m", "slide": "1m", "min_count": 1}
    miner = disk.miner(reads=True, **settings)
    miner.add(
        [Basket(["tea"] + ["jam"] * n, id=n, time=NOON_MS + n * MINUTE_MS) for n in (1, 2, 3)]
    )
    disk.save(miner)
    miner.add([Basket(["tea", "bun"], id=1, time=NOON_MS + MINUTE_MS)])
    miner.flush()
    counts = {tuple(row["items"]): row["count"] for row in miner.itemsets().to_dicts()}
    assert (counts["tea",], counts["jam",], counts["bun",]) == (3, 2, 1)
    disk.save(miner)
    disk.update({key: value + b"?" for key, value in disk.items() if b"part/" in key})
    miner.add([Basket(["tea", "bun"], id=2, time=NOON_MS + 2 * MINUTE_MS)])
    with pytest.raises(DamagedState, match="an entry of baskets is missing, stale, cut or changed"):
        miner.flush()
