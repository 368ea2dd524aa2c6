"""Faust, made to hand over whole fetches. Every use of a private name of Faust's is here.

Faust keeps the group, the rebalances and the fetch loop. Its offsets, producer, tables and web
server are off: tasks say where they want to read, and write through their own transactions.
"""

import asyncio
import logging
import socket
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, Protocol

import faust
from aiokafka import ConsumerRecord, TopicPartition
from aiokafka.errors import NoOffsetForPartitionError, OffsetOutOfRangeError
from faust.app.base import BootStrategy
from faust.tables import TableManager
from faust.transport.drivers import aiokafka as driver
from mode import CrashingSupervisor

from stream_fim.kafka.clients.admin import Partition
from stream_fim.kafka.clients.readers import Reader
from stream_fim.kafka.clients.records import FETCH_BYTES, Fetched
from stream_fim.kafka.settings import KafkaSettings
from stream_fim.kafka.worker.tempo import Tempo

_FETCH_WAIT_S = 0.1
_log = logging.getLogger("faust")  # A service would log under the module of its subclass.


class Tasks(Protocol):
    tempo: Tempo

    def assign(self, partitions: set[Partition], generation: int) -> None: ...

    def fetch_offsets(self) -> dict[Partition, int]:
        """The offset to fetch from, in each partition whose task has room."""

    def answered(self, partitions: Iterable[Partition]) -> None:
        """Kafka has answered a fetch from these, perhaps with nothing."""

    def deliver(self, partition: Partition, fetched: Fetched) -> None: ...

    def out_of_range(self, partition: Partition) -> None: ...


class _NoProducer(BootStrategy):
    enable_kafka_producer = False


class App(faust.App):
    logger = _log
    BootStrategy = _NoProducer

    def __init__(
        self, kafka: KafkaSettings, topics: list[str], session_timeout: int, tasks: Tasks
    ) -> None:
        super().__init__(
            kafka.name,
            web_enabled=False,
            topic_disable_leader=True,
            topic_allow_declare=False,
            stream_wait_empty=False,
            stream_recovery_delay=0,
            broker_session_timeout=session_timeout,
            TableManager=_NoTables,
            agent_supervisor=CrashingSupervisor,
        )
        self.kafka, self.tasks = kafka, tasks
        self.delivered = asyncio.Event()

        @self.agent(self.topic(*topics, schema=_Untouched(), acks=False))
        async def dispatch(stream: Any) -> None:
            async for fetches in stream:
                for partition, fetched in fetches.items():
                    tasks.deliver(partition, fetched)
                self.delivered.set()

    def rejoin(self) -> None:
        """Ask the group for a new assignment."""
        thread = self.consumer._thread  # type: ignore[attr-defined]
        thread.thread_loop.call_soon_threadsafe(thread._consumer._coordinator.request_rejoin)

    def refusal(self) -> Exception | None:
        """Why the group will not have this worker. Faust would wait for ever, and not say."""
        consumer = self.consumer._thread._consumer  # type: ignore[attr-defined]
        return getattr(getattr(consumer, "_coordinator", None), "_pending_exception", None)

    async def _on_partitions_assigned(self, assigned: Any, generation_id: int = 0) -> None:
        self.tasks.assign(set(assigned), generation_id)
        await super()._on_partitions_assigned(assigned, generation_id)

    def _new_transport(self) -> Any:
        return _Transport(self.conf.broker_consumer, self)

    def _create_directories(self) -> None:
        pass


class _NoTables(TableManager):
    logger = _log

    async def sleep(self, *_: Any, **__: Any) -> None:
        pass  # Faust waits a second at start, for tables to be declared.


class _Untouched(faust.Schema):  # type: ignore[type-arg]
    def loads_value(self, app: Any, message: Any, **_: Any) -> Any:
        return message.value


