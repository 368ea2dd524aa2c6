"""`stream-fim notify`"""

import re
import signal
from threading import Event
from typing import Annotated

from cyclopts import Parameter

from stream_fim.cli.logs import LogFormat, configure_service_logging
from stream_fim.errors import UsageError
from stream_fim.kafka.settings import KafkaSettings
from stream_fim.settings.notifying import NotifySettings


def notify(
    *strays: Annotated[str, Parameter(show=False, allow_leading_hyphen=True)],
    settings: Annotated[NotifySettings | None, Parameter(name="*", group="Notifying")] = None,
    kafka: Annotated[KafkaSettings | None, Parameter(name="*", group="Kafka")] = None,
    log_format: LogFormat | None = None,
) -> None:
    """Deliver incidents from the alerts topic to chat, e-mail, a webhook or Alertmanager.

    It resumes where it stopped. A receiver's first start sends no history.

    Parameters
    ----------
    log_format
        The default is text on a terminal, and json otherwise.
    """
    from stream_fim.kafka.notifier import service
    from stream_fim.notifying.receivers import receivers_of

    if strays:  # The parser's own message would quote them, and one may be an address.
        flag = re.match(r"--[a-z-]+", strays[0])
        fault = f"has no option {flag[0]}" if flag else "takes each address after its own flag"
        raise UsageError(f"notify {fault}; see notify --help")
    configure_service_logging(log_format, "info")
    kafka, settings, stop = kafka or KafkaSettings(), settings or NotifySettings(), Event()
    receivers = receivers_of(settings, kafka.name)
    signal.signal(signal.SIGTERM, lambda *_: stop.set())  # So that a message in flight is recorded.
    service.notify(kafka, settings, receivers, stop.is_set)
