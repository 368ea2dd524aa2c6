"""Fetched records, in columns."""

from collections.abc import Sequence
from itertools import chain
from operator import attrgetter
from typing import Any, NamedTuple, Self

import numpy as np

from stream_fim.arrays import Ints

FETCH_BYTES = 2 << 20
"""The most to fetch from a partition at once, and to keep waiting for its task."""
_OVERHEAD_BYTES = 16


class Records(NamedTuple):
    """A partition's committed records from offset `start` up to `end`. Markers take offsets too."""

    start: int
    end: int
    values: list[Any]
    """Bytes, or None for a tombstone."""
    offsets: Ints
    times_ms: Ints
    sizes: Ints

    @classmethod
    def of(cls, start: int, end: int, records: Sequence[Any]) -> Self:
        values = list(map(attrgetter("value"), records))
        columns = (
            map(attrgetter("offset"), records),
            map(attrgetter("timestamp"), records),
            map(len, values if all(values) else [value or b"" for value in values]),
        )
        return cls(start, end, values, *(np.fromiter(c, np.int64, len(values)) for c in columns))

    @classmethod
    def concat(cls, parts: Sequence[Self], end: int) -> Self:
        if len(parts) <= 1:
            return parts[0] if parts else cls.of(end, end, [])
        starts, _, values, *columns = zip(*parts, strict=True)
        return cls(starts[0], end, list(chain(*values)), *map(np.concatenate, columns))

    @property
    def bytes(self) -> int:
        return int(self.sizes.sum()) + _OVERHEAD_BYTES * len(self.values)
