"""Sorting more rows than fit in memory.

Rows are gathered into runs. If there is more than one, each is sorted and written in pages to a
temporary file. The pages are then read in order of their first keys, and whatever lies below
the next page's first key is complete::

    run 1   [ a . . c ][ d . . g ]       reading order: a, b, d, f
    run 2      [ b . . e ][ f . h ]      after a and b, every row below d is at hand
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise, starmap
from tempfile import TemporaryFile
from typing import IO, Generic, NamedTuple, Protocol, Self, TypeVar

import numpy as np

from stream_fim.native.arrays import Ints

RUN_BYTES = 128 << 20
_PAGES_A_RUN = 64


class Rows(Protocol):
    def __len__(self) -> int: ...
    def take(self, rows: Ints) -> Self: ...
    def slice(self, start: int, stop: int) -> Self: ...
    def pack(self) -> bytes: ...
    @classmethod
    def unpack(cls, data: bytes) -> Self: ...
    @classmethod
    def concat(cls, parts: Sequence[Self]) -> Self: ...


_Rows = TypeVar("_Rows", bound=Rows)


class Keyed(NamedTuple, Generic[_Rows]):
    keys: Ints
    """int64, two for each row: the second breaks ties of the first."""
    rows: _Rows
    weight: int = 0
    """Roughly their bytes in memory."""


class _Page(NamedTuple):
    first_key: tuple[int, int]
    start: int
    rows: int
    size: int
    weight: int


class Spool(Generic[_Rows]):
    """Takes keyed rows in any order, and gives them back in ranges of rising keys."""

    def __init__(self) -> None:
        self.count = 0
        self._run: list[Keyed[_Rows]] = []
        self._weight = 0
        self._pages: list[_Page] = []
        self._file: IO[bytes] | None = None

    def add(self, part: Keyed[_Rows]) -> None:
        if self._weight > RUN_BYTES:
            # The file has no name, so not even a kill leaves baskets behind.
            self._file = self._file or TemporaryFile()  # noqa: SIM115
            self._pages += _write(self._file, self._run)
            self._weight = 0
        self._run.append(part)
        self._weight += part.weight
        self.count += len(part.rows)

    def ranges(self) -> Iterator[Keyed[_Rows]]:
        """Once only. A range is not sorted within itself, and no key is in two of them."""
        if self._file is not None:
            kind = type(self._run[0].rows)
            with self._file as file:
                yield from _merge(file, sorted(self._pages + _write(file, self._run)), kind)
        elif all(starmap(_precedes, pairwise(self._run))):
            self._run.reverse()
            while self._run:
                yield self._run.pop()
        else:
            yield _joined(self._run)


def in_order(part: Keyed[_Rows], step: int) -> Iterator[tuple[_Rows, Ints]]:
    """The rows with their keys, sorted, `step` at a time."""
    order = np.lexsort((part.keys[:, 1], part.keys[:, 0]))
    is_sorted = (order[1:] > order[:-1]).all()
    for start in range(0, len(order), step):
        rows = order[start : start + step]
        yield (
            part.rows.slice(start, start + step) if is_sorted else part.rows.take(rows),
            part.keys[rows],
        )


def _precedes(first: Keyed[_Rows], second: Keyed[_Rows]) -> bool:
    """Whether it is plain that all its keys are lower."""
    if not (len(first.keys) and len(second.keys)):
        return False
    return [column.max() for column in first.keys.T] < [column.min() for column in second.keys.T]


def _joined(parts: list[Keyed[_Rows]]) -> Keyed[_Rows]:
    """Empties the list, so that its memory is free before the rows are used."""
    keys, rows, weights = zip(*parts, strict=True)
    parts.clear()
    return Keyed(np.concatenate(keys), type(rows[0]).concat(rows), sum(weights))


def _write(file: IO[bytes], parts: list[Keyed[_Rows]]) -> list[_Page]:
    run, pages = _joined(parts), []
    for rows, keys in in_order(run, len(run.rows) // _PAGES_A_RUN + 1):
        data, first_key = rows.pack(), (int(keys[0, 0]), int(keys[0, 1]))
        pages.append(
            _Page(first_key, file.tell(), len(keys), len(data), run.weight // _PAGES_A_RUN)
        )
        file.writelines([keys.tobytes(), data])
    return pages


def _merge(file: IO[bytes], pages: list[_Page], kind: type[_Rows]) -> Iterator[Keyed[_Rows]]:
    held: list[Keyed[_Rows]] = []
    weight = 0
    for page, following in zip(pages, [*pages[1:], None], strict=True):
        file.seek(page.start)
        keys: Ints = np.frombuffer(file.read(page.rows * 16), np.int64).reshape(-1, 2)
        held.append(Keyed(keys, kind.unpack(file.read(page.size))))
        weight += page.weight
        if following is None:
            yield _joined(held)
        elif weight > RUN_BYTES // 4:
            keys, rows, _ = _joined(held)
            major, minor = following.first_key
            done = (keys[:, 0] < major) | ((keys[:, 0] == major) & (keys[:, 1] < minor))
            # Packing drops the names that only the finished rows used.
            held, weight = (
                [Keyed(keys[~done], kind.unpack(rows.take(np.flatnonzero(~done)).pack()))],
                0,
            )
            if done.any():
                yield Keyed(keys[done], rows.take(np.flatnonzero(done)))
