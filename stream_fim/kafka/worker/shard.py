"""The mine stage: a task for each shard, which feeds a `Stream` and publishes what it says."""

import logging
import time
from collections import defaultdict
from collections.abc import Iterator

import msgspec

from stream_fim.checkpointing.journal import Changes
from stream_fim.checkpointing.seal import SEAL_KEY
from stream_fim.errors import DamagedState, StreamFimError
from stream_fim.events.keys import key_of
from stream_fim.events.types import Event, ItemsetLeft, RelatedLeft, RuleLeft, SequenceLeft, encoder
from stream_fim.kafka.clients.admin import Partition
from stream_fim.kafka.clients.records import Fetched, RecordColumns
from stream_fim.kafka.clients.transactions import Message
from stream_fim.kafka.worker.changelog import Changelog
from stream_fim.kafka.worker.feeder import Feeder, LogPosition
from stream_fim.kafka.worker.metrics import Meter
from stream_fim.kafka.worker.task import Context, Task
from stream_fim.streaming.stream import Stream

log = logging.getLogger(__name__)

_PROGRESS = b"k/progress"
_LEAVING = {ItemsetLeft, RelatedLeft, RuleLeft, SequenceLeft}
_SPELL_S = 0.5
_SPELL_EVENTS = 100_000
_QUIET_COMMIT_S = 2
"""Without events there is no hurry: mining the same batches again gives the same state."""
_GATHER_S = 70
"""The same for the stores' time windows while input flows. It outlasts a slide of a minute."""


