"""Counting given candidates in a block of baskets.

The walk is Eclat's, but the hash table of candidates steers it instead of a threshold: a union
is counted only if its key, the sum of its items' hashes, is there. Candidates that are in no
basket of the block are never visited.
"""

from typing import NamedTuple

import numpy as np

from stream_fim.mining.table import ItemsetTable
from stream_fim.native.arrays import Flags, Ints, Ragged, Records, Words
from stream_fim.native.bitsets import common, intersect
from stream_fim.native.hashing import place_of, scrambled
from stream_fim.native.jit import kernel, step
from stream_fim.native.threads import on_all_cores
from stream_fim.oneshot.algorithms.eclat import MAX_DEPTH
from stream_fim.oneshot.algorithms.job import Job
from stream_fim.oneshot.algorithms.search import item_shares
from stream_fim.oneshot.algorithms.vertical import Scratch, Vertical, bit_sets, project
from stream_fim.oneshot.database import Database

_VISIT = np.dtype(
    [("key", np.uint64)] + [(name, np.int32) for name in ("column", "length", "bottom")], align=True
)


class _Counter(NamedTuple):
    rows: Records
    counted: Flags
    counts: Ints


def count(table: ItemsetTable, baskets: Ragged, ranks: int, counted: Flags | None = None) -> Ints:
    """How many of the baskets hold each row of the table. Single items get 0.

    With `counted`, only the flagged rows are counted, and all their subsets must be flagged too.

    >>> table = ItemsetTable.of(Ragged.of([[0, 1], [0, 2]]), np.zeros(2), baskets=0)
    >>> count(table, Ragged.of([[0, 1, 2], [0, 1], [1, 2]]), ranks=3).tolist()
    [0, 2, 1]
    """
    counted = np.ones(table.size, np.bool_) if counted is None else counted.copy()
    counted[0] = False  # A key that is not in the table gives this row.
    counter = _Counter(table.index, counted, np.zeros(table.size, np.int32))
    vertical = Vertical.of(baskets, ranks)
    on_all_cores(
        lambda items, halt: _count(vertical, items, counter, vertical.scratch(), halt),
        item_shares(ranks),
    )
    return counter.counts


def count_pairs(database: Database, pairs: Ragged) -> Ints:
    """How many baskets hold each pair of item numbers, however rare."""
    rarest = int(database.item_counts[pairs.values].min(initial=database.baskets))
    job = Job(database, threshold=rarest, max_length=2, max_patterns=0)
    table = ItemsetTable.of(job.ranked(pairs), np.zeros(pairs.size, np.int32), 0)
    counts = np.zeros(table.size, np.int32)
    for block in job.scan():
        counts += count(table, block, job.ranks)
    return counts[table.find(job.ranked(pairs))]


@step
def _row_of(counter: _Counter, key: np.uint64) -> int:
    """The row of the candidate with that key, or 0 if there is none to count."""
    row: int = counter.rows[place_of(counter.rows, key)].value
    return row if counter.counted[row] else 0


@kernel
def _count(
    vertical: Vertical, items: Ints, counter: _Counter, scratch: Scratch, halt: Flags
) -> None:
    """Count the candidates whose first item is among `items`: pairs here, and longer ones below."""
    for item in items:
        if halt[0]:
            return
        projection, size = project(vertical, item, item + 1, np.int64(1), scratch), 0
        for place, partner in enumerate(projection.partners):
            row = _row_of(counter, scrambled(item) + scrambled(partner))
            if row != 0:
                counter.counts[row], projection.partners[size] = projection.counts[place], partner
                size += 1
        if size > 1:
            partners = projection.partners[:size]
            bits = bit_sets(projection, partners, scratch.columns)
            prefixes = np.empty((MAX_DEPTH, projection.words), np.uint64)
            _descend(item, partners, bits, prefixes, np.empty(size * MAX_DEPTH, _VISIT), counter)


@step
def _descend(
    item: int, partners: Ints, bits: Words, prefixes: Words, stack: Records, counter: _Counter
) -> None:
    """Count the candidates that extend the pairs of `item`, depth first on bit sets of baskets."""
    for word in range(prefixes.shape[1]):
        prefixes[1, word] = ~np.uint64(0)
    top = len(partners)
    for place in range(top):
        pair = stack[top - 1 - place]
        pair.key = scrambled(item) + scrambled(partners[place])
        pair.column, pair.length, pair.bottom = place, 2, 0
    while top > 0:
        top -= 1
        key, length, bottom, siblings = stack[top].key, stack[top].length, stack[top].bottom, top
        baskets = prefixes[length]
        intersect(prefixes[length - 1], bits[stack[top].column], baskets)
        for sibling in range(bottom, siblings):
            column = stack[sibling].column
            union = key + scrambled(partners[column])
            row = _row_of(counter, union)
            if row != 0:
                counter.counts[row] = common(baskets, bits[column])
                visit = stack[top]
                visit.key, visit.column, visit.length = union, column, length + 1
                visit.bottom = siblings
                top += counter.counts[row] > 0
