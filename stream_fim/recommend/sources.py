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
from stream_fim.native.arrays import Flags, Ints, Ragged, Words
from stream_fim.native.jit import kernel

_NO_CATEGORIES, _NO_TAGS = np.zeros((0, 0), np.int32), Ragged.of([])
_KINDS = np.array(["attribute", UNSET, "category"], object)


class SourceBlock(NamedTuple):
    """Baskets, each in two parts."""

    products: Ragged
    """Item numbers."""
    tags: Ragged
    """The sources of its attributes and categories. It has no rows if there can be none."""

    def take(self, rows: Ints) -> "SourceBlock":
        return SourceBlock(*(part.take(rows) if part.size else part for part in self))


class Sources:
    def __init__(self, catalogue: Catalogue, with_categories: bool) -> None:
        table = catalogue.settings.categories if with_categories else None
        self.catalogue = catalogue
        self.codes = table.codes if table else {}
        """The source of each category."""
        self.labels = table.labels if table else []
        self.first_item = len(self.labels)
        self.has_tags = bool(self.labels or catalogue.settings.prefixes)
        self._label_keys = np.array([xxh3_64_intdigest(c.encode()) for c in self.labels], np.uint64)

    def __len__(self) -> int:
        return self.first_item + self.catalogue.size

    def keys(self) -> Words:
        """By source: a hash that, unlike its number, is the same in every process."""
        keys = self.catalogue.keys
        return np.concatenate([self._label_keys, keys]) if self.labels else keys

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
        if not self.has_tags:
            return SourceBlock(baskets, _NO_TAGS)
        catalogue = self.catalogue
        kinds = catalogue.products, catalogue.dimensions.levels
        parts = _split(baskets, *kinds, self.above(), self.first_item)
        return SourceBlock(Ragged(*parts[:2]), Ragged(*parts[2:]))


@kernel
def _split(
    baskets: Ragged, is_product: Flags, levels: Ints, above: Ints, first_item: int
) -> tuple[Ints, Ints, Ints, Ints]:
    """The offsets and values of the products, and those of the tags. A category is in them once."""
    offsets, items = baskets
    product_ends, products = np.zeros(len(offsets), np.int64), np.empty(len(items), np.int32)
    tag_ends = np.zeros(len(offsets), np.int64)
    tags = np.empty(len(items) * (1 + above.shape[1]), np.int32)
    last_in, sold, tagged = np.zeros(first_item, np.int64), 0, 0
    for basket in range(1, len(offsets)):
        for line in range(offsets[basket - 1], offsets[basket]):
            item = np.uint32(items[line])
            if is_product[item]:
                products[sold], sold = item, sold + 1
                for place in range(above.shape[1]):
                    category = above[item, place]
                    if category >= 0:
                        tags[tagged] = category
                        tagged += last_in[category] < basket
                        last_in[category] = basket
            elif levels[item] == ATTRIBUTE:
                tags[tagged], tagged = first_item + item, tagged + 1
        product_ends[basket], tag_ends[basket] = sold, tagged
    return product_ends, products[:sold], tag_ends, tags[:tagged]
