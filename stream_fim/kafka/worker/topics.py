"""A worker's topics: creating them, telling when one was replaced, and trimming."""

import asyncio
import logging
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from kafka import TopicPartition
from kafka.admin import OffsetSpec
from kafka.errors import BrokerResponseError

from stream_fim.errors import StreamFimError, UsageError
from stream_fim.kafka.clients.admin import (
    Admin,
    Partition,
    Topic,
    lacking_right,
    min_insync,
    replaced_among,
)
from stream_fim.kafka.clients.connecting import explained
from stream_fim.kafka.settings import KafkaSettings, WorkerSettings
from stream_fim.kafka.worker import topic_settings
from stream_fim.kafka.worker.topic_settings import PATTERN_TOPICS, SETTINGS

log = logging.getLogger(__name__)

_Answer = TypeVar("_Answer")

_FRAMING_BYTES = 50_000
"""Room for a batch's headers, and for compression that makes it larger."""


class Topics:
    """All of a worker's own topics but `positions` have a partition for each shard."""

    def __init__(
        self, kafka: KafkaSettings, admin: Admin, worker: WorkerSettings, shards: int
    ) -> None:
        self._kafka, self._admin = kafka, admin
        self._thread = ThreadPoolExecutor(1, "admin")  # The client refuses many requests at once.
        self.input = kafka.topic
        self.internal = [kafka.own_topic(name) for name in ("batches", "state", "positions")]
        self.batches, self.state, self.positions = self.internal
        required = {kafka.own_topic(suffix): settings for suffix, settings in SETTINGS.items()}
        if self.input in required:
            raise UsageError(f"topic {self.input} is one that the worker writes to")
        sizes = {self.input: worker.partitions, self.positions: 1}
        specs = {
            name: {"num_partitions": sizes.get(name, shards), "configs": required.get(name, {})}
            for name in (self.input, *required)
        }
        found = admin.ensure(specs, worker.replicas)
        counts = {name: topic.partitions for name, topic in found.items()}
        self.input_partitions = counts[self.input]
        self.shards = counts[self.batches]
        if shards > 1 and self.shards == 1:
            raise UsageError(f"the topics of {kafka.name} were made for no scope; use a new --name")
        for name in required.keys() - {self.positions}:
            if counts[name] < self.shards:
                raise UsageError(
                    f"topic {name} needs {self.shards} partitions, as {self.batches} has"
                )
        own = {name: found[name] for name in required}
        settings = self._checked_settings(own, required)
        self._check_replicas(own, admin.possible_replicas(worker.replicas))
        limits = (int(settings[name]["max.message.bytes"]) for name in self.internal)
        self.message_bytes = min(limits) - _FRAMING_BYTES
        """The room for one message in the internal topics."""
        lasting = [self.batches, self.state, *map(kafka.own_topic, PATTERN_TOPICS)]
        self._refuse_lost_positions(lasting)
        self.ids = {name: found[name].id for name in (self.input, self.positions, *lasting)}

    def _refuse_lost_positions(self, names: Iterable[str]) -> None:
        """A position is written before anything else. Without it, input would count twice."""
        partitions = [(name, shard) for name in names for shard in range(self.shards)]
        with explained("read the topics' offsets"):
            is_used = any(self._admin.offsets(partitions, OffsetSpec.LATEST).values())
            start, end = (
                self._admin.offsets([(self.positions, 0)], edge)[self.positions, 0]
                for edge in (OffsetSpec.EARLIEST, OffsetSpec.LATEST)
            )
        if is_used and start == end:
            raise self.replaced(self.positions)

    def _checked_settings(
        self, topics: Mapping[str, Topic], required: Mapping[str, dict[str, str]]
    ) -> dict[str, dict[str, str]]:
        """A topic that someone else made, with Kafka's defaults, would lose state after a week."""
        for name, topic in topics.items():
            if topic.forbids("DESCRIBE_CONFIGS"):
                raise lacking_right("DescribeConfigs", name)
        if topics[self.batches].forbids("DELETE"):
            raise lacking_right("Delete", self.batches)
        found = self._admin.settings(topics)
        fitting = {
            name: required[name] | {"min.insync.replicas": str(min_insync(topic.replicas))}
            for name, topic in topics.items()
        }
        topic_settings.check(found, fitting)
        return found

    def _check_replicas(self, topics: Mapping[str, Topic], replicas: int) -> None:
        if few := {name: t.replicas for name, t in topics.items() if t.replicas < replicas}:
            log.warning(
                "Topics have fewer than %d replicas, and Kafka holds the only lasting copy of the "
                "window; add replicas with kafka-reassign-partitions, or lower --replicas",
                replicas,
                extra={"details": {"replicas": few}},
            )

    def replaced(self, name: str) -> StreamFimError:
        if name in self.internal:
            remedy = f"the window cannot go on. Use a new --name, or delete {self._kafka.name}.*"
        else:
            remedy = "the window is intact. To carry on without what it held, pass --accept-losses"
        return StreamFimError(f"topic {name} was deleted or recreated; {remedy}")

    async def _ask(self, call: Callable[..., _Answer], *arguments: Any) -> _Answer:
        return await asyncio.get_running_loop().run_in_executor(self._thread, call, *arguments)

    async def check(self) -> None:
        """Notice a topic that was replaced, and new input partitions."""
        found = await self._ask(self._admin.describe, self.ids)
        if name := replaced_among(found, self.ids):
            raise self.replaced(name)
        if self.input in found:
            self.input_partitions = found[self.input].partitions

    async def starts(self, *partitions: Partition) -> dict[Partition, int]:
        return await self._ask(self._admin.offsets, partitions, OffsetSpec.EARLIEST)

    async def ends(self, *partitions: Partition) -> dict[Partition, int]:
        return await self._ask(self._admin.offsets, partitions, OffsetSpec.LATEST)

    async def trim(self, before: Mapping[Partition, int]) -> None:
        offsets = {TopicPartition(*partition): offset for partition, offset in before.items()}
        try:
            await self._ask(self._admin.client.delete_records, offsets)
        except BrokerResponseError:  # For several partitions, kafka-python gives only a text.
            found = await self._ask(self._admin.describe, [self.batches])
            if any(topic.forbids("DELETE") for topic in found.values()):
                raise lacking_right("Delete", self.batches) from None
            raise
