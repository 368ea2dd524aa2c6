"""A short cut for the commonest messages, which makes no Python object for an item.

A kernel only finds where the values are, and numbers the distinct items. The values of each field
are then joined into one JSON list, so it is still msgspec that checks and unescapes them. If any
message is not flat like ``{"id": …, "time": …, "store": …, "items": ["tea", 42]}`` or a bare list,
the whole batch is left to `MessageDecoder`, whose result this must equal.
"""

from collections.abc import Sequence
from datetime import tzinfo
from typing import Any

import msgspec
import numpy as np

from stream_fim.arrays import Ints, Records
from stream_fim.baskets.batch import NO_TIME, Batch, objects
from stream_fim.baskets.receipts import all_text, receipt_keys, texts_of
from stream_fim.baskets.times import times_ms
from stream_fim.hashing import empty_table, place_of, scrambled
from stream_fim.jit import kernel, step

FIELDS = ("store", "customer")
"""The `Batch.fields` that it can fill."""

_KEYS = ("id", "time", *FIELDS, "items")
_ITEMS = len(_KEYS) - 1
_KEY_BYTES = np.array([list(f'"{key}"'.encode().ljust(16, b"\0")) for key in _KEYS], np.uint8)
_QUOTE, _BACKSLASH, _COMMA, _COLON, _OPEN_LIST, _CLOSE_LIST, _OPEN, _CLOSE = b'"\\,:[]{}'
_NULL = np.frombuffer(b"null", np.uint8)
_END = 0
"""Follows each message, and is valid nowhere in one."""
_ODD = -1
_USUAL_NAMES = 20_000
_decode_items = msgspec.json.Decoder(list[str | int]).decode
_decode_values = msgspec.json.Decoder(list[str | int | None]).decode


def scan(
    messages: Sequence[Any], fallback_times: Ints, zone: tzinfo | None, fields: Sequence[str]
) -> Batch | None:
    if not all(messages):
        return None
    text = np.frombuffer(b"\0".join([*messages, b""]), np.uint8)
    return scan_joined(text, fallback_times, zone, fields)


