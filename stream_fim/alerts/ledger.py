"""What alerts remember from slide to slide, and across a restart.

Objects hold what is stored and sent. Arrays repeat what kernels need of them. There an item is
known by its key, which unlike its code stays the same when it leaves the window and returns.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from operator import xor
from typing import Any, NamedTuple

import msgspec
import numpy as np

from stream_fim.alerts.headlines import headline
from stream_fim.alerts.subjects import UNKNOWN, Codes, key_of
from stream_fim.alerts.view import NEVER, View, exclude
from stream_fim.checkpointing.journal import Journal, Stored
from stream_fim.events.types import ItemAlert, ItemCounts, Items, Shifted, Updated
from stream_fim.native.arrays import Flags, Ints, Records

_WHOLE = "key", "other_key", "began", "stretch", "interval", "sign"
_REAL = "count", "left", "right", "baskets", "told", "expected"
_ALERT = np.dtype([(name, np.int64) for name in _WHOLE] + [(name, np.float64) for name in _REAL])
"""The four counts are the baseline's. `told` is the count last sent, beside what was `expected`."""
_BYTES = np.dtype((np.void, _ALERT.itemsize))  # NumPy would copy records a field at a time.
_NO_ALERTS = np.zeros(0, _ALERT)
_NO_PATTERNS, _NO_EPISODES = np.zeros((0, 5), np.int64), np.zeros((0, 3), np.int64)


class Alert(msgspec.Struct, array_like=True, gc=False):
    event: Shifted
    began: int
    """The block in which its shift is thought to have begun."""
    stretch: int = 0
    """How many blocks it took to show."""
    interval: int = 1
    """How many blocks go by between two reviews."""
    latest: Updated | None = None

    @property
    def sign(self) -> int:
        return 1 if self.event.direction == "up" else -1


class Episode(NamedTuple):
    """What a settled alert leaves: blocks that say nothing of what is normal for its items."""

    items: Items
    first: int
    last: int


