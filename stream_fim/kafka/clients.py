"""kafka-python's clients, with failures put in words that a user can act on."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from kafka.errors import (
    KafkaError,
    KafkaTimeoutError,
    RequestTimedOutError,
    SaslAuthenticationFailedError,
)

from stream_fim.errors import StreamFimError
from stream_fim.kafka.settings import KafkaSettings

_CONNECT_TIMEOUT_MS = 8000


class _LastCause(logging.Filter):
    """kafka-python raises a bare timeout, and only logs why it could not connect."""

    cause: BaseException | None = None

    def filter(self, record: logging.LogRecord) -> bool:
        for argument in record.args or ():
            # The last attempt is cut short, and a refused login can look like a lost connection.
            if isinstance(argument, KafkaTimeoutError | RequestTimedOutError) and self.cause:
                continue
            if isinstance(argument, Exception) and not isinstance(
                self.cause, SaslAuthenticationFailedError
            ):
                self.cause = argument
        return False


def connect(client_type: Callable[..., Any], kafka: KafkaSettings, **options: Any) -> Any:
    log, last = logging.getLogger("kafka.net.manager"), _LastCause()
    log.addFilter(last)
    log.setLevel(logging.WARNING)
    try:
        return client_type(
            **kafka.client_options(),
            client_id=kafka.name,
            bootstrap_timeout_ms=_CONNECT_TIMEOUT_MS,
            reconnect_backoff_max_ms=1000,
            **options,
        )
    except KafkaError as error:
        cause = last.cause or error
        raise StreamFimError(f"cannot reach Kafka at {kafka.broker}: {cause}") from None
    finally:
        log.setLevel(logging.NOTSET)
        log.removeFilter(last)


@contextmanager
def explained(doing: str) -> Iterator[None]:
    try:
        yield
    except KafkaError as error:
        raise StreamFimError(f"cannot {doing}: {error}") from None
