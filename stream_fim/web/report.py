"""The dashboard's views of a finished result, as one page that needs no server."""

from base64 import b64encode
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from stream_fim.baskets.scopes import ALL
from stream_fim.events.types import Event, RelatedEvent, RelatedUpdated, encoder
from stream_fim.recommend.weights import UNIT
from stream_fim.web.model import ServedModel
from stream_fim.web.page import page
from stream_fim.web.table import PatternColumns

MAX_RULES, MAX_LISTS = 20_000, 40_000
_MEASURES = ("support", "confidence", "lift", "leverage", "assured_confidence")
_MEDIA = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


def report(events: Iterable[Event], title: str, prefixes: Iterable[str] = ()) -> str:
    """The scope `all` after these events. Past its limits, it keeps the commonest rules and items.

    `prefixes` are those of `window.closed`, for events that include none.
    """
    model = ServedModel()
    model.apply(events := list(events))
    scope = model.scopes[ALL]
    scope.prefixes += tuple(prefixes)
    positive, negative = scope.rules.columns(), scope.negative_rules.columns()
    data = {
        "baskets": scope.baskets,
        "total": len(positive) + len(negative),
        "prefixes": scope.prefixes,
        "labels": scope.vocabulary.labels,
        "names": scope.vocabulary.names,
        "related": _lists(events),
        "positive": _commonest(positive),
        "negative": _commonest(negative),
    }
    return page(title, "saved", _inlined, encoder.encode(data))


def _commonest(rules: PatternColumns) -> dict[str, list[Any]]:
    rows = np.lexsort((-rules.column("assured_confidence"), -rules.column("support")))[:MAX_RULES]
    return {
        "antecedent": rules.antecedents.take(rows).tolist(),
        "consequent": rules.consequents.take(rows).tolist(),
        "redundant": rules.redundant[rows].tolist(),
        **{name: rules.column(name)[rows].tolist() for name in _MEASURES},
    }


def _lists(events: list[Event]) -> list[Any]:
    """Best sellers first. Other items are named by their places, and an offer is three numbers."""
    latest = {e.item: e for e in events if isinstance(e, RelatedEvent) and e.scope == ALL}
    lists = [event for event in latest.values() if isinstance(event, RelatedUpdated)]
    lists = sorted(lists, key=lambda event: (-event.count, event.item))[:MAX_LISTS]
    places = {event.item: place for place, event in enumerate(lists)}
    return [
        [
            *(event.item, event.name or None, event.count, event.baskets, not event.kind),
            [places[category] for category in event.categories or () if category in places],
            [
                (places[o.item], round(o.weight * UNIT), o.count)
                for o in event.offers
                if o.item in places
            ],
        ]
        for event in lists
    ]


def _inlined(path: Path) -> str:
    return f"data:{_MEDIA[path.suffix]};base64,{b64encode(path.read_bytes()).decode()}"
