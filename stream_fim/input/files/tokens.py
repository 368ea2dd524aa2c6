"""Rows of bare items with no quotes, coded straight from their bytes."""

import numpy as np

from stream_fim.baskets.batch import Batch
from stream_fim.baskets.spans import joined, numbered
from stream_fim.native.arrays import Flags, Ints
from stream_fim.native.jit import step

_LINE_FEED, _SPACE, _TAB = b"\n \t"
_STRETCH = 4096


def batch_of_rows(data: bytes, lines: int, separator: str) -> Batch:
    r"""`data` is that many whole lines. A space as separator stands for tabs too.

    >>> batch = batch_of_rows(b"tea, jam,\r\n\njam\n", 3, ",")
    >>> batch.names, batch.items.tolist()
    (['tea', 'jam'], [[0, 1], [], [1]])
    """
    is_end = np.zeros(256, np.bool_)
    is_end[[_LINE_FEED, ord(separator), _TAB if separator == " " else _LINE_FEED]] = True
    text, offsets = np.frombuffer(data, np.uint8), np.zeros(lines + 1, np.int64)
    spans = np.empty((len(data) // 2 + 1, 2), np.int32)
    _cut(text, is_end, np.empty(_STRETCH + 1, np.int64), spans, offsets)
    codes, firsts = numbered(text, spans[: offsets[-1]])
    names = joined(text, firsts, b"\n").decode(errors="replace").split("\n")
    return Batch(offsets, names[: len(firsts)], codes)


@step
def _cut(text: Ints, is_end: Flags, ends: Ints, spans: Ints, offsets: Ints) -> None:
    """The ends of cells are listed first, with no branch, since no processor can predict them."""
    count = row = start = 0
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
            spans[np.uint64(count), 0], spans[np.uint64(count), 1] = start, stop
            count, start = count + (start < stop), end + 1
            offsets[np.uint64(row + 1)] = count
            row += text[np.uint64(end)] == _LINE_FEED
