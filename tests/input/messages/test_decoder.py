import json
import random
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest

from stream_fim import mine
from stream_fim.baskets.batch import NO_TIME
from stream_fim.baskets.limits import MAX_DEPTH, MAX_MESSAGE_BYTES
from stream_fim.errors import UsageError
from stream_fim.input.messages.decoder import MessageDecoder
from stream_fim.input.messages.objects import batch_of
from stream_fim.input.messages.receipts import Basket
from stream_fim.settings.reading import ReadSettings
from tests.input.files.helpers import baskets_of

NOON = 1772366400_000  # 2026-03-01T12:00Z


def decode(*messages, zone=None, fields=(), fallback=None, **reading):
    values = [m if isinstance(m, bytes | None) else json.dumps(m).encode() for m in messages]
    return MessageDecoder(ReadSettings(**reading), zone, fields).decode(values, fallback)


@pytest.mark.parametrize(
    ("message", "result"),
    [
        (["tea", 42, 42.0, "0042", None, ""], ["0042", "42", "tea"]),
        ({"items": []}, []),
        ({"items": ["tea", {"sku": "Tea", "quantity": -1}, {"sku": "jam"}]}, ["jam"]),
        ({"Items": [{"SKU": "tea", "Qty": "-1"}, {"product_id": 7, "colour": "red"}]}, ["7"]),
        (b'\xef\xbb\xbf["tea"]', ["tea"]),
        ({"items": "tea"}, "bad_items"),
        ("tea", "bad_items"),
        ({"items": [["tea"]]}, "bad_items"),
        ({"items": [True]}, "bad_items"),
        ({"items": [{"colour": "red"}]}, "bad_items"),
        ({"things": ["tea"]}, "no_items"),
        ({"items": [{"sku": "tea", "quantity": "many"}]}, "bad_quantity"),
        ({"items": ["tea"], "time": "noon"}, "bad_time"),
        ({"items": ["tea"], "time": 10**30}, "bad_time"),
        ({"items": ["tea"], "time": "2026-03-01T12:00"}, "no_timezone"),
        ({"items": ["tea"], "id": True}, "malformed"),
        (b'["tea"', "malformed"),
        (b'["tea"] ["jam"]', "malformed"),
        (b'["\xff"]', "malformed"),
        (None, []),
    ],
)
def test_an_odd_message_has_its_own_result_and_spoils_no_other(message, result):
    assert baskets_of(decode(["oil"], message, {"items": ["egg"]})) == [["oil"], result, ["egg"]]


def test_limits_are_as_stated():
    def nested(depth):
        return b'{"items": ["tea"], "x": %b1%b}' % (b"[" * (depth - 1), b"]" * (depth - 1))

    large = b'["tea"]'.ljust(MAX_MESSAGE_BYTES)
    batch = decode(nested(MAX_DEPTH), nested(MAX_DEPTH + 1), nested(10**6), large, large + b" ")
    assert baskets_of(batch) == [["tea"], "too_deep", "too_deep", ["tea"], "too_large"]


@pytest.mark.parametrize(
    "time",
    [
        "2026-03-01T12:00:00Z",
        "2026-03-01 14:00+02:00",
        "2026-03-01T13:00",
        NOON,
        NOON / 1000,
        str(NOON),
    ],
)
def test_times_are_iso_or_epoch(time):
    assert decode({"items": [], "time": time}, zone=ZoneInfo("Europe/Paris")).times[0] == NOON


def test_a_message_without_a_time_takes_its_fallback_which_is_no_part_of_its_identity():
    receipt = {"items": ["tea"], "id": 7, "store": "s1"}
    others = [receipt | {"store": "s2"}, receipt | {"time": NOON}, {"items": ["tea"], "id": " "}]
    batch = decode(receipt, receipt | {"id": "7", "x": 1}, *others, fallback=np.arange(5))
    assert batch.times.tolist() == [0, 1, 2, NOON, 4]
    first, again, elsewhere, later, nameless = batch.receipts.tolist()
    assert first == again
    assert len({first, elsewhere, later}) == 3
    assert nameless == 0


def test_nested_fields_are_mapped_by_path():
    rows = [{"product": {"ean": 1, "label": "Tea"}, "n": 2}, {"product": {"ean": 2}, "n": -1}]
    message = {"meta": {"at": NOON, "shop": 12, "via": "web"}, "order": {"no": "r1", "rows": rows}}
    batch = decode(
        message,
        fields=["store", "meta.via"],
        item_column="order.rows[].product.ean",
        quantity_column="n",
        description_column="order.rows.product.label",
        basket_column=("order.no",),
        time_column=("meta.at",),
        store_column="meta.shop",
    )
    plain = decode({"id": "r1", "time": NOON, "store": "12", "items": ["1"]})
    assert (baskets_of(batch), batch.descriptions) == ([["1"]], ["Tea", None])
    assert (batch.fields["store"][0], batch.fields["meta.via"][0]) == ("12", "web")
    assert batch.receipts[0] == plain.receipts[0]


