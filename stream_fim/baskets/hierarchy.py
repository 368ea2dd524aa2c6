"""Which items may not share a pattern, such as a product and its own category."""

from typing import NamedTuple

import numpy as np

from stream_fim.native.arrays import Flags, Ints, Ragged
from stream_fim.native.jit import kernel, signed, step

PRODUCT, ATTRIBUTE = 0, -1


class Hierarchy(NamedTuple):
    """Where each item stands in the taxonomy, as kernels take it. Empty arrays bar nothing."""

    levels: Ints
    """By item: `PRODUCT`, `ATTRIBUTE`, or a category's level."""
    above: Ints
    """By item: a product's categories, narrowest first, or a category's parent, and then -1."""
    codes: Ints
    """By item: a category's code in the taxonomy."""
    nested: Ints
    """`Taxonomy.nested`. A category can be under thousands of others, too many for `above`."""
    one_level: bool
    one_product: bool


_NO_ITEMS = np.zeros(0, np.int32)
NO_HIERARCHY = Hierarchy(
    _NO_ITEMS, np.zeros((0, 1), np.int32), _NO_ITEMS, np.zeros(0, np.int64), False, False
)


@step
def barred(hierarchy: Hierarchy, one: int, other: int) -> bool:
    """Whether two items may not share a pattern."""
    level, other_level = hierarchy.levels[one], hierarchy.levels[other]
    if level == ATTRIBUTE or other_level == ATTRIBUTE:
        return False
    if hierarchy.one_product or level == other_level:
        return hierarchy.one_product
    narrow, wide = (one, other) if level < other_level else (other, one)
    related = hierarchy.one_level
    if min(level, other_level) == PRODUCT:
        for place in range(hierarchy.above.shape[1]):
            related |= hierarchy.above[narrow, place] == wide
        return related
    pair = signed(hierarchy.codes[narrow]) << 32 | hierarchy.codes[wide]
    place = int(np.searchsorted(hierarchy.nested, pair))
    return related or (place < len(hierarchy.nested) and hierarchy.nested[place] == pair)


@kernel
def allowed(hierarchy: Hierarchy, itemsets: Ragged) -> Flags:
    """Which itemsets hold no two items that are `barred`."""
    kept = np.ones(len(itemsets.offsets) - 1, np.bool_)
    for row in range(len(kept) if len(hierarchy.levels) else 0):
        for place in range(itemsets.offsets[row], itemsets.offsets[row + 1]):
            for earlier in range(itemsets.offsets[row], place):
                kept[row] &= not barred(hierarchy, itemsets.values[place], itemsets.values[earlier])
    return kept
