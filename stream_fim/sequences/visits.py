"""The window's baskets that have a customer, kept by block in memory and in the journal."""

from typing import Any, NamedTuple, Self

import numpy as np

from stream_fim.baskets.receipts import standing
from stream_fim.checkpointing.blocks import BlockStore
from stream_fim.checkpointing.journal import Journal, Stored
from stream_fim.native.arrays import Ints, Ragged, Words, rows_by_value
from stream_fim.sequences.customers import NOBODY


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


class _Part(NamedTuple):
    visits: Visits
    slots: Words
    """Each one's receipt, as in the window, or 0."""

    @classmethod
    def concat(cls, parts: list[Self]) -> Self:
        visits, slots = zip(*parts, strict=True)
        return cls(Visits.concat(list(visits)), np.concatenate(slots))

    def take(self, rows: Ints) -> Self:
        return type(self)(self.visits.take(rows), self.slots[rows])


class VisitLog:
    """The visits of a `Window`. A visit waits until a slide closes its block or a later one.

    Its baskets are all in that window too, so their item numbers are not reclaimed.
    """

    def __init__(self, journal: Journal) -> None:
        self._store = BlockStore(journal, "visits", _packed)

    @property
    def is_empty(self) -> bool:
        return not self._store.blocks

    def add(self, visits: Visits, slots: Words, blocks: Ints) -> None:
        """A visit by `NOBODY`, or with an empty basket, only takes the last of its slot out."""
        part = _Part(visits, slots)
        if blocks.min() == blocks.max():
            self._store.add(int(blocks[0]), part, waiting=True)
            return
        for rows in rows_by_value(blocks):
            self._store.add(int(blocks[rows[0]]), part.take(rows), waiting=True)

    def slide(self, first: int, newest: int) -> bool:
        """Follow the window to those blocks. Returns whether any visit entered or left."""
        changed = [self._enter(block) for block in self._store.due(newest)]
        return bool(self._store.expire(first)) or any(changed)

    def in_window(self) -> Visits:
        """The visits by block, and within a block in order of arrival."""
        blocks = map(self._store.parts, self._store.blocks)
        return Visits.concat([part.visits for parts in blocks for part in parts])

    def clear(self) -> None:
        last = max([*self._store.waiting, *self._store.blocks], default=0)
        self.slide(last + 1, last)

    def restore(self, stored: Stored) -> None:
        for number in stored.numbered("visits"):
            block, waiting, baskets, customers, times, *later = stored.take(f"visits/{number}")
            columns = np.frombuffer(customers, "<u8"), np.frombuffer(times, "<i8")
            slots = np.frombuffer(later[0] if later else bytes(len(times)), "<u8")
            part = _Part(Visits(Ragged.unpack(baskets), *columns), slots)
            self._store.note(number, block, part, waiting=waiting)

    def _enter(self, block: int) -> bool:
        inside, part = self._store.parts(block), _Part.concat(self._store.pop_waiting(block))
        stands = standing(np.concatenate([each.slots for each in (*inside, part)]))
        if is_amended := not stands[: -len(part.slots)].all():
            self._store.drop(block)
            part = _Part.concat([*inside, part])
        baskets, customers, _ = part.visits
        stands = stands[-len(part.slots) :] & (customers != NOBODY) & (baskets.lengths > 0)
        if stands.any():
            kept = part if stands.all() else part.take(np.flatnonzero(stands))
            self._store.add(block, kept, waiting=False)
        return is_amended or bool(stands.any())


def _packed(block: int, waiting: bool, part: _Part) -> list[Any]:
    (baskets, customers, times), slots = part
    columns = customers.astype("<u8"), times.astype("<i8"), slots.astype("<u8")
    return [block, waiting, baskets.pack(), *(column.tobytes() for column in columns)]
