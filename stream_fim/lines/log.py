"""The lines that have been joined, kept so that a later line can correct its receipt."""

from bisect import bisect_right
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from stream_fim.baskets.batch import Batch, objects
from stream_fim.baskets.limits import REUSE_GAP_MS
from stream_fim.checkpointing.blocks import BlockStore
from stream_fim.checkpointing.journal import Journal, Stored
from stream_fim.lines.chains import Chains
from stream_fim.lines.groups import moments_of
from stream_fim.native.arrays import Flags, Ints, Words
from stream_fim.native.hashing import ODD_FACTOR


class _Segment(NamedTuple):
    """The lines of one join."""

    lines: Batch
    end: int
    """How far the feed had come with them, in time or in receipts."""


class LineLog:
    """Each line has a serial number, and is found by its own key or by its *place*.

    A place is a receipt number and a stretch of three hours, so the other uses of a number that
    comes round each day are not looked at.
    """

    def __init__(self, journal: Journal) -> None:
        self.size = 0
        """The next line's serial number."""
        self._store = BlockStore(journal, "lines", _packed)
        """A segment's block is the serial number of its first line."""
        self._by_place, self._by_key = Chains(0), Chains(0)
        self._texts: dict[Any, Any] = {}

    @property
    def _first(self) -> int:
        return self._store.blocks[0] if self._store.blocks else self.size

    def append(self, lines: Batch, end: int) -> None:
        self._store.add(self.size, _Segment(self._compact(lines), end), waiting=False)
        self._index(lines)

    def forget(self, before: int) -> None:
        """Drop the oldest segments, as far as they end before that."""
        store = self._store
        kept = (first for first in store.blocks if store.parts(first)[0].end >= before)
        store.expire(next(kept, self.size))
        if self._first - self._by_place.first > self.size - self._first:
            self._texts.clear()
            self._index_anew()

    def related(self, lines: Batch) -> Ints:
        """The serial numbers of all the lines of any receipt that those may change, ascending."""
        places = _places(lines)
        if lines.line_keys is not None:
            former = self._by_key.last(lines.line_keys)
            if len(former := np.unique(former[former >= self._first])):
                places = np.append(places, _places(self.take(former)))
        places = np.unique(places[places != 0])
        seen = places[:0]
        found: list[Ints] = [np.zeros(0, np.int64)]
        while len(places):  # A receipt can run on into the next stretch, and the next.
            near = np.concatenate([places - ODD_FACTOR, places, places + ODD_FACTOR])
            near = near[self._by_place.last(near) >= self._first]
            places, seen = np.setdiff1d(near, seen), np.union1d(seen, near)
            found.append(self._by_place.all(places, self._first))
        return np.sort(np.concatenate(found))

    def take(self, serials: Ints) -> Batch:
        """There must be some, in ascending order."""
        firsts, parts, start = self._store.blocks, [], 0
        while start < len(serials):
            first = firsts[bisect_right(firsts, serials[start]) - 1]
            lines = self._store.parts(first)[0].lines
            stop = int(serials.searchsorted(first + len(lines)))
            parts.append(_with_used_names(lines.take(serials[start:stop] - first)))
            start = stop
        return Batch.concat(parts)

    def are_current(self, lines: Batch, serials: Ints) -> Flags:
        """Whether each of these logged lines is the last with its key, if it has one."""
        if lines.line_keys is None:
            return np.ones(len(lines), np.bool_)
        return np.asarray((lines.line_keys == 0) | (self._by_key.last(lines.line_keys) == serials))

    def restore(self, stored: Stored) -> None:
        for number in stored.numbered("lines"):
            first, packed, end = stored.take(f"lines/{number}", tuple[int, bytes, int])
            segment = _Segment(self._compact(Batch.unpack(packed)), end)
            self._store.note(number, first, segment, waiting=False)
        self._index_anew()

    def _compact(self, lines: Batch) -> Batch:
        """With each text once in memory, and without where the lines came from."""

        def shared(texts: list[Any]) -> list[Any]:
            return list(map(self._texts.setdefault, texts, texts))

        lines = _with_used_names(lines)
        return replace(
            lines,
            names=shared(lines.names),
            descriptions=lines.descriptions and shared(lines.descriptions),
            fields={name: objects(shared(each.tolist())) for name, each in lines.fields.items()},
            positions=None,
            sources=None,
            originals=None,
        )

    def _index_anew(self) -> None:
        self.size = self._first
        self._by_place, self._by_key = Chains(self.size), Chains(self.size)
        for first in self._store.blocks:
            self._index(self._store.parts(first)[0].lines)

    def _index(self, lines: Batch) -> None:
        self._by_place.add(_places(lines), self.size)
        if lines.line_keys is not None:
            self._by_key.add(lines.line_keys, self.size)
        self.size += len(lines)


def _places(lines: Batch) -> Words:
    numbers: Any = lines.receipts
    stretches = (moments_of(lines) // REUSE_GAP_MS).astype(np.uint64)
    return np.where(numbers == 0, 0, numbers + stretches * ODD_FACTOR)


def _with_used_names(lines: Batch) -> Batch:
    used, codes = np.unique(lines.items.values, return_inverse=True)
    kept, texts = used.tolist(), lines.descriptions
    names = list(map(lines.names.__getitem__, kept))
    texts = texts and list(map(texts.__getitem__, kept))
    return replace(lines, names=names, descriptions=texts, codes=codes.astype(np.int32))


def _packed(first: int, _: bool, segment: _Segment) -> tuple[int, bytes, int]:
    return first, segment.lines.pack(), segment.end
