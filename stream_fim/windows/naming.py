"""Each item's stay in the window: the name that it gets on entering, and when it is forgotten.

Partitions are read in any order, and some far ahead, so arrival must decide nothing. A basket's
spellings and descriptions wait with it, and count only when it enters the window. The earliest
basket's are then taken, and kept until the item is forgotten. Between baskets of the very same
time, the text that sorts first is taken.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

import numpy as np

from stream_fim.baskets.batch import objects
from stream_fim.baskets.catalogue import Catalogue
from stream_fim.baskets.intake import NO_BLOCK, Accepted
from stream_fim.baskets.texts import ItemTexts
from stream_fim.native.arrays import Flags, Ints, Objects, Ragged, grown
from stream_fim.native.jit import kernel, step

PackedClaims = tuple[bytes, bytes, list[str]]
_NEVER = np.iinfo(np.int64).max


class Claims(NamedTuple):
    """The texts that some baskets have for their items: spellings, or else descriptions."""

    items: Ints
    turns: Ints
    """Each one's basket's time, or in a count window its place in the block."""
    texts: Objects

    def where(self, kept: Flags) -> Self:
        return type(self)(self.items[kept], self.turns[kept], self.texts[kept])

    def pack(self) -> PackedClaims:
        """Baskets of one time repeat their claims, so each is written once."""
        pairs = zip(self.items.tolist(), self.texts.tolist(), strict=True)
        once = list(dict(zip(pairs, range(len(self.items)), strict=True)).values())
        items, turns, texts = (column[once] for column in self)
        return items.astype("<i4").tobytes(), turns.astype("<i8").tobytes(), texts.tolist()

    @classmethod
    def unpack(cls, packed: PackedClaims) -> Self:
        return cls(
            np.frombuffer(packed[0], "<i4"), np.frombuffer(packed[1], "<i8"), objects(packed[2])
        )


class Naming(NamedTuple):
    """What some waiting baskets call those of their items that may need a name when they enter."""

    spellings: list[Claims]
    descriptions: list[Claims]


class ItemLifetimes:
    """Names each item when it enters the window, and forgets it when it has left."""

    def __init__(self, catalogue: Catalogue, blocks: int) -> None:
        self._catalogue, self._blocks = catalogue, blocks
        self._last_block: Ints = np.zeros(0, np.int64)
        """By item: the newest block that has entered with it."""
        self._earliest: Ints = np.zeros(0, np.int64)
        """By item: room for `_claims` to work in, and all `_NEVER` between uses."""

    def naming(self, accepted: Accepted, baskets: Ints, turns: Ints, ahead: int | None) -> Naming:
        """The spellings and descriptions that some accepted baskets of one block offer.

        `ahead` is that block if other slides may come first, which can forget its items.
        """
        catalogue, naming = self._catalogue, Naming([], [])
        self._make_room()
        staying = NO_BLOCK if ahead is None else ahead - self._blocks

        def claim(into: list[Claims], texts: ItemTexts, rows: Ints, known: Flags) -> None:
            lines, last_block = texts.lines, self._last_block
            found = _claims(*lines, rows, turns, staying, known, last_block, self._earliest)
            if found.size:
                into.append(Claims(lines.values.take(found[0]), found[1], texts.at(found[0])))

        rows = accepted.rows[baskets]
        claim(naming.spellings, accepted.spellings, rows, catalogue.settled)
        if accepted.descriptions:
            size = catalogue.size
            undescribed = ~catalogue.described[:size] | (self._last_block[:size] < staying)
            described = accepted.descriptions.given_for(undescribed)
            claim(naming.descriptions, described, rows, catalogue.described)
        if accepted.attributes:
            claim(naming.spellings, accepted.attributes, baskets, catalogue.settled)
        return naming

    def enter(self, entering: dict[int, Ragged], namings: Sequence[Naming] = ()) -> None:
        """Note the baskets that one slide brings in, and name the items that are new."""
        catalogue = self._catalogue
        self._make_room()
        spellings = [claims for naming in namings for claims in naming.spellings]
        if any(catalogue.names.take(c.items).tolist() != c.texts.tolist() for c in spellings):
            new = _joined(spellings, catalogue.settled)
            if len(disputed := new.items[new.texts != catalogue.names[new.items]]):
                catalogue.respell(_earliest(new.where(np.isin(new.items, disputed))))
        if descriptions := [claims for naming in namings for claims in naming.descriptions]:
            catalogue.describe(_earliest(_joined(descriptions, catalogue.described)))
        for block, baskets in entering.items():
            flags = catalogue.settled, catalogue.unsaved
            _note_block(self._last_block, *flags, baskets.values, block)

    def forget(self, oldest: int, waiting: Iterable[Ragged]) -> None:
        """Forget the items that are in no block from `oldest` on.

        Those in waiting baskets keep their numbers, and nothing else.
        """
        self._make_room()
        inside, awaited = self._last_block >= oldest, np.zeros(len(self._last_block), np.bool_)
        for baskets in waiting:
            awaited[baskets.values] = True
        self._last_block[~inside] = NO_BLOCK
        self._catalogue.unsettle(np.flatnonzero(awaited & ~inside))
        self._catalogue.dimensions.keep(inside | awaited)

    def _make_room(self) -> None:
        if (size := self._catalogue.size) > len(self._earliest):
            self._last_block = grown(self._last_block, size, NO_BLOCK)
            self._earliest = grown(self._earliest, size, _NEVER)


def _joined(parts: list[Claims], known: Flags) -> Claims:
    """The claims together, without those for items that are `known`."""
    claims = Claims(*map(np.concatenate, zip(*parts, strict=True)))
    return claims.where(~known[claims.items])


def _earliest(claims: Claims) -> dict[int, str]:
    """Each item's text in its earliest basket."""
    items, turns, texts = (column.tolist() for column in claims)
    latest_first = sorted(zip(turns, map(str.strip, texts), items, strict=True), reverse=True)
    return {item: text for _, text, item in latest_first}


