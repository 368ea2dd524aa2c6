"""The current result of every scope, as a consumer of the events holds it."""

from collections import Counter
from collections.abc import Callable, Sequence
from zoneinfo import ZoneInfo

from msgspec.structs import replace

from stream_fim.alerts.headlines import headline
from stream_fim.alerts.incidents import Incident, Incidents
from stream_fim.baskets.scopes import ALL
from stream_fim.events.keys import Key
from stream_fim.events.types import Alert, BasketRejected, Event
from stream_fim.recommend.recommender import Recommender
from stream_fim.web.alerts import MAX_SETTLED, Alerts
from stream_fim.web.directory import Directory
from stream_fim.web.scope import ScopeModel

MAX_DEPARTED_ALERTS = 5000
_CHAIN_DEPTH = 3
"""The history of `all` is so many times as long as a store's."""


class ServedModel:
    """A scope is held until it is empty, in whatever order its topics bring that news.

    `on_change` is given the name of each scope that changes.
    """

    def __init__(self, on_change: Callable[[str], object] = lambda _: None) -> None:
        self.scopes = {ALL: ScopeModel()}
        self.departed: dict[str, Alerts] = {}
        """The settled alerts of the scopes that emptied last, such as stores closed for a time."""
        self.rejected: Counter[str] = Counter()
        """By reason."""
        self.recommender = Recommender()
        self.incidents = Incidents(MAX_SETTLED)
        self._ranked: list[Incident] | None = None
        self._directories: dict[str, Directory] = {}
        self._departed_alerts = 0
        self._on_change = on_change

    def apply(self, events: Sequence[Event | Key]) -> None:
        self.recommender.apply(events)
        touched: dict[str, ScopeModel] = {}
        for event in events:
            if isinstance(event, BasketRejected):
                self.rejected[event.reason] += 1
                continue
            if (scope := touched.get(event.scope)) is None:
                scope = touched[event.scope] = self.scopes.get(event.scope) or self._add(
                    event.scope
                )
            if isinstance(event, Key):
                scope.forget(event)
            else:
                scope.apply(event)
            if isinstance(event, Alert):
                # The alerts of version 0.1 have no headline.
                self.incidents.apply(replace(event, headline=event.headline or headline(event)))
                self._ranked = None
        for name, scope in touched.items():
            self._on_change(name)
            self._directories.pop(name, None)
            if name not in self.recommender.shelves and scope.is_empty:
                self._free(name)
            else:
                scope.trim(_CHAIN_DEPTH if name == ALL else 1)

    def alerts_of(self, name: str) -> Alerts | None:
        return self.scopes[name].alerts if name in self.scopes else self.departed.get(name)

    def ranked_incidents(self) -> list[Incident]:
        if self._ranked is None:
            self._ranked = self.incidents.ranked()
        return self._ranked

    def directory(self, name: str) -> Directory:
        if name not in self._directories:
            shelf = self.recommender.shelves.get(name)
            self._directories[name] = Directory(self.scopes[name], shelf)
        return self._directories[name]

    @property
    def has_categories(self) -> bool:
        return self.recommender.has_categories or bool(self.scopes[ALL].vocabulary.categories)

    @property
    def timezone(self) -> ZoneInfo:
        """The shop's, which every scope shares."""
        windows = (scope.window for scope in self.scopes.values() if scope.window)
        return ZoneInfo(next((window.timezone or "UTC" for window in windows), "UTC"))

    def _add(self, name: str) -> ScopeModel:
        scope = self.scopes[name] = ScopeModel()
        scope.alerts = self.departed.pop(name, scope.alerts)
        self._departed_alerts -= len(scope.alerts.settled)
        return scope

    def _free(self, name: str) -> None:
        if (alerts := self.scopes.pop(name).alerts).settled:
            self.departed[name] = alerts
            self._departed_alerts += len(alerts.settled)
        while self._departed_alerts > MAX_DEPARTED_ALERTS:
            oldest = next(iter(self.departed))
            self._departed_alerts -= len(self.departed.pop(oldest).settled)
            self._on_change(oldest)
