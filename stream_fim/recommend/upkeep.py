"""Which lists to fit again as the window slides, and which of those to publish.

Fitting every list costs as much as mining the window again, so it is done in rounds, for a few.
Offers gain from new sales, and hardly from forgetting old ones. With the default tolerance of 0.1:

- a round is due when a fourteenth of the window has changed;
- a list is fitted again when it is *worn*: two fifths of its source's baskets are new;
- it replaces the published one if its weights have moved enough to pay for the event. The bar is
  lower for a best seller, whose list is read more often, and for a weight that has risen;
- it does so anyway if its source's support has moved by 30%, or it offers a product that has left.

All of these shrink with the tolerance. At 0 every list is exact, as it is at the end of the input.
"""

from typing import NamedTuple

import numpy as np

from stream_fim.native.arrays import Flags, Ints, Records
from stream_fim.native.intrinsics import prefetch
from stream_fim.native.jit import kernel, signed, step
from stream_fim.recommend.lists import Lists, NewLists, Packed
from stream_fim.recommend.sample import Sample
from stream_fim.recommend.sources import Sources
from stream_fim.recommend.weights import UNIT, fit

MOST_TOLERANCE = 0.2
"""Past this, lists would hardly follow the window."""
# Each of these is multiplied by the tolerance.
_ROUND, _WORN, _DRIFT, _DRIFT_BASKETS, _BAR = 0.7, 4, 3, 80, 0.22 * UNIT
_FALL = 1 / 3
"""What a weight's fall counts for, beside a rise."""
_EVENT = 4
"""The cost of an event, as a number of offers."""
_LEAST_WEAR = 0.2
"""Late baskets are not seen as new, so a window that passes wears every list by this much."""
_ALL_NEW = 250
"""Wear is a byte, in which this stands for all of a source's baskets."""
_KEEP, _LEAVE, _FIT, _PUBLISH = range(4)


class Refit(NamedTuple):
    """What a round changes. Sources are in the order of their keys."""

    left: Ints
    updated: Ints
    lists: Packed


class Upkeep(NamedTuple):
    tolerance: float
    fewest: int
    """A source is listed from so many baskets on, and until it is in under half as many."""

    def round_size(self, baskets: int) -> float:
        """A small window waits for a few dozen baskets, which are worth a round's fixed cost."""
        return min(_ROUND * self.tolerance * max(baskets, 500), baskets / 2)

    def refit(
        self, lists: Lists, wear: Ints, sample: Sample, new: int, sources: Sources, edited: Ints
    ) -> Refit:
        """The last `new` baskets add to `wear`. The lists of `edited` sources are replaced."""
        keys, heads, sales, baskets = sources.keys(), lists.heads, sample.sales, sample.baskets
        news = sample.sales_in_last(new), new / max(baskets, 1)
        published = heads, lists.offers, sales[sources.first_item :]
        plans = _plans(self, *published, sales, baskets, *news, wear)
        plans[edited[plans[edited] == _FIT]] = _PUBLISH
        left, due = np.flatnonzero(plans == _LEAVE), np.flatnonzero(plans >= _FIT)
        fitted, is_sent = fit(sample, sources, due), plans[due] == _PUBLISH
        _mark_moved(self.tolerance, heads, lists.offers, sales, due, fitted, is_sent)
        rows = np.flatnonzero(is_sent)
        rows = rows[np.argsort(keys[due[rows]])]
        return Refit(left[np.argsort(keys[left])], due[rows], fitted.take(rows))


@kernel
def _plans(
    upkeep: Upkeep,
    heads: Records,
    offers: Records,
    item_sales: Ints,
    sales: Ints,
    baskets: int,
    new_sales: Ints,
    new_share: float,
    wear: Ints,
) -> Ints:
    """By source: what to do with its list."""
    (tolerance, fewest), plans = upkeep, np.zeros(len(sales), np.uint8)
    least_drift = tolerance * min(_DRIFT_BASKETS, baskets / 10)
    for source in range(len(sales)):
        prefetch(offers, signed(heads[min(source + 8, len(sales) - 1)].start))
        prefetch(offers, signed(heads[min(source + 8, len(sales) - 1)].start + 8))
        head, count = heads[source], sales[source]
        if count * (2 if head.count else 1) < fewest:
            plans[source] = _LEAVE if head.count else _KEEP
            continue
        expected = head.count * baskets / max(head.baskets, 1)
        is_wrong = abs(count - expected) > max(_DRIFT * tolerance * expected, least_drift)
        is_wrong |= (head.count == 0) | (tolerance == 0) & (head.baskets != baskets)
        for place in range(np.uint64(head.start), np.uint64(head.start + head.length)):
            is_wrong |= item_sales[np.uint32(offers[place].item)] == 0
        share = max(new_sales[source] / count, _LEAST_WEAR * new_share)
        worn = wear[source] + np.ceil(_ALL_NEW * share)
        is_worn = worn >= _ALL_NEW * _WORN * tolerance
        plans[source] = _PUBLISH if is_wrong else _FIT * is_worn
        wear[source] = 0 if is_wrong | is_worn else worn
    return plans


@kernel
def _mark_moved(
    tolerance: float,
    heads: Records,
    offers: Records,
    sales: Ints,
    due: Ints,
    new: NewLists,
    is_sent: Flags,
) -> None:
    """Flag the new lists that are to replace those published. With no tolerance, any change is."""
    weights = np.zeros(len(sales), np.int32)
    for row in range(len(due)):
        head, start, length = heads[due[row]], new.starts[row], new.lengths[row]
        if is_sent[row] or head.length + length == 0:
            continue
        old, own = offers[head.start : head.start + head.length], new.offers[start : start + length]
        moved, best = _squared_distance(old, own, weights), own[0].weight if length else 0
        bar = max(_BAR * _BAR * (_EVENT + length) / sales[due[row]], np.float64(best * best))
        is_sent[row] = moved > tolerance * tolerance * bar
        for slot in range(length if tolerance == 0 and moved == 0 else 0):
            was, now = old[slot], own[slot]
            is_sent[row] |= (was.item != now.item) | (was.count != now.count)
            is_sent[row] |= was.item_count != now.item_count


@step
def _squared_distance(old: Records, new: Records, weights: Ints) -> float:
    """`weights` is all 0 before and after."""
    rises = falls = 0
    for slot in range(len(old)):
        weights[np.uint32(old[slot].item)] = old[slot].weight
    for slot in range(len(new)):
        item = np.uint32(new[slot].item)
        change, weights[item] = new[slot].weight - weights[item], 0
        rises, falls = rises + max(change, 0) * change, falls + min(change, 0) * change
    for slot in range(len(old)):
        item = np.uint32(old[slot].item)
        falls, weights[item] = falls + weights[item] * weights[item], 0
    return rises + _FALL * _FALL * falls
