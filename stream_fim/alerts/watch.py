"""One scope's alerts, from the slide that raises each to the one that settles it."""

import math

import msgspec
import numpy as np

from stream_fim.alerts.causes import Cause, covered, without_echoes
from stream_fim.alerts.evidence import ratio_of, score
from stream_fim.alerts.history import History
from stream_fim.alerts.patterns import splits
from stream_fim.alerts.reports import Reporter, Shifted, pattern_of, period_of
from stream_fim.alerts.rhythm import strata_of
from stream_fim.alerts.screen import Screened, discoveries, screen
from stream_fim.alerts.series import BlockCounts
from stream_fim.alerts.shifts import Episode, confirmed, normal_blocks
from stream_fim.arrays import Ragged
from stream_fim.baskets.catalogue import Catalogue
from stream_fim.events.stamp import Stamp
from stream_fim.events.types import Event, Items
from stream_fim.journal import Journal, Stored
from stream_fim.mining.engine import Engine
from stream_fim.rules.budget import Model
from stream_fim.settings.stream import Shape, StreamSettings
from stream_fim.windows.calendar import Calendar

_MOST_LOOKS = 24
"""Looks more frequent than this in one stretch overlap so much that they add next to no risk."""
_STILL_SHIFTED_SCORE = 1.5
_TURNED_BACK_SCORE = 2.5


