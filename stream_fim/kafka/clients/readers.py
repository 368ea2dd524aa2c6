"""aiokafka's consumer as every part of a worker needs it, and a way to close its clients."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from stream_fim.kafka.clients.brokers import aiokafka_options, avoid_lost_brokers
from stream_fim.kafka.clients.fetching import BatchConsumer
from stream_fim.kafka.settings import KafkaSettings


async def briefly(closing: Awaitable[None], timeout_s: float = 3) -> None:
    """With the broker gone, closing a client can take for ever, or raise `CancelledError`."""
    task = asyncio.ensure_future(closing)
    task.add_done_callback(lambda done: done.cancelled() or done.exception())
    await asyncio.wait([task], timeout=timeout_s)


class Reader(BatchConsumer):
    """Reads committed records only, and commits no offsets."""

    def __init__(
        self, kafka: KafkaSettings, wait_s: Callable[[], float] = lambda: 0.05, **options: Any
    ) -> None:
        self.wait_s = wait_s
        defaults = aiokafka_options(kafka) | {"auto_offset_reset": "earliest"}
        super().__init__(
            isolation_level="read_committed",
            enable_auto_commit=False,
            **defaults | options,
        )
        avoid_lost_brokers(self._client, kafka)

    async def stop(self) -> None:
        await briefly(super().stop())
