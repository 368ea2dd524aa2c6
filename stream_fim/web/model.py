"""The current result of every scope, as a consumer of the events holds it."""

from collections import Counter
from collections.abc import Callable, Sequence

from stream_fim.baskets.scopes import ALL
from stream_fim.events.keys import Key
from stream_fim.events.types import BasketRejected, Event
from stream_fim.recommend.recommender import Recommender
from stream_fim.web.alerts import Alerts
from stream_fim.web.scope import ScopeModel

MAX_DEPARTED_ALERTS = 5000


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
        for name, scope in touched.items():
            self._on_change(name)
            if name not in self.recommender.shelves and scope.is_empty:
                self._free(name)
            else:
                scope.trim()

    def alerts_of(self, name: str) -> Alerts | None:
        return self.scopes[name].alerts if name in self.scopes else self.departed.get(name)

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
