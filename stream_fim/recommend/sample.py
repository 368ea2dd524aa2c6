"""The baskets that the lists are fitted to: the whole window or, past a limit, an even sample.

A sample is read for one round and then let go. Basket ``p`` of block ``b`` is in it if ``b + p`` is
a multiple of the stride. Strides are powers of two, so a thinner sample is part of a thicker one.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from stream_fim.native.arrays import Flags, Ints, Ragged, offsets_of
from stream_fim.native.jit import kernel, signed, step
from stream_fim.native.threads import Shared, next_task
from stream_fim.recommend.sources import SourceBlock, Sources

MAX_LINES = 10_000_000
"""The most items and categories, summed over the baskets. They take about 50 MB."""
_CHUNK, _LINES_TO_SHARE = 2048, 200_000


class Sample(NamedTuple):
    block: SourceBlock
    sales: Ints
    """By source: how many of the baskets hold it."""
    first_item: int

    @property
    def baskets(self) -> int:
        return self.block.products.size

    def sales_in_last(self, baskets: int) -> Ints:
        sales = np.zeros(len(self.sales), np.int32)
        add_sales(sales, self.block, self.first_item, 1, self.baskets - baskets)
        return sales

    def holding(self, sources: Ints) -> Ragged:
        """The baskets of each of the sources, in no fixed order."""
        offsets, size = offsets_of(self.sales[sources]), len(self.sales)
        rows, is_wanted = np.empty(offsets[-1], np.int32), np.zeros(size, np.bool_)
        fronts, backs = np.empty((2, size), np.int32)
        is_wanted[sources], fronts[sources], backs[sources] = True, offsets[:-1], offsets[1:] - 1
        for part, first in zip(self.block, (self.first_item, 0), strict=True):
            if lines := len(part.values):
                given = part, is_wanted[first:], (fronts[first:], backs[first:]), rows
                Shared(_index, *given, worthwhile=lines > _LINES_TO_SHARE).finish()
        return Ragged(offsets, rows)


def stride_for(lines: int, sources: Sources) -> int:
    """For so many lines as they are mined, which have a taxonomy's categories and no others."""
    levels = 0 if sources.catalogue.settings.taxonomy else sources.above().shape[1]
    return 1 << (lines * (1 + levels) // MAX_LINES).bit_length()


def thinned(baskets: Ragged, first: int, stride: int) -> Ragged:
    """`first` is the block's number, plus the place in it of the first of these baskets."""
    return baskets.take(np.arange(-first % stride, baskets.size, stride)) if stride > 1 else baskets


def sample_of(pieces: Iterable[Ragged], sources: Sources, counts: Ints | None = None) -> Sample:
    """From baskets as they are mined. `counts` are those of their items, if they are known."""
    products, tags = [], []
    for block in map(sources.block, pieces):
        products.append(block.products)
        tags.append(block.tags)
    block, sales = SourceBlock(_joined(products), _joined(tags)), np.zeros(len(sources), np.int32)
    if counts is None or sources.has_tags:
        add_sales(sales, block, sources.first_item, 1)
    else:
        sales[: len(counts)] = counts[: len(sales)]
    return Sample(block, sales, sources.first_item)


def add_sales(sales: Ints, block: SourceBlock, first_item: int, sign: int, start: int = 0) -> None:
    """Count the baskets from `start` on in, or out."""
    for part, counts in (block.products, sales[first_item:]), (block.tags, sales):
        if part.size:
            _count(part.values[part.offsets[start] :], sign, counts)


def _joined(parts: list[Ragged]) -> Ragged:
    """`Ragged.concat`, letting go of each part as it is copied."""
    if len(parts) <= 1:
        return Ragged.concat(parts)
    offsets = offsets_of(np.concatenate([part.lengths for part in parts]))
    values, stop = np.empty(offsets[-1], np.int32), offsets[-1]
    while parts:
        last = parts.pop().values
        values[stop - len(last) : stop], stop = last, stop - len(last)
    return Ragged(offsets, values)


@step
def _count(values: Ints, sign: int, counts: Ints) -> None:
    for place in range(len(values)):
        counts[np.uint32(values[place])] += sign


@kernel
def _index(
    board: Ints,
    is_helper: bool,
    baskets: Ragged,
    is_wanted: Flags,
    cursors: tuple[Ints, Ints],
    rows: Ints,
) -> None:
    """Write each basket in the `rows` of its wanted values, which the threads fill from both ends.

    It goes by lines and not by baskets, as the end of each basket would be a mispredicted branch.
    """
    (offsets, values), own, direction = baskets, cursors[int(is_helper)], 1 - 2 * is_helper
    starting, found = np.zeros(_CHUNK, np.int64), np.empty(_CHUNK, np.int64)
    first, basket = next_task(board) * _CHUNK, 0
    while first < len(values):
        while offsets[basket] <= first:
            basket += 1
        chunk, row, size = values[first : first + _CHUNK], (basket - 1) << 32, np.uint64(0)
        while offsets[basket] < first + len(chunk):
            starting[np.uint64(offsets[basket] - first)] = basket << 32
            basket += 1
        for place in range(len(chunk)):
            value, row = np.uint32(chunk[place]), max(row, starting[place])
            found[size] = row | signed(value)
            size += np.uint64(is_wanted[value])
        for place in range(signed(size)):
            value = np.uint32(found[place])
            rows[np.uint32(own[value])] = found[place] >> 32
            own[value] += direction
        first = next_task(board) * _CHUNK
