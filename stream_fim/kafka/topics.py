"""A worker's topics: creating them, telling when one was replaced, and trimming."""

import asyncio
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from kafka import TopicPartition
from kafka.admin import ConfigResource, OffsetSpec

from stream_fim.errors import StreamFimError, UsageError
from stream_fim.kafka.admin import Admin, Partition, replaced_among
from stream_fim.kafka.clients import explained
from stream_fim.kafka.settings import KafkaSettings

_Answer = TypeVar("_Answer")

TOMBSTONES_KEPT_MS = 24 * 3_600_000
_COMPACTED = {
    "cleanup.policy": "compact",
    "delete.retention.ms": TOMBSTONES_KEPT_MS,
    # Kafka neither compacts nor deletes the segment that it is writing.
    "segment.ms": 3_600_000,
    "segment.bytes": 64 << 20,
}
# A consumer that is less than this far behind sees every event, not just each pattern's last.
_PATTERNS = {**_COMPACTED, "min.compaction.lag.ms": 6 * 3_600_000}
_CONFIGS: dict[str, dict[str, Any]] = {
    "itemsets": _PATTERNS,
    "rules": _PATTERNS,
    "sequences": _PATTERNS,
    "alerts": {},
    "windows": {},
    "rejected": {},
    "batches": {
        **_COMPACTED,
        "cleanup.policy": "delete",
        "retention.ms": -1,
        "retention.bytes": -1,
    },
    "state": _COMPACTED,
    "positions": {**_COMPACTED, "segment.ms": 600_000, "delete.retention.ms": 600_000},
}
_VITAL = ("cleanup.policy", "retention.ms", "retention.bytes")
_MAX_MESSAGE_BYTES = 8 << 20


class Topics:
    """All of a worker's own topics but `positions` have a partition for each shard."""

    def __init__(self, kafka: KafkaSettings, admin: Admin, partitions: int, shards: int) -> None:
        self._kafka, self._admin = kafka, admin
        self._thread = ThreadPoolExecutor(1, "admin")  # The client refuses many requests at once.
        self.input = kafka.topic
        self.internal = [kafka.own_topic(name) for name in ("batches", "state", "positions")]
        self.batches, self.state, self.positions = self.internal
        wanted = {
            kafka.own_topic(suffix): {
                "num_partitions": 1 if suffix == "positions" else shards,
                "configs": {
                    name: str(value)
                    for name, value in {**config, "max.message.bytes": _MAX_MESSAGE_BYTES}.items()
                },
            }
            for suffix, config in _CONFIGS.items()
        }
        if self.input in wanted:
            raise UsageError(f"topic {self.input} is one that the worker writes to")
        found = admin.ensure({self.input: {"num_partitions": partitions}, **wanted})
        counts = {name: topic.partitions for name, topic in found.items()}
        self.input_partitions = counts[self.input]
        self.shards = counts[self.batches]
        if shards > 1 and self.shards == 1:
            raise UsageError(f"the topics of {kafka.name} were made for no scope; use a new --name")
        for name in wanted.keys() - {self.positions}:
            if counts[name] < self.shards:
                raise UsageError(
                    f"topic {name} needs {self.shards} partitions, as {self.batches} has"
                )
        self._refuse_expiry({name: topic["configs"] for name, topic in wanted.items()})
        patterns = (suffix for suffix, config in _CONFIGS.items() if config is _PATTERNS)
        lasting = [self.batches, self.state, *map(kafka.own_topic, patterns)]
        self._refuse_lost_positions(lasting)
        self.ids = {name: found[name].id for name in (self.input, self.positions, *lasting)}

    def _refuse_lost_positions(self, names: Iterable[str]) -> None:
        """A position is written before anything else. Without it, input would count twice."""
        partitions = [(name, shard) for name in names for shard in range(self.shards)]
        with explained("read the topics' offsets"):
            is_used = any(self._admin.offsets(partitions, OffsetSpec.LATEST).values())
            has_positions = any(
                self._admin.offsets([(self.positions, 0)], OffsetSpec.LATEST).values()
            )
        if is_used and not has_positions:
            raise self.replaced(self.positions)

    def _refuse_expiry(self, wanted: Mapping[str, Any]) -> None:
        """A topic that someone else made, with Kafka's defaults, would lose state after a week."""
        resources = [ConfigResource("topic", name, list(_VITAL)) for name in wanted]
        with explained("read the topics' settings"):
            found = self._admin.client.describe_configs(resources, config_filter="all")
        for name, configs in found["topic"].items():
            for key in configs.keys() & wanted[name].keys():
                if configs[key]["value"] != wanted[name][key]:
                    raise UsageError(
                        f"topic {name} has {key}={configs[key]['value']}, which would lose data; "
                        f"set it to {wanted[name][key]}"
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
        await self._ask(self._admin.client.delete_records, offsets)
