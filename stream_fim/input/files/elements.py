"""The records of a JSON document that is not JSON Lines, read a stretch at a time.

A kernel finds where a stretch of whole values ends, and msgspec checks it and takes it apart.
"""

import re
from collections.abc import Iterator
from itertools import chain

import msgspec
import numpy as np

from stream_fim.errors import UsageError
from stream_fim.native.arrays import Ints
from stream_fim.native.jit import step
from stream_fim.settings.roles import recognise

MAX_VALUE_BYTES = 8 << 20
"""For one record, and for all that an object holds beside its array of records."""
NESTED = re.compile(rb"\s*\[\s*[\[{]")

_KEY = re.compile(rb'[\s,]*"(?:[^"\\]|\\.)*+"\s*:')
_QUOTE, _BACKSLASH, _COMMA, _ARRAY, _ARRAY_END, _OBJECT, _OBJECT_END = b'"\\,[]{}'
_values = msgspec.json.Decoder(msgspec.Raw).decode_lines
_array = msgspec.json.Decoder(list[msgspec.Raw]).decode


def records_of(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """The elements of an array, also of one under a key such as "orders", or else the values.

    >>> list(records_of(iter([b'{"orders": [["tea"], ', b'["jam"]]}'])))
    [b'["tea"]', b'["jam"]']
    """
    text = _filled(b"", chunks, 2 * MAX_VALUE_BYTES)
    try:
        if len(text) <= 2 * MAX_VALUE_BYTES:
            values = _values(text)
            yield from map(bytes, (len(values) == 1 and _elements(values[0])) or values)
        elif _whole_values(text[:MAX_VALUE_BYTES])[0]:
            yield from map(bytes, chain.from_iterable(_series(text, chunks)))
        else:
            yield from map(bytes, chain.from_iterable(_long_array(text.lstrip(), chunks)))
    except (msgspec.MsgspecError, ValueError, RecursionError) as error:
        if isinstance(error, UsageError):
            raise
        # In a long document, msgspec's count of bytes would be from the start of a stretch.
        cause = str(error).partition(" (byte")[0] if len(text) > 2 * MAX_VALUE_BYTES else str(error)
        raise UsageError(cause) from None


def _elements(value: msgspec.Raw | bytes) -> list[msgspec.Raw]:
    content = msgspec.json.decode(value, type=list[msgspec.Raw] | dict[str, msgspec.Raw])
    if isinstance(content, list):
        return content if NESTED.match(memoryview(value)) else []
    arrays = [key for key, raw in content.items() if NESTED.match(memoryview(raw))]
    if len(arrays) != 1:
        return []
    records = _array(content[arrays[0]])
    if "items" in recognise(arrays):  # They are one receipt's, unless they have items of their own.
        first = msgspec.json.decode(records[0])
        key = recognise(first).get("items") if type(first) is dict else None
        return records if key and type(first[key]) is list else []
    return records


def _series(text: bytes, chunks: Iterator[bytes]) -> Iterator[list[msgspec.Raw]]:
    """Values that follow one another with nothing around them."""
    while len(text := _filled(text, chunks, MAX_VALUE_BYTES)) > MAX_VALUE_BYTES:
        if not (end := _whole_values(text[:MAX_VALUE_BYTES])[0]):
            raise _too_large()
        yield _values(text[:end])
        text = text[end:]
    yield _values(text)


def _long_array(text: bytes, chunks: Iterator[bytes]) -> Iterator[list[msgspec.Raw]]:
    """What is around the array is checked as a short document, with a stand-in for the array."""
    start = 0
    if text.startswith(b"{"):  # The array is the member that is still open at the limit.
        key = _KEY.match(text, 1 + _whole_values(text[1:MAX_VALUE_BYTES])[1])
        start = key.end() if key else 0
    before = text[:start]
    if not NESTED.match(text, start) or not _elements(before + b"[[]]" + b"}" * bool(before)):
        raise _too_large()
    text = text[text.index(b"[", start) + 1 :]
    while True:
        text = _filled(text, chunks, MAX_VALUE_BYTES)
        _, comma, close = _whole_values(text[: MAX_VALUE_BYTES + 1])
        if close >= 0 or len(text) <= MAX_VALUE_BYTES:
            break
        if not comma:
            raise _too_large()
        yield _array(b"[%b]" % text[:comma])
        text = text[comma + 1 :]
    end = close + 1 or len(text)
    yield _array(b"[" + text[:end])
    after = _filled(text[end:], chunks, MAX_VALUE_BYTES)
    if len(after) > MAX_VALUE_BYTES or not _elements(before + b"[[]]" + after):
        raise _too_large()


def _too_large() -> UsageError:
    return UsageError(
        f"it holds a JSON value of over {MAX_VALUE_BYTES >> 20} MiB, "
        "which only a document's one array of records may be"
    )


def _filled(text: bytes, chunks: Iterator[bytes], size: int) -> bytes:
    """The text with what follows it, until it is over that size or there is no more."""
    parts, length = [text], len(text)
    while length <= size and (chunk := next(chunks, None)) is not None:
        parts.append(chunk)
        length += len(chunk)
    return b"".join(parts)


def _whole_values(text: bytes) -> tuple[int, int, int]:
    return _outermost(np.frombuffer(text, np.uint8))


@step
def _outermost(text: Ints) -> tuple[int, int, int]:
    """At the depth where the text starts: the end of the last whole array or object, the last
    comma (each 0 if there is none), and the bracket that closes that depth, or -1.
    """
    depth = end = comma = 0
    in_string = escaped = False
    for place, byte in enumerate(text):
        if in_string:
            in_string = escaped or byte != _QUOTE
            escaped = not escaped and byte == _BACKSLASH
        elif byte == _QUOTE:
            in_string = True
        elif byte in (_ARRAY, _OBJECT):
            depth += 1
        elif byte in (_ARRAY_END, _OBJECT_END):
            depth -= 1
            if depth < 0:
                return end, comma, place
            if depth == 0:
                end = place + 1
        elif byte == _COMMA and depth == 0:
            comma = place
    return end, comma, -1
