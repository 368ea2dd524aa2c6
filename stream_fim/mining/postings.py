"""For each item, the numbers of the baskets that hold it: an inverted index at two bytes a line.

A list is a chain of chunks, each one cache line. It holds the gaps between its numbers::

    next chunk | 3  40  *2  7  *0 ...      a marked word adds 2**15 times itself, and ends no gap

Lists are added to at the end and trimmed at the front, so they can name baskets that have left.
"""

from typing import NamedTuple

import numpy as np

from stream_fim.mining.packing import MARK, WORD_BITS
from stream_fim.native.arrays import Ints, Records, grown
from stream_fim.native.buffers import reserved
from stream_fim.native.intrinsics import prefetch
from stream_fim.native.jit import signed, step

_CHUNK, _LINK = 32, 2
_GAPS = _CHUNK - _LINK
_LIST = np.dtype(
    [(name, np.int64) for name in ("before", "last", "end")]
    + [(name, np.uint32) for name in ("head", "chunks")],
    align=True,
)
_TOP, _FREE, LISTED = range(3)
_u64 = np.uint64


class Postings(NamedTuple):
    lists: Records
    """By item number. The gaps lead from `before` to `last`, and the next goes at word `end`."""
    words: Ints
    used: Ints
    """The first chunk never used, the first of those freed, and the first basket not `LISTED`."""


def empty_postings() -> Postings:
    return Postings(np.zeros(0, _LIST), np.zeros(0, np.uint16), np.array([1, 0, 0]))


def with_lists(postings: Postings, items: int) -> Postings:
    """For item numbers below that."""
    return postings._replace(lists=grown(postings.lists, items))


def enlarged(postings: Postings) -> Postings:
    size = len(postings.words) + _CHUNK * max(len(postings.lists), 16)
    return postings._replace(words=reserved(postings.words, size))


@step
def has_room(postings: Postings, lines: int) -> bool:
    return bool(_CHUNK * (postings.used[_TOP] + lines) <= len(postings.words))


@step
def _next(words: Ints, chunk: int) -> int:
    return signed(words[_u64(chunk * _CHUNK)]) << 16 | signed(words[_u64(chunk * _CHUNK + 1)])


@step
def _link(words: Ints, chunk: int, following: int) -> None:
    words[chunk * _CHUNK], words[chunk * _CHUNK + 1] = following >> 16, following


@step
def _add_chunk(postings: Postings, item: int) -> None:
    words, used, entry = postings.words, postings.used, postings.lists[item]
    chunk = used[_FREE]
    if chunk:
        used[_FREE] = _next(words, chunk)
        prefetch(words, used[_FREE] * _CHUNK)
    else:
        chunk, used[_TOP] = used[_TOP], used[_TOP] + 1
    for place in range(_CHUNK):
        words[_u64(chunk * _CHUNK + place)] = MARK
    _link(words, chunk, signed(0))
    if entry.chunks:
        _link(words, entry.end // _CHUNK - 1, chunk)
    else:
        entry.head = chunk
    entry.end, entry.chunks = chunk * _CHUNK + _LINK, entry.chunks + 1


@step
def post(postings: Postings, item: int, number: int) -> None:
    """Add a basket that is later than any in the list. It takes one new chunk at most."""
    entry = postings.lists[_u64(item)]
    if entry.chunks == 0:
        entry.before = entry.last = number
    gap, entry.last = number - entry.last, number
    while True:
        if entry.end & (_CHUNK - 1) == 0:
            _add_chunk(postings, item)
        far = min(gap >> WORD_BITS, MARK - 1)
        postings.words[_u64(entry.end)] = MARK | far if far else gap
        entry.end += 1
        if not far:
            return
        gap -= far << WORD_BITS


@step
def _gap(word: int) -> int:
    return (signed(word) - MARK) << WORD_BITS if word >= MARK else signed(word)


@step
def length_of(postings: Postings, item: int) -> int:
    """The room that `read_list` needs."""
    return signed(postings.lists[item].chunks) * _GAPS + 1


@step
def read_list(postings: Postings, item: int, oldest: int, numbers: Ints) -> int:
    """The item's baskets from `oldest` on, ascending. Returns how many."""
    words, entry, size = postings.words, postings.lists[item], _u64(0)
    number, chunk = entry.before, signed(entry.head)
    for _ in range(entry.chunks):
        first, chunk = chunk * _CHUNK + _LINK, _next(words, chunk)
        prefetch(words, chunk * _CHUNK)
        for place in range(_GAPS):
            word = words[_u64(first + place)]
            number += _gap(word)
            numbers[size] = number
            size += _u64((word < MARK) & (number >= oldest))
    return signed(size)


@step
def trim(postings: Postings, oldest: int) -> None:
    """Free the chunks that end before that basket."""
    words, used = postings.words, postings.used
    for item in range(len(postings.lists)):
        entry = postings.lists[item]
        prefetch(words, postings.lists[min(item + 16, len(postings.lists) - 1)].head * _CHUNK)
        while entry.chunks > (entry.last >= oldest):
            chunk, number = signed(entry.head), entry.before
            for place in range(_LINK, _CHUNK):
                number += _gap(words[_u64(chunk * _CHUNK + place)])
            if number >= oldest:
                break
            entry.before, entry.head, entry.chunks = number, _next(words, chunk), entry.chunks - 1
            entry.end *= entry.chunks > 0
            _link(words, chunk, used[_FREE])
            used[_FREE] = chunk
