"""Taking up new itemsets from the FP-tree, as FP-growth does.

For each item with something marked, fetch the paths that can hold it (a conditional pattern
base), turn them into one bit set for each partner item, and grow depth first from there. An
itemset that has only just crossed the threshold is in few baskets, so this is cheap. From an
empty lattice the same code mines the whole tree.
"""

from typing import NamedTuple

import numpy as np

from stream_fim.arrays import Ints, Records, Words
from stream_fim.baskets.dimensions import Kinship, barred
from stream_fim.jit import kernel, signed, step
from stream_fim.mining.bitsets import common, intersect
from stream_fim.mining.buckets import (
    Tally,
    drain,
    list_suspects,
    refill,
    tally_prefixes,
)
from stream_fim.mining.due import MOST_WANTED, list_wanted, needs_buckets
from stream_fim.mining.lattice import (
    BARRED,
    UNMARKED,
    Lattice,
    add_node,
    has_room,
    number_partners,
    sibling_item,
)
from stream_fim.mining.ranking import sort_distinct
from stream_fim.mining.search import Prefixes, empty_prefixes, prefixes_of
from stream_fim.mining.tree import Tree
from stream_fim.sharing import Shared, lock, next_task, stop, unlock

_TASK = np.dtype([("cell", np.int64), ("parent", np.int32), ("item", np.int32)], align=True)
_NO_CELL = -1
_WORTH_SHARING = 2000


class Limits(NamedTuple):
    floor: int
    max_length: int
    max_nodes: int
    kinship: Kinship
    items: Ints
    """By rank: the number by which `kinship` knows the item."""


class _Base(NamedTuple):
    """A conditional pattern base, with one bit for each basket."""

    columns: Ints
    """By rank: the item's row in `bits`. Row 0 takes the items that do not matter."""
    bits: Words
    recent: Words
    prefixes: Words
    """By length: the baskets of the itemset being extended."""


def grow(tree: Tree, lattice: Lattice, limits: Limits, due: Ints) -> bool:
    """Track all that is marked under those items, whose ranks ascend.

    False if it ran out of room, or reached `max_nodes`, first.
    """
    worthwhile = len(due) > 1 and tree.header["count"][due].sum() > _WORTH_SHARING
    return Shared(_grow, tree, lattice, limits, due, worthwhile=worthwhile).finish()


@kernel
def _grow(
    board: Ints, _is_helper: bool, tree: Tree, lattice: Lattice, limits: Limits, due: Ints
) -> None:
    """Items are independent, so threads need the lock only to take room in the lattice."""
    ranks = due[-1] + 1
    columns = np.zeros(ranks, np.int32)
    tally = Tally(np.zeros(ranks, np.int32), np.empty(ranks + 1, np.int32))
    keys = np.empty((2, ranks + 1), np.int64)
    wanted = np.empty(MOST_WANTED, np.uint64)
    found = empty_prefixes()
    task = next_task(board)
    while task < len(due):
        item = due[task]
        afresh = needs_buckets(lattice, item, limits.floor)
        searches = list_wanted(lattice, item, limits.floor, afresh, wanted)
        if searches > 0:
            found = prefixes_of(tree, item, wanted[:searches], found)
            if not _grow_item(board, lattice, item, found, afresh, limits, columns, tally, keys):
                stop(board)
                return
        _unmark(lattice, item)
        task = next_task(board)


@kernel
def _grow_item(
    board: Ints,
    lattice: Lattice,
    item: int,
    found: Prefixes,
    afresh: bool,
    limits: Limits,
    columns: Ints,
    tally: Tally,
    keys: Ints,
) -> bool:
    entry, floor = lattice.items[item], limits.floor
    if entry.node == 0:
        lock(board)
        _track_item(lattice, item, found)
        unlock(board)
    if entry.node == 0 or limits.max_length == 1:
        return bool(entry.node != 0)
    number_partners(lattice, item, columns, 1)
    new = 0
    if afresh or entry.hot:
        new = _choose_partners(board, lattice, item, found, afresh, columns, tally, keys, floor)
    if new < 0:
        return False
    partners, known = tally.items[:new], lattice.nodes[entry.node].children
    for place in range(new):
        columns[partners[place]] = known + place + 1
    base, stack = _pattern_base(found, columns, known + new, limits.max_length)
    lock(board)
    complete = _take_up(lattice, item, partners, base, stack, limits)
    unlock(board)
    if not complete:
        entry.width = 0  # Its buckets have lost pairs that did not become nodes.
    number_partners(lattice, item, columns, 0)
    return complete


@step
def _track_item(lattice: Lattice, item: int, found: Prefixes) -> None:
    if not has_room(lattice, 0, 0):
        return
    single = add_node(lattice, 0, item)
    for path in range(found.path_count):
        lattice.counts[single] += found.paths[path].count
        lattice.recent[single] += found.paths[path].recent


@step
def _unmark(lattice: Lattice, item: int) -> None:
    entry = lattice.items[item]
    while entry.marked != 0:
        node = lattice.nodes[entry.marked]
        entry.marked, node.next_marked = node.next_marked, UNMARKED
    entry.hot = 0


@step
def _choose_partners(
    board: Ints,
    lattice: Lattice,
    item: int,
    found: Prefixes,
    afresh: bool,
    columns: Ints,
    tally: Tally,
    keys: Ints,
    floor: int,
) -> int:
    """List in `tally.items` the items to pair this one with. Returns how many; -1 for no room."""
    size = tally_prefixes(found, tally)
    if afresh:
        lock(board)
        refilled = refill(lattice, item, tally, size, columns, floor)
        unlock(board)
        if not refilled:
            return -1
    suspects = list_suspects(lattice, item, tally, size, columns, floor, keys[0])
    for other in tally.items[:size]:
        tally.counts[other] = 0
    sort_distinct(keys[0][:suspects], keys[1][:suspects])
    return drain(lattice, item, keys[1][:suspects], floor, tally.items)


@kernel
def _pattern_base(
    found: Prefixes, columns: Ints, partners: int, max_length: int
) -> tuple[_Base, Records]:
    words = (found.baskets + 63) // 64
    longest = min(max_length, partners + 1)
    bits = np.zeros((partners + longest + 3, words), np.uint64)
    base = _Base(columns, bits[: partners + 1], bits[partners + 1], bits[partners + 2 :])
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
    for number in range(found.path_count):
        path = found.paths[number]
        _set_bits(base.recent, signed(path.first), signed(path.recent))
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
        if lattice.cells[cell] >= floor:
            task = stack[top]
            task.parent, task.item, task.cell = node, sibling_item(lattice, node, slot), cell
            top += 1
    return top


@step
def _take_up(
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
    kinship = limits.kinship
    return len(kinship.levels) > 0 and barred(kinship, limits.items[one], limits.items[other])


@step
def _descend(lattice: Lattice, base: _Base, stack: Records, top: int, limits: Limits) -> bool:
    """Make a node of each task on the stack, count its cells, and go on into the full ones."""
    used, related = lattice.used[0], len(limits.kinship.levels) > 0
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
        lattice.recent[node] = common(baskets, base.recent)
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
