"""The model: for a source A, the weight of each product B that sells with it.

A basket counts for less the larger it is, and one of over `LARGEST_BASKET` products for nothing.
With baskets counted so::

    confidence = baskets with A and B / (baskets with A + DAMPING)
    surprise   = baskets with A and B / (the same + CHANCE * size * what chance would give)
    strength   = confidence ** 1.5 * surprise
    weight     = strength / (1 + OVERLAP * the strengths of A's other offers)

An offer's score is the sum of its weights over a basket. Two terms keep that sum from counting one
reason twice. Every product in a basket would vouch for a best seller, so `surprise` spreads its
popularity over the `size` of A's usual basket. And a product that comes with close companions
would say what they all say, so its weights are shared out among them.

The sums are integers, so that they depend on neither the order of baskets nor item numbers.
"""

from typing import Any, NamedTuple

import numpy as np

from stream_fim.native.arrays import Ints, Records, Words
from stream_fim.native.intrinsics import prefetch
from stream_fim.native.jit import kernel, signed, step

LENGTH = 20
"""The most offers in a list."""
UNIT = 10_000
"""Weights are whole numbers of one in so many."""
FEWEST_BASKETS = 2
"""A product is offered only if it has sold with the source so often."""
LARGEST_BASKET = 200
DAMPING, CHANCE, OVERLAP = 10, 0.27, 2
_HALVING_SIZE = 20
_FINE = UNIT * UNIT
"""Strengths are whole numbers of one in so many."""
_ONE_BASKET = 1 << 37
"""More than all the baskets of a sample count for."""

OFFER = np.dtype([(name, "<i4") for name in ("item", "weight", "count", "item_count")])
"""`count` baskets held the source and the item, and `item_count` the item."""


class FlatSample(NamedTuple):
    """A `Sample` and its `Sources`, for kernels."""

    offsets: Ints
    sizes: Ints
    values: Ints
    sales: Ints
    keys: Words
    above: Ints
    first_item: int


class _Tally(NamedTuple):
    sums: Ints
    """By product: `zero`, plus its baskets times `_ONE_BASKET`, plus what they count for."""
    zero: int
    """Above every sum of the sources before, which therefore need no clearing."""
    candidates: Ints


@kernel
def fit(baskets: FlatSample, sources: Ints) -> tuple[Ints, Records]:
    """The sources' lists, best first, as offsets and offers. Giant baskets are not in `count`."""
    size = len(baskets.sales)
    ends, starts = np.full(size, -1, np.int32), np.zeros(len(sources) + 1, np.int64)
    for place, source in enumerate(sources):
        ends[source] = starts[place]
        starts[place + 1] = starts[place] + baskets.sales[source]
    holding = np.empty(starts[-1], np.int32)
    sold = _index(baskets, ends, holding)
    sums, candidates = np.zeros(size, np.int64), np.empty(size + 1, np.int32)
    offsets = np.zeros(len(sources) + 1, np.int64)
    offers = np.empty(LENGTH * len(sources), OFFER)
    for place, source in enumerate(sources):
        own, room = holding[starts[place] : ends[source]], offers[offsets[place] :]
        tally = _Tally(sums, (starts[place] + place) * _ONE_BASKET, candidates)
        length = _fit_one(baskets, source, own, sold, tally, room)
        _share_out(room[:length])
        while length and room[length - 1].weight == 0:
            length -= 1
        offsets[place + 1] = offsets[place] + length
    return offsets, offers[: offsets[-1]]


@step
def _index(baskets: FlatSample, ends: Ints, holding: Ints) -> int:
    """List the baskets of each source that has an end. Returns how many products were sold."""
    sold = 0
    for basket, size in enumerate(baskets.sizes):
        sold += size
        if size <= LARGEST_BASKET:
            for place in range(baskets.offsets[basket], baskets.offsets[basket + 1]):
                source = np.uint32(baskets.values[np.uint64(place)])
                if ends[source] >= 0:
                    holding[np.uint32(ends[source])] = basket
                    ends[source] += 1
    return sold


@step
def _fit_one(
    baskets: FlatSample, source: int, own: Ints, sold: int, tally: _Tally, out: Records
) -> int:
    """List the strongest offers from the source's `own` baskets. Returns how many there are."""
    sums, zero, candidates = tally
    total = others = found = length = 0
    for number, basket in enumerate(own):
        prefetch(baskets.values, baskets.offsets[own[min(number + 4, len(own) - 1)]])
        start, size = baskets.offsets[basket], baskets.sizes[basket]
        worth = signed(UNIT * (_HALVING_SIZE + 2) / (_HALVING_SIZE + size))
        total, others = total + worth, others + worth * (size - 1)
        for place in range(start, start + size):
            item = np.uint32(baskets.values[np.uint64(place)])
            sums[item] = now = max(sums[item], zero) + _ONE_BASKET + worth
            candidates[np.uint64(found)] = item
            found += (now - zero) // _ONE_BASKET == FEWEST_BASKETS
    chance = CHANCE * others / total * others / sold
    for item in candidates[:found]:
        count, joint = divmod(sums[item] - zero, _ONE_BASKET)
        confidence = joint / (total + DAMPING * UNIT)
        surprise = joint / (joint + chance * baskets.sales[item])
        strength = signed(_FINE * confidence * np.sqrt(confidence) * surprise)
        is_in_reach = length < LENGTH or strength >= out[LENGTH - 1].weight
        if is_in_reach and _may_offer(baskets, source, item):
            length = _enlist(baskets, out, length, item, strength, count)
    return length


@step
def _share_out(offers: Records) -> None:
    """From strengths to weights."""
    total = 0
    for offer in offers:
        total += offer.weight
    for offer in offers:
        offer.weight = UNIT * offer.weight / (_FINE + OVERLAP * (total - offer.weight)) + 0.5


@step
def _may_offer(baskets: FlatSample, source: int, item: int) -> bool:
    """Not the source itself, nor one of a category's own products."""
    is_own = item == source
    for place in range(baskets.above.shape[1]):
        is_own |= baskets.above[item - baskets.first_item, place] == source
    return not is_own


@step
def _enlist(
    baskets: FlatSample, offers: Records, length: int, item: Any, weight: int, count: int
) -> int:
    """Insert an offer in order, and drop the last if the list is full. Returns its length."""
    slot = length
    while slot > 0:
        ahead = offers[slot - 1]
        if (-ahead.weight, baskets.keys[ahead.item]) < (-weight, baskets.keys[item]):
            break
        if slot < LENGTH:
            offers[slot] = ahead
        slot -= 1
    if slot < LENGTH:
        new = offers[slot]
        new.item, new.weight, new.count, new.item_count = item, weight, count, baskets.sales[item]
    return min(length + 1, LENGTH)
