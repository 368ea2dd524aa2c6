"""Writes that happen entirely or not at all, and that a replaced worker cannot make."""

import asyncio
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager

from aiokafka import AIOKafkaProducer, TopicPartition
from aiokafka.errors import BrokerResponseError, InvalidTransactionTimeout, MessageSizeTooLargeError

from stream_fim.errors import StreamFimError
from stream_fim.kafka.clients.admin import Partition
from stream_fim.kafka.clients.brokers import aiokafka_options, avoid_lost_brokers
from stream_fim.kafka.clients.compression import GzipBatch
from stream_fim.kafka.clients.readers import briefly
from stream_fim.kafka.settings import OUTPUT_TOPICS, KafkaSettings

Message = tuple[bytes | None, bytes | None]
"""A key and a value."""

_SILENCE_S = 45
"""A commit fails when Kafka has taken none of it for so long. One that is only slow goes on."""
_TRANSACTION_TIMEOUTS_S = (900, 300, 60)
"""The first that the broker allows is used. By default, it allows up to 900."""
_BATCH_BYTES = 900_000


class TransactionalProducer:
    """The one writer for a role. After any failure it is spent, and the outcome is unknown."""

    def __init__(self, kafka: KafkaSettings, role: str) -> None:
        self.answered_at = time.monotonic()
        """When Kafka last took part of a commit, or else when the commit began."""
        self._kafka, self._role = kafka, role
        self._outputs = set(map(kafka.own_topic, OUTPUT_TOPICS))
        self._producer = self._new_producer(_TRANSACTION_TIMEOUTS_S[0])
        self._deadline: asyncio.Timeout | None = None

    @property
    def is_waiting(self) -> bool:
        return self._deadline is not None

    async def start(self) -> None:
        """Fence the role's last writer. Its open transaction has ended when this returns."""
        async with self._until_silence():
            for shorter_s in _TRANSACTION_TIMEOUTS_S[1:]:
                try:
                    await self._producer.start()
                    return
                except InvalidTransactionTimeout:
                    await self.close()
                    self._producer = self._new_producer(shorter_s)
            await self._producer.start()

    async def commit(
        self, messages: Mapping[Partition, list[Message]], read: Mapping[Partition, int] = {}
    ) -> dict[Partition, int]:
        """Returns the offset after the last message in each partition.

        `read` becomes the group's offsets, which are there for tools that show consumer lag.
        """
        producer = self._producer
        async with self._until_silence():
            await producer.begin_transaction()
            # aiokafka would commit a transaction one of whose batches had failed.
            ends = await asyncio.gather(*map(self._send, messages, messages.values()))
            if read:
                offsets = {TopicPartition(*partition): end for partition, end in read.items()}
                await producer.send_offsets_to_transaction(offsets, self._kafka.name)
            await producer.commit_transaction()
        return dict(zip(messages, ends, strict=True))

    async def close(self) -> None:
        await briefly(self._producer.stop())

    def _new_producer(self, transaction_timeout_s: int) -> AIOKafkaProducer:
        producer = AIOKafkaProducer(
            **aiokafka_options(self._kafka),
            transactional_id=self._kafka.own_topic(self._role),
            transaction_timeout_ms=transaction_timeout_s * 1000,
            max_batch_size=_BATCH_BYTES,
        )
        avoid_lost_brokers(producer.client, self._kafka)
        return producer

    async def _send(self, partition: Partition, messages: list[Message]) -> int:
        topic, number = partition
        is_output = topic in self._outputs
        sent = end = 0
        while sent < len(messages):
            batch = GzipBatch(_BATCH_BYTES) if is_output else self._producer.create_batch()
            for index in range(sent, len(messages)):
                key, value = messages[index]
                if batch.append(key=key, value=value, timestamp=None) is None:
                    break
            count = batch.record_count()
            delivery = await self._producer.send_batch(batch, topic, partition=number)
            try:
                sent, end = sent + count, (await delivery).offset + count
            except MessageSizeTooLargeError:
                raise StreamFimError(
                    f"topic {topic} refuses a batch of {batch.size():,} bytes; "
                    "raise its max.message.bytes"
                ) from None
            except BrokerResponseError as error:
                raise type(error)(f"writing to {topic}") from None
            self._note_answer()
        return end

    @asynccontextmanager
    async def _until_silence(self) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout(None) as self._deadline:
                self._note_answer()
                yield
        except TimeoutError:
            raise TimeoutError(f"Kafka took nothing for {_SILENCE_S} s") from None
        finally:
            self._deadline = None

    def _note_answer(self) -> None:
        self.answered_at = time.monotonic()
        if self._deadline and not self._deadline.expired():
            self._deadline.reschedule(asyncio.get_running_loop().time() + _SILENCE_S)
