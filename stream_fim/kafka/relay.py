"""From the output topics to the web server."""

from stream_fim.events.types import Event
from stream_fim.kafka.follow import Follower
from stream_fim.kafka.keys import Key
from stream_fim.web.model import Gone
from stream_fim.web.server import Server


def relay(follower: Follower, server: Server) -> None:
    """Ends only by raising."""
    while True:
        server.apply(list(map(_as_change, follower.poll())))
        if follower.caught_up:
            server.set_state("live" if follower.connected else "disconnected")


def _as_change(message: Event | Key) -> Event | Gone:
    if not isinstance(message, Key):
        return message
    left = message.items or message.antecedent
    return Gone(message.scope, left, message.consequent, message.negated, message.sequence)
