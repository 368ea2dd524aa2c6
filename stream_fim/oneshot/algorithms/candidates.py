"""Candidate generation, for the algorithms that name itemsets first and count them afterwards.

An itemset can be frequent only if all its subsets are. Pairs would be too many to list, so they
are first counted together in hash buckets. Longer candidates come from a join and a prune.
"""

import numpy as np

from stream_fim.baskets.hierarchy import allowed
from stream_fim.errors import UsageError
from stream_fim.mining.ranking import sort_distinct
from stream_fim.mining.table import ItemsetTable, set_keys
from stream_fim.native.arrays import Flags, Ints, Ragged, Records, Words
from stream_fim.native.hashing import place_of, scrambled
from stream_fim.native.jit import step
from stream_fim.native.threads import interruptibly
from stream_fim.oneshot.algorithms.job import Found, Job, OverBudget

MAX_BUCKETS = 1 << 23
MAX_CANDIDATES = 4_000_000
"""How many candidates may be counted on top of `max_patterns`."""


class Candidates:
    """Itemsets of ascending ranks in a hash table, with every subset of each.

    It starts with the frequent items. A count is whatever its owner has counted so far.
    """

    def __init__(self, job: Job) -> None:
        self._job = job
        singles = Ragged(np.arange(job.ranks + 1), np.arange(job.ranks, dtype=np.int32))
        self.table = ItemsetTable.of(singles, job.item_counts, job.database.baskets)

    @property
    def frequent(self) -> Flags:
        """Which rows have reached the threshold. Raises `OverBudget` past `max_patterns`."""
        frequent = self.table.counts >= self._job.threshold
        if np.count_nonzero(frequent[1:]) > self._job.max_patterns:
            raise OverBudget
        return frequent

    @property
    def room(self) -> int:
        return MAX_CANDIDATES + self._job.max_patterns - self.table.size

    def add(self, itemsets: Ragged | None) -> int:
        """Enter the itemsets that are new, with a count of 0, and return how many there are.

        `joined` and `pairs` give None for too many candidates, which is an error here.
        """
        if itemsets is None:
            raise UsageError(
                f"this algorithm would count over {MAX_CANDIDATES:,} candidates; "
                "raise min_support, set max_length, or use algorithm eclat"
            )
        is_new = (self.table.find(itemsets) < 0) & allowed(self._job.hierarchy, itemsets)
        new = itemsets.take(np.flatnonzero(is_new))
        self.table.extend(new)
        self.table.counts = np.pad(self.table.counts, (0, new.size))
        return new.size

    def joined(self, large: Flags, limit: int | None = None) -> Ragged | None:
        """The new itemsets of three or more items whose subsets are all flagged."""
        lengths = self.table.itemsets.lengths
        rows = np.flatnonzero(large & (lengths > 1) & (lengths < self._job.max_length))
        return join_and_prune(self.table, rows, self.room if limit is None else limit)

    def found(self) -> Found:
        rows = np.append(0, np.flatnonzero(self.frequent[1:]) + 1)
        table = self.table
        return Found(
            table.itemsets.take(rows), table.counts[rows], table.size - 1 - self._job.ranks
        )


