"""The API's results as CSV downloads."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from operator import attrgetter
from typing import Any
from zoneinfo import ZoneInfo

import polars as pl

from stream_fim.escaping.spreadsheet import as_csv
from stream_fim.native.arrays import Floats, Ints, Objects
from stream_fim.web.alerts import ServedAlert
from stream_fim.web.incidents import Summary
from stream_fim.web.links import Link

_ROWS_A_CHUNK = 10_000
_ITEM_FIELDS = ("items", "antecedent", "consequent", "sequence")

ITEMSET_FIELDS = ("items", "count", "baskets", "support")
RULE_FIELDS = (
    *("antecedent", "consequent", "count", "antecedent_count", "consequent_count", "baskets"),
    *("support", "confidence", "lift"),
)
SEQUENCE_FIELDS = ("sequence", "count", "prefix_count", "customers", "support", "confidence")
ALERT_FIELDS = (
    *("time", "scope", "status", "headline", "detail", "direction", "antecedent", "consequent"),
    *("item", "lift_before", "lift_now", "support_before", "support_now", "p_value", "began"),
)
LINK_FIGURES = (
    *("together", "exact", "support", "confidence", "reverse_confidence", "lift", "worth", "value"),
)


def of_patterns(
    events: Objects,
    fields: Sequence[str],
    measures: Mapping[str, Ints | Floats],
    names: Mapping[str, str],
) -> Iterator[bytes]:
    """If there are `names`, each column of item codes is followed by one of their names."""
    for start in range(0, max(len(events), 1), _ROWS_A_CHUNK):
        span = slice(start, start + _ROWS_A_CHUNK)
        some, columns = events[span].tolist(), dict[str, Any]()
        for field in fields:
            columns[field] = values = list(map(attrgetter(field), some))
            if field in _ITEM_FIELDS:
                join = (", then " if field == "sequence" else " + ").join
                columns[field] = list(map(join, values))
                if names:
                    columns[f"{field}_names"] = [join(map(names.get, v, v)) for v in values]
        yield _chunk(columns | {name: values[span] for name, values in measures.items()}, start)


def of_alerts(alerts: Iterable[ServedAlert]) -> Iterator[bytes]:
    records = [alert.record() for alert in alerts]
    yield _chunk({field: [record.get(field) for record in records] for field in ALERT_FIELDS}, 0)


def of_links(links: Sequence[Link], negated: bool) -> Iterator[bytes]:
    columns: dict[str, list[Any]] = {
        f"{side}{suffix}": [" + ".join(map(attrgetter(field), getattr(x, side))) for x in links]
        for field, suffix in (("name", ""), ("item", "_codes"))
        for side in ("left", "right")
    }
    columns["negated"] = [negated] * len(links)
    yield _chunk(columns | {name: list(map(attrgetter(name), links)) for name in LINK_FIGURES}, 0)


def of_incidents(incidents: Sequence[Summary], zone: ZoneInfo) -> Iterator[bytes]:
    """Times are on the shop's clock."""

    def local(time: str | None) -> str | None:
        return time and datetime.fromisoformat(time).astimezone(zone).isoformat(" ")

    words = "id", "headline", "status", "direction", "stores"
    columns = {name: list(map(attrgetter(name), incidents)) for name in words} | {
        "began": [local(incident.began) for incident in incidents],
        "ended": [local(incident.ended) for incident in incidents],
        "impact_baskets": [incident.impact.baskets for incident in incidents],
        "impact_amount": [incident.impact.amount or None for incident in incidents],
    }
    yield _chunk(columns, 0)


def _chunk(columns: Mapping[str, Any], start: int) -> bytes:
    return as_csv(pl.DataFrame(columns, strict=False), header=start == 0, marked=start == 0)
