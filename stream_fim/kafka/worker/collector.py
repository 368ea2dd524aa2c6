"""The collect stage: a task for each input partition, which deals its baskets to the shards."""

import logging
import time
from collections import deque
from collections.abc import Callable
from math import inf
from typing import Any, TypeVar

from stream_fim.baskets.batch import Batch, Rejection
from stream_fim.errors import StreamFimError, UsageError
from stream_fim.kafka.clients.admin import Partition
from stream_fim.kafka.clients.records import FETCH_BYTES, Fetched
from stream_fim.kafka.clients.registry import UnknownSchemas
from stream_fim.kafka.clients.transactions import Message
from stream_fim.kafka.worker import batches
from stream_fim.kafka.worker.decoding import Reading, RecordDecoder
from stream_fim.kafka.worker.source import InputPartition
from stream_fim.kafka.worker.task import Context, Task
from stream_fim.kafka.worker.timekeeper import PATIENCE_MS, Outlook

log = logging.getLogger(__name__)

MAX_BASKETS_AHEAD = 100_000
_GATHER_S = 10
"""How long a live feed's records may wait for more, while no block is due to close."""
_TRIAL_RECORDS = 100
_LINES_WAIT_S = 2
"""How long a count window, whose blocks have no time to close at, waits for a receipt's lines."""
_Result = TypeVar("_Result")


