"""The positions topic: how far each input partition is collected. Every worker follows it.

A group's offsets would not do. Kafka forgets them after a week, and they cannot hold a clock.
"""

import asyncio
import logging
import time
from collections.abc import Callable

import msgspec
from aiokafka import TopicPartition

from stream_fim.errors import UsageError
from stream_fim.kafka.clients.readers import Reader
from stream_fim.kafka.clients.transactions import Message
from stream_fim.kafka.settings import KafkaSettings
from stream_fim.kafka.worker.decoding import Reading
from stream_fim.kafka.worker.timekeeper import Position, Timekeeper
from stream_fim.kafka.worker.topics import Topics
from stream_fim.settings.reading import ReadSettings
from stream_fim.settings.stream import StreamSettings

log = logging.getLogger(__name__)

FORMAT = 1
"""Of the internal topics' messages."""
_FETCH_WAIT_S = 1
"""A commit ends the wait at once."""


class _Layout(msgspec.Struct):
    """What all the workers of one name must agree on."""

    format: int
    topic: str
    topic_ids: dict[str, str]
    scope: str | None
    timed: bool


class _Settled(msgspec.Struct):
    """Any worker may propose a reading. The first in the topic holds, and all then repeat it."""

    reading: Reading
    settings: str
    """The settings that it was chosen under. With others, a reading is chosen again."""
    offset: int | None = None
    """Where it was proposed. None in the proposal itself."""


class _Entry(msgspec.Struct):
    layout: _Layout
    position: Position
    settled: _Settled | None = None


class Positions:
    def __init__(
        self, kafka: KafkaSettings, mining: StreamSettings, reading: ReadSettings, topics: Topics
    ) -> None:
        shape = mining.shape(has_times=True)
        self.time = Timekeeper(shape, topics.input_partitions)
        self.partition = TopicPartition(topics.positions, 0)
        self.fetched_at = time.monotonic()
        """When Kafka last answered a fetch, even with nothing."""
        self.on_move: Callable[[], None] = lambda: None
        self._answer_ms: int | None = None
        self._topics = topics
        self._layout = _Layout(FORMAT, topics.input, topics.ids, mining.scope, shape.timed)
        self._read_settings = repr((sorted(reading.columns.items()), reading.refunds))
        self._settled: _Settled | None = None
        self._layouts: dict[int, _Layout] = {}
        self._ends: dict[int, int] = {}
        self._read = 0
        self._moved = asyncio.Condition()
        self._consumer = Reader(kafka, lambda: _FETCH_WAIT_S)

    @property
    def has_baskets(self) -> bool:
        return any(position.has_baskets for position in self.time.positions.values())

    @property
    def reading(self) -> Reading | None:
        """None until the workers have settled one."""
        return self._settled.reading if self._settled else None

    async def start(self) -> None:
        """Read what is committed, without waiting for a crashed worker's transaction."""
        await self._consumer.start()
        self._consumer.assign([self.partition])
        end = (await self._consumer.end_offsets([self.partition]))[self.partition]
        while self._read < end:
            await self.poll()

    async def poll(self) -> None:
        fetched = await self._consumer.getmany(timeout_ms=1000 * _FETCH_WAIT_S)
        if (answer_ms := self._consumer.last_poll_timestamp(self.partition)) != self._answer_ms:
            self._answer_ms, self.fetched_at = answer_ms, time.monotonic()
        for record in fetched.get(self.partition, ()):
            fields = msgspec.msgpack.decode(record.value)
            if (written := fields["layout"]["format"]) > FORMAT:
                raise UsageError(
                    f"{self.partition.topic} has format {written}, from a newer stream-fim; "
                    f"this one reads format {FORMAT}"
                )
            entry = msgspec.convert(fields, _Entry)
            self.note(int(record.key), entry.position, record.offset + 1, entry.layout)
            if entry.settled and entry.settled.settings == self._read_settings:
                self._note_settled(entry.settled, record.offset)
        self._read = await self._consumer.position(self.partition)
        async with self._moved:
            self._moved.notify_all()

    async def catch_up(self) -> None:
        """Wait until `poll` has passed all that was written before this call."""
        end = (await self._topics.ends(self.partition))[self.partition]
        async with self._moved:
            await self._moved.wait_for(lambda: self._read >= end)

    def message(
        self, partition: int, position: Position, proposed: Reading | None = None
    ) -> Message:
        settled = self._settled or (_Settled(proposed, self._read_settings) if proposed else None)
        return b"%d" % partition, msgspec.msgpack.encode(_Entry(self._layout, position, settled))

    def _note_settled(self, settled: _Settled, offset: int) -> None:
        """Compaction can leave a proposal that lost in front of the one that won."""
        settled.offset = offset if settled.offset is None else settled.offset
        if self._settled is None or settled.offset < (self._settled.offset or 0):
            self._settled = settled
            log.info("Reading", extra={"details": {"schema": str(settled.reading.schema)}})

    def note(
        self, partition: int, position: Position, end: int, layout: _Layout | None = None
    ) -> None:
        """Take in a committed position, whose message is the one before offset `end`."""
        if end > self._ends.get(partition, 0):
            layout = layout or self._layout
            topic = self._topics.input
            if layout.topic_ids.get(topic) != self._topics.ids[topic]:
                position = msgspec.structs.replace(position, offset=None)
            self._ends[partition], self._layouts[partition] = end, layout
            self.time.positions[partition] = position
            self.on_move()

    def check(self, accept_losses: bool) -> None:
        """Refuse to carry on from positions that were reached under other conditions."""
        if not self.has_baskets:
            return
        ours, topics = self._layout, self._topics
        for partition, stored in self._layouts.items():
            if partition >= topics.input_partitions and stored.topic == ours.topic:
                continue  # of an earlier, wider topic; nothing rewrites it
            for setting, was, now in (
                ("topic", stored.topic, ours.topic),
                ("scope", stored.scope, ours.scope),
                ("window", *("a duration" if x.timed else "a count" for x in (stored, ours))),
            ):
                if was != now:
                    raise UsageError(
                        f"the stored window was built with {setting} {was or 'unset'}, and cannot "
                        f"serve {now or 'none'}; go back to that, or use a new --name"
                    )
            for name, topic_id in stored.topic_ids.items():
                if topic_id != topics.ids[name] and (name in topics.internal or not accept_losses):
                    raise topics.replaced(name)

    async def close(self) -> None:
        await self._consumer.stop()
