"""Reads the output topics as any consumer should: committed messages only."""

import logging
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Self

import msgspec
from kafka import KafkaConsumer, TopicPartition
from kafka.errors import KafkaError

from stream_fim.events.types import Event, decoder
from stream_fim.kafka.clients import connect, explained
from stream_fim.kafka.keys import Key, key_decoder
from stream_fim.kafka.settings import OUTPUT_TOPICS, KafkaSettings

log = logging.getLogger(__name__)

_SILENCE_S = 5
_ANSWER_MS = 2000


class Follower:
    """Joins no group and commits nothing, so any number can run. Use it from one thread.

    A scope's events are in order within each topic. Kafka keeps no order between topics.
    """

    def __init__(
        self, kafka: KafkaSettings, topics: Iterable[str] = OUTPUT_TOPICS, from_start: bool = True
    ) -> None:
        self.found = False
        """Whether the topics exist. The first worker creates them."""
        self.caught_up = False
        """Whether `poll` has returned all that was committed when the topics were found."""
        self.connected = True
        """False while the broker does not answer. `poll` carries on when it does again."""
        self._heard_at = time.monotonic()
        self._topics = [kafka.own_topic(suffix) for suffix in topics]
        self._ends: dict[TopicPartition, int] = {}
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
        with explained("find the output topics"):
            self._find_topics(from_start)

    def poll(self, timeout_s: float = 0.5) -> list[Event | Key]:
        """The next events, and for each tombstone the `Key` of the pattern that is gone."""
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
        if fetched:
            self.connected, self._heard_at = True, time.monotonic()
        elif time.monotonic() > self._heard_at + _SILENCE_S:
            with self._noting_outage():
                self._consumer.end_offsets(list(self._consumer.assignment()), _ANSWER_MS)
        messages: list[Event | Key] = []
        # So that a `window.closed` follows the events that were fetched with it.
        for partition in sorted(fetched, key=lambda p: p.topic.endswith(".windows")):
            for record in fetched[partition]:
                try:
                    if record.value is None:
                        messages.append(key_decoder.decode(record.key or b""))
                    else:
                        messages.append(decoder.decode(record.value))
                except (msgspec.DecodeError, UnicodeError):
                    log.warning("%s offset %d is no event; skipped", record.topic, record.offset)
        return messages

    @contextmanager
    def _noting_outage(self) -> Iterator[None]:
        try:
            yield
            self.connected = True
        except KafkaError:
            self.connected = False
        self._heard_at = time.monotonic()

    def _find_topics(self, from_start: bool) -> None:
        if not self._consumer.topics().issuperset(self._topics):
            return
        partitions = [
            TopicPartition(topic, number)
            for topic in self._topics
            for number in self._consumer.partitions_for_topic(topic)
        ]
        self._consumer.assign(partitions)
        self._ends = self._consumer.end_offsets(partitions)
        starts = self._consumer.beginning_offsets(partitions) if from_start else self._ends
        for partition, offset in starts.items():
            self._consumer.seek(partition, offset)
        self.found = True

    def close(self) -> None:
        self._consumer.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
