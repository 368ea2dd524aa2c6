"""Where the values of flat JSON messages are. No library tells that without making objects of them.

It checks the punctuation between values, and leaves the values themselves unchecked.
"""

from typing import NamedTuple

import numpy as np

from stream_fim.baskets.spans import word_at
from stream_fim.native.arrays import Ints
from stream_fim.native.intrinsics import lowest_bit
from stream_fim.native.jit import signed, step

KEYS = ("id", "time", "store", "customer", "items")

_ITEMS = KEYS.index("items")
_KEY_BYTES = np.array([list(f'"{key}"'.encode().ljust(16, b"\0")) for key in KEYS], np.uint8)
_SPACE, _QUOTE, _BACKSLASH, _COMMA, _COLON, _OPEN_LIST, _CLOSE_LIST, _OPEN, _CLOSE = b' "\\,:[]{}'
_ONES, _SPACES, _QUOTES, _BACKSLASHES, _TOP_BITS = (
    np.uint64(byte * 0x0101010101010101) for byte in (1, _SPACE, _QUOTE, _BACKSLASH, 0x80)
)
_IS_SPACE = np.isin(np.arange(256), list(b" \t\r\n"))
_ODD = -1


class Outline(NamedTuple):
    values: Ints
    """For each of `KEYS`, a span for each message. It is (0, 0) where the key is absent."""
    items: Ints
    """The spans of all the items."""
    offsets: Ints
    """Where each message's items start among them."""


def outline_of(text: Ints, count: int) -> Outline | None:
    """None unless the text is that many messages, each a flat object with `KEYS` or a list.

    The same control character follows each message, and is in none.
    """
    values, offsets = np.zeros((len(KEYS), count, 2), np.int32), np.zeros(count + 1, np.int64)
    items = np.empty((len(text) // 2, 2), np.int32)
    if len(text) >= 1 << 31 or not _trace(text, values, items, offsets):
        return None
    return Outline(values, items[: offsets[-1]], offsets)


@step
def _byte(text: Ints, at: int) -> int:
    return signed(text[np.uint64(at)])  # Unsigned, so that Numba tests for no negative index.


@step
def _past_space(text: Ints, at: int) -> int:
    while _byte(text, at) <= _SPACE and _IS_SPACE[text[at]] and text[at] != text[-1]:
        at += 1
    return at


@step
def _past_plain(text: Ints, at: int) -> int:
    """To the next quote, backslash or control character, eight bytes at a time."""
    while True:
        word = word_at(text, at)
        borrows = ((word ^ _QUOTES) - _ONES) | ((word ^ _BACKSLASHES) - _ONES) | (word - _SPACES)
        found = borrows & ~word & _TOP_BITS
        if found:
            return at + (lowest_bit(found) >> 3)
        at += 8


@step
def _past_value(text: Ints, at: int) -> int:
    """Past a string, a whole number or a word such as null."""
    start = at
    if _byte(text, at) != _QUOTE:
        while 48 <= _byte(text, at) <= 57 or 97 <= _byte(text, at) <= 122:
            at += 1
        return at if at > start else _ODD
    at = _past_plain(text, at + 1)
    while _byte(text, at) == _BACKSLASH and _byte(text, at + 1) >= _SPACE:
        at = _past_plain(text, at + 2)
    return at + 1 if _byte(text, at) == _QUOTE else _ODD


@step
def _past_items(text: Ints, at: int, items: Ints, count: int) -> tuple[int, int]:
    """Notes where each item is, after the `count` known, and returns the new count too."""
    if _byte(text, at) != _OPEN_LIST:
        return _ODD, count
    at = _past_space(text, at + 1)
    if _byte(text, at) == _CLOSE_LIST:
        return at + 1, count
    while True:
        stop = _past_value(text, at)
        if stop == _ODD:
            return _ODD, count
        items[np.uint64(count), 0], items[np.uint64(count), 1] = at, stop
        at, count = _past_space(text, stop), count + 1
        if _byte(text, at) != _COMMA:
            return at + 1 if _byte(text, at) == _CLOSE_LIST else _ODD, count
        at = _past_space(text, at + 1)


@step
def _past_key(text: Ints, at: int) -> tuple[int, int]:
    """Returns its place among `KEYS` too."""
    for key in range(len(_KEY_BYTES)):
        length = 0
        while _KEY_BYTES[key, length] and _byte(text, at + length) == _KEY_BYTES[key, length]:
            length += 1
        if not _KEY_BYTES[key, length]:
            return at + length, key
    return _ODD, 0


@step
def _past_object(text: Ints, at: int, values: Ints, items: Ints, count: int) -> tuple[int, int]:
    """Notes where each key's value is."""
    while True:
        at, key = _past_key(text, _past_space(text, at + 1))
        if at == _ODD or values[key, 1] or _byte(text, _past_space(text, at)) != _COLON:
            return _ODD, count
        start = _past_space(text, _past_space(text, at) + 1)
        if key == _ITEMS:
            stop, count = _past_items(text, start, items, count)
        else:
            stop = _past_value(text, start)
        if stop == _ODD:
            return _ODD, count
        values[key, 0], values[key, 1] = start, stop
        at = _past_space(text, stop)
        if _byte(text, at) != _COMMA:
            return at + 1 if _byte(text, at) == _CLOSE and values[_ITEMS, 1] else _ODD, count


@step
def _trace(text: Ints, values: Ints, items: Ints, offsets: Ints) -> bool:
    at = count = 0
    for row in range(len(offsets) - 1):
        at = _past_space(text, at)
        if _byte(text, at) == _OPEN:
            at, count = _past_object(text, at, values[:, row], items, count)
        else:
            at, count = _past_items(text, at, items, count)
        if at == _ODD or _byte(text, _past_space(text, at)) != text[-1]:
            return False
        at, offsets[row + 1] = _past_space(text, at) + 1, count
    return at == len(text)
