"""What the collect stage sends to the mine stage, and which shard gets what."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

import msgspec
import numpy as np
from xxhash import xxh3_64_intdigest

from stream_fim.baskets.batch import Batch
from stream_fim.baskets.receipts import UNTIMED
from stream_fim.baskets.scopes import scope_name, stray_voids
from stream_fim.native.arrays import Ints

Marks = list[tuple[int, int]]
"""Pairs of a row count and a time: after that many records, stream time is that."""

MESSAGE_BYTES = 900_000
"""Fits a topic with Kafka's default limit."""


class _Message(msgspec.Struct, array_like=True):
    source: str
    batch: bytes | None
    marks: Marks


_decoder = msgspec.msgpack.Decoder(_Message)


def pack(source: str, batch: Batch, marks: Marks) -> list[bytes]:
    """The batch and its marks, in as few messages as fit `MESSAGE_BYTES`."""
    if not len(batch) and not marks:
        return []
    if len(batch) <= 1 or _usual_bytes(batch) <= MESSAGE_BYTES:
        packed = batch.pack() if len(batch) else None
        message = msgspec.msgpack.encode(_Message(source, packed, marks))
        if len(message) <= MESSAGE_BYTES or len(batch) <= 1:
            return [message]
    half = len(batch) // 2
    first = pack(source, batch.slice(0, half), [(row, time) for row, time in marks if row <= half])
    later_marks = [(row - half, time) for row, time in marks if row > half]
    return first + pack(source, batch.slice(half, len(batch)), later_marks)


def _usual_bytes(batch: Batch) -> int:
    """About what it packs to, to spare packing a batch that must be halved anyway."""
    return 48 * len(batch) + 5 * int(batch.offsets[-1])


def unpack(message: bytes) -> Iterator[Batch | int]:
    """Runs of records, and between them the times to move on to."""
    decoded = _decoder.decode(message)
    batch = Batch.unpack(decoded.batch) if decoded.batch else Batch.of([])
    batch = replace(batch, sources=np.full(len(batch), decoded.source, object))
    if batch.receipts is not None and batch.former_receipts is None and batch.weights is None:
        # The first release sent it, and did not say which times were Kafka's.
        batch = replace(batch, revisions=np.full(len(batch), UNTIMED))
    start = 0
    for row, time_ms in decoded.marks:
        if row > start:
            yield batch.slice(start, row)
        start = row
        yield time_ms
    if start < len(batch):
        yield batch.slice(start, len(batch))


@lru_cache(maxsize=1 << 16)
def shard_of(field: str, value: str | None, shards: int) -> int:
    """The shard of a scope. Shard 0 is kept for `all`, which is as much work as all the others."""
    if value is None:
        return 0
    return 1 + xxh3_64_intdigest(scope_name(field, value).encode()) % (shards - 1)


def deal(
    source: str, batch: Batch, marks: Marks, field: str | None, shards: int
) -> dict[int, list[bytes]]:
    """Every record goes to shard 0, a basket also to its scope's shard, and marks to all."""
    messages = {0: pack(source, batch, marks)}
    if field is None:
        return messages
    owners: Ints = np.zeros(len(batch), np.int64)
    if field in batch.fields:
        owners[:] = [shard_of(field, value, shards) for value in batch.fields[field]]
    if batch.weights is not None:
        # A line that does not name its scope may be of a receipt in any shard.
        is_for_all = (owners == 0) & (field != "store" or batch.line_keys is not None)
    else:
        is_for_all = np.isin(np.arange(len(batch)), stray_voids(batch, field))
        if batch.rejections is not None:
            owners[batch.rejections.astype(bool)] = 0
            batch = replace(batch, rejections=None)
    baskets = replace(batch, originals=None, codes=batch.items.values)
    for shard in range(1, shards):
        rows = np.flatnonzero((owners == shard) | is_for_all)
        counts = np.searchsorted(rows, [row for row, _ in marks]).tolist()
        # Of marks with no basket between them, the last says it all. The first of all the marks
        # is where the stream began.
        own_marks = list(zip(counts, (time for _, time in marks), strict=True))
        own_marks[1:] = dict(own_marks[1:]).items()
        messages[shard] = pack(source, baskets.take(rows), own_marks)
    return messages
