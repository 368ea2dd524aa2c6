"""The blocks of one scope: which are in the window, and which baskets wait for the next slide.

Blocks are numbered in order: by the calendar in a time window, and from 0 in a count window.
With three blocks to a window::

    block      4     5     6     7     8
            [  in the window  ] open  ahead      late baskets for 5 and 6 wait with those of 7
                  [  after closing 7  ]
"""

from collections import defaultdict
from typing import NamedTuple

import msgspec
import numpy as np

from stream_fim.baskets.account import Account
from stream_fim.baskets.batch import Batch
from stream_fim.baskets.catalogue import Catalogue
from stream_fim.baskets.intake import NO_BLOCK, Accepted, Intake
from stream_fim.checkpointing.blocks import BlockStore
from stream_fim.checkpointing.journal import Journal, Stored
from stream_fim.native.arrays import Ints, Ragged, Words, rows_by_value
from stream_fim.settings.stream import Shape
from stream_fim.windows.calendar import Calendar
from stream_fim.windows.naming import Claims, ItemLifetimes, Naming, PackedClaims

_FEWEST_SLIDES_A_SWEEP = 64


class WindowChange(NamedTuple):
    """What a slide does to the window."""

    entering: dict[int, Ragged]
    expiring: list[int]


class _Part(NamedTuple):
    baskets: Ragged
    fingerprints: Words
    naming: Naming
    """Empty once the part is in the window."""


class _StoredPart(msgspec.Struct, array_like=True):
    block: int
    waiting: bool
    baskets: tuple[bytes, bytes]
    fingerprints: bytes
    spellings: list[PackedClaims] = []
    descriptions: list[PackedClaims] = []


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
        self._intake = Intake(catalogue, account, describes=False)
        self._lifetimes = ItemLifetimes(catalogue, shape.blocks)
        self._store = BlockStore(journal, "part", _packed)
        self._waiting_baskets = 0

    @property
    def room(self) -> int:
        """How many more baskets the open block of a count window takes."""
        return self._shape.slide.size - self._waiting_baskets

    @property
    def newest(self) -> int | None:
        """The newest block with baskets, in the window or waiting."""
        return max([*self._store.blocks[-1:], *self._store.waiting], default=None)

    @property
    def waiting_blocks(self) -> list[int]:
        return sorted(self._store.waiting)

    def take(self, batch: Batch) -> Accepted:
        """Put records in their blocks. A count window stops at the one that fills its block."""
        oldest = NO_BLOCK + 1 if self.open is None else self.open - self._shape.blocks + 1
        if self._shape.timed:
            blocks = NO_BLOCK if batch.times is None else self._calendar.blocks(batch.times)
            accepted = self._intake.accept(batch, blocks, oldest)
            if isinstance(blocks, np.ndarray) and batch.times is not None and len(accepted.rows):
                self._spread(blocks[accepted.rows], batch.times[accepted.rows], accepted)
        else:
            assert self.open is not None
            accepted = self._intake.accept(batch, self.open, oldest, self.room)
            if accepted.baskets.size:
                rows = np.arange(accepted.baskets.size)
                self._wait(self.open, accepted, rows, rows + self._waiting_baskets)
        return accepted

    def next_change(self) -> int | None:
        """The first block whose closing would make baskets enter or expire, were it still open."""
        expiry = [oldest + self._shape.blocks for oldest in self._store.blocks[:1]]
        return min([*self._store.waiting, *expiry], default=None)

    def close(self, block: int) -> WindowChange:
        """Make this the window's newest block."""
        entering, namings = {}, []
        for ready in self._store.due(block):
            parts = self._store.pop_waiting(ready)
            baskets = Ragged.concat([part.baskets for part in parts])
            self._waiting_baskets -= baskets.size
            entering[ready] = baskets
            namings += [part.naming for part in parts]
            fingerprints = np.concatenate([part.fingerprints for part in parts])
            self._store.add(ready, _Part(baskets, fingerprints, Naming([], [])), waiting=False)
        self._lifetimes.enter(entering, namings)
        expiring = self._store.expire(block - self._shape.blocks + 1)
        for old in expiring:
            entering.pop(old, None)  # It can be there only if the window has been made shorter.
        self.closed = block
        self.open = block + 1 if self.open is None else max(self.open, block + 1)
        return WindowChange(entering, expiring)

    def sweep(self, seq: int) -> bool:
        """About once a turnover, forget the items that have left. Returns whether it did."""
        if self.closed is None or seq % max(self._shape.blocks, _FEWEST_SLIDES_A_SWEEP):
            return False
        waiting = (
            part.baskets for parts in self._store.waiting.values() for part in parts.values()
        )
        self._lifetimes.forget(self.closed - self._shape.blocks + 1, waiting)
        return True

    def save(self) -> None:
        self._catalogue.save(self._journal)
        self._journal.put("window", [self.open, self.closed, self._store.last_number])

    def restore(self, stored: Stored) -> dict[int, Ragged]:
        """Read the stored blocks back. Returns the baskets in the window at the last slide."""
        self._catalogue.restore(stored)
        self.open, self.closed, self._store.last_number = stored.take("window")
        inside: dict[int, list[Ragged]] = defaultdict(list)
        for number in stored.numbered("part"):
            part = stored.take(f"part/{number}", _StoredPart)
            baskets = Ragged.unpack(part.baskets)
            fingerprints = np.frombuffer(part.fingerprints, "<u8").astype(np.uint64)
            self._intake.recall(part.block, fingerprints)
            packed = part.spellings, part.descriptions
            naming = Naming(*(list(map(Claims.unpack, claims)) for claims in packed))
            held = _Part(baskets, fingerprints, naming)
            self._store.note(number, part.block, held, waiting=part.waiting)
            if part.waiting:
                self._waiting_baskets += baskets.size
            else:
                inside[part.block].append(baskets)
                self._lifetimes.enter({part.block: baskets})
        return {block: Ragged.concat(parts) for block, parts in inside.items()}

    def _spread(self, blocks: Ints, times: Ints, accepted: Accepted) -> None:
        """Keep each of the accepted baskets waiting in its own block."""
        is_one = blocks.min() == blocks.max()
        for rows in [np.arange(len(blocks))] if is_one else rows_by_value(blocks):
            self._wait(int(blocks[rows[0]]), accepted, rows, times[rows])

    def _wait(self, block: int, accepted: Accepted, rows: Ints, turns: Ints) -> None:
        """Keep those of the accepted baskets for the slide that closes their block."""
        baskets, fingerprints = accepted.baskets, accepted.fingerprints
        if len(rows) < baskets.size:
            baskets, fingerprints = baskets.take(rows), fingerprints[rows]
        fingerprints = fingerprints[fingerprints != 0]
        is_ahead = self.open is None or block > self.open
        naming = self._lifetimes.naming(accepted, rows, turns, block if is_ahead else None)
        self._store.add(block, _Part(baskets, fingerprints, naming), waiting=True)
        self._waiting_baskets += baskets.size


def _packed(block: int, waiting: bool, part: _Part) -> _StoredPart:
    columns = part.baskets.pack(), part.fingerprints.astype("<u8").tobytes()
    spellings, descriptions = (list(map(Claims.pack, claims)) for claims in part.naming)
    return _StoredPart(block, waiting, *columns, spellings, descriptions)
