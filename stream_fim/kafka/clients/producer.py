"""Sends messages to the input topic."""

from collections.abc import Iterable, Sequence
from contextlib import closing
from functools import partial

from kafka import KafkaProducer
from kafka.errors import KafkaError

from stream_fim.errors import StreamFimError
from stream_fim.kafka.clients.admin import Admin
from stream_fim.kafka.clients.connecting import connect, patiently
from stream_fim.kafka.settings import KafkaSettings

_MESSAGES_IN_FLIGHT = 20_000
_NO_TIMESTAMP = -1


class Sender:
    """Idempotent, so a retry neither repeats nor reorders. Messages bear the time of sending."""

    def __init__(self, kafka: KafkaSettings, partitions: int) -> None:
        """Creates the topic with that many partitions if it is missing."""
        self.sent = 0
        """How many messages the broker has acknowledged."""
        self._topic = kafka.topic
        with closing(Admin(kafka)) as admin:
            patiently(lambda: admin.ensure({kafka.topic: {"num_partitions": partitions}}))
        self._producer = connect(
            KafkaProducer,
            kafka,
            batch_size=1 << 17,
            linger_ms=100,
            delivery_timeout_ms=60_000,
            metrics_enabled=False,
        )

    def send(
        self, messages: list[bytes], partition: int | None = None, undated: Sequence[int] = ()
    ) -> None:
        """Returns when the broker has them all. With no partition given, they are spread.

        The messages at the places `undated` get no timestamp, which a worker would take for theirs.
        """
        stamps = dict.fromkeys(undated, _NO_TIMESTAMP)
        stamped = [(message, stamps.get(place)) for place, message in enumerate(messages)]
        try:
            for start in range(0, len(messages), _MESSAGES_IN_FLIGHT):
                self._deliver(stamped[start : start + _MESSAGES_IN_FLIGHT], partition)
        except KafkaError as error:
            raise StreamFimError(
                f"cannot send message {self.sent + 1:,} to {self._topic}, "
                f"which has those before it: {error}"
            ) from None

    def _deliver(self, messages: Iterable[tuple[bytes, int | None]], partition: int | None) -> None:
        deliveries, send = [], partial(self._producer.send, self._topic)
        try:
            for message, stamp in messages:
                deliveries.append(send(message, partition=partition, timestamp_ms=stamp))
        finally:
            self._producer.flush()
            for delivery in deliveries:
                if delivery.exception:
                    raise delivery.exception
                self.sent += 1

    def close(self) -> None:
        self._producer.close(timeout=5)
