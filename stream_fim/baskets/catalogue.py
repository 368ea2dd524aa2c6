"""Item identity: from every spelling of an item to one small number, and back."""

import numpy as np
from xxhash import xxh3_64_intdigest

from stream_fim.arrays import Flags, Objects, Ragged, Words, grown
from stream_fim.baskets.batch import Batch, in_order_of_use
from stream_fim.baskets.dimensions import Dimensions
from stream_fim.baskets.spellings import Spellings
from stream_fim.errors import UsageError
from stream_fim.journal import Journal, Stored
from stream_fim.settings.patterns import PatternSettings
from stream_fim.settings.values import fold

MAX_ITEM_LENGTH = 1000
MAX_ITEMS = 5_000_000
# What a spelling gets instead of a number.
BLANK, TOO_LONG, NO_ROOM = -1, -2, -3
_PAGE = 256


class Catalogue:
    """The items of one scope. The number of a forgotten item is given out again."""

    def __init__(self, settings: PatternSettings) -> None:
        self.names: Objects = np.zeros(0, object)
        """By number: the first spelling seen."""
        self.keys: Words = np.zeros(0, np.uint64)
        """By number: a hash of the item, the same in every catalogue."""
        self.descriptions: dict[str, str] = {}
        """From a name that is a code to its product's name."""
        self.products: Flags = np.zeros(0, np.bool_)
        """By number: whether the item is something sold, and not a category or an attribute."""
        self.settings = settings
        self.dimensions = Dimensions(settings, self)
        self._prefixes = tuple(map(self.fold, settings.prefixes))
        self._numbers: dict[str, int] = {}
        self._spellings = Spellings()
        self._free: list[int] = []
        self._changed_pages: set[int] = set()

    @property
    def size(self) -> int:
        """Every number is below this."""
        return len(self._numbers) + len(self._free)

    def fold(self, name: str) -> str:
        return fold(name, self.settings.case_sensitive)

    def unquoted(self, name: str) -> str:
        """A product's name without the quotes that keep it apart from a category or attribute."""
        return name[1:-1] if self._needs_quotes(self.fold(name)) else name

    def derived(self, name: str, limited: bool = True) -> int:
        """The number of a category or an attribute, or a negative one past a limit."""
        number = self._numbers.get(folded := self.fold(name))
        if number is None:
            if limited and (len(name) > MAX_ITEM_LENGTH or len(self._numbers) >= MAX_ITEMS):
                return NO_ROOM
            number = self._free.pop() if self._free else len(self._numbers)
            self._enter(number, name, folded, is_product=False)
        return number

    def find(self, spelling: str) -> int:
        """The item's number, or a negative one if it is unknown."""
        return self._numbers.get(self.fold(spelling), BLANK)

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
        return self.dimensions.mined(baskets)

    def keep(self, present: Flags) -> None:
        """Forget the items that are not flagged."""
        gone = set(np.flatnonzero(~present[: self.size]).tolist()).difference(self._free)
        if not gone:
            return
        for number in gone:
            del self._numbers[self.fold(self.names[number])]
            self.descriptions.pop(self.names[number], None)
            self.names[number] = None
            self._changed_pages.add(number // _PAGE)
        self._spellings.keep(present)
        self._free = sorted([*self._free, *gone], reverse=True)

    def save(self, journal: Journal) -> None:
        for page in self._changed_pages:
            span = slice(page * _PAGE, min((page + 1) * _PAGE, self.size))
            names = self.names[span].tolist()
            columns = names, list(map(self.descriptions.get, names)), self.products[span].tolist()
            journal.put(f"items/{page}", columns)
        self._changed_pages.clear()
        self.dimensions.save(journal)

    def restore(self, stored: Stored) -> None:
        for page in stored.numbered("items"):
            for name, description, is_product in zip(*stored.take(f"items/{page}"), strict=True):
                if name is None:
                    self._make_room(self.size)
                    self._free.append(self.size)
                    continue
                self._enter(self.size, name, folded := self.fold(name), is_product)
                if is_product and folded.startswith(self._prefixes):
                    raise UsageError(
                        f"the stored product {name!r} would be taken for a category; "
                        "give that level of the taxonomy another name"
                    )
                if description is not None:
                    self.descriptions[name] = description
        self._free.reverse()
        self._changed_pages.clear()
        self.dimensions.restore(stored)

    def _number(self, spelling: str) -> int:
        if len(spelling) > MAX_ITEM_LENGTH:
            return TOO_LONG
        folded = self.fold(spelling)
        if not folded:
            return BLANK
        if self._prefixes and self._needs_quotes(folded):
            spelling, folded = f'"{spelling.strip()}"', f'"{folded}"'
        number = self._numbers.get(folded)
        if number is None:
            if len(self._numbers) >= MAX_ITEMS:
                return NO_ROOM
            number = self._free.pop() if self._free else len(self._numbers)
            self._enter(number, spelling.strip(), folded, is_product=True)
        return number

    def _needs_quotes(self, folded: str) -> bool:
        return folded.lstrip('"').startswith(self._prefixes)

    def _enter(self, number: int, name: str, folded: str, is_product: bool) -> None:
        if number >= len(self.names):
            self._make_room(number)
        self.names[number], self.keys[number] = name, xxh3_64_intdigest(folded.encode())
        self.products[number] = is_product
        self._numbers[folded] = number
        self._changed_pages.add(number // _PAGE)

    def _make_room(self, number: int) -> None:
        self.names = grown(self.names, number + 1, fill=None)
        self.keys = grown(self.keys, number + 1)
        self.products = grown(self.products, number + 1)

    def _describe(self, number: int, description: str) -> None:
        if number >= 0 and self.names[number] not in self.descriptions:
            self.descriptions[self.names[number]] = description
            self._changed_pages.add(number // _PAGE)
