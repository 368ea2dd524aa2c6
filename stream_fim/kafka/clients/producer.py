"""Sends messages to the input topic, in whole batches. One at a time costs ten times as much."""

import asyncio
from collections.abc import Iterator, Sequence, Set
from contextlib import closing
from itertools import cycle, islice, repeat
from random import sample
from typing import Any

from aiokafka import AIOKafkaProducer
from aiokafka.errors import KafkaError

from stream_fim.errors import StreamFimError
from stream_fim.kafka.clients.admin import Admin
from stream_fim.kafka.clients.brokers import aiokafka_options
from stream_fim.kafka.clients.connecting import patiently
from stream_fim.kafka.clients.readers import briefly
from stream_fim.kafka.settings import KafkaSettings

_BATCH_BYTES = 1 << 17
_MOST_IN_FLIGHT = 16
_SILENCE_S = 60
_NO_TIMESTAMP = -1


class Sender:
    """Idempotent, so a retry neither repeats nor reorders. Messages bear the time of sending."""

    def __init__(self, kafka: KafkaSettings, partitions: int) -> None:
        """Creates the topic with that many partitions if it is missing."""
        self.sent = 0
        """How many messages the broker has acknowledged."""
        self._kafka, spec = kafka, {kafka.topic: {"num_partitions": partitions}}
        with closing(Admin(kafka)) as admin:
            self._partitions = patiently(lambda: admin.ensure(spec))[kafka.topic].partitions
        self._turns = cycle(sample(range(self._partitions), self._partitions))
        self._runner = asyncio.Runner()
        self._producer: Any = None

    def send(
        self, messages: list[bytes], partition: int | None = None, undated: Sequence[int] = ()
    ) -> None:
        """Returns when the broker has them all. With no partition given, they are spread.

        The messages at the places `undated` get no timestamp, which a worker would take for theirs.
        """
        try:
            self._runner.run(self._send(messages, partition, set(undated)))
        except (KafkaError, TimeoutError) as error:
            cause = str(error) or f"Kafka took nothing for {_SILENCE_S} s"
            raise StreamFimError(
                f"cannot send message {self.sent + 1:,} to {self._kafka.topic}, "
                f"which has those before it: {cause}"
            ) from None

    async def _send(self, messages: list[bytes], partition: int | None, undated: Set[int]) -> None:
        if self._producer is None:
            options = {"enable_idempotence": True, "max_batch_size": _BATCH_BYTES}
            self._producer = AIOKafkaProducer(**aiokafka_options(self._kafka), **options)
            await asyncio.wait_for(self._producer.start(), _SILENCE_S)
        # One batch at a time to each partition, so that none follows a batch that was refused.
        turns = self._turns if partition is None else repeat(partition)
        at_once = min(self._partitions, _MOST_IN_FLIGHT) if partition is None else 1
        batches, send = self._batches(messages, undated), self._producer.send_batch
        while some := list(islice(batches, at_once)):
            async with asyncio.timeout(_SILENCE_S):
                deliveries = [await send(b, self._kafka.topic, partition=next(turns)) for b in some]
                answers = await asyncio.gather(*deliveries, return_exceptions=True)
            for batch, answer in zip(some, answers, strict=True):
                if isinstance(answer, BaseException):
                    raise answer
                self.sent += batch.record_count()

    def _batches(self, messages: list[bytes], undated: Set[int]) -> Iterator[Any]:
        start = 0
        while start < len(messages):
            batch = self._producer.create_batch()
            for place in range(start, len(messages)):
                stamp = _NO_TIMESTAMP if place in undated else None
                if start in undated and stamp is None:
                    break  # aiokafka would give the batch's first messages this one's timestamp.
                if batch.append(key=None, value=messages[place], timestamp=stamp) is None:
                    break
            start += batch.record_count()
            yield batch

    def close(self) -> None:
        with self._runner:
            if self._producer is not None:
                self._runner.run(briefly(self._producer.stop()))
