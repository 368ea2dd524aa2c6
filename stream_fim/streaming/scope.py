"""One scope's way from baskets to events: its window, its engine and what it has published."""

from collections.abc import Iterator
from typing import NamedTuple

import msgspec
from msgspec import UNSET

from stream_fim.alerts.watch import Watch
from stream_fim.baskets.account import Account
from stream_fim.baskets.batch import Batch
from stream_fim.baskets.catalogue import Catalogue
from stream_fim.baskets.scopes import ALL
from stream_fim.checkpointing.journal import Journal, Stored
from stream_fim.events.patterns import bars_of
from stream_fim.events.publisher import Publisher
from stream_fim.events.rejections import rejected_events
from stream_fim.events.stamp import Stamp
from stream_fim.events.types import Event, ItemsetLeft, RuleLeft, WindowClosed, iso_time
from stream_fim.mining.engine import Engine
from stream_fim.native.arrays import Ints
from stream_fim.recommend.related import Related
from stream_fim.rules.findings.bars import LONGER_FACTOR
from stream_fim.rules.selection import Shown
from stream_fim.sequences.tracker import Sequences
from stream_fim.settings.stream import Shape, StreamSettings
from stream_fim.streaming.findings import WindowFindings
from stream_fim.streaming.patterns import WindowPatterns
from stream_fim.windows.calendar import Calendar
from stream_fim.windows.learning import BinLearner
from stream_fim.windows.window import Window, WindowChange

_SELECTIONS = {"all": (WindowPatterns, 1), "findings": (WindowFindings, LONGER_FACTOR)}


class Step(NamedTuple):
    events: list[Event]
    taken: int
    """How many of the batch's records have been dealt with so far."""


class ScopeState(msgspec.Struct):
    seq: int = 0
    """The number of the last slide."""
    raised: int = 0
    """That slide's threshold if `max_patterns` raised it, or else 0."""
    records: int = 0
    settings: str = ""
    """The signature of the settings that the slide was mined with."""
    measures: tuple[str, ...] = ()
    """The measures that its published rules carry."""
    is_exact: bool = True
    """Under findings: whether the last slide sent the figures of all that is published."""


