"""`stream-fim serve`: joins a follower of the output topics to the web server."""

from typing import Annotated

from cyclopts import Parameter

from stream_fim.kafka.settings import KafkaSettings
from stream_fim.web.settings import WebSettings


def serve(
    *,
    kafka: Annotated[KafkaSettings | None, Parameter(name="*", group="Kafka")] = None,
    web: Annotated[WebSettings | None, Parameter(name="*", group="Dashboard")] = None,
) -> None:
    """Serve the dashboard and the API for every scope, from the output topics.

    It keeps no state and joins no consumer group, so any number can run.
    """
    from stream_fim.cli.output import tell
    from stream_fim.kafka.clients.consumer import Follower, Recreated
    from stream_fim.web.server import Server, stop_on_sigterm

    kafka = kafka or KafkaSettings()
    stop_on_sigterm()
    with Server(web or WebSettings(), "catching_up") as server:
        tell(f"Dashboard: {server.url}")
        while True:
            with Follower(kafka) as follower:
                if not follower.found:
                    tell(f"Waiting for a worker named {kafka.name} to create its topics.")
                try:
                    while True:
                        server.apply(follower.poll())
                        if follower.caught_up:
                            server.set_state("live" if follower.connected else "disconnected")
                except Recreated as error:
                    server.reset()
                    tell(f"Starting afresh: {error}.")
