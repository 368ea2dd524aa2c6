"""Baskets at two bytes an item, numbered in the order in which they came.

::

    words     7 9 | 8 | 7 *1 232          an item from 2**15 on takes two words, the first marked
    baskets   0     2   3        6        where each starts, from the start of its page of 64

Kernels are told which baskets to read in *spans*: rows of a first number, a stop and a label.
"""

from typing import Any, NamedTuple

import numpy as np

from stream_fim.native.arrays import Ints, Ragged, Records
from stream_fim.native.buffers import moved, release
from stream_fim.native.jit import kernel, signed, step

WORD_BITS = 15
MARK = 1 << WORD_BITS
SIGNATURE_BITS = 64
_PAGE = 64
_BASKET = np.dtype([("signature", np.uint64), ("start", np.uint32)])
_u64 = np.uint64


class Packed(NamedTuple):
    words: Ints
    baskets: Records
    """A signature has a bit for each of the basket's ranks, so that a search passes over most
    baskets unread. It is 0 if the engine does not count the basket."""
    pages: Ints
    base: int
    """The number of `baskets[0]`."""


def empty_packed() -> Packed:
    return Packed(np.zeros(0, np.uint16), np.zeros(1, _BASKET), np.zeros(1, np.int64), 0)


def with_room(packed: Packed, oldest: int, end: int, baskets: int, items: int) -> Packed:
    """The baskets from `oldest` to `end`, with room for so many more."""
    words, records, pages, base = packed
    page, stop = (oldest - base) // _PAGE, end - base
    first, used = int(pages[page]), int(pages[stop // _PAGE] + records[stop]["start"])
    if used + 2 * items > len(words):
        words = moved(words, first, used, used - first + 2 * items)
        pages -= first
    if stop + baskets >= len(records):
        records = moved(records, page * _PAGE, stop + 1, stop + 1 + baskets - page * _PAGE)
        pages = moved(pages, page, stop // _PAGE + 1, len(records) // _PAGE + 1)
        base += page * _PAGE
    return Packed(words, records, pages, base)


def release_before(packed: Packed, oldest: int) -> None:
    page = (oldest - packed.base) // _PAGE
    release(packed.words, int(packed.pages[page]))
    release(packed.baskets, page * _PAGE)


@step
def signature_of(rank: Any) -> Any:
    return _u64(1) << _u64(rank & (SIGNATURE_BITS - 1))


@step
def start_of(packed: Packed, number: int) -> int:
    """The place of a basket's first word, which is where the basket before it stops."""
    row = _u64(number - packed.base)
    return signed(packed.pages[row // _u64(_PAGE)] + packed.baskets[row].start)


@step
def item_at(words: Ints, place: int) -> tuple[Any, int]:
    """The item there, and the place of the next."""
    word = np.uint32(words[_u64(place)])
    if word < MARK:
        return word, place + 1
    return np.uint32((word - MARK) << WORD_BITS | words[_u64(place + 1)]), place + 2


@step
def pack(packed: Packed, end: int, baskets: Ragged, counted: Ints, counts: Ints) -> bool:
    """Append baskets and count their items. False, with nothing done, if anything lacks room.

    `counted` are the offsets of the same baskets as the engine is to count them.
    """
    (offsets, items), (words, records, pages, base) = baskets, packed
    place, largest = start_of(packed, end), 0
    for line in range(len(items)):
        largest = max(largest, items[line])
    fits = place + 2 * len(items) <= len(words) and end - base + len(offsets) <= len(records)
    if not fits or largest >= len(counts):
        return False
    for basket in range(len(offsets) - 1):
        for line in range(_u64(offsets[basket]), _u64(offsets[basket + 1])):
            item = np.uint32(items[line])
            counts[item] += 1
            if item >= MARK:
                words[_u64(place)] = MARK | item >> WORD_BITS
                place += 1
            words[_u64(place)] = item & (MARK - 1)
            place += 1
        row = end - base + basket + 1
        if row % _PAGE == 0:
            pages[row // _PAGE] = place
        records[row - 1].signature = counted[basket + 1] > counted[basket]
        records[row].start = place - pages[row // _PAGE]
    return True


@step
def sizes_of(packed: Packed, spans: Ints) -> tuple[int, int]:
    """How many baskets and words the spans have."""
    baskets = words = 0
    for span in range(len(spans)):
        baskets += spans[span, 1] - spans[span, 0]
        words += start_of(packed, spans[span, 1]) - start_of(packed, spans[span, 0])
    return baskets, words


@kernel
def unpack(packed: Packed, spans: Ints, stride: int, as_counted: bool) -> tuple[Ints, Ints, Ints]:
    """Each basket's label, and the offsets and items. `as_counted` empties uncounted baskets."""
    baskets, words = sizes_of(packed, spans)
    labels, offsets = np.empty(baskets, np.int64), np.empty(baskets + 1, np.int64)
    items = np.empty(words, np.int32)
    size = _unpack(packed, spans, stride, as_counted, labels, offsets, items)
    return labels[:size], offsets[: size + 1], items[: offsets[size]]


@step
def _widen(words: Ints, items: Ints) -> bool:
    """Copy the words, and return whether each was a whole item."""
    bits = np.uint16(0)
    for place in range(len(words)):
        items[place] = words[place]
        bits |= words[place]
    return bool(bits < MARK)


@step
def _unpack(
    packed: Packed,
    spans: Ints,
    stride: int,
    as_counted: bool,
    labels: Ints,
    offsets: Ints,
    items: Ints,
) -> int:
    row = size = offsets[0] = 0
    for span in range(len(spans)):
        first, last = start_of(packed, spans[span, 0]), start_of(packed, spans[span, 1])
        is_done = stride == 1 and _widen(packed.words[first:last], items[size:])
        for number in range(spans[span, 0], spans[span, 1], stride):
            place, stop = start_of(packed, number), start_of(packed, number + 1)
            if as_counted and packed.baskets[_u64(number - packed.base)].signature == 0:
                place, is_done = stop, False
            if is_done:
                place, size = stop, size + stop - place
            while place < stop:
                items[_u64(size)], place = item_at(packed.words, place)
                size += 1
            labels[_u64(row)], offsets[_u64(row + 1)] = spans[span, 2], size
            row += 1
    return row
