"""Server-sent events. Clients read one shared log, each at its own pace."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from secrets import token_hex

from stream_fim.events.types import Event, encoder

KEPT = 200_000
_EVENTS_A_WRITE = 1000
_HEARTBEAT_S = 15


class EventLog:
    """The latest events, numbered. A position is the number of the next event to read."""

    def __init__(self, kept: int = KEPT) -> None:
        self._kept = kept
        self._run = token_hex(4)  # Positions mean nothing to another process.
        self._events: list[Event] = []
        self._first = 0
        self._grown = asyncio.Event()

    @property
    def end(self) -> int:
        return self._first + len(self._events)

    def extend(self, events: Sequence[Event]) -> None:
        if len(self._events) > self._kept * 3 // 2:
            self._first += len(self._events) - self._kept
            del self._events[: -self._kept]
        self._events += events
        self._grown.set()
        self._grown = asyncio.Event()

    def reset(self) -> None:
        """Drop all events. The reset takes a position, so even a client at the end is told."""
        self._first, self._events = self.end + 1, []
        self.extend([])

    def position(self, last_event_id: str | None) -> int:
        """Where a client goes on from. An id that this log never gave is before the start."""
        if not last_event_id:
            return self.end
        run, _, number = last_event_id.partition("-")
        known = run == self._run and number.isdecimal() and len(number) < 20
        return int(number) if known and int(number) <= self.end else -1

    def read(self, position: int, matches: Callable[[Event], bool]) -> tuple[bytes, int]:
        """The next frames, and the position after them. A client that missed any is told so."""
        if position < self._first:
            return b'event: reset\ndata: {"type":"reset"}\n' + self.mark(self.end), self.end
        start = position - self._first
        events = self._events[start : start + _EVENTS_A_WRITE]
        frames = [
            b"data: %b\n%b" % (encoder.encode(event), self.mark(after))
            for after, event in enumerate(events, position + 1)
            if matches(event)
        ]
        position += len(events)
        # A bare id keeps the client's place among the events that it did not want.
        return b"".join(frames) + self.mark(position), position

    def mark(self, position: int) -> bytes:
        return f"id: {self._run}-{position}\n\n".encode()

    async def wait(self, position: int) -> None:
        """Until there is more to read, or it is time to show that the connection is alive."""
        if position < self.end:
            await asyncio.sleep(0)
            return
        with suppress(TimeoutError):
            await asyncio.wait_for(self._grown.wait(), _HEARTBEAT_S)
