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
from stream_fim.oneshot.algorithms.eclat import LONGEST
from stream_fim.oneshot.algorithms.job import Job
from stream_fim.oneshot.algorithms.search import shares
from stream_fim.oneshot.algorithms.vertical import Scratch, Vertical, bit_sets, project
from stream_fim.oneshot.database import Database

_VISIT = np.dtype(
    [("key", np.uint64)] + [(name, np.int32) for name in ("column", "length", "bottom")], align=True
)


class _Counter(NamedTuple):
    rows: Records
    wanted: Flags
    counts: Ints


def count(table: ItemsetTable, baskets: Ragged, ranks: int, wanted: Flags | None = None) -> Ints:
    """By row, how many of the baskets hold it. Every subset of a wanted row must be wanted too.

    Single items, and the rows that are not wanted, get 0.

    >>> table = ItemsetTable.of(Ragged.of([[0, 1], [0, 2]]), np.zeros(2), baskets=0)
    >>> count(table, Ragged.of([[0, 1, 2], [0, 1], [1, 2]]), ranks=3).tolist()
    [0, 2, 1]
    """
    wanted = np.ones(table.size, np.bool_) if wanted is None else wanted.copy()
    wanted[0] = False  # A key that is not in the table gives this row.
    counter = _Counter(table.index, wanted, np.zeros(table.size, np.int32))
    vertical = Vertical.of(baskets, ranks)
    on_all_cores(
        lambda items, halt: _count(vertical, items, counter, vertical.scratch(), halt),
        shares(ranks),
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
    """0 if it is not wanted."""
    row: int = counter.rows[place_of(counter.rows, key)].value
    return row if counter.wanted[row] else 0


@kernel
def _count(vertical: Vertical, items: Ints, counter: _Counter, room: Scratch, halt: Flags) -> None:
    for item in items:
        if halt[0]:
            return
        under, size = project(vertical, item, item + 1, np.int64(1), room), 0
        for place, partner in enumerate(under.partners):
            row = _row_of(counter, scrambled(item) + scrambled(partner))
            if row != 0:
                counter.counts[row], under.partners[size] = under.counts[place], partner
                size += 1
        if size > 1:
            partners = under.partners[:size]
            bits = bit_sets(under, partners, room.columns)
            prefixes = np.empty((LONGEST, under.words), np.uint64)
            _descend(item, partners, bits, prefixes, np.empty(size * LONGEST, _VISIT), counter)


@step
def _descend(
    item: int, partners: Ints, bits: Words, prefixes: Words, stack: Records, counter: _Counter
) -> None:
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
