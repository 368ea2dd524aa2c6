"""Server-sent events. Clients read one shared log, each at its own pace.

An event is encoded once, whoever reads it. Clients take turns, one to each pass of the event loop,
so a request waits for a few small writes and not for everybody's.
"""

import asyncio
from collections import deque
from collections.abc import Sequence
from functools import lru_cache
from itertools import compress
from secrets import token_hex
from typing import NamedTuple

from stream_fim.events.types import Event, encoder

KEPT = 200_000
_EVENTS_A_WRITE = 256
_WRITES_SHARED = 64
_HEARTBEAT_S = 15
_GATHERING_S = 0.05
"""A client that has read everything waits so long for more to gather."""


class Selection(NamedTuple):
    """The events that a client asked for. The defaults are all of them."""

    scope: str | None = None
    topics: frozenset[str] = frozenset()


class EventLog:
    """The latest events, numbered. A position is the number of the next event to read."""

    def __init__(self, kept: int = KEPT) -> None:
        self._kept = kept
        self._run = token_hex(4).encode()  # Positions mean nothing to another process.
        self._frames: list[bytes] = []
        self._routes: list[tuple[str, str]] = []
        """Beside each frame: its event's scope and topic."""
        self._first = 0
        self._shared = lru_cache(_WRITES_SHARED)(self._joined)
        self._turns = _Turns()

    @property
    def end(self) -> int:
        return self._first + len(self._frames)

    def extend(self, events: Sequence[Event]) -> None:
        if len(self._frames) > self._kept * 3 // 2:
            self._first += len(self._frames) - self._kept
            del self._frames[: -self._kept], self._routes[: -self._kept]
        self._frames += [
            b"data: %b\nid: %b-%d\n\n" % (encoder.encode(event), self._run, after)
            for after, event in enumerate(events, self.end + 1)
        ]
        self._routes += [(event.scope, event.topic) for event in events]
        self._turns.wake_in(_GATHERING_S)

    def reset(self) -> None:
        """Drop all events. The reset takes a position, so even a client at the end is told."""
        self._first, self._frames, self._routes = self.end + 1, [], []
        self.extend([])

    def position(self, last_event_id: str | None) -> int:
        """Where a client goes on from. An id that this log never gave is before the start."""
        if not last_event_id:
            return self.end
        run, _, number = last_event_id.partition("-")
        known = run == self._run.decode() and number.isdecimal() and len(number) < 20
        return int(number) if known and int(number) <= self.end else -1

    def read(self, position: int, selection: Selection) -> tuple[bytes, int]:
        """The next frames, and the position after them. A client that missed any is told so."""
        if position < self._first:
            return b'event: reset\ndata: {"type":"reset"}\n' + self.mark(self.end), self.end
        # All clients stop at the same places, so that they can share what is written.
        stop = min(self.end, (position // _EVENTS_A_WRITE + 1) * _EVENTS_A_WRITE)
        return self._shared(position, stop, selection), stop

    def mark(self, position: int) -> bytes:
        return b"id: %b-%d\n\n" % (self._run, position)

    async def wait(self, position: int) -> None:
        """Until it is this client's turn to read more, or to show that its connection is alive."""
        await self._turns.take(is_idle=position == self.end)

    def _joined(self, start: int, stop: int, selection: Selection) -> bytes:
        span, (scope, topics) = slice(start - self._first, stop - self._first), selection
        wanted = [scope in (None, s) and (not topics or t in topics) for s, t in self._routes[span]]
        # A bare id keeps the client's place among the events that it did not want.
        return b"".join([*compress(self._frames[span], wanted), self.mark(stop)])


class _Turns:
    def __init__(self) -> None:
        self._queue: deque[asyncio.Future[None]] = deque()
        self._idle: list[asyncio.Future[None]] = []
        self._timer: asyncio.TimerHandle | None = None

    async def take(self, is_idle: bool) -> None:
        turn = asyncio.get_running_loop().create_future()
        if is_idle:
            self._idle.append(turn)
            self.wake_in(_HEARTBEAT_S)
        else:
            self._join([turn])
        await turn

    def wake_in(self, seconds: float) -> None:
        """Have the idle clients join the queue by then."""
        if not self._idle:
            return
        loop = asyncio.get_running_loop()
        if self._timer is not None:
            if self._timer.when() <= loop.time() + seconds:
                return
            self._timer.cancel()
        self._timer = loop.call_later(seconds, self._wake)

    def _wake(self) -> None:
        idle, self._idle, self._timer = self._idle, [], None
        self._join(idle)

    def _join(self, turns: list[asyncio.Future[None]]) -> None:
        if not self._queue:
            asyncio.get_running_loop().call_soon(self._next)
        self._queue += turns

    def _next(self) -> None:
        if not (turn := self._queue.popleft()).cancelled():
            turn.set_result(None)
        if self._queue:
            asyncio.get_running_loop().call_soon(self._next)
