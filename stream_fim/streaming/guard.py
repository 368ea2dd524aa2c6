"""Keeping a `Miner` whole under threads, Ctrl-C and exceptions."""

import _signal as signal  # type: ignore[import-not-found]  # `signal` adds 25 µs to every call.
import os
from collections.abc import Iterator
from contextlib import contextmanager
from threading import RLock, current_thread, main_thread
from types import FrameType
from typing import Any, Self

from stream_fim.errors import StreamFimError


class Guard:
    """Lets one call at a time at an object, and none after a call that broke off half done."""

    def __init__(self) -> None:
        self._is_whole = True
        self._locks: dict[int, RLock] = {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_locks": {}}

    @property
    def lock(self) -> RLock:
        """This process's lock: a fork inherits a lock, but not the thread that holds it."""
        return self._locks.get(process := os.getpid()) or self._locks.setdefault(process, RLock())

    def check(self) -> None:
        if not self._is_whole:
            raise StreamFimError(
                "this Miner cannot be used: an error, a second Ctrl-C or a fork cut an earlier "
                "call short in the middle of a slide. Make a new one"
            )

    @contextmanager
    def turn(self, is_query: bool = False) -> Iterator["Interrupts"]:
        """Run a block alone, and postpone Ctrl-C until its end or a `pause`.

        An exception makes the object unusable, except for a query's `StreamFimError`.
        """
        with Interrupts() as interrupts, self.lock:
            self.check()
            self._is_whole = False
            try:
                yield interrupts
            except StreamFimError:
                self._is_whole = is_query
                raise
            self._is_whole = True

    def pause(self, interrupts: "Interrupts") -> None:
        """The object is whole for now, so Ctrl-C may end the turn."""
        self._is_whole = True
        interrupts.deliver()
        self._is_whole = False


class Interrupts:
    """Postpones the first Ctrl-C or handled SIGTERM.

    Numba itself can crash if a handler raises as a kernel returns.
    """

    def __enter__(self) -> Self:
        self._pending: tuple[int, FrameType | None] | None = None
        self._handlers = {}
        for number in (signal.SIGINT, signal.SIGTERM) if current_thread() is main_thread() else ():
            if callable(handler := signal.getsignal(number)):
                self._handlers[number] = handler
                signal.signal(number, self._postpone)
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._handlers.items():
            signal.signal(number, handler)
        self.deliver()

    def deliver(self) -> None:
        pending, self._pending = self._pending, None
        if pending:
            self._handlers[pending[0]](*pending)

    def _postpone(self, number: int, frame: FrameType | None) -> None:
        is_second, self._pending = self._pending is not None, (number, frame)
        if is_second:
            self.deliver()
