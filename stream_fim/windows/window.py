"""The blocks of one scope: which are in the window, and which baskets wait for the next slide.

Blocks are numbered in order: by the calendar in a time window, and from 0 in a count window.
With three blocks to a window::

    block      4     5     6     7     8
            [  in the window  ] open  ahead      late baskets for 5 and 6 wait with those of 7
                  [  after closing 7  ]
"""

from bisect import bisect_left, insort
from collections import defaultdict
from typing import NamedTuple

import msgspec
import numpy as np

from stream_fim.arrays import Ints, Ragged, Words, rows_by_value
from stream_fim.baskets.account import Account
from stream_fim.baskets.batch import Batch
from stream_fim.baskets.catalogue import Catalogue
from stream_fim.baskets.intake import NO_BLOCK, Accepted, Intake
from stream_fim.journal import Journal, Stored
from stream_fim.settings.stream import Shape
from stream_fim.windows.calendar import Calendar

_FEWEST_SLIDES_A_SWEEP = 64


class Change(NamedTuple):
    """What a slide does to the window."""

    entering: dict[int, Ragged]
    expiring: list[int]


class _Part(NamedTuple):
    number: int
    baskets: Ragged
    fingerprints: Words


class _StoredPart(msgspec.Struct, array_like=True):
    block: int
    waiting: bool
    baskets: tuple[bytes, bytes]
    fingerprints: bytes


class Window:
    def __init__(
        self,
        shape: Shape,
        calendar: Calendar,
        catalogue: Catalogue,
        account: Account,
        journal: Journal,
    ) -> None:
        self.open: int | None = None if shape.timed else 0
        """The block that stream time is in. None until there is a stream time."""
        self.closed: int | None = None
        """The newest block of the last slide."""
        self._shape = shape
        self._calendar = calendar
        self._catalogue = catalogue
        self._journal = journal
        self._intake = Intake(catalogue, account)
        self._waiting: dict[int, list[_Part]] = defaultdict(list)
        self._waiting_baskets = 0
        self._blocks: list[int] = []
        self._stored_parts: dict[int, list[int]] = {}
        self._parts_made = 0

    @property
    def room(self) -> int:
        """How many more baskets the open block of a count window takes."""
        return self._shape.slide.size - self._waiting_baskets

    def take(self, batch: Batch) -> Accepted:
        """Put records in their blocks. A count window stops at the one that fills its block."""
        oldest = NO_BLOCK + 1 if self.open is None else self.open - self._shape.blocks + 1
        if self._shape.timed:
            blocks = NO_BLOCK if batch.times is None else self._calendar.blocks(batch.times)
            accepted = self._intake.accept(batch, blocks, oldest)
            if isinstance(blocks, np.ndarray) and accepted.baskets.size:
                self._spread(blocks[accepted.rows], accepted)
        else:
            assert self.open is not None
            accepted = self._intake.accept(batch, self.open, oldest, self.room)
            if accepted.baskets.size:
                self._wait(self.open, accepted.baskets, accepted.fingerprints)
        return accepted

    def next_change(self) -> int | None:
        """The first block whose closing would make baskets enter or expire, were it still open."""
        expiry = [self._blocks[0] + self._shape.blocks] if self._blocks else []
        return min([*self._waiting, *expiry], default=None)

    def close(self, block: int) -> Change:
        """Make this the window's newest block."""
        first = block - self._shape.blocks + 1
        entering = {}
        for ready in sorted(waiting for waiting in self._waiting if waiting <= block):
            parts = self._waiting.pop(ready)
            baskets = Ragged.concat([part.baskets for part in parts])
            self._waiting_baskets -= baskets.size
            entering[ready] = baskets
            if self._journal.kept:
                for part in parts:
                    self._journal.delete(f"part/{part.number}")
            fingerprints = np.concatenate([part.fingerprints for part in parts])
            self._enter(ready, self._store(ready, baskets, fingerprints, waiting=False))
        expiring = self._blocks[: bisect_left(self._blocks, first)]
        del self._blocks[: len(expiring)]
        for old in expiring:
            entering.pop(old, None)  # It can be there only if the window has been made shorter.
            for number in self._stored_parts.pop(old) * self._journal.kept:
                self._journal.delete(f"part/{number}")
        self.closed = block
        self.open = block + 1 if self.open is None else max(self.open, block + 1)
        return Change(entering, expiring)

    def sweep(self, seq: int) -> bool:
        """About once a turnover, forget the items that have left. Returns whether it did."""
        if self.closed is None or seq % max(self._shape.blocks, _FEWEST_SLIDES_A_SWEEP):
            return False
        self._intake.forget_items(self.closed - self._shape.blocks + 1)
        return True

    def save(self) -> None:
        self._catalogue.save(self._journal)
        self._journal.put("window", [self.open, self.closed, self._parts_made])

    def restore(self, stored: Stored) -> dict[int, Ragged]:
        """Returns the baskets that were in the window at the last slide."""
        self._catalogue.restore(stored)
        self.open, self.closed, self._parts_made = stored.take("window")
        inside: dict[int, list[Ragged]] = defaultdict(list)
        for number in stored.numbered("part"):
            part = stored.take(f"part/{number}", _StoredPart)
            baskets = Ragged.unpack(part.baskets)
            fingerprints = np.frombuffer(part.fingerprints, "<u8").astype(np.uint64)
            self._intake.recall(part.block, baskets, fingerprints)
            if part.waiting:
                self._waiting[part.block].append(_Part(number, baskets, fingerprints))
                self._waiting_baskets += baskets.size
            else:
                inside[part.block].append(baskets)
                self._enter(part.block, number)
        return {block: Ragged.concat(parts) for block, parts in inside.items()}

    def _spread(self, blocks: Ints, accepted: Accepted) -> None:
        if blocks.min() == blocks.max():
            self._wait(int(blocks[0]), accepted.baskets, accepted.fingerprints)
            return
        for rows in rows_by_value(blocks):
            self._wait(
                int(blocks[rows[0]]), accepted.baskets.take(rows), accepted.fingerprints[rows]
            )

    def _wait(self, block: int, baskets: Ragged, fingerprints: Words) -> None:
        fingerprints = fingerprints[fingerprints != 0]
        number = self._store(block, baskets, fingerprints, waiting=True)
        self._waiting[block].append(_Part(number, baskets, fingerprints))
        self._waiting_baskets += baskets.size

    def _store(self, block: int, baskets: Ragged, fingerprints: Words, waiting: bool) -> int:
        self._parts_made += 1
        if self._journal.kept:
            part = _StoredPart(block, waiting, baskets.pack(), fingerprints.astype("<u8").tobytes())
            self._journal.create(f"part/{self._parts_made}", part)
        return self._parts_made

    def _enter(self, block: int, part: int) -> None:
        if block not in self._stored_parts:
            insort(self._blocks, block)
        self._stored_parts.setdefault(block, []).append(part)
