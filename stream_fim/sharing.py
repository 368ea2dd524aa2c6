"""Sharing a kernel's tasks with a second core, when a slide is large enough to gain by it.

Both threads run the same kernel, which takes numbered tasks from a board until none is left. So
the caller never waits for a helper that is late or busy: it just takes more of the tasks.
"""

import os
from collections.abc import Callable
from functools import cache
from queue import SimpleQueue
from threading import Lock, Thread
from typing import Any, Self

import numpy as np

from stream_fim.arrays import Ints
from stream_fim.cores import CORES
from stream_fim.intrinsics import exchange, fetch_add
from stream_fim.jit import step

_NEXT_TASK, _LOCK, _STOPPED = 0, 8, 16  # A cache line each.


class Shared:
    """A run of ``kernel(board, is_helper, *arguments)``.

    If it is `worthwhile`, the helper starts at once. Call `finish`, or work on in a `with` block.
    """

    def __init__(
        self, kernel: Callable[..., None], *arguments: Any, worthwhile: bool = False
    ) -> None:
        self._board = np.zeros(_STOPPED + 1, np.int64)
        self._kernel, self._arguments = kernel, arguments
        self._helping = Lock()
        self._error: Exception | None = None
        if worthwhile and CORES > 1:
            _helper(os.getpid()).put(self)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.finish()

    def finish(self) -> bool:
        """Take the tasks that are left, and wait for the helper's. False if one called `stop`."""
        try:
            self._kernel(self._board, False, *self._arguments)
        finally:
            self._helping.acquire()  # Never released, so a helper that comes now does nothing.
            self._arguments = ()
        if self._error is not None:
            raise self._error
        return not self._board[_STOPPED]

    def help(self) -> None:
        if self._helping.acquire(blocking=False):
            try:
                self._kernel(self._board, True, *self._arguments)
            except Exception as error:
                self._error = error
            self._helping.release()


@cache
def _helper(_process: int) -> SimpleQueue[Shared]:
    """One for each process, since a fork has no threads. A daemon, so Ctrl-C is not held up."""
    queue: SimpleQueue[Shared] = SimpleQueue()

    def serve() -> None:
        while True:
            queue.get().help()

    Thread(target=serve, name="stream-fim helper", daemon=True).start()
    return queue


@step
def next_task(board: Ints) -> int:
    """0, 1, 2 and so on, each to one thread. After `stop`, a number above that of any task."""
    return fetch_add(board, _NEXT_TASK, 1)


@step
def stop(board: Ints) -> None:
    board[_STOPPED] = 1
    exchange(board, _NEXT_TASK, 1 << 62)


@step
def lock(board: Ints) -> None:
    """It spins, so hold it briefly, and over steps alone: they cannot raise."""
    while exchange(board, _LOCK, 1):
        pass


@step
def unlock(board: Ints) -> None:
    exchange(board, _LOCK, 0)
