"""Lines that come one to a message give the receipts that a table of them gives."""

import json
import random

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stream_fim import mine
from stream_fim.input.messages.decoder import MessageDecoder, parse_all
from stream_fim.input.schema.messages import settle
from stream_fim.lines import joiner
from stream_fim.lines.messages import line_batch
from stream_fim.settings.reading import ReadSettings
from tests import oracle
from tests.streaming.test_corrections import ALL_OF_THEM, counts
from tests.streams import MINUTE_MS, NOON_MS, Disk, examples, shop

HOUR_MS = 60 * MINUTE_MS
WINDOW = {"window": "2d", "slide": "1h", **ALL_OF_THEM}


def decoded(messages):
    messages, rejections = parse_all([json.dumps(message).encode() for message in messages])
    schema = settle(messages[:20], ReadSettings())
    assert schema.is_lines
    return line_batch(
        MessageDecoder(ReadSettings(), None, schema=schema).lines(messages, rejections)
    )


def streamed(messages, piece=1, **settings):
    """Each piece goes to a stream that is restored from the last one's checkpoint."""
    disk, lines, settings = Disk(), decoded(messages), settings or WINDOW
    for start in range(0, len(lines), piece):
        stream, some = disk.miner(**settings), lines.slice(start, start + piece)
        list(stream.resume())
        now_ms = max(NOON_MS, 0 if some.times is None else int(some.times.max()))
        list(stream.hold(stream.joiner.add(some)))
        list(stream.hold(stream.joiner.join(now_ms)))
        list(stream.advance(now_ms))
        disk.save(stream)
    list(stream.hold(stream.joiner.join()))
    stream.flush()
    return stream


def line(number, sku, minute=0, **more):
    return {"receipt_id": number, "sku": sku, "time": NOON_MS + minute * MINUTE_MS, **more}


@settings(max_examples=examples(6))
@given(st.integers(0, 999), st.sampled_from([WINDOW, {"window": 500, "slide": 5, **ALL_OF_THEM}]))
def test_lines_in_any_order_give_what_their_table_gives(seed, window):
    """Numbers come round every ten hours, and receipts run over the ends of blocks."""
    rng, lines = random.Random(seed), []
    for number, items in enumerate(shop(seed, 60, products=10)):
        for sku in items:
            minute, quantity = 30 * number + rng.randrange(100), rng.choice([1, 1, 1, 2, -1])
            lines.append(line(number % 20, sku, minute, quantity=quantity))
    expected = mine(pl.DataFrame(lines), min_count=1, max_length=2).itemsets()
    lines.sort(key=lambda each: each["time"] + rng.choice([0, 0, 9]) * rng.randrange(HOUR_MS))
    assert counts(streamed(lines, 25, **window).itemsets()) == counts(expected)


@settings(max_examples=examples(6))
@given(st.integers(0, 999), st.booleans())
def test_changes_leave_the_rows_that_the_database_has(seed, is_timed):
    rng, rows, changes = random.Random(seed), {}, []
    for key in range(150):
        key = rng.choice(list(rows)) if key > 20 and rng.random() < 0.4 else key
        if key in rows and rng.random() < 0.5:
            changes += [{"op": "d", "before": {"id": rows.pop(key)["id"]}, "after": None}, None]
            continue
        order, op = rng.randrange(30), "u" if key in rows else "c"
        rows[key] = {"id": key, "order_id": order, "sku": f"p{rng.randrange(8)}"}
        rows[key] |= {"created_at": NOON_MS + order * 20 * MINUTE_MS} if is_timed else {}
        changes.append({"op": op, "before": None, "after": rows[key]})
    orders = [[r["sku"] for r in rows.values() if r["order_id"] == n] for n in range(30)]
    window = WINDOW if is_timed else {"window": 100, "slide": 5, **ALL_OF_THEM}
    assert counts(streamed(changes, 20, **window).itemsets()) == oracle.itemsets(orders, 1, 2)


SALES = [line(1, "tea", quantity=1), line(1, "jam"), line(2, "oil", 90), line(2, "egg", 90)]


@pytest.mark.parametrize(
    ("late", "first"),
    [
        (line(1, "rye"), ["tea", "jam", "rye"]),
        (line(1, "rye", -1), ["tea", "jam", "rye"]),
        (line(1, "jam", quantity=-1), ["tea"]),
        (line(1, "jam", 200, quantity=-1), ["tea", "jam"]),
        (line(1, None, order_status="cancelled"), []),
        (line(1, "rye", quantity="some"), []),
    ],
)
def test_a_line_that_comes_after_its_receipt_was_counted_corrects_it(late, first):
    expected = oracle.itemsets([first, ["oil", "egg"]], 1, 2)
    assert counts(streamed([*SALES, late]).itemsets()) == expected


def test_past_the_limit_open_receipts_count_as_they_stand_and_lose_nothing(monkeypatch):
    monkeypatch.setattr(joiner, "MAX_OPEN_LINES", 2)
    stream, lines = Disk().miner(**WINDOW), decoded([SALES[n] for n in (0, 2, 1, 3)])
    for row in range(len(lines)):
        list(stream.hold(stream.joiner.add(lines.slice(row, row + 1))))
        assert stream.joiner.open_lines == (row + 1) % 3
    list(stream.hold(stream.joiner.join()))
    list(stream.advance(NOON_MS + 3 * HOUR_MS))
    assert counts(stream.itemsets()) == oracle.itemsets([["tea", "jam"], ["oil", "egg"]])


def test_lines_are_forgotten_with_their_receipts():
    disk = Disk()
    stream, sizes = disk.miner(**WINDOW | {"window": "2h"}), []
    for hour in range(40):
        lines = decoded([line(hour, "tea", 60 * hour), line(hour, "jam", 60 * hour)])
        stream.joiner.add(lines)
        list(stream.hold(stream.joiner.join()))
        list(stream.advance(NOON_MS + hour * HOUR_MS))
        disk.save(stream)
        sizes.append(sum(key.startswith(b"m/lines/") for key in disk))
    assert max(sizes) == sizes[-1] == 7
