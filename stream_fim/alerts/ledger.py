"""What alerts remember from slide to slide, and across a restart."""

from typing import NamedTuple

from stream_fim.alerts.evidence import Period
from stream_fim.alerts.history import History
from stream_fim.alerts.patterns import Pattern
from stream_fim.alerts.reports import Shifted, pattern_of, period_of
from stream_fim.checkpointing.journal import Journal, Stored
from stream_fim.events.types import Items, ItemShifted
from stream_fim.native.arrays import Flags


class Alert(NamedTuple):
    event: Shifted
    began: int
    """The block in which its shift is thought to have begun."""
    pattern: Pattern
    moved: Items
    sign: int
    level: Period
    """The recent stretch when it was raised."""


class Episode(NamedTuple):
    """What a settled alert leaves: blocks that say nothing of what is normal for its items."""

    items: Items
    first: int
    last: int


class Ledger:
    """Both kinds of entry go by the id of the shifted event."""

    def __init__(self, journal: Journal) -> None:
        self.open: dict[str, Alert] = {}
        """Oldest first."""
        self._episodes: dict[str, Episode] = {}
        self._by_item: dict[str, list[Episode]] = {}
        self._journal = journal

    def raised(self, event: Shifted, began: int) -> None:
        self._open(event, began)
        if self._journal.kept:
            self._journal.put(f"alert/{event.id}", (event, began))

    def settled(self, name: str, episode: Episode) -> None:
        del self.open[name]
        self._remember(name, episode)
        if self._journal.kept:
            self._journal.delete(f"alert/{name}")
            self._journal.put(f"episode/{name}", episode)

    def forget(self, first_block: int) -> None:
        """Drop the episodes that have left the window."""
        for name in [name for name, past in self._episodes.items() if past.last < first_block]:
            episode = self._episodes.pop(name)
            for item in episode.items:
                self._by_item[item].remove(episode)
                if not self._by_item[item]:
                    del self._by_item[item]
            if self._journal.kept:
                self._journal.delete(f"episode/{name}")

    def normal_blocks(self, history: History, items: Items) -> Flags:
        """The baseline without the episodes of those items, unless they are most of it."""
        pool = history.baseline
        for item in items:
            for _, first, last in self._by_item.get(item, ()):
                pool = pool & ((history.blocks < first) | (history.blocks > last))
        # Otherwise a product that always swings would lose the very blocks that show it.
        restless = pool is not history.baseline and 2 * pool.sum() < history.baseline.sum()
        return history.baseline if restless else pool

    def restore(self, stored: Stored) -> None:
        keys = [key for key in stored if key.startswith("alert/")]
        alerts = [stored.take(key, tuple[Shifted, int]) for key in keys]
        for event, began in sorted(alerts, key=lambda alert: _order(alert[0])):
            self._open(event, began)
        for key in [key for key in stored if key.startswith("episode/")]:
            self._remember(key.removeprefix("episode/"), stored.take(key, Episode))

    def _open(self, event: Shifted, began: int) -> None:
        sign = 1 if event.direction == "up" else -1
        moved = () if isinstance(event, ItemShifted) else getattr(event, event.moved, ())
        alert = Alert(event, began, pattern_of(event), moved, sign, period_of(event.now))
        self.open[event.id] = alert

    def _remember(self, name: str, episode: Episode) -> None:
        self._episodes[name] = episode
        for item in episode.items:
            self._by_item.setdefault(item, []).append(episode)


def _order(event: Shifted) -> tuple[int, int]:
    return event.seq, int(event.id.rpartition(":")[2])
