"""Alert events, from any number of scopes, gathered into incidents.

A scope gives the alerts that have one cause the same `incident`, but it sees no other scope. Here
those are joined across scopes wherever two alerts say the same thing about the same time. The
result follows from the events and their order alone, and an event that comes twice changes nothing.
"""

from dataclasses import dataclass, field
from datetime import datetime, timedelta

from stream_fim.baskets.scopes import ALL
from stream_fim.events.types import Alert, Impact, ItemAlert, Settled, Updated

_NEAR = timedelta(days=2)
"""Two stores' shifts that began further apart than this, and than they took to show, are two."""
_Subject = tuple[frozenset[str], str]


@dataclass(eq=False)
class Incident:
    id: str
    """The `incident` of the first of its alerts to arrive."""
    alerts: dict[str, Alert] = field(default_factory=dict)
    """The latest event of each alert, by the id of its shifted event."""
    merged: list[str] = field(default_factory=list)
    """The ids of incidents that turned out to be part of this one."""

    @property
    def is_open(self) -> bool:
        return not all(isinstance(alert, Settled) for alert in self.alerts.values())

    @property
    def scopes(self) -> list[str]:
        return sorted({alert.scope for alert in self.alerts.values()})

    @property
    def began(self) -> str | None:
        return min(filter(None, (alert.began for alert in self.alerts.values())), default=None)

    @property
    def lead(self) -> Alert:
        """The alert that speaks for it: the largest, and an open one if there is any."""
        return max(
            self.alerts.values(), key=lambda a: (not isinstance(a, Settled), size_of(a.impact))
        )

    @property
    def headline(self) -> str:
        lead, stores = self.lead, [scope for scope in self.scopes if scope != ALL]
        others = len({frozenset(alert.items) for alert in self.alerts.values()}) - 1
        notes = [f"{others} related change{'s' * (others > 1)}"] if others else []
        if stores:
            kind, _, name = stores[0].partition("=")
            many = f"{len(stores)} {'stores' if kind == 'store' else 'scopes'}"
            notes.append(f"in {kind} {name}" if len(stores) == 1 else f"in {many}")
        return f"{lead.headline} ({', '.join(notes)})" if notes else lead.headline

    @property
    def impact(self) -> Impact:
        """Its gains and losses, both taken as positive.

        `all` counts the same sales as the stores, a pair as its products, and a category as the
        products behind it. So this is the largest of the sums for each of those.
        """
        groups: dict[tuple[bool, int, bool], list[Impact]] = {}
        for alert in self.alerts.values():
            is_category = isinstance(alert, ItemAlert) and bool(alert.products)
            kind = alert.scope == ALL, len(alert.items), is_category
            groups.setdefault(kind, []).append(alert.impact)
        return max(map(_total, groups.values()), key=size_of)


class Incidents:
    """Every open incident, and the latest `most_settled` of the others."""

    def __init__(self, most_settled: int = 500) -> None:
        self._most_settled = most_settled
        self._incidents: dict[Incident, int] = {}
        """Each with its place in the order of arrival."""
        self._arrivals = 0
        self._settled: dict[Incident, None] = {}
        self._by_id: dict[str, Incident] = {}
        self._by_subject: dict[_Subject, dict[str, Alert]] = {}
        """The first event of each alert."""

    def apply(self, event: Alert) -> Incident:
        """Take in an event, and return the incident that it belongs to now."""
        name, own = shift_id(event), _incident_id(event)
        incident = self._by_id.get(own)
        if incident is None or name not in incident.alerts:
            incident = self._join(event)
        known = incident.alerts.get(name)
        if known is None or (event.seq >= known.seq and not isinstance(known, Settled)):
            incident.alerts[name] = event
        if not isinstance(incident.alerts[name], Settled):
            self._settled.pop(incident, None)
        elif not incident.is_open:
            self._settled[incident] = None
            while len(self._settled) > self._most_settled:
                self._forget(next(iter(self._settled)))
        return incident

    def get(self, incident_id: str) -> Incident | None:
        """By its own id, or by the `incident` of any of its events."""
        return self._by_id.get(incident_id)

    def of(self, event: Alert) -> Incident | None:
        return self._by_id.get(_incident_id(event))

    def ranked(self) -> list[Incident]:
        """The open ones first, and each kind by impact."""
        return sorted(self._incidents, key=lambda i: (i.is_open, size_of(i.impact)), reverse=True)

    def _join(self, event: Alert) -> Incident:
        """The incident of a new alert. If it belongs to several, they become the oldest of them."""
        own, peers = _incident_id(event), self._by_subject.setdefault(_subject(event), {})
        ids = [_incident_id(peer) for name, peer in peers.items() if self._agree(event, name, peer)]
        found = {self._by_id[name] for name in (own, *ids) if name in self._by_id}
        incident, *others = sorted(found, key=self._incidents.__getitem__) or [Incident(own)]
        self._arrivals += 1
        self._incidents.setdefault(incident, self._arrivals)
        for other in others:
            incident.alerts |= other.alerts
            incident.merged += [other.id, *other.merged]
            self._by_id |= dict.fromkeys(map(_incident_id, other.alerts.values()), incident)
            del self._incidents[other]
            self._settled.pop(other, None)
        self._by_id[own], peers[shift_id(event)] = incident, event
        return incident

    def _agree(self, event: Alert, name: str, peer: Alert) -> bool:
        """Whether an alert with the same subject is the same change, seen in another scope."""
        if event.scope == peer.scope:
            return False
        latest = self._by_id[_incident_id(peer)].alerts[name]
        if not (event.began and event.time and peer.began and peer.time):
            return not isinstance(latest, Settled)  # Count windows have no times to compare.
        began, raised, peer_began, peer_raised = map(
            datetime.fromisoformat, (event.began, event.time, peer.began, peer.time)
        )
        if isinstance(latest, Settled) and latest.ended and latest.ended < event.began:
            return False
        return abs(began - peer_began) <= max(_NEAR, raised - began, peer_raised - peer_began)

    def _forget(self, incident: Incident) -> None:
        del self._incidents[incident], self._settled[incident]
        for name, alert in incident.alerts.items():
            self._by_id.pop(_incident_id(alert), None)
            del self._by_subject[_subject(alert)][name]
            if not self._by_subject[_subject(alert)]:
                del self._by_subject[_subject(alert)]


def shift_id(event: Alert) -> str:
    """The id of the event that raised the alert."""
    return event.shift_id if isinstance(event, Updated | Settled) else event.id


def size_of(impact: Impact) -> tuple[float, int]:
    """What impacts are ranked by: the amount where it is known, and then the baskets."""
    return abs(impact.amount or 0.0), abs(impact.baskets)


def _total(impacts: list[Impact]) -> Impact:
    amounts = [abs(impact.amount) for impact in impacts if isinstance(impact.amount, float)]
    baskets = sum(abs(impact.baskets) for impact in impacts)
    return Impact(baskets, round(sum(amounts), 2)) if amounts else Impact(baskets)


def _incident_id(event: Alert) -> str:
    return event.incident or shift_id(event)  # The first release gave none.


def _subject(event: Alert) -> _Subject:
    return frozenset(event.items), event.direction
