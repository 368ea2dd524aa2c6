import json
from datetime import datetime
from itertools import product
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stream_fim.input.messages.decoder import MessageDecoder
from stream_fim.input.messages.scanner import FIELDS, scan_joined
from stream_fim.settings.reading import ReadSettings

words = st.sampled_from(["tea", " Tea ", "42", "", 'a"b', "a\\", "Łódź", "\0", 42, 0, 10**30])
times = st.integers(0, 2 * 10**9) | st.builds(
    datetime.isoformat,
    st.datetimes(datetime(1900, 1, 1), datetime(2100, 1, 1), timezones=st.timezones()),
    st.sampled_from("T "),
    st.sampled_from(["minutes", "seconds", "milliseconds", "microseconds"]),
)
fields = {name: words | st.none() for name in ("id", *FIELDS)} | {"time": times | st.none()}
usual = st.builds(
    lambda *parts, **style: json.dumps(*parts, **style).encode(),
    st.lists(words) | st.fixed_dictionaries({"items": st.lists(words)}, optional=fields),
    ensure_ascii=st.booleans(),
    indent=st.sampled_from([None, "\t"]),
    sort_keys=st.booleans(),
)
SPLINTERS = [*(bytes([c]) for c in b'"\\,:[]{}\0\xff 0.-Z7\n'), b"", b"null", b'"items":[1],']


def scanned(messages, zone=None, end=b"\0"):
    stamps = np.arange(len(messages))
    text = np.frombuffer(end.join([*messages, b""]), np.uint8)
    batch = scan_joined(text, stamps, zone, FIELDS)
    if batch is not None:
        assert rows(batch) == rows(
            MessageDecoder(ReadSettings(), zone, FIELDS).decode(messages, stamps)
        )
    return batch


def rows(batch):
    assert batch.rejections is None
    return (
        [[batch.names[code] for code in codes] for codes in batch.items.tolist()],
        batch.times.tolist(),
        [0] * len(batch) if batch.receipts is None else batch.receipts.tolist(),
        {name: column.tolist() for name, column in batch.fields.items()},
    )


@given(st.lists(usual, min_size=1, max_size=5))
def test_usual_messages_are_scanned_to_what_the_decoder_gives(messages):
    assert scanned(messages) is not None


def test_a_damaged_message_is_left_to_the_decoder_or_read_alike():
    message = b'{"id": "r1", "time": "2026-03-01T09:30:07Z", "store": 7, "items": ["tea", 42]}'
    damaged = [
        message[:place] + splinter + message[place + cut :]
        for place, cut, splinter in product(range(len(message)), range(3), SPLINTERS)
    ]
    read = sum(scanned([b"[]", text, b'["tea"]']) is not None for text in damaged)
    assert len(damaged) / 10 < read < len(damaged) / 2


@pytest.mark.parametrize(
    "message",
    [b"", b"{}", b'["a"]\0["b"]', b'[{"sku": "a"}]', b'{"items": [], "time": "2026-03-01 09:30"}'],
)
def test_other_messages_are_left_to_the_decoder(message):
    assert scanned([message]) is None


def test_lines_are_scanned_only_if_each_is_one_message():
    assert len(scanned([b'["a"]\r', b' {"items": ["b"]}'], end=b"\n")) == 2
    assert scanned([b'["a",', b'"b"] ["c"]'], end=b"\n") is None


@pytest.mark.parametrize("number", [b'"r1"', b'" r1"', b'"\\u00721"', b"7", b"07", b'""', b"null"])
def test_an_id_has_one_key_however_it_is_written(number):
    assert (scanned([b'{"items": [], "id": %b}' % number]) is None) == (number == b"07")


@pytest.mark.parametrize("seconds", ["60", "7", "07.", "007", "0a", "07,5", "07.1234567"])
def test_odd_seconds_are_scanned_just_if_the_decoder_reads_them(seconds):
    messages = [json.dumps({"items": [], "time": f"2026-03-01T09:30:{seconds}Z"}).encode()]
    is_read = MessageDecoder(ReadSettings(), None).decode(messages).rejections is None
    assert (scanned(messages) is not None) == is_read


def test_a_batch_with_more_names_than_usual_is_scanned():
    assert len(scanned([b'["a long product name, %d"]' % n for n in range(50_000)]).names) == 50_000


def test_a_time_without_an_offset_is_placed_in_the_zone():
    batch = scanned([b'{"items": [], "time": "1970-01-02 09:00"}'], ZoneInfo("Asia/Tokyo"))
    assert batch.times.tolist() == [86_400_000]
