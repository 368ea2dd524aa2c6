import json
from itertools import islice
from unittest.mock import Mock

from stream_fim.events.types import encoder
from stream_fim.web import stream as sse
from stream_fim.web.stream import EventLog, Selection
from tests.web import events
from tests.web.client import get, request


def frames(stream):
    """Each event as a browser would see it: (last id, data)."""
    fields = {}
    for line in stream:
        name, _, value = line.decode().rstrip("\n").partition(": ")
        fields[name] = value
        if not name and "data" in fields:
            yield fields["id"], json.loads(fields.pop("data"))


def test_a_client_gets_the_new_events_that_it_asked_for(server):
    server.apply([events.lift_shift(scope="store=s1")])
    stream = request(server.url, "/api/events", scope="store=s1", topic="alerts")
    wanted = events.item_shift(scope="store=s1")
    server.apply([events.window(scope="store=s1"), events.lift_shift(), wanted])
    assert next(frames(stream))[1]["id"] == wanted.id


def test_a_client_that_reconnects_misses_and_repeats_nothing(server):
    with request(server.url, "/api/events") as stream:
        server.apply([events.window(seq=1), events.window(seq=2)])
        last_id, _ = next(frames(stream))
    server.apply([events.window(seq=3)])
    stream = request(server.url, "/api/events", {"Last-Event-ID": last_id})
    assert [event["seq"] for _, event in islice(frames(stream), 2)] == [2, 3]


def test_an_id_from_another_server_gets_a_reset_and_then_the_news(server):
    stream = frames(request(server.url, "/api/events", {"Last-Event-ID": "elsewhere-0"}))
    assert next(stream)[1] == {"type": "reset"}
    server.apply([events.window(seq=7)])
    assert next(stream)[1]["seq"] == 7


def test_the_log_is_bounded_and_says_when_a_client_fell_off_it():
    log = EventLog(kept=10)
    for seq in range(100):
        log.extend([events.window(seq=seq)])
    assert log.read(90, Selection())[0].count(b"window.closed") == 10
    text, position = log.read(80, Selection())
    assert text.startswith(b"event: reset") and position == 100


def test_a_client_that_reads_nothing_holds_nobody_up(server):
    stalled = request(server.url, "/api/events")
    other = request(server.url, "/api/events", topic="alerts")
    bulky = events.itemset(["x" * 1000], 1)
    for _ in range(50):  # 50 MB, far more than a socket's buffers hold
        server.apply(1000 * [bulky])
    server.apply([events.lift_shift()])
    assert next(frames(other))[1]["type"] == "lift.shifted"
    assert get(server.url, "/api/status")["events"] == 50_001
    assert next(frames(stalled))[1]["id"] == bulky.id


def test_many_clients_get_every_event_from_one_encoding(server, monkeypatch):
    monkeypatch.setattr(sse, "encoder", Mock(wraps=encoder))
    streams = [request(server.url, "/api/events") for _ in range(20)]
    streams.pop().close()
    server.apply([events.window(seq=seq) for seq in range(600)])
    for stream in streams:
        assert [event["seq"] for _, event in islice(frames(stream), 600)] == list(range(600))
    assert sse.encoder.encode.call_count == 600
