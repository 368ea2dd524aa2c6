"""One stream of records, cut into scopes that share its time and its checkpoints."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import reduce
from operator import iconcat
from typing import Self

import msgspec
import numpy as np

from stream_fim.baskets.account import Account
from stream_fim.baskets.batch import NO_TIME, Batch, Mark
from stream_fim.baskets.receipts import doubted
from stream_fim.baskets.scopes import ALL, split_by_scope
from stream_fim.checkpointing.journal import Changes, Journal, Reader
from stream_fim.events.types import BasketRejected, Event
from stream_fim.lines.joiner import Joiner
from stream_fim.native.arrays import Flags
from stream_fim.sequences.customers import pseudonymous
from stream_fim.settings.stream import Shape, StreamSettings
from stream_fim.state.format import (
    FORMAT,
    STATE_KEY,
    MinerState,
    fixed_settings,
    load_state,
)
from stream_fim.state.settings import put_settings, take_pages
from stream_fim.streaming.scope import Scope, Step
from stream_fim.streaming.scope_set import ScopeSet
from stream_fim.windows.calendar import Calendar
from stream_fim.windows.clock import LIVE_SKEW_MS, Clock
from stream_fim.windows.jumps import VOTES, Pace

_TIME_KEY = "time"


class _Time(msgspec.Struct):
    pace: Pace | None = None
    origin: int | None = None


class Stream:
    """The state machine behind `Miner`, `replay` and the worker: batches in, events out.

    It does no I/O and reads no clock. Its owner publishes the events and stores the checkpoints.
    """

    _CHECKPOINTS_ARE_RARE = False

    def __init__(self, settings: StreamSettings) -> None:
        self.settings = settings
        self.shape: Shape | None = None
        """None until the first basket, if the settings leave the kind of window to the feed."""
        self.scopes: dict[str, Scope] = {}
        self.account = Account()
        """What became of every record given to this object."""
        self._journal = Journal(kept=False)
        self._settings_saved = False
        self._table_pages: list[bytes] = []
        """As they were found in the stored state, until the settings are saved."""
        self._is_doubtful = True
        """Whether no record has had several items yet, so that they may be lines."""
        self._clock: Clock | None = None
        self._undated: Batch | None = None
        """The first records of a count window that a date would still make a time window."""
        if self.settings.timed is not None:
            self._set_shape(self.settings.timed)

    def steps(
        self, batch: Batch, now_ms: int | None = None, skew_ms: int = LIVE_SKEW_MS
    ) -> Iterator[Step]:
        """Take records a slide at a time. A checkpoint at any step covers `step.taken` records."""
        if self._is_doubtful:
            batch, self._is_doubtful = doubted(batch)
        if self.shape is None and self._shaped_by(batch) and self._clock is None:
            self._undated = Batch.of([])
        if self.shape is None:
            yield Step(self._without_baskets(batch), len(batch))
        elif self._clock is not None:
            for run, taken in self._clock.admit(batch, now_ms, skew_ms):
                yield from (Step(events, taken) for events in self._pass_on(run))
            yield Step([], len(batch))
        elif undated := self._undated_among(batch):
            yield from self._count(batch.slice(0, undated))
            if undated < len(batch):
                for events, taken in self.steps(batch.slice(undated, len(batch)), now_ms, skew_ms):
                    yield Step(events, undated + taken)
        elif self._undated is not None and len(batch):
            yield Step(self._become_timed(self._undated), 0)
            yield from self.steps(batch, now_ms, skew_ms)
        else:
            yield from self._count(batch)

    def flush(self) -> list[Event]:
        """The input has ended: close the last block, however short."""
        events: list[Event] = []
        self._undated = None
        if (clock := self._clock) is not None:
            for run in clock.settle(clock.reach(), is_end=True):
                events += gathered(self._pass_on(run))
            waiting = self.scopes[ALL].window.waiting_blocks if ALL in self.scopes else []
            clock.finish(list(map(self._set.calendar.start, waiting)))
            events += gathered(self._catch_up())
        return events + gathered(scope.finish(self._set.open_block) for scope in self._in_order())

    def hold(self, batch: Batch, scope: str = ALL) -> Iterator[Step]:
        """Give records to one scope and leave time where it is, for a caller that keeps it.

        Baskets ahead of stream time wait in their blocks. A count window slides as usual.
        """
        if self._shaped_by(batch):
            yield from self._set.take(batch, scope)
        else:
            yield Step(self._without_baskets(batch), len(batch))

    def hold_in_scopes(self, batch: Batch) -> list[Event]:
        """As `hold`, giving each record to its own scope, such as its store, and none to `all`.

        Records without positions must be those that `all` has just taken.
        """
        if not self.settings.scope:
            return []
        if batch.positions is None:
            end = self.scopes[ALL].state.records
            batch = replace(batch, positions=np.arange(end - len(batch), end))
        scopes = split_by_scope(batch, self.settings.scope).items()
        return gathered(s.events for name, records in scopes for s in self.hold(records, name))

    def advance(self, time_ms: int) -> Iterator[list[Event]]:
        """Move stream time on, and yield the events of each slide that this closes."""
        if self._clock is not None:
            for run in self._clock.settle(time_ms):
                yield from self._pass_on(run)
            self._clock.advance(time_ms)
        if self.shape is not None:
            self.joiner.forget(self.time_ms)
        yield from self._catch_up()

    def snapshot(self) -> list[Event]:
        """The present as events, for a consumer that missed the past. It changes nothing."""
        return gathered(s.snapshot() for s in self._in_order() if s.window.closed is not None)

    def empty_scope(self, account: Account) -> Scope:
        """A stand-in for the scope `all` before its first basket. The stream does not keep it."""
        shape = self.settings.shape(has_times=False)
        calendar = Calendar(shape.slide.size, self.settings.timezone)
        return Scope(ALL, self.settings, shape, calendar, account, Journal(kept=False))

    @property
    def time_ms(self) -> int | None:
        """Stream time. None for a count window, and before the first basket."""
        return self._clock.time_ms if self._clock and self._clock.time_ms != NO_TIME else None

    @classmethod
    def restore(
        cls,
        settings: StreamSettings,
        entries: Iterable[tuple[bytes, bytes]],
        reader: Reader | None = None,
    ) -> Self:
        """A stream that keeps checkpoints, resumed from the entries that they left, if any.

        Publish what `resume` yields before adding baskets. With a `reader`, stored baskets are not
        held a second time for corrections: then write each checkpoint before the next step.
        """
        stream = cls(settings)
        stream._journal = Journal(True, is_rarely_drained=cls._CHECKPOINTS_ARE_RARE, reader=reader)
        state, scopes = load_state(entries, stream._journal)
        stream._table_pages = take_pages(scopes[""])
        if state is not None:
            state.check(settings)
            stream._set_shape(state.timed)
            stream._is_doubtful = state.is_doubtful
            time = scopes[""].take(_TIME_KEY, _Time) if _TIME_KEY in scopes[""] else _Time()
            if stream._clock is not None:
                time_ms = NO_TIME if state.time_ms is None else state.time_ms
                stream._clock.restore(time_ms, state.held, time.pace)
            elif state.held and settings.timed is None:
                stream._undated = Batch.unpack(state.held)
            stream.joiner.restore(scopes[""])
            stream._set.restore(scopes, time.origin)
        elif settings.timed is not None:
            stream._set_shape(settings.timed)  # Again, for the journal that is kept.
        return stream

    def resume(self) -> Iterator[list[Event]]:
        """Apply settings that have changed, and finish the slides that a restored stream was in."""
        for scope in self._in_order():
            if events := scope.apply_settings():
                yield events
        yield from self._catch_up()

    def checkpoint(self, own: Mapping[bytes, bytes | None] = {}) -> Changes:
        """The entries to write, all or none, to bring the stored state up to this moment.

        Keys start with ``m/``, and a value of None deletes its key. `own` adds the caller's
        entries, such as its read position, which `restore` must then be given too.
        """
        if self.shape is not None:
            waiting = self._clock.held if self._clock else self._undated
            packed = pseudonymous(waiting, self.settings).pack() if waiting else None
            window, timed = self.shape.window
            state = MinerState(
                FORMAT, timed, window, self._fixed, self.time_ms, packed, self._is_doubtful
            )
            self._journal.put(STATE_KEY, state)
            if self._clock is not None:
                self._journal.put(_TIME_KEY, _Time(self._clock.pace, self._set.origin))
            self._save_settings()
        return self._journal.drain(own)

    def _save_settings(self) -> None:
        if not self._settings_saved:
            put_settings(self._journal, self.settings, self._table_pages)
            self._settings_saved, self._table_pages = True, []

    def _set_shape(self, has_times: bool) -> None:
        self.shape = self.settings.shape(has_times)
        self._set = ScopeSet(self.settings, self.shape, self.account, self._journal)
        self.scopes = self._set.by_name
        self.joiner = Joiner(self.settings, self.shape, self._journal)
        """For a caller whose records are lines. It is stored with the windows."""
        self._fixed = fixed_settings(self.settings, self.shape)
        self._clock = Clock(self.shape, self._set.calendar) if self.shape.timed else None

    def _shaped_by(self, batch: Batch) -> bool:
        """Whether the kind of window is known, by now from the first basket or void."""
        if self.shape is None and (is_basket := _are_baskets_or_voids(batch)).any():
            first = int(is_basket.argmax())
            self._set_shape(batch.times is not None and bool(batch.times[first] != NO_TIME))
        return self.shape is not None

    def _undated_among(self, batch: Batch) -> int:
        """Note the records before a feed's first date, if they are few, and say how many."""
        if self._undated is None:
            return 0
        first = batch.slice(0, VOTES + 1)
        is_dated = first.times is not None and (first.times != NO_TIME) & (first.items.lengths > 0)
        count = int(np.argmax(is_dated)) if np.any(is_dated) else len(first)
        if len(self._undated) + count > VOTES:
            self._undated = None
            return 0
        self._undated = Batch.concat([self._undated, first.slice(0, count)])
        return count

    def _become_timed(self, undated: Batch) -> list[Event]:
        """Start again with a time window, which rejects the baskets that have counted so far."""
        self._set.clear()
        self.account, self._undated = Account(), None
        self._set_shape(has_times=True)
        events = gathered(self._pass_on(undated))
        return [e for e in events if isinstance(e, BasketRejected) and e.reason == "no_time"]

    def _without_baskets(self, batch: Batch) -> list[Event]:
        """Account for records that came before the kind of window was known."""
        return gathered(step.events for step in self.empty_scope(self.account).take(batch))

    def _in_order(self) -> list[Scope]:
        return self._set.in_order() if self.shape else []

    def _count(self, batch: Batch) -> Iterator[Step]:
        taken = 0
        for events, stop in self.hold(batch):
            yield Step(events + self.hold_in_scopes(batch.slice(taken, stop)), stop)
            taken = stop

    def _pass_on(self, run: Batch) -> Iterator[list[Event]]:
        """Take a run from the clock, and yield the events of each slide that it closes."""
        events = gathered(self._catch_up()) if self._set.open_block is None else []
        if len(run):
            for step in self._set.take(run, ALL):
                events += step.events
            events += self.hold_in_scopes(run)
        for slide in self._catch_up():
            yield events + slide
            events = []
        if events:
            yield events

    def _catch_up(self) -> Iterator[list[Event]]:
        time_ms = self.time_ms
        return iter(()) if time_ms is None else self._set.open(self._set.calendar.block(time_ms))


def _are_baskets_or_voids(batch: Batch) -> Flags:
    return np.asarray((batch.items.lengths > 0) | (batch.marks == Mark.VOIDED))


def gathered(lists: Iterable[list[Event]]) -> list[Event]:
    return reduce(iconcat, lists, [])
