"""An incident in words, as it waits for a receiver."""

import msgspec

from stream_fim.alerts.incidents import Incident, size_of
from stream_fim.escaping.chat import inert
from stream_fim.events.types import Alert

_MOST_CHANGES = 5
_LONGEST_LINE = 240
_MOST_ALIASES = 100


class Notice(msgspec.Struct, frozen=True):
    id: str
    """The incident's when it was first noticed. This and `scope` never change."""
    scope: str
    noticed_s: float
    aliases: tuple[str, ...] = ()
    """The `incident` of its events, by which it is known again after a restart."""
    title: str = ""
    body: str = ""
    baskets: int = 0
    is_open: bool = True
    updated_s: float = 0
    is_told: bool = False
    """Whether the receiver has heard of it at all."""

    def following(self, incident: Incident, now_s: float) -> "Notice":
        """The same notice, with what is now known of the incident."""
        alerts = sorted(incident.alerts.values(), key=lambda a: size_of(a.impact), reverse=True)
        aliases = dict.fromkeys([self.id, *filter(None, (alert.incident for alert in alerts))])
        return msgspec.structs.replace(
            self,
            aliases=tuple(aliases)[:_MOST_ALIASES],
            title=_line(incident.headline),
            body="\n".join(map(_line, _details(incident, alerts))),
            baskets=abs(incident.impact.baskets),
            is_open=incident.is_open,
            updated_s=now_s,
        )


def _details(incident: Incident, alerts: list[Alert]) -> list[str]:
    impact, directions = incident.impact, {alert.direction for alert in alerts}
    change = "gained or lost" if len(directions) > 1 else "gained" if "up" in directions else "lost"
    worth = f", worth about {abs(impact.amount):,.0f}" if impact.amount else ""
    lines = [f"Baskets {change}: about {abs(impact.baskets):,}{worth}."]
    if began := incident.began:
        lines.append(f"Began: about {began[:16].replace('T', ' ')} UTC.")
    if not incident.is_open:
        lines.append("It has settled.")
    if len(scopes := incident.scopes) > 1:
        lines.append(f"Seen in: {', '.join(scopes)}")
    changes = {frozenset(alert.items): alert.headline for alert in reversed(alerts)}
    del changes[frozenset(incident.lead.items)]
    largest = dict.fromkeys(filter(None, (changes.get(frozenset(a.items)) for a in alerts)))
    lines += (f"Also: {headline}." for headline in list(largest)[:_MOST_CHANGES])
    if len(largest) > _MOST_CHANGES:
        lines.append(f"And {len(largest) - _MOST_CHANGES:,} more.")
    return lines


def _line(text: str) -> str:
    text = inert(text)
    return text if len(text) <= _LONGEST_LINE else text[: _LONGEST_LINE - 1] + "…"