class _Thread(driver.AIOKafkaConsumerThread):
    logger = _log
    app: App

    def _create_consumer(self, loop: asyncio.AbstractEventLoop) -> Any:
        kafka, session_ms = self.app.kafka, int(self.app.conf.broker_session_timeout * 1000)
        return Reader(
            kafka,
            lambda: self.app.tasks.tempo.wait_s(_FETCH_WAIT_S),
            group_id=kafka.name,
            # Partitions are dealt in order of this id, so a restarted worker gets its own back.
            client_id=f"{kafka.name}-{socket.gethostname()}",
            auto_offset_reset="none",
            value_deserializer=memoryview,
            session_timeout_ms=session_ms,
            rebalance_timeout_ms=session_ms,
            request_timeout_ms=session_ms + 5000,  # A request to join waits for the others.
            heartbeat_interval_ms=min(1000, session_ms // 4),
            metadata_max_age_ms=5000,
            # The broker gathers a trickle into batches, so transactions stay few.
            fetch_min_bytes=1 << 17,
            max_partition_fetch_bytes=FETCH_BYTES,
        )

    async def fetch(self, offsets: Mapping[Partition, int]) -> dict[Partition, Fetched]:
        """Each partition for which Kafka has answered. Runs in the consumer's thread."""
        consumer = self._ensure_consumer()
        subscriptions = consumer._subscription
        assignment = subscriptions.subscription.assignment
        states = {p: assignment.state_value(TopicPartition(*p)) for p in offsets}
        starts = {TopicPartition(*p): offsets[p] for p, state in states.items() if state}
        if not starts:
            # Waiting for a restore or for room is no stall, for which aiokafka leaves the group.
            with subscriptions.fetch_context():
                await asyncio.sleep(_FETCH_WAIT_S)
            return {}
        for partition, start in starts.items():
            state = states[partition]
            if not state.has_valid_position or state.position != start:
                consumer.seek(partition, start)
        try:
            batches = await consumer.getmany(*starts, timeout_ms=1200 * consumer.wait_s())
        except (NoOffsetForPartitionError, OffsetOutOfRangeError):
            if assignment.active:
                raise
        if not assignment.active:  # The new one started from other offsets.
            return {}
        answers = {}
        for partition, start in starts.items():
            state = states[partition]
            if state.timestamp is not None or state.position > start:
                answers[partition] = Fetched(start, state.position, batches.get(partition, []))
                state.timestamp = None  # aiokafka sets it again at the next answer.
        return answers


class _Consumer(driver.Consumer):
    logger = _log
    app: App
    _thread: _Thread

    def _new_consumer_thread(self) -> _Thread:
        return _Thread(self, loop=self.loop, beacon=self.beacon)

    async def _getmany(self, active_partitions: Any, timeout: float) -> Any:
        """One record, whose value is everything fetched. Faust's cost is for each record."""
        app = self.app
        with suppress(TimeoutError):  # A rebalance empties the agent's queue.
            async with asyncio.timeout(timeout):
                await app.delivered.wait()
        app.delivered.set()
        fetching = self._thread.fetch(app.tasks.fetch_offsets())
        try:
            answers = await asyncio.wrap_future(
                asyncio.run_coroutine_threadsafe(fetching, self._thread.thread_loop)
            )
        except OffsetOutOfRangeError as error:
            for partition in error.args[0]:
                app.tasks.out_of_range(partition)
            return {}
        app.tasks.answered(answers)
        fetches = {p: fetched for p, fetched in answers.items() if fetched.end > fetched.start}
        if not fetches:
            return {}
        app.delivered.clear()
        partition = next(iter(fetches))
        return {partition: [ConsumerRecord(*partition, 0, 0, 0, None, fetches, None, 0, 0, ())]}

    async def seek_to_committed(self) -> Any:
        return {}

    def highwater(self, tp: Any) -> int:
        return 0  # for Faust's own monitor, whose look-up fails in a rebalance

    def verify_event_path(self, now: float, tp: Any) -> None:
        pass  # It takes a partition that is held back for one that is stuck.


class _Transport(driver.Transport):
    Consumer = _Consumer
