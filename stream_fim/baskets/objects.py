"""Baskets as Python objects, to a batch."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, tzinfo
from typing import Any

import msgspec

from stream_fim.baskets.batch import Batch
from stream_fim.baskets.receipts import Basket, Receipt, all_text, assemble
from stream_fim.baskets.shapes import Shapes, Unreadable
from stream_fim.errors import UsageError
from stream_fim.settings.reading import ReadSettings
from stream_fim.settings.stream import StreamSettings


class _Given(Receipt, gc=False):
    time: Any = None


def batch_of(baskets: Iterable[Any], settings: StreamSettings | None = None) -> Batch:
    """A row for each collection of items, `Basket`, or dictionary shaped like a message.

    >>> batch_of([("tea", None, 42), {"items": ["jam"]}]).names
    ['tea', '42', 'jam']
    """
    if settings is None:
        return read_objects(baskets)
    return read_objects(baskets, None, settings.zone, settings.fields, settings.case_sensitive)


def read_objects(
    baskets: Iterable[Any],
    reading: ReadSettings | None = None,
    zone: tzinfo = UTC,
    fields: Sequence[str] = (),
    case_sensitive: bool = False,
) -> Batch:
    if not isinstance(baskets, list):
        if isinstance(baskets, str | bytes | Mapping) or not isinstance(baskets, Iterable):
            kind = type(baskets).__name__
            raise UsageError(f"expected a list of baskets such as [['tea', 'jam']]; got a {kind}")
        baskets = list(baskets)
    kinds = set(map(type, baskets))
    if kinds <= {set, frozenset}:  # whose order changes from run to run
        with suppress(TypeError):
            baskets, kinds = list(map(sorted, baskets)), {list}
    if not fields and kinds <= {list, tuple}:
        batch = Batch.of(baskets)
        if all_text(batch.names):
            return batch
        if set(map(type, batch.names)) <= {int, str}:
            return Batch(batch.offsets, list(map(str, batch.names)))
    is_mapped = (reading and reading.columns) or any("." in name for name in fields)
    if kinds in ({dict}, {Basket}) and not is_mapped:
        with suppress(msgspec.ValidationError):
            typed: Any = msgspec.convert(baskets, list[_Given], from_attributes=True)
            return assemble(typed, {}, zone, fields, case_sensitive)
    if kinds == {str}:
        raise UsageError(
            "a basket is a list of items, so give [['tea', 'jam']], not ['tea', 'jam']"
        )
    shapes = Shapes(reading or ReadSettings(), fields)
    receipts, faults = [], {}
    for row, basket in enumerate(baskets):
        try:
            receipts.append(shapes.receipt(basket))
        except Unreadable as error:
            receipts.append(Receipt([]))
            faults[row] = error.fault
    return assemble(receipts, faults, zone, fields, case_sensitive)
