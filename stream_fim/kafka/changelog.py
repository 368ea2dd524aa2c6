"""A shard's state: a partition of the compacted state topic, and its fast copy in RocksDB.

The topic is the truth. The copy is written after each commit, so a crash can only leave it behind.
"""

import time
from collections import defaultdict
from collections.abc import Iterator, Mapping

import msgspec
from aiokafka import TopicPartition

from stream_fim.kafka.readers import Reader
from stream_fim.kafka.task import Context
from stream_fim.kafka.topics import TOMBSTONES_KEPT_MS
from stream_fim.kafka.transactions import Message
from stream_fim.store.rocks import Store

Changes = Mapping[bytes, bytes | None]

_PIECE_BYTES = 800_000
_NUMBER_BYTES = 4
_MARK = b"k/copy"


class _Mark(msgspec.Struct):
    """How much of the topic the copy holds."""

    topic_id: str
    offset: int
    written_ms: int


def _prefix(shard: int) -> bytes:
    return b"shard/%d/" % shard


def discard_copy(store: Store, shard: int) -> None:
    store.write({key: None for key, _ in store.entries(_prefix(shard))})


class Changelog:
    """On the topic a value is cut into pieces, whose keys end in their numbers."""

    def __init__(self, context: Context, shard: int) -> None:
        self.partition = TopicPartition(context.topics.state, shard)
        self._context = context
        self._prefix = _prefix(shard)
        self._topic_id = context.topics.ids[context.topics.state]
        self._pieces: dict[bytes, int] = {}
        """For the few values that have more than one."""

    async def catch_up(self) -> int:
        """Bring the copy up to date, and return how many messages that took."""
        end = (await self._context.topics.ends(self.partition))[self.partition]
        offset = self._usable_offset(end)
        if offset == 0:
            discard_copy(self._context.store, self.partition.partition)
        if offset == end:
            return 0
        pieces: dict[bytes, dict[bytes, bytes]] = defaultdict(dict)
        count = 0
        async with Reader(self._context.kafka, fetch_max_wait_ms=50) as consumer:
            consumer.assign([self.partition])
            consumer.seek(self.partition, offset)
            while await consumer.position(self.partition) < end:
                for record in (await consumer.getmany(timeout_ms=100)).get(self.partition, ()):
                    if record.offset >= end:  # A newer owner's, so this task will be fenced.
                        break
                    key, number = record.key[:-_NUMBER_BYTES], record.key[-_NUMBER_BYTES:]
                    count += 1
                    if record.value is None:
                        pieces[key].pop(number, None)
                    else:
                        pieces[key][number] = record.value
        changes = {
            key: b"".join(parts[number] for number in sorted(parts)) if parts else None
            for key, parts in pieces.items()
        }
        self.copy(changes, end)
        return count

    def _usable_offset(self, end: int) -> int:
        """Where the copy stands, or 0 if it cannot be brought up to date."""
        stored = self._context.store.get(self._prefix + _MARK)
        if stored is None:
            return 0
        mark = msgspec.json.decode(stored, type=_Mark)
        if mark.topic_id != self._topic_id or mark.offset > end:
            return 0
        only_marker_follows = end <= mark.offset + 1
        tombstones_remain = time.time() * 1000 - mark.written_ms < TOMBSTONES_KEPT_MS / 2
        return mark.offset if only_marker_follows or tombstones_remain else 0

    def get(self, key: bytes) -> bytes | None:
        return self._context.store.get(self._prefix + key)

    def entries(self, prefix: bytes) -> Iterator[tuple[bytes, bytes]]:
        for stored_key, value in self._context.store.entries(self._prefix + prefix):
            key = stored_key.removeprefix(self._prefix)
            if len(value) > _PIECE_BYTES:
                self._pieces[key] = len(_cut(value))
            yield key, value

    def messages(self, changes: Changes) -> list[Message]:
        messages: list[Message] = []
        for key, value in changes.items():
            pieces = [] if value is None else _cut(value)
            for number in range(max(len(pieces), self._pieces.pop(key, 1))):
                piece = pieces[number] if number < len(pieces) else None
                messages.append((key + number.to_bytes(_NUMBER_BYTES), piece))
            if len(pieces) > 1:
                self._pieces[key] = len(pieces)
        return messages

    def copy(self, changes: Changes, end: int) -> None:
        """Store changes that are committed in the topic before offset `end`."""
        mark = msgspec.json.encode(_Mark(self._topic_id, end, int(time.time() * 1000)))
        self._context.store.write(
            {self._prefix + key: value for key, value in {**changes, _MARK: mark}.items()}
        )


def _cut(value: bytes) -> list[bytes]:
    return [
        value[start : start + _PIECE_BYTES] for start in range(0, len(value) or 1, _PIECE_BYTES)
    ]
