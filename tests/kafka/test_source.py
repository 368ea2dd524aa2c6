import json

import msgspec
from kafka.record.default_records import DefaultRecordBatchBuilder

from stream_fim.baskets.batch import NO_TIME
from stream_fim.kafka.clients.records import Fetched
from stream_fim.kafka.worker.batches import MESSAGE_BYTES
from stream_fim.kafka.worker.source import InputPartition
from stream_fim.kafka.worker.timekeeper import Outlook, Position
from stream_fim.settings.reading import ReadSettings
from stream_fim.settings.stream import StreamSettings
from tests.streams import NOON_MS, batch

DAY_MS = 86_400_000
NOW_MS = NOON_MS + 100 * DAY_MS


def source_at(position):
    return InputPartition(StreamSettings(window="2h"), ReadSettings(), position)


def admit(source, messages):
    builder = DefaultRecordBatchBuilder(2, 0, 0, -1, -1, -1, 1 << 30)
    for offset, message in enumerate(messages):
        builder.append(offset, NOW_MS, None, json.dumps(message).encode(), [])
    records = source.decode(Fetched(0, len(messages), [memoryview(builder.build())]))
    return source.admit(records, Outlook(NO_TIME, NOW_MS, NO_TIME), NOW_MS)[0]


def test_a_basket_that_was_held_in_a_position_of_the_first_release_is_sent_on():
    jump = NOON_MS + DAY_MS
    stored = {"offset": 0, "time_ms": NOON_MS, "newest_ms": NOON_MS, "lead_ms": None}
    stored |= {"held": batch([["tea"]], [jump]).pack(), "held_ms": jump, "has_baskets": True}
    source = source_at(msgspec.convert(stored, Position))
    assert source.position(0).held_times == (jump,)
    sent = admit(source, 10 * [{"time": jump, "items": ["jam"]}])
    assert [sent.names[code] for code in sent.items.values] == ["tea"] + 10 * ["jam"]
    assert source.position(10).time_ms == jump


def large(number, items):
    return {"time": NOON_MS, "items": [f"{number} {item} " + 900 * "x" for item in range(items)]}


def test_records_too_large_to_hold_in_a_position_are_sent_on():
    source = source_at(Position())
    sent = admit(source, [large(number, 300) for number in range(5)])
    assert (len(sent), sent.rejections) == (5, None)
    assert len(msgspec.msgpack.encode(source.position(5))) < MESSAGE_BYTES


def test_a_record_that_no_message_has_room_for_is_rejected_alone():
    sent = admit(source_at(Position()), [large(n, 1100 if n == 3 else 1) for n in range(15)])
    assert [rejection and rejection.reason for rejection in sent.rejections] == [None] * 3 + [
        "too_large"
    ] + [None] * 11
