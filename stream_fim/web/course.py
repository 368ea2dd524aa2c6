"""One incident in full: its subjects, its scopes side by side, and the course of one alert."""

from datetime import datetime
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict

from stream_fim.alerts.incidents import Incident, shift_id
from stream_fim.baskets.scopes import ALL
from stream_fim.events.types import Alert, ItemAlert, Settled
from stream_fim.web.alerts import in_words
from stream_fim.web.directory import Directory, Named
from stream_fim.web.incidents import in_scope, parts, summary
from stream_fim.web.model import ServedModel
from stream_fim.web.queries import IncidentQuery


class Course(Struct, gc=False):
    """An alert's support or lift, from before it began until its latest event."""

    scope: str
    items: list[Named]
    direction: str
    timed: bool
    """Whether `points` and `span` are in epoch milliseconds, or in baskets from the last."""
    points: list[tuple[int, float | None]]
    span: tuple[int, int | None]
    usual: float | None
    time: str | None
    detail: str | None
    """The figures at `time` in a sentence, while it is open."""


def in_full(incident: Incident, query: IncidentQuery, model: ServedModel) -> dict[str, Any]:
    """For a store that has no part in it, the whole incident."""
    directory, own = model.directory(ALL), in_scope(incident, query.scope)
    shown = own if own.alerts else incident
    subjects = parts(shown, lambda alert: frozenset(alert.items))
    subject = subjects.get(frozenset(query.item)) or subjects[frozenset(shown.lead.items)]
    scopes = parts(incident, lambda alert: alert.scope)
    charted = next((a for a in subject.alerts.values() if a.scope == ALL), subject.lead)
    return asdict(summary(shown, directory)) | {
        "is_in_scope": bool(own.alerts),
        "course": _course(charted, model, directory),
        "subjects": [
            asdict(summary(part, directory)) | {"subject": part.lead.items}
            for part in subjects.values()
        ],
        "scopes": [
            asdict(summary(part, directory)) | {"scope": scope, "headline": part.lead.headline}
            for scope, part in sorted(scopes.items(), key=lambda pair: pair[0] != ALL)
        ],
    }


def _course(alert: Alert, model: ServedModel, directory: Directory) -> Course:
    points = alert.trend
    span: tuple[int, int | None] = -alert.began_baskets_ago, None
    if alert.began:
        ended = getattr(alert, "ended", None)
        span = _ms(alert.began), _ms(ended) if ended else None
        # The latest event reaches back one window, which may be no further than the start.
        held = model.alerts_of(alert.scope)
        served = held and (held.open.get(shift_id(alert)) or held.settled.get(shift_id(alert)))
        first = served.shift.trend if served else []
        points = [point for point in first if not points or point[0] < points[0][0]] + points
    return Course(
        alert.scope,
        [directory.named(item, alert.names or None) for item in alert.items],
        alert.direction,
        bool(alert.began),
        points,
        span,
        alert.support_before if isinstance(alert, ItemAlert) else alert.lift_before,
        alert.time,
        None if isinstance(alert, Settled) else in_words(alert)[1],
    )


def _ms(time: str) -> int:
    return round(datetime.fromisoformat(time).timestamp() * 1000)
