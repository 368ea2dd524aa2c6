"""Item identity: from every spelling of an item to one small number, and back."""

from collections import Counter
from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np
from xxhash import xxh3_64_intdigest

from stream_fim.baskets.batch import Batch, objects
from stream_fim.baskets.dimensions import Dimensions
from stream_fim.baskets.limits import MAX_ITEM_LENGTH, MAX_ITEMS, shortened
from stream_fim.baskets.listings import Listings
from stream_fim.baskets.spellings import UNKNOWN, Spellings
from stream_fim.baskets.spending import Spending
from stream_fim.checkpointing.journal import Journal, Stored
from stream_fim.errors import UsageError
from stream_fim.native.arrays import Flags, Ints, Objects, Ragged, Words, grown
from stream_fim.native.jit import step
from stream_fim.settings.categories import Labels
from stream_fim.settings.patterns import PatternSettings
from stream_fim.settings.values import fold, fold_all

# What a spelling gets instead of a number.
BLANK, TOO_LONG, NO_ROOM = -1, -2, -3
_PAGE = 256
_FEW_SPELLINGS = 48
"""For so few, a dictionary is quicker than `Spellings`."""
_CODES_AN_ITEM, _SPELLINGS_AN_ITEM = 16, 4
"""How much larger than the catalogue its two caches may be."""


