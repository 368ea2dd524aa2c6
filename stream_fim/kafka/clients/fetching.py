"""aiokafka's fetcher, changed for the worker's own consumers and no others.

It relies on private names, so aiokafka's version is bounded.
"""

from collections.abc import Callable, Iterator
from types import FunctionType, MethodType
from typing import Any

from aiokafka import AIOKafkaConsumer
from aiokafka.consumer import fetcher
from aiokafka.record.control_record import ABORT_MARKER, ControlRecord
from aiokafka.record.memory_records import MemoryRecords


class _Buffer:
    """Stands in for aiokafka's `MemoryRecords`, which does not give its bytes back."""

    def __init__(self, data: bytes) -> None:
        self.view = memoryview(data)
        self._records = MemoryRecords(data)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._records, name)


class _PartitionRecords(fetcher.PartitionRecords):  # type: ignore[misc]
    next_fetch_offset: int

    def __iter__(self) -> Iterator[Any]:
        return self._batches() if self._value_deserializer is memoryview else self

    def _batches(self) -> Iterator[memoryview]:
        rest = self._records.view
        while self._records.has_next():
            batch = self._records.next_batch()
            size = 12 + int.from_bytes(rest[8:12])  # after an offset and this length
            self._consume_aborted_up_to(batch.base_offset)
            if batch.is_control_batch:
                if self._contains_abort_marker(batch):
                    self._aborted_producers.discard(batch.producer_id)
            elif not (batch.is_transactional and batch.producer_id in self._aborted_producers):
                yield rest[:size]
            self.next_fetch_offset, rest = batch.next_offset, rest[size:]

    def _contains_abort_marker(self, batch: Any) -> bool:
        """Compaction can leave a control batch with no record, on which aiokafka fails."""
        marker = next(batch, None)
        return marker is not None and ControlRecord.parse(marker.key) == ABORT_MARKER


# The fetcher finds both classes among its module's globals, which every consumer in the process
# shares. This is its own method, with a copy of those globals.
_process_fetch = FunctionType(
    fetcher.Fetcher._proc_fetch_request.__code__,
    vars(fetcher) | {"MemoryRecords": _Buffer, "PartitionRecords": _PartitionRecords},
)


class BatchConsumer(AIOKafkaConsumer):  # type: ignore[misc]
    """With `value_deserializer=memoryview`, it returns committed batches, unread, for records."""

    wait_s: Callable[[], float]
    """How long the broker may gather records for the next fetch."""

    def __setattr__(self, name: str, value: Any) -> None:
        if isinstance(value, fetcher.Fetcher):  # `start` makes it, and it fetches at once.
            value._proc_fetch_request = MethodType(_process_fetch, value)
            value._get_actions_per_node = MethodType(self._plan_fetches, value)
        super().__setattr__(name, value)

    def _plan_fetches(self, own: Any, assignment: Any) -> Any:
        wait_s = self.wait_s()
        # The second is how soon it plans again, if no answer or seek makes it do so.
        own._fetch_max_wait_ms, own._fetcher_timeout = int(wait_s * 1000), 2 * wait_s
        return fetcher.Fetcher._get_actions_per_node(own, assignment)
