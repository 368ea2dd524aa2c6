"""The published lists in arrays, and whether a new list differs enough to replace one."""

import numpy as np

from stream_fim.native.arrays import Flags, Ints, Records, grown, offsets_of
from stream_fim.native.jit import kernel, step
from stream_fim.recommend.sources import SourceBlock
from stream_fim.recommend.weights import OFFER

_HEAD = np.dtype([(name, "<i4") for name in ("count", "baskets", "start", "length")])


class Lists:
    """A new list goes at the end of `offers`, and the gaps are closed when they take half."""

    def __init__(self) -> None:
        self.heads: Records = np.zeros(0, _HEAD)
        """By source: it was in `count` of `baskets` when it was listed. 0 means no list."""
        self.offers: Records = np.zeros(0, OFFER)
        self.counts: Ints = np.zeros(0, np.int32)
        """Beside each offer: its `count`, as `tally` has changed it since."""
        self._used = 0

    def put(
        self, sources: Ints, counts: Ints, baskets: int | Ints, new: tuple[Ints, Records]
    ) -> None:
        """Replace the sources' lists."""
        (offsets, offers), heads = new, self.heads
        start, self._used = self._used, self._used + len(offers)
        self.offers, self.counts = grown(self.offers, self._used), grown(self.counts, self._used)
        self.offers[start : self._used], self.counts[start : self._used] = offers, offers["count"]
        heads["count"][sources], heads["baskets"][sources] = counts, baskets
        heads["start"][sources], heads["length"][sources] = start + offsets[:-1], np.diff(offsets)
        if self._used > 2 * heads["length"].sum():
            offsets, places = spans(heads["start"], heads["length"])
            self.offers, self.counts = self.offers.take(places), self.counts.take(places)
            heads["start"], self._used = offsets[:-1], len(places)

    def remove(self, sources: Ints) -> None:
        self.heads["count"][sources] = self.heads["length"][sources] = 0

    def take(self, sources: Ints) -> tuple[Ints, Records]:
        offsets, places = spans(self.heads["start"][sources], self.heads["length"][sources])
        return offsets, self.offers.take(places)

    def make_room(self, sources: int) -> None:
        self.heads = grown(self.heads, sources)

    def tally(self, block: SourceBlock, sign: int) -> None:
        """Add the baskets to `counts`, or take them out."""
        tally(block, sign, self.heads, self.offers, self.counts)

    def offering(self, items: Flags) -> Flags:
        """By source: whether its list holds any of them."""
        return _offering(self.heads, self.offers, items)

    def distances(self, sources: Ints, new: tuple[Ints, Records]) -> Ints:
        """Three rows, with a column for each of the sources.

        They say how far its new weights are from the listed ones in all, the sum of the larger of
        each two, and whether the new offers differ in any way.
        """
        return _distances(self.heads, self.offers, sources, *new)


def spans(starts: Ints, lengths: Ints) -> tuple[Ints, Ints]:
    """Offsets, and the places of those runs end to end.

    >>> spans(np.array([7, 2]), np.array([1, 2]))[1].tolist()
    [7, 2, 3]
    """
    offsets = offsets_of(lengths)
    return offsets, np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], lengths)


def add_counts(block: SourceBlock, sources: Ints, size: int, new: tuple[Ints, Records]) -> None:
    """Count further baskets in lists that are not yet published, of `size` sources in all."""
    (offsets, offers), heads = new, np.zeros(size, _HEAD)
    heads["start"][sources], heads["length"][sources] = offsets[:-1], np.diff(offsets)
    counts = offers["count"].copy()
    tally(block, 1, heads, offers, counts)
    offers["count"] = counts


@kernel
def tally(block: SourceBlock, sign: int, heads: Records, offers: Records, counts: Ints) -> None:
    signs, stop = np.zeros(len(heads), np.int8), 0
    for length in block.lengths:
        basket, stop = block.values[stop : stop + length], stop + length
        for source in basket:
            signs[source] = sign
        for source in basket:
            for place in range(heads[source].start, heads[source].start + heads[source].length):
                counts[place] += signs[offers[place].item]
        for source in basket:
            signs[source] = 0


@kernel
def _offering(heads: Records, offers: Records, items: Flags) -> Flags:
    found = np.zeros(len(heads), np.bool_)
    for source, head in enumerate(heads):
        for place in range(head.start, head.start + head.length):
            found[source] |= items[np.uint32(offers[np.uint32(place)].item)]
    return found


@kernel
def _distances(heads: Records, offers: Records, sources: Ints, offsets: Ints, new: Records) -> Ints:
    found, weights = np.zeros((3, len(sources)), np.int64), np.zeros(len(heads), np.int32)
    for row, source in enumerate(sources):
        old = offers[heads[source].start : heads[source].start + heads[source].length]
        own = new[offsets[row] : offsets[row + 1]]
        found[0, row], found[1, row] = _distance(old, own, weights)
        found[2, row] = found[0, row] > 0
        for slot in range(len(old) * (found[0, row] == 0)):
            was, now = old[slot], own[slot]
            found[2, row] |= (was.count, was.item_count) != (now.count, now.item_count)
    return found


@step
def _distance(old: Records, new: Records, weights: Ints) -> tuple[int, int]:
    apart = total = 0
    for offer in old:
        weights[offer.item] = offer.weight
    for offer in new:
        apart += abs(offer.weight - weights[offer.item])
        total += max(offer.weight, weights[offer.item])
        weights[offer.item] = 0
    for offer in old:
        apart, total = apart + weights[offer.item], total + weights[offer.item]
        weights[offer.item] = 0
    return apart, total
