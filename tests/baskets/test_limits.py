"""A record has one outcome through every door, and none can stop a miner."""

import json
import random
import tracemalloc
from datetime import UTC
from decimal import Decimal
from types import SimpleNamespace

import numpy as np
import pandas as pd
import polars as pl
import pytest

from stream_fim import Basket, Miner, read
from stream_fim.baskets import limits
from stream_fim.baskets.batch import Batch, objects
from stream_fim.baskets.scopes import ALL, split_by_scope
from stream_fim.errors import UsageError
from stream_fim.events.keys import key_of
from stream_fim.input.messages.decoder import MessageDecoder
from stream_fim.input.messages.objects import read_objects
from stream_fim.kafka.worker import batches
from stream_fim.sequences.customers import pseudonymous
from stream_fim.settings.reading import ReadSettings
from stream_fim.settings.roles import EVERY_FIELD
from tests.baskets.helpers import descriptions_of
from tests.input.files.helpers import baskets_of
from tests.streams import MINUTE_MS, NOON_MS, Disk, as_json, run

NAN, INFINITY = float("nan"), float("inf")
FIELDS = ["store", "customer", "age"]


def encoded(messages):
    return [json.dumps(message).encode() for message in messages]


@pytest.fixture(params=["objects", "messages", "file", "table"])
def through(request, tmp_path):
    """Reads a receipt with one line of tea, as the first record of a batch."""

    def batch(line=(), fields=FIELDS, age=1, **parts):
        head = {"id": 1, "store": "s1", "customer": "c1"} | parts
        message = head | {"items": [{"sku": "tea", **dict(line)} if line else "tea"]}
        message |= {"attributes": {"age": age}} if "age" in fields else {}
        if request.param == "objects":
            return read_objects([message], fields=fields)
        if request.param == "messages":
            return MessageDecoder(ReadSettings(), UTC, fields).decode(encoded([message]))
        if request.param == "table":
            row = {"receipt": head.pop("id"), "sku": "tea", "age": age, **head, **dict(line)}
            return read(pl.DataFrame([row]), fields=fields)
        path = tmp_path / "sales.jsonl"
        path.write_bytes(b"\n".join(encoded([message, *[[]] * 600])))  # enough for the scanner
        return read(path, fields=fields)

    return lambda *line, **parts: batch(*line, **parts).slice(0, 1)


@pytest.mark.parametrize("field", ["id", *FIELDS])
def test_a_field_past_its_limit_rejects_the_record(through, field):
    longest, fields = "é" * limits.MAX_FIELD_LENGTH, FIELDS if field == "age" else FIELDS[:2]
    assert baskets_of(through(fields=fields, **{field: longest})) == [["tea"]]
    assert baskets_of(through(fields=fields, **{field: longest + "x"})) == ["field_too_long"]


@pytest.mark.parametrize(
    ("quantity", "outcome"),
    [
        (limits.MAX_NUMBER, ["tea"]),
        (" ", ["tea"]),
        (1e31, "bad_quantity"),
        (-1e308, "bad_quantity"),
    ],
)
def test_a_quantity_has_a_limit_and_a_blank_one_is_1(through, quantity, outcome):
    assert baskets_of(through({"quantity": quantity})) == [outcome]


def test_a_price_past_the_limit_is_no_price(through):
    batch = through({"quantity": 9, "price": 1e308}, fields=["basket_value"])
    assert (baskets_of(batch), batch.fields["basket_value"][0]) == ([["tea"]], None)


def test_a_long_description_is_cut_and_its_sale_counts(through):
    batch = through({"description": "x" * 900_000})
    assert descriptions_of(batch) == {"tea": "x" * limits.MAX_DESCRIPTION_LENGTH}
    (event,) = run(batch, window=1, slide=1, min_count=1, emit="itemsets")
    assert event.names == descriptions_of(batch)


