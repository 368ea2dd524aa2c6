"""The worker: one topology for one process or fifty.

::

    input partitions      NAME.batches, a partition a shard         output topics
      0 -> Collector -+-> 0  every basket      -> Shard: scope `all`   -> events
      1 -> Collector -+-> 1  some stores' ones -> Shard: those stores  -> events
      2 -> Collector -+-> 2  ...                    |
              |                                     +-> NAME.state -> RocksDB
              +-> NAME.positions

Kafka's group deals the partitions of both stages to the workers, and each becomes a `Task` with a
transactional id of its own. A task that fails is dropped, and starts again from what was
committed once the group has assigned its partition anew.
"""

import asyncio
import logging
import signal
import time
from collections.abc import Coroutine, Iterable
from typing import Any

import aiokafka.errors

from stream_fim.baskets.batch import NO_TIME
from stream_fim.errors import StreamFimError
from stream_fim.kafka.clients.admin import Partition
from stream_fim.kafka.clients.readers import briefly
from stream_fim.kafka.clients.records import Fetched
from stream_fim.kafka.worker.adapter import App
from stream_fim.kafka.worker.changelog import discard_copy
from stream_fim.kafka.worker.collector import Collector
from stream_fim.kafka.worker.housekeeping import KAFKA_ERRORS, Housekeeper
from stream_fim.kafka.worker.progress import TaskMonitor, log_readiness
from stream_fim.kafka.worker.shard import Shard
from stream_fim.kafka.worker.task import Context, Task

log = logging.getLogger(__name__)

_LASTING_ERRORS = (
    aiokafka.errors.GroupAuthorizationFailedError,
    aiokafka.errors.TopicAuthorizationFailedError,
    aiokafka.errors.TransactionalIdAuthorizationFailed,
    aiokafka.errors.InvalidTransactionTimeout,
)
_STOP_TIMEOUT_S = 10


