"""State that is not whole is refused before a kernel sees it."""

import json
import subprocess
import sys

import msgspec
import numpy as np
import pytest

from stream_fim.checkpointing import seal
from stream_fim.errors import DamagedState
from stream_fim.state.rocksdb import Store
from tests.state.test_formats import BASKETS, SETTINGS, STORED, stored_in
from tests.streams import Disk, shop

encode, decode = msgspec.msgpack.encode, msgspec.msgpack.decode


def refusal(entries):
    with pytest.raises(DamagedState) as refused:
        Disk(entries).miner(**SETTINGS)
    return str(refused.value)


def without(entries, key):
    return {other: value for other, value in entries.items() if other != key}


@pytest.fixture(scope="module")
def history():
    """The release's state, and what it has become a few slides later."""
    old, new = stored_in(1), stored_in(1)
    miner = new.miner(**SETTINGS)
    for start in range(STORED, len(BASKETS), 90):
        miner.add(BASKETS[start : start + 90])
        new.save(miner)
    return old, new


def test_a_state_without_a_seal_gains_one_that_covers_its_old_entries(history):
    old, new = history
    assert seal.SEAL_KEY in new.keys() - old.keys()
    assert new.miner(**SETTINGS).scopes["all"].summary().baskets == 800
    key = next(key for key in old if b"part/" in key and new.get(key) == old[key])
    assert refusal(without(new, key)).startswith("it lacks 1 of ")


def test_every_missing_cut_or_changed_entry_is_caught(history):
    _, new = history
    for key, value in new.items():
        assert "it lacks" in refusal(without(new, key))
        for wrong in (value[:-1], value[:-1] + bytes([value[-1] ^ 1]), b""):
            refusal(new | {key: wrong})


def test_every_stale_or_extra_entry_is_caught(history):
    old, new = history
    messages = [refusal(new | {key: value}) for key, value in old.items() - new.items()]
    assert "an entry of stream time is stale, cut or changed" in messages
    assert any("entries of baskets where" in message for message in messages)
    assert "1 entries of 'other' where 0 belong" in refusal(new | {b"other/1": b""})


def test_entries_that_have_changed_places_are_caught(history):
    _, new = history
    first, second, *_ = (key for key in new if b"part/" in key)
    assert "baskets is stale" in refusal(new | {first: new[second], second: new[first]})


def test_a_checkpoint_hashes_only_what_it_writes(monkeypatch):
    disk, hashed, digest = Disk(), [], seal.xxh3_64_intdigest
    miner = disk.miner(window=2000, slide=10, min_count=500)
    miner.add(shop(1, 2000))
    disk.save(miner)
    monkeypatch.setattr(
        seal, "xxh3_64_intdigest", lambda data, seed=0: hashed.append(data) or digest(data, seed)
    )
    miner.add(shop(2, 10))
    changes = miner.checkpoint()
    assert 0 < len(hashed) < 2 * len(changes) < 20 < 200 < len(disk)
    assert len(changes[seal.SEAL_KEY]) < 200


@pytest.mark.parametrize(
    ("key", "told"),
    [
        (b"m/state", "lacks the entry 'state'"),
        (b"m/settings", "lacks the entry 'settings'"),
        (b"m/all\0scope", "scope 'all' lacks the entry 'scope'"),
        (b"m/store=1\0window", "scope 'store=1' lacks the entry 'window'"),
        (b"m/all\0items/0", "an item whose name is missing"),
    ],
)
def test_without_a_seal_a_missing_entry_is_named(key, told):
    assert told in refusal(without(stored_in(1), key))


def test_without_a_seal_every_cut_entry_is_caught():
    old = stored_in(1)
    for key, value in old.items():
        refusal(old | {key: value[: len(value) // 2]})


@pytest.mark.parametrize(("kind", "place"), [(b"part", 2), (b"visits", 2), (b"rules", 1)])
@pytest.mark.parametrize(("array", "number"), [(0, -1), (0, 10**6), (1, -1), (1, 10**6)])
def test_without_a_seal_no_wrong_length_or_item_number_passes(kind, place, array, number):
    old = stored_in(1)
    key = next(key for key in old if key.startswith(b"m/all\0%s/" % kind))
    entry = decode(old[key])
    entry[place][array] = np.int32(number).tobytes() + entry[place][array][4:]
    assert ("is cut", "name is missing")[array] in refusal(old | {key: encode(entry)})


def test_without_a_seal_visits_show_that_a_block_is_missing():
    old = stored_in(1)
    key = next(key for key in old if key.startswith(b"m/all\0part/") and not decode(old[key])[1])
    assert "some have baskets that block" in refusal(without(old, key))


def in_format_1(disk):
    later = b"\0related", b"\0watch", b"\0census"
    unsealed = without(disk, seal.SEAL_KEY)
    old = Disk({k: v for k, v in unsealed.items() if not any(kind in k for kind in later)})
    old[b"m/state"] = encode(decode(disk[b"m/state"]) | {"format": 1})
    for kind, columns in ((b"items/", 3), (b"part/", 4)):
        old.update({key: encode(decode(disk[key])[:columns]) for key in disk if kind in key})
    return old


def test_without_a_seal_a_count_window_must_have_each_block_once():
    settings, disk = {"window": 100, "slide": 10, "min_count": 3}, Disk()
    miner = disk.miner(**settings)
    miner.add(shop(1, 195))
    disk.save(miner)
    earlier = in_format_1(disk)
    miner.add(shop(2, 5))
    disk.save(miner)
    disk = in_format_1(disk)
    assert disk.miner(**settings).scopes["all"].summary().baskets == 100
    with pytest.raises(DamagedState, match="stored twice"):  # as if tombstones had been missed
        Disk(earlier | disk).miner(**settings)
    for key in [key for key in disk if b"part/" in key]:
        with pytest.raises(DamagedState, match=r"block 1\d is missing"):
            Disk(without(disk, key)).miner(**settings)


@pytest.fixture
def replayed(tmp_path):
    """Runs a command on a folder that a replay has filled, and gives its status and errors."""
    sales = tmp_path / "sales.jsonl"
    sales.write_text("".join(json.dumps(basket) + "\n" for basket in shop(1, 300)))
    flags = {"replay": [sales, "--window", "100", "--slide", "10"], "inspect": []}

    def run(name):
        command = [sys.executable, "-m", "stream_fim", name, "--state", tmp_path / "state"]
        done = subprocess.run([*command, *flags[name]], capture_output=True, text=True)
        assert "Traceback" not in done.stderr
        return done.returncode, done.stderr

    assert run("replay")[0] == 0
    return run


def test_a_replay_that_has_lost_its_bookmark_does_not_count_the_file_again(replayed, tmp_path):
    with Store(tmp_path / "state") as store:
        store.write({key: None for key, _ in store.entries(b"replay/")})
    for status, errors in map(replayed, ("replay", "inspect")):
        assert status == 1
        assert "lacks 1 of 1 entries of read positions. Put back a backup" in errors


def test_a_damaged_file_of_rocksdb_is_not_taken_for_an_empty_state(replayed, tmp_path):
    [table] = (tmp_path / "state").glob("*.sst")
    with table.open("r+b") as file:
        file.write(b"\xff" * 64)
    status, errors = replayed("replay")
    assert status == 1 and "Corruption" in errors and "put back" in errors
