"""Rows of bare items with no quotes, coded straight from their bytes."""

from typing import Any

import numpy as np

from stream_fim.arrays import Flags, Ints, Records, Words
from stream_fim.baskets.batch import Batch
from stream_fim.hashing import empty_table, place_of, scrambled
from stream_fim.jit import step

_LINE_FEED, _SPACE, _TAB = b"\n \t"
_FIRST_ITEMS = 20_000
_STRETCH = 4096
_WORD = 8


def batch_of_rows(data: bytes, lines: int, separator: str) -> Batch:
    r"""`data` is that many whole lines. A space as separator stands for tabs too.

    >>> batch = batch_of_rows(b"tea, jam,\r\n\njam\n", 3, ",")
    >>> batch.names, batch.items.tolist()
    (['tea', 'jam'], [[0, 1], [], [1]])
    """
    is_end = np.zeros(256, np.bool_)
    is_end[[_LINE_FEED, ord(separator), _TAB if separator == " " else _LINE_FEED]] = True
    padded = data + bytes(_WORD)
    text = np.frombuffer(padded, np.uint8, len(data))
    words = np.ndarray(len(data), "<u8", padded, strides=1)  # The eight bytes from each place on.
    offsets, codes = np.zeros(lines + 1, np.int64), np.empty(len(data) // 2, np.int32)
    ends, names = np.empty(_STRETCH + 1, np.int64), np.empty(len(data), np.uint8)
    room, size = min(_FIRST_ITEMS, len(data) // 64), -1
    while size < 0:
        size = _code(text, words, is_end, ends, empty_table(room), names, offsets, codes)
        room = 8 * room + 8
    spellings = names[:size].tobytes().decode(errors="replace").split("\n")[:-1]
    return Batch(offsets, spellings, codes[: offsets[-1]].copy())


@step
def _code(
    text: Ints,
    words: Words,
    is_end: Flags,
    ends: Ints,
    table: Records,
    names: Ints,
    offsets: Ints,
    codes: Ints,
) -> int:
    """Writes each distinct item to `names` as a line. Returns their bytes, or -1 if too many.

    The ends of items are listed first, with no branch, since no processor can predict them.
    """
    found = size = count = row = start = 0
    for stretch in range(0, len(text), _STRETCH):
        cells = 0
        for place in range(stretch, min(stretch + _STRETCH, len(text))):
            ends[np.uint64(cells)] = place
            cells += is_end[text[np.uint64(place)]]
        for end in ends[:cells]:
            stop = end
            while start < stop and text[np.uint64(start)] <= _SPACE:
                start += 1
            while start < stop and text[np.uint64(stop - 1)] <= _SPACE:
                stop -= 1
            if start < stop:
                key = _key(words, start, stop)
                entry = table[np.uint64(place_of(table, key))]
                if entry.key == 0:
                    if 3 * found > 2 * len(table):
                        return -1
                    entry.key, entry.value = key, found
                    for place in range(start, stop):
                        names[size + place - start] = text[place]
                    found, size = found + 1, size + stop - start + 1
                    names[size - 1] = _LINE_FEED
                codes[np.uint64(count)] = entry.value
                count += 1
            start = end + 1
            offsets[np.uint64(row + 1)] = count
            row += text[np.uint64(end)] == _LINE_FEED
    return size


@step
def _key(words: Words, start: int, stop: int) -> Any:
    """A 64-bit hash, which for up to eight bytes is one to one."""
    key = np.uint64(0)
    while stop - start > _WORD:
        key, start = scrambled(key ^ words[np.uint64(start)]), start + _WORD
    return scrambled(key ^ words[np.uint64(start)] << np.uint64(64 - 8 * (stop - start)))
