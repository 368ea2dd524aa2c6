"""Asking Kafka about topics, and creating them."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from kafka import KafkaAdminClient, TopicPartition
from kafka.admin import OffsetSpec
from kafka.errors import TopicAlreadyExistsError, UnknownTopicOrPartitionError, for_code

from stream_fim.errors import StreamFimError
from stream_fim.kafka.clients import connect, explained
from stream_fim.kafka.settings import KafkaSettings

Partition = tuple[str, int]


class Topic(NamedTuple):
    id: str
    """Kafka gives a topic a new one when it is deleted and created again."""
    partitions: int


def replaced_among(found: Mapping[str, Topic], ids: Mapping[str, str]) -> str | None:
    """A broker that is starting can deny a topic, so only another id is proof."""
    return next((name for name, topic in found.items() if topic.id != ids[name]), None)


class Admin:
    def __init__(self, kafka: KafkaSettings) -> None:
        self.client = connect(KafkaAdminClient, kafka, request_timeout_ms=10_000)

    def describe(self, names: Iterable[str]) -> dict[str, Topic]:
        """Those of the topics that exist."""
        found = {}
        for topic in self.client.describe_topics(list(names)):
            if not topic["error_code"]:
                found[topic["name"]] = Topic(str(topic["topic_id"]), len(topic["partitions"]))
            elif topic["error_code"] != UnknownTopicOrPartitionError.errno:
                raise for_code(topic["error_code"])(topic["name"])
        return found

    def ensure(self, topics: Mapping[str, dict[str, Any]]) -> dict[str, Topic]:
        """Create those that are missing, with the broker's replication, and describe them all."""
        with explained("create the topics"):
            existing = self.describe(topics)
            if missing := {name: spec for name, spec in topics.items() if name not in existing}:
                for topic in self.client.create_topics(missing, raise_errors=False)["topics"]:
                    if topic["error_code"] not in (0, TopicAlreadyExistsError.errno):
                        cause = topic["error_message"]
                        raise StreamFimError(f"cannot create the topic {topic['name']}: {cause}")
                self.client.wait_for_topics(missing, timeout_ms=30_000)
            return self.describe(topics)

    def offsets(self, partitions: Iterable[Partition], which: OffsetSpec) -> dict[Partition, int]:
        """The latest offset is past the records of open transactions too."""
        found = self.client.list_partition_offsets({TopicPartition(*p): which for p in partitions})
        return {partition: answer.offset for partition, answer in found.items()}

    def close(self) -> None:
        self.client.close()
