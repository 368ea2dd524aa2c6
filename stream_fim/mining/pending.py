"""Finding the items under which new itemsets have become frequent, and what to search for.

Such an item is pending until growth has dealt with it. Growth needs only those of its
paths that can hold the new itemsets, and signatures pick them out.
"""

import numpy as np

from stream_fim.mining.buckets import overloaded
from stream_fim.mining.lattice import Lattice, cell_floor, sibling_item
from stream_fim.mining.packing import signature_of
from stream_fim.native.arrays import Ints, Records, Words
from stream_fim.native.jit import kernel, step

MOST_SIGNATURES = 12
"""With more signatures than this to search for, it is quicker to take all of an item's paths."""


def pending_items(lattice: Lattice, counts: Ints, among: Ints, floor: int, max_length: int) -> Ints:
    """The ranks in `among` that are newly frequent, or have a full bucket or cell under them."""
    return _pending_items(lattice.items, counts, among, floor, max_length > 1)


@kernel
def _pending_items(items: Records, counts: Ints, among: Ints, floor: int, pairs: bool) -> Ints:
    pending, size = np.empty(len(among), np.int32), np.uint64(0)
    for place in range(len(among)):
        entry = items[np.uint32(among[place])]
        is_marked = pairs & ((entry.hot != 0) | (entry.marked != 0) | (entry.width == 0))
        pending[size] = among[place]
        size += np.uint64(is_marked if entry.node else counts[among[place]] >= floor)
    return pending[:size]


@step
def needs_buckets(lattice: Lattice, item: int, floor: int) -> bool:
    entry = lattice.items[item]
    return bool(entry.width == 0 or (entry.hot != 0 and overloaded(lattice, item, floor)))


@step
def list_signatures(
    lattice: Lattice, item: int, floor: int, everything: bool, signatures: Words
) -> int:
    """List the signatures to search the item's paths for. Returns their number."""
    size = len(signatures) + 1 if everything else _list_full(lattice, item, floor, signatures)
    if size > len(signatures):
        signatures[0], size = 0, 1
    return size


@step
def _list_full(lattice: Lattice, item: int, floor: int, signatures: Words) -> int:
    """List a signature for each full bucket and cell. Returns their number, even if too many."""
    entry, size = lattice.items[item], 0
    for bucket in range(entry.width if entry.hot else 0):
        if lattice.cells[entry.buckets + bucket] >= floor:
            signatures[size % len(signatures)] = signature_of(bucket)
            size += 1
    node = entry.marked
    while node != 0:
        signature, above = np.uint64(0), node
        while above != entry.node:
            signature |= signature_of(lattice.nodes[above].item)
            above = lattice.nodes[above].parent
        for slot in range(lattice.nodes[node].slot):
            if lattice.cells[lattice.nodes[node].cells + slot] >= cell_floor(lattice, floor):
                sibling = sibling_item(lattice, node, slot)
                signatures[size % len(signatures)] = signature | signature_of(sibling)
                size += 1
        node = lattice.nodes[node].next_marked
    return size
