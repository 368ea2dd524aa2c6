"""The spellings and descriptions in events depend on the baskets, not on how they arrive."""

import json
import random
from datetime import UTC

import msgspec
import polars as pl
import pytest

from stream_fim import Miner, mine, read
from stream_fim.baskets.batch import Batch
from stream_fim.baskets.scopes import ALL, split_by_scope
from stream_fim.input.messages.decoder import MessageDecoder
from stream_fim.input.messages.objects import batch_of
from stream_fim.kafka.worker import batches
from stream_fim.settings.reading import ReadSettings
from tests.streams import MINUTE_MS, NOON_MS, Disk, FedStream, as_json, run

COUNTED = {"window": 4, "slide": 1, "min_count": 1, "tolerance": 0, "emit": "itemsets"}
TIMED = COUNTED | {"window": "2m", "slide": "1m"}
DESCRIBED_LATER = [
    {"id": 1, "items": ["007"]},
    {"id": 2, "items": ["008"]},
    {"id": 3, "items": [{"sku": "007", "description": "Tea"}]},
]


def through(source, messages, folder):
    if source == "file":
        (folder / "sales.jsonl").write_text("\n".join(map(json.dumps, messages)))
        return read(folder / "sales.jsonl")
    if source == "table":
        lines = {"receipt": [1, 2, 3], "sku": ["007", "008", "007"]}
        return read(pl.DataFrame(lines | {"description": [" ", None, "Tea"]}))
    if source == "packed":
        (message,) = batches.pack("sales/0", batch_of(messages), [])
        return next(batches.unpack(message))
    return messages


@pytest.mark.parametrize("source", ["objects", "file", "table", "packed"])
def test_a_description_is_not_shown_before_its_basket(source, tmp_path):
    events = as_json(run(through(source, DESCRIBED_LATER, tmp_path), **COUNTED))
    shown = [(e["seq"], e.get("names")) for e in events if e["items"] == ["007"]]
    assert shown == [(1, None), (2, None), (3, {"007": "Tea"})]


def test_mine_shows_a_description_wherever_it_comes():
    found = mine(DESCRIBED_LATER, min_count=2).itemsets()
    assert found["names"].to_list() == [["Tea"]]


def test_a_packed_batch_of_the_first_release_keeps_its_descriptions():
    *columns, _ = msgspec.msgpack.decode(Batch.of([["007", "008"]]).pack())
    batch = Batch.unpack(msgspec.msgpack.encode([*columns, {"007": "Tea"}]))
    assert batch.descriptions == ["Tea", None]


def sale(minute, code, description=None, **more):
    line = {"sku": code, "description": description}
    return {"time": NOON_MS + round(minute * MINUTE_MS), "items": [line], **more}


def held(sales, until, **settings):
    """The events of a shard that is given all the sales before time moves on."""
    miner = FedStream.of(**TIMED | settings)
    list(miner.advance(NOON_MS))
    list(miner.hold(batch_of(sales, miner.settings)))
    return [event for slide in miner.advance(NOON_MS + until * MINUTE_MS) for event in slide]


@pytest.mark.parametrize("order", [1, -1])
def test_the_earliest_basket_names_an_item_whichever_is_read_first(order):
    sales = [
        sale(0.1, "ab1", "Tea", attributes={"via": "web"}),
        sale(0.2, "AB1", "Green tea", attributes={"via": "WEB"}),
    ]
    events = held(sales[::order], until=1, attributes="via")
    both = max(events, key=lambda event: len(event.items))
    assert (both.items, both.names) == (("ab1", "via=web"), {"ab1": "Tea"})


def test_a_rejected_basket_names_nothing():
    events = held([sale(-9, "AB1", "Old"), sale(0, "ab1", "Tea")], until=1)
    assert [e.names for e in events if e.type == "itemset.entered"] == [{"ab1": "Tea"}]


