"""From baskets as they are stored to baskets as they are mined.

A stored basket holds products and the values of attributes. To mine it, excluded items go, each
product brings its categories, and each number gives way to its range::

    tea  bag  age=34      ->      tea  aisle:drinks  age=[30,40)

With `level`, a product gives way to its category of that level. So a stored window can be mined
again with other exclusions, another level, another taxonomy or other bins.
"""

import logging
from collections.abc import Iterable, Iterator
from itertools import product
from typing import TYPE_CHECKING

import numpy as np

from stream_fim.baskets.hierarchy import ATTRIBUTE, NO_HIERARCHY, PRODUCT, Hierarchy
from stream_fim.baskets.ranges import Ranges, learned_edges, number_in
from stream_fim.checkpointing.journal import Journal, Stored
from stream_fim.native.arrays import Flags, Ints, Ragged, grown, offsets_of
from stream_fim.native.jit import kernel
from stream_fim.settings.dimensions import Binning
from stream_fim.settings.patterns import PatternSettings

if TYPE_CHECKING:
    from stream_fim.baskets.catalogue import Catalogue

_NONE = -1
_AS_STORED = np.zeros(0, np.int32), np.zeros((0, 0), np.int32)
_log = logging.getLogger(__name__)


class Dimensions:
    def __init__(self, settings: PatternSettings, catalogue: "Catalogue") -> None:
        self.ranges = {
            name: Ranges(name, how.edges)
            for name, how in settings.binnings.items()
            if how and how.edges
        }
        self.unlearned = {
            name: how for name, how in settings.binnings.items() if how and how.method
        }
        """Attributes whose bins are yet to be learned. Their numbers are left out until then."""
        self.met_exclusions: set[str] = set()
        """Those of the excluded names, folded, that `mined` has left out of a basket."""
        self._settings, self._catalogue = settings, catalogue
        self._taxonomy = settings.taxonomy
        self._excluded = {catalogue.fold(name) for name in settings.exclude}
        width = max(self._taxonomy.most_above, 1) if self._taxonomy else 1
        self._above: Ints = np.zeros((0, width), np.int32)
        self._codes: Ints = np.zeros(0, np.int32)
        self._nested = np.asarray(self._taxonomy.nested if self._taxonomy else (), np.int64)
        self._levels: Ints = np.zeros(0, np.int32)
        self._mined_as: Ints = np.zeros(0, np.int32)
        self._known: Flags = np.zeros(0, np.bool_)
        self._made: dict[str, int] = {}
        self._numbers_seen: set[str] = set()
        self._merged: dict[int, list[int]] = {}
        self._forgotten: list[Ints] = []

    @property
    def hierarchy(self) -> Hierarchy:
        settings = self._settings
        if self._taxonomy is None and settings.dimensions != "inter":
            return NO_HIERARCHY
        arrays = self.levels, self._above, self._codes, self._nested
        return Hierarchy(*arrays, settings.levels == "within", settings.dimensions == "inter")

    @property
    def size(self) -> int:
        """Every item number is below this."""
        return self._catalogue.size

    @property
    def levels(self) -> Ints:
        self._make_room()
        return self._levels

    def mined(self, baskets: Ragged) -> Ragged:
        mined_as, above = self.mapping(baskets)
        return Ragged(*_expanded(baskets, mined_as, above)) if len(mined_as) else baskets

    def mapping(self, baskets: Ragged) -> tuple[Ints, Ints]:
        """For their items, by number: what each is mined as, and the categories that it brings.

        Both are empty if baskets are mined as they are stored, and -1 stands for nothing.
        """
        if not (self._excluded or self._settings.prefixes or self._settings.level):
            return _AS_STORED
        self._make_room()
        new = np.unique(baskets.values[~self._known[baskets.values]])
        if not (self._excluded or self._taxonomy or self._settings.level):
            is_sold = self._catalogue.products[new]  # Such a product is mined as it is.
            sold, new = new[is_sold], new[~is_sold]
            self._mined_as[sold], self._known[sold] = sold, True
        for item in new.tolist():
            self._place(item)
        return self._mined_as, self._above

    def keep(self, present: Flags) -> None:
        """Forget the stored items that are not flagged, and the categories of those alone.

        Ranges stay, since an attribute has only so many.
        """
        self._make_room()
        kept = np.zeros(len(self._known), np.bool_)
        kept[: len(present)] = present[: len(kept)]
        kept[[item for item in self._made.values() if self._levels[item] == ATTRIBUTE]] = True
        if self._settings.level:
            mined_as = self._mined_as[kept & self._known]
            kept[mined_as[mined_as != _NONE]] = True
        for _ in self._taxonomy.levels if self._taxonomy else ():
            above = self._above[kept]
            kept[above[above != _NONE]] = True
        self._made = {label: item for label, item in self._made.items() if kept[item]}
        if self.hierarchy is not NO_HIERARCHY or self._settings.grid:
            self._forgotten.append(np.flatnonzero(~kept))
        self._known &= kept
        self._above[~kept], self._levels[~kept] = _NONE, PRODUCT
        self._catalogue.keep(kept)

    def take_forgotten(self) -> list[Ints]:
        """The numbers freed since the last call, if a taxonomy or a grid tells items apart."""
        forgotten, self._forgotten = self._forgotten, []
        return forgotten

    def categories_of(self, name: str) -> list[str]:
        """Those above a product or a category, whether or not it is in the window."""
        if self._taxonomy is None or (key := self._catalogue.fold(name)) in self._excluded:
            return []
        if (item := self._catalogue.find(name)) >= 0 and not self._catalogue.products[item]:
            return list(self._taxonomy.wider.get(self._catalogue.names[item], ()))
        return list(self._taxonomy.above.get(self._catalogue.unquoted(key), ()))

    def can_learn(self) -> bool:
        """Whether `mined` has met a number that waits for its bins."""
        return not self._numbers_seen.isdisjoint(self.unlearned)

    def learn(self, baskets: Ragged, fewest: int) -> bool:
        """Fix the bins of each attribute with at least that many numbers. Returns if any was."""
        items, counts = np.unique(
            baskets.values[~self._catalogue.products[baskets.values]], return_counts=True
        )
        found = [self._number_of(item) for item in items.tolist()]
        waiting = len(self.unlearned)
        for name, how in list(self.unlearned.items()):
            own = [
                place for place, (owner, n) in enumerate(found) if owner == name and n is not None
            ]
            if own and counts[own].sum() >= fewest:
                sample = np.array([found[place][1] for place in own]).repeat(counts[own])
                self.ranges[name] = Ranges(name, learned_edges(how, sample))
                _log.info("The bins of %s now have the edges %s.", name, self.ranges[name].edges)
                del self.unlearned[name]
                self._known[:] = False
        return len(self.unlearned) < waiting

    def span(self, name: str, first: int, last: int) -> int:
        """The item for those bins of an attribute, merged."""
        item = self._derived(self.ranges[name].label(first, last), ATTRIBUTE)
        if last > first and item not in self._merged:
            self._merged[item] = [self.span(name, bin_, bin_) for bin_ in range(first, last + 1)]
        return item

    def unmerged(self, itemsets: Ragged) -> tuple[Ragged, Ints]:
        """Split itemsets with merged ranges into itemsets of single bins, whose counts add up.

        The offsets say which of the new itemsets belong to each of the given ones.
        """
        if not self._merged:
            return itemsets, np.arange(itemsets.size + 1)
        choices = [[self._merged.get(item, [item]) for item in row] for row in itemsets.tolist()]
        parts = [list(map(list, product(*row))) for row in choices]
        offsets = offsets_of(np.array(list(map(len, parts)), np.int64))
        return Ragged.of([part for row in parts for part in row]), offsets

    def save(self, journal: Journal) -> None:
        how = self._settings.binnings
        if learned := {n: (how[n], r.edges) for n, r in self.ranges.items() if how[n].method}:  # type: ignore[union-attr]
            journal.put("bins", learned)

    def restore(self, stored: Stored) -> None:
        form = dict[str, tuple[Binning, list[float]]]
        for name, (how, edges) in (stored.take("bins", form) if "bins" in stored else {}).items():
            if self.unlearned.get(name) == how:
                self.ranges[name] = Ranges(name, edges)
                del self.unlearned[name]
        for name in self.ranges.keys() & self._settings.grid:  # They may have been published.
            for last in range(self.ranges[name].size):
                for first in range(last):
                    self.span(name, first, last)

    def _place(self, item: int) -> None:
        """Work out what a stored item is mined as."""
        name, mined_as, above = self._catalogue.names[item], item, []
        if self._catalogue.products[item]:
            key = self._catalogue.fold(self._catalogue.unquoted(name))
            if self._taxonomy and key not in self._excluded:
                above = list(self._categories(self._taxonomy.above.get(key, ())))
            if self._excluded and self._is_in_excluded_category(name):
                mined_as, above = _NONE, []
            elif key not in self._excluded and (label := self._catalogue.mined_name(name)) != name:
                mined_as = self._derived(label, PRODUCT)
                self._catalogue.products[mined_as] = True
        else:
            attribute, number = self._number_of(item)
            if number is not None and attribute in self.ranges:
                bin_ = self.ranges[attribute].bin_of(number)
                mined_as = self.span(attribute, bin_, bin_)
            elif number is not None and attribute in self.unlearned:
                mined_as = _NONE
                self._numbers_seen.add(attribute)
            key = self._catalogue.fold(self._catalogue.names[mined_as] if mined_as >= 0 else name)
            self._levels[item] = ATTRIBUTE
        self._mined_as[item], self._known[item] = _NONE if self._excludes(key) else mined_as, True
        self._above[item, : len(above)] = above

    def _excludes(self, folded: str) -> bool:
        if is_excluded := folded in self._excluded:
            self.met_exclusions.add(folded)
        return is_excluded

    def _is_in_excluded_category(self, product: str) -> bool:
        """Of the product table. Excluding a taxonomy's category leaves its products in."""
        catalogue = self._catalogue
        if self._taxonomy or not catalogue.has_categories:
            return False
        names = list(catalogue.categories_of(product))
        if label := catalogue.listings.mined_category(product):
            names.append(catalogue.listings.name(label) or label)
        return sum(map(self._excludes, map(catalogue.fold, names))) > 0

    def _categories(self, labels: Iterable[str]) -> Iterator[int]:
        """The item numbers of those categories that are not excluded."""
        assert self._taxonomy is not None
        for label in labels:
            if self._excludes(self._catalogue.fold(label)):
                continue
            if label not in self._made:
                item = self._derived(label, self._taxonomy.level[label])
                parent = next(self._categories(self._taxonomy.wider[label]), _NONE)
                self._above[item, 0], self._codes[item] = parent, self._taxonomy.codes[label]
            yield self._made[label]

    def _derived(self, label: str, level: int) -> int:
        if label not in self._made:
            self._made[label] = self._catalogue.derived(label, limited=False)
            self._make_room()
            self._levels[self._made[label]] = level
        return self._made[label]

    def _number_of(self, item: int) -> tuple[str, float | None]:
        attribute, _, text = self._catalogue.names[item].partition("=")
        return attribute, number_in(text)

    def _make_room(self) -> None:
        size = self._catalogue.size
        self._above, self._levels = grown(self._above, size, _NONE), grown(self._levels, size)
        self._mined_as, self._known = grown(self._mined_as, size), grown(self._known, size)
        self._codes = grown(self._codes, size)


@kernel
def _expanded(baskets: Ragged, mined_as: Ints, above: Ints) -> tuple[Ints, Ints]:
    """Replace each item by what it is `mined_as`, and add each category `above` it once."""
    offsets = np.zeros_like(baskets.offsets)
    values = np.empty(len(baskets.values) * (1 + above.shape[1]), np.int32)
    last_basket, size = np.zeros(len(mined_as), np.int32), 0
    for basket in range(1, len(offsets)):
        for item in baskets.values[baskets.offsets[basket - 1] : baskets.offsets[basket]]:
            own = mined_as[item]
            if own != _NONE:
                values[size] = own
                size += last_basket[own] != basket
                last_basket[own] = basket
            for place in range(above.shape[1]):
                category = above[item, place]
                if category != _NONE:
                    values[size] = category
                    size += last_basket[category] != basket
                    last_basket[category] = basket
        offsets[basket] = size
    return offsets, values[:size]
