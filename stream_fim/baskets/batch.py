"""Records in columns: the one form in which files, Kafka and Python hand over baskets."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import reduce
from operator import iconcat
from typing import Any, NamedTuple, Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from stream_fim.native.arrays import (
    Flags,
    Floats,
    Ints,
    Objects,
    Ragged,
    Words,
    offsets_of,
    places_of,
)
from stream_fim.native.jit import kernel

NO_TIME = np.iinfo(np.int64).min

# Optional columns with one value a record, and the value that means "none".
_COLUMNS: dict[str, tuple[Any, Any]] = {
    "times": (np.int64, NO_TIME),
    "receipts": (np.uint64, 0),
    "former_receipts": (np.uint64, 0),
    "revisions": (np.int64, 0),
    "marks": (np.int8, 0),
    "line_keys": (np.uint64, 0),
    "positions": (np.int64, -1),
    "sources": (object, None),
    "rejections": (object, None),
    "originals": (object, None),
}
# Optional float64 columns with one value an item, and the value that means "none".
_ITEM_COLUMNS = {"amounts": np.nan, "weights": 1.0}
_BY_LINE = "codes", *_ITEM_COLUMNS
_PACKED_REJECTIONS = "faults"
"""The name that stored batches have for the column `rejections`."""


class Mark(IntEnum):
    """What a record says that it is. Only a sale has items."""

    SALE = 0
    NOT_A_SALE = 1
    """A refund, a page view, a draft or a tombstone."""
    VOIDED = 2
    DELETED = 3
    """Among lines: the line with this key is no more."""


class Rejection(NamedTuple):
    """Why a record is rejected. Neither part quotes the record, which can hold customer data."""

    reason: str
    """One word from a fixed set, fit for a metric label."""
    detail: str


@dataclass(slots=True)
class Batch:
    """Records in arrival order, with their items still spelled as they came.

    Every record read has a row, also an empty or unreadable one, so that the miner keeps the
    only account. It also drops blank and repeated items and folds spellings: readers need not.
    A batch is never changed once it is made.
    """

    offsets: Ints
    """int64. Record ``r`` holds the items from ``offsets[r]`` to ``offsets[r + 1]``."""
    names: list[str]
    codes: Ints | None = None
    """int32. Each item as an index into `names`. If None, `names` lists the items themselves."""
    times: Ints | None = None
    """int64 milliseconds since the epoch, or `NO_TIME`."""
    receipts: Words | None = None
    """From `receipt_keys`, or 0 for a basket without an id."""
    positions: Ints | None = None
    """int64. The line in its file, or the offset in its partition."""
    sources: Objects | None = None
    """The file or partition that the position refers to."""
    rejections: Objects | None = None
    """A `Rejection` for each record that could not be read, which then has no items."""
    originals: Objects | None = None
    """Each record's bytes or text, given only by a reader that keeps rejected records."""
    fields: dict[str, Objects] = field(default_factory=dict)
    """`store`, `customer` and attributes by name, None where a record has no value."""
    descriptions: list[str | None] | None = None
    """Beside each of `names`: the product's name, on the lines that give one."""
    former_receipts: Words | None = None
    """`receipts` as the first release made them, to know redeliveries of what it stored."""
    marks: Ints | None = None
    """int8. Each record's `Mark`, or None if all are sales."""
    revisions: Ints | None = None
    """int64. Higher for a later form of a receipt: a version or a time, or 0 for none."""
    amounts: Floats | None = None
    """For each item, its line's total, or NaN. A discount or a return is negative."""
    weights: Floats | None = None
    """For each item, its quantity. Given only if the records are lines that are yet to be joined,
    and their `receipts` then leave out the time."""
    line_keys: Words | None = None
    """Among lines that can be updated or deleted: each one's own identity."""
    joined_names: bytes | None = field(default=None, init=False, repr=False, compare=False)
    """`spellings.joined(names)`, if its maker has had to work that out anyway."""

    @classmethod
    def of(cls, baskets: Sequence[Sequence[str]], **columns: Any) -> Self:
        lengths = np.fromiter(map(len, baskets), np.int64, len(baskets))
        return cls(offsets_of(lengths), reduce(iconcat, baskets, []), **columns)

    @classmethod
    def concat(cls, batches: Sequence[Self]) -> Self:
        if len(batches) == 1:
            return batches[0]
        names: list[str] = []
        parts = []
        starts: dict[int, int] = {}  # Slices of one batch share their names.
        for batch in batches:
            if id(batch.names) not in starts:
                starts[id(batch.names)] = len(names)
                names += batch.names
            parts.append(Ragged(batch.offsets, batch.items.values + starts[id(batch.names)]))
        items = Ragged.concat(parts)

        def joined(columns: list[Any], dtype: Any, none: Any) -> NDArray[Any] | None:
            if all(column is None for column in columns):
                return None
            pairs = zip(batches, columns, strict=True)
            return np.concatenate(
                [np.full(len(b), none, dtype) if c is None else c for b, c in pairs]
            )

        columns: dict[str, Any] = {
            name: joined([getattr(batch, name) for batch in batches], *kind)
            for name, kind in _COLUMNS.items()
        }
        columns["fields"] = {
            name: joined([batch.fields.get(name) for batch in batches], object, None)
            for name in dict.fromkeys(name for batch in batches for name in batch.fields)
        }
        for name, none in _ITEM_COLUMNS.items():
            given = [(batch.offsets[-1], getattr(batch, name)) for batch in batches]
            if any(column is not None for _, column in given):
                filled = [np.full(size, none) if c is None else c for size, c in given]
                columns[name] = np.concatenate(filled)
        if described := {id(b.names): b.descriptions for b in batches if b.descriptions}:
            columns["descriptions"] = [None] * len(names)
            for key, texts in described.items():
                columns["descriptions"][starts[key] : starts[key] + len(texts)] = texts
        return cls(items.offsets, names, items.values, **columns)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def items(self) -> Ragged:
        """Each record's items as indices into `names`."""
        codes = np.arange(len(self.names), dtype=np.int32) if self.codes is None else self.codes
        return Ragged(self.offsets, codes)

    def slice(self, start: int, stop: int) -> Self:
        if start == 0 and stop >= len(self):
            return self
        offsets = self.offsets[start : stop + 1]
        span = slice(offsets.item(0), offsets.item(-1))
        part = self._select(slice(start, stop), span, offsets - span.start)
        if self.codes is None:
            part.names = self.names[span]
            part.descriptions = self.descriptions and self.descriptions[span]
        return part

    def take(self, rows: Ints) -> Self:
        offsets, lines = places_of(self.offsets, rows)
        part = self._select(rows, lines, offsets)
        if self.codes is None:
            part.codes = lines.astype(np.int32)
        return part

    def where(self, kept: Flags) -> Self:
        """The same records with only the items flagged."""
        offsets, codes = self.items.where(kept)
        columns = {name: column[kept] for name, column in self._item_columns.items()}
        return replace(self, offsets=offsets, codes=codes, **columns)

    @property
    def _item_columns(self) -> dict[str, Any]:
        return {name: c for name in _ITEM_COLUMNS if (c := getattr(self, name)) is not None}

    def _select(self, rows: Any, lines: Any, offsets: Ints) -> Self:
        """Those records, whose items are at `lines`."""
        fields = {name: column[rows] for name, column in self.fields.items()}
        part = type(self)(offsets, self.names, fields=fields, descriptions=self.descriptions)
        for names, chosen in (_COLUMNS, rows), (_BY_LINE, lines):
            for name in names:
                if (column := getattr(self, name)) is not None:
                    setattr(part, name, column[chosen])
        return part

    def pack(self) -> bytes:
        """The batch as bytes, with each name that it uses written once."""
        items = self.items
        used, places = _in_order_of_use(items.values, len(self.names))
        names: list[Any] = [self.names[code] for code in used.tolist()]
        texts = self.descriptions and [self.descriptions[code] for code in used.tolist()]
        if is_described := any(texts or ()):
            names = list(zip(names, texts or (), strict=True))
        if len(distinct := dict.fromkeys(names)) < len(names):
            numbers = dict(zip(distinct, range(len(distinct)), strict=True))
            places = np.fromiter(map(numbers.__getitem__, names), np.int32, len(names)).take(places)
        columns = {
            name: column.tolist() if dtype is object else column.astype(dtype).tobytes()
            for name, (dtype, _) in _COLUMNS.items()
            if (column := getattr(self, name)) is not None
        }
        columns |= {name: c.astype(np.float64).tobytes() for name, c in self._item_columns.items()}
        if "rejections" in columns:
            columns[_PACKED_REJECTIONS] = columns.pop("rejections")
        return msgspec.msgpack.encode(
            [
                items.lengths.astype(np.int32).tobytes(),
                [name for name, _ in distinct] if is_described else list(distinct),
                places.tobytes(),
                columns,
                {name: column.tolist() for name, column in self.fields.items()},
                [text for _, text in distinct] if is_described else None,
            ],
            enc_hook=str.__str__,  # for subclasses of str, such as NumPy's
        )

    @classmethod
    def unpack(cls, data: bytes) -> Self:
        lengths, names, codes, packed, fields, descriptions = msgspec.msgpack.decode(data)
        if isinstance(descriptions, dict):  # The first release had them by name.
            descriptions = list(map(descriptions.get, names)) if descriptions else None
        if _PACKED_REJECTIONS in packed:
            pairs = packed.pop(_PACKED_REJECTIONS)
            packed["rejections"] = [pair and Rejection(*pair) for pair in pairs]
        columns: dict[str, Any] = {
            name: objects(column)
            if isinstance(column, list)
            else np.frombuffer(column, _COLUMNS.get(name, (np.float64,))[0]).copy()
            for name, column in packed.items()
        }
        return cls(
            offsets_of(np.frombuffer(lengths, np.int32)),
            names,
            np.frombuffer(codes, np.int32).copy(),
            fields={name: objects(column) for name, column in fields.items()},
            descriptions=descriptions,
            **columns,
        )


def objects(values: Sequence[Any]) -> Objects:
    """A column of Python objects. `np.array` would take tuples among them for rows."""
    return np.fromiter(values, object, len(values))


@kernel
def _in_order_of_use(codes: Ints, size: int) -> tuple[Ints, Ints]:
    """The distinct codes by first use, and each code's place among them."""
    place_after = np.zeros(size, np.int32)
    used, places = np.empty(min(size, len(codes)), np.int32), np.empty(len(codes), np.int32)
    count = 0
    for index, code in enumerate(codes):
        if place_after[code] == 0:
            used[count] = code
            count += 1
            place_after[code] = count
        places[index] = place_after[code] - 1
    return used[:count], places
