"""Counting given candidates, on bit sets of baskets.

As in Eclat, the candidates that start with one item are counted in that item's baskets alone.
Neighbours mostly share a prefix, whose bit set is then made once.
"""

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

import numpy as np

from stream_fim.native.arrays import Flags, Ints, Ragged, Words
from stream_fim.native.bitsets import common, intersect
from stream_fim.native.intrinsics import prefetch
from stream_fim.native.jit import kernel, step
from stream_fim.native.threads import CORES, on_all_cores
from stream_fim.oneshot.algorithms.job import Job
from stream_fim.oneshot.algorithms.search import item_shares
from stream_fim.oneshot.algorithms.vertical import Vertical
from stream_fim.oneshot.database import Database

_DENSE = 0.25
"""If the mean item is in this share of the baskets, all the candidates are counted in them all."""


class _Groups(NamedTuple):
    """Candidates, with the baskets to count them in."""

    rows: Ragged
    holders: Ragged
    given: int
    """How many of their first items all those baskets hold."""


def count(itemsets: Ragged, rows: Ints, blocks: Iterable[Ragged], ranks: int) -> Ints:
    """How many baskets hold each of those itemsets, of two or more ascending ranks. Others get 0.

    >>> itemsets, baskets = Ragged.of([[0], [0, 1], [0, 2]]), Ragged.of([[0, 1, 2], [0, 1], [1, 2]])
    >>> count(itemsets, np.array([1, 2]), [baskets], ranks=3).tolist()
    [0, 2, 1]
    """
    counts, rows = np.zeros(itemsets.size, np.int32), rows.astype(np.int32)
    firsts = Ragged(np.arange(len(rows) + 1), itemsets.values[itemsets.offsets[rows]])
    offsets, places = Vertical.of(firsts, ranks).holders
    by_item, longest = Ragged(offsets, rows[places]), int(itemsets.lengths.max(initial=0))
    for baskets in blocks:
        if len(baskets.values) < _DENSE * ranks * baskets.size:
            groups = _Groups(by_item, Vertical.of(baskets, ranks).holders, 1)
        else:
            cuts, every = np.arange(CORES + 1), np.arange(baskets.size, dtype=np.int32)
            holders = Ragged(cuts * baskets.size, np.tile(every, CORES))
            groups = _Groups(Ragged(cuts * len(rows) // CORES, by_item.values), holders, 0)
        work = partial(_count, itemsets, longest, baskets, ranks, groups, counts)
        on_all_cores(work, item_shares(groups.rows.size))
    return counts


def count_pairs(database: Database, pairs: Ragged) -> Ints:
    """How many baskets hold each pair of item numbers, however rare."""
    rarest = int(database.item_counts[pairs.values].min(initial=database.baskets))
    job = Job(database, threshold=rarest, max_length=2, max_patterns=0)
    return count(job.ranked(pairs), np.arange(pairs.size), job.scan(), job.ranks)


@kernel
def _count(
    itemsets: Ragged,
    longest: int,
    baskets: Ragged,
    ranks: int,
    groups: _Groups,
    counts: Ints,
    share: Ints,
    halt: Flags,
) -> None:
    """Each item that a group names gets a column of bits. Column 0 takes the other items'."""
    columns, named = np.zeros(ranks, np.int32), np.empty(ranks + 1, np.int32)
    for group in share:
        rows = groups.rows.values[groups.rows.offsets[group] : groups.rows.offsets[group + 1]]
        first, last = groups.holders.offsets[group], groups.holders.offsets[group + 1]
        if halt[0] or len(rows) == 0 or first == last:
            continue
        width, lowest = 1, ranks
        for row in rows:
            for place in range(itemsets.offsets[row] + groups.given, itemsets.offsets[row + 1]):
                item = itemsets.values[np.uint64(place)]
                if columns[np.uint32(item)] == 0:
                    columns[item], named[width] = width, item
                    width, lowest = width + 1, min(lowest, item)
        words = (last - first + 63) // 64
        bits, prefixes = np.zeros((width, words), np.uint64), np.empty((longest, words), np.uint64)
        _set_bits(baskets, groups.holders.values[first:last], lowest, columns, bits)
        _add_counts(itemsets, rows, groups.given, columns, bits, prefixes, counts)
        for item in named[1:width]:
            columns[item] = 0


@step
def _set_bits(baskets: Ragged, holders: Ints, lowest: int, columns: Ints, bits: Words) -> None:
    offsets, values = baskets
    last = len(holders) - 1
    for bit in range(len(holders)):
        prefetch(offsets, holders[min(bit + 12, last)] + 1)
        prefetch(values, offsets[np.uint32(holders[min(bit + 6, last)] + 1)] - 1)
        basket, word, mask = holders[bit], np.uint64(bit >> 6), np.uint64(1) << np.uint64(bit & 63)
        for place in range(offsets[basket + 1] - 1, offsets[basket] - 1, -1):
            item = np.uint32(values[np.uint64(place)])
            if item < lowest:
                break
            bits[np.uint32(columns[item]), word] |= mask


@step
def _add_counts(
    itemsets: Ragged,
    rows: Ints,
    given: int,
    columns: Ints,
    bits: Words,
    prefixes: Words,
    counts: Ints,
) -> None:
    """`prefixes[n]` has the baskets that hold the first n items of the candidate `before`."""
    offsets, values = itemsets
    for word in range(prefixes.shape[1]):
        prefixes[0, word] = ~np.uint64(0)
    before = values[:0]
    for row in rows:
        items = values[offsets[row] + given : offsets[row + 1]]
        shared, last = 0, len(items) - 1
        while shared < min(last, len(before) - 1) and items[shared] == before[shared]:
            shared += 1
        for place in range(shared, last):
            intersect(prefixes[place], bits[columns[items[place]]], prefixes[place + 1])
        counts[row] += common(prefixes[last], bits[columns[items[last]]])
        before = items