class _Open(msgspec.Struct, array_like=True):
    event: Shifted
    began: int

    @property
    def cause(self) -> Cause:
        return Cause(pattern_of(self.event), 1 if self.event.direction == "up" else -1)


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
        self._journal = journal
        self._rate = settings.false_discoveries / min(shape.recent, _MOST_LOOKS)
        self._counts = BlockCounts(engine, catalogue)
        self._reporter = Reporter(shape, calendar, catalogue.descriptions)
        # Both by the id of the shifted event.
        self._open: dict[str, _Open] = {}
        self._episodes: dict[str, Episode] = {}

    def first_recent(self, newest: int | None) -> int | None:
        """For `Engine.slide`, which need not count the recent stretch if there are no alerts."""
        if newest is None or "alerts" not in self._settings.outputs:
            return None
        return newest - self._shape.recent + 1

    def open_alerts(self) -> list[Shifted]:
        """The shifted events that have not settled, oldest first."""
        return sorted((alert.event for alert in self._open.values()), key=_order)

    def slide(self, newest: int, model: Model, stamp: Stamp) -> list[Event]:
        """The alerts that end, and then those that begin, now that this block has closed."""
        first_recent = self.first_recent(newest)
        if first_recent is None:
            return []
        self._counts.slide()
        self._forget(newest - self._shape.blocks)
        table, screened = self._engine.table, None
        if 0 < 2 * int(table.recent[0]) <= table.baskets:
            products, least = self._catalogue.products, self._settings.least_ratio
            screened = screen(table, model.itemsets, products, self._rate, least)
        if screened is None and not self._open:
            return []
        suspects = self._named(screened) if screened else {}
        patterns = [alert.cause.pattern for alert in self._open.values()]
        patterns += [pattern for items in suspects for pattern in splits(items)]
        self._counts.of([(), *(part for pattern in patterns for part in pattern.counted)])
        blocks = self._counts.blocks
        strata = strata_of(blocks, self._shape, self._calendar, self._settings.zone)
        history = History(self._counts.of, blocks, strata, range(first_recent, newest + 1))
        events = self._settle(history, stamp)
        if screened and suspects:
            events += self._raise(history, suspects, screened, model.threshold, stamp)
        return events

    def restore(self, stored: Stored) -> None:
        for key in [key for key in stored if key.startswith(("alert/", "episode/"))]:
            kind, name = key.split("/", 1)
            if kind == "alert":
                self._open[name] = stored.take(key, _Open)
            else:
                self._episodes[name] = stored.take(key, Episode)

    def _named(self, screened: Screened) -> dict[Items, float]:
        """The suspects that no open alert speaks for, and their shares of the error rate."""
        names, causes = self._catalogue.names, [alert.cause for alert in self._open.values()]
        itemsets = self._engine.table.itemsets.take(screened.rows).tolist()
        named = (tuple(sorted(names[items])) for items in itemsets)
        shares = zip(named, screened.shares.tolist(), strict=True)
        return {items: share for items, share in shares if not covered(items, causes)}

    def _raise(
        self,
        history: History,
        suspects: dict[Items, float],
        screened: Screened,
        threshold: int,
        stamp: Stamp,
    ) -> list[Event]:
        def sell_together(*names: str) -> bool:
            numbers = [self._catalogue.find(name) for name in set(names)]
            known = [number for number in numbers if number is not None]
            (row,) = self._engine.table.find(Ragged.of([known]))
            return known == numbers and row >= 0 and self._engine.table.counts[row] >= threshold

        episodes, least = self._episodes.values(), self._settings.least_ratio
        loosest = self._rate * len(suspects)
        shifts = confirmed(history, suspects, episodes, screened.common, least, loosest)
        known = [alert.cause for alert in self._open.values()]
        shifts = without_echoes(history, shifts, known, sell_together)
        # Again, so that rhythm and echoes do not lower the bar by counting as discoveries.
        found = discoveries(np.array([shift.p_value / shift.share for shift in shifts]), self._rate)
        events: list[Event] = []
        for shift in (shift for shift, real in zip(shifts, found, strict=True) if real):
            began = history.onset(shift.series, shift.pool, shift.sign)
            event = self._reporter.shifted(shift, began, history, stamp)
            self._open[event.id] = _Open(event, began)
            self._note(f"alert/{event.id}", self._open[event.id])
            events.append(event)
        return events

    def _settle(self, history: History, stamp: Stamp) -> list[Event]:
        events: list[Event] = []
        for event in self.open_alerts():
            alert = self._open[event.id]
            if outcome := self._outcome(alert, history):
                events.append(self._reporter.settled(event, alert.began, outcome, history, stamp))
                odd = alert.began, history.newest
                if outcome == "new_normal":
                    odd = alert.began - self._shape.blocks, alert.began - 1
                self._episodes[event.id] = Episode(alert.cause.pattern.items, *odd)
                del self._open[event.id]
                self._note(f"alert/{event.id}", None)
                self._note(f"episode/{event.id}", self._episodes[event.id])
        return events

    def _outcome(self, alert: _Open, history: History) -> str | None:
        pattern, sign = alert.cause
        (series,) = history.series([pattern])
        pool = normal_blocks(history, pattern.items, self._episodes.values())
        now, normal = history.compared(series, pool & (history.blocks < alert.began))
        if not normal[3]:
            normal = period_of(alert.event.before)
        ratio, margin = ratio_of(now, normal), math.sqrt(self._settings.least_ratio)
        near = ratio < margin if sign > 0 else ratio * margin > 1
        looks_normal = near or sign * score(now, normal, 1.0) < _STILL_SHIFTED_SCORE
        turned_back = -sign * score(now, period_of(alert.event.now), 1.0) >= _TURNED_BACK_SCORE
        if looks_normal and turned_back:
            return "reverted"
        if 2 * (history.newest + 1 - alert.began) >= self._shape.blocks + 2 * self._shape.recent:
            return "reverted" if near else "new_normal"
        return None

    def _forget(self, expired: int) -> None:
        for name in [name for name, episode in self._episodes.items() if episode.last <= expired]:
            del self._episodes[name]
            self._note(f"episode/{name}", None)

    def _note(self, key: str, value: _Open | Episode | None) -> None:
        if self._journal.kept and value is None:
            self._journal.delete(key)
        elif self._journal.kept:
            self._journal.create(key, value)


def _order(event: Shifted) -> tuple[int, int]:
    return event.seq, int(event.id.rpartition(":")[2])
