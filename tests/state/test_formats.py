"""A state written in each released format still opens whole, and carries on exactly.

`python -m tests.state.test_formats` writes the file for a new format. Never write an old one again.
"""

import gzip
from pathlib import Path

import msgspec
import pytest

from stream_fim import Basket, Miner
from stream_fim.state.format import FORMAT, stored_settings
from tests import oracle
from tests.findings.oracle import paired_shop
from tests.streams import MINUTE_MS, NOON_MS, Disk, as_json, shop

SETTINGS = {
    "window": "20m",
    "slide": "1m",
    "min_count": 8,
    "tolerance": 0,
    "scope": "store",
    "emit": "itemsets,rules,alerts,sequences,windows",
    "negative": True,
    "taxonomy": [["product", "aisle"], ["p1", "tea"], ["p2", "tea"]],
    "bins": "basket_size=width:2",
}
BASKETS = [
    Basket(items, id=n, time=NOON_MS + n * MINUTE_MS // 40, store=n % 2, customer=n % 50)
    for n, items in enumerate(shop(0, 1500, products=8, longest=3))
]
STORED = 1230
for basket in BASKETS[STORED - 100 :]:
    basket.items = [*basket.items, "new"]  # so that an alert is open


def without_alerts(events):
    """Alerts are found by another method now, and their number shifts other events' ids."""
    kept = as_json(event for event in events if event.topic != "alerts")
    return [event | {"id": None, "events": None} for event in kept]


def path_of(version):
    return Path(__file__).with_name(f"format-{version}.msgpack.gz")


def stored_in(version):
    return Disk(msgspec.msgpack.decode(gzip.decompress(path_of(version).read_bytes())))


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_a_stored_window_carries_on_as_if_it_had_never_stopped(version):
    restored, unbroken = stored_in(version).miner(**SETTINGS), Disk().miner(**SETTINGS)
    unbroken.add(BASKETS[:STORED])
    assert [event.type for event in restored.snapshot()].count("item.shifted") == 3
    assert list(restored.resume()) == []
    more = BASKETS[STORED - 5 :]  # The first five are redeliveries.
    carried, right = (miner.add(more) + miner.flush() for miner in (restored, unbroken))
    assert without_alerts(carried) == without_alerts(right)


def test_a_window_stored_with_the_old_defaults_publishes_only_the_differences():
    """Version 0.1 stored these baskets, given no setting but the window."""
    baskets, window, model = paired_shop(0, 600), {"window": 600, "slide": 200}, oracle.Model()
    assert stored_settings(stored_in("1-defaults").items()).select == "all"
    assert list(stored_in("1-defaults").miner(**window, select="all").resume()) == []
    (resumed,) = stored_in("1-defaults").miner(**window).resume()
    for event in as_json(Miner(**window, select="all").add(baskets) + resumed):
        model.apply(event)
    rules = Miner(window=600, slide=600, emit="rules").add(baskets)
    assert model.rules.keys() == {(rule.antecedent, rule.consequent) for rule in rules} != set()
    assert not any(event.type == "itemset.updated" for event in resumed)


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_stored_alerts_are_updated_and_settle(version):
    miner = stored_in(version).miner(**SETTINGS)
    stored = [event for event in miner.snapshot() if event.type == "item.shifted"]
    assert {event.headline for event in stored} == {"Sales of new have started"}
    later = [
        Basket(items, time=NOON_MS + n * MINUTE_MS // 40, store=n % 2)
        for n, items in enumerate(shop(1, 300, products=8, longest=3), len(BASKETS))
    ]
    events = [event for event in miner.add(BASKETS[STORED:] + later) if event.topic == "alerts"]
    for alert in stored:
        *updates, end = [event for event in events if event.scope == alert.scope]
        assert {(event.shift_id, event.incident) for event in [*updates, end]} == {(alert.id,) * 2}
        assert (len(updates) > 0, end.outcome, end.ended) == (
            True,
            "reverted",
            "2026-03-01T12:38:00Z",
        )


if __name__ == "__main__":
    disk = Disk()
    miner = disk.miner(**SETTINGS)
    miner.add(BASKETS[:STORED])
    disk.save(miner)
    with path_of(FORMAT).open("xb") as file:
        file.write(gzip.compress(msgspec.msgpack.encode(dict(disk)), mtime=0))
