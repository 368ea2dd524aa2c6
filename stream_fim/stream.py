"""One stream of records, cut into scopes that share its time and its checkpoints."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import reduce
from operator import iconcat
from typing import Any, Self

from stream_fim.baskets.account import Account
from stream_fim.baskets.batch import NO_TIME, Batch, Fault
from stream_fim.baskets.scopes import ALL, split_by_scope
from stream_fim.events.rejections import rejected_events
from stream_fim.events.types import Event
from stream_fim.journal import Changes, Journal
from stream_fim.scope import Scope, Step
from stream_fim.sequences.customers import pseudonymous
from stream_fim.settings.stream import Shape, StreamSettings
from stream_fim.settings.values import check_keywords
from stream_fim.state import (
    FORMAT,
    SETTINGS_KEY,
    STATE_KEY,
    MinerState,
    fixed_settings,
    load_state,
    scope_prefix,
)
from stream_fim.windows.calendar import Calendar
from stream_fim.windows.clock import LIVE_SKEW_MS, Clock


class Stream:
    """The part of `Miner` for doors that store state, or that merge several sources."""

    def __init__(self, settings: StreamSettings | None = None, /, **keywords: Any) -> None:
        check_keywords(keywords, StreamSettings)
        self.settings = replace(settings, **keywords) if settings else StreamSettings(**keywords)
        self.shape: Shape | None = None
        """None until the first basket, if the settings leave the kind of window to the feed."""
        self.scopes: dict[str, Scope] = {}
        self.account = Account()
        """What became of every record given to this object."""
        self._journal = Journal(kept=False)
        self._settings_saved = False
        self._clock: Clock | None = None
        self._open_block: int | None = None
        if self.settings.timed is not None:
            self._set_shape(self.settings.timed)

    def steps(
        self, batch: Batch, now_ms: int | None = None, skew_ms: int = LIVE_SKEW_MS
    ) -> Iterator[Step]:
        """Take records a slide at a time. A checkpoint at any step covers `step.taken` records."""
        taken = 0
        if not self._shaped_by(batch):
            yield Step(self._without_baskets(batch), len(batch))
        elif self._clock is None:
            for events, stop in self._scope(ALL).take(batch):
                if self.settings.scope:
                    events += self._hold_in_own_scopes(batch.slice(taken, stop))
                taken = stop
                yield Step(events, taken)
        else:
            while taken < len(batch):
                opened = self._open_block
                until_ms = NO_TIME if opened is None else self._calendar.start(opened + 1)
                admitted, taken = self._clock.admit(batch, now_ms, skew_ms, until_ms, taken)
                events = self._hold_everywhere(admitted)
                for slide in self._catch_up():
                    yield Step(events + slide, taken)
                    events = []
                if events or taken == len(batch):
                    yield Step(events, taken)

    def flush(self) -> list[Event]:
        """The input has ended: close the last block, however short."""
        events: list[Event] = []
        if self._clock is not None:
            events += self._hold_everywhere(self._clock.flush())
            events += gathered(self._catch_up())
        return events + gathered(scope.finish(self._open_block) for scope in self._in_order())

    def hold(self, batch: Batch, scope: str = ALL) -> Iterator[Step]:
        """Give records to one scope and leave time where it is, for a caller that keeps it.

        Baskets ahead of stream time wait in their blocks. A count window slides as usual.
        """
        limit = self.settings.max_scopes
        if not self._shaped_by(batch):
            yield Step(self._without_baskets(batch), len(batch))
        elif (
            scope in self.scopes or scope == ALL or len(self.scopes) - (ALL in self.scopes) < limit
        ):
            yield from self._scope(scope).take(batch)
        else:
            fault = Fault("too_many_scopes", f"max_scopes is {limit:,}; it counts in {ALL} only")
            faults = dict.fromkeys(range(len(batch)), fault)
            yield Step(rejected_events(batch, faults, scope), len(batch))

    def advance(self, time_ms: int) -> Iterator[list[Event]]:
        """Move stream time on, and yield the events of each slide that this closes."""
        if self._clock is not None:
            self._clock.advance(time_ms)
        return self._catch_up()

    def snapshot(self) -> list[Event]:
        """The present as events, for a consumer that missed the past. It changes nothing."""
        return gathered(scope.snapshot() for scope in self._in_order() if scope.state.seq)

    @property
    def time_ms(self) -> int | None:
        """Stream time. None for a count window, and before the first basket."""
        return self._clock.time_ms if self._clock else None

    @classmethod
    def restore(cls, settings: StreamSettings, entries: Iterable[tuple[bytes, bytes]]) -> Self:
        """A miner that keeps checkpoints, resumed from the entries that they left, if any.

        Publish what `resume` yields before adding baskets.
        """
        miner = cls(settings)
        miner._journal = Journal(kept=True)
        state, scopes = load_state(entries, miner._journal.seal)
        if state is not None:
            state.check(settings)
            miner._set_shape(state.timed)
            if miner._clock is not None:
                miner._clock.time_ms = state.time_ms
                miner._clock.held = Batch.unpack(state.held) if state.held else None
            for name in filter(None, list(scopes)):
                miner._scope(name).restore(scopes.pop(name))
        return miner

    def resume(self) -> Iterator[list[Event]]:
        """Apply settings that have changed, and finish the slides that a restored miner was in."""
        for scope in self._in_order():
            if events := scope.apply_settings():
                yield events
        yield from self._catch_up()

    def checkpoint(self, own: Mapping[bytes, bytes | None] = {}) -> Changes:
        """The entries to write, all or none, to bring the stored state up to this moment.

        Keys start with ``m/``, and a value of None deletes its key. `own` adds a door's entries,
        such as its read position, which `restore` must then be given too.
        """
        if self.shape is not None:
            waiting = self._clock.held if self._clock else None
            held = pseudonymous(waiting, self.settings).pack() if waiting else None
            window, timed = self.shape.window
            state = MinerState(FORMAT, timed, window, self._fixed, self.time_ms, held)
            self._journal.put(STATE_KEY, state)
            if not self._settings_saved:
                self._journal.put(SETTINGS_KEY, self.settings.given)
                self._settings_saved = True
        return self._journal.drain(own)

    def _set_shape(self, has_times: bool) -> None:
        self.shape = self.settings.shape(has_times)
        self._calendar = Calendar(self.shape.slide.size, self.settings.zone)
        self._fixed = fixed_settings(self.settings, self.shape)
        self._clock = Clock(self.shape.window.size) if self.shape.timed else None

    def _shaped_by(self, batch: Batch) -> bool:
        """Whether the kind of window is known, by now from the first record that has items."""
        if self.shape is None and batch.offsets[-1] > 0:
            first = int(batch.offsets.searchsorted(0, side="right")) - 1
            self._set_shape(batch.times is not None and bool(batch.times[first] != NO_TIME))
        return self.shape is not None

    def _without_baskets(self, batch: Batch) -> list[Event]:
        """Account for records that came before the kind of window was known."""
        return gathered(step.events for step in self._passing_scope(self.account).take(batch))

    def _passing_scope(self, account: Account) -> Scope:
        shape = self.settings.shape(has_times=False)
        calendar = Calendar(shape.slide.size, self.settings.zone)
        return Scope(ALL, self.settings, shape, calendar, account, Journal(kept=False))

    def _scope(self, name: str) -> Scope:
        if name not in self.scopes:
            assert self.shape is not None
            account = self.account if name == ALL else Account()
            journal = self._journal.within(scope_prefix(name))
            scope = Scope(name, self.settings, self.shape, self._calendar, account, journal)
            if self._open_block is not None:
                scope.window.open = self._open_block
            self.scopes[name] = scope
        return self.scopes[name]

    def _in_order(self) -> list[Scope]:
        return [self.scopes[name] for name in sorted(self.scopes)]

    def _hold_everywhere(self, batch: Batch) -> list[Event]:
        if self._open_block is None and self.time_ms is not None and batch.times is not None:
            # Time starts with the first basket that counts, so one far behind it is late.
            times = batch.times if batch.faults is None else batch.times[~batch.faults.astype(bool)]
            for time_ms in times[times != NO_TIME][:1].tolist():
                gathered(self._open(self._calendar.block(time_ms)))
        events = gathered(step.events for step in self.hold(batch))
        return events + self._hold_in_own_scopes(batch)

    def _hold_in_own_scopes(self, batch: Batch) -> list[Event]:
        scopes = split_by_scope(batch, self.settings.scope) if self.settings.scope else {}
        return gathered(
            step.events for name, records in scopes.items() for step in self.hold(records, name)
        )

    def _catch_up(self) -> Iterator[list[Event]]:
        if self.time_ms is not None:
            yield from self._open(self._calendar.block(self.time_ms))

    def _open(self, block: int) -> Iterator[list[Event]]:
        if block != self._open_block:
            self._open_block = block
            for scope in self._in_order():
                yield from scope.advance(block)


def gathered(lists: Iterable[list[Event]]) -> list[Event]:
    return reduce(iconcat, lists, [])
