"""`stream-fim tail`"""

from typing import Annotated

from cyclopts import Parameter

from stream_fim.cli.options import Format
from stream_fim.errors import UsageError
from stream_fim.kafka.settings import OUTPUT_TOPICS, KafkaSettings
from stream_fim.settings import values


def tail(
    *topics: str,
    kafka: Annotated[KafkaSettings | None, Parameter(name="*", group="Kafka")] = None,
    only: str | None = None,
    history: bool = True,
    follow: bool = True,
    output_format: Format = None,
) -> None:
    """Print the committed events of the output topics, and wait for more.

    Parameters
    ----------
    topics
        Any of itemsets, rules, sequences, alerts, windows and rejected. The default is all.
    only
        One scope, such as all or store=s12.
    history
        Start with what the topics already hold.
    follow
        Wait for new events.
    """
    from msgspec import UNSET

    from stream_fim.cli.output import Printer, tell
    from stream_fim.events.types import BasketRejected, Event
    from stream_fim.kafka.clients.consumer import Follower

    kafka = kafka or KafkaSettings()
    chosen = values.choices("tail", topics, OUTPUT_TOPICS) or OUTPUT_TOPICS
    printer = Printer(output_format, rows=None)
    with Follower(kafka, chosen, from_start=history) as follower:
        if not follower.found:
            absent = f"no worker named {kafka.name} has created its topics at {kafka.broker}"
            if not follow:
                raise UsageError(absent)
            tell(f"Waiting: {absent}.")
        while follow or not follower.caught_up:
            events = [
                e for e in follower.poll() if isinstance(e, Event) and only in (None, e.scope)
            ]
            for event in events:
                if isinstance(event, BasketRejected):
                    event.original = UNSET  # It can hold customer data.
            printer.print(events)