@pytest.mark.parametrize(
    "reading", [{}, {"item_column": "body.rows.ean", "time_column": "body.at"}]
)
def test_a_message_decodes_the_same_whatever_came_before_it(reading):
    rng = random.Random(0)

    def usually(value):
        return (
            value
            if rng.random() < 0.97
            else rng.choice([None, "", " 7", 1.0, -1, True, [], {"id": 3}])
        )

    def some(**fields):
        return {key: usually(value) for key, value in fields.items() if rng.random() < 0.97}

    def message(n):
        rows = [
            some(ean=rng.randrange(4), qty=rng.choice([1, -1]), price=2, name="x") for _ in "ab"
        ]
        rest = some(order_id=n, Shop="s1", customer=some(id=5), via="web", attributes=some(age=3))
        return rest | (
            some(body=some(at=NOON, rows=rows)) if reading else some(ts=NOON, lines=rows)
        )

    def outcome(batch):
        nothing = [None] * len(batch)
        times = [
            None if t == NO_TIME else t for t in (nothing if batch.times is None else batch.times)
        ]
        keys = [key or None for key in (nothing if batch.receipts is None else batch.receipts)]
        return list(zip(baskets_of(batch), times, keys, *batch.fields.values(), strict=True))

    messages = list(map(message, range(600)))
    options = {"fields": ["store", "customer", "via", "age", "basket_value"], **reading}
    assert outcome(decode(*messages, **options)) == [
        outcome(decode(m, **options))[0] for m in messages
    ]


def test_fields_are_filled_only_on_request():
    line = {"sku": "jam", "quantity": 2, "price": 3.5}
    messages = [
        {"items": [line], "attributes": {"Channel": "web"}},
        {"items": [], "channel": "app"},
    ]
    fields = decode(*messages, fields=["channel", "basket_value"]).fields
    assert (list(fields["channel"]), list(fields["basket_value"])) == (["web", "app"], [7.0, None])
    assert decode(*messages).fields == {}


def test_python_baskets_come_in_many_forms():
    noon = datetime(2026, 3, 1, 12, tzinfo=UTC)
    given = [
        {"b", "a"},
        np.array([1, 2]),
        ("a", float("nan")),
        Basket(["c"], time=noon),
        "tea",
        None,
    ]
    batch = batch_of(iter(given))
    assert baskets_of(batch) == [["a", "b"], ["1", "2"], ["a"], ["c"], "bad_items", "bad_items"]
    assert batch.times[3] == NOON


@pytest.mark.parametrize("given", ["tea", ["tea", "jam"], {"items": ["tea"]}, 7, [7, 8]])
def test_one_basket_in_place_of_a_list_of_them_is_refused(given):
    with pytest.raises(UsageError, match="list of"):
        batch_of(given)


@pytest.mark.parametrize("rows", [np.eye(3), np.eye(3, dtype=bool), [[1, 0, 1], [0, 1, 1]]])
def test_marks_with_no_names_are_not_mined_as_the_items_0_and_1(rows):
    with pytest.raises(UsageError, match="one-hot"):
        batch_of(rows)


def test_mine_gives_no_empty_result_for_records_that_it_cannot_read():
    with pytest.raises(UsageError, match="no list of items"):
        mine([{"tea": 1, "jam": 2}])


def test_a_frame_in_a_list_is_not_a_basket_of_its_column_names():
    with pytest.raises(UsageError, match="list of frames"):
        batch_of([pd.DataFrame({"order": [1], "item": ["tea"]})])


def test_the_times_and_blanks_of_numpy_and_pandas_are_understood():
    batch = batch_of([Basket(["tea", pd.NaT], time=np.datetime64(NOON * 10**6, "ns"))])
    assert (baskets_of(batch), batch.times.tolist()) == ([["tea"]], [NOON])


@pytest.mark.parametrize(
    "baskets",
    [
        [["tea"], ["caf\udce9"]],
        [["tea"], [7, "caf\udce9"]],
        [Basket(["tea"]), Basket(["tea"], store="\udce9")],
        [["tea"], [{"sku": "7", "name": "caf\udce9"}]],
    ],
)
def test_a_lone_surrogate_rejects_its_basket_alone(baskets):
    assert baskets_of(batch_of(baskets)) == [["tea"], "malformed"]


@pytest.mark.parametrize("code", ["", " ", None])
def test_a_line_with_no_code_goes_by_its_name(code):
    batch = decode({"items": ["jam", {"sku": code, "description": "Loose tea"}]})
    assert baskets_of(batch) == [["Loose tea", "jam"]]
