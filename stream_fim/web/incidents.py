"""Incidents as the dashboard lists them, and one of them in full."""

from collections.abc import Callable, Hashable, Iterable
from datetime import datetime, time, timedelta
from typing import Literal
from zoneinfo import ZoneInfo

from msgspec import Struct

from stream_fim.alerts.incidents import Incident, shift_id, size_of
from stream_fim.baskets.scopes import ALL
from stream_fim.events.types import Alert, Impact, ItemAlert, Items, Settled
from stream_fim.web.directory import Directory, Named
from stream_fim.web.queries import IncidentsQuery
from stream_fim.web.vocabulary import search_terms, search_text

_ITEMS_NAMED = 4


class Summary(Struct, gc=False):
    """An incident, or its part in one scope or about one subject."""

    id: str
    headline: str
    status: Literal["open", "reverted", "new_normal"]
    direction: Literal["up", "down", "both"]
    began: str | None
    ended: str | None
    time: str | None
    """Of its latest event."""
    impact: Impact
    """Gains and losses, both taken as positive."""
    stores: int
    items: list[Named]
    """The first few: those of the headline, and then by impact."""
    more_items: int


def summary(incident: Incident, directory: Directory) -> Summary:
    alerts, lead = by_impact(incident.alerts.values()), incident.lead
    names = {item: name for alert in alerts for item, name in (alert.names or {}).items()}
    items = list(dict.fromkeys(item for alert in (lead, *alerts) for item in items_of(alert)))
    is_mixed = any(alert.direction != lead.direction for alert in alerts)
    status = lead.outcome if isinstance(lead, Settled) else "open"
    return Summary(
        incident.id,
        incident.headline,
        status,
        "both" if is_mixed else lead.direction,
        incident.began,
        _end(incident) if status == "reverted" else None,
        max(alert.time or "" for alert in alerts) or None,
        incident.impact,
        len({alert.scope for alert in alerts} - {ALL}),
        [directory.named(item, names) for item in items[:_ITEMS_NAMED]],
        len(items[_ITEMS_NAMED:]),
    )


def by_impact(alerts: Iterable[Alert]) -> list[Alert]:
    return sorted(alerts, key=lambda alert: size_of(alert.impact), reverse=True)


def items_of(alert: Alert) -> Items:
    """With the products behind a category."""
    return alert.items + (alert.products or () if isinstance(alert, ItemAlert) else ())


def parts(incident: Incident, key: Callable[[Alert], Hashable]) -> dict[Hashable, Incident]:
    """Its alerts in groups, the group of the largest alert first."""
    groups: dict[Hashable, Incident] = {}
    for alert in by_impact(incident.alerts.values()):
        groups.setdefault(key(alert), Incident(incident.id)).alerts[shift_id(alert)] = alert
    return groups


def in_scope(incident: Incident, scope: str) -> Incident:
    """A store's part, which can be empty. `all` has every store's."""
    if scope == ALL:
        return incident
    return Incident(incident.id, {n: a for n, a in incident.alerts.items() if a.scope == scope})


def matching(
    ranked: list[Incident], query: IncidentsQuery, directory: Directory, zone: ZoneInfo
) -> list[Incident]:
    """Those that pass every filter but `status`, the open ones first and each kind by impact."""
    found = ranked
    if query.scope != ALL:
        found = [part for incident in found if (part := in_scope(incident, query.scope)).alerts]
        found.sort(key=lambda part: (part.is_open, size_of(part.impact)), reverse=True)
    for test in _tests(query, directory):
        found = [incident for incident in found if any(map(test, incident.alerts.values()))]
    if query.since:
        start = datetime.combine(query.since, time(), zone)
        found = [i for i in found if i.is_open or _lead(_end(i), start) > timedelta()]
    if query.until:
        start = datetime.combine(query.until, time(), zone)
        found = [i for i in found if _lead(i.began, start) < timedelta(days=1)]
    return found


def _tests(query: IncidentsQuery, directory: Directory) -> Iterable[Callable[[Alert], bool]]:
    """Each must hold of some alert of an incident."""

    def about(label: str) -> Callable[[Alert], bool]:
        def test(alert: Alert) -> bool:
            known = alert.categories or {}
            return any(
                label in (item, *(known.get(item) or directory.categories(item)))
                for item in items_of(alert)
            )

        return test

    def naming(words: list[str]) -> Callable[[Alert], bool]:
        def test(alert: Alert) -> bool:
            names = (directory.named(item, alert.names or None) for item in items_of(alert))
            texts = [search_text(named.item, named.name) for named in names]
            return any(all(word in text for word in words) for text in texts)

        return test

    if query.kind:
        yield lambda alert: _kind(alert) == query.kind
    yield from map(about, filter(None, {*query.item, query.category}))
    yield from map(naming, search_terms(query.q))


def _kind(alert: Alert) -> str:
    if not isinstance(alert, ItemAlert):
        return "pair"
    return "rise" if alert.direction == "up" else "fall"


def _end(incident: Incident) -> str | None:
    ends = (getattr(alert, "ended", None) or alert.time for alert in incident.alerts.values())
    return max(filter(None, ends), default=None)


def _lead(moment: str | None, start: datetime) -> timedelta:
    """How long after `start` it is. What has no time passes either bound of a date."""
    return datetime.fromisoformat(moment) - start if moment else timedelta(seconds=1)
