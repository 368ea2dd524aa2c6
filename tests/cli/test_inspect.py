import msgspec
import numpy as np
import pytest

from stream_fim.checkpointing.journal import Journal
from stream_fim.checkpointing.seal import SEAL_KEY
from stream_fim.mining.engine import Engine
from stream_fim.rules.findings import bars
from stream_fim.state.rocksdb import Store
from tests import oracle
from tests.findings.oracle import paired_shop
from tests.streams import Disk, batch, ragged_times, shop

BASKETS = shop(seed=4, size=430, products=12)
COUNTED = {"window": 200, "slide": 50, "min_count": 5}


def stored(records=None, **settings):
    disk = Disk()
    miner = disk.miner(**settings)
    miner.add(records or BASKETS)
    disk.save(miner)
    return disk


@pytest.fixture
def inspect(command, tmp_path):
    """Beside a writer that still has the folder open."""

    def run(entries, *arguments):
        with Store(tmp_path / "state") as store:
            store.write(entries)
            return command("inspect", "--state", store.folder, *arguments)

    return run


def test_it_shows_the_window_and_its_patterns(inspect):
    done, model = inspect(stored(**COUNTED), "--patterns"), oracle.Model()
    for event in done.events:
        model.apply(event)
    assert model.itemsets == oracle.itemsets(BASKETS[200:400], 5, 3)
    assert (model.window["seq"], model.window["baskets"]) == (8, 200)
    assert "window 200" in done.err and "Verified" not in done.err


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"tolerance": 0, "exclude": ["p0"], "max_length": 0},
        {"tolerance": 0.5, "kind": "maximal", "negative": True, "top": 20},
        {"max_patterns": 30, "measures": ["all"]},
        {"emit": ["windows"]},
        {"window": 1000, "slide": 500},
    ],
)
def test_a_sound_state_is_verified(inspect, settings):
    done = inspect(stored(**COUNTED | settings), "--verify")
    assert done.status == 0 and "Verified 1 scope" in done.err


@pytest.mark.parametrize("settings", [{}, {"max_patterns": 150}, {"level_support": "aisle=30%"}])
def test_a_state_with_categories_and_merged_ranges_is_verified(inspect, tmp_path, settings):
    taxonomy = tmp_path / "aisles.csv"
    taxonomy.write_text("product,aisle\n" + "".join(f"p{n},a{n % 3}\n" for n in range(12)))
    records = [
        {"items": basket, "attributes": {"age": 20 + n * 7 % 40, "income": n * 11 % 60}}
        for n, basket in enumerate(BASKETS)
    ]
    given = {"taxonomy": str(taxonomy), "bins": ["age=30,40", "income=frequency:3"]}
    disk = stored(records, **COUNTED, **given, **settings, grid="age,income")
    taxonomy.unlink()
    done = inspect(disk, "--verify", "--patterns")
    assert done.status == 0 and "aisle:a1" in done.out and "age=" in done.out


def test_every_shard_and_scope_of_a_worker_is_verified(inspect):
    entries = {}
    for shard in range(2):
        stores = [f"s{shard}{number % 2}" for number in range(len(BASKETS))]
        records = batch(BASKETS, ragged_times(shard, len(BASKETS), 30), stores=stores)
        disk = stored(records, window="30m", slide="5m", min_count=2, scope="store")
        entries |= {b"shard/%d/%s" % (shard, key): value for key, value in disk.items()}
    done = inspect(entries | {b"shard/0/k/mark": b"not the miner's"}, "--verify")
    assert {"store=s00", "store=s11"} < {event["scope"] for event in done.events}
    assert done.status == 0 and "Verified 6 scopes" in done.err


def last(disk, kind):
    keys = [key for key in disk if key.startswith(b"m/all\0%s/" % kind)]
    return sorted(keys, key=lambda key: int(key.rpartition(b"/")[2]))


def resealed(disk):
    """As if the miner itself had written the wrong entries."""
    del disk[SEAL_KEY]
    return Journal(kept=True).drain(disk)


def test_a_lost_block_fails(inspect):
    disk = stored(**COUNTED)
    del disk[last(disk, b"part")[0]]
    done = inspect(disk)
    assert done.status == 1 and "is damaged: it lacks 1 of 5 entries of baskets" in done.err
    done = inspect(resealed(disk), "--verify")
    assert done.status == 1 and "itemsets have" in done.err and "does not find" in done.err


@pytest.mark.parametrize("kind", [b"itemsets", b"rules"])
def test_a_wrong_published_count_fails(inspect, kind):
    disk = stored(**COUNTED, tolerance=0)
    key = last(disk, kind)[-1]
    *sides, figures = msgspec.msgpack.decode(disk[key])
    figures = np.frombuffer(figures, "<i4").copy()
    figures[0] += 1
    disk[key] = msgspec.msgpack.encode([*sides, figures.tobytes()])
    done = inspect(resealed(disk), "--verify")
    assert done.status == 1 and f"published {kind.decode()} have 1 with other figures" in done.err


def test_patterns_that_were_never_published_fail(inspect):
    disk = stored(**COUNTED)
    for key in last(disk, b"rules"):
        del disk[key]
    assert "published rules lack" in inspect(resealed(disk), "--verify").err


FINDINGS = {"window": 600, "slide": 50}
PAIRED = paired_shop(1, 1000, drift=0.02, giants=0.005)


@pytest.mark.parametrize("settings", [{}, {"max_patterns": 150}, {"select": "findings", "top": 3}])
def test_sound_findings_are_verified(inspect, settings):
    done = inspect(stored(PAIRED, **FINDINGS, **settings), "--verify")
    assert done.status == 0 and "select findings" in done.err


@pytest.mark.parametrize("bar, count, fault", [("enter", 30, "lack"), ("leave", 1, "have")])
def test_findings_that_break_either_bar_fail(inspect, monkeypatch, bar, count, fault):
    def wrong(*arguments, right=bars.bars_at):
        both = right(*arguments)
        changed = getattr(both, bar)._replace(pair_count=count, pair_rung=0, ratio=0.0, gain=0.0)
        return both._replace(**{bar: changed})

    with monkeypatch.context() as patched:
        patched.setattr(bars, "bars_at", wrong)
        disk = stored(PAIRED, **FINDINGS)
    done = inspect(disk, "--verify")
    assert done.status == 1 and f"published rules {fault}" in done.err


def test_an_engine_that_miscounts_fails(inspect, monkeypatch):
    disk, settle = stored(**COUNTED), Engine.settle

    def miscounting(engine, *arguments):
        threshold = settle(engine, *arguments)
        engine.table.counts[1] += 1
        return threshold

    monkeypatch.setattr(Engine, "settle", miscounting)
    done = inspect(disk, "--verify")
    assert done.status == 1 and "the engine's itemsets have 1 with other figures" in done.err


def test_an_entry_that_cannot_be_read_is_no_traceback(inspect):
    disk = stored(**COUNTED)
    disk[last(disk, b"part")[0]] = b"\xc1"
    done = inspect(disk)
    assert done.status == 1 and "is damaged" in done.err


def test_a_folder_without_a_window_is_refused(inspect, command, tmp_path):
    for done in (inspect({}), command("inspect", "--state", tmp_path / "nowhere")):
        assert done.status == 2 and "holds no stored window" in done.err
    assert not (tmp_path / "nowhere").exists()
