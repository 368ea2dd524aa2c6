"""Reads the output topics as any consumer should: committed messages only."""

import logging
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, Self

import msgspec
from kafka import KafkaConsumer, TopicPartition
from kafka.consumer.fetcher import Fetcher
from kafka.errors import KafkaError

from stream_fim.errors import StreamFimError
from stream_fim.events.keys import Key, key_decoder
from stream_fim.events.types import Event, decoder
from stream_fim.kafka.clients.admin import Admin, replaced_among
from stream_fim.kafka.clients.connecting import connect, explained, patiently
from stream_fim.kafka.settings import OUTPUT_TOPICS, KafkaSettings

log = logging.getLogger(__name__)

_SILENCE_S = 2


class Recreated(StreamFimError):
    """What a follower has read is no longer what the topics hold, and it cannot go on."""


class _PartitionRecords(Fetcher.PartitionRecords):  # type: ignore[misc]
    def _contains_abort_marker(self, batch: Any) -> bool:
        """Compaction can leave a control batch with no record, on which kafka-python fails."""
        return bool(batch.records_count and super()._contains_abort_marker(batch))


class Follower:
    """Joins no group and commits nothing, so any number can run. Use it from one thread.

    A scope's events are in order within each topic. Kafka keeps no order between topics.
    """

    def __init__(
        self, kafka: KafkaSettings, topics: Iterable[str] = OUTPUT_TOPICS, from_start: bool = True
    ) -> None:
        self.caught_up = False
        """Whether `poll` has returned all that was committed when the topics were found."""
        self.connected = True
        """False while the broker does not answer, or lacks a topic. `poll` carries on after."""
        self._checked_at = time.monotonic()
        self._topics = [kafka.own_topic(suffix) for suffix in topics]
        self.ids: dict[str, str] = {}
        self.first_ends: dict[TopicPartition, int] = {}
        """Where what was committed ended, when the topics were found."""
        self._ends: dict[TopicPartition, int] = {}
        self._admin = Admin(kafka)
        self._consumer = connect(
            KafkaConsumer,
            kafka,
            isolation_level="read_committed",
            auto_offset_reset="earliest",
            enable_auto_commit=False,
            allow_auto_create_topics=False,
            metrics_enabled=False,
            max_poll_records=20_000,
        )
        self._consumer._fetcher.PartitionRecords = _PartitionRecords
        patiently(explained("find the output topics")(lambda: self._find_topics(from_start)))

    @property
    def found(self) -> bool:
        """Whether the topics have been seen. The first worker creates them."""
        return bool(self.ids)

    def poll(self, timeout_s: float = 0.5) -> list[Event | Key]:
        """The next events, and for each tombstone the `Key` of the pattern that is gone."""
        return list(decoded(self.records(timeout_s)))

    def records(self, timeout_s: float) -> list[Any]:
        """The same as Kafka's records, which have their partitions and offsets."""
        if not self.found:
            time.sleep(timeout_s)
            with self._noting_outage():
                self._find_topics(from_start=True)
            return []
        with explained("read the output topics"):
            fetched = self._consumer.poll(timeout_ms=timeout_s * 1000)
            position = self._consumer.position
            self._ends = {p: end for p, end in self._ends.items() if (position(p, 0) or 0) < end}
        self.caught_up = not self._ends
        # The consumer knows a topic by its name, and would read a new one from the old offset.
        if fetched or time.monotonic() > self._checked_at + _SILENCE_S:
            with self._noting_outage():
                self._check_topics()
        # So that a `window.closed` follows the events that were fetched with it.
        partitions = sorted(fetched, key=lambda p: p.topic.endswith(".windows"))
        return [record for p in partitions for record in fetched[p]]

    @contextmanager
    def _noting_outage(self) -> Iterator[None]:
        try:
            yield
        except KafkaError:
            self.connected = False
        self._checked_at = time.monotonic()

    def _find_topics(self, from_start: bool) -> None:
        found = self._admin.describe(self._topics)
        if len(found) < len(self._topics):
            return
        partitions = [TopicPartition(t, n) for t in found for n in range(found[t].partitions)]
        self._consumer.assign(partitions)
        self._ends = self.first_ends = self._consumer.end_offsets(partitions)
        starts = self._consumer.beginning_offsets(partitions) if from_start else self._ends
        for partition, offset in starts.items():
            self._consumer.seek(partition, offset)
        self.ids, self.connected = {name: topic.id for name, topic in found.items()}, True

    def _check_topics(self) -> None:
        found = self._admin.describe(self._topics)
        if name := replaced_among(found, self.ids):
            raise Recreated(f"topic {name} was deleted and created again")
        self.connected = len(found) == len(self._topics)

    def close(self) -> None:
        self._consumer.close()
        self._admin.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def decoded(records: Iterable[Any]) -> Iterator[Event | Key]:
    for record in records:
        try:
            if record.value is None:
                yield key_decoder.decode(record.key or b"")
            else:
                yield decoder.decode(record.value)
        except (msgspec.DecodeError, UnicodeError):
            log.warning("%s offset %d is no event; skipped", record.topic, record.offset)
