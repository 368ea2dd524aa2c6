"""What can have a list of related products: a product, an attribute or a category.

Sources are numbered with the categories first, and then every item of the catalogue::

    source    0             1               2      3      4
              aisle:drinks  aisle:spreads   tea    jam    channel=web
    item                                    0      1      2
"""

from typing import NamedTuple

import numpy as np
from msgspec import UNSET
from xxhash import xxh3_64_intdigest

from stream_fim.baskets.catalogue import Catalogue
from stream_fim.baskets.hierarchy import ATTRIBUTE
from stream_fim.native.arrays import Ints, Ragged, Words, offsets_of

_NO_CATEGORIES = np.zeros((0, 0), np.int32)
_KINDS = np.array(["attribute", UNSET, "category"], object)


class SourceBlock(NamedTuple):
    """Baskets of sources, end to end. In each, the products come first."""

    lengths: Ints
    sizes: Ints
    """How many of each basket's sources are products."""
    values: Ints

    def take(self, rows: Ints) -> "SourceBlock":
        values = Ragged(offsets_of(self.lengths), self.values).take(rows).values
        return SourceBlock(self.lengths[rows], self.sizes[rows], values)


class Sources:
    def __init__(self, catalogue: Catalogue, with_categories: bool) -> None:
        table = catalogue.settings.categories if with_categories else None
        self.catalogue = catalogue
        self.codes = table.codes if table else {}
        """The source of each category."""
        self.labels = table.labels if table else []
        self.first_item = len(self.labels)
        self._label_keys = np.array([xxh3_64_intdigest(c.encode()) for c in self.labels], np.uint64)

    def __len__(self) -> int:
        return self.first_item + self.catalogue.size

    def keys(self) -> Words:
        """By source: a hash that, unlike its number, is the same in every process."""
        return np.concatenate([self._label_keys, self.catalogue.keys])

    def names(self, sources: Ints) -> list[str]:
        items = sources - self.first_item
        names: list[str] = self.catalogue.names.take(items, mode="clip").tolist()
        for place in np.flatnonzero(items < 0).tolist():
            names[place] = self.labels[sources[place]]
        return names

    def above(self) -> Ints:
        """By item: a product's categories, and then -1."""
        return self.catalogue.category_codes() if self.labels else _NO_CATEGORIES

    def kinds(self, sources: Ints) -> list[object]:
        """As `RelatedUpdated.kind` has them."""
        items = sources - self.first_item
        is_product = self.catalogue.products.take(items, mode="clip")
        kinds: list[object] = _KINDS[np.where(items < 0, 2, is_product)].tolist()
        return kinds

    def block(self, baskets: Ragged) -> SourceBlock:
        """From baskets as they are mined."""
        if not (self.labels or self.catalogue.settings.prefixes):
            lengths = baskets.lengths.astype(np.int32)
            return SourceBlock(lengths, lengths, baskets.values.astype(np.int32))
        products = baskets.where(self.catalogue.products[baskets.values])
        attributes = baskets.where(self.catalogue.dimensions.levels[baskets.values] == ATTRIBUTE)
        offsets, items = products.joined(attributes)
        sources = Ragged(offsets, items + self.first_item)
        if self.labels:
            sources = sources.joined(self._categories(products))
        columns = sources.lengths, products.lengths, sources.values
        return SourceBlock(*(column.astype(np.int32) for column in columns))

    def _categories(self, products: Ragged) -> Ragged:
        """Those of each basket's products, each once."""
        baskets = np.arange(products.size).repeat(products.lengths)
        above = self.above()[products.values]
        pairs = np.sort((baskets[:, None] << 32 | above)[above >= 0])
        pairs = pairs[np.diff(pairs, prepend=-1) > 0]
        offsets = offsets_of(np.bincount(pairs >> 32, minlength=products.size))
        return Ragged(offsets, pairs.astype(np.int32))
