"""Which scopes a record belongs to."""

from collections import defaultdict

import numpy as np

from stream_fim.baskets.batch import Batch

ALL = "all"
"""The scope of every record."""


def scope_name(field: str, value: object) -> str:
    return f"{field}={str(value).strip()}"


def split_by_scope(batch: Batch, field: str) -> dict[str, Batch]:
    """The readable records that have a value in that field, by the name of their scope.

    >>> batch = Batch.of([["tea"], ["jam"]], fields={"store": np.array(["s12", None])})
    >>> {name: len(records) for name, records in split_by_scope(batch, "store").items()}
    {'store=s12': 1}
    """
    if field not in batch.fields:
        return {}
    values = batch.fields[field]
    if batch.rejections is not None:
        values = values.copy()
        values[batch.rejections.astype(bool)] = None
    rows: dict[str, list[int]] = defaultdict(list)
    for row, value in enumerate(values.tolist()):
        if value is not None:
            rows[str(value).strip()].append(row)
    rows.pop("", None)
    if not rows:
        return {}
    grouped = batch.take(np.concatenate(list(rows.values())))
    scopes, start = {}, 0
    for value, members in rows.items():
        scopes[scope_name(field, value)] = grouped.slice(start, start + len(members))
        start += len(members)
    return scopes
