"""kafka-python's clients, with failures put in words that a user can act on."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from kafka.errors import KafkaError

from stream_fim.errors import StreamFimError
from stream_fim.kafka.settings import KafkaSettings

_CONNECT_TIMEOUT_MS = 10_000


def connect(client_type: Callable[..., Any], kafka: KafkaSettings, **options: Any) -> Any:
    try:
        return client_type(
            **kafka.client_options(),
            client_id=kafka.name,
            bootstrap_timeout_ms=_CONNECT_TIMEOUT_MS,
            reconnect_backoff_max_ms=1000,
            **options,
        )
    except KafkaError as error:
        raise StreamFimError(f"cannot reach Kafka at {kafka.broker}: {error}") from None


@contextmanager
def explained(doing: str) -> Iterator[None]:
    try:
        yield
    except KafkaError as error:
        raise StreamFimError(f"cannot {doing}: {error}") from None
