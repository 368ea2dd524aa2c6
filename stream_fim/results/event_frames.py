"""Events as a Polars data frame. The columns come from the annotations of the event classes."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from itertools import starmap
from operator import attrgetter
from typing import Any

import msgspec
import polars as pl
from msgspec import UNSET
from msgspec import inspect as types

from stream_fim.errors import UsageError
from stream_fim.events.types import Event, encoder
from stream_fim.native.forks import check_polars

_TIMES = {"time", "start", "end", "began", "ended"}
_SCALARS = {bool: pl.Boolean(), int: pl.Int64(), float: pl.Float64(), str: pl.String()}
_PYTHON_TYPES = {
    types.BoolType: bool,
    types.IntType: int,
    types.FloatType: float,
    types.StrType: str,
}
_Row = msgspec.defstruct("_Row", ["cell"], gc=False)
_Entry = msgspec.defstruct("_Entry", ["key", "value"], gc=False)


def to_frame(events: Iterable[Event | list[Event]]) -> pl.DataFrame:
    """A Polars frame with a row for each event, in the order given.

    It has a column `type`, and one for each field of these events, which is null where an event
    has no such field. Times become UTC datetimes, and a dictionary a list of `key` and `value`.

    >>> from stream_fim import Miner
    >>> events = Miner(window=1, min_count=1, emit="itemsets,windows").add([["tea"]])
    >>> to_frame(events).select("type", "items", "baskets").rows()
    [('itemset.entered', ['tea'], 1), ('window.closed', None, 1)]
    """
    flat = [event for some in events for event in (some if isinstance(some, list) else [some])]
    return event_frame(flat, [] if flat else [Event])


def event_frame(events: list[Event], kinds: Iterable[type[Event]]) -> pl.DataFrame:
    """It has the columns of those `kinds` even if there is no such event."""
    check_polars()
    rows: dict[type[Event], list[int]] = defaultdict(list, {kind: [] for kind in kinds})
    for row, event in enumerate(events):
        if not isinstance(event, Event):
            raise UsageError(f"to_frame takes events; got a {type(event).__name__}")
        rows[type(event)].append(row)
    parts = [_frame(kind, [events[row] for row in own]) for kind, own in rows.items()]
    order = pl.Series([row for own in rows.values() for row in own], dtype=pl.Int64).arg_sort()
    frame = pl.concat(parts, how="diagonal_relaxed")[order]
    times = pl.col(_TIMES.intersection(frame.columns))
    return frame.with_columns(times.str.to_datetime("%+", time_unit="ms", time_zone="UTC"))


def _frame(kind: type[Event], events: list[Event]) -> pl.DataFrame:
    columns = [pl.Series("type", list(map(attrgetter("type"), events)), pl.String)]
    for name, dtype, is_optional in _fields(kind):
        cells = list(map(attrgetter(name), events))
        if is_optional:
            if cells.count(UNSET) == len(cells):
                continue
            cells = [None if cell is UNSET else cell for cell in cells]
        columns.append(_column(cells, dtype).alias(name))
    return pl.DataFrame(columns)


@cache
def _fields(kind: type[Event]) -> list[tuple[str, pl.DataType, bool]]:
    """Each one's name and type, and whether it can be unset."""
    described: Any = types.type_info(kind)
    unset = {field.name for field in msgspec.structs.fields(kind) if field.default is UNSET}
    return [(field.name, _dtype(field.type), field.name in unset) for field in described.fields]


def _column(cells: list[Any], dtype: pl.DataType) -> pl.Series:
    """Polars reads nested values from JSON many times as fast as from Python's objects."""
    if not cells or not dtype.is_nested():
        return pl.Series(cells, dtype=dtype)
    if dict in map(type, cells):
        cells = [None if cell is None else list(starmap(_Entry, cell.items())) for cell in cells]
    return pl.read_json(encoder.encode(list(map(_Row, cells))), schema={"cell": dtype}).to_series()


def _dtype(annotation: types.Type) -> pl.DataType:
    match annotation:
        case types.UnionType(options):
            return _dtype(next(o for o in options if not isinstance(o, types.NoneType)))
        case types.LiteralType(choices):
            return _SCALARS[type(choices[0])]
        case types.CollectionType(item_type=item):
            return pl.List(_dtype(item))
        case types.TupleType():  # An interval, or a point of a trend.
            return pl.List(pl.Float64)
        case types.DictType(key_type=key, value_type=value):
            return pl.List(pl.Struct({"key": _dtype(key), "value": _dtype(value)}))
        case types.StructType(fields=fields):
            return pl.Struct({field.name: _dtype(field.type) for field in fields})
    return _SCALARS[_PYTHON_TYPES[type(annotation)]]