class Ledger:
    """Both kinds of entry are stored by the id of the shifted event."""

    def __init__(self, journal: Journal, fold: Callable[[str], str]) -> None:
        """Items are looked up by their `fold`, since one may return in another spelling."""
        self.open: list[Alert] = []
        """Oldest first."""
        self.table: Records = _NO_ALERTS
        self.patterns: Ints = _NO_PATTERNS
        """Both have a row for each open alert, once `close_look` has been called."""
        self.past: dict[str, Episode] = {}
        self.episodes: Ints = _NO_EPISODES
        """The same, as in a `Frame`. A pair's key is the exclusive or of its items' keys."""
        self._new: list[tuple[tuple[Any, ...], Sequence[int]]] = []
        self._by_item: dict[str, list[Alert]] = {}
        self._unsaved: dict[str, Alert | Episode] = {}
        self._sweeps = -1
        """The catalogue's when all the codes were last looked up."""
        self._lost = False
        """Whether some were unknown."""
        self._journal = journal
        self._fold = fold

    def keys(self, items: Iterable[str]) -> list[int]:
        return [key_of(self._fold(item)) for item in items]

    def about(self, items: Items) -> list[Alert]:
        """The open alerts that hold any of the items."""
        found: dict[str, Alert] = {}
        for item in items:
            for alert in self._by_item.get(self._fold(item), ()):
                found[alert.event.id] = alert
        return list(found.values())

    def pool(self, view: View, items: Items, stop: int) -> Flags:
        """For each tick before `stop`: whether it is outside the episodes of a product or a pair,
        and those of its sides and categories."""
        keys, pool = self.keys(items + view.subjects.categories(items)), np.ones(stop, np.bool_)
        for key in (*keys, reduce(xor, keys[: len(items)])):
            exclude(pool, self.episodes, key, NEVER, view.series.first, view.ladder.tick)
        return pool

    def locate(self, view: View) -> None:
        """Bring `patterns` up to date. A code can change once its item has left the window."""
        if self._sweeps != view.subjects.sweeps:
            places = list(range(len(self.open)))
        elif self._lost:
            places = np.flatnonzero((self.patterns[:, 3:] == UNKNOWN).any(axis=1)).tolist()
        else:
            return
        sides = [_sides(self.open[place].event, view.subjects.code) for place in places]
        if sides:
            self.patterns[places] = view.patterns(sides)
        self._sweeps = view.subjects.sweeps
        self._lost = any(UNKNOWN in left + right for left, right in sides)

    def raised(self, alert: Alert, pattern: Sequence[int]) -> None:
        self._open(alert, pattern)
        self._unsaved[alert.event.id] = alert

    def updated(self, alert: Alert, event: Updated) -> None:
        alert.latest, self._unsaved[alert.event.id] = event, alert

    def settled(self, ends: list[tuple[int, int, int]]) -> None:
        """Given each alert's place, ascending, and the first and last block of its episode."""
        is_kept, rows = np.ones(len(self.open), np.bool_), []
        keys = self.table["key"] ^ self.table["other_key"]
        for place, first, last in reversed(ends):
            event = (alert := self.open.pop(place)).event
            for item in map(self._fold, items := event.items):
                if len(alerts := self._by_item.pop(item)) > 1:
                    self._by_item[item] = [other for other in alerts if other is not alert]
            self.past[event.id] = self._unsaved[event.id] = Episode(items, first, last)
            self._journal.delete(f"alert/{event.id}")
            is_kept[place] = False
            rows.append((keys.item(place), first, last))
        self.table, self.patterns = self.table.compress(is_kept), self.patterns.compress(is_kept, 0)
        self._remember(rows)

    def close_look(self) -> None:
        if self._new:
            rows, patterns = zip(*self._new, strict=True)
            new = np.array(list(rows), _ALERT).view(_BYTES)
            self.table = np.concatenate([self.table.view(_BYTES), new]).view(_ALERT)
            self.patterns, self._new = np.concatenate([self.patterns, patterns]), []
        if self._unsaved:
            self._journal.defer("alerts", self._save)

    def forget(self, first_block: int) -> None:
        """Drop the episodes that have left the window."""
        if names := [name for name, past in self.past.items() if past.last < first_block]:
            self.episodes = self.episodes[self.episodes[:, 2] >= first_block]
        for name in names:
            del self.past[name]
            self._unsaved.pop(name, None)
            self._journal.delete(f"episode/{name}")

    def restore(self, stored: Stored) -> None:
        alerts = [stored.take(key, Alert) for key in list(stored) if key.startswith("alert/")]
        for alert in sorted(alerts, key=lambda alert: _order(alert.event)):
            event = alert.event
            event.incident = event.incident or event.id  # The first release stored neither.
            event.headline = event.headline or headline(event)
            self._open(alert, (0,) * 5)
        self.close_look()
        rows = []
        for name in [name for name in stored if name.startswith("episode/")]:
            past = self.past[name.removeprefix("episode/")] = stored.take(name, Episode)
            rows.append((reduce(xor, self.keys(past.items)), past.first, past.last))
        if rows:
            self._remember(rows)

    def _open(self, alert: Alert, pattern: Sequence[int]) -> None:
        keys, before = [], alert.event.before
        for item in map(self._fold, alert.event.items):
            self._by_item.setdefault(item, []).append(alert)
            keys.append(key_of(item))
        if isinstance(before, ItemCounts):
            left, right, other = before.baskets, before.baskets, 0
        else:
            left, right, other = before.antecedent_count, before.consequent_count, keys.pop()
        told = alert.latest or alert.event
        row = (
            reduce(xor, keys), other, alert.began, alert.stretch, alert.interval, alert.sign,
            before.count, left, right, before.baskets, told.now.count, told.expected or 0,
        )  # fmt: skip
        self.open.append(alert)
        self._new.append((row, pattern))

    def _remember(self, rows: list[tuple[int, int, int]]) -> None:
        episodes = np.concatenate([self.episodes, rows])
        self.episodes = episodes.take(episodes[:, 0].argsort(kind="stable"), axis=0)

    def _save(self) -> None:
        for name, entry in self._unsaved.items():
            self._journal.put(f"{'alert' if isinstance(entry, Alert) else 'episode'}/{name}", entry)
        self._unsaved.clear()


def _sides(event: Shifted, code: Callable[[str], int]) -> tuple[Codes, Codes]:
    """An alert that the first release raised can have several items in its antecedent."""
    codes = tuple(map(code, event.items))
    return (codes, ()) if isinstance(event, ItemAlert) else (codes[:-1], codes[-1:])


def _order(event: Shifted) -> tuple[int, int]:
    return event.seq, int(event.id.rpartition(":")[2])
