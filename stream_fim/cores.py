"""Running kernels on every core, in such a way that Ctrl-C still stops them."""

from collections.abc import Callable, Sequence
from itertools import takewhile
from threading import Thread
from typing import Any, TypeVar

import numba
import numpy as np

from stream_fim.arrays import Flags

_Task = TypeVar("_Task")
_Outcome = TypeVar("_Outcome")
CORES: int = min(8, numba.config.NUMBA_NUM_THREADS)
"""Those that the process may use, unless that variable of the environment says fewer."""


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
    """For a long kernel that polls no flag. After Ctrl-C it runs on to its end, unheeded."""
    return on_all_cores(lambda given, _: call(*given), [arguments])[0]
