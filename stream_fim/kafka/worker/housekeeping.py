"""What a worker does on a timer: survey the partitions' ends, check its topics, and trim."""

import asyncio
import logging
import time
from collections.abc import Mapping
from contextlib import suppress

import aiokafka.errors
import kafka.errors

from stream_fim.kafka.clients.admin import Partition
from stream_fim.kafka.worker.task import Context, Task

log = logging.getLogger(__name__)

KAFKA_ERRORS = (aiokafka.errors.KafkaError, kafka.errors.KafkaError, TimeoutError)
_SURVEY_S = 0.5
_CHORES_S = 3
_OUTAGE_S = 5


class Housekeeper:
    def __init__(self, context: Context, tasks: Mapping[Partition, Task]) -> None:
        """`tasks` is the worker's own mapping, which changes with each assignment."""
        self._context, self._tasks = context, tasks
        self._surveyed_at = time.monotonic()
        self._trimmed: dict[Partition, int] = {}

    @property
    def hears_kafka(self) -> bool:
        return time.monotonic() < self._surveyed_at + _OUTAGE_S

    async def run(self) -> None:
        is_reachable, chores_at = True, time.monotonic()
        while True:
            try:
                await self._survey()
                if time.monotonic() >= chores_at:
                    chores_at = time.monotonic() + _CHORES_S
                    await self._do_chores()
            except KAFKA_ERRORS as error:
                if is_reachable:
                    log.warning("Waiting for Kafka", extra={"details": {"cause": str(error)}})
                is_reachable = False
                with suppress(*KAFKA_ERRORS):  # A recreated topic can lack a partition.
                    await self._context.topics.check()
            else:
                if not is_reachable:
                    log.info("Kafka answers again")
                is_reachable, self._surveyed_at = True, time.monotonic()
            await asyncio.sleep(self._context.tempo.wait_s(_SURVEY_S))

    async def _survey(self) -> None:
        """Ask where every partition ends, for stream time and for lag."""
        context, asked_ms = self._context, int(time.time() * 1000)
        inputs = [(context.topics.input, n) for n in range(context.topics.input_partitions)]
        ends = await context.topics.ends(*{*inputs, *self._tasks})
        context.positions.time.survey({number: ends[t, number] for t, number in inputs}, asked_ms)
        for partition, task in self._tasks.items():
            if task.next_offset is not None and partition in ends:
                lag = max(0, ends[partition] - task.committed)
                context.metrics.lag.labels(task.stage, task.number).set(lag)
                context.metrics.gathering.labels(task.stage, task.number).set(task.is_gathering)

    async def _do_chores(self) -> None:
        context = self._context
        await context.topics.check()
        context.metrics.state_bytes.set(context.store.size_bytes())
        mined = {
            p: task.committed for p, task in self._tasks.items() if p[0] == context.topics.batches
        }
        if due := {p: offset for p, offset in mined.items() if offset > self._trimmed.get(p, 0)}:
            await context.topics.trim(due)
            self._trimmed |= due
