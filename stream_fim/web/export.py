"""The API's results as CSV downloads."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from operator import attrgetter
from typing import Any

import polars as pl

from stream_fim.escaping.spreadsheet import as_csv
from stream_fim.native.arrays import Floats, Ints, Objects
from stream_fim.web.alerts import ServedAlert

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


def _chunk(columns: Mapping[str, Any], start: int) -> bytes:
    return as_csv(pl.DataFrame(columns, strict=False), header=start == 0, marked=start == 0)
