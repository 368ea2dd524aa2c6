"""Candidate generation, for the algorithms that name itemsets first and count them afterwards.

An itemset can be frequent only if all its subsets are. Pairs would be too many to list, so they
are first counted together in hash buckets. Longer candidates come from a join and a prune.
"""

from collections.abc import Iterable

import numpy as np

from stream_fim.baskets.hierarchy import allowed
from stream_fim.errors import UsageError
from stream_fim.mining.table import ItemsetTable
from stream_fim.native.arrays import Flags, Ints, Ragged
from stream_fim.native.jit import step
from stream_fim.native.threads import interruptibly
from stream_fim.oneshot.algorithms.counting import count
from stream_fim.oneshot.algorithms.job import Found, Job, OverBudget
from stream_fim.oneshot.algorithms.joining import join_and_prune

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
        new = itemsets if is_new.all() else itemsets.take(np.flatnonzero(is_new))
        self.table.extend(new)
        self.table.counts = np.append(self.table.counts, np.zeros(new.size, np.int32))
        return new.size

    def count(self, rows: Ints, blocks: Iterable[Ragged]) -> None:
        """Add those baskets to the counts of those rows."""
        self.table.counts += count(self.table.itemsets, rows, blocks, self._job.ranks)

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

    def add(self, baskets: Ragged) -> Ragged:
        """Count their pairs, and pass them on."""
        if self._pairs:
            interruptibly(_hash_pairs, baskets, self._counts)
        return baskets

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
