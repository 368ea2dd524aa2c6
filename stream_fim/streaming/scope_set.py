"""The scopes of a stream: each begins with its first basket, and is freed when it is empty."""

from collections.abc import Iterator

import numpy as np

from stream_fim.baskets.account import Account
from stream_fim.baskets.batch import NO_TIME, Batch, Rejection
from stream_fim.baskets.intake import NO_BLOCK
from stream_fim.baskets.scopes import ALL, EVERY_OTHER
from stream_fim.checkpointing.journal import Journal, Stored
from stream_fim.events.rejections import rejected_events
from stream_fim.events.types import Event
from stream_fim.native.arrays import rows_by_value
from stream_fim.sequences.customers import pseudonymous
from stream_fim.settings.stream import Shape, StreamSettings
from stream_fim.state.format import scope_prefix
from stream_fim.streaming.scope import Scope, Step
from stream_fim.windows.ahead import Ahead
from stream_fim.windows.calendar import Calendar


class ScopeSet:
    """Nothing is remembered of a freed scope, and yet its `seq` must not repeat if it returns.

    So a scope that begins after the stream's first window, when it may be returning, counts on
    from the number of blocks since the stream began. That is the same in every shard.
    """

    def __init__(
        self, settings: StreamSettings, shape: Shape, account: Account, journal: Journal
    ) -> None:
        self.by_name: dict[str, Scope] = {}
        self.calendar = Calendar(shape.slide.size, settings.timezone)
        self.open_block: int | None = None
        self.origin: int | None = None
        """The stream's first block, or an earlier one if a freed scope had extra slides."""
        self._settings, self._shape = settings, shape
        self._account, self._journal = account, journal
        self._ahead = Ahead(journal)
        self._due: dict[str, int] = {}
        """By scope: no block before this one can change it, so time passes it by until then."""

    def in_order(self) -> list[Scope]:
        """All the scopes, for a caller that may slide them itself."""
        self._due = dict.fromkeys(self.by_name, NO_BLOCK)
        return [self.by_name[name] for name in sorted(self.by_name)]

    def take(self, batch: Batch, name: str) -> Iterator[Step]:
        if name == EVERY_OTHER:
            names = sorted({*self.by_name, *self._ahead.blocks} - {ALL})
            steps = [step for each in names for step in self.take(batch, each)]
            yield Step([event for step in steps for event in step.events], len(batch))
            return
        if name == ALL or not self._shape.timed or self._are_all_due(batch, name):
            yield from self._give(batch, name)
            return
        times = np.full(len(batch), NO_TIME) if batch.times is None else batch.times
        blocks, events = self.calendar.blocks(times), []
        # Only `all` reports late and undated baskets, which must not begin a scope.
        gone = NO_BLOCK if self.open_block is None else self.open_block - self._shape.blocks
        rest = np.flatnonzero(blocks > gone)
        # A correction must not overtake its original.
        is_free = ~np.isin(blocks, list(self._ahead.blocks.get(name, ())))
        while (is_due := is_free[rest] & (blocks[rest] <= self._last_block_for(name))).any():
            due = batch if is_due.all() and len(rest) == len(batch) else batch.take(rest[is_due])
            events += [event for step in self._give(due, name) for event in step.events]
            rest = rest[~is_due]
        for rows in rows_by_value(blocks[rest]) if len(rest) else ():
            records = pseudonymous(batch.take(rest[rows]), self._settings)
            self._ahead.add(int(blocks[rest[rows[0]]]), name, records)
        yield Step(events, len(batch))

    def open(self, block: int) -> Iterator[list[Event]]:
        """Close the blocks before this one, and yield the events of each slide."""
        if block == self.open_block:
            return
        self.origin = block if self.origin is None else self.origin
        for due in self._ahead.due(block):
            yield from self._advance(max(due, self.origin))
            steps = [s for name, records in self._ahead.pop(due) for s in self._give(records, name)]
            if events := [event for step in steps for event in step.events]:
                yield events
        yield from self._advance(block)

    def restore(self, stored: dict[str, Stored], origin: int | None) -> None:
        self._ahead.restore(stored.pop("", Stored()))
        for name in list(stored):
            self._scope(name).restore(stored.pop(name))
        self.origin = origin

    def clear(self) -> None:
        for name in list(self.by_name):
            self._free(name)

    def _are_all_due(self, batch: Batch, name: str) -> bool:
        """Whether the scope can take every basket now. This is usual, and quick to check."""
        if self.open_block is None or batch.times is None or not len(batch):
            return False
        if name in self._ahead.blocks:
            return False
        start, first = self.calendar.start, self.open_block - self._shape.blocks + 1
        times: list[int] = batch.times.tolist()
        return start(first) <= min(times) and max(times) < start(self._last_block_for(name) + 1)

    def _last_block_for(self, name: str) -> int:
        """The last block that the scope can take now: by any later one it may have been freed."""
        last = NO_BLOCK if self.open_block is None else self.open_block
        newest = self.by_name[name].window.newest if name in self.by_name else None
        return last if newest is None else max(last, newest + self._shape.blocks)

    def _give(self, batch: Batch, name: str) -> Iterator[Step]:
        scopes, limit = self.by_name, self._settings.max_scopes
        if name in scopes or name == ALL or len(scopes) - (ALL in scopes) < limit:
            yield from self._scope(name).take(batch)
        else:
            rejection = Rejection(
                "too_many_scopes", f"max_scopes is {limit:,}; it counts in {ALL} only"
            )
            rejections = dict.fromkeys(range(len(batch)), rejection)
            yield Step(rejected_events(batch, rejections, name), len(batch))

    def _scope(self, name: str) -> Scope:
        if name not in self.by_name:
            account = self._account if name == ALL else Account()
            journal = self._journal.within(scope_prefix(name))
            scope = Scope(name, self._settings, self._shape, self.calendar, account, journal)
            if self.open_block is not None and self.origin is not None and name != ALL:
                age = self.open_block - self.origin
                scope.state.seq = age if age > self._shape.blocks else 0
            self.by_name[name] = scope
        scope, self._due[name] = self.by_name[name], NO_BLOCK
        if self.open_block is not None:
            scope.enter(self.open_block)
        return scope

    def _advance(self, block: int) -> Iterator[list[Event]]:
        if block == self.open_block:
            return
        assert self.origin is not None
        before, self.open_block = self.open_block, block
        for name in sorted([name for name, due in self._due.items() if due < block]):
            scope = self.by_name[name]
            if before is not None:
                scope.enter(before)
            yield from scope.advance(block)
            due, closed = scope.window.next_change(), scope.window.closed
            self._due[name] = NO_BLOCK if due is None else due
            if due is not None or name == ALL or closed == block:
                continue
            if closed is not None:
                self.origin = min(self.origin, block - max(scope.state.seq, self._shape.blocks + 1))
            self._free(name)

    def _free(self, name: str) -> None:
        del self.by_name[name], self._due[name]
        self._journal.within(scope_prefix(name)).clear()
