"""A fast path for the commonest messages, which makes Python objects only of distinct values.

With msgspec alone they cost three times as much, and a whole worker over a third more.
The values of each field are joined into one JSON list, which msgspec checks and unescapes.
If any message is not flat like ``{"id": …, "time": …, "store": …, "items": ["tea", 42]}`` or
a bare list, the whole batch is left to `MessageDecoder`, whose result this must equal.
"""

from collections.abc import Sequence
from datetime import tzinfo
from typing import Any

import msgspec
import numpy as np

from stream_fim.baskets.batch import NO_TIME, Batch, objects
from stream_fim.baskets.limits import MAX_FIELD_LENGTH
from stream_fim.baskets.spans import former_key_of, joined, key_of, numbered
from stream_fim.baskets.times import times_ms
from stream_fim.input.messages.outline import outline_of
from stream_fim.input.messages.receipts import all_text, combined_keys, label_keys, texts_of
from stream_fim.input.schema.messages import Schema
from stream_fim.native.arrays import Ints, Words
from stream_fim.native.jit import signed, step
from stream_fim.settings.reading import ReadSettings

FIELDS = ("store", "customer")
"""The `Batch.fields` that it can fill."""

_SPACE, _QUOTE, _BACKSLASH, _POINT, _ZERO, _NINE, _TILDE = b' "\\.09~'
_LOWEST = np.frombuffer(b'"0000-00-00 00:00:00', np.uint8)
_HIGHEST = np.frombuffer(b'"9999-99-99T99:99:59', np.uint8)
"""Each byte of an ISO time with seconds is between these."""
_decode_items = msgspec.json.Decoder(list[str | int]).decode
_decode_values = msgspec.json.Decoder(list[str | int | None]).decode


def can_scan(reading: ReadSettings, fields: Sequence[str], schema: Schema | None = None) -> bool:
    is_documented = schema is None or schema.is_documented
    return is_documented and not reading.columns and set(fields) <= set(FIELDS)


def scan_joined(
    text: Ints, fallback_times: Ints, zone: tzinfo | None, fields: Sequence[str]
) -> Batch | None:
    """The text has a message for each fallback time. A zero byte follows each, or a line feed."""
    if (outline := outline_of(text, len(fallback_times))) is None:
        return None
    ids, stamps, stores, customers, _ = outline.values
    if any(np.diff(spans).max(initial=0) > MAX_FIELD_LENGTH for spans in (ids, stores, customers)):
        return None
    try:
        codes, names = _distinct(text, outline.items, _decode_items)
        times = _times(text, stamps, zone) if stamps.any() else None
        labels = {"store": _labels(text, stores), "customer": _labels(text, customers)}
        receipts: dict[str, Any] = {}
        if ids.any():
            receipts = combined_keys(_keys(*labels["store"]), _id_keys(text, ids), times)
    except ValueError:
        return None
    return Batch(
        outline.offsets,
        names if all_text(names) else list(map(str, names)),
        codes,
        fallback_times if times is None else np.where(times == NO_TIME, fallback_times, times),
        fields={field: objects(labels[field][1])[labels[field][0]] for field in fields},
        **receipts,
    )


def _distinct(text: Ints, spans: Ints, decode: Any) -> tuple[Ints, list[Any]]:
    """Each value's code, and each code's value."""
    codes, firsts = numbered(text, spans)
    return codes, decode(b"[%b]" % joined(text, firsts, b","))


def _column(text: Ints, spans: Ints) -> tuple[Ints, list[Any]]:
    """`_distinct` for a key that can be absent, which is as good as null."""
    if (is_given := spans[:, 1] > 0).all():
        return _distinct(text, spans, _decode_values)
    codes = np.full(len(spans), -1)
    codes[is_given], values = _distinct(text, spans[is_given], _decode_values)
    return codes, [*values, None]


def _labels(text: Ints, spans: Ints) -> tuple[Ints, list[Any]]:
    codes, values = _column(text, spans)
    return codes, texts_of(values)


def _keys(codes: Ints, labels: list[Any]) -> Words:
    return label_keys(labels).take(codes, axis=1)


def _id_keys(text: Ints, spans: Ints) -> Words:
    keys = np.empty((2, len(spans)), np.uint64)
    return keys if _hash_plain(text, spans, keys) else _keys(*_labels(text, spans))


def _times(text: Ints, spans: Ints, zone: tzinfo | None) -> Ints:
    """Without their seconds few times are distinct, and only those are parsed."""
    minutes, rest_ms = text.copy(), np.zeros(len(spans), np.int64)
    _move_seconds(minutes, spans, rest_ms)
    minutes.flags.writeable = False  # as the text is, or kernels would be compiled for both
    codes, values = _column(minutes, spans)
    times, rejections = times_ms(values, zone)
    if rejections:
        raise ValueError
    return times.take(codes) + rest_ms


@step
def _hash_plain(text: Ints, spans: Ints, keys: Words) -> bool:
    """False unless each value is a whole number, or ASCII that has nothing to unescape or strip."""
    for row in range(len(spans)):
        start, stop = signed(spans[row, 0]), signed(spans[row, 1])
        if text[start] == _QUOTE:
            start, stop, lowest, highest = start + 1, stop - 1, _SPACE + 1, _TILDE
        elif text[start] == _ZERO and stop - start > 1:
            return False
        else:
            lowest, highest = _ZERO, _NINE
        for byte in text[start:stop]:
            if not lowest <= byte <= highest or byte == _BACKSLASH:
                return False
        keys[0, row] = key_of(text, start, stop, np.uint64(0))
        keys[1, row] = former_key_of(text, start, stop)
    return True


@step
def _move_seconds(text: Ints, spans: Ints, rest_ms: Ints) -> None:
    """Set the seconds of ISO times to zero, fractions too, and note them as milliseconds."""
    for row in range(len(spans)):
        time = text[spans[row, 0] : spans[row, 1]]
        if len(time) <= len(_LOWEST) or not _has_seconds(time):
            continue
        at, unit_ms = len(_LOWEST) - 2, 10_000
        while _ZERO <= time[at] <= _NINE:
            rest_ms[row] += (time[at] - _ZERO) * unit_ms
            time[at], unit_ms, at = _ZERO, unit_ms // 10, at + 1
            if at == len(_LOWEST):
                if time[at] != _POINT:
                    break
                at += 1


@step
def _has_seconds(time: Ints) -> bool:
    fits = True
    for at in range(len(_LOWEST)):
        fits &= _LOWEST[at] <= time[at] <= _HIGHEST[at]
    return fits
