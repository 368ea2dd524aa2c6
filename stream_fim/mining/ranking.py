"""The order of items on paths. Any order is exact; most frequent first is fastest."""

from typing import Any, NamedTuple

import numpy as np

from stream_fim.native.arrays import Ints, grown
from stream_fim.native.jit import step

UNRANKED = -1
_TOLERATED_DISORDER = 1.15


class Ranking(NamedTuple):
    """Ranks never move. An item seen for the first time goes behind all the others."""

    ranks: Ints
    """By item number. The next two arrays are as long."""
    items: Ints
    """By rank."""
    counts: Ints
    """By rank: the counted baskets that hold the item."""
    used: Ints
    """Its one value is the number of ranks."""


def ranked_by(sales: Ints) -> Ranking:
    """The items that have sales, by those, with counts of 0."""
    sold = np.flatnonzero(sales)
    ranks = np.full(len(sales), UNRANKED, np.int32)
    items, counts = np.zeros((2, len(sales)), np.int32)
    items[: len(sold)] = sold[(-sales[sold]).argsort(kind="stable")]
    ranks[items[: len(sold)]] = np.arange(len(sold))
    return Ranking(ranks, items, counts, np.array([len(sold)]))


def with_room(ranking: Ranking, size: int) -> Ranking:
    """For item numbers below that."""
    ranks, items, counts, used = ranking
    return Ranking(grown(ranks, size, UNRANKED), grown(items, size), grown(counts, size), used)


def is_stale(ranking: Ranking) -> bool:
    """Whether the counts have drifted far from descending order."""
    counts = ranking.counts[: ranking.used[0]].astype(np.float32)
    cost = np.log2(np.arange(2, len(counts) + 2, dtype=np.float32))
    return bool((counts * cost).sum() > _TOLERATED_DISORDER * (np.sort(counts)[::-1] * cost).sum())


@step
def rank_of(ranking: Ranking, item: int) -> Any:
    """A new item is given one."""
    if ranking.ranks[item] == UNRANKED:
        ranking.ranks[item], ranking.items[ranking.used[0]] = ranking.used[0], item
        ranking.used[0] += 1
    return np.uint32(ranking.ranks[item])


@step
def sort_distinct(values: Ints, ordered: Ints) -> None:
    """Sort short rows by counting the smaller values: quadratic, but with no branch to miss."""
    for value in values:
        place = 0
        for other in range(len(values)):
            place += values[other] < value
        ordered[place] = value