class Shard(Task):
    """A transaction holds some slides' events, and the state and the progress that follow them."""

    stage = "mine"
    stream: Stream
    _feeder: Feeder

    def __init__(self, context: Context, partition: Partition) -> None:
        super().__init__(context, partition)
        self._changelog = Changelog(context, self.number)
        self._stored = LogPosition()
        self._stored_at = time.monotonic()
        self._gathers = False
        self._events: dict[str, list[Message]] = defaultdict(list)
        self._meter = context.metrics.meters[self.number] = Meter(context.metrics, self.number)

    @property
    def edge_ms(self) -> int:
        return self._feeder.edge_ms

    async def restore(self) -> int:
        started = time.monotonic()
        try:
            await self._load()
            is_stored = any(self._changelog.stored)
            await self._check_offsets(is_stored)
        except DamagedState as damage:
            # A newer owner trims and compacts too, and then this commit fails as it should.
            await self.publisher.commit({}, {self.partition: self.committed})
            raise StreamFimError(
                f"{self._changelog.partition.topic} does not hold the whole window of shard "
                f"{self.number}: {damage}. Give the topics the settings in the operations guide, "
                "and use a new --name, which mines the input topic from its start"
            ) from None
        await self._changelog.refill(self.publisher)
        is_sealed = self._changelog.stored.get(SEAL_KEY) is not None
        await self._run(self.stream.resume())
        if is_stored and not is_sealed:
            await self._commit(await self.compute(self._checkpoint))
        self._meter.committed(self.stream)
        if is_stored:
            fetched, seconds = self._changelog.fetched, round(time.monotonic() - started, 2)
            details = {"shard": self.number, "scopes": len(self.stream.scopes), "fetched": fetched}
            log.info("Restored a shard", extra={"details": details | {"seconds": seconds}})
        return self.committed

    async def _load(self) -> None:
        """Restore the miner from the copy or, if that is damaged, from the topic alone."""
        if await self._changelog.catch_up():
            try:
                return await self._load_copy()
            except DamagedState as damage:
                details = {"shard": self.number, "cause": str(damage)}
                log.warning("Rebuilding a damaged copy from Kafka", extra={"details": details})
            self._changelog.discard()
            await self._changelog.catch_up()
        return await self._load_copy()

    async def _load_copy(self) -> None:
        settings, stored = self.context.mining, self._changelog.stored
        if settings.timed is None:  # Every record has a time, if only its Kafka timestamp.
            settings = settings.replace(window=str(settings.shape(has_times=True).window))
        entries = self._changelog.entries()
        self.stream = await self.compute(Stream.restore, settings, entries, stored.get)
        self.stream.joiner.reads_signs = self.context.reading.refunds
        try:
            if any(stored):
                self._stored = msgspec.json.decode(stored.get(_PROGRESS) or b"", type=LogPosition)
        except ValueError:  # Only a state without a seal gets this far.
            raise DamagedState("it lacks the read position") from None
        self._feeder = Feeder(self.stream, settings.scope if self.number else None, self._stored)
        self.committed = self._stored.offset

    async def _check_offsets(self, is_stored: bool) -> None:
        """Catch the losses that a seal cannot show: of all the state, or of its last commits."""
        state = self._changelog.partition
        starts = await self.context.topics.starts(self.partition, state)
        if starts[state] and not is_stored:
            raise DamagedState("all of its records were deleted")
        if self.committed < (start := starts[self.partition]):
            raise DamagedState(
                f"it lacks offsets {self.committed} to {start - 1} of {self.partition[0]}, "
                "which have been deleted"
            )

    async def process(self, fetched: Fetched) -> None:
        self.is_gathering = False
        if fetched.end > fetched.start:
            await self._run(self._steps(fetched))
        gathers = self._gathers and not self.context.positions.time.is_caught_up
        wait_s = _GATHER_S if gathers else _QUIET_COMMIT_S
        is_due = self.stopping or time.monotonic() > self._stored_at + wait_s
        self.is_gathering = gathers and not is_due
        if is_due and self._stored != LogPosition(fetched.end):
            await self._run(self._feeder.flush())
            if self._feeder.progress != self._stored:
                await self._commit(await self.compute(self._checkpoint))

    async def _run(self, steps: Iterator[list[Event]]) -> None:
        def spell() -> tuple[bool, Changes | None]:
            """In one turn on the mining thread, or the events would wait for every other shard."""
            return self._mine_some(steps), self._checkpoint() if self._events else None

        more = True
        while more and not self.stopping:
            more, changes = await self.compute(spell)
            if changes is not None:
                await self._commit(changes)

    def _mine_some(self, steps: Iterator[list[Event]]) -> bool:
        """Mine for as long as suits one transaction. Returns whether steps remain."""
        last = time.monotonic()
        deadline, count = last + _SPELL_S, 0
        for events in steps:
            if events:
                self._meter.stepped(events, time.monotonic() - last)
                self._encode(events)
                count += len(events)
            last = time.monotonic()
            if last > deadline or count > _SPELL_EVENTS:
                return True
        return False

    def _encode(self, events: list[Event]) -> None:
        encode, by_topic = encoder.encode, self._events
        for event in events:
            key, messages = key_of(event), by_topic[event.topic]
            messages.append((key, encode(event)))
            if type(event) in _LEAVING:
                messages.append((key, None))

    def _steps(self, fetched: Fetched) -> Iterator[list[Event]]:
        records = RecordColumns.of(fetched)
        messages = zip(records.offsets.tolist(), records.values(), strict=True)
        yield from self._feeder.steps(messages, fetched.end)

    def _checkpoint(self) -> Changes:
        return self.stream.checkpoint({_PROGRESS: msgspec.json.encode(self._feeder.progress)})

    async def _commit(self, changes: Changes) -> None:
        events, self._events, progress = self._events, defaultdict(list), self._feeder.progress
        own_topic, state = self.context.kafka.own_topic, self._changelog.partition
        messages = {(own_topic(topic), self.number): sent for topic, sent in events.items()}
        messages[state] = self._changelog.messages(changes)
        ends = await self.publisher.commit(messages, {self.partition: progress.offset})
        self._changelog.copy(changes, ends[state])
        # Not before it has got anywhere, as that is what shows a failed task to have recovered.
        self._gathers |= progress.offset > self.committed and self._has_timed_scopes
        self._stored, self._stored_at, self.committed = progress, time.monotonic(), progress.offset
        self._meter.committed(self.stream)

    @property
    def _has_timed_scopes(self) -> bool:
        return self.number > 0 and self.context.mining.timed is not False
