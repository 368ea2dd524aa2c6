"""A schema settled from a feed's first messages, and what the decoder gives by it."""

import json

import msgspec
import pytest

from stream_fim.baskets.batch import Mark
from stream_fim.errors import UsageError
from stream_fim.input.messages.decoder import MessageDecoder
from stream_fim.input.messages.encoding import encode_messages
from stream_fim.input.messages.objects import batch_of
from stream_fim.input.schema.messages import Schema, settle
from stream_fim.settings.reading import ReadSettings
from tests.input.files.helpers import baskets_in, baskets_of, batch_in


def decoder_for(messages, **options):
    schema = settle(messages, reading := ReadSettings(**options))
    stored = msgspec.msgpack.decode(msgspec.msgpack.encode(schema), type=Schema)
    return MessageDecoder(reading, None, schema=stored)


def as_file(saved, messages):
    return saved("\n".join(map(json.dumps, messages)), "a.jsonl")


@pytest.mark.parametrize(
    ("said", "mark"),
    [
        ({"type": "sale"}, Mark.SALE),
        ({"type": "draft"}, Mark.SALE),
        ({"financial_status": "refunded"}, Mark.SALE),
        ({"cancelled_at": None}, Mark.SALE),
        ({"type": "refund"}, Mark.NOT_A_SALE),
        ({"is_return": True}, Mark.NOT_A_SALE),
        ({"status": "draft"}, Mark.NOT_A_SALE),
        ({"event": "add_to_cart"}, Mark.NOT_A_SALE),
        ({"total": -3}, Mark.NOT_A_SALE),
        ({"status": "wc-cancelled"}, Mark.VOIDED),
        ({"event": "order.voided"}, Mark.VOIDED),
        ({"cancelled_at": "2024-03-14T10:00:00Z"}, Mark.VOIDED),
    ],
)
def test_a_sale_is_told_alike_in_tables_messages_and_objects(saved, said, mark):
    message = {"id": 1, **said, "items": ["tea"]}
    cell = json.dumps(*said.values()).strip('"').replace("null", "")
    table = batch_in(saved(f"id,{','.join(said)},items\n1,{cell},tea\n"))
    sent = MessageDecoder(ReadSettings(), None).decode(encode_messages(table))
    for batch in (table, sent, batch_of([message]), batch_in(as_file(saved, [message]))):
        assert (0 if batch.marks is None else batch.marks[0]) == mark
        assert baskets_of(batch) == [[] if mark else ["tea"]]
    assert baskets_in(as_file(saved, [message]), refunds=False) == [["tea"]]


def test_amounts_come_from_messages_and_objects_and_are_sent_on():
    lines = ["oil", {"sku": "tea", "quantity": 2, "price": 1.5}, {"sku": "tea", "amount": -1}]
    batch = batch_of([{"items": lines}, {"lines": [{"ean": 7, "line_total": "4.5"}]}])
    sent = MessageDecoder(ReadSettings(), None).decode(encode_messages(batch))
    assert str(batch.amounts.tolist()) == str(sent.amounts.tolist()) == "[nan, 3.0, -1.0, 4.5]"


def change(op, line, order=None, sku=None):
    row = {"id": line, "order_id": order, "sku": sku}
    return {"payload": {"op": op, "before": row, "after": None if op == "d" else row}}


CHANGES = [
    *(change("c", 1, 7, "tea"), change("c", 2, 7, "jam"), change("c", 3, 7, "egg")),
    *(change("u", 2, 7, "oil"), change("d", 3), None, change("c", 1, 7, "tea")),
]


def test_in_a_file_of_changes_the_last_state_of_each_line_counts(saved):
    assert baskets_in(as_file(saved, CHANGES)) == [["oil", "tea"]]


def test_changes_on_a_stream_are_lines_known_by_their_keys():
    lines = decoder_for(CHANGES).lines(CHANGES, {})
    assert baskets_of(lines.batch) == [["tea"], ["jam"], ["egg"], ["oil"], [], [], ["tea"]]
    assert lines.keys[[3, 4, 6]].tolist() == lines.keys[[1, 2, 0]].tolist()
    assert lines.deleted.nonzero()[0].tolist() == [4]
    assert lines.batch.marks.nonzero()[0].tolist() == [5]


def test_one_item_messages_that_share_ids_are_lines(saved):
    messages = [{"id": n, "items": [item]} for n, item in [(1, "tea"), (2, "oil"), (1, "jam")]]
    first, other, again = decoder_for(messages).lines(messages, {}).receipts
    assert first == again != other
    assert baskets_in(as_file(saved, messages)) == [["jam", "tea"], ["oil"]]


def test_lines_with_no_known_number_are_asked_about():
    messages = [{"sag": 1, "sku": "tea"}, {"sag": 1, "sku": "jam"}]
    with pytest.raises(UsageError, match=r"sag, sku\. Give --basket-column"):
        decoder_for(messages)
    assert len(set(decoder_for(messages, basket_column="sag").lines(messages, {}).receipts)) == 1


def test_a_message_that_does_not_fit_the_schema_goes_by_its_names():
    first = {"order_id": 1, "lines": [{"id": 10 + n, "name": "tea"} for n in range(5)]}
    batch = decoder_for([first]).receipts([first, {"id": 1, "items": [{"sku": "jam"}]}], {})
    assert baskets_of(batch) == [["tea"], ["jam"]]
    assert batch.receipts[0] == batch.receipts[1]
