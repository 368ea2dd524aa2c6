"""A task is the work on one assigned partition. It can be cancelled at any moment, like a crash."""

import asyncio
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, ClassVar, TypeVar

from stream_fim.kafka.clients.admin import Partition
from stream_fim.kafka.clients.records import FETCH_BYTES, Fetched
from stream_fim.kafka.clients.registry import Registry
from stream_fim.kafka.clients.transactions import TransactionalProducer
from stream_fim.kafka.settings import KafkaSettings, WorkerSettings
from stream_fim.kafka.worker.metrics import Metrics
from stream_fim.kafka.worker.positions import Positions
from stream_fim.kafka.worker.settling import Settler
from stream_fim.kafka.worker.tempo import Tempo
from stream_fim.kafka.worker.topics import Topics
from stream_fim.settings.reading import ReadSettings
from stream_fim.settings.stream import StreamSettings
from stream_fim.state.rocksdb import Store

_Result = TypeVar("_Result")
_TICK_S = 0.25
_IDLE_COMMIT_S = 60


@dataclass(frozen=True)
class Context:
    """What a worker's tasks share."""

    kafka: KafkaSettings
    worker: WorkerSettings
    mining: StreamSettings
    reading: ReadSettings
    topics: Topics
    positions: Positions
    tempo: Tempo
    store: Store
    metrics: Metrics
    thread: ThreadPoolExecutor
    registry: Registry
    settler: Settler
    rejected_first: dict[int, int] = field(default_factory=dict)
    """How many records each input partition starts with that cannot be used."""


class Task(ABC):
    stage: ClassVar[str]

    def __init__(self, context: Context, partition: Partition) -> None:
        self.context = context
        self.partition = partition
        self.number = partition[1]
        self.next_offset: int | None = None
        """Where the next fetch must start. None until the task has restored its state."""
        self.committed = 0
        """The offset that another owner would start from."""
        self.settled = -1
        """What was committed when `process` last returned."""
        self.fetched_at = time.monotonic()
        """When Kafka last answered a fetch, even with nothing, or the task last wanted none."""
        self.has_unfinished_input = False
        """Whether `run` ended with records that were fetched and not committed."""
        self.is_gathering = False
        """Whether all that it has not committed waits by its own choice, for a larger batch."""
        self.stopping = False
        self.publisher = TransactionalProducer(context.kafka, f"{self.stage}-{self.number}")
        self._cpu_seconds = context.metrics.cpu_seconds.labels(self.stage, self.number)
        self._inbox: list[Fetched] = []
        self._inbox_bytes = 0
        self._woken = asyncio.Event()

    def __str__(self) -> str:
        return f"task {self.stage}-{self.number}"

    @property
    def wants_input(self) -> bool:
        return self.next_offset is not None and self.has_room

    @property
    def has_room(self) -> bool:
        return self._inbox_bytes < FETCH_BYTES

    def deliver(self, fetched: Fetched) -> None:
        """A fetch that began anywhere else, before a rebalance, is dropped and made again."""
        if fetched.start == self.next_offset:
            self.next_offset = fetched.end
            self._inbox.append(fetched)
            self._inbox_bytes += fetched.size
            self.wake()

    def stop(self) -> None:
        """Have `run` return after its next commit."""
        self.stopping = True
        self.wake()

    def wake(self) -> None:
        self._woken.set()

    async def compute(self, work: Callable[..., _Result], *arguments: Any) -> _Result:
        """Off the event loop, which stays free for rebalances, probes and signals."""

        def timed() -> _Result:
            started = time.thread_time()
            result = work(*arguments)
            self._cpu_seconds.inc(time.thread_time() - started)
            return result

        return await asyncio.get_running_loop().run_in_executor(self.context.thread, timed)

    async def run(self) -> None:
        loop = asyncio.get_running_loop()
        try:
            # The last owner is fenced first, so nothing can be added to what is then restored.
            await self.publisher.start()
            self.next_offset = await self.restore()
            self.fetched_at = time.monotonic()
            while not self.stopping:
                tick = loop.call_later(self.context.tempo.wait_s(_TICK_S), self.wake)
                await self._woken.wait()
                tick.cancel()
                self._woken.clear()
                inbox, self._inbox, self._inbox_bytes = self._inbox, [], 0
                await self.process(Fetched.concat(inbox, self.next_offset))
                self.settled = self.committed
                # Only a commit tells an idle task that it was fenced, by a writer whose open
                # transaction would hold up every reader until this role is started again.
                if time.monotonic() > self.publisher.answered_at + _IDLE_COMMIT_S:
                    await self.publisher.commit({}, {self.partition: self.committed})
        finally:
            self.has_unfinished_input = (self.next_offset or 0) > self.committed
            self.next_offset = None
            await self.publisher.close()

    @property
    @abstractmethod
    def edge_ms(self) -> int:
        """The end of the block that it waits to see closed, once it has restored."""

    @abstractmethod
    async def restore(self) -> int:
        """Load what was last committed, and return the offset to read from."""

    @abstractmethod
    async def process(self, fetched: Fetched) -> None:
        """Also called with no records, each second or more often, since time passes too."""