class Scope:
    def __init__(
        self,
        name: str,
        settings: StreamSettings,
        shape: Shape,
        calendar: Calendar,
        account: Account,
        journal: Journal,
    ) -> None:
        self.name = name
        self.state = ScopeState()
        self.catalogue = Catalogue(settings)
        self.window = Window(shape, calendar, self.catalogue, account, journal)
        kind, factor = _SELECTIONS[settings.select]
        self.engine = Engine(settings.max_length, self.catalogue.dimensions, factor)
        self.patterns = kind(name, settings, self.engine, self.catalogue, journal)
        self._settings = settings
        self._shape = shape
        self._calendar = calendar
        self._journal = journal
        self._learner = BinLearner(self.catalogue)
        self._publisher = Publisher(self.patterns.source, self.catalogue, settings, journal)
        log = self.engine.log
        self.alerts = Watch(name, settings, shape, calendar, self.catalogue, log, journal)
        self.sequences = Sequences(settings, shape, self.catalogue, journal)
        emitted, log = "related" in settings.emit, self.engine.log
        self.related = Related(name, self.catalogue, log, journal, settings.tolerance, emitted)

    def take(self, batch: Batch) -> Iterator[Step]:
        """Put records in their blocks. A count window slides whenever one is full."""
        taken, reach = 0, 0
        while taken < len(batch):
            # Look further ahead each time that too few of the records were baskets.
            reach = len(batch) if self._shape.timed else max(self.window.room, 2 * reach)
            records = batch.slice(taken, taken + reach)
            accepted = self.window.take(records)
            self.sequences.take(records, accepted)
            events: list[Event] = []
            if accepted.rejections and self.name == ALL:
                when = self.state.seq, self._edge(), self.state.records
                events = rejected_events(records, accepted.rejections, ALL, *when)
            taken += accepted.taken
            self.state.records += accepted.taken
            if not self._shape.timed and self.window.room == 0:
                events, reach = events + self.flush(), 0
            else:
                self._journal.defer("scope", self._save)
            if events or reach == 0 or taken == len(batch):
                yield Step(events, taken)

    def enter(self, open_block: int) -> None:
        """Stream time is in this block, and no slide before it is due."""
        if self.window.open is None or self.window.open < open_block:
            self.window.open = open_block

    def advance(self, open_block: int) -> Iterator[list[Event]]:
        """Close the blocks before this one. Only those that change the window make a slide."""
        window = self.window
        while (due := window.next_change()) is not None:
            block = due if window.open is None else max(due, window.open)
            if block >= open_block:
                break
            yield self._slide(block)
        self.enter(open_block)

    def flush(self, block: int | None = None, last: bool = False) -> list[Event]:
        """Close that block, or else the open one, ahead of its time."""
        due, block = self.window.next_change(), self.window.open if block is None else block
        if block is None or due is None or due > block:
            return []
        if not self._shape.timed and self.window.room == self._shape.slide.size:
            return []
        return self._slide(block, last)

    def finish(self, block: int | None) -> list[Event]:
        """Close the last block, or slide once more if anything published is out of date."""
        self._learner.hurried = True
        events = self.flush(block, last=True)
        behind = self.sequences.is_stale or self._learner.has_numbers or not self.state.is_exact
        if (behind or self.window.is_behind) and self.window.closed is not None:
            events += self._slide(self.window.closed, last=True)
        self._learner.hurried = False
        return events

    def snapshot(self) -> list[Event]:
        """Events that bring a new consumer up to the last slide. Their ids end in ":snapshot"."""
        stamp = self._stamp()
        events = self._publisher.snapshot(*self._emitted(), stamp)
        events += self.related.snapshot(stamp)
        events += [*self.sequences.snapshot(stamp), self.summary(stamp)]
        for event in events:
            event.id += ":snapshot"
        return [*events[:-1], *self.alerts.snapshot(), events[-1]]

    def summary(self, stamp: Stamp | None = None) -> WindowClosed:
        """The figures of the last slide."""
        stamp, settings, patterns = stamp or self._stamp(), self._settings, self.patterns
        baskets, ranges = self.engine.table.baskets, self.catalogue.dimensions.ranges
        closed = stamp.one(
            WindowClosed,
            self._edge(-self._shape.blocks),
            stamp.time,
            baskets,
            patterns.threshold,
            self.state.raised > 0,
            settings.max_length,
            len(patterns.shown_itemsets),
            patterns.emitted_rules.size,
            stamp.sent.copy(),
        )
        closed.sequences, closed.prefixes = self.sequences.summary, settings.prefixes or UNSET
        if ranges:
            closed.bins = {name: each.edges for name, each in ranges.items()}
        closed.filled = round(self.window.filled(baskets), 3)
        closed.tolerance, closed.checked = (
            float(settings.tolerance),
            self.alerts.is_checking(baskets),
        )
        if self._shape.timed:
            closed.timezone, closed.slide_ms = self._settings.timezone.key, self._shape.slide.size
        if isinstance(self.patterns, WindowFindings):
            closed.select, closed.bars = "findings", bars_of(self.patterns.shortlist)
            closed.min_count = closed.bars.leave.pair_count
            closed.tolerance = 0.0 if self.state.is_exact else closed.tolerance
        return closed

    def restore(self, stored: Stored) -> None:
        self.state = stored.take("scope", ScopeState)
        if self.state.settings != self._settings.signature:
            self.state.raised = 0
        self.patterns.restore(stored)
        self.window.restore(stored)
        self.related.restore(stored, has_slid=self.window.closed is not None)
        parts = stored.copy()
        for blocks in self.window.stored_blocks(stored):
            self._follow(WindowChange(blocks, []))
        with self.window.recall_receipts(parts):
            self.state.raised = self.patterns.update(self.state.raised)
        self._publisher.restore(stored, self.state.measures)
        self.alerts.restore(stored)
        self.sequences.restore(stored)

    def apply_settings(self) -> list[Event]:
        """Publish the last window again if it was mined with other settings. Only changes go."""
        is_same = self.state.settings == self._settings.signature and not self.related.is_behind
        if self.window.closed is None or is_same:
            return []
        return self._slide(self.window.closed)

    def _slide(self, block: int, last: bool = False) -> list[Event]:
        state, emit = self.state, self._settings.emit
        self._follow(self.window.close(block))
        state.raised = self.patterns.update(state.raised)
        has_new_settings = state.settings != self._settings.signature
        state.seq, state.settings = state.seq + 1, self._settings.signature
        state.measures, stamp = self._settings.measures, self._stamp()
        (itemsets, rules), is_finding = self._emitted(), self._settings.select == "findings"
        events = self._publisher.publish(itemsets, rules, stamp, exactly=last and is_finding)
        state.is_exact = last or not is_finding or _covers(events, len(itemsets) + rules.size)
        events += self.alerts.slide(block, self.engine.table.baskets, stamp)
        events += self.sequences.slide(block, stamp, last)
        events += self.related.slide(stamp, last, has_new_settings or self.window.sweeps(state.seq))
        if "windows" in emit:
            events.append(self.summary(stamp))
        if self.window.sweep(state.seq):
            self._publisher.labels.forget_absent()
        self._journal.defer("scope", self._save)
        return events

    def _follow(self, change: WindowChange) -> None:
        change = self._learner.amended(change)
        entering = {block: self.catalogue.mined(b) for block, b in change.entering.items()}
        self.alerts.follow(entering, change.expiring)
        counted = self.patterns.follow(entering, change.expiring)
        self.related.follow(entering, change.expiring)
        self.engine.slide(entering, change.expiring, counted)

    def _emitted(self) -> tuple[Ints, Shown]:
        shown = None if "itemsets" in self._settings.emit else 0
        return self.patterns.shown_itemsets[:shown], self.patterns.emitted_rules

    def _stamp(self) -> Stamp:
        return Stamp(self.name, self.state.seq, self._edge())

    def _edge(self, blocks: int = 0) -> str | None:
        """Where the window of the last slide ends, or the time so many blocks from there."""
        if self.window.closed is None or not self._shape.timed:
            return None
        return iso_time(self._calendar.start(self.window.closed + 1 + blocks))

    def _save(self) -> None:
        self.window.save()
        self._journal.put("scope", self.state)


def _covers(events: list[Event], patterns: int) -> bool:
    """Whether the events give the figures of all the patterns that are published."""
    staying = (not isinstance(event, ItemsetLeft | RuleLeft) for event in events)
    return len(events) >= patterns and sum(staying) == patterns
