"""Running kernels on more than one core.

`on_all_cores` is for long jobs, which Ctrl-C must still stop. `Shared` is for a slide: two threads
run the same kernel, which takes numbered tasks from a board until none is left. So the caller
never waits for a helper that is late or busy; it just takes more of the tasks.
"""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from itertools import takewhile
from queue import SimpleQueue
from threading import Lock, Thread
from typing import Any, Self, TypeVar

import numba
import numpy as np

from stream_fim.native.arrays import Flags, Ints
from stream_fim.native.intrinsics import exchange, fetch_add
from stream_fim.native.jit import step

_Task = TypeVar("_Task")
_Outcome = TypeVar("_Outcome")
CORES: int = min(8, numba.config.NUMBA_NUM_THREADS)
"""The cores that kernels may use: up to 8, or fewer if NUMBA_NUM_THREADS says so."""
_NEXT_TASK, _LOCK, _STOPPED = 0, 8, 16  # Places on the board, a cache line each.


def on_all_cores(
    work: Callable[[_Task, Flags], _Outcome], tasks: Sequence[_Task]
) -> list[_Outcome]:
    """The outcomes, in the tasks' order.

    Python handles a signal only between kernels, so this thread runs none and just waits. If it
    is interrupted, or a task fails, it raises the flag that `work` is given, which kernels poll.
    The threads are daemons, unlike an executor's, so a kernel that does not cannot hold up an exit.
    """
    halt, waiting = np.zeros(1, np.bool_), iter(list(enumerate(tasks)))
    outcomes: dict[int, _Outcome] = {}
    errors: list[Exception] = []

    def serve() -> None:
        try:
            for number, task in takewhile(lambda _: not halt[0], waiting):
                outcomes[number] = work(task, halt)
        except Exception as error:
            errors.append(error)
            halt[0] = True

    threads = [Thread(target=serve, daemon=True) for _ in range(min(CORES, len(tasks)))]
    try:
        for thread in threads:
            thread.start()
        for thread in threads:
            while thread.is_alive():
                thread.join(0.1)  # Once Polars is imported, Ctrl-C does not end an untimed wait.
    finally:
        halt[0] = True
    if errors:
        raise errors[0]
    return [outcomes[number] for number in range(len(tasks))]


def interruptibly(call: Callable[..., _Outcome], *arguments: Any) -> _Outcome:
    """Run a long kernel so that Ctrl-C returns at once. The kernel finishes in the background."""
    return on_all_cores(lambda given, _: call(*given), [arguments])[0]


def map_ahead(work: Callable[[_Task], _Outcome], tasks: Iterable[_Task]) -> Iterator[_Outcome]:
    """`map` on every core, a few tasks ahead. An executor's `map` would first read them all."""
    calls: deque[Future[_Outcome]] = deque()
    with ThreadPoolExecutor(CORES) as pool:
        for task in tasks:
            calls.append(pool.submit(work, task))
            if len(calls) > CORES:
                yield calls.popleft().result()
        yield from map(Future.result, calls)


@contextmanager
def meanwhile(work: Callable[[], None], worthwhile: bool) -> Iterator[None]:
    """Do the work by the end of the block: if it is `worthwhile`, on a thread of its own."""
    if not worthwhile or CORES == 1:
        work()
        yield
        return
    with ThreadPoolExecutor(1) as pool:
        call = pool.submit(work)
        yield
    call.result()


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
    """The helper thread's queue. Each process starts its own, since a fork has no threads."""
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
    """Take the spin lock. Hold it briefly, and only around steps, which cannot raise."""
    while exchange(board, _LOCK, 1):
        pass


@step
def unlock(board: Ints) -> None:
    exchange(board, _LOCK, 0)
