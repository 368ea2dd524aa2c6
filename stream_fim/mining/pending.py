"""Which items have something to take up, and which of their paths that needs."""

import numpy as np

from stream_fim.mining.backlog import Searches
from stream_fim.mining.buckets import overloaded
from stream_fim.mining.lattice import Lattice, sibling_item
from stream_fim.mining.tree import signature_of
from stream_fim.native.arrays import Ints, Records, Words
from stream_fim.native.jit import kernel, step

MOST_WANTED = 12
"""With more signatures than this to look for, it is quicker to take every path."""


def due_items(lattice: Lattice, counts: Ints, among: Ints, floor: int, max_length: int) -> Ints:
    """Those among these ranks that have reached the floor, or have a mark under them."""
    return _due_items(lattice.items, counts, among, floor, max_length > 1)


@kernel
def _due_items(items: Records, counts: Ints, among: Ints, floor: int, pairs: bool) -> Ints:
    due, size = np.empty(len(among), np.int32), np.uint64(0)
    for place in range(len(among)):
        entry = items[np.uint32(among[place])]
        pending = pairs & ((entry.hot != 0) | (entry.marked != 0) | (entry.width == 0))
        due[size] = among[place]
        size += np.uint64(pending if entry.node else counts[among[place]] >= floor)
    return due[:size]


@step
def needs_buckets(lattice: Lattice, item: int, floor: int) -> bool:
    entry = lattice.items[item]
    return bool(entry.width == 0 or (entry.hot != 0 and overloaded(lattice, item, floor)))


@step
def list_wanted(lattice: Lattice, item: int, floor: int, everything: bool, wanted: Words) -> int:
    """List signatures that the item's paths of interest cover. Returns their number."""
    size = len(wanted) + 1 if everything else _list_full(lattice, item, floor, wanted)
    if size > len(wanted):
        wanted[0], size = 0, 1
    return size


@kernel
def searches_for(lattice: Lattice, due: Ints, floor: int) -> Searches:
    """Those that growth is about to make."""
    wanted, sizes = np.empty((len(due), MOST_WANTED), np.uint64), np.empty(len(due), np.int64)
    for row, item in enumerate(due):
        everything = needs_buckets(lattice, item, floor)
        sizes[row] = list_wanted(lattice, item, floor, everything, wanted[row])
    return Searches(due, wanted, sizes)


@step
def _list_full(lattice: Lattice, item: int, floor: int, wanted: Words) -> int:
    """List a signature for each full bucket and cell. Returns their number, even if too many."""
    entry, size = lattice.items[item], 0
    for bucket in range(entry.width if entry.hot else 0):
        if lattice.cells[entry.buckets + bucket] >= floor:
            wanted[size % len(wanted)] = signature_of(bucket)
            size += 1
    node = entry.marked
    while node != 0:
        signature, above = np.uint64(0), node
        while above != entry.node:
            signature |= signature_of(lattice.nodes[above].item)
            above = lattice.nodes[above].parent
        for slot in range(lattice.nodes[node].slot):
            if lattice.cells[lattice.nodes[node].cells + slot] >= floor:
                sibling = sibling_item(lattice, node, slot)
                wanted[size % len(wanted)] = signature | signature_of(sibling)
                size += 1
        node = lattice.nodes[node].next_marked
    return size
