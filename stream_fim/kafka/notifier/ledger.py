"""The compacted topic `NAME.notified`, which is all that `notify` keeps.

::

    RECEIVER            ->  Place: how far it has read the alerts
    RECEIVER/INCIDENT   ->  Notice, until the incident is over and the receiver has heard
"""

from collections.abc import Mapping
from contextlib import closing

import msgspec
from kafka import KafkaProducer

from stream_fim.errors import StreamFimError
from stream_fim.kafka.clients.admin import Admin
from stream_fim.kafka.clients.connecting import connect, explained, patiently
from stream_fim.kafka.clients.consumer import Follower
from stream_fim.kafka.settings import KafkaSettings
from stream_fim.notifying.notices import Notice
from stream_fim.notifying.outbox import Changes

_SUFFIX = "notified"
_TOPIC = {
    "num_partitions": 1,
    "configs": {"cleanup.policy": "compact", "segment.bytes": str(64 << 20)},
}


class Place(msgspec.Struct):
    """Offsets in the alerts topic, by partition."""

    topic_id: str
    first: dict[int, int]
    """Where the topic ended at the receiver's first start. Alerts raised before are history."""
    read: dict[int, int]
    """The receiver's notices allow for every event before these."""


class Ledger:
    def __init__(self, kafka: KafkaSettings) -> None:
        self._topic = kafka.own_topic(_SUFFIX)
        with closing(Admin(kafka)) as admin:
            patiently(lambda: admin.ensure({self._topic: _TOPIC}))
        self._found: dict[str, bytes | None] = {}
        with Follower(kafka, [_SUFFIX]) as follower:
            while not follower.caught_up:
                records = follower.records(0.1)
                self._found |= {(r.key or b"").decode(errors="replace"): r.value for r in records}
        self._producer = connect(
            KafkaProducer, kafka, delivery_timeout_ms=60_000, metrics_enabled=False
        )

    def stored(self, receiver: str) -> tuple[Place | None, list[Notice]]:
        """As it was when the ledger was opened."""
        notices = [v for key, v in self._found.items() if v and key.startswith(f"{receiver}/")]
        try:
            place = msgspec.json.decode(self._found.get(receiver) or b"null", type=Place | None)
            return place, [msgspec.json.decode(notice, type=Notice) for notice in notices]
        except msgspec.DecodeError as error:
            raise StreamFimError(f"topic {self._topic} is damaged: {error}") from None

    def save_place(self, receiver: str, place: Place) -> None:
        self._write({receiver: place})

    def save_notices(self, receiver: str, changes: Changes) -> None:
        self._write({f"{receiver}/{name}": notice for name, notice in changes.items()})

    def _write(self, entries: Mapping[str, Place | Notice | None]) -> None:
        """Returns when the brokers have them all."""
        with explained(f"write to topic {self._topic}"):
            deliveries = [
                self._producer.send(self._topic, entry and msgspec.json.encode(entry), key.encode())
                for key, entry in entries.items()
            ]
            for delivery in deliveries:
                delivery.get()

    def close(self) -> None:
        self._producer.close(timeout=5)