class PairBuckets:
    """A bucket's count bounds that of each pair in it, so most pairs never become candidates.

    The pair a < b is number b(b - 1)/2 + a, and that number modulo the buckets is its hash.
    """

    def __init__(self, job: Job) -> None:
        self._pairs = job.ranks * (job.ranks - 1) // 2 if job.max_length > 1 else 0
        self._counts = np.zeros(min(MAX_BUCKETS, 1 << self._pairs.bit_length()), np.int32)

    def add(self, baskets: Ragged) -> None:
        if self._pairs:
            interruptibly(_hash_pairs, baskets, self._counts)

    def discount(self, table: ItemsetTable) -> None:
        """Take out the pairs that have been counted one by one."""
        rows = np.flatnonzero(table.itemsets.lengths == 2)
        a, b = table.itemsets.take(rows).values.astype(np.int64).reshape(-1, 2).T
        np.subtract.at(self._counts, (b * (b - 1) // 2 + a) % len(self._counts), table.counts[rows])

    def pairs(self, threshold: int, limit: int) -> Ragged | None:
        """The pairs in the buckets that have reached the threshold, or None if over the limit."""
        full = np.flatnonzero(self._counts >= threshold)
        turns = np.arange(0, self._pairs, len(self._counts))
        if len(full) * len(turns) > limit:
            return None
        numbers = np.add.outer(turns, full).ravel()
        numbers = numbers[numbers < self._pairs]
        b = ((1 + np.sqrt(1 + 8 * numbers)) / 2).astype(np.int64)
        values = np.column_stack([numbers - b * (b - 1) // 2, b]).astype(np.int32).ravel()
        return Ragged(np.arange(0, len(values) + 1, 2), values)


def join_and_prune(table: ItemsetTable, rows: Ints, limit: int) -> Ragged | None:
    """Join the rows that differ only in their last item, and keep a union that is not in the
    table if its other subsets are among the rows too. None if there are over `limit`.

    >>> a, b, c, d, e = range(5)
    >>> triples = Ragged.of([[a, b, c], [a, b, d], [a, c, d], [a, c, e], [b, c, d]])
    >>> table = ItemsetTable.of(triples, np.ones(5), baskets=1)
    >>> join_and_prune(table, table.frequent(1), limit=9).tolist() == [[a, b, c, d]]
    True
    """
    itemsets = table.itemsets

    def last_items(rows: Ints) -> Ragged:
        return Ragged(np.arange(len(rows) + 1), itemsets.values[itemsets.offsets[rows + 1] - 1])

    prefixes = table.keys[rows] - set_keys(last_items(rows))
    order = np.argsort(prefixes)
    large = np.zeros(table.size, np.bool_)
    large[rows] = True
    joins = np.empty((max(0, limit) + 1, 2), np.int32)
    size = interruptibly(
        _join, itemsets, table.keys, table.index, large, rows[order], prefixes[order], joins
    )
    if size > limit:
        return None
    return _sorted_rows(itemsets.take(joins[:size, 0]).joined(last_items(joins[:size, 1])))


@step
def _join(
    itemsets: Ragged,
    keys: Words,
    index: Records,
    large: Flags,
    rows: Ints,
    prefixes: Words,
    joins: Ints,
) -> int:
    """Write the pairs of rows whose union is a new candidate, and return how many there are.

    `rows` are sorted by `prefixes`, the keys of their items but the last.
    """
    size = 0
    for first in range(len(rows)):
        left = rows[first]
        shared = itemsets.values[itemsets.offsets[left] : itemsets.offsets[left + 1] - 1]
        for second in range(first + 1, len(rows)):
            if prefixes[second] != prefixes[first] or size == len(joins):
                break
            union = keys[left] + keys[rows[second]] - prefixes[first]
            if index[place_of(index, union)].key != 0:
                continue
            for item in shared:
                if not large[index[place_of(index, union - scrambled(item))].value]:
                    break
            else:
                joins[size, 0], joins[size, 1] = left, rows[second]
                size += 1
    return size


@step
def _hash_pairs(baskets: Ragged, counts: Ints) -> None:
    """Count every pair of each basket in its bucket. A full counter stays at its maximum."""
    last = len(counts) - 1
    for basket in range(len(baskets.offsets) - 1):
        ranks = baskets.values[baskets.offsets[basket] : baskets.offsets[basket + 1]]
        for place in range(1, len(ranks)):
            row = np.int64(ranks[place]) * (ranks[place] - 1) // 2
            for rank in ranks[:place]:
                bucket = np.uint64((row + rank) & last)
                counts[bucket] += counts[bucket] < 0x7FFFFFFF


def _sorted_rows(rows: Ragged) -> Ragged:
    """Each row, whose values must be distinct, in ascending order."""
    ordered = np.empty_like(rows.values)
    _sort_rows(rows, ordered)
    return Ragged(rows.offsets, ordered)


@step
def _sort_rows(rows: Ragged, ordered: Ints) -> None:
    for row in range(len(rows.offsets) - 1):
        start, stop = rows.offsets[row], rows.offsets[row + 1]
        sort_distinct(rows.values[start:stop], ordered[start:stop])
