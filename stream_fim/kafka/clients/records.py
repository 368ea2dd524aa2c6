"""Kafka's record batches, read into columns. A Python object for each record would cost as much as
decoding it.

A batch is a header and then, perhaps compressed, its records. Each is a run of zigzag varints::

    length, attributes (a byte), time delta, offset delta, key size, key, value size, value, headers
"""

from collections.abc import Sequence
from struct import Struct
from typing import Any, NamedTuple, Self

import numpy as np
from aiokafka import codec
from crc32c import crc32c

from stream_fim.errors import StreamFimError
from stream_fim.native.arrays import Ints
from stream_fim.native.jit import kernel, step

FETCH_BYTES = 2 << 20
"""The most to fetch from a partition at once, and to keep waiting for its task."""

# First offset, magic, checksum, attributes, first time, latest time and count.
_HEADER = Struct(">q8xbIh4xqq14xi")
_CHECKED_FROM = 21
_CODECS = (bytes, codec.gzip_decode, codec.snappy_decode, codec.lz4_decode, codec.zstd_decode)
_CODEC_BITS, _BROKERS_TIME_BIT = 0b111, 0b1000


class Fetched(NamedTuple):
    """A partition's committed batches from offset `start` up to `end`. Markers take offsets too."""

    start: int
    end: int
    batches: list[memoryview]

    @property
    def size(self) -> int:
        return sum(map(len, self.batches))

    @classmethod
    def concat(cls, parts: Sequence[Self], end: int) -> Self:
        return cls(parts[0].start if parts else end, end, [b for p in parts for b in p.batches])


class RecordColumns(NamedTuple):
    text: Ints
    """The values, each followed by a zero byte. A tombstone's is empty."""
    bounds: Ints
    """Where each value starts, and then where the text ends."""
    offsets: Ints
    times_ms: Ints

    @classmethod
    def of(cls, fetched: Fetched) -> Self:
        headers, bodies = [], []
        for batch in fetched.batches:
            offset, magic, checksum, flags, first_ms, last_ms, count = _HEADER.unpack_from(batch)
            if magic != 2 or crc32c(batch[_CHECKED_FROM:]) != checksum:
                raise StreamFimError(
                    f"the records at offset {offset} are damaged, or too old a kind"
                )
            bodies.append(_CODECS[flags & _CODEC_BITS](batch[_HEADER.size :]))
            has_deltas = not flags & _BROKERS_TIME_BIT
            headers.append((count, offset, first_ms if has_deltas else last_ms, has_deltas))
        table = np.array(headers, np.int64).reshape(-1, 4)
        data, most = np.frombuffer(b"".join(bodies), np.uint8), table[:, 0].sum()
        text, columns = np.empty(len(data), np.uint8), np.zeros((3, most + 1), np.int64)
        count = _read(data, table, fetched.start, text, *columns)
        text.flags.writeable = False
        bounds, offsets, times_ms = columns
        return cls(text[: bounds[count]], bounds[: count + 1], offsets[:count], times_ms[:count])

    @property
    def sizes(self) -> Ints:
        return np.diff(self.bounds) - 1

    def values(self, rows: Any = slice(None), at_most: int = 1 << 40) -> list[bytes]:
        starts = self.bounds[:-1][rows]
        stops = np.minimum(self.bounds[1:][rows] - 1, starts + at_most)
        first = starts.min(initial=len(self.text))
        text = self.text[first : stops.max(initial=0)].tobytes()
        spans = zip((starts - first).tolist(), (stops - first).tolist(), strict=True)
        return [text[start:stop] for start, stop in spans]


@step
def _varint(data: Ints, at: int) -> tuple[int, int]:
    """Read a variable-length integer. Returns it, and the place after it."""
    number = shift = 0
    while data[at] & 0x80:
        number |= (data[at] & 0x7F) << shift
        at, shift = at + 1, shift + 7
    number |= np.int64(data[at]) << shift  # type: ignore[assignment]
    return (number >> 1) ^ -(number & 1), at + 1


@kernel
def _read(
    data: Ints,
    batches: Ints,
    from_offset: int,
    text: Ints,
    bounds: Ints,
    offsets: Ints,
    times: Ints,
) -> int:
    """Fills the columns with the records from `from_offset` on. The broker has checked them."""
    row = after = 0
    for batch in range(len(batches)):
        count, first_offset, first_ms, has_deltas = batches[batch]
        for _ in range(count):
            length, at = _varint(data, after)
            after = at + length
            time_delta, at = _varint(data, at + 1)
            offset_delta, at = _varint(data, at)
            key_size, at = _varint(data, at)
            size, at = _varint(data, at + max(key_size, 0))
            if first_offset + offset_delta >= from_offset:
                value = data[at : at + max(size, 0)]
                place = text[bounds[row] :]
                for byte in range(len(value)):
                    place[byte] = value[byte]
                place[len(value)] = 0
                offsets[row] = first_offset + offset_delta
                times[row] = first_ms + time_delta * has_deltas
                bounds[row + 1] = bounds[row] + len(value) + 1
                row += 1
    return row