@pytest.mark.parametrize(
    ("quantity", "outcome"),
    [(NAN, ["a", "b"]), (pd.NA, ["a", "b"]), (INFINITY, "bad_quantity"), (10**400, "bad_quantity")],
    ids=["nan", "NA", "infinity", "huge"],
)
@pytest.mark.parametrize("neighbours", [[], [["jam"]]])
def test_an_odd_quantity_has_one_outcome_among_any_neighbours(quantity, outcome, neighbours):
    items = [{"sku": "a", "quantity": quantity}, "b"]
    line = SimpleNamespace(**items[0])
    for given in ({"items": items}, Basket(items), Basket([line, "b"])):
        assert baskets_of(read_objects([given, *neighbours]))[0] == outcome


def test_a_nan_quantity_is_blank_in_a_frame_too():
    lines = pd.DataFrame({"receipt": [1, 1], "sku": ["a", "b"], "quantity": [NAN, 1]})
    assert baskets_of(read(lines)) == [["a", "b"]]


def test_a_spelling_past_the_limit_is_rejected_though_its_item_is_known():
    miner = Miner(window=9, slide=1)
    miner.add([["é" * 600]])
    miner.add([["e\N{COMBINING ACUTE ACCENT}" * 600]])
    assert miner.account.rejected == {"item_too_long": 1}


@pytest.mark.parametrize("method", ["frequency", "width"])
def test_numbers_past_the_limit_are_in_no_bin(method):
    def edges(ages):
        baskets = [Basket(["tea"], attributes={"age": age}) for age in ages]
        return run(baskets, window=2000, slide=2000, bins=f"age={method}:4")[-1].bins

    ages = [n % 100 for n in range(1500)]
    assert edges([1e308, *ages, -1e308]) == edges(ages)


@pytest.mark.parametrize(("messages", "each"), [(2000, 1), (1, 2000)])
def test_ever_new_attribute_names_are_refused_where_all_are_passed_on(messages, each, tmp_path):
    attributes = [{f"{number}.{n}": 1 for n in range(each)} for number in range(messages)]
    path = tmp_path / "sales.jsonl"
    path.write_bytes(b"\n".join(encoded({"items": ["tea"], "attributes": a} for a in attributes)))
    assert baskets_of(read(path, fields=FIELDS)) == [["tea"]] * messages
    with pytest.raises(UsageError, match="over 1,000 different field and attribute names"):
        read(path, fields=[EVERY_FIELD])


def test_a_record_does_not_swell_in_its_packed_batch():
    numbers = b",".join(b"%de300" % n for n in range(1000))
    (message,) = batches.pack(
        "sales/0", MessageDecoder(ReadSettings(), UTC).decode([b"[%b]" % numbers]), []
    )
    assert len(message) < 3 * len(numbers)


def test_the_memory_of_small_scopes_follows_their_baskets_and_not_the_catalogue():
    def peak(products):
        stores = objects([f"s{n % 100}" for n in range(400)])
        names, codes = list(map(str, range(products))), np.arange(2000, dtype=np.int32)
        times = np.full(400, NOON_MS)
        batch = Batch(np.arange(401) * 5, names, codes, times, fields={"store": stores})
        tracemalloc.start()
        try:
            run(batch, window="2h", slide="1h", scope="store")
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(2000)  # Kernels are loaded on first use.
    few, many = peak(2000), peak(100_000)
    assert many < 1.2 * few
    assert many < 100 * 70_000  # bytes a store


TEXTS = ["", " ", "\0", "a\0b", "a/b", "age=3", "age=[1,2)", '"age=3"', "ß", "SS", "¨", "\ud800"]
TEXTS += ["\u00a0x", "all", "nan", "1e308", "-1e999", "٣", "1_0", "x" * 1001, "\ufdfa" * 1000]
NUMBERS = [0, -0.0, -1, 1.0, 0.1, 5e-324, 1e16, 1e30, -1e30, 1e308, -1e308, 2**63, 2**64, 10**400]
IN_JSON = [*TEXTS, *NUMBERS, NAN, INFINITY, None, True, [], {}, ["a"], {"id": 3}, {"sku": None}]
IN_PYTHON = [10**5000, Decimal("sNaN"), Decimal("1.0"), 1j, b"a", np.float32("nan"), np.int64(3)]
IN_PYTHON += [np.str_("a"), np.arange(2), pd.NA, pd.NaT, {"b", "a"}, ("a",), object()]
SETTINGS = {"min_count": 2, "scope": "store", "attributes": "via,hour", "max_length": 3}
SETTINGS |= {"bins": ["age=frequency:3", "basket_value=width:3"]}
SETTINGS |= {"emit": "itemsets,rules,alerts,sequences,windows"}


