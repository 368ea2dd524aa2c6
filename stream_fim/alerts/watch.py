"""One scope's alerts, from the slide that raises each to the one that settles it.

::

    frequent itemsets - Screen -+
                                +- confirmed - without_echoes - discoveries - shifted
    recent stretch ---- Risers -+

    open alerts - ended - settled
"""

from collections.abc import Mapping, Sequence
from itertools import compress

import numpy as np

from stream_fim.alerts.causes import Causes
from stream_fim.alerts.history import History
from stream_fim.alerts.ledger import Episode, Ledger
from stream_fim.alerts.reports import Reporter, Shifted
from stream_fim.alerts.rhythm import strata_of
from stream_fim.alerts.risers import NO_RISERS, Risers
from stream_fim.alerts.screen import Screen, discoveries
from stream_fim.alerts.series import BlockCounts
from stream_fim.alerts.shifts import confirmed, ended
from stream_fim.baskets.catalogue import Catalogue
from stream_fim.checkpointing.journal import Journal, Stored
from stream_fim.events.labels import sorted_names
from stream_fim.events.stamp import Stamp
from stream_fim.events.types import Event, Items
from stream_fim.mining.engine import Engine
from stream_fim.native.arrays import Ragged
from stream_fim.rules.budget import Model
from stream_fim.settings.stream import Shape, StreamSettings
from stream_fim.windows.calendar import Calendar

_MOST_LOOKS = 24
"""Looks more frequent than this in one stretch overlap so much that they add little risk."""
_LOOKS = {True: 48, False: 4}
"""About how many looks a stretch gets if it has more blocks, by whether the window is timed.
A count window has no clock to keep up with, and fewer looks each have a lower bar."""
_RISERS_SHARE = 0.05
"""Their part of the error rate. The frequent itemsets have the rest."""


class Watch:
    def __init__(
        self,
        settings: StreamSettings,
        shape: Shape,
        calendar: Calendar,
        engine: Engine,
        catalogue: Catalogue,
        journal: Journal,
    ) -> None:
        self._settings = settings
        self._shape = shape
        self._calendar = calendar
        self._engine = engine
        self._catalogue = catalogue
        self._every = max(shape.recent // _LOOKS[shape.timed], 1)
        self._looks: tuple[int | None, int | None] = None, None
        """Which run of `_every` blocks the last slide but one ended in, and the last."""
        self._rate = settings.alert_fdr / min(shape.recent / self._every, _MOST_LOOKS)
        self._ledger = Ledger(journal)
        self._counts = BlockCounts(engine, catalogue, most_idle=shape.recent)
        self._risers = Risers(engine, settings.max_length, settings.max_patterns)
        self._reporter = Reporter(shape, calendar, catalogue.descriptions)

    def first_recent(self, newest: int | None) -> int | None:
        """For `Engine.slide`, which need not count the recent stretch if there are no alerts."""
        if newest is None or "alerts" not in self._settings.emit:
            return None
        return newest - self._shape.recent + 1

    def follow(
        self, entering: Mapping[int, Ragged], expiring: Sequence[int], newest: int | None
    ) -> None:
        """Must be given every change that the engine is."""
        if (first_recent := self.first_recent(newest)) is not None:
            self._counts.slide(entering, expiring)
            self._risers.slide(entering, expiring, first_recent)
            self._looks = self._looks[1], (first_recent + self._shape.recent) // self._every

    def open_alerts(self) -> list[Shifted]:
        """The shifted events that have not settled, oldest first."""
        return [alert.event for alert in self._ledger.open.values()]

    def restore(self, stored: Stored) -> None:
        self._ledger.restore(stored)

    def slide(self, newest: int, model: Model, stamp: Stamp) -> list[Event]:
        """The alerts that end, and then those that begin, now that block `newest` has closed."""
        table, due = self._engine.table, self._looks[0] != self._looks[1]
        if "alerts" not in self._settings.emit or (table.baskets and not due):
            return []
        self._ledger.forget(newest - self._shape.blocks + 1)
        screen = None
        if 0 < 2 * int(table.recent[0]) <= table.baskets:
            products = self._catalogue.products if self._settings.prefixes else None
            screen = Screen(
                table, model.itemsets, products, (1 + self._settings.min_shift), self._rate
            )
        history = self._history(newest) if self._ledger.open else None
        events = self._settle(history, stamp) if history else []
        if screen is not None:
            events += self._raise(newest, history, screen, model.threshold, stamp)
        return events

    def _history(self, newest: int) -> History:
        self._counts.rows([])
        strata = strata_of(
            self._counts.blocks, self._shape, self._calendar, self._settings.timezone
        )
        return History(self._counts, strata, range(newest - self._shape.recent + 1, newest + 1))

    def _settle(self, history: History, stamp: Stamp) -> list[Event]:
        # A shift that fills half the window, besides the recent stretch, has become the baseline.
        oldest = history.newest + 1 - self._shape.recent - self._shape.blocks // 2
        alerts, least = list(self._ledger.open.values()), (1 + self._settings.min_shift)
        events: list[Event] = []
        for alert, outcome in ended(history, self._ledger, alerts, least, oldest):
            events.append(self._reporter.settled(alert.event, alert.began, outcome, history, stamp))
            odd = alert.began, history.newest
            if outcome == "new_normal":
                odd = alert.began - self._shape.blocks, alert.began - 1
            self._ledger.settled(alert.event.id, Episode(alert.pattern.items, *odd))
        return events

    def _raise(
        self, newest: int, history: History | None, screen: Screen, threshold: int, stamp: Stamp
    ) -> list[Event]:
        table = self._engine.table
        causes = Causes(self._ledger.open.values(), table, threshold, self._catalogue)
        screen.first_suspects(passed_over=causes.products)
        risers = self._risers.find(threshold) if self._shape.timed else NO_RISERS
        if not len(screen.rows) and not risers.size:
            return []
        history = history or self._history(newest)
        bars = screen.bars(history.has_precedent)
        screen.narrow(bars)
        shares = (screen.shares * (1 - _RISERS_SHARE)).tolist()
        shares += [_RISERS_SHARE / self._risers.possible] * risers.size if risers.size else []
        itemsets = Ragged.concat([table.itemsets.take(screen.rows), risers])
        suspects = {
            items: share
            for items, share in zip(self._named(itemsets), shares, strict=True)
            if items and not causes.cover(items)
        }
        shifts = confirmed(history, self._ledger, suspects, bars, self._rate)
        shifts = causes.without_echoes(shifts, history)
        # Again, so that rhythm and echoes do not lower the bar by counting as discoveries.
        real = discoveries(np.array([shift.p_value / shift.share for shift in shifts]), self._rate)
        events: list[Event] = []
        for shift in compress(shifts, real):
            began = history.onset(shift.series, shift.pool, shift.sign)
            events.append(event := self._reporter.shifted(shift, began, history, stamp))
            self._ledger.raised(event, began)
        return events

    def _named(self, itemsets: Ragged) -> list[Items]:
        """Sorted, or empty where an item is a category or an attribute."""
        products = itemsets.where(self._catalogue.products[itemsets.values])
        wanted = products.lengths == itemsets.lengths
        named = zip(sorted_names(itemsets, self._catalogue), wanted.tolist(), strict=True)
        return [items if are_products else () for items, are_products in named]
