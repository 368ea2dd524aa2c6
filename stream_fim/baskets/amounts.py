"""What was paid for each item of a basket, in whole thousandths, so that sums are exact.

Amounts stand beside the `values` of their baskets. None stands for baskets that have none.
"""

from collections.abc import Sequence

import numpy as np

from stream_fim.native.arrays import Floats, Ints, Ragged
from stream_fim.native.jit import kernel

PARTS = 1000
"""To a unit of currency. Some currencies have three decimals."""
NO_AMOUNT = np.iinfo(np.int32).min
MAX_AMOUNT = 1e11
"""A line's amount beyond this, in either sign, is a misread barcode or the like, and is unknown."""

Amounts = Ints | None
"""int32 where they all fit, and otherwise int64."""


def amounts_of(given: Floats | None, lines: Ragged, rows: Ints, baskets: Ragged) -> Amounts:
    """For baskets made of those rows of `lines`, whose amounts are `given`. An item's lines add up.

    >>> lines, baskets = Ragged.of([[0], [1, 2, 1]]), Ragged.of([[1, 2]])
    >>> amounts_of(np.array([9, 0.1, 5, 0.2]), lines, np.array([1]), baskets).tolist()
    [300, 5000]
    """
    if given is None or not len(baskets.values):
        return None
    amounts = np.empty(len(baskets.values), np.int64)
    are_narrow = _by_item(np.array(given, np.float64), *lines, rows, *baskets, amounts)
    return amounts.astype(np.int32) if are_narrow else amounts


def taken(baskets: Ragged, amounts: Amounts, rows: Ints) -> Amounts:
    """Those of ``baskets.take(rows)``."""
    return None if amounts is None else Ragged(baskets.offsets, amounts).take(rows).values


def joined(parts: Sequence[tuple[Ragged, Amounts]]) -> Amounts:
    """Those of the baskets end to end."""
    if all(amounts is None for _, amounts in parts):
        return None
    return np.concatenate(
        [np.full(len(b.values), NO_AMOUNT, np.int32) if a is None else a for b, a in parts]
    )


def packed(amounts: Amounts) -> bytes:
    return b"" if amounts is None else amounts.astype(f"<i{amounts.itemsize}").tobytes()


def unpacked(data: bytes, baskets: Ragged) -> Amounts:
    if not data:
        return None
    width = len(data) // len(baskets.values)
    return np.frombuffer(data, f"<i{width}").astype(f"i{width}")


@kernel
def _by_item(
    given: Floats,
    line_offsets: Ints,
    lines: Ints,
    rows: Ints,
    offsets: Ints,
    items: Ints,
    amounts: Ints,
) -> bool:
    """Fill in the amounts. Returns whether they all fit in 32 bits."""
    highest = 0
    for place in range(len(items)):
        amounts[place], highest = NO_AMOUNT, max(highest, items[place])
    place_of = np.empty(highest + 1, np.int64)
    for basket, row in enumerate(rows):
        for place in range(offsets[basket], offsets[basket + 1]):
            place_of[items[place]] = place
        for line in range(line_offsets[row], line_offsets[row + 1]):
            if lines[line] >= 0 and abs(given[line]) <= MAX_AMOUNT:
                place = place_of[lines[line]]
                so_far = 0 if amounts[place] == NO_AMOUNT else amounts[place]
                amounts[place] = so_far + round(given[line] * PARTS)
    are_narrow = True
    for amount in amounts:
        are_narrow &= amount == np.int32(amount)
    return are_narrow
