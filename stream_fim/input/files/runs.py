"""Receipt lines in a compact form, in which they wait for the rest of their receipts."""

from collections.abc import Sequence
from dataclasses import dataclass
from io import BytesIO
from typing import Self

import msgspec
import numpy as np
import polars as pl

from stream_fim.native.arrays import Ints, Ragged, offsets_of

LINE = np.dtype([("item", np.int32), ("quantity", np.float64), ("amount", np.float64)])


@dataclass(frozen=True)
class Runs:
    """A run is adjacent lines with the same receipt number, store, time and fields."""

    heads: pl.DataFrame
    """A row for each run: what `by_role` gives, its `order` in the feed and its `value`."""
    lines: Ragged
    """Its values are `LINE` records."""

    def __len__(self) -> int:
        return self.heads.height

    @property
    def weight(self) -> int:
        """Roughly its bytes in memory."""
        return int(self.heads.estimated_size()) + 100 * len(self) + self.lines.values.nbytes

    def take(self, rows: Ints) -> Self:
        if np.array_equal(rows, np.arange(len(self))):
            return self
        return type(self)(self.heads[rows], self.lines.take(rows))

    def slice(self, start: int, stop: int) -> Self:
        return type(self)(self.heads[start:stop], self.lines.slice(start, stop))

    @classmethod
    def concat(cls, parts: Sequence[Self]) -> Self:
        heads = pl.concat([part.heads for part in parts], how="diagonal")
        return cls(heads, Ragged.concat([part.lines for part in parts]))

    def pack(self) -> bytes:
        self.heads.write_ipc(heads := BytesIO())
        lengths, values = self.lines.lengths.tobytes(), self.lines.values.tobytes()
        return msgspec.msgpack.encode([heads.getvalue(), lengths, values])

    @classmethod
    def unpack(cls, data: bytes) -> Self:
        heads, lengths, values = msgspec.msgpack.decode(data)
        lines = Ragged(offsets_of(np.frombuffer(lengths, np.int64)), np.frombuffer(values, LINE))
        return cls(pl.read_ipc(heads), lines)
