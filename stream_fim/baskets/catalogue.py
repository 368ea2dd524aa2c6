"""Item identity: from every spelling of an item to one small number, and back."""

import unicodedata
from collections.abc import Iterable
from typing import Self

import numpy as np
from xxhash import xxh3_64_intdigest

from stream_fim.arrays import Flags, Ints, Objects, Ragged, Words, grown
from stream_fim.baskets.batch import Batch, in_order_of_use
from stream_fim.baskets.spellings import Spellings
from stream_fim.journal import Journal, Stored
from stream_fim.settings.patterns import PatternSettings

MAX_ITEM_LENGTH = 1000
MAX_ITEMS = 5_000_000
# What a spelling gets instead of a number.
BLANK, TOO_LONG, NO_ROOM = -1, -2, -3
_PAGE = 256


def fold(name: str, case_sensitive: bool = False) -> str:
    """The form in which two spellings of one item are equal.

    >>> fold(" Cafe\\u0301 ") == fold("CAFÉ")
    True
    """
    if name.isascii():
        return name.strip() if case_sensitive else name.strip().lower()
    name = unicodedata.normalize("NFKC", name).strip()
    return name if case_sensitive else unicodedata.normalize("NFKC", name.casefold())


class Catalogue:
    """The items of one scope. The number of a forgotten item is given out again."""

    def __init__(self, case_sensitive: bool = False, excluded: Iterable[str] = ()) -> None:
        self.names: Objects = np.zeros(0, object)
        """By number: the first spelling seen."""
        self.keys: Words = np.zeros(0, np.uint64)
        """By number: a hash of the item, the same in every catalogue."""
        self.descriptions: dict[str, str] = {}
        """From a name that is a code to its product's name."""
        self._case_sensitive = case_sensitive
        self._excluded = {fold(name, case_sensitive) for name in excluded}
        self._ignored: Flags = np.zeros(0, np.bool_)
        self._numbers: dict[str, int] = {}
        self._spellings = Spellings()
        self._free: list[int] = []
        self._changed_pages: set[int] = set()

    @classmethod
    def of(cls, settings: PatternSettings) -> Self:
        return cls(settings.case_sensitive, settings.excluded)

    @property
    def products(self) -> Flags:
        """By number: whether the item is something that is sold."""
        return np.ones(len(self.names), np.bool_)

    @property
    def size(self) -> int:
        """Every number is below this."""
        return len(self._numbers) + len(self._free)

    def find(self, spelling: str) -> int:
        """The item's number, or a negative one if it is unknown."""
        return self._numbers.get(fold(spelling, self._case_sensitive), BLANK)

    def encode(self, batch: Batch) -> Ragged:
        """The batch's items as numbers, one for one. New items are entered."""
        spellings, places = batch.names, None
        if batch.codes is not None:
            used, places = in_order_of_use(batch.codes, len(spellings))
            spellings = [spellings[code] for code in used.tolist()]
        numbers = self._spellings.numbers(spellings, self._number)
        if batch.descriptions:
            for spelling, number in zip(spellings, numbers.tolist(), strict=True):
                if spelling in batch.descriptions:
                    self._describe(number, batch.descriptions[spelling])
        return Ragged(batch.offsets, numbers if places is None else numbers.take(places))

    def mined(self, baskets: Ragged) -> Ragged:
        """The baskets as they are counted: without the excluded items."""
        return baskets.where(~self._ignored[baskets.values]) if self._excluded else baskets

    def keep(self, present: Flags) -> None:
        """Forget the items that are not flagged."""
        gone = set(np.flatnonzero(~present[: self.size]).tolist()).difference(self._free)
        if not gone:
            return
        for number in gone:
            del self._numbers[fold(self.names[number], self._case_sensitive)]
            self.descriptions.pop(self.names[number], None)
            self.names[number] = None
            self._changed_pages.add(number // _PAGE)
        self._spellings.keep(present)
        self._free = sorted([*self._free, *gone], reverse=True)

    def save(self, journal: Journal) -> None:
        for page in self._changed_pages:
            names = self.names[page * _PAGE : min((page + 1) * _PAGE, self.size)].tolist()
            journal.put(f"items/{page}", [names, list(map(self.descriptions.get, names))])
        self._changed_pages.clear()

    def restore(self, stored: Stored) -> None:
        for page in stored.numbered("items"):
            for name, description in zip(*stored.take(f"items/{page}"), strict=True):
                if name is None:
                    self._make_room(self.size)
                    self._free.append(self.size)
                    continue
                self._enter(self.size, name, fold(name, self._case_sensitive))
                if description is not None:
                    self.descriptions[name] = description
        self._free.reverse()
        self._changed_pages.clear()

    def _number(self, spelling: str) -> int:
        if len(spelling) > MAX_ITEM_LENGTH:
            return TOO_LONG
        folded = fold(spelling, self._case_sensitive)
        if not folded:
            return BLANK
        number = self._numbers.get(folded)
        if number is None:
            if len(self._numbers) >= MAX_ITEMS:
                return NO_ROOM
            number = self._free.pop() if self._free else len(self._numbers)
            self._enter(number, spelling.strip(), folded)
        return number

    def _enter(self, number: int, name: str, folded: str) -> None:
        if number >= len(self.names):
            self._make_room(number)
        self.names[number], self.keys[number] = name, xxh3_64_intdigest(folded.encode())
        self._ignored[number] = folded in self._excluded
        self._numbers[folded] = number
        self._changed_pages.add(number // _PAGE)

    def _make_room(self, number: int) -> None:
        self.names = grown(self.names, number + 1, fill=None)
        self.keys = grown(self.keys, number + 1)
        self._ignored = grown(self._ignored, number + 1)

    def _describe(self, number: int, description: str) -> None:
        if number >= 0 and self.names[number] not in self.descriptions:
            self.descriptions[self.names[number]] = description
            self._changed_pages.add(number // _PAGE)
