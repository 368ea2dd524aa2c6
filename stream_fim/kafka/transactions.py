"""Writes that happen entirely or not at all, and that a replaced worker cannot make."""

import asyncio
from collections.abc import Mapping

from aiokafka import AIOKafkaProducer, TopicPartition

from stream_fim.kafka.admin import Partition
from stream_fim.kafka.readers import briefly
from stream_fim.kafka.settings import KafkaSettings

Message = tuple[bytes | None, bytes | None]
"""A key and a value."""

_TIMEOUT_S = 60
_BATCH_BYTES = 900_000


class Publisher:
    """The one writer for a role. After any failure it is spent, and the outcome is unknown."""

    def __init__(self, kafka: KafkaSettings, role: str) -> None:
        self._group = kafka.name
        self._producer = AIOKafkaProducer(
            **kafka.client_options(),
            client_id=kafka.name,
            transactional_id=kafka.own_topic(role),
            transaction_timeout_ms=_TIMEOUT_S * 1000,
            max_batch_size=_BATCH_BYTES,
        )

    async def start(self) -> None:
        """Fence the role's last writer. Its open transaction has ended when this returns."""
        async with asyncio.timeout(_TIMEOUT_S):
            await self._producer.start()

    async def commit(
        self, messages: Mapping[Partition, list[Message]], read: Mapping[Partition, int] = {}
    ) -> dict[Partition, int]:
        """Returns the offset after the last message in each partition.

        `read` becomes the group's offsets, which are there for tools that show consumer lag.
        """
        producer = self._producer
        async with asyncio.timeout(_TIMEOUT_S):
            await producer.begin_transaction()
            # aiokafka would commit a transaction one of whose batches had failed.
            ends = await asyncio.gather(*map(self._send, messages, messages.values()))
            if read:
                offsets = {TopicPartition(*partition): end for partition, end in read.items()}
                await producer.send_offsets_to_transaction(offsets, self._group)
            await producer.commit_transaction()
        return dict(zip(messages, ends, strict=True))

    async def _send(self, partition: Partition, messages: list[Message]) -> int:
        topic, number = partition
        sent = end = 0
        while sent < len(messages):
            batch = self._producer.create_batch()
            for index in range(sent, len(messages)):
                key, value = messages[index]
                if batch.append(key=key, value=value, timestamp=None) is None:
                    break
            count = batch.record_count()
            delivery = await self._producer.send_batch(batch, topic, partition=number)
            sent, end = sent + count, (await delivery).offset + count
        return end

    async def close(self) -> None:
        await briefly(self._producer.stop())
