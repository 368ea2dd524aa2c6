"""The dashboard's views of a finished result, as one page that needs no server."""

from base64 import b64encode
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from stream_fim.baskets.scopes import ALL
from stream_fim.events.types import Event, encoder
from stream_fim.native.arrays import Ints
from stream_fim.recommend.recommender import offering_rules
from stream_fim.web.model import ServedModel
from stream_fim.web.page import page
from stream_fim.web.table import PatternColumns

MAX_RULES = 20_000
_MEASURES = ("support", "confidence", "lift", "leverage", "assured_confidence")
_MEDIA = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


def report(events: Iterable[Event], title: str, prefixes: Iterable[str] = ()) -> str:
    """The scope `all` after these events. Past `MAX_RULES`, it keeps the commonest rules.

    `prefixes` are those of `window.closed`, for events that include none.
    """
    model = ServedModel()
    model.apply(events)
    scope = model.scopes[ALL]
    scope.prefixes += tuple(prefixes)
    positive, negative = scope.rules.columns(), scope.negative_rules.columns()
    sales, products = scope.sales(), scope.products()
    offering = offering_rules(positive.consequents, positive.counts, products)
    data = {
        "baskets": scope.baskets,
        "total": len(positive) + len(negative),
        "prefixes": scope.prefixes,
        "labels": scope.vocabulary.labels,
        "names": scope.vocabulary.names,
        "sales": (sales * products).tolist(),
        "positive": _commonest(positive, offering),
        "negative": _commonest(negative, offering[:0]),
    }
    return page(title, "saved", _inlined, encoder.encode(data))


def _commonest(rules: PatternColumns, offering: Ints) -> dict[str, list[Any]]:
    rows = np.lexsort((-rules.column("assured_confidence"), -rules.column("support")))[:MAX_RULES]
    return {
        "antecedent": rules.antecedents.take(rows).tolist(),
        "consequent": rules.consequents.take(rows).tolist(),
        "redundant": rules.redundant[rows].tolist(),
        "offering": np.isin(rows, offering).tolist(),
        **{name: rules.column(name)[rows].tolist() for name in _MEASURES},
    }


def _inlined(path: Path) -> str:
    return f"data:{_MEDIA[path.suffix]};base64,{b64encode(path.read_bytes()).decode()}"
