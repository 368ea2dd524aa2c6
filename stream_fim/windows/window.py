"""The blocks of one scope: which are in the window, and which baskets wait for the next slide.

Blocks are numbered in order: by the calendar in a time window, and from 0 in a count window.
With three blocks to a window::

    block      4     5     6     7     8
            [  in the window  ] open  ahead      late baskets for 5 and 6 wait with those of 7
                  [  after closing 7  ]

A correction or a void waits as a late basket does. If it takes a basket out of the window, that
basket's block expires and enters again, so that nothing which follows the window needs to know.
"""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import NamedTuple

import numpy as np

from stream_fim.baskets.account import Account
from stream_fim.baskets.batch import Batch
from stream_fim.baskets.catalogue import Catalogue
from stream_fim.baskets.intake import NO_BLOCK, Accepted, Intake
from stream_fim.baskets.receipt_index import MOST_AT_ONCE, ReceiptIndex
from stream_fim.baskets.receipts import recall, recall_former, standing
from stream_fim.checkpointing.blocks import BlockStore
from stream_fim.checkpointing.journal import Journal, Stored
from stream_fim.native.arrays import Ints, Ragged, rows_by_value
from stream_fim.native.threads import meanwhile
from stream_fim.settings.stream import Shape
from stream_fim.windows.calendar import Calendar
from stream_fim.windows.naming import ItemLifetimes, Naming
from stream_fim.windows.parts import Part, StoredPart, packed, unpacked

_FEWEST_SLIDES_A_SWEEP = 64
_RESTORED_AT_ONCE = 1 << 15


