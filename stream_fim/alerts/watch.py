"""One scope's alerts, from the slide that raises each to the one that settles it.

::

    baskets - Tallies - Search - causes - shifted
                 |
               Series - open alerts - review - updated, settled

What a look finds follows from the window's baskets and from what is stored here, and so depends
on neither batching nor restarts.
"""

from collections.abc import Mapping, Sequence

import msgspec
import numpy as np

from stream_fim.alerts.categories import is_covered, products_behind
from stream_fim.alerts.causes import Causes, Wave
from stream_fim.alerts.confirm import Shift
from stream_fim.alerts.ladder import ladder_of
from stream_fim.alerts.ledger import Alert, Ledger
from stream_fim.alerts.reports import Reporter
from stream_fim.alerts.review import due_alerts, reviewed
from stream_fim.alerts.rhythm import ticks_from
from stream_fim.alerts.search import Search
from stream_fim.alerts.series import Series
from stream_fim.alerts.subjects import Subjects
from stream_fim.alerts.view import View
from stream_fim.baskets.catalogue import Catalogue
from stream_fim.baskets.scopes import ALL
from stream_fim.checkpointing.journal import Journal, Stored
from stream_fim.events.stamp import Stamp
from stream_fim.events.types import Event, Items
from stream_fim.mining.log import BasketLog
from stream_fim.native.arrays import Ragged
from stream_fim.settings.stream import Shape, StreamSettings
from stream_fim.windows.calendar import Calendar

_BASKETS_A_LOOK = 24
"""Fewer new baskets can hardly change a verdict, so a quiet scope is seldom looked at."""
_FEWEST_BASKETS = 64
_STORES_SHARE = 0.1
"""The part of the error rate that all the scopes but `all` divide among them."""


class _State(msgspec.Struct, array_like=True):
    look: int = -1
    """The newest block at the last look."""
    search: int = -1
    """The same for the last look that had enough new baskets to search for shifts."""
    unseen: int = 0
    """The baskets that have entered since the last search."""
    wave: Wave | None = None


