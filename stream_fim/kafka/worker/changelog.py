"""A shard's state: a partition of the compacted state topic, and its fast copy in RocksDB.

The topic is the truth. The copy is written after each commit, so a crash can only leave it behind.
A copy that has missed anything, such as a tombstone that Kafka has since removed, fails its seal.
"""

import logging
from collections import defaultdict
from collections.abc import Iterator, Mapping

import msgspec
from aiokafka import TopicPartition

from stream_fim.checkpointing.journal import Changes
from stream_fim.checkpointing.seal import SEAL_KEY
from stream_fim.kafka.clients.readers import Reader
from stream_fim.kafka.clients.transactions import Message, TransactionalProducer
from stream_fim.kafka.worker.task import Context
from stream_fim.state.rocksdb import Store
from stream_fim.streaming.folders import MARK, Copy, shard_prefix

log = logging.getLogger(__name__)


_PIECE_BYTES = 800_000
_NUMBER_BYTES = 4
_BYTES_AT_ONCE = 16 << 20


class _Mark(msgspec.Struct):
    """How much of the topic the copy holds."""

    topic_id: str
    offset: int
    seal: bytes | None
    """The seal at that offset, so that an older copy, though whole, does not pass for it."""
    start: int
    """The topic held every entry when it began at this offset."""


def discard_copy(store: Store, shard: int) -> None:
    store.write({key: None for key, _ in store.entries(shard_prefix(shard))})


class Changelog:
    """On the topic a value is cut into pieces, whose keys end in their numbers."""

    def __init__(self, context: Context, shard: int) -> None:
        self.partition = TopicPartition(context.topics.state, shard)
        self.stored = Copy(context.store, shard)
        self._context = context
        self._prefix = shard_prefix(shard)
        self._topic_id = context.topics.ids[context.topics.state]
        self._pieces: dict[bytes, int] = {}
        """For the few values that have more than one."""
        self._start = self._whole_from = 0
        self.fetched = 0
        """How many messages have been read from the topic."""

    async def catch_up(self) -> bool:
        """Bring the copy up to date. Returns whether any of the old copy was kept."""
        end = (await self._context.topics.ends(self.partition))[self.partition]
        self._start = (await self._context.topics.starts(self.partition))[self.partition]
        mark = self._usable_mark(end)
        offset, self._whole_from = (mark.offset, mark.start) if mark else (0, self._start)
        if offset == 0:
            self.discard()
        if offset < end:
            self.copy(await self._read(offset, end), end)
        return offset > 0

    async def refill(self, publisher: TransactionalProducer) -> None:
        """If Kafka has deleted records, write the copy's proven entries again, some at a time."""
        if self._start <= self._whole_from:
            return
        details = {"topic": self.partition.topic, "shard": self.partition.partition}
        log.warning("Refilling a topic whose records were deleted", extra={"details": details})
        left = [key for key, _ in self.stored]
        while left:
            some, size = {}, 0
            while left and size < _BYTES_AT_ONCE:
                key = left.pop()
                some[key] = value = self.stored.get(key) or b""
                size += len(value)
            ends = await publisher.commit({self.partition: self.messages(some)})
        self._whole_from = self._start
        self.copy({}, ends[self.partition])

    def discard(self) -> None:
        discard_copy(self._context.store, self.partition.partition)

    async def _read(self, offset: int, end: int) -> Changes:
        """Returns the last changes. Earlier ones go to the copy as they come, with no mark."""
        pieces: dict[bytes, dict[bytes, bytes]] = defaultdict(dict)
        size, last = 0, b""
        async with Reader(self._context.kafka) as consumer:
            consumer.assign([self.partition])
            consumer.seek(self.partition, offset)
            while await consumer.position(self.partition) < end:
                for record in (await consumer.getmany(timeout_ms=100)).get(self.partition, ()):
                    if record.offset >= end:  # A newer owner's, so this task will be fenced.
                        break
                    whole = record.key or b""
                    key, number = whole[:-_NUMBER_BYTES], whole[-_NUMBER_BYTES:]
                    if size > _BYTES_AT_ONCE and key != last:  # A value's pieces come together.
                        self._write(_joined(pieces))
                        pieces, size = defaultdict(dict), 0
                    size, last = size + len(record.value or b""), key
                    self.fetched += 1
                    if record.value is None:
                        pieces[key].pop(number, None)
                    else:
                        pieces[key][number] = record.value
        return _joined(pieces)

    def _usable_mark(self, end: int) -> _Mark | None:
        """Where the copy stands, or None if it cannot be brought up to date."""
        try:
            mark = msgspec.msgpack.decode(self.stored.get(MARK) or b"", type=_Mark)
        except ValueError:
            return None
        is_sealed = mark.seal is not None and mark.seal == self.stored.get(SEAL_KEY)
        is_usable = is_sealed and mark.topic_id == self._topic_id and 0 <= mark.offset <= end
        return mark if is_usable else None

    def entries(self) -> Iterator[tuple[bytes, bytes]]:
        """Read them all before `messages`, which must know the long values' pieces."""
        self._pieces = {}
        for key, value in self.stored:
            if len(value) > _PIECE_BYTES:
                self._pieces[key] = -(-len(value) // _PIECE_BYTES)
            yield key, value

    def messages(self, changes: Mapping[bytes, bytes | None]) -> list[Message]:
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
        seal = changes[SEAL_KEY] if SEAL_KEY in changes else self.stored.get(SEAL_KEY)
        mark = msgspec.msgpack.encode(_Mark(self._topic_id, end, seal, self._whole_from))
        self._write({**changes, MARK: mark})

    def _write(self, changes: Changes) -> None:
        self._context.store.write({self._prefix + key: value for key, value in changes.items()})


def _joined(pieces: dict[bytes, dict[bytes, bytes]]) -> Changes:
    return {
        key: b"".join(parts[number] for number in sorted(parts)) if parts else None
        for key, parts in pieces.items()
    }


def _cut(value: bytes) -> list[bytes]:
    return [
        value[start : start + _PIECE_BYTES] for start in range(0, len(value) or 1, _PIECE_BYTES)
    ]
