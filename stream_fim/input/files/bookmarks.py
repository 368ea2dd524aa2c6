"""How far each file has been mined, so that a stored window counts no record twice."""

from collections.abc import Iterable, Iterator
from typing import Final

import msgspec
import numpy as np
from xxhash import xxh3_128

from stream_fim.baskets.batch import NO_TIME, Batch
from stream_fim.errors import UsageError
from stream_fim.input.files.sources import Source
from stream_fim.input.period import ALL_TIME, Bounds
from stream_fim.native.arrays import Ints, Objects

PREFIX: Final = b"replay/"


class Bookmark(msgspec.Struct):
    """A file is known by its path and first bytes, so one that has only grown is the same file."""

    size: int
    digest: str
    done_through: int = 0
    """The last position of the latest run that reached the end."""
    taken: int = 0
    """The records after that position which are taken, in the order that the feed gives them."""
    period: Bounds = ALL_TIME
    """Those two figures are about the records of this period alone."""
    earlier: list[tuple[Bounds, int]] = []
    """Other periods that were mined, each with its `done_through`."""


class Bookmarks:
    """A pipe has none: it cannot be read again, so whatever it brings is new."""

    def __init__(
        self,
        sources: list[Source],
        stored: Iterator[tuple[bytes, bytes]],
        period: Bounds = ALL_TIME,
    ) -> None:
        self._period = period
        self.skipped = 0
        self.replaced: list[str] = []
        """The files whose contents have changed since they were mined, and so count as new."""
        known = {key: msgspec.json.decode(value, type=Bookmark) for key, value in stored}
        files = [source for source in sources if source.path and not source.is_pipe]
        self._keys = {source.name: _key(source) for source in files}
        self._marks = {s.name: self._renewed(s, known.get(self._keys[s.name])) for s in files}
        self._to_skip = {name: mark.taken for name, mark in self._marks.items()}
        self._last = {name: mark.done_through for name, mark in self._marks.items()}
        self._changed: set[str] = set()

    def unread(self, batch: Batch) -> Batch:
        """The batch without what earlier runs took. Give it every batch of the feed, in order."""
        assert batch.positions is not None and batch.sources is not None
        if not self._marks:
            return batch
        is_new = np.ones(len(batch), np.bool_)
        for name, rows in _by_source(batch.sources):
            if name in self._marks:
                self._last[name] = max(self._last[name], int(batch.positions[rows].max()))
                later = rows[batch.positions[rows] > self._marks[name].done_through]
                for (since, until), done_through in self._marks[name].earlier:
                    times = NO_TIME if batch.times is None else batch.times[later]
                    is_later = batch.positions[later] > done_through
                    later = later[is_later | (times < since) | (times >= until)]
                is_new[rows] = False
                is_new[later[self._to_skip[name] :]] = True
                self._to_skip[name] = max(0, self._to_skip[name] - len(later))
        self.skipped += len(batch) - int(is_new.sum())
        return batch if is_new.all() else batch.take(np.flatnonzero(is_new))

    def take(self, batch: Batch, start: int, stop: int) -> None:
        """The miner has taken those rows."""
        assert batch.sources is not None
        for name, rows in _by_source(batch.sources[start:stop]):
            if name in self._marks:
                self._marks[name].taken += len(rows)
                self._changed.add(name)

    def finish(self) -> None:
        """The feed has ended."""
        for name, mark in self._marks.items():
            mark.done_through, mark.taken = self._last[name], 0
        self._changed.update(self._marks)

    def changes(self) -> dict[bytes, bytes]:
        """The entries to write together with the miner's."""
        changed, self._changed = self._changed, set()
        return {self._keys[name]: msgspec.json.encode(self._marks[name]) for name in changed}

    def _renewed(self, source: Source, old: Bookmark | None) -> Bookmark:
        mark = Bookmark(source.size, _digest(source, source.size), period=self._period)
        if old is None:
            return mark
        if old.digest == (mark.digest if old.size == mark.size else _digest(source, old.size)):
            if old.period == mark.period:
                return msgspec.structs.replace(old, size=mark.size, digest=mark.digest)
            if old.taken:
                raise UsageError(
                    f"a run stopped part of the way through {source.name}; "
                    "finish it with the same --since and --until first"
                )
            mark.earlier = list((dict(old.earlier) | {old.period: old.done_through}).items())
            return mark
        if old.taken:
            raise UsageError(
                f"{source.name} has changed since a run stopped part of the way through it; "
                "put it back as it was, or rename it to count all of it as new"
            )
        self.replaced.append(source.name)
        return mark


def _by_source(sources: Objects) -> Iterable[tuple[str, Ints]]:
    names = sources.tolist()
    if names and names.count(names[0]) == len(names):
        return [(names[0], np.arange(len(names)))]
    numbers = {name: number for number, name in enumerate(dict.fromkeys(names))}
    owners = np.fromiter(map(numbers.__getitem__, names), np.int64, len(names))
    ends = np.cumsum(np.bincount(owners))
    return zip(numbers, np.split(np.argsort(owners, kind="stable"), ends[:-1]), strict=False)


def _key(source: Source) -> bytes:
    assert source.path is not None
    return PREFIX + bytes(source.path.resolve()) + b"\0" + (source.member or "").encode()


def _digest(source: Source, size: int) -> str:
    digest = xxh3_128()
    with source.stored() as stored:
        while data := stored.read(min(size, 1 << 20)):
            digest.update(data)
            size -= len(data)
    return digest.hexdigest()