class Watch:
    def __init__(
        self,
        scope: str,
        settings: StreamSettings,
        shape: Shape,
        calendar: Calendar,
        catalogue: Catalogue,
        log: BasketLog,
        journal: Journal,
    ) -> None:
        self._settings = settings
        self._shape = shape
        self._calendar = calendar
        self._journal = journal
        self._ladder = ladder_of(shape, settings.recent is not None)
        self._is_on = "alerts" in settings.emit and len(self._ladder.lengths) > 0
        self._fold = catalogue.fold
        self._state = _State()
        self._entered = 0
        self._ledger = Ledger(journal, catalogue.fold)
        self._subjects = Subjects(catalogue)
        self._log = log
        self._series: Series | None = None
        # A scope cannot know how many others there are, only how many there may be.
        share = 1 - _STORES_SHARE if scope == ALL else _STORES_SHARE / settings.max_scopes
        rate = share * settings.alert_fdr
        self._least = 1.0 + settings.min_shift
        self._search = Search(self._ledger, journal, rate, self._least)

    def follow(self, entering: Mapping[int, Ragged], expiring: Sequence[int]) -> None:
        """Must be given every change of the window."""
        self._entered = 0
        for block, baskets in entering.items():
            # A block that also expires has been corrected, and is no new trade.
            self._entered += 0 if block in expiring else len(baskets.offsets) - 1
        if self._series:
            self._series.note(entering, expiring)

    def is_checking(self, baskets: int) -> bool:
        """Whether a window of so many baskets is searched for shifts."""
        return self._is_on and baskets >= _FEWEST_BASKETS

    def open_alerts(self) -> list[Event]:
        """The latest event of each alert that has not settled, oldest alert first."""
        return [alert.latest or alert.event for alert in self._ledger.open]

    def snapshot(self) -> list[Event]:
        """The shifted events that have not settled, oldest first, each with its last update."""
        pairs = ((alert.event, alert.latest) for alert in self._ledger.open)
        return [event for pair in pairs for event in pair if event]

    def restore(self, stored: Stored) -> None:
        self._ledger.restore(stored)
        self._search.restore(stored, self._subjects.first)
        if "watch" in stored:
            self._state = stored.take("watch", _State)

    def slide(self, newest: int, baskets: int, stamp: Stamp) -> list[Event]:
        """Updates and ends, and then new alerts, now that block `newest` has closed."""
        if not self._is_on:
            return []
        state, ladder, ledger = self._state, self._ladder, self._ledger
        if self._entered:
            state.unseen += self._entered
            self._journal.defer("watch", self._save)
        is_searched = state.unseen >= _BASKETS_A_LOOK and baskets >= _FEWEST_BASKETS
        if not (is_searched or ledger.open or ledger.past):
            return []
        is_searched = is_searched and _has_turned(ladder.every * ladder.tick, state.search, newest)
        is_new_day = not baskets or _has_turned(ladder.day * ladder.tick, state.look, newest)
        events: list[Event] = []
        if is_searched or (is_new_day and ledger.open):
            view = self._view(newest // ladder.tick)
            ledger.locate(view)
            if ledger.open and len(due := due_alerts(ledger.table, state.look, newest, is_new_day)):
                events += reviewed(view, ledger, stamp, self._least, due, is_new_day)
            if is_searched:
                events += self._raise(view, stamp, newest)
            ledger.close_look()
            state.look = newest
            self._journal.defer("watch", self._save)
        if is_new_day:
            ledger.forget(newest - self._shape.blocks + 1)
        return events

    def _save(self) -> None:
        self._journal.put("watch", self._state)

    def _view(self, tick: int) -> View:
        self._series = series = self._series or Series(self._log, self._subjects, self._ladder)
        series.catch_up(tick)
        clock = self._shape, self._calendar, self._settings.timezone
        strata, times = ticks_from(series.first, self._ladder, *clock)
        return View(self._ladder, self._subjects, series, strata, times)

    def _raise(self, view: View, stamp: Stamp, newest: int) -> list[Event]:
        state, ledger, ladder, search = self._state, self._ledger, self._ladder, self._search
        is_long = _has_turned(ladder.period * ladder.tick, state.search, newest)
        is_due = _has_turned(ladder.census * ladder.tick, state.search, newest)
        state.unseen, state.search = 0, newest
        if is_due or search.is_stale(self._log.baskets):
            search.take_census(view)
        shifts, figures = search.shifts(view, is_long)
        if not shifts:
            return []
        reporter = Reporter(view, stamp, figures, np.array([shift.pattern for shift in shifts]))
        causes, end = Causes(view, ledger, state.wave, shifts), view.block_of(ladder.ticks)
        events: list[Event] = []
        for shift in sorted(shifts, key=self._order):
            categories = () if shift.other else self._subjects.categories(shift.items)
            if self._is_muted(shift.items) or is_covered(shift, categories, ledger):
                continue
            is_category = shift.code < self._subjects.first
            products = products_behind(view, shift, ledger) if is_category else ()
            if (is_category and not products) or causes.is_echo(shift):
                continue
            events.append(event := reporter.shifted(shift, products))
            event.incident = causes.incident(shift, categories + products, event.id)
            began = view.block_of(shift.began)
            ledger.raised(Alert(event, began, end - began, shift.interval), shift.pattern)
        state.wave = causes.wave
        return events

    def _order(self, shift: Shift) -> tuple[int, float, Items]:
        """Wide categories, narrow ones, products and pairs: each may speak for what follows."""
        return self._subjects.rank(shift.code, shift.other), -abs(shift.score), shift.items

    def _is_muted(self, items: Items) -> bool:
        """Whether `mute` names one of the items, a category of one, or a rule of just them."""
        if not self._settings.mute:
            return False
        own = set(map(self._fold, items))
        named = own.union(map(self._fold, self._subjects.categories(items)))
        for antecedent, consequent, _ in self._settings.mute:
            muted = set(map(self._fold, antecedent + consequent))
            if muted == own if consequent else muted <= named:
                return True
        return False


def _has_turned(span: int, last: int, newest: int) -> bool:
    """Whether a span of that many blocks has come to its end since block `last`."""
    return (newest + 1) // span != (last + 1) // span
