"""Which scopes a record belongs to."""

from collections import defaultdict

import numpy as np

from stream_fim.baskets.batch import Batch, Mark
from stream_fim.native.arrays import Ints

ALL = "all"
"""The scope of every record."""
EVERY_OTHER = ""
"""Stands for all the other scopes that there are."""


def scope_name(field: str, value: object) -> str:
    return f"{field}={str(value).strip()}"


def stray_voids(batch: Batch, field: str) -> Ints:
    """The rows of the voids that do not say which scope their receipts are in.

    A store is part of a receipt's key, so a void without one is for a receipt without one.
    """
    if batch.marks is None or field == "store":
        return np.zeros(0, np.int64)
    rows = np.flatnonzero(batch.marks == Mark.VOIDED)
    return rows[~batch.fields[field][rows].astype(bool)] if field in batch.fields else rows


def split_by_scope(batch: Batch, field: str) -> dict[str, Batch]:
    """The readable records that have a value in that field, by the name of their scope.

    Voids that have none come last, for `EVERY_OTHER`.

    >>> batch = Batch.of([["tea"], ["jam"]], fields={"store": np.array(["s12", None])})
    >>> {name: len(records) for name, records in split_by_scope(batch, "store").items()}
    {'store=s12': 1}
    """
    voids = stray_voids(batch, field)
    return _by_value(batch, field) | ({EVERY_OTHER: batch.take(voids)} if len(voids) else {})


def _by_value(batch: Batch, field: str) -> dict[str, Batch]:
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
