"""Pushing the baskets that entered and expired through the lattice.

The changed baskets that hold an item are taken 64 at a time, one bit each. They are counted in
the item's node and its buckets, and then visit the itemsets under it that are in any of them.
"""

from typing import Any

import numpy as np

from stream_fim.mining.changes import Changes
from stream_fim.mining.descent import BATCH, SIGNS, UNION, VISIT, count_node, descend
from stream_fim.mining.lattice import Lattice, number_partners
from stream_fim.native.arrays import Ints, Records, Words
from stream_fim.native.intrinsics import prefetch
from stream_fim.native.jit import kernel, signed, step
from stream_fim.native.threads import Shared, next_task

_u32, _u64 = np.uint32, np.uint64
_TASKS = 48
_WORTH_SHARING = 3000


def pushing(lattice: Lattice, changes: Changes, floor: int) -> Shared:
    """Add each path to the counts with its signs, and mark what reaches the floor.

    What is under one item is apart from what is under another, so two threads need no lock.
    """
    effort = len(changes.ranks) + lattice.size // 8
    return Shared(_push, lattice, changes, floor, worthwhile=effort > _WORTH_SHARING)


@kernel
def _push(board: Ints, is_helper: bool, lattice: Lattice, changes: Changes, floor: int) -> None:
    _, ranks, items, ends, occurrences = changes
    if len(items) == 0:
        return
    widest = lattice.used[0].widest
    columns, partners = np.zeros(lattice.used[0].ranks, np.int32), np.zeros(widest + 1, _u64)
    signs, unions = np.empty(BATCH, SIGNS), np.empty(BATCH + widest, UNION)
    visits, deeper = np.empty(BATCH + widest, VISIT), np.empty(BATCH + widest, VISIT)
    for taken in range(_TASKS):
        if next_task(board) >= _TASKS:
            break
        # The threads start from opposite ends, so each mostly meets items already in its cache.
        task = _TASKS - 1 - taken if is_helper else taken
        words = size = signed(0)
        for number in range(len(items) * task // _TASKS, len(items) * (task + 1) // _TASKS):
            item = items[number]
            _look_ahead(lattice, items, number)
            number_partners(lattice, item, columns, 1)
            for start in range(ends[number], ends[number + 1], 64):
                some = occurrences[start : min(start + 64, ends[number + 1])]
                _count_item(lattice, item, ranks, some, columns, partners, signs[words], floor)
                size = _visit_pairs(lattice, item, partners, words, visits, size)
                words += 1
                if max(size, words) >= BATCH:
                    visits, deeper = descend(lattice, signs, visits, size, deeper, unions, floor)
                    words = size = signed(0)
            number_partners(lattice, item, columns, 0)
        visits, deeper = descend(lattice, signs, visits, size, deeper, unions, floor)


@step
def _look_ahead(lattice: Lattice, items: Ints, number: int) -> None:
    """Prefetch the nodes and buckets of the items that come next."""
    last = len(items) - 1
    prefetch(lattice.nodes, lattice.items[items[min(number + 8, last)]].node)
    entry = lattice.items[items[min(number + 3, last)]]
    prefetch(lattice.children, lattice.nodes[entry.node].first_child)
    prefetch(lattice.counts, entry.node)
    for bucket in range(0, min(entry.width, 256), 16):
        prefetch(lattice.cells, entry.buckets + bucket)


@step
def _count_item(
    lattice: Lattice,
    item: int,
    values: Ints,
    occurrences: Records,
    columns: Ints,
    partners: Words,
    signs: Any,
    floor: int,
) -> None:
    """Count the item and its buckets. Fill in `signs`, and each partner's word of baskets."""
    entry = lattice.items[item]
    buckets, last = lattice.cells[entry.buckets :], _u32(entry.width - 1)
    plus = minus = _u64(0)
    fullest = np.int32(0)
    for number in range(len(occurrences)):
        here, bit = occurrences[number], _u64(1) << _u64(number)
        sign = here.sign
        plus, minus = plus | bit * _u64(sign > 0), minus | bit * _u64(sign < 0)
        for place in range(here.start, here.stop if entry.width else here.start):
            other = _u32(values[place])
            column = _u32(columns[other])
            partners[column] |= bit  # Untracked partners go to the unused column 0.
            count = np.int32(buckets[other & last] + sign * (column == 0))
            buckets[other & last], fullest = count, max(fullest, count)
    signs.plus, signs.minus, signs.item = plus, minus, item
    count_node(lattice, entry.node, ~_u64(0), signs)
    entry.hot |= fullest >= floor


@step
def _visit_pairs(
    lattice: Lattice, item: int, partners: Words, signs: int, visits: Records, size: int
) -> int:
    single = lattice.nodes[lattice.items[item].node]
    for slot in range(single.children):
        visit = visits[_u64(size)]
        visit.node = lattice.children[_u64(single.first_child + slot)].node
        visit.baskets, visit.signs, visit.family = partners[slot + 1], signs, signs
        size += visit.baskets != 0
        partners[slot + 1] = 0
    return size
