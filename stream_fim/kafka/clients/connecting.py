"""kafka-python's clients, with failures put in words that a user can act on."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from kafka.errors import (
    KafkaError,
    KafkaTimeoutError,
    RequestTimedOutError,
    SaslAuthenticationFailedError,
    UnknownBrokerIdError,
)

from stream_fim.errors import StreamFimError
from stream_fim.kafka.clients.brokers import kafka_python_options
from stream_fim.kafka.settings import KafkaSettings

_Result = TypeVar("_Result")

_CONNECT_TIMEOUT_MS = 8000
_PATIENCE_S = 30


class _Passing(StreamFimError):
    """A failure that ends by itself when a broker has come or gone."""


class _Causes(logging.Filter):
    """kafka-python raises a bare timeout, and only logs why each attempt to connect failed."""

    def __init__(self) -> None:
        super().__init__()
        self._errors: list[Exception] = []

    def filter(self, record: logging.LogRecord) -> bool:
        self._errors += [error for error in record.args or () if isinstance(error, Exception)]
        return False

    def likeliest(self, raised: Exception, logs_in: bool) -> str:
        cause = max([*self._errors[::-1], raised], key=_weight)
        if logs_in and _hung_up(cause):
            return "the broker hung up, as it does on a wrong username or password"
        return str(cause)


def _hung_up(error: Exception) -> bool:
    """kafka-python drops a broker's refusal if the hang-up that follows comes in the same read."""
    return "socket disconnected" in str(error)


def _weight(error: Exception) -> tuple[bool, ...]:
    """A timeout says least: the last attempt is always cut short by one."""
    timed_out = isinstance(error, KafkaTimeoutError | RequestTimedOutError)
    return isinstance(error, SaslAuthenticationFailedError), _hung_up(error), not timed_out


def connect(client_type: Callable[..., Any], kafka: KafkaSettings, **options: Any) -> Any:
    log, causes = logging.getLogger("kafka.net.manager"), _Causes()
    log.addFilter(causes)
    log.setLevel(logging.WARNING)
    try:
        return client_type(
            **kafka_python_options(kafka) | options,
            bootstrap_timeout_ms=_CONNECT_TIMEOUT_MS,
            reconnect_backoff_max_ms=1000,
        )
    except KafkaError as error:
        cause = causes.likeliest(error, logs_in=kafka.sasl_user is not None)
        raise StreamFimError(f"cannot reach Kafka at {kafka.broker}: {cause}") from None
    finally:
        log.setLevel(logging.NOTSET)
        log.removeFilter(causes)


@contextmanager
def explained(doing: str) -> Iterator[None]:
    try:
        yield
    except KafkaError as error:
        may_pass = error.retriable or isinstance(error, UnknownBrokerIdError)
        raise (_Passing if may_pass else StreamFimError)(f"cannot {doing}: {error}") from None


def patiently(step: Callable[[], _Result]) -> _Result:
    """Repeats a step of starting up that is `explained`, while partitions change their leaders."""
    deadline = time.monotonic() + _PATIENCE_S
    while time.monotonic() < deadline:
        with suppress(_Passing):
            return step()
        time.sleep(0.25)
    return step()
