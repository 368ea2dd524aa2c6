"""The window's baskets that have a customer, kept by block in memory and in the journal."""

from collections import defaultdict
from typing import NamedTuple, Self

import numpy as np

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


_Parts = dict[int, dict[int, Visits]]
"""By block, and then by the number of the journal's entry."""


class VisitLog:
    """Follows a `Window`: a visit waits until a slide closes its block or a later one.

    Its baskets are all in that window too, so their item numbers are not reclaimed.
    """

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._waiting: _Parts = defaultdict(dict)
        self._inside: _Parts = defaultdict(dict)
        self._parts_made = 0

    @property
    def is_empty(self) -> bool:
        return not self._inside

    def add(self, visits: Visits, blocks: Ints) -> None:
        if blocks.min() == blocks.max():
            self._keep(int(blocks[0]), visits, waiting=True)
            return
        for rows in rows_by_value(blocks):
            self._keep(int(blocks[rows[0]]), visits.take(rows), waiting=True)

    def slide(self, newest: int, expiring: list[int]) -> bool:
        """Returns whether any visit entered or expired."""
        ready = [block for block in self._waiting if block <= newest]
        for block in ready:
            self._keep(block, Visits.concat(self._drop(self._waiting, block)), waiting=False)
        expired = [self._drop(self._inside, block) for block in expiring]
        return bool(ready) or any(expired)

    def in_window(self) -> Visits:
        """By block, and within one in order of arrival."""
        blocks = map(self._inside.__getitem__, sorted(self._inside))
        return Visits.concat([visits for parts in blocks for visits in parts.values()])

    def clear(self) -> None:
        for parts in (self._waiting, self._inside):
            for block in list(parts):
                self._drop(parts, block)

    def restore(self, stored: Stored) -> None:
        for number in stored.numbered("visits"):
            block, waiting, baskets, customers, times = stored.take(f"visits/{number}")
            (self._waiting if waiting else self._inside)[block][number] = Visits(
                Ragged.unpack(baskets), np.frombuffer(customers, "<u8"), np.frombuffer(times, "<i8")
            )
            self._parts_made = number

    def _keep(self, block: int, visits: Visits, waiting: bool) -> None:
        self._parts_made += 1
        (self._waiting if waiting else self._inside)[block][self._parts_made] = visits
        if self._journal.kept:
            columns = visits.customers.astype("<u8").tobytes(), visits.times.astype("<i8").tobytes()
            entry = [block, waiting, visits.baskets.pack(), *columns]
            self._journal.put(f"visits/{self._parts_made}", entry)

    def _drop(self, parts: _Parts, block: int) -> list[Visits]:
        dropped = parts.pop(block, {})
        for number in dropped if self._journal.kept else ():
            self._journal.delete(f"visits/{number}")
        return list(dropped.values())