def odd_records(rng, odd_values, size):
    def usually(*values):
        return rng.choice(odd_values if rng.random() < 0.06 else values)

    def line():
        parts = usually("a", "B", 7), usually(1, 2, -1), usually(2.5), usually("Tea", None)
        names = "sku", "quantity", "price", "description"
        return rng.choice([parts[0], dict(zip(names, parts, strict=True))])

    return [
        {
            "id": usually(number),
            "time": usually(NOON_MS + number * MINUTE_MS // 30),
            "store": usually("s1", 2),
            "customer": usually(*range(9)),
            "items": usually([line(), line()]),
            "attributes": usually({"age": usually(*range(20, 60)), "via": usually("web", "app")}),
        }
        for number in range(size)
    ]


def outcomes(batch):
    def column(values):
        return [None] * len(batch) if values is None else [v or None for v in values.tolist()]

    rows = zip(baskets_of(batch), column(batch.receipts), *batch.fields.values(), strict=True)
    return [
        row[0] if isinstance(row[0], str) else repr(row).replace("np.str_('a')", "'a'")
        for row in rows
    ]


@pytest.mark.parametrize("seed", range(3))
def test_an_odd_record_is_read_alike_alone_among_others_and_as_json(seed):
    rng, fields = random.Random(seed), [*FIELDS, "via", "basket_value"]
    records = odd_records(rng, IN_JSON + IN_PYTHON, 500)
    alone = [outcomes(read_objects([record], fields=fields))[0] for record in records]
    assert outcomes(read_objects([*records, ["jam"]], fields=fields))[:-1] == alone

    records = odd_records(rng, [v for v in IN_JSON if v not in (NAN, INFINITY, "\ud800")], 500)
    sent = MessageDecoder(ReadSettings(), UTC, fields).decode(encoded(records))
    assert outcomes(sent) == outcomes(read_objects(records, fields=fields))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("window", "slide"), [(90, 30), ("3m", "1m")])
def test_no_record_stops_a_miner_or_its_restart(seed, window, slide):
    rng, disk, settings = random.Random(seed), Disk(), SETTINGS | {"window": window, "slide": slide}
    as_objects = odd_records(rng, IN_JSON + IN_PYTHON, 300)
    as_messages = encoded(odd_records(rng, IN_JSON, 300))
    counted = 0
    for start in range(0, 300, 50):
        miner = disk.miner(**settings)
        events = [event for slide in miner.resume() for event in slide]
        decoder = MessageDecoder(ReadSettings(), UTC, miner.settings.fields)
        batch = pseudonymous(decoder.decode(as_messages[start : start + 50]), miner.settings)
        for shard, (message,) in batches.deal("sales/0", batch, [], "store", 2).items():
            (part,) = batches.unpack(message)
            for scope, records in (split_by_scope(part, "store") if shard else {ALL: part}).items():
                events += [event for step in miner.hold(records, scope) for event in step.events]
        events += miner.add(as_objects[start : start + 50], now_ms=NOON_MS + 10 * MINUTE_MS)
        assert len(as_json(events)) == len(list(map(key_of, events)))
        counted += miner.account.counted
        disk.save(miner)
        assert disk.miner(**settings).scopes.keys() == miner.scopes.keys()
    assert 300 < counted < 600


def test_numpy_text_can_wait_for_a_jump_in_time_and_be_saved(tmp_path):
    miner, tea = Miner(window="2h", slide="1h", min_count=1, scope="store"), np.str_("tea")
    miner.add([{"items": [tea], "time": NOON_MS, "store": tea}])
    miner.flush()
    assert miner.itemsets("store=tea")["items"].to_list() == [["tea"]]
    untimed = Miner(min_count=1)
    untimed.add([[tea]])
    untimed.save(tmp_path)
    assert Miner.load(tmp_path).flush() == untimed.flush()
