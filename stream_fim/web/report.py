"""The dashboard's views of a finished result, as one page that needs no server."""

from base64 import b64encode
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from stream_fim.baskets.scopes import ALL
from stream_fim.events.types import Event, encoder
from stream_fim.rules.recommend import offering_rules
from stream_fim.web.model import Model
from stream_fim.web.page import page

MAX_RULES = 20_000
_MEDIA = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


def report(events: Iterable[Event], title: str) -> str:
    """The scope `all` after these events. Past `MAX_RULES`, it keeps the commonest rules."""
    model = Model()
    model.apply(events)
    scope = model.scopes[ALL]
    rules, words = scope.rules.columns(), scope.vocabulary
    scores = rules.column("assured_confidence")
    offering = np.zeros(len(rules), np.bool_)
    offering[offering_rules(rules.consequents, rules.counts, scope.products())] = True
    rows = np.lexsort((-scores, -rules.column("support")))[:MAX_RULES]
    names = ["support", "confidence", "lift", "leverage", "assured_confidence"]
    data = {
        "baskets": scope.baskets,
        "total": len(rules),
        "labels": words.labels,
        "names": words.names,
        "sales": (scope.sales() * scope.products()).tolist(),
        "rules": {
            "antecedent": rules.antecedents.take(rows).tolist(),
            "consequent": rules.consequents.take(rows).tolist(),
            "redundant": rules.redundant[rows].tolist(),
            "offering": offering[rows].tolist(),
            **{name: rules.column(name)[rows].tolist() for name in names},
        },
    }
    return page(title, "saved", _inlined, encoder.encode(data))


def _inlined(path: Path) -> str:
    return f"data:{_MEDIA[path.suffix]};base64,{b64encode(path.read_bytes()).decode()}"
