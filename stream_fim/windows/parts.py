"""The records that a window has logged for a block, in memory and as they are stored."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Self

import msgspec
import numpy as np

from stream_fim.baskets import amounts
from stream_fim.baskets.amounts import Amounts
from stream_fim.native.arrays import Ints, Ragged, Words
from stream_fim.windows.naming import Claims, Naming, PackedClaims

_NO_SLOTS, _NO_REVISIONS, _NO_ITEMS = np.zeros(0, np.uint64), np.zeros(0, int), np.zeros(0, "i4")
_NO_NAMING = Naming([], [])
_PIECE, _WORTH_NARROWING = 1 << 15, 256


class StoredPart(msgspec.Struct, array_like=True):
    block: int
    waiting: bool
    baskets: tuple[bytes, bytes]
    fingerprints: bytes
    spellings: list[PackedClaims] = []
    descriptions: list[PackedClaims] = []
    amounts: bytes = b""
    slots: bytes = b""
    revisions: bytes = b""
    amending: int = 0
    departed: bytes = b""


class Part(NamedTuple):
    """A row for each record. `baskets/receipts.py` explains slots."""

    baskets: Ragged
    """A void's is empty."""
    slots: Words = _NO_SLOTS
    """Left empty if all are 0, as `revisions` is."""
    revisions: Ints = _NO_REVISIONS
    amounts: Amounts = None
    amending: int = 0
    """While the part waits: how many of its records are corrections or voids."""
    naming: Naming = _NO_NAMING
    """Empty once the part is in the window."""
    departed: Ints = _NO_ITEMS
    """The items of baskets taken out, so that a restart forgets them at the same slide."""
    fingerprints: bytes = b""
    """What the first release stored in place of slots. They tell only redeliveries."""

    @classmethod
    def of(cls, baskets: Ragged, slots: Words, revisions: Ints, amounts: Amounts) -> Self:
        slots = slots if np.count_nonzero(slots) else _NO_SLOTS
        revisions = revisions if np.count_nonzero(revisions) else _NO_REVISIONS
        return cls(baskets, slots, revisions, amounts)

    @classmethod
    def concat(cls, parts: Sequence[Self]) -> Self:
        """Without their namings."""
        if len(parts) == 1:
            return parts[0]._replace(baskets=_widened(parts[0].baskets), naming=_NO_NAMING)
        return cls(
            Ragged.concat([_widened(part.baskets) for part in parts]),
            _column(parts, "slots"),
            _column(parts, "revisions"),
            amounts.joined([(part.baskets, part.amounts) for part in parts]),
            amending=sum(part.amending for part in parts),
            departed=np.concatenate([_NO_ITEMS, *(part.departed for part in parts)]),
            fingerprints=b"".join(part.fingerprints for part in parts),
        )

    @property
    def sales(self) -> Ragged:
        (offsets, items), lengths = self.baskets, self.baskets.lengths
        if np.count_nonzero(lengths) == len(lengths):
            return self.baskets
        return Ragged(offsets[np.append(True, lengths > 0)], items)

    def column(self, name: str) -> Any:
        """`slots` or `revisions`, with a value for each record."""
        column = getattr(self, name)
        return column if len(column) else np.zeros(self.baskets.size, column.dtype)

    def take(self, rows: Ints) -> Self:
        return self._replace(
            baskets=self.baskets.take(rows),
            slots=self.slots[rows] if len(self.slots) else self.slots,
            revisions=self.revisions[rows] if len(self.revisions) else self.revisions,
            amounts=amounts.taken(self.baskets, self.amounts, rows),
        )

    def pieces(self) -> Iterator[Self]:
        """Cut so that no entry is large: each is held whole to write, merge or read it."""
        if (size := self.baskets.size) <= _PIECE:
            yield self
            return
        rest = self
        for start in range(0, size, _PIECE):
            rows = slice(start, min(start + _PIECE, size))
            lines = slice(*self.baskets.offsets[[rows.start, rows.stop]])
            yield rest._replace(
                baskets=self.baskets.slice(rows.start, rows.stop),
                slots=self.slots[rows],
                revisions=self.revisions[rows],
                amounts=None if self.amounts is None else self.amounts[lines],
            )
            rest = self._replace(departed=_NO_ITEMS, fingerprints=b"")

    def at_rest(self) -> Self:
        """In few bytes, since only a correction needs it again. `concat` undoes that."""
        if len(self.baskets.values) < _WORTH_NARROWING:
            return self
        narrow = (a.astype(np.min_scalar_type(a.max(initial=0))) for a in self.baskets)
        return self._replace(baskets=Ragged(*narrow))

    @classmethod
    def unpack(cls, stored: StoredPart) -> Self:
        baskets, claims = Ragged.unpack(stored.baskets), (stored.spellings, stored.descriptions)
        return cls(
            baskets,
            np.frombuffer(stored.slots, "<u8").astype(np.uint64),
            np.frombuffer(stored.revisions, "<i8").astype(np.int64),
            amounts.unpacked(stored.amounts, baskets),
            stored.amending,
            Naming(*(list(map(Claims.unpack, packed)) for packed in claims)),
            np.frombuffer(stored.departed, "<i4").astype(np.int32),
            stored.fingerprints,
        )


def packed(block: int, waiting: bool, part: Part) -> StoredPart:
    spellings, descriptions = (list(map(Claims.pack, claims)) for claims in part.naming)
    return StoredPart(
        block,
        waiting,
        part.baskets.pack(),
        part.fingerprints,
        spellings,
        descriptions,
        amounts.packed(part.amounts),
        part.slots.astype("<u8").tobytes(),
        part.revisions.astype("<i8").tobytes(),
        part.amending * waiting,
        part.departed.astype("<i4").tobytes(),
    )


def unpacked(entry: Any) -> Part:
    return Part.unpack(msgspec.convert(entry, StoredPart))


def _widened(baskets: Ragged) -> Ragged:
    offsets, items = baskets
    return Ragged(offsets.astype(np.int64, copy=False), items.astype(np.int32, copy=False))


def _column(parts: Sequence[Part], name: str) -> Any:
    if any(len(getattr(part, name)) for part in parts):
        return np.concatenate([part.column(name) for part in parts])
    return Part._field_defaults[name]
