"""Choosing, ordering and writing out the patterns and alerts that a query asks for."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import msgspec
import numpy as np
import polars as pl

from stream_fim.native.arrays import Flags, Floats, Ints, Objects, Ragged
from stream_fim.settings.values import fold
from stream_fim.web.alerts import Alerts, ServedAlert
from stream_fim.web.queries import AlertQuery
from stream_fim.web.table import SIDES, PatternColumns
from stream_fim.web.vocabulary import Vocabulary, search_text, searchable

Record = dict[str, Any]


def matching(columns: PatternColumns, vocabulary: Vocabulary, query: Any) -> Flags:
    """The patterns that pass every filter of an `ItemsetQuery` or a `RuleQuery`."""
    kept, items = np.ones(len(columns), np.bool_), pl.element()
    for word in set(searchable(query.q).split()):
        named = items.is_in(vocabulary.containing(word))
        kept &= on_any_side(columns, pl.col(SIDES).list.eval(named).list.any())
    for parameter, sides in ("item", SIDES), *((side, [side]) for side in SIDES):
        for number in set(map(vocabulary.find, getattr(query, parameter, ()))):
            kept &= on_any_side(columns, pl.col(sides).list.contains(number))
    for end, name, bound in _bounds(query):
        values = columns.column(name)
        kept &= values >= bound if end == "min" else values <= bound
    return kept


def on_any_side(columns: PatternColumns, by_side: pl.Expr) -> Flags:
    return columns.frame.select(pl.any_horizontal(by_side)).to_series().to_numpy()


def ordered(
    columns: PatternColumns, vocabulary: Vocabulary, kept: Flags, query: Any, stop: int
) -> Ints:
    """The first `stop` rows. Ties go by support, then spelling, so that pages never overlap."""
    rows = np.flatnonzero(kept)
    keys = columns.column(query.sort)[rows] * (-1.0 if query.order == "desc" else 1.0)
    if stop < len(rows):
        near = ~(keys > np.partition(keys, stop)[stop])
        rows, keys = rows[near], keys[near]
    sides = columns.antecedents.take(rows), columns.consequents.take(rows)
    names = list(_by_name(sides, vocabulary.labels))
    length = sides[0].lengths.astype(np.uint16)
    return rows[np.lexsort([*names[::-1], length, -columns.column("support")[rows], keys])[:stop]]


def _by_name(sides: Sequence[Ragged], labels: list[str]) -> Iterator[Ints]:
    """For each place in each side, numbers that order its items by name. No item comes first."""
    ranks = np.zeros(len(labels), np.int32)
    for side in sides:
        ranks[side.values] = 1
    used = np.flatnonzero(ranks).tolist()
    ranks[sorted(used, key=labels.__getitem__)] = np.arange(1, len(used) + 1)
    ranks = ranks.astype(np.min_scalar_type(len(used)))  # Up to 16 bits, NumPy sorts by radix.
    for side in sides:
        ranked, lengths = ranks[side.values], side.lengths
        for place in range(lengths.max(initial=0)):
            yield ranked.take(side.offsets[:-1] + place, mode="clip") * (lengths > place)


def measures(columns: PatternColumns, rows: Ints, query: Any) -> dict[str, Ints | Floats]:
    """The values, in those rows, of each column that the query sorts by, bounds or asks for."""
    names = [query.sort, *query.measure, *(name for _, name, _ in _bounds(query))]
    return {name: columns.column(name)[rows] for name in dict.fromkeys(names)}


def records(events: Objects, measures: dict[str, Ints | Floats]) -> Iterator[Record]:
    """Each pattern's last event, with those measures."""
    for place, event in enumerate(events):
        record: Record = msgspec.to_builtins(event)
        del record["type"], record["id"]
        for name, values in measures.items():
            record[name] = values.item(place)
        yield record


def _bounds(query: Any) -> Iterator[tuple[str, str, float]]:
    for field in query.__struct_fields__:
        end, _, name = field.partition("_")
        if end in ("min", "max") and (bound := getattr(query, field)) is not None:
            yield end, name, bound


def alerts(scopes: Iterable[Alerts], query: AlertQuery) -> list[ServedAlert]:
    """Open alerts before settled ones, and the newest first."""
    words, items = searchable(query.q).split(), set(map(fold, query.item))
    found = [
        alert
        for scope in scopes
        for status, held in (("open", scope.open), ("settled", scope.settled))
        if query.status in (None, status)
        for alert in held.values()
        if (not items or items.issubset(map(fold, alert.items)))
        and all(any(word in search_text(i, _name(alert, i)) for i in alert.items) for word in words)
    ]
    found.sort(key=lambda a: (not a.end, a.shift.time or "", a.shift.seq, -a.shift.p_value))
    return found[::-1]


def _name(alert: ServedAlert, item: str) -> str:
    return (alert.shift.names or {}).get(item, "")
