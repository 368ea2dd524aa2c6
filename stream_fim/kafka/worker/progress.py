"""Whether a worker's tasks get on with their work, and if one does not, why.

A task that has nothing to read, or that waits for a slower partition, for a producer's open
transaction or for a commit that is slow but moving, is doing all that it can.
"""

import asyncio
import logging
import time
from collections.abc import Callable, Mapping, Set
from typing import NamedTuple

from stream_fim.kafka.clients.admin import Partition
from stream_fim.kafka.worker.positions import Positions
from stream_fim.kafka.worker.task import Task

log = logging.getLogger(__name__)

_STALL_S = 20
_UNLOGGED_S = 5


class _Failure(NamedTuple):
    why: str
    owed: int
    """The offset that a later task must commit, to show that it does not fail the same way."""


class TaskMonitor:
    def __init__(self, tasks: Mapping[Partition, Task], positions: Positions) -> None:
        """`tasks` is the worker's own mapping, which changes with each assignment."""
        self._tasks, self._positions = tasks, positions
        self._failures: dict[Partition, _Failure] = {}

    def assigned(self, partitions: Set[Partition]) -> None:
        self._failures = {p: failure for p, failure in self._failures.items() if p in partitions}

    def failed(self, task: Task, cause: str) -> None:
        owed = task.committed + 1 if task.has_unfinished_input else 0
        self._failures[task.partition] = _Failure(f"{task} failed: {cause}", owed)

    def why_stalled(self) -> str | None:
        """The words stay the same while the cause does, so that they are logged once."""
        long_ago = time.monotonic() - _STALL_S
        for task in self._tasks.values():
            if task.publisher.is_waiting and task.publisher.answered_at < long_ago:
                return f"{task} has waited over {_STALL_S} s for Kafka to take a commit"
            if task.wants_input and task.fetched_at < long_ago:
                return f"{task} has waited over {_STALL_S} s for Kafka to answer a fetch"
        if self._positions.fetched_at < long_ago:
            reader = f"the reader of {self._positions.partition.topic}"
            return f"{reader} has waited over {_STALL_S} s for Kafka to answer a fetch"
        for partition, failure in list(self._failures.items()):
            successor = self._tasks.get(partition)
            if successor is None or successor.settled < failure.owed:
                return failure.why
            del self._failures[partition]
        return None


async def log_readiness(why_unready: Callable[[], str | None]) -> None:
    """Logs each new reason, once the worker has been unready for longer than a rebalance takes."""
    logged: set[str] = set()
    ready_at = time.monotonic()
    while True:
        await asyncio.sleep(1)
        if (why := why_unready()) is None:
            if logged:
                log.info("Ready")
            logged, ready_at = set(), time.monotonic()
        elif why not in logged and time.monotonic() > ready_at + _UNLOGGED_S:
            logged.add(why)
            log.warning("Not ready", extra={"details": {"cause": why}})