class Catalogue:
    """The items of one scope. The number of a forgotten item is given out again."""

    def __init__(self, settings: PatternSettings) -> None:
        self.names: Objects = np.zeros(0, object)
        """By number: the spelling that is shown."""
        self.settled: Flags = np.zeros(0, np.bool_)
        """By number: whether a window has chosen that spelling. Until then it is the first seen."""
        self.keys: Words = np.zeros(0, np.uint64)
        """By number: a hash of the item, the same in every catalogue."""
        self.descriptions: dict[str, str] = {}
        """From a name that is a code to its product's name: the table's, or else the sales'."""
        self.described: Flags = np.zeros(0, np.bool_)
        """By number: whether the sales have given it a description."""
        self.products: Flags = np.zeros(0, np.bool_)
        """By number: whether the item is something sold, and not a category or an attribute.
        With `level`, that level's categories count as sold."""
        self.edited: Flags = np.zeros(0, np.bool_)
        """By restored number: whether the product table has changed its name or categories."""
        self.unsaved: Flags = np.zeros(0, np.bool_)
        """By number: whether the item has changed since the last `save`."""
        self.sweeps = 0
        """How often numbers have been set free for other items."""
        self.settings = settings
        self.dimensions = Dimensions(settings, self)
        self.spending = Spending(self.dimensions)
        self._level_prefix = (self.fold(f"{settings.level}:"),) if settings.level else ()
        self._prefixes = (*map(self.fold, settings.prefixes), *self._level_prefix)
        self.listings = Listings(settings, self._prefixes)
        self._sold_as = {} if settings.products else self.descriptions
        """The descriptions that the sales gave. Only these are stored."""
        self._sold: Flags = np.zeros(0, np.bool_)
        """`products` without any level's categories, since another run may mine another level."""
        self._numbers: dict[str, int] = {}
        self._spellings = Spellings()
        self._coded_names: list[str] | None = None
        self._by_code: Ints = np.zeros(0, np.int32)
        self._free: list[int] = []

    @property
    def size(self) -> int:
        """Every number is below this."""
        return len(self._numbers) + len(self._free)

    @property
    def has_names(self) -> bool:
        return bool(self.settings.products or self.descriptions)

    @property
    def has_categories(self) -> bool:
        """Whether a product table gives any, which events then carry."""
        return bool(self.settings.products and self.settings.products.categories)

    def categories_of(self, name: str) -> Labels:
        """Those above a product or a category, narrowest first, whether or not it has been sold."""
        return self.listings.categories(name)

    def category_codes(self) -> Ints:
        """By number: the codes of `categories_of` in `settings.categories`, and then -1."""
        return self.listings.codes

    def mined_name(self, name: str) -> str:
        """What a product is mined as: with `level` its category, and otherwise itself."""
        return self.listings.mined_category(name) or name

    def mined_descriptions(self) -> dict[str, str]:
        """`descriptions` without the products that give way to their categories."""
        if not self.settings.level:
            return self.descriptions
        return {c: name for c, name in self.descriptions.items() if self.mined_name(c) == c}

    def shown_names(self) -> dict[str, str]:
        """Those, for people: where two codes share a name, each has its code too."""
        names = self.mined_descriptions()
        uses = Counter(map(str.casefold, names.values()))
        return {c: f"{n} ({c})" if uses[n.casefold()] > 1 else n for c, n in names.items()}

    def fold(self, name: str) -> str:
        return fold(name, self.settings.case_sensitive)

    def unquoted(self, name: str) -> str:
        """A product's name without the quotes that keep it apart from a category or attribute."""
        return name[1:-1] if self._needs_quotes(self.fold(name)) else name

    def derived(self, name: str, limited: bool = True) -> int:
        """The number of a category or an attribute, or a negative one if there is no room."""
        if (folded := self.fold(name)) not in self._numbers:
            if limited and len(self._numbers) >= MAX_ITEMS:
                return NO_ROOM
            self._set([self._give_number(folded)], [name], [folded], are_products=False)
        return self._numbers[folded]

    def find(self, spelling: str) -> int:
        """The item's number, or a negative one if it is unknown."""
        folded = self.fold(spelling)
        if self._level_prefix and folded not in self._numbers:  # It may be a category's bare name.
            folded = self._level_prefix[0] + folded
        return self._numbers.get(folded, BLANK)

    def encode(self, batch: Batch) -> Ragged:
        """The batch's items as numbers, one for one. New items are entered."""
        if batch.codes is None:
            return Ragged(batch.offsets, self._numbers_of(batch.names, batch.joined_names))
        if len(batch.names) > _CODES_AN_ITEM * (self.size + len(batch.codes)):
            # A small scope must not have a table as long as the names of the whole feed.
            spellings = list(map(batch.names.__getitem__, batch.codes.tolist()))
            return Ragged(batch.offsets, self._numbers_of(spellings))
        # The slices of a batch share its names, so each is looked up once for them all.
        if batch.names is not self._coded_names:
            self._coded_names, self._by_code = batch.names, np.zeros(0, np.int32)
        if len(self._by_code) < len(batch.names):
            self._by_code = grown(self._by_code, len(batch.names), UNKNOWN)
        numbers = np.empty(len(batch.codes), np.int32)
        if new := _translate(batch.codes, self._by_code, numbers):
            codes = numbers[:new].tolist()
            self._by_code.put(codes, self._numbers_of([batch.names[code] for code in codes]))
            _translate(batch.codes, self._by_code, numbers)
        return Ragged(batch.offsets, numbers)

    def mined(self, baskets: Ragged) -> Ragged:
        return self.dimensions.mined(baskets)

    def respell(self, spellings: dict[int, str]) -> None:
        """Show these items, which are not yet `settled`, in those of their spellings."""
        for number, name in spellings.items():
            if name != self.names[number]:
                is_quoted = self.products[number] and self._needs_quotes(self.fold(name))
                listed = self.descriptions.pop(self.names[number], None)
                self.names[number] = f'"{name}"' if is_quoted else name
                if listed:
                    self.descriptions[self.names[number]] = listed

    def describe(self, descriptions: dict[int, str]) -> None:
        for number, description in descriptions.items():
            if text := shortened(description):
                self._sold_as[self.names[number]], self.described[number] = text, True
                self.descriptions.setdefault(self.names[number], text)
                self.unsaved[number] = True

    def unsettle(self, numbers: Ints) -> None:
        """Drop these items' descriptions, and leave their spellings to be chosen again."""
        for name in self.names[numbers[self.described[numbers]]].tolist():
            del self._sold_as[name]
            if self.settings.products and not self.listings.name(name):
                del self.descriptions[name]
        self.unsaved[numbers] |= self.settled[numbers] | self.described[numbers]
        self.settled[numbers] = self.described[numbers] = False

    def keep(self, present: Flags) -> None:
        """Forget the items that are not flagged."""
        absent = np.flatnonzero(~present[: self.size])
        gone = absent[self.names[absent].astype(bool)]  # The others are free already.
        if len(self._spellings) > _SPELLINGS_AN_ITEM * self.size:
            self._spellings = Spellings()
        if not len(gone):
            return
        self.sweeps += 1
        for folded in fold_all(self.names[gone].tolist(), self.settings.case_sensitive):
            del self._numbers[folded]
        self.unsettle(gone)
        for name in self.names[gone].tolist() if self.settings.products else ():
            self.descriptions.pop(name, None)
        self.names[gone], self.unsaved[gone] = None, True
        self._spellings.keep(present)
        self._coded_names, self._by_code = None, np.zeros(0, np.int32)
        self._free = sorted([*self._free, *gone.tolist()], reverse=True)

    def save(self, journal: Journal) -> None:
        for page in set((self.unsaved.nonzero()[0] // _PAGE).tolist()):
            span = slice(page * _PAGE, min((page + 1) * _PAGE, self.size))
            names = self.names[span].tolist()
            flags = self._sold[span].tolist(), self.settled[span].tolist()
            columns: list[Any] = [names, list(map(self._sold_as.get, names)), *flags]
            if self.settings.products:
                columns.append(self.listings.digests[span].astype("<u8").tobytes())
            journal.put(f"items/{page}", columns)
        self.unsaved.fill(False)
        self.dimensions.save(journal)

    def restore(self, stored: Stored) -> None:
        pages = [stored.take(f"items/{page}") for page in stored.numbered("items")]
        names, descriptions, products = ([v for page in pages for v in page[n]] for n in range(3))
        self._make_room(len(names))
        self._free = [number for number, name in enumerate(names) if name is None][::-1]
        # The first release stored no fourth column: a name was settled as soon as it was seen.
        self.settled[: len(names)] = [bool(v) for p in pages for v in p[3 if len(p) > 3 else 0]]
        numbers, products = (
            list(compress(column, names)) for column in (range(len(names)), products)
        )
        names = list(filter(None, names))
        folded = fold_all(names, self.settings.case_sensitive)
        self._numbers.update(zip(folded, numbers, strict=True))
        self._set(numbers, names, folded, products)
        self.describe({number: text for number, text in enumerate(descriptions) if text})
        self.unsaved.fill(False)
        self._note_edits(pages)
        for key in compress(folded, products) if self._prefixes else ():
            if key.startswith(self._prefixes):
                raise UsageError(
                    f"the stored product {key!r} would be taken for a category; "
                    "give that level of the table another name"
                )
        self.dimensions.restore(stored)

    def _note_edits(self, pages: list[Any]) -> None:
        """A page has digests, as its fifth column, only if there was a product table."""
        stored = b"".join(page[4] if len(page) > 4 else bytes(8 * len(page[0])) for page in pages)
        size, self.edited = self.size, np.zeros(len(self.names), np.bool_)
        now = grown(self.listings.digests, size)[:size]
        self.edited[:size] = (np.frombuffer(stored, "<u8") != now) & self.names[:size].astype(bool)
        self.unsaved |= self.edited

    def _numbers_of(self, spellings: list[str], text: bytes | None = None) -> Ints:
        if len(spellings) <= _FEW_SPELLINGS:
            return np.array(self._look_up(spellings), np.int32)
        return self._spellings.numbers(spellings, self._look_up, text)

    def _look_up(self, spellings: list[str]) -> list[int]:
        """The products' numbers. New ones are entered."""
        names = list(map(str.strip, spellings))
        folded = fold_all(names, self.settings.case_sensitive)
        if self._prefixes:
            for place in compress(range(len(names)), list(map(self._needs_quotes, folded))):
                names[place], folded[place] = f'"{names[place]}"', f'"{folded[place]}"'
        known, numbers, new = self._numbers, list[int](), []
        for name, key in zip(names, folded, strict=True):
            if not 0 < len(name) <= MAX_ITEM_LENGTH:
                number = TOO_LONG if name else BLANK
            elif (number := known.get(key, NO_ROOM)) == NO_ROOM and len(known) < MAX_ITEMS:
                number = self._give_number(key)
                new.append(len(numbers))
            numbers.append(number)
        if new:
            entered = [numbers[place] for place in new]
            self._set(entered, [names[p] for p in new], [folded[p] for p in new], are_products=True)
        return numbers

    def _needs_quotes(self, folded: str) -> bool:
        return folded.lstrip('"').startswith(self._prefixes)

    def _give_number(self, folded: str) -> int:
        self._numbers[folded] = number = self._free.pop() if self._free else len(self._numbers)
        return number

    def _set(
        self, numbers: Sequence[int], names: Sequence[str], folded: Sequence[str], are_products: Any
    ) -> None:
        if (highest := max(numbers, default=0)) >= len(self.names):
            self._make_room(highest)
        rows = np.array(numbers, np.int64)
        self.names[rows], self.unsaved[rows] = objects(names), True
        self.keys[rows] = np.fromiter(map(xxh3_64_intdigest, map(str.encode, folded)), np.uint64)
        self.products[rows] = self._sold[rows] = are_products
        self.descriptions.update(self.listings.enter(numbers, names))

    def _make_room(self, number: int) -> None:
        self.names = grown(self.names, number + 1, fill=None)
        self.keys = grown(self.keys, number + 1)
        self.products = grown(self.products, number + 1)
        self._sold = grown(self._sold, number + 1)
        self.settled = grown(self.settled, number + 1)
        self.described = grown(self.described, number + 1)
        self.unsaved = grown(self.unsaved, number + 1)


@step
def _translate(codes: Ints, by_code: Ints, numbers: Ints) -> int:
    """Fill in the codes' numbers and return 0, unless some codes are `UNKNOWN`.

    Then `numbers` begins with those, in order of first use, and their count is returned.
    """
    new = 0
    for place in range(len(codes)):
        numbers[place] = number = by_code[np.uint32(codes[place])]
        if number == UNKNOWN:
            by_code[codes[place]], numbers[new] = NO_ROOM, codes[place]
            new += 1
    return new
