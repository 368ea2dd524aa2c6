"""Keeping a `Miner` whole under threads, Ctrl-C and exceptions."""

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from threading import RLock, current_thread, main_thread
from types import FrameType
from typing import Any, Self

from stream_fim.errors import StreamFimError, UsageError


class Guard:
    """Lets one call at a time at an object, and none after a call that broke off half done."""

    def __init__(self) -> None:
        self._is_whole = True
        self._locks: dict[int, RLock] = {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_locks": {}}

    @property
    def lock(self) -> RLock:
        """One for each process, since a fork inherits a lock but not the thread that holds it."""
        return self._locks.get(process := os.getpid()) or self._locks.setdefault(process, RLock())

    def check(self) -> None:
        if not self._is_whole:
            raise StreamFimError(
                "this Miner cannot be used: an error, a second Ctrl-C or a fork cut an earlier "
                "call short in the middle of a slide. Make a new one"
            )

    @contextmanager
    def turn(self, is_query: bool = False) -> Iterator["_Interrupts"]:
        """Ctrl-C waits for the end of the block, or for `pause`. A query may refuse its input."""
        with _Interrupts() as interrupts, self.lock:
            self.check()
            self._is_whole = False
            try:
                yield interrupts
            except UsageError:
                self._is_whole = is_query
                raise
            self._is_whole = True

    def pause(self, interrupts: "_Interrupts") -> None:
        """The object is whole for now, so Ctrl-C may end the turn."""
        self._is_whole = True
        interrupts.deliver()
        self._is_whole = False


class _Interrupts:
    """Holds back the first Ctrl-C. Numba itself can crash if one is raised as a kernel returns."""

    def __enter__(self) -> Self:
        self._held: tuple[int, FrameType | None] | None = None
        handler = signal.getsignal(signal.SIGINT) if current_thread() is main_thread() else None
        self._handler = handler if callable(handler) else None
        if self._handler:
            signal.signal(signal.SIGINT, self._hold)
        return self

    def __exit__(self, *_: object) -> None:
        if self._handler:
            signal.signal(signal.SIGINT, self._handler)
            self.deliver()

    def deliver(self) -> None:
        held, self._held = self._held, None
        if held and self._handler:
            self._handler(*held)

    def _hold(self, number: int, frame: FrameType | None) -> None:
        is_second, self._held = self._held is not None, (number, frame)
        if is_second:
            self.deliver()
