"""`stream-fim worker`"""

from typing import Annotated

from cyclopts import Parameter

from stream_fim.cli.logs import LogFormat, LogLevel, configure_service_logging
from stream_fim.cli.options import Mining
from stream_fim.errors import UsageError
from stream_fim.input.products import with_tables
from stream_fim.kafka.settings import KafkaSettings, WorkerSettings
from stream_fim.settings.reading import ReadSettings
from stream_fim.settings.stream import StreamSettings


def worker(
    *,
    kafka: Annotated[KafkaSettings | None, Parameter(name="*", group="Kafka")] = None,
    settings: Annotated[WorkerSettings | None, Parameter(name="*", group="Worker")] = None,
    mining: Mining = None,
    reading: Annotated[ReadSettings | None, Parameter(name="*", group="Input")] = None,
    log_format: Annotated[LogFormat | None, Parameter(group="Worker")] = None,
    log_level: Annotated[LogLevel, Parameter(group="Worker")] = "info",
) -> None:
    """Mine baskets from Kafka, and publish what changes, exactly once.

    Workers with the same name share the input partitions and the scopes.

    Parameters
    ----------
    log_format
        The default is text on a terminal, and json otherwise.
    log_level
        debug adds the Kafka clients' warnings.
    """
    import asyncio

    from stream_fim.kafka.worker.service import run_worker
    from stream_fim.native.precompiling import before_streaming

    if reading and (reading.since or reading.until):
        raise UsageError("--since and --until are for files; a worker mines all that comes")
    configure_service_logging(log_format, log_level)
    before_streaming()
    asyncio.run(
        run_worker(
            kafka or KafkaSettings(),
            settings or WorkerSettings(),
            with_tables(mining or StreamSettings()),
            reading or ReadSettings(),
        )
    )
