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

from typing import NamedTuple

import numpy as np

from stream_fim.native.arrays import Floats, Ints, Ragged, Records, Words
from stream_fim.native.intrinsics import fetch_add, prefetch
from stream_fim.native.jit import kernel, signed, step
from stream_fim.native.threads import Shared, next_task
from stream_fim.recommend.lists import OFFER, NewLists
from stream_fim.recommend.sample import Sample
from stream_fim.recommend.sources import Sources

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
_SALES_A_PASS, _SALES_TO_SHARE, _SOURCES_A_TASK = 1 << 21, 10_000, 8


class _Products(NamedTuple):
    """The columns are by item number."""

    baskets: Ragged
    sales: Ints
    keys: Words
    above: Ints
    first_item: int


class _Work(NamedTuple):
    """One thread's room."""

    sums: Ints
    """By product: its baskets times `_ONE_BASKET`, plus what they count for. 0 between sources."""
    seen: Ints
    items: Ints
    totals: Ints
    strengths: Floats
    """These three are by candidate."""
    best: Ints


def fit(sample: Sample, sources: Sources, due: Ints) -> NewLists:
    """The lists of those sources, best first."""
    first, products, sales = sources.first_item, sample.block.products, sample.sales[due]
    given = _Products(
        products, sample.sales[first:], sources.catalogue.keys, sources.above(), first
    )
    rows = np.flatnonzero(sales >= FEWEST_BASKETS)
    starts, lengths = np.zeros((2, len(due)), np.int64)
    new = NewLists(starts, lengths, np.empty(LENGTH * len(rows), OFFER))
    used, passes = np.zeros(1, np.int64), sales[rows].cumsum() // _SALES_A_PASS
    for some in np.split(rows, np.flatnonzero(passes[1:] != passes[:-1]) + 1) if len(rows) else ():
        holding = sample.holding(due[some])
        is_large = len(holding.values) > _SALES_TO_SHARE
        Shared(_fit, given, due, some, holding, new, used, worthwhile=is_large).finish()
    new = new._replace(offers=new.offers[: used[0]])
    if len(giants := np.flatnonzero(products.lengths > LARGEST_BASKET)):
        new.add_counts(sample.block.take(giants), due, sources)
    return new


@kernel
def _fit(
    board: Ints,
    _is_helper: bool,
    products: _Products,
    due: Ints,
    rows: Ints,
    holding: Ragged,
    new: NewLists,
    used: Ints,
) -> None:
    size = len(products.sales) + LARGEST_BASKET
    seen, items = np.empty(size, np.int32), np.empty(size, np.int32)
    totals, best = np.empty(size, np.int64), np.empty(LENGTH + 1, np.int64)
    work = _Work(np.zeros(size, np.int64), seen, items, totals, np.empty(size, np.float64), best)
    first = next_task(board) * _SOURCES_A_TASK
    while first < len(rows):
        for place in range(first, min(first + _SOURCES_A_TASK, len(rows))):
            row, own = rows[place], (holding.offsets[place], holding.offsets[place + 1])
            total, others, lines = _add_up(products, holding.values, own, work)
            found = _candidates(products, due[row], lines, work)
            length = _select(products, found, total, others, work)
            new.starts[row] = start = fetch_add(used, 0, length)
            new.lengths[row] = _share_out(products, length, work, new.offers[start:])
        first = next_task(board) * _SOURCES_A_TASK


@step
def _add_up(
    products: _Products, holding: Ints, own: tuple[int, int], work: _Work
) -> tuple[int, int, int]:
    """Add a source's `own` span of baskets to `sums`, and list their lines in `seen` if they fit.

    Returns what the baskets count for, the same times their other products, and the lines.
    """
    (offsets, values), sums, seen = products.baskets, work.sums, work.seen
    total = others = lines = 0
    last, room = len(holding) - 1, len(products.sales)
    for number in range(own[0], own[1]):
        prefetch(offsets, signed(holding[np.uint64(min(number + 12, last))]))
        prefetch(values, offsets[np.uint32(holding[np.uint64(min(number + 6, last))])])
        basket = np.uint32(holding[np.uint64(number)])
        start, size = offsets[basket], offsets[basket + 1] - offsets[basket]
        if size <= LARGEST_BASKET:
            worth = signed(UNIT * (_HALVING_SIZE + 2) / (_HALVING_SIZE + size))
            total, others, lines = total + worth, others + worth * (size - 1), min(lines, room)
            for place in range(size):
                seen[np.uint64(lines + place)] = item = values[np.uint64(start + place)]
                sums[np.uint32(item)] += _ONE_BASKET + worth
            lines += size
    return total, others, lines


@step
def _candidates(products: _Products, source: int, lines: int, work: _Work) -> int:
    """Empty `sums` into `items` and `totals`, and return how many may be offered.

    The source itself may not, nor a category's own products.
    """
    sums, seen, items, totals, _, _ = work
    if source >= products.first_item:
        sums[source - products.first_item] = 0
    found, everything = np.uint64(0), len(products.sales)
    for place in range(min(lines, everything)):
        item = np.uint32(seen[place] if lines < everything else place)
        total, sums[item] = sums[item], 0
        items[found], totals[found] = item, total
        found += np.uint64(total >= FEWEST_BASKETS * _ONE_BASKET)
    if source >= products.first_item:
        return signed(found)
    kept = 0
    for place in range(signed(found)):
        is_own = False
        for level in range(products.above.shape[1]):
            is_own |= products.above[items[place], level] == source
        items[kept], totals[kept] = items[place], totals[place]
        kept += not is_own
    return kept


@step
def _select(products: _Products, found: int, total: int, others: int, work: _Work) -> int:
    """Put the strongest candidates in `best`, in order. Returns how many. Ties go by key."""
    _, _, items, totals, strengths, best = work
    chance = CHANCE * others / max(total, 1) * others / len(products.baskets.values)
    scale = _FINE / (total + DAMPING * UNIT) / np.sqrt(total + DAMPING * UNIT)
    for place in range(found):
        strengths[place] = chance * products.sales[np.uint32(items[place])]
    for place in range(found):  # A loop of its own is done several at a time.
        joint = np.float64(totals[place] & (_ONE_BASKET - 1))
        surprise = joint / (joint + strengths[place])
        strengths[place] = np.floor(scale * joint * np.sqrt(joint) * surprise)
    length, least = 0, 0.0
    for place in range(found):
        strength = strengths[place]
        if strength >= least:
            slot, key = length, products.keys[np.uint32(items[place])]
            while slot > 0:
                ahead = np.uint64(best[np.uint64(slot - 1)])
                if strengths[ahead] > strength:
                    break
                if strengths[ahead] == strength and products.keys[items[ahead]] < key:
                    break
                best[np.uint64(slot)], slot = ahead, slot - 1
            best[slot], length = place, min(length + 1, LENGTH)
            if length == LENGTH:
                least = strengths[best[LENGTH - 1]]
    return length


@step
def _share_out(products: _Products, length: int, work: _Work, offers: Records) -> int:
    """From the `best` strengths to offers. Returns how many have any weight."""
    total, weighty = 0.0, 0
    for slot in range(length):
        total += work.strengths[work.best[slot]]
    for slot in range(length):
        offer, place = offers[slot], np.uint64(work.best[slot])
        strength, item = work.strengths[place], np.uint32(work.items[place])
        offer.weight = UNIT * strength / (_FINE + OVERLAP * (total - strength)) + 0.5
        offer.item, offer.item_count = item, products.sales[item]
        offer.count = work.totals[place] // _ONE_BASKET
        weighty += offer.weight > 0
    return weighty
