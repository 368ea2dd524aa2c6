"""What the depth-first searches share: a place for their finds, and a share of items each."""

from collections.abc import Callable
from itertools import chain
from typing import NamedTuple

import numpy as np

from stream_fim.arrays import Flags, Ints, Ragged, Records
from stream_fim.baskets.dimensions import UNRELATED, Kinship
from stream_fim.cores import on_all_cores
from stream_fim.jit import step
from stream_fim.oneshot.job import Found, OverBudget
from stream_fim.oneshot.vertical import Scratch, Vertical

_SHARES = 8
"""Fixed, so that the order of a result does not depend on the number of cores."""
_FIRST_ROOM, _LATER_ROOM = 1 << 12, 1 << 20
"""Pages that are never written take no memory, but the first write to a large array is slow."""
_TALLY = np.dtype(
    [(name, np.int64) for name in ("rows", "candidates", "done", "done_rows", "done_candidates")],
    align=True,
)


class Goal(NamedTuple):
    threshold: int
    max_length: int
    limit: int
    """The most itemsets to find."""
    kinship: Kinship = UNRELATED
    maximal: bool = False


class Finds(NamedTuple):
    offsets: Ints
    items: Ints
    counts: Ints
    tally: Records
    """`rows` is -1 once it is plain that no room would do."""
    halt: Flags


Search = Callable[[Vertical, Ints, Goal, Scratch, Finds], bool]
"""Finds the itemsets under some items. False if it could not record them all."""


def shares(ranks: int) -> list[Ints]:
    """Interleaved, since neighbouring ranks take about as long."""
    return [np.arange(first, ranks, _SHARES) for first in range(min(ranks, _SHARES))]


def search(kernel: Search, vertical: Vertical, goal: Goal) -> Found:
    """Raises `OverBudget` as soon as it has found more than the limit."""
    sizes: list[int] = []

    def work(items: Ints, halt: Flags) -> list[Found]:
        """When its room is full, it keeps the items that are done and goes on with more."""
        parts, room, scratch = [], _FIRST_ROOM, vertical.scratch()
        while not halt[0] and (left := goal.limit - sum(sizes)) >= 0:
            finds = _empty(min(room, left), 16 * room, halt)
            finished = kernel(vertical, items, goal, scratch, finds)
            rows, candidates, done, done_rows, done_candidates = finds.tally[0].item()
            if not finished:
                if rows == left or rows < 0:
                    break
                rows, candidates = done_rows, done_candidates
            sizes.append(rows)
            itemsets = Ragged(finds.offsets[: rows + 1], finds.items[: finds.offsets[rows]])
            parts.append(Found(itemsets, finds.counts[:rows], candidates))
            if finished:
                return parts
            items, room = items[done:], max(4 * room, _LATER_ROOM)
        raise OverBudget

    parts = list(chain.from_iterable(on_all_cores(work, shares(vertical.holders.size))))
    if sum(sizes) > goal.limit:
        raise OverBudget
    return Found(
        Ragged.concat([part.itemsets for part in parts]),
        np.concatenate([np.zeros(0, np.int32), *(part.counts for part in parts)]),
        sum(part.candidates for part in parts),
    )


def _empty(rows: int, items: int, halt: Flags) -> Finds:
    offsets = np.empty(rows + 1, np.int64)
    offsets[0] = 0
    return Finds(
        offsets, np.empty(items, np.int32), np.empty(rows, np.int32), np.zeros(1, _TALLY), halt
    )


@step
def end_item(finds: Finds) -> None:
    tally = finds.tally[0]
    tally.done, tally.done_rows, tally.done_candidates = (
        tally.done + 1,
        tally.rows,
        tally.candidates,
    )


@step
def record(finds: Finds, itemset: Ints, count: int) -> bool:
    """False if there is no room, or the search is to stop."""
    row = finds.tally[0].rows
    start, length = finds.offsets[row], len(itemset)
    if row == len(finds.counts) or start + length > len(finds.items) or finds.halt[0]:
        return False
    for place in range(length):
        finds.items[np.uint64(start + place)] = itemset[place]
    finds.offsets[row + 1], finds.counts[row] = start + length, count
    finds.tally[0].rows = row + 1
    return True
