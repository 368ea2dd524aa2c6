"""The API's results as CSV downloads."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from operator import attrgetter
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl

from stream_fim.escaping.spreadsheet import as_csv
from stream_fim.native.arrays import Flags, Floats, Ints
from stream_fim.web.alerts import ServedAlert
from stream_fim.web.incidents import Summary
from stream_fim.web.links import Link
from stream_fim.web.table import SIDES, PatternColumns
from stream_fim.web.vocabulary import Vocabulary

_ROWS_A_CHUNK = 25_000
_COLUMNS = {
    "items": "antecedent",
    "sequence": "antecedent",
    "prefix_count": "antecedent_count",
    "customers": "baskets",
}
"""The fields that a `PatternColumns` has under other names."""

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
    table: PatternColumns,
    rows: Ints,
    fields: Sequence[str],
    further: Mapping[str, Ints | Floats | Flags],
    vocabulary: Vocabulary,
) -> Iterator[bytes]:
    """If products have names, each column of item codes is followed by one of their names."""
    frame, labels, names = table.frame[rows], vocabulary.labels, vocabulary.names
    spellings = {"": labels} | ({"_names": list(map(names.get, labels, labels))} if names else {})
    columns: dict[str, Any] = {}
    for field in fields:
        if (name := _COLUMNS.get(field, field)) not in SIDES:
            columns[field] = frame[name] if name in frame else table.column(name)[rows]
            continue
        for suffix, texts in spellings.items():
            text = pl.element().replace_strict(
                np.arange(len(texts)), pl.Series("", texts, pl.String)
            )
            separator = ", then " if field == "sequence" else " + "
            columns[field + suffix] = frame[name].list.eval(text).list.join(separator)
    whole = pl.DataFrame(columns | dict(further))
    for start in range(0, max(len(rows), 1), _ROWS_A_CHUNK):
        yield _chunk(whole.slice(start, _ROWS_A_CHUNK).to_dict(), start)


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
