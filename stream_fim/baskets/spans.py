"""Pieces of a text, hashed and numbered where they lie, so that only distinct ones become strings.

A text is an array of bytes, and spans are an array with a row for each piece: its start and stop.
"""

from secrets import randbits
from typing import Any

import numpy as np

from stream_fim.native.arrays import Ints, Records, Words
from stream_fim.native.hashing import ODD_FACTOR, empty_table, place_of, scrambled
from stream_fim.native.jit import signed, step

_USUAL_NAMES = 40_000
SECRET = np.uint64(randbits(64))
"""The key for hashes that never leave this process, so that no feed can make two texts collide."""
_WORD = 8
_SIP_START = tuple(np.frombuffer(b"somepseudorandomlygeneratedbytes", ">u8").astype(np.uint64))


def keys_of(texts: list[str]) -> Words:
    """Two rows: `key_of` each one's UTF-8 with no secret, and `former_key_of` it."""
    data = "".join(texts).encode()
    pieces = texts if data.isascii() else map(str.encode, texts)
    lengths, keys = (
        np.fromiter(map(len, pieces), int, len(texts)),
        np.empty((2, len(texts)), np.uint64),
    )
    _hash(np.frombuffer(data, np.uint8), lengths, keys)
    return keys


def numbered(text: Ints, spans: Ints) -> tuple[Ints, Ints]:
    """Each piece's code, and the span of each code's first piece."""
    codes, room = np.empty(len(spans), np.int32), _USUAL_NAMES
    while True:
        firsts = np.empty((min(room, len(spans)), 2), np.int32)
        if (count := _number(text, spans, SECRET, empty_table(len(firsts)), codes, firsts)) >= 0:
            return codes, firsts[:count]
        room *= 8


def joined(text: Ints, spans: Ints, separator: bytes) -> bytes:
    r"""
    >>> joined(np.frombuffer(b"tea jam", np.uint8), np.array([[4, 7], [0, 3]], np.int32), b"+")
    b'jam+tea'
    """
    out = np.full((spans[:, 1] - spans[:, 0]).sum() + len(spans), ord(separator), np.uint8)
    _join(text, spans, out)
    return out[:-1].tobytes()


@step
def word_at(text: Ints, at: int) -> Any:
    """The eight bytes from there on, the first lowest, with zeros past the end of the text."""
    word = np.uint64(0)
    if at + _WORD <= len(text):
        for byte in range(_WORD):  # This compiles to one load.
            word |= np.uint64(text[np.uint64(at) + np.uint64(byte)]) << np.uint64(8 * byte)
        return word
    for byte in range(len(text) - at):
        word |= np.uint64(text[at + byte]) << np.uint64(8 * byte)
    return word


@step
def _rotated(word: Any, bits: int) -> Any:
    return word << np.uint64(bits) | word >> np.uint64(64 - bits)


@step
def _sip_round(a: Any, b: Any, c: Any, d: Any) -> tuple[Any, Any, Any, Any]:
    a, c = a + b, c + d
    b, d = _rotated(b, 13) ^ a, _rotated(d, 16) ^ c
    a, c = _rotated(a, 32) + d, c + b
    return a, _rotated(b, 17) ^ c, _rotated(c, 32), _rotated(d, 21) ^ a


@step
def key_of(text: Ints, start: int, stop: int, secret: Any) -> Any:
    """SipHash-1-3 of a piece, as Python hashes its strings, or 0 if it is empty."""
    if start == stop:
        return np.uint64(0)
    a, b, c, d = _SIP_START
    a, c, last = a ^ secret, c ^ secret, np.uint64(stop - start) << np.uint64(56)
    while stop - start >= _WORD:
        word, start = word_at(text, start), start + _WORD
        a, b, c, d = _sip_round(a, b, c, d ^ word)
        a ^= word
    last |= word_at(text, start) & ((np.uint64(1) << np.uint64(8 * (stop - start))) - np.uint64(1))
    a, b, c, d = _sip_round(a, b, c, d ^ last)
    a, c = a ^ last, c ^ np.uint64(0xFF)
    for _ in range(3):
        a, b, c, d = _sip_round(a, b, c, d)
    return a ^ b ^ c ^ d


@step
def secret_key_of(text: Ints, start: int, stop: int, secret: Any) -> Any:
    """As `key_of`, and quicker: a short piece is scrambled one to one, so it needs no hash."""
    if not 0 < stop - start < _WORD:
        return key_of(text, start, stop, secret)
    packed = word_at(text, start) << np.uint64(64 - 8 * (stop - start)) | np.uint64(stop - start)
    return scrambled(packed ^ secret)


@step
def former_key_of(text: Ints, start: int, stop: int) -> Any:
    """The hash in the first release's stored fingerprints. Texts are easily made to share it."""
    if start == stop:
        return np.uint64(0)
    key = np.uint64(stop - start) * ODD_FACTOR
    while stop - start > _WORD:
        key, start = scrambled(key ^ word_at(text, start)), start + _WORD
    return scrambled(key ^ word_at(text, start) << np.uint64(64 - 8 * (stop - start)))


@step
def _hash(text: Ints, lengths: Ints, keys: Words) -> None:
    start = 0
    for row in range(len(lengths)):
        keys[0, row] = key_of(text, start, start + lengths[row], np.uint64(0))
        keys[1, row] = former_key_of(text, start, start + lengths[row])
        start += lengths[row]


@step
def _number(text: Ints, spans: Ints, secret: Any, table: Records, codes: Ints, firsts: Ints) -> int:
    """Returns the number of codes, or -1 if there is no room for them. No piece is empty."""
    count = 0
    for row in range(len(spans)):
        start, stop = signed(spans[row, 0]), signed(spans[row, 1])
        key = secret_key_of(text, start, stop, secret)
        entry = table[np.uint64(place_of(table, key))]
        if entry.key == 0:
            if count == len(firsts):
                return -1
            firsts[count, 0], firsts[count, 1] = start, stop
            entry.key, entry.value, count = key, count, count + 1
        codes[row] = entry.value
    return count


@step
def _join(text: Ints, spans: Ints, out: Ints) -> None:
    size = 0
    for row in range(len(spans)):
        for at in range(spans[row, 0], spans[row, 1]):
            out[np.uint64(size)] = text[np.uint64(at)]
            size += 1
        size += 1
