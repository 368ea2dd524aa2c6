"""Running a depth-first search on every core, each with a share of the items."""

from collections.abc import Callable
from itertools import chain
from typing import NamedTuple

import numpy as np

from stream_fim.baskets.hierarchy import NO_HIERARCHY, Hierarchy
from stream_fim.native.arrays import Flags, Ints
from stream_fim.native.threads import on_all_cores
from stream_fim.oneshot.algorithms.job import Found, OverBudget
from stream_fim.oneshot.algorithms.recording import Recording, gathered
from stream_fim.oneshot.algorithms.vertical import Scratch, Vertical

_SHARES = 8
"""Fixed, so that the order of a result does not depend on the number of cores."""
_FIRST_ROOM = 1 << 17
"""Pages that are never written take no memory."""


class Goal(NamedTuple):
    threshold: int
    max_length: int
    limit: int
    """The most itemsets to find."""
    hierarchy: Hierarchy = NO_HIERARCHY
    maximal: bool = False


Search = Callable[[Vertical, Ints, Goal, Scratch, Recording], bool]
"""Recording the itemsets under some items. False if it could not record them all."""


def item_shares(ranks: int) -> list[Ints]:
    """The first items for each task. They interleave, since neighbouring ranks take as long."""
    return [np.arange(first, ranks, _SHARES) for first in range(min(ranks, _SHARES))]


def search(kernel: Search, vertical: Vertical, goal: Goal) -> Found:
    """Run the kernel over all items. Raises `OverBudget` once it has found more than the limit."""
    sizes: list[int] = []

    def work(items: Ints, halt: Flags) -> list[Recording]:
        """Search some items. When a recording is full, the unfinished ones get a larger one."""
        parts, room, scratch = [], _FIRST_ROOM, vertical.scratch()
        while not halt[0] and (left := goal.limit - sum(sizes)) >= 0:
            parts.append(recording := Recording.empty(min(room, left), 2 * room, halt))
            finished = kernel(vertical, items, goal, scratch, recording)
            reached, done = recording.tally
            if not finished and reached["rows"] in (left, -1):
                break
            sizes.append(done["rows"])
            if finished:
                return parts
            items, room = items[done["searched"] :], 8 * room
        raise OverBudget

    parts = list(chain.from_iterable(on_all_cores(work, item_shares(vertical.holders.size))))
    if sum(sizes) > goal.limit:
        raise OverBudget
    return gathered(parts)