@kernel
def _claims(
    offsets: Ints,
    items: Ints,
    rows: Ints,
    turns: Ints,
    staying: int,
    known: Flags,
    last_block: Ints,
    earliest: Ints,
) -> Ints:
    """A row with the lines of each item's earliest baskets, one a basket, and one of their turns.

    An item is passed over if it is `known` and in a block from `staying` on.
    """
    room = 0
    for row in rows:
        room += offsets[row + 1] - offsets[row]
    places, baskets, size = np.empty(room, np.int64), np.empty(room, np.int64), 0
    for basket, row in enumerate(rows):
        for place in range(offsets[row], offsets[row + 1]):
            item = items[np.uint64(place)]
            if item < 0:
                continue
            if known[np.uint32(item)] and (staying == NO_BLOCK or last_block[item] >= staying):
                continue
            if turns[basket] <= earliest[item]:
                earliest[item], places[size], baskets[size] = turns[basket], place, basket
                size += 1
    kept = 0
    for number in range(size):
        if turns[baskets[number]] == earliest[items[places[number]]]:
            places[kept], baskets[kept] = places[number], baskets[number]
            kept += 1
    size = 0
    for number in range(kept):  # `earliest` now notes the last basket, as a number that no turn is.
        item = items[places[number]]
        if earliest[item] != _NEVER - 1 - baskets[number]:
            earliest[item] = _NEVER - 1 - baskets[number]
            places[size], baskets[size] = places[number], turns[baskets[number]]
            size += 1
    found = np.empty((2, size), np.int64)
    for number in range(size):
        found[0, number], found[1, number] = places[number], baskets[number]
        earliest[items[places[number]]] = _NEVER
    return found


@step
def _note_block(last_block: Ints, settled: Flags, unsaved: Flags, items: Ints, block: int) -> None:
    """Note that the items are in this block, and settle them."""
    for place in range(len(items)):
        item = np.uint32(items[place])
        last_block[item] = max(last_block[item], block)
        if not settled[item]:
            settled[item] = unsaved[item] = True