class WindowChange(NamedTuple):
    """What a slide does to the window. Blocks expire first, and an amended one is in both."""

    entering: dict[int, Ragged]
    expiring: list[int]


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
        self._index = ReceiptIndex()
        self._intake = Intake(catalogue, account, self._index)
        self._lifetimes = ItemLifetimes(catalogue, shape.blocks)
        self._store = BlockStore(journal, "part", packed, unpacked)
        self._leaves_memory = journal.reader is not None and not journal.is_rarely_drained
        self._waiting_baskets = self._stored_receipts = 0
        self._filled: set[int] = set()
        """The window's blocks that have baskets. Others have only voids."""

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

    @property
    def is_behind(self) -> bool:
        """Whether records wait for blocks that have closed."""
        return self.closed is not None and bool(self._store.due(self.closed))

    def filled(self, baskets: int) -> float:
        """How far back its oldest block is, or how many `baskets` it holds, as a share of it."""
        if not self._shape.timed:
            return min(baskets / self._shape.window.size, 1.0)
        if self.closed is None or not self._store.blocks:
            return 0.0
        return (self.closed + 1 - self._store.blocks[0]) / self._shape.blocks

    def take(self, batch: Batch) -> Accepted:
        """Put records in their blocks. It may stop early, as when a count block is full."""
        batch = batch.slice(0, MOST_AT_ONCE)
        oldest = NO_BLOCK + 1 if self.open is None else self.open - self._shape.blocks + 1
        if self._shape.timed:
            blocks = NO_BLOCK if batch.times is None else self._calendar.blocks(batch.times)
            accepted = self._intake.accept(batch, blocks, oldest)
        else:
            assert self.open is not None
            accepted = self._intake.accept(batch, self.open, oldest, self.room)
        if len(accepted.rows):
            self._spread(accepted, batch.times)
        return accepted

    def next_change(self) -> int | None:
        """The first block whose closing would make baskets enter or expire, were it still open."""
        waiting, inside = self._store.waiting, self._store.blocks
        if not inside:
            return min(waiting, default=None)
        expiry = inside[0] + self._shape.blocks
        return min(expiry, *waiting) if waiting else expiry

    def close(self, block: int) -> WindowChange:
        """Make this the window's newest block."""
        entering, amounts, amended = {}, {}, []
        namings: list[Naming] = []
        for ready in self._store.due(block):
            parts = self._store.pop_waiting(ready)
            namings += [part.naming for part in parts]
            part = Part.concat(parts)
            self._waiting_baskets -= part.baskets.size - part.amending
            if part.amending:
                part = self._amend(ready, part)
            if ready not in self._store.inside:
                amended.append(ready)
            if (sales := part.sales).size:
                entering[ready], amounts[ready] = sales, part.amounts
            for piece in part.pieces():
                self._store.add(ready, self._at_rest(piece), waiting=False)
        if namings:
            self._lifetimes.enter(entering, namings)
        expired = self._store.expire(block - self._shape.blocks + 1)
        for old in expired:
            entering.pop(old, None)
        expiring = sorted(self._filled.intersection([*amended, *expired]))
        self._filled.difference_update(expiring)
        self._filled.update(entering)
        self._catalogue.spending.expire(expiring)
        for ready, sales in entering.items():
            self._catalogue.spending.add(ready, sales, amounts[ready])
        self.closed = block
        self.open = block + 1 if self.open is None else max(self.open, block + 1)
        return WindowChange(entering, expiring)

    def sweeps(self, seq: int) -> bool:
        """Whether `sweep` acts after that slide."""
        return seq % max(self._shape.blocks, _FEWEST_SLIDES_A_SWEEP) == 0

    def sweep(self, seq: int) -> bool:
        """About once a turnover, forget the items that have left. Returns whether it did."""
        if self.closed is None or not self.sweeps(seq):
            return False
        waiting = (
            part.baskets for parts in self._store.waiting.values() for part in parts.values()
        )
        self._lifetimes.forget(self.closed - self._shape.blocks + 1, waiting)
        return True

    def save(self) -> None:
        self._catalogue.save(self._journal)
        self._journal.put("window", [self.open, self.closed, self._store.last_number])

    def restore(self, stored: Stored) -> None:
        """Follow it with `stored_blocks` and, before any further record, `recall_receipts`."""
        self._catalogue.restore(stored)
        self.open, self.closed, self._store.last_number = stored.take("window")

    def stored_blocks(self, stored: Stored) -> Iterator[dict[int, Ragged]]:
        """Read the parts back. Yields the baskets of the last slide's window, some at a time."""
        inside: dict[int, list[Ragged]] = defaultdict(list)
        held, numbers = 0, stored.numbered("part")
        for number in numbers:
            entry = stored.take(f"part/{number}", StoredPart)
            block, part = entry.block, Part.unpack(entry)
            self._stored_receipts += len(part.slots) + len(part.fingerprints) // 8
            kept = part if entry.waiting else self._at_rest(part)
            self._store.note(number, block, kept, waiting=entry.waiting)
            if entry.waiting:
                self._waiting_baskets += part.baskets.size - part.amending
            elif (sales := self._enter_stored(block, part)).size:
                inside[block].append(sales)
                held += sales.size
            if held >= _RESTORED_AT_ONCE or number == numbers[-1]:
                yield {block: Ragged.concat(parts) for block, parts in inside.items()}
                inside, held = defaultdict(list), 0

    def recall_receipts(self, stored: Stored) -> AbstractContextManager[None]:
        """Index the stored receipts during a `with` block. It reads the parts a second time."""
        receipts, keys = self._stored_receipts, self._catalogue.keys * self._catalogue.products

        def read() -> None:
            self._index.reserve(receipts)
            for number in stored.numbered("part") if receipts else ():
                entry = stored.take(f"part/{number}", StoredPart)
                block, part = entry.block, Part.unpack(entry)
                if part.fingerprints:
                    recall_former(self._index, block, np.frombuffer(part.fingerprints, np.uint64))
                if len(part.slots):
                    revisions = part.column("revisions")
                    recall(self._index, block, part.baskets, keys, part.slots, revisions)

        return meanwhile(read, worthwhile=receipts > _RESTORED_AT_ONCE)

    def _enter_stored(self, block: int, part: Part) -> Ragged:
        if len(part.departed):
            self._lifetimes.enter({block: Ragged.of([part.departed.tolist()])})
        if (sales := part.sales).size:
            self._filled.add(block)
            self._lifetimes.enter({block: sales})
            self._catalogue.spending.add(block, sales, part.amounts)
        return sales

    def _at_rest(self, part: Part) -> Part:
        return part if self._leaves_memory else part.at_rest()

    def _amend(self, block: int, new: Part) -> Part:
        """What enters of these records. If they supersede any in the window, its whole block."""
        parts = self._store.parts(block)
        stands = standing(np.concatenate([part.column("slots") for part in (*parts, new)]))
        entered = len(stands) - new.baskets.size
        if stands[:entered].all():
            return new.take(np.flatnonzero(stands[entered:]))
        self._store.drop(block)
        whole = Part.concat([*parts, new])
        gone = whole.baskets.take(np.flatnonzero(~stands[:entered])).values
        return whole.take(np.flatnonzero(stands))._replace(
            departed=np.union1d(whole.departed, gone)
        )

    def _spread(self, accepted: Accepted, times: Ints | None) -> None:
        """Keep each of the accepted records waiting for the slide that closes its block."""
        versions, size = accepted.versions, len(accepted.rows)
        kept = accepted.rows if size < len(versions.keys) else slice(None)
        blocks, amending = versions.blocks[kept], accepted.amending
        if self._shape.timed and times is not None:
            turns = times[kept]
        else:
            turns = np.cumsum(~amending) + (self._waiting_baskets - 1)
        columns = versions.slots[kept], versions.revisions[kept], accepted.amounts
        whole = Part.of(accepted.baskets, *columns)
        is_one = size == 1 or not np.count_nonzero(blocks != blocks[0])
        for rows in [np.arange(size)] if is_one else rows_by_value(blocks):
            block, count = blocks.item(rows[0]), int(np.count_nonzero(amending[rows]))
            ahead = block if self.open is None or block > self.open else None
            naming = self._lifetimes.naming(accepted, rows, turns[rows], ahead)
            part = (whole if is_one else whole.take(rows))._replace(amending=count, naming=naming)
            self._store.add(block, part, waiting=True)
            self._waiting_baskets += len(rows) - count
