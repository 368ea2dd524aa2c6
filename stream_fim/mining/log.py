"""The one copy of a window's baskets, which the engine, alerts and offers all read.

Baskets are appended as they come, so a block is one *run* of them or, with late ones, several::

    runs      (gone) | block 5 | (gone) | block 7 | block 5 | block 6      6 has been corrected
                       ^ oldest                                        ^ end

Memory is given back from the front. When the gaps grow large, the log is written again.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from stream_fim.errors import StreamFimError
from stream_fim.mining.packing import (
    Packed,
    empty_packed,
    item_at,
    pack,
    release_before,
    start_of,
    unpack,
    with_room,
)
from stream_fim.mining.postings import LISTED, Postings, empty_postings, length_of, read_list, trim
from stream_fim.native.arrays import Ints, Ragged, grown, offsets_of
from stream_fim.native.intrinsics import prefetch
from stream_fim.native.jit import kernel, step, with_length

MAX_BASKETS = 2_000_000_000
"""In a window. Counts have 31 bits."""
_RUN = 1 << 17
"""The most baskets in a run. Work on a few runs at a time needs little memory."""
_SMALL_LOG, _FEWEST_TO_TIDY = 1 << 16, 256
_FEW_BLOCKS = 8
_GONE = np.iinfo(np.int64).max

Run = tuple[int, int]
"""The number of its first basket, and the stop."""


class Piece(NamedTuple):
    blocks: Ints
    """By basket."""
    baskets: Ragged


class BasketLog:
    """Baskets of distinct item numbers, by block. Only its engine changes it.

    >>> log = BasketLog()
    >>> _ = log.add(7, Ragged.of([[1, 2], [2]])), log.add(6, Ragged.of([[40_000, 1]]))
    >>> [(piece.blocks.tolist(), piece.baskets.tolist()) for piece in log.read(0, 9)]
    [([6, 7, 7], [[40000, 1], [1, 2], [2]])]
    >>> log.holding(np.array([1], np.int32), 7, 9).baskets.tolist()
    [[1, 2]]
    """

    def __init__(self) -> None:
        self.baskets = 0
        self.lines = 0
        """The items, summed over the baskets."""
        self.counts: Ints = np.zeros(0, np.int32)
        """By item number: the baskets that hold it."""
        self.packed = empty_packed()
        self.postings = empty_postings()
        """The engine fills them in. They lack its best sellers, and perhaps the newest runs."""
        self._blocks: dict[int, list[Run]] = {}
        self._runs: Ints = np.zeros((0, 3), np.int64)
        """As spans labelled with their blocks, in the log's order."""
        self._run_count = self._oldest = self._end = self._removed = 0
        self._last_read: tuple[int, Ragged] | None = None

    def __contains__(self, block: int) -> bool:
        return block in self._blocks

    def __iter__(self) -> Iterator[tuple[int, Ragged]]:
        """Oldest block first."""
        return ((block, self.block(block)) for block in sorted(self._blocks))

    def size_of(self, block: int) -> int:
        return sum(stop - start for start, stop in self._blocks.get(block, ()))

    def block(self, block: int) -> Ragged:
        """In the order of arrival. The arrays are shared between callers."""
        if self._last_read is None or self._last_read[0] != block:
            self._last_read = block, self._piece(self._spans([block])).baskets
        return self._last_read[1]

    def counted(self, block: int) -> Ragged:
        """As `block`, with the baskets that the engine does not count emptied."""
        return self._piece(self._spans([block]), as_counted=True).baskets

    def read(self, first: int, stop: int, stride: int = 1) -> Iterator[Piece]:
        """The blocks from `first` to `stop`, in order, some 100,000 baskets at a time.

        Basket ``p`` of block ``b`` is read if ``b + p`` is a multiple of `stride`.
        """
        if stop - first <= _FEW_BLOCKS:
            runs = self._spans(range(first, stop))
        else:
            runs = self.runs(first, stop)
            runs = runs[runs[:, 2].argsort(kind="stable")]
        if stride > 1:
            starts, stops, blocks = runs.T
            places = offsets_of(stops - starts)
            skipped = (places[blocks.searchsorted(blocks)] - places[:-1] - blocks) % stride
            runs[:, 0] = np.minimum(starts + skipped, stops)
        for spans in pieces(runs):
            yield self._piece(spans, stride)

    def holding(self, items: Ints, first: int, stop: int) -> Piece:
        """Those blocks' baskets that hold all the items, in no fixed order."""
        runs = self._runs[: self._run_count]
        spans = spans_holding(self.packed, self.postings, runs, items.astype(np.int32), first, stop)
        return self._piece(spans.reshape(-1, 3))

    def runs(self, first: int = -_GONE, stop: int = _GONE) -> Ints:
        """Those blocks as spans, in the log's order."""
        runs = self._runs[: self._run_count]
        return runs[(runs[:, 2] >= first) & (runs[:, 2] < stop)]

    def add(self, block: int, baskets: Ragged, counted: Ragged | None = None) -> list[Run]:
        """Append to a block, new or not. `counted` has the same baskets, with some emptied."""
        start, size, offsets = self._end, baskets.size, (counted or baskets).offsets
        if self.baskets + size > MAX_BASKETS:
            raise StreamFimError(f"a window has over {MAX_BASKETS:,} baskets; shorten it")
        while not pack(self.packed, start, baskets, offsets, self.counts):
            self.counts = grown(self.counts, int(baskets.values.max(initial=0)) + 1)
            self.packed = with_room(self.packed, self._oldest, start, size, len(baskets.values))
        self._end, self.baskets, self._last_read = start + size, self.baskets + size, None
        self.lines += len(baskets.values)
        runs = [(first, min(first + _RUN, self._end)) for first in range(start, self._end, _RUN)]
        self._blocks.setdefault(block, []).extend(runs)
        self._runs = grown(self._runs, self._run_count + len(runs))
        for run in runs:
            self._runs[self._run_count] = *run, block
            self._run_count += 1
        return runs

    def remove(self, block: int) -> list[Run]:
        """Its runs can still be read until the next `tidy`."""
        runs, self._last_read = self._blocks.pop(block), None
        for start, stop in runs:
            self.lines -= _remove(self.packed, self._runs, self._run_count, start, self.counts)
            self.baskets -= stop - start
            self._removed += stop - start
        return runs

    def tidy(self) -> bool:
        """Now and then, give memory back. True if it wrote the log again, with no postings."""
        live = self.baskets
        if self._removed < max(live // 64, min(live // 4, _SMALL_LOG), _FEWEST_TO_TIDY):
            return False
        self._release()
        if self._end - self._oldest - live <= max(live // 4, min(live, _SMALL_LOG)):
            trim(self.postings, self._oldest)
            return False
        self.postings = empty_postings()
        for block in sorted(self._blocks):
            baskets, counted = self.block(block), self.counted(block)
            self.remove(block)
            self.add(block, baskets, counted)
            if self._removed > max(live // 64, _SMALL_LOG):
                self._release()
        self._release()
        return True

    def _release(self) -> None:
        self._runs = self.runs()
        self._run_count, self._removed = len(self._runs), 0
        self._oldest = int(self._runs[0, 0]) if self._run_count else self._end
        release_before(self.packed, self._oldest)

    def _spans(self, blocks: Iterable[int]) -> Ints:
        spans = [n for b in blocks for run in self._blocks.get(b, ()) for n in (*run, b)]
        return np.array(spans, np.int64).reshape(-1, 3)

    def _piece(self, spans: Ints, stride: int = 1, as_counted: bool = False) -> Piece:
        blocks, offsets, items = unpack(self.packed, spans, stride, as_counted)
        return Piece(blocks, Ragged(offsets, items))


def pieces(spans: Ints) -> list[Ints]:
    """Runs in groups of at most twice the longest run's baskets."""
    if len(spans) <= 2:
        return [spans] if len(spans) else []
    ends = (spans[:, 1] - spans[:, 0]).cumsum()
    if ends[-1] <= _RUN:
        return [spans]
    return np.split(spans, np.flatnonzero(np.diff(ends // _RUN)) + 1)


@step
def _remove(packed: Packed, runs: Ints, size: int, start: int, counts: Ints) -> int:
    """Mark a run as gone, and take its items off the counts. Returns how many it had."""
    low, high, lines = 0, size, 0
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if runs[middle, 0] <= start else (low, middle)
    runs[low, 2] = _GONE
    place, stop = start_of(packed, start), start_of(packed, runs[low, 1])
    while place < stop:
        item, place = item_at(packed.words, place)
        counts[item] -= 1
        lines += 1
    return lines


@step
def _holds(packed: Packed, number: int, items: Ints) -> bool:
    place, stop, found = start_of(packed, number), start_of(packed, number + 1), 0
    while place < stop:
        item, place = item_at(packed.words, place)
        for wanted in range(len(items)):
            found += item == items[wanted]
    return found == len(items)


@kernel
def spans_holding(
    packed: Packed, postings: Postings, runs: Ints, items: Ints, first: int, stop: int
) -> Ints:
    """A span for each basket, end to end. They are sought in the shortest of the items' lists."""
    rarest, lists = -1, postings.lists
    for item in items:
        if item < len(lists) and lists[item].chunks > 0:
            rarest = item if rarest < 0 or lists[item].chunks < lists[rarest].chunks else rarest
    listed = np.zeros(length_of(postings, rarest) if rarest >= 0 else 1, np.int64)
    last = 0
    if rarest >= 0:
        last = read_list(postings, rarest, packed.base, listed)
        listed[last] = postings.used[LISTED]
    spans, size, place = np.empty(48, np.int64), 0, 0
    for run in range(len(runs)):
        number = runs[run, 0] if first <= runs[run, 2] < stop else runs[run, 1]
        while number < runs[run, 1]:
            while place < last and listed[place] < number:
                place += 1
            number = max(number, listed[place])
            prefetch(packed.baskets, listed[min(place + 16, last)] - packed.base)
            if place + 8 < last:
                prefetch(packed.words, start_of(packed, listed[place + 8]))
            if number < runs[run, 1] and _holds(packed, number, items):
                if size == len(spans):
                    spans = with_length(spans, size + 3, size)
                spans[size], spans[size + 1], spans[size + 2] = number, number + 1, runs[run, 2]
                size += 3
            number += 1
    return spans[:size]