class Worker:
    def __init__(self, context: Context) -> None:
        self._context, self.tempo = context, context.tempo
        topics = [context.topics.input, context.topics.batches]
        self._app = App(context.kafka, topics, context.worker.session_timeout, self)
        self._tasks: dict[Partition, Task] = {}
        self._runs: dict[Task, asyncio.Task[None]] = {}
        self._chores: set[asyncio.Task[None]] = set()
        self._assigned: set[Partition] = set()
        self._generation: int | None = None
        self._housekeeper = Housekeeper(context, self._tasks)
        self._progress = TaskMonitor(self._tasks, context.positions)
        self._ended: asyncio.Future[None] = asyncio.get_running_loop().create_future()

    async def run(self) -> None:
        self._context.metrics.ready.set_function(lambda: self.why_unready() is None)
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, self._end)
        for work in (
            self._run_faust,
            self._watch_group,
            self._follow_positions,
            self._housekeeper.run,
            lambda: log_readiness(self.why_unready),
        ):
            self._in_background(work())
        try:
            await self._ended
        finally:
            for task in self._runs:
                task.stop()
            if self._runs:
                await asyncio.wait(self._runs.values(), timeout=_STOP_TIMEOUT_S)
            for run in (*self._runs.values(), *self._chores):
                run.cancel()
            await briefly(self._app.stop(), 5)  # Leaving the group spares the others a timeout.

    def why_unready(self) -> str | None:
        if self._ended.done():
            return "stopping"
        if not self._housekeeper.hears_kafka:
            return "Kafka does not answer"
        if problems := self._context.registry.problems:
            return min(problems.values())
        if why := self._progress.why_stalled():
            return why
        if self._generation is None or self._app.rebalancing or self._is_short_of_tasks():
            return "joining the group"
        if any(task.next_offset is None for task in self._tasks.values()):
            return "restoring"
        return None

    def assign(self, partitions: set[Partition], generation: int) -> None:
        if self._ended.done():
            return
        context = self._context
        # After a generation that this worker missed, another may have had any of its partitions.
        kept = partitions if self._generation == generation - 1 else set()
        self._assigned, self._generation = partitions, generation
        self._progress.assigned(partitions)
        self.tempo.due_s = 0
        for partition in self._tasks.keys() - kept:
            self._runs[self._drop(partition)].cancel()
        for partition in sorted(partitions - self._tasks.keys()):
            kind = Shard if partition[0] == context.topics.batches else Collector
            self._tasks[partition] = task = kind(context, partition)
            self._runs[task] = self._in_background(self._run_task(task))
            self._runs[task].add_done_callback(lambda _, task=task: self._runs.pop(task))  # type: ignore[misc]
        inputs, shards = (
            sorted(number for name, number in partitions if name == topic)
            for topic in (context.topics.input, context.topics.batches)
        )
        for shard in set(range(context.topics.shards)).difference(shards):
            discard_copy(context.store, shard)
        context.metrics.assignments.inc()
        log.info("Assigned", extra={"details": {"partitions": inputs, "shards": shards}})

    def fetch_offsets(self) -> dict[Partition, int]:
        offsets = {}
        for partition, task in self._tasks.items():
            if task.next_offset is not None and task.has_room:
                offsets[partition] = task.next_offset
        self.answered(self._tasks.keys() - offsets.keys())  # These wait for no answer.
        # A task that is restoring or full must get its next fetch as soon as it wants one.
        edges = (task.edge_ms if p in offsets else NO_TIME for p, task in self._tasks.items())
        self.tempo.due_s = self._context.positions.time.due_ms(min(edges, default=NO_TIME)) / 1000
        return offsets

    def answered(self, partitions: Iterable[Partition]) -> None:
        for partition in self._tasks.keys() & partitions:
            self._tasks[partition].fetched_at = time.monotonic()

    def deliver(self, partition: Partition, fetched: Fetched) -> None:
        if task := self._tasks.get(partition):
            task.deliver(fetched)

    def out_of_range(self, partition: Partition) -> None:
        """The task that takes this one's place will find out what is missing."""
        if task := self._tasks.get(partition):
            self._runs[task].cancel()
            self._give_up(task, "its offset is no longer in the log")

    async def _run_task(self, task: Task) -> None:
        try:
            await task.run()
        except KAFKA_ERRORS as error:
            if isinstance(error, _LASTING_ERRORS):
                raise StreamFimError(f"Kafka refuses a transaction: {error}") from None
            cause = error.__cause__ or error  # aiokafka wraps some in "Unexpected error".
            self._give_up(task, str(cause) or type(cause).__name__)

    def _give_up(self, task: Task, cause: str) -> None:
        if self._tasks.get(task.partition) is task:
            self._drop(task.partition)
            self._progress.failed(task, cause)
            details = {"stage": task.stage, "partition": task.number, "cause": cause}
            log.warning("Dropped a task until it is assigned again", extra={"details": details})
            self._context.metrics.task_failures.inc()

    def _drop(self, partition: Partition) -> Task:
        task = self._tasks.pop(partition)
        for gauge in (self._context.metrics.lag, self._context.metrics.gathering):
            gauge.remove(task.stage, str(task.number))
        if isinstance(task, Shard):
            del self._context.metrics.meters[task.number]
        return task

    async def _watch_group(self) -> None:
        """A fenced task must not fence back, unless the group says that the partition is ours."""
        while True:
            generation, was_short = self._generation, self._is_short_of_tasks()
            await asyncio.sleep(1)
            if was_short and self._is_short_of_tasks() and generation == self._generation:
                self._app.rejoin()
            if self._generation is None and (refusal := self._app.refusal()):
                raise StreamFimError(f"Kafka refuses to let this worker join its group: {refusal}")

    def _is_short_of_tasks(self) -> bool:
        return not self._app.rebalancing and len(self._tasks) < len(self._assigned)

    async def _run_faust(self) -> None:
        await self._app.start()
        await self._app.wait_until_stopped()
        raise self._app.crash_reason or StreamFimError("Faust has stopped")

    async def _follow_positions(self) -> None:
        while True:
            await self._context.positions.poll()

    def _in_background(self, work: Coroutine[Any, Any, None]) -> "asyncio.Task[None]":
        """Whatever it raises ends the worker."""

        def finished(done: "asyncio.Task[None]") -> None:
            self._chores.discard(done)
            if not done.cancelled() and (error := done.exception()):
                self._end(error)

        running = asyncio.create_task(work)
        running.add_done_callback(finished)
        self._chores.add(running)
        return running

    def _end(self, error: BaseException | None = None) -> None:
        if not self._ended.done():
            self._ended.set_exception(error) if error else self._ended.set_result(None)
