"""What alerts remember from slide to slide, and across a restart."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import msgspec

from stream_fim.alerts.headlines import headline
from stream_fim.checkpointing.journal import Journal, Stored
from stream_fim.events.types import Items, Shifted, Updated


class Alert(msgspec.Struct, array_like=True):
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
    """Both kinds of entry go by the id of the shifted event."""

    def __init__(self, journal: Journal, fold: Callable[[str], str]) -> None:
        """Items are looked up by their `fold`, since one may return in another spelling."""
        self.open: dict[str, Alert] = {}
        """Oldest first."""
        self._episodes: dict[str, Episode] = {}
        self._alerts_by_item: dict[str, list[str]] = {}
        self._episodes_by_item: dict[str, list[str]] = {}
        self._journal = journal
        self._fold = fold

    def about(self, items: Iterable[str]) -> list[Alert]:
        """The open alerts that hold any of the items."""
        return [self.open[name] for name in self._find(self._alerts_by_item, items)]

    def is_open(self, items: Items) -> bool:
        """Whether just that pattern has an alert."""
        return any(
            len(alert.event.items) == len(items) and self._within(alert.event.items, items)
            for alert in self.about(items[:1])
        )

    def episodes(self, items: Items) -> list[Episode]:
        """Those that are about these items only."""
        found = (self._episodes[name] for name in self._find(self._episodes_by_item, items))
        return [past for past in found if self._within(past.items, items)]

    def raised(self, alert: Alert) -> None:
        self._open(alert)
        if self._journal.kept:
            self._journal.put(f"alert/{alert.event.id}", alert)

    def updated(self, alert: Alert, event: Updated) -> None:
        alert.latest = event
        if self._journal.kept:
            self._journal.put(f"alert/{alert.event.id}", alert)

    def settled(self, name: str, episode: Episode) -> None:
        self._unlist(self._alerts_by_item, self.open.pop(name).event.items, name)
        self._remember(name, episode)
        if self._journal.kept:
            self._journal.delete(f"alert/{name}")
            self._journal.put(f"episode/{name}", episode)

    def forget(self, first_block: int) -> None:
        """Drop the episodes that have left the window."""
        for name in [name for name, past in self._episodes.items() if past.last < first_block]:
            self._unlist(self._episodes_by_item, self._episodes.pop(name).items, name)
            if self._journal.kept:
                self._journal.delete(f"episode/{name}")

    def restore(self, stored: Stored) -> None:
        alerts = [stored.take(key, Alert) for key in list(stored) if key.startswith("alert/")]
        for alert in sorted(alerts, key=lambda alert: _order(alert.event)):
            event = alert.event
            event.incident = event.incident or event.id  # The first release stored neither.
            event.headline = event.headline or headline(event)
            self._open(alert)
        for key in [key for key in stored if key.startswith("episode/")]:
            self._remember(key.removeprefix("episode/"), stored.take(key, Episode))

    def _open(self, alert: Alert) -> None:
        self.open[alert.event.id] = alert
        for item in alert.event.items:
            self._alerts_by_item.setdefault(self._fold(item), []).append(alert.event.id)

    def _remember(self, name: str, episode: Episode) -> None:
        self._episodes[name] = episode
        for item in episode.items:
            self._episodes_by_item.setdefault(self._fold(item), []).append(name)

    def _find(self, by_item: dict[str, list[str]], items: Iterable[str]) -> Iterable[str]:
        return dict.fromkeys(name for item in items for name in by_item.get(self._fold(item), ()))

    def _unlist(self, by_item: dict[str, list[str]], items: Items, name: str) -> None:
        for key in map(self._fold, items):
            by_item[key].remove(name)
            if not by_item[key]:
                del by_item[key]

    def _within(self, items: Items, others: Items) -> bool:
        return items == others or {*map(self._fold, items)} <= {*map(self._fold, others)}


def _order(event: Shifted) -> tuple[int, int]:
    return event.seq, int(event.id.rpartition(":")[2])
