"""Array types, and the few array operations that every layer needs."""

from itertools import pairwise
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Words = NDArray[np.uint64]
Objects = NDArray[np.object_]
Records = NDArray[Any]
"""A structured array. Kernels read its fields as attributes: ``nodes[n].count``."""

_Array = TypeVar("_Array", bound=NDArray[Any])


def grown(array: _Array, size: int, fill: Any = 0) -> _Array:
    """`array` itself if it has `size` rows, otherwise a padded copy with room to spare."""
    if size <= len(array):
        return array
    larger = np.zeros((max(size, len(array) * 3 // 2), *array.shape[1:]), array.dtype)
    whole = np.dtype((np.void, array.itemsize)) if array.dtype.names else array.dtype
    larger.view(whole)[: len(array)] = array.view(whole)  # Records would go a field at a time.
    if fill != 0:
        larger[len(array) :] = fill
    return larger  # type: ignore[return-value]


def offsets_of(lengths: Ints) -> Ints:
    """Where each row starts, and then where the last one ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.add.accumulate(lengths, out=offsets[1:], dtype=np.int64)
    return offsets


def places_of(offsets: Ints, rows: Ints) -> tuple[Ints, Ints]:
    """For some rows of a `Ragged`, end to end: their offsets, and where their values stand."""
    starts = offsets.take(rows)
    own = offsets_of(lengths := offsets[1:].take(rows) - starts)
    return own, np.arange(own.item(-1)) + (starts - own[:-1]).repeat(lengths)


def rows_by_value(values: Ints) -> list[Ints]:
    """
    >>> [rows.tolist() for rows in rows_by_value(np.array([7, 3, 7]))]
    [[1], [0, 2]]
    """
    order = np.argsort(values, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(values[order])) + 1)


class Ragged(NamedTuple):
    """Rows of different lengths, such as baskets or itemsets of item numbers.

    Row ``r`` is ``values[offsets[r]:offsets[r + 1]]``, and the offsets start at 0.

    >>> Ragged.of([[1, 2], [], [3]]).take(np.array([2, 0])).tolist()
    [[3], [1, 2]]
    """

    offsets: Ints  # int64
    values: Ints  # int32

    @classmethod
    def of(cls, rows: list[list[int]]) -> Self:
        values = np.array([value for row in rows for value in row], np.int32)
        return cls(offsets_of(np.array([len(row) for row in rows], np.int64)), values)

    @classmethod
    def concat(cls, parts: list[Self]) -> Self:
        if len(parts) <= 1:
            return parts[0] if parts else cls.of([])
        lengths = np.concatenate([part.lengths for part in parts])
        return cls(offsets_of(lengths), np.concatenate([part.values for part in parts]))

    @property
    def size(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> Ints:
        return self.offsets[1:] - self.offsets[:-1]

    def slice(self, start: int, stop: int) -> Self:
        offsets = self.offsets[start : stop + 1]
        return type(self)(offsets - offsets[0], self.values[offsets[0] : offsets[-1]])

    def take(self, rows: Ints) -> Self:
        offsets, places = places_of(self.offsets, rows)
        return type(self)(offsets, self.values[places])

    def joined(self, other: Self) -> Self:
        """Each row extended by the row of `other` that has the same number."""
        turns = np.arange(2 * self.size).reshape(2, -1).T.ravel()
        offsets, values = self.concat([self, other]).take(turns)
        return type(self)(offsets[::2].copy(), values)

    def where(self, kept: Flags) -> Self:
        """The same rows with only the values flagged."""
        return type(self)(offsets_of(kept.view(np.int8))[self.offsets], self.values[kept])

    def pack(self) -> tuple[bytes, bytes]:
        return self.lengths.astype("<i4").tobytes(), self.values.astype("<i4").tobytes()

    @classmethod
    def unpack(cls, packed: tuple[bytes, bytes]) -> Self:
        lengths, values = (np.frombuffer(part, "<i4") for part in packed)
        return cls(offsets_of(lengths), values.astype(np.int32))

    def tolist(self) -> list[list[int]]:
        values = self.values.tolist()
        return [values[start:stop] for start, stop in pairwise(self.offsets.tolist())]
