"""Extending the itemsets under one item, depth first, on bit sets over the paths fetched for it."""

from typing import NamedTuple

import numpy as np

from stream_fim.baskets.hierarchy import Hierarchy, barred
from stream_fim.mining.lattice import (
    BARRED,
    Lattice,
    add_node,
    cell_floor,
    has_room,
    sibling_item,
)
from stream_fim.mining.search import Prefixes
from stream_fim.native.arrays import Ints, Records, Words
from stream_fim.native.bitsets import common, intersect
from stream_fim.native.jit import kernel, signed, step

_TASK = np.dtype([("cell", np.int64), ("parent", np.int32), ("item", np.int32)], align=True)
_NO_CELL = -1


class Limits(NamedTuple):
    """Where growth stops: the least count, the longest itemset, and the most nodes."""

    floor: int
    max_length: int
    max_nodes: int
    hierarchy: Hierarchy
    items: Ints
    """By rank: the number by which `hierarchy` knows the item."""


class _Base(NamedTuple):
    """A conditional pattern base, with one bit for each basket."""

    columns: Ints
    """By rank: the item's row in `bits`. Row 0 takes the items that do not matter."""
    bits: Words
    prefixes: Words
    """By length: the baskets of the itemset being extended."""


@kernel
def pattern_base(
    found: Prefixes, columns: Ints, partners: int, max_length: int
) -> tuple[_Base, Records]:
    words = (found.baskets + 63) // 64
    longest = min(max_length, partners + 1)
    bits = np.zeros((partners + longest + 2, words), np.uint64)
    base = _Base(columns, bits[: partners + 1], bits[partners + 1 :])
    _fill_base(found, base)
    return base, np.empty((partners + 1) * min(longest, 64), _TASK)


@step
def _set_bits(words: Words, start: int, count: int) -> None:
    while count > 0:
        length = min(count, 64 - (start & 63))
        words[start >> 6] |= (~np.uint64(0) >> np.uint64(64 - length)) << np.uint64(start & 63)
        start, count = start + length, count - length


@step
def _fill_base(found: Prefixes, base: _Base) -> None:
    for place in range(found.stop_count):
        path = found.paths[found.stops[place].path]
        column = np.uint32(base.columns[found.stops[place].item])
        if path.count == 1:
            base.bits[column, path.first >> 6] |= np.uint64(1) << np.uint64(path.first & 63)
        else:
            _set_bits(base.bits[column], signed(path.first), signed(path.count))


@step
def _start_from(lattice: Lattice, node: int, base: _Base) -> None:
    """Make an existing node the prefix to extend."""
    baskets = base.prefixes[lattice.nodes[node].length]
    baskets[:] = ~np.uint64(0)
    while lattice.nodes[node].length > 1:
        bits = base.bits[base.columns[lattice.nodes[node].item]]
        intersect(baskets, bits, baskets)
        node = lattice.nodes[node].parent


@step
def _queue_full_cells(lattice: Lattice, node: int, floor: int, stack: Records, top: int) -> int:
    for slot in range(lattice.nodes[node].slot - 1, -1, -1):
        cell = lattice.nodes[node].cells + slot
        if lattice.cells[cell] >= cell_floor(lattice, floor):
            task = stack[top]
            task.parent, task.item, task.cell = node, sibling_item(lattice, node, slot), cell
            top += 1
    return top


@step
def extend_itemsets(
    lattice: Lattice, item: int, partners: Ints, base: _Base, stack: Records, limits: Limits
) -> bool:
    """Grow from the item's new pairs, and then from the full cells of its marked nodes."""
    entry = lattice.items[item]
    for top in range(len(partners)):
        task = stack[top]
        task.parent, task.item, task.cell = entry.node, partners[-1 - top], _NO_CELL
    node, following, top = entry.node, entry.marked, len(partners)
    while True:
        _start_from(lattice, node, base)
        if not _descend(lattice, base, stack, top, limits):
            return False
        if following == 0:
            return True
        node, following = following, lattice.nodes[following].next_marked
        top = _queue_full_cells(lattice, node, limits.floor, stack, 0)


@step
def _barred(limits: Limits, one: int, other: int) -> bool:
    hierarchy = limits.hierarchy
    return len(hierarchy.levels) > 0 and barred(hierarchy, limits.items[one], limits.items[other])


@step
def _descend(lattice: Lattice, base: _Base, stack: Records, top: int, limits: Limits) -> bool:
    """Make a node of each task on the stack, count its cells, and go on into the full ones."""
    used, related = lattice.used[0], len(limits.hierarchy.levels) > 0
    while top > 0:
        top -= 1
        parent, item, cell = stack[top].parent, stack[top].item, stack[top].cell
        siblings = lattice.nodes[parent].children
        if used.nodes >= limits.max_nodes or not has_room(lattice, parent, siblings):
            return False
        node = add_node(lattice, parent, item)
        if cell != _NO_CELL:
            lattice.cells[cell] = ~node
        new = lattice.nodes[node]
        prefix, baskets = base.prefixes[new.length - 1], base.prefixes[new.length]
        intersect(prefix, base.bits[base.columns[item]], baskets)
        lattice.counts[node] = common(baskets, baskets)
        if new.length == 2 and _barred(limits, item, lattice.nodes[parent].item):
            lattice.counts[node] += BARRED
        elif new.length < limits.max_length:
            new.cells = used.cells
            used.cells += siblings
            for slot in range(siblings):
                sibling = lattice.children[lattice.nodes[parent].first_child + slot]
                count = common(baskets, base.bits[base.columns[sibling.item]])
                if _barred(limits, item, sibling.item) or (
                    related and lattice.counts[sibling.node] < 0
                ):
                    count = BARRED
                lattice.cells[new.cells + slot] = count
            top = _queue_full_cells(lattice, node, limits.floor, stack, top)
    return True