class Collector(Task):
    """A transaction holds the batches made from some records, and the position after those."""

    stage = "collect"
    _source: InputPartition

    def __init__(self, context: Context, partition: Partition) -> None:
        super().__init__(context, partition)
        self._time = context.positions.time
        self._ahead: deque[tuple[int, int]] = deque()
        """The time and size of each batch sent whose block another partition has yet to reach."""
        self._kept: list[Fetched] = []
        """What is fetched and not sent on: it waits for more, or is on trial."""
        self._sent_at = self._arrived_at = -inf
        self._joined: list[int | None] = []
        """The offsets up to which a count window's shards have been told to join lines."""
        self._all_joined_at = time.monotonic()

    @property
    def has_room(self) -> bool:
        """Baskets ahead of stream time wait in the miners' memory, so a fast partition waits."""
        slowest = self._time.slowest_unread(self.number)
        while self._ahead and (slowest is None or self._is_reached(self._ahead[0][0], slowest)):
            self._ahead.popleft()
        return super().has_room and sum(size for _, size in self._ahead) < MAX_BASKETS_AHEAD

    def _is_reached(self, time_ms: int, slowest_ms: int) -> bool:
        return time_ms <= slowest_ms or time_ms < self._source.edge_after(slowest_ms)

    @property
    def edge_ms(self) -> int:
        return self._source.edge_after(self._time.time_ms())

    async def restore(self) -> int:
        context = self.context
        await context.topics.check()  # A recreated topic's offsets would pass for a loss.
        await context.positions.catch_up()
        context.positions.check(context.worker.accept_losses)
        position = self._time.position(self.number)
        start = (await context.topics.starts(self.partition))[self.partition]
        end = (await context.topics.ends(self.partition))[self.partition]
        if position.offset is not None and not start <= position.offset <= end:
            self._report_loss(position.offset, start, end)
        self._source = InputPartition(
            context.mining, context.reading, position, context.topics.message_bytes
        )
        self._use(Reading())
        context.rejected_first.pop(self.number, None)
        await self._commit({}, min(max(position.offset or 0, start), end), {})
        if self.number == 0:
            context.positions.on_move = self.wake
        return self.committed

    def _report_loss(self, offset: int, start: int, end: int) -> None:
        where = f"{self.partition[0]} partition {self.number}"
        loss = f"offsets {offset} to {start - 1} of {where} were deleted before they were read"
        if offset > end:
            loss = f"{where} was cut back to offset {end}, after it had been read to {offset}"
        if not self.context.worker.accept_losses:
            raise StreamFimError(f"{loss}; the window is intact. To carry on, pass --accept-losses")
        log.warning("Carrying on, though %s", loss)

    async def process(self, fetched: Fetched) -> None:
        if fetched.end > fetched.start:
            self._arrived_at = time.monotonic()
        fetched, self._kept = Fetched.concat([*self._kept, fetched], fetched.end), []
        outlook = self._time.outlook(self.number)
        # Any task could tell the shards that time has moved on without a basket. One does.
        ticks = self.number == 0 and outlook.time_ms >= self._source.next_edge_ms
        joins = self.number == 0 and self._is_time_to_join()
        if not (fetched.end > self.committed or outlook.confirms or ticks or joins):
            return
        self.is_gathering = not (outlook.confirms or ticks) and self._can_wait(fetched)
        if self.is_gathering or not await self._can_read(fetched):
            self._kept = [fetched]
            return
        batch = await self._with_schemas(self._source.decode, fetched)
        if self._is_on_trial(batch):
            self._kept = [fetched]
            return
        messages = await self.compute(self._messages, batch, outlook, joins)
        await self._commit(messages, fetched.end, {self.partition: fetched.end})
        self._sent_at = time.monotonic()
        if self.context.mining.timed is not False:
            self._ahead.append((self._time.position(self.number).time_ms, len(batch)))

    def _can_wait(self, fetched: Fetched) -> bool:
        """A transaction costs as much as thousands of baskets, and only a slide needs them."""
        edge_ms = self._source.edge_after(self._time.time_of(self.number))
        until_s = min(self._sent_at + _GATHER_S, self._arrived_at + PATIENCE_MS / 1000)
        is_early = _now_ms() < self._time.due_ms(edge_ms, self.number)
        return is_early and time.monotonic() < until_s and fetched.size < FETCH_BYTES // 2

    async def _can_read(self, fetched: Fetched) -> bool:
        """Take up the workers' reading or, if they have none yet, propose one."""
        context, positions = self.context, self.context.positions
        if positions.reading is None and fetched.batches:
            settler, now_s = context.settler, time.monotonic()
            may_ask = not (positions.has_baskets or context.worker.accept_losses)
            await self._with_schemas(settler.add, self.number, fetched, now_s)
            if (proposal := await self.compute(settler.propose, now_s, may_ask)) is None:
                return False
            self._use(proposal.reading)
            if proposal.is_final:
                await self._commit({}, self.committed, {}, proposal.reading)
                await positions.catch_up()
        if positions.reading is not None:
            self._use(positions.reading)
        return True

    def _use(self, reading: Reading) -> None:
        context = self.context
        if reading is not self._source.decoder.reading:
            decoder = RecordDecoder(context.mining, context.reading, reading, context.registry)
            self._source.decoder = decoder

    async def _with_schemas(self, parse: Callable[..., _Result], *arguments: Any) -> _Result:
        """Call what parses records, once the registry has given the schemas that they name."""
        missing: dict[int, Rejection] = {}
        while True:
            try:
                return await self.compute(parse, *arguments, missing)
            except UnknownSchemas as unknown:
                missing = missing | await self.context.registry.fetch(*unknown.args)

    def _is_time_to_join(self) -> bool:
        reading, now_s = self.context.positions.reading, time.monotonic()
        if self.context.mining.timed is not False or not (reading and reading.schema.is_lines):
            return False
        offsets = [self._time.position(partition).offset for partition in self._time.ends]
        is_due = self._time.is_caught_up and now_s > self._all_joined_at + _LINES_WAIT_S
        is_new = offsets != self._joined
        if is_due or not is_new:
            self._joined, self._all_joined_at = offsets, now_s
        return is_due and is_new

    def _is_on_trial(self, batch: Batch) -> bool:
        """A feed that starts with nothing usable is misconfigured, so none of it is consumed."""
        context = self.context
        if context.positions.has_baskets or context.worker.accept_losses or not len(batch):
            return False
        count, cause = self._source.rejected_first(batch, _now_ms())
        context.rejected_first[self.number] = count
        if count and sum(context.rejected_first.values()) >= _TRIAL_RECORDS:
            raise UsageError(
                f"the first {_TRIAL_RECORDS} records of {self.partition[0]} would all be rejected, "
                f"so none is committed; of one, {cause}. "
                "Correct the settings, or pass --accept-losses to reject them and carry on"
            )
        return count == len(batch)

    def _messages(
        self, batch: Batch, outlook: Outlook, joins: bool
    ) -> dict[Partition, list[Message]]:
        batch, marks = self._source.admit(batch, outlook, _now_ms())
        marks += [(len(batch), _now_ms())] * joins
        name, topics = "{}/{}".format(*self.partition), self.context.topics
        dealt = batches.deal(name, batch, marks, self.context.mining.scope, topics.shards)
        return {
            (topics.batches, shard): [(None, message) for message in packed]
            for shard, packed in dealt.items()
            if packed
        }

    async def _commit(
        self,
        messages: dict[Partition, list[Message]],
        offset: int,
        read: dict[Partition, int],
        proposed: Reading | None = None,
    ) -> None:
        positions, position = self.context.positions, self._source.position(offset)
        messages[positions.partition] = [positions.message(self.number, position, proposed)]
        ends = await self.publisher.commit(messages, read)
        positions.note(self.number, position, ends[positions.partition])
        self.committed = offset


def _now_ms() -> int:
    return int(time.time() * 1000)
