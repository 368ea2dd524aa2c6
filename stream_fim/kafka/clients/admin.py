"""Asking Kafka about topics, and creating them."""

import time
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from kafka import KafkaAdminClient, TopicPartition
from kafka.admin import ConfigResource, OffsetSpec
from kafka.errors import (
    InvalidConfigurationError,
    PolicyViolationError,
    TopicAlreadyExistsError,
    UnknownTopicOrPartitionError,
    for_code,
)

from stream_fim.errors import StreamFimError
from stream_fim.kafka.clients.connecting import connect, explained
from stream_fim.kafka.settings import REPLICAS, KafkaSettings
from stream_fim.kafka.worker.topic_settings import OPTIONAL

Partition = tuple[str, int]

_FORBIDDEN = (PolicyViolationError.errno, InvalidConfigurationError.errno)
_SPREAD_S = 30
"""How long the news of a new topic may take to reach every broker."""


class Topic(NamedTuple):
    id: str
    """Kafka gives a topic a new one when it is deleted and created again."""
    partitions: int
    replicas: int
    """Of the partition that has fewest."""
    rights: list[str] | None
    """What this client may do with it, such as DELETE, if the broker says."""

    def forbids(self, right: str) -> bool:
        return bool(self.rights and right not in self.rights)


def min_insync(replicas: int) -> int:
    """A majority, but never all: writing goes on while a broker restarts."""
    return max(1, min(replicas // 2 + 1, replicas - 1))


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
                found[topic["name"]] = _topic(topic)
            elif topic["error_code"] != UnknownTopicOrPartitionError.errno:
                raise for_code(topic["error_code"])(topic["name"])
        return found

    def possible_replicas(self, requested: int) -> int:
        with explained("count the brokers"):
            return min(requested, len(self.client.describe_cluster()["brokers"]))

    def ensure(
        self, topics: Mapping[str, dict[str, Any]], replicas: int = REPLICAS
    ) -> dict[str, Topic]:
        """Create those that are missing, with up to that many replicas, and describe them all."""
        with explained("create the topics"):
            found = self.describe(topics)
            if missing := {name: spec for name, spec in topics.items() if name not in found}:
                self._create(missing, self.possible_replicas(replicas))
                self.client.wait_for_topics(missing, timeout_ms=_SPREAD_S * 1000)
            for _ in _attempts():
                found |= self.describe(topics)
                if len(found) == len(topics):
                    return found
        raise StreamFimError(f"Kafka does not show the topic {min(topics.keys() - found.keys())}")

    def _create(self, topics: Mapping[str, dict[str, Any]], replicas: int) -> None:
        """A topic that the cluster forbids is tried again, with fewer of its optional settings."""
        for left_out in ((), OPTIONAL[:2], OPTIONAL):
            specs = {name: _spec(spec, replicas, left_out) for name, spec in topics.items()}
            answers = self.client.create_topics(specs, raise_errors=False)["topics"]
            refused = [
                a for a in answers if a["error_code"] not in (0, TopicAlreadyExistsError.errno)
            ]
            if not refused:
                return
            if any(answer["error_code"] not in _FORBIDDEN for answer in refused):
                break
            topics = {answer["name"]: topics[answer["name"]] for answer in refused}
        answer = min(refused, key=lambda answer: answer["error_code"] in _FORBIDDEN)
        raise StreamFimError(f"cannot create the topic {answer['name']}: {answer['error_message']}")

    def settings(self, names: Iterable[str]) -> dict[str, dict[str, str]]:
        """kafka-python gives no settings, and no error, for a topic that a broker denies."""
        resources = [ConfigResource("topic", name) for name in names]
        for _ in _attempts():
            with explained("read the topics' settings"):
                found = self.client.describe_configs(resources, config_filter="all")["topic"]
            if not (hidden := [topic.name for topic in resources if not found.get(topic.name)]):
                return {t: {key: c["value"] for key, c in found[t].items()} for t in found}
        raise lacking_right("DescribeConfigs", hidden[0])

    def offsets(self, partitions: Iterable[Partition], which: OffsetSpec) -> dict[Partition, int]:
        """The latest offset is past the records of open transactions too."""
        found = self.client.list_partition_offsets({TopicPartition(*p): which for p in partitions})
        return {partition: answer.offset for partition, answer in found.items()}

    def close(self) -> None:
        self.client.close()


def lacking_right(right: str, topic: str) -> StreamFimError:
    need = {
        "Delete": "to remove the baskets that it has mined",
        "DescribeConfigs": "to check that Kafka will not expire what it writes",
    }[right]
    return StreamFimError(f"the worker needs the {right} right on topic {topic}, {need}; grant it")


def _topic(metadata: dict[str, Any]) -> Topic:
    if not metadata.get("topic_id"):
        raise StreamFimError(
            f"Kafka gives topic {metadata['name']} no id, so its replacement would go unnoticed; "
            "stream-fim needs Kafka 2.8 or later, with inter.broker.protocol.version 2.8 or later"
        )
    replicas = [len(partition["replica_nodes"]) for partition in metadata["partitions"]]
    rights = metadata.get("authorized_operations")
    return Topic(str(metadata["topic_id"]), len(replicas), min(replicas, default=0), rights)


def _spec(spec: dict[str, Any], replicas: int, left_out: Iterable[str]) -> dict[str, Any]:
    configs = {key: value for key, value in spec.get("configs", {}).items() if key not in left_out}
    configs["min.insync.replicas"] = str(min_insync(replicas))
    return {**spec, "replication_factor": replicas, "configs": configs}


def _attempts() -> Iterator[None]:
    deadline = time.monotonic() + _SPREAD_S
    while time.monotonic() < deadline:
        yield
        time.sleep(0.1)
