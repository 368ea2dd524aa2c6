"""The dashboard's views of a finished result, as one page that needs no server."""

from base64 import b64encode
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from stream_fim.baskets.scopes import ALL
from stream_fim.events.types import Event, RelatedEvent, RelatedUpdated, encoder
from stream_fim.recommend.weights import UNIT
from stream_fim.web import search
from stream_fim.web.directory import Directory
from stream_fim.web.export import LINK_FIGURES
from stream_fim.web.links import is_implied, links
from stream_fim.web.model import ServedModel
from stream_fim.web.page import page
from stream_fim.web.queries import LinkQuery
from stream_fim.web.scope import ScopeModel
from stream_fim.web.table import PatternColumns

MAX_RULES, MAX_PRODUCTS = 20_000, 40_000
_MEDIA = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_Columns = dict[str, list[Any]]


def report(events: Iterable[Event], title: str, prefixes: Iterable[str] = ()) -> str:
    """The scope `all` after these events. Past its limits, it keeps the commonest rules and items.

    Events that include no `window.closed` are taken as exact, and `prefixes` stand in for its own.
    """
    model = ServedModel()
    model.apply(events := list(events))
    scope = model.scopes[ALL]
    scope.prefixes += tuple(prefixes)
    scope.is_exact |= scope.window is None
    directory, tables = model.directory(ALL), (scope.rules, scope.negative_rules)
    places = {item: place for place, item in enumerate(directory.having([])[:MAX_PRODUCTS])}
    positive, negative = (_links(t.columns(), scope, directory, places) for t in tables)
    latest = {e.item: e for e in events if isinstance(e, RelatedEvent) and e.scope == ALL}
    lists = [e for e in latest.values() if isinstance(e, RelatedUpdated) and e.item in places]
    sellers = sorted((-e.count, e.item) for e in lists if not e.kind)
    total, held = sum(len(t.columns()) for t in tables), len(positive["twin"] + negative["twin"])
    notice = f"This report holds the {held:,} commonest of {total:,} rules."
    data = {
        "status": {
            "state": "ended",
            "baskets": scope.baskets,
            "window": scope.window,
            "exact": scope.is_exact,
            "timezone": model.timezone.key,
            "has_categories": model.has_categories,
            "notice": notice if held < total else None,
        },
        "figures": LINK_FIGURES,
        "items": _items(directory, lists, places),
        "sellers": [places[item] for _, item in sellers],
        "positive": positive,
        "negative": negative,
    }
    return page(title, "saved", _inlined, encoder.encode(data))


def _links(
    rules: PatternColumns, scope: ScopeModel, directory: Directory, places: dict[str, int]
) -> _Columns:
    """In the order that settles ties. An item that has no place yet is given one."""
    everything = np.ones(len(rules), np.bool_)
    rows = search.ordered(rules, scope.vocabulary, everything, LinkQuery(sort="support"), MAX_RULES)
    found = list(links(rules, rows, scope, directory))
    row_of = {row: place for place, row in enumerate(rows.tolist())}
    return {
        **{
            side: [
                [places.setdefault(x.item, len(places)) for x in getattr(f, side)] for f in found
            ]
            for side in ("left", "right")
        },
        "implied": is_implied(rules)[rows].tolist(),
        "twin": [row_of.get(twin, -1) for twin in rules.twins[rows].tolist()],
        **{name: [getattr(link, name) for link in found] for name in LINK_FIGURES},
    }


def _items(directory: Directory, lists: list[RelatedUpdated], places: dict[str, int]) -> _Columns:
    """An offer is its item's place, its weight and its confidence."""
    offers = {
        event.item: [
            (places[offer.item], round(offer.weight * UNIT), round(offer.count / event.count, 4))
            for offer in event.offers
            if offer.item in places
        ]
        for event in lists
    }
    products = list(map(directory.product, places))
    fields = "item", "name", "kind", "count", "exact"
    return {name: [getattr(product, name) for product in products] for name in fields} | {
        "text": list(map(directory.text, places)),
        "categories": [[places[c] for c in directory.categories(i) if c in places] for i in places],
        "offers": [offers.get(item, ()) for item in places],
    }


def _inlined(path: Path) -> str:
    return f"data:{_MEDIA[path.suffix]};base64,{b64encode(path.read_bytes()).decode()}"
