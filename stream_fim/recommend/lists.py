"""Lists of offers in arrays: those just fitted, and those published."""

from typing import NamedTuple

import numpy as np

from stream_fim.native.arrays import Ints, Ragged, Records, grown, offsets_of
from stream_fim.native.jit import kernel, step
from stream_fim.recommend.sources import SourceBlock, Sources

OFFER = np.dtype([(name, "<i4") for name in ("item", "weight", "count", "item_count")])
"""`count` baskets held the source and the item, and `item_count` the item."""
_HEAD = np.dtype([(name, "<i4") for name in ("count", "baskets", "start", "length")])

Packed = tuple[Ints, Records]
"""Offsets, and the offers of some lists end to end."""


class NewLists(NamedTuple):
    """A row for each source that was fitted. The lists lie in `offers` in no fixed order."""

    starts: Ints
    lengths: Ints
    offers: Records

    def take(self, rows: Ints) -> Packed:
        offsets, places = _spans(self.starts[rows], self.lengths[rows])
        return offsets, self.offers.take(places)

    def add_counts(self, block: SourceBlock, fitted: Ints, sources: Sources) -> None:
        """Count further baskets, which are no evidence."""
        heads, counts = np.zeros(len(sources), _HEAD), self.offers["count"].copy()
        heads["start"][fitted], heads["length"][fitted] = self.starts, self.lengths
        _tally_block(block, sources.first_item, 1, heads, self.offers, counts)
        self.offers["count"] = counts


class Lists:
    """A list that outgrows its place moves to the end of `offers`. When full, it is packed anew."""

    def __init__(self) -> None:
        self.heads: Records = np.zeros(0, _HEAD)
        """By source: it was in `count` of `baskets` when it was listed. 0 means no list."""
        self.offers: Records = np.zeros(0, OFFER)
        self.counts: Ints = np.zeros(0, np.int32)
        """Beside each offer: its `count`, as `tally` has changed it since."""
        self._used = 0

    def listed(self) -> Ints:
        return np.flatnonzero(self.heads["count"])

    def put(self, sources: Ints, counts: Ints, baskets: int | Ints, new: Packed) -> None:
        """Replace the sources' lists."""
        if self._used + len(new[1]) > len(self.offers):
            self._pack(len(new[1]))
        self.heads["count"][sources], self.heads["baskets"][sources] = counts, baskets
        self._used = _put(self.heads, self.offers, self.counts, self._used, sources, *new)

    def remove(self, sources: Ints) -> None:
        self.heads["count"][sources] = self.heads["length"][sources] = 0

    def take(self, sources: Ints) -> Packed:
        return NewLists(self.heads["start"], self.heads["length"], self.offers).take(sources)

    def make_room(self, sources: int) -> None:
        self.heads = grown(self.heads, sources)

    def tally(self, block: SourceBlock, first_item: int, sign: int) -> None:
        """Add the baskets to `counts`, or take them out."""
        _tally_block(block, first_item, sign, self.heads, self.offers, self.counts)

    def _pack(self, more: int) -> None:
        offsets, places = _spans(self.heads["start"], self.heads["length"])
        old, self._used = (self.offers, self.counts), len(places)
        self.offers, self.counts = (np.empty(3 * len(places) // 2 + more, a.dtype) for a in old)
        for source, target in zip(old, (self.offers, self.counts), strict=True):
            source.take(places, out=target[: len(places)], mode="clip")
        self.heads["start"] = offsets[:-1]


def _spans(starts: Ints, lengths: Ints) -> tuple[Ints, Ints]:
    """Offsets, and the places of those runs end to end.

    >>> _spans(np.array([7, 2]), np.array([1, 2]))[1].tolist()
    [7, 2, 3]
    """
    offsets = offsets_of(lengths)
    return offsets, np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], lengths)


def _tally_block(
    block: SourceBlock, first_item: int, sign: int, heads: Records, offers: Records, counts: Ints
) -> None:
    _tally(block.products, block.products, sign, heads[first_item:], offers, counts)
    if block.tags.size:
        _tally(block.products, block.tags, sign, heads, offers, counts)


@step
def _put(
    heads: Records,
    offers: Records,
    counts: Ints,
    used: int,
    sources: Ints,
    offsets: Ints,
    new: Records,
) -> int:
    """Returns how many of `offers` are then `used`."""
    for row in range(len(sources)):
        head, first, length = heads[sources[row]], offsets[row], offsets[row + 1] - offsets[row]
        if length > head.length:
            head.start, used = used, used + length
        head.length = length
        for slot in range(length):
            place, offer = np.uint64(head.start + slot), new[np.uint64(first + slot)]
            offers[place], counts[place] = offer, offer.count
    return used


@kernel
def _tally(
    products: Ragged, sources: Ragged, sign: int, heads: Records, offers: Records, counts: Ints
) -> None:
    """For each basket, count its products in the lists of its sources."""
    signs = np.zeros(len(heads), np.int8)
    for basket in range(len(products.offsets) - 1):
        lines = range(products.offsets[basket], products.offsets[basket + 1])
        for line in lines:
            signs[products.values[line]] = sign
        for line in range(sources.offsets[basket], sources.offsets[basket + 1]):
            head = heads[sources.values[line]]
            for place in range(np.uint64(head.start), np.uint64(head.start + head.length)):
                counts[place] += signs[np.uint32(offers[place].item)]
        for line in lines:
            signs[products.values[line]] = 0
