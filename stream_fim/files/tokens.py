"""Rows of bare items with no quotes, coded in one pass over their bytes."""

import numpy as np

from stream_fim.arrays import Flags, Ints
from stream_fim.baskets.batch import Batch
from stream_fim.jit import kernel, step

_LINE_FEED, _SPACE, _TAB = b"\n \t"
_FIRST_SLOTS = 1 << 16


def batch_of_rows(data: bytes, lines: int, separator: str) -> Batch:
    r"""`data` is that many whole lines. A space as separator stands for tabs too.

    >>> batch = batch_of_rows(b"tea, jam,\r\n\njam\n", 3, ",")
    >>> batch.names, batch.items.tolist()
    (['tea', 'jam'], [[0, 1], [], [1]])
    """
    is_end = np.zeros(256, np.bool_)
    is_end[[_LINE_FEED, ord(separator), _TAB if separator == " " else _LINE_FEED]] = True
    offsets, codes = np.zeros(lines + 1, np.int64), np.empty(len(data) // 2, np.int32)
    slots, found = _FIRST_SLOTS, -1
    while found < 0:
        table, spans = np.zeros(slots, np.int32), np.empty((slots // 2, 2), np.int32)
        found = _code(np.frombuffer(data, np.uint8), is_end, table, spans, offsets, codes)
        slots *= 8
    names = [
        data[start:stop].decode(errors="replace")
        for start, stop in zip(*spans[:found].T.tolist(), strict=True)
    ]
    return Batch(offsets, names, codes[: offsets[-1]].copy())


@kernel
def _code(text: Ints, is_end: Flags, table: Ints, spans: Ints, offsets: Ints, codes: Ints) -> int:
    """Fills `spans` with where each distinct item first is. Returns how many, or -1 if too many."""
    found = count = row = start = 0
    for place in range(len(text)):
        if not is_end[text[place]]:
            continue
        stop = place
        while start < stop and text[start] <= _SPACE:
            start += 1
        while start < stop and text[stop - 1] <= _SPACE:
            stop -= 1
        if start < stop:
            slot = _slot_of(text, start, stop, table, spans)
            if table[slot] == 0:
                if found == len(spans):
                    return -1
                spans[found, 0], spans[found, 1] = start, stop
                found += 1
                table[slot] = found
            codes[count] = table[slot] - 1
            count += 1
        start = place + 1
        if text[place] == _LINE_FEED:
            row += 1
            offsets[row] = count
    return found


@step
def _slot_of(text: Ints, start: int, stop: int, table: Ints, spans: Ints) -> int:
    """Where the table has that item's code plus one, or the empty slot where it belongs."""
    key = np.uint64(0)
    for place in range(start, stop):
        key = (key + np.uint64(text[place])) * np.uint64(0x9E3779B97F4A7C15)
    slot = int(np.int64(key >> np.uint64(32))) & (len(table) - 1)
    while table[slot] != 0:
        other, end = spans[table[slot] - 1, 0], spans[table[slot] - 1, 1]
        if end - other == stop - start:
            same = 0
            while other + same < end and text[other + same] == text[start + same]:
                same += 1
            if other + same == end:
                break
        slot = (slot + 1) & (len(table) - 1)
    return slot