def scan_joined(
    text: Ints, fallback_times: Ints, zone: tzinfo | None, fields: Sequence[str]
) -> Batch | None:
    """The text has a message for each fallback time, each followed by a zero byte."""
    count = len(fallback_times)
    values = np.zeros((count, len(_KEYS), 2), np.int32)
    items, offsets = np.empty((len(text) // 2, 2), np.int32), np.zeros(count + 1, np.int64)
    if len(text) >= 1 << 31 or not _scan(text, values, items, offsets):
        return None
    codes, distinct = _numbered(text, items[: offsets[-1]])
    try:
        names: list[Any] = _decode_items(_as_list(text, distinct))
        columns = {
            key: _decode_values(_as_list(text, np.ascontiguousarray(values[:, number])))
            for number, key in enumerate(_KEYS[:_ITEMS])
            if values[:, number, 1].any()
        }
    except ValueError:
        return None
    nothing = [None] * count
    times, faults = times_ms(columns["time"], zone) if "time" in columns else (None, {})
    if faults:
        return None
    texts = {key: texts_of(column) for key, column in columns.items() if key != "time"}
    receipts = None
    if "id" in texts:
        receipts = receipt_keys(texts.get("store", nothing), texts["id"], times)
    return Batch(
        offsets,
        names if all_text(names) else list(map(str, names)),
        codes,
        fallback_times if times is None else np.where(times == NO_TIME, fallback_times, times),
        receipts,
        fields={field: objects(texts.get(field, nothing)) for field in fields},
    )


@step
def _past_space(text: Ints, at: int) -> int:
    while text[at] == 32 or text[at] == 10 or text[at] == 13 or text[at] == 9:
        at += 1
    return at


@step
def _past_value(text: Ints, at: int) -> int:
    """Past a string, a whole number or a word such as null."""
    start = at
    if text[at] != _QUOTE:
        while 48 <= text[at] <= 57 or 97 <= text[at] <= 122:
            at += 1
        return at if at > start else _ODD
    while True:
        at += 1
        byte = text[np.uint32(at)]  # Unsigned, so that Numba tests for no negative index.
        if byte == _QUOTE:
            return at + 1
        if byte == _BACKSLASH:
            at += 1
            byte = text[at]
        if byte == _END:
            return _ODD


@step
def _past_items(text: Ints, at: int, items: Ints, count: int) -> tuple[int, int]:
    """Notes where each item is, after the `count` known, and returns the new count too."""
    if text[at] != _OPEN_LIST:
        return _ODD, count
    at = _past_space(text, at + 1)
    if text[at] == _CLOSE_LIST:
        return at + 1, count
    while True:
        stop = _past_value(text, at)
        if stop == _ODD:
            return _ODD, count
        items[count, 0], items[count, 1] = at, stop
        at, count = _past_space(text, stop), count + 1
        if text[at] != _COMMA:
            return at + 1 if text[at] == _CLOSE_LIST else _ODD, count
        at = _past_space(text, at + 1)


@step
def _key_at(text: Ints, at: int) -> int:
    for key in range(len(_KEY_BYTES)):
        length = 0
        while _KEY_BYTES[key, length] and text[at + length] == _KEY_BYTES[key, length]:
            length += 1
        if not _KEY_BYTES[key, length]:
            return key
    return _ODD


@step
def _past_object(text: Ints, at: int, values: Ints, items: Ints, count: int) -> tuple[int, int]:
    """Notes where each key's value is. An absent key keeps its empty span."""
    while True:
        at = _past_space(text, at + 1)
        key = _key_at(text, at)
        if key == _ODD or values[key, 1]:
            return _ODD, count
        at = _past_space(text, _past_value(text, at))
        if text[at] != _COLON:
            return _ODD, count
        start = _past_space(text, at + 1)
        if key == _ITEMS:
            stop, count = _past_items(text, start, items, count)
        else:
            stop = _past_value(text, start)
        if stop == _ODD:
            return _ODD, count
        values[key, 0], values[key, 1] = start, stop
        at = _past_space(text, stop)
        if text[at] != _COMMA:
            return at + 1 if text[at] == _CLOSE and values[_ITEMS, 1] else _ODD, count


@kernel
def _scan(text: Ints, values: Ints, items: Ints, offsets: Ints) -> bool:
    at = count = 0
    for row in range(len(values)):
        at = _past_space(text, at)
        if text[at] == _OPEN:
            at, count = _past_object(text, at, values[row], items, count)
        else:
            at, count = _past_items(text, at, items, count)
        if at == _ODD or text[_past_space(text, at)] != _END:
            return False
        at, offsets[row + 1] = _past_space(text, at) + 1, count
    return at == len(text)


def _numbered(text: Ints, items: Ints) -> tuple[Ints, Ints]:
    """Each item's code, and the span of each code's first item."""
    codes, distinct = np.empty(len(items), np.int32), np.empty_like(items)
    seed = np.uint64(hash(__name__) % 2**64)  # It differs by process, so no feed can collide.
    room = min(len(items), _USUAL_NAMES)
    while (count := _number(text, items, seed, empty_table(room), codes, distinct[:room])) == _ODD:
        room = min(len(items), 8 * room)
    return codes, distinct[:count]


@kernel
def _number(text: Ints, items: Ints, seed: Any, table: Records, codes: Ints, distinct: Ints) -> int:
    count = 0
    for item in range(len(items)):
        start, stop = items[item, 0], items[item, 1]
        key = seed
        for chunk in range(start, stop, 8):
            word = np.uint64(0)
            for at in range(chunk, min(chunk + 8, stop)):
                word = word << np.uint64(8) | np.uint64(text[np.uint32(at)])
            key = scrambled(key ^ word)
        entry = table[place_of(table, key)]
        if entry.key == 0:
            if count == len(distinct):
                return _ODD
            distinct[count, 0], distinct[count, 1] = start, stop
            entry.key, entry.value, count = key, count, count + 1
        codes[item] = entry.value
    return count


@kernel
def _as_list(text: Ints, spans: Ints) -> Any:
    """The JSON list of those values, with null for an empty span."""
    out = np.empty((spans[:, 1] - spans[:, 0]).sum() + 5 * len(spans) + 2, np.uint8)
    out[0], size = _OPEN_LIST, 1
    for row in range(len(spans)):
        if row:
            out[size] = _COMMA
            size += 1
        for byte in text[spans[row, 0] : spans[row, 1]] if spans[row, 1] else _NULL:
            out[size] = byte
            size += 1
    out[size] = _CLOSE_LIST
    return out[: size + 1]
