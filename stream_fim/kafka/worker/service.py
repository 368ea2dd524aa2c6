"""A worker's process: what it opens and checks before it joins its group, and closes after."""

import asyncio
import gc
import logging
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, closing

from platformdirs import user_data_path

from stream_fim.errors import StreamFimError
from stream_fim.kafka.clients.admin import Admin
from stream_fim.kafka.clients.connecting import patiently
from stream_fim.kafka.clients.registry import Registry
from stream_fim.kafka.settings import KafkaSettings, WorkerSettings
from stream_fim.kafka.worker.group import Worker
from stream_fim.kafka.worker.housekeeping import KAFKA_ERRORS
from stream_fim.kafka.worker.metrics import Metrics
from stream_fim.kafka.worker.positions import Positions
from stream_fim.kafka.worker.probes import serving
from stream_fim.kafka.worker.settling import Settler
from stream_fim.kafka.worker.task import Context
from stream_fim.kafka.worker.tempo import Tempo
from stream_fim.kafka.worker.topics import Topics
from stream_fim.settings.reading import ReadSettings
from stream_fim.settings.stream import StreamSettings
from stream_fim.state.rocksdb import Store
from stream_fim.streaming.folders import refuse_replays_folder

log = logging.getLogger(__name__)

_OBJECTS_A_COLLECTION = 200_000
"""More than a fetch makes. At Python's 700, collecting cycles costs as much as decoding."""


async def run_worker(
    kafka: KafkaSettings, settings: WorkerSettings, mining: StreamSettings, reading: ReadSettings
) -> None:
    """Run until SIGTERM or SIGINT."""
    gc.set_threshold(_OBJECTS_A_COLLECTION)
    folder = settings.state or user_data_path("stream-fim") / kafka.name
    metrics = Metrics()
    worker: Worker | None = None
    async with AsyncExitStack() as stack:
        store = stack.enter_context(Store(folder, is_copy=True))
        refuse_replays_folder(store)
        address = await stack.enter_async_context(
            serving(
                settings.address,
                metrics.registry,
                lambda: worker.why_unready() if worker else "connecting",
            )
        )
        admin = stack.enter_context(closing(await asyncio.to_thread(Admin, kafka)))
        shards = 1 + settings.shards if mining.scope else 1
        topics = await asyncio.to_thread(patiently, lambda: Topics(kafka, admin, settings, shards))
        positions = Positions(kafka, mining, reading, topics)
        stack.push_async_callback(positions.close)
        thread = stack.enter_context(ThreadPoolExecutor(1, "mining"))
        registry = Registry(settings.schema_registry, settings.schema_registry_secret, kafka.tls_ca)
        shared = topics, positions, Tempo(), store, metrics, thread, registry
        context = Context(
            kafka, settings, mining, reading, *shared, Settler(mining, reading, registry)
        )
        try:
            await positions.start()
            positions.check(settings.accept_losses)
            log.info("Started", extra={"details": {"http": address, "state": str(folder)}})
            worker = Worker(context)
            await worker.run()
        except KAFKA_ERRORS as error:
            raise StreamFimError(f"Kafka at {kafka.broker} failed: {error}") from None
    log.info("Stopped")