def test_a_forgotten_item_is_named_anew_though_its_next_basket_was_waiting():
    sales = [sale(0, "AB1", "Old"), *(sale(n, "jam") for n in range(70)), sale(69, "ab1")]
    entered = [e for e in as_json(held(sales, until=70)) if e["type"] == "itemset.entered"]
    assert [(e["items"], e.get("names")) for e in entered if e["items"] != ["jam"]] == [
        (["AB1"], {"AB1": "Old"}),
        (["ab1"], None),
    ]


def feed(rng, size):
    """Products come, go and return, in several spellings, with descriptions and odd values."""

    def line(number):
        letter = rng.choice(["p", "P", " p", "\N{FULLWIDTH LATIN SMALL LETTER P}"])
        code = f"{letter}{number // 25 % 12 + rng.choice([0, 0, 1, 20])}"
        if rng.random() < 0.7:
            return code
        quantity = rng.choice([1, 1, 1, 1, 2, -1, None, "", "2", "many", 1e308])
        description = rng.choice([None, " ", "Tea", "Jam ", "x" * 2000])
        return {"sku": code, "quantity": quantity, "description": description}

    return [
        {
            "id": number,
            "time": NOON_MS + number // 2 * MINUTE_MS // 2,
            "store": rng.choice(["s1", " s1", "S1", None]),
            "customer": rng.randrange(12),
            "items": [line(number) for _ in range(rng.randint(1, 3))],
            "attributes": {"via": rng.choice(["web", "Web", f"app{number // 40 % 7}", None])},
        }
        for number in range(size)
    ]


def pieces(rng, rows):
    while rows:
        size = rng.choice([1, 3, 40, 300])
        yield rows[:size]
        rows = rows[size:]


def by_scope(events):
    """Without rejections, whose positions are each source's own."""
    kept = [event for event in as_json(events) if event["type"] != "basket.rejected"]
    return sorted(kept, key=lambda event: event["scope"])


def sharded(rng, messages, settings):
    """As a worker has them: from partitions read far apart, packed, and across restarts."""
    disk, events, partitions = Disk(), [], [[], [], []]
    miner = disk.miner(**settings)
    list(miner.advance(NOON_MS))
    for message in messages:
        rng.choice(partitions).append(message)
    queues = [list(pieces(rng, partition)) for partition in partitions]
    decoder = MessageDecoder(ReadSettings(), UTC, miner.settings.fields)
    while queues := [queue for queue in queues if queue]:
        batch = decoder.decode([json.dumps(m).encode() for m in rng.choice(queues).pop(0)])
        batch = Batch.unpack(batch.pack())
        for scope, records in {ALL: batch, **split_by_scope(batch, "store")}.items():
            events += [event for step in miner.hold(records, scope) for event in step.events]
        slowest = min((q[0][0]["time"] for q in queues if q), default=messages[-1]["time"])
        events += [event for slide in miner.advance(slowest) for event in slide]
        disk.save(miner)
        if rng.random() < 0.3:
            miner = disk.miner(**settings)
            events += [event for slide in miner.resume() for event in slide]
    return events + miner.flush()


@pytest.mark.parametrize("seed", [0])
@pytest.mark.parametrize(("window", "slide"), [(20, 4), ("5m", "1m")])
def test_events_depend_on_neither_batching_nor_partitioning(seed, window, slide, tmp_path):
    rng = random.Random(seed)
    settings = {"window": window, "slide": slide, "min_count": 2, "scope": "store"}
    settings |= {"attributes": "via", "emit": "itemsets,rules,alerts,sequences,windows"}
    messages = feed(rng, 700)
    whole = by_scope(run(messages, **settings))
    spellings = {item for event in whole for item in event.get("items", ())}
    assert len(spellings) > len({name.lower() for name in spellings})  # Some were forgotten.

    miner = Miner(**settings)
    cut = [event for piece in pieces(rng, messages) for event in miner.add(piece)]
    assert by_scope(cut + miner.flush()) == whole
    (tmp_path / "sales.jsonl").write_text("\n".join(map(json.dumps, messages)))
    assert by_scope(run(read(tmp_path, fields=["store", "customer", "via"]), **settings)) == whole
    if isinstance(window, str):
        assert by_scope(sharded(rng, messages, settings)) == whole
