"""The window's baskets that have a customer, kept by block in memory and in the journal."""

from collections import defaultdict
from typing import Any, NamedTuple, Self

import numpy as np

from stream_fim.checkpointing.blocks import BlockStore
from stream_fim.checkpointing.journal import Journal, Stored
from stream_fim.native.arrays import Ints, Ragged, Words, rows_by_value


class Visits(NamedTuple):
    baskets: Ragged
    customers: Words
    times: Ints
    """Milliseconds, or `NO_TIME`."""

    @classmethod
    def concat(cls, parts: list[Self]) -> Self:
        if not parts:
            return cls(Ragged.of([]), np.zeros(0, np.uint64), np.zeros(0, np.int64))
        baskets, customers, times = zip(*parts, strict=True)
        return cls(Ragged.concat(list(baskets)), np.concatenate(customers), np.concatenate(times))

    def take(self, rows: Ints) -> Self:
        return type(self)(self.baskets.take(rows), self.customers[rows], self.times[rows])


class VisitLog:
    """The visits of a `Window`. A visit waits until a slide closes its block or a later one.

    Its baskets are all in that window too, so their item numbers are not reclaimed.
    """

    def __init__(self, journal: Journal) -> None:
        self._store = BlockStore(journal, "visits", _packed)
        self._inside: dict[int, list[Visits]] = defaultdict(list)
        """The visits in the window, by block."""

    @property
    def is_empty(self) -> bool:
        return not self._inside

    def add(self, visits: Visits, blocks: Ints) -> None:
        if blocks.min() == blocks.max():
            self._store.add(int(blocks[0]), visits, waiting=True)
            return
        for rows in rows_by_value(blocks):
            self._store.add(int(blocks[rows[0]]), visits.take(rows), waiting=True)

    def slide(self, newest: int, expiring: list[int]) -> bool:
        """Follow a slide of the window. Returns whether any visit entered or expired."""
        entering = self._store.due(newest)
        for block in entering:
            visits = Visits.concat(self._store.pop_waiting(block))
            self._store.add(block, visits, waiting=False)
            self._inside[block].append(visits)
        expired = self._store.expire(expiring[-1] + 1) if expiring else []
        for block in expired:
            del self._inside[block]
        return bool(entering or expired)

    def in_window(self) -> Visits:
        """The visits by block, and within a block in order of arrival."""
        return Visits.concat([part for block in self._store.blocks for part in self._inside[block]])

    def clear(self) -> None:
        last = max([*self._store.waiting, *self._store.blocks], default=0)
        self.slide(last, [last])

    def restore(self, stored: Stored) -> None:
        for number in stored.numbered("visits"):
            block, waiting, baskets, customers, times = stored.take(f"visits/{number}")
            columns = np.frombuffer(customers, "<u8"), np.frombuffer(times, "<i8")
            visits = Visits(Ragged.unpack(baskets), *columns)
            self._store.note(number, block, visits, waiting=waiting)
            if not waiting:
                self._inside[block].append(visits)


def _packed(block: int, waiting: bool, visits: Visits) -> list[Any]:
    columns = visits.customers.astype("<u8").tobytes(), visits.times.astype("<i8").tobytes()
    return [block, waiting, visits.baskets.pack(), *columns]
