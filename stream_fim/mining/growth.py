"""Adding newly frequent itemsets to the lattice, as FP-growth does.

For each item with something marked, fetch the paths that can hold it (a conditional pattern
base), turn them into one bit set for each partner item, and grow depth first from there. An
itemset that has only just crossed the threshold is in few baskets, so this is cheap. From an
empty lattice the same code mines the whole window.
"""

import numpy as np

from stream_fim.mining.buckets import (
    Tally,
    drain,
    list_suspects,
    refill,
    tally_prefixes,
)
from stream_fim.mining.extension import Limits, extend_itemsets, pattern_base
from stream_fim.mining.lattice import (
    UNMARKED,
    Lattice,
    add_node,
    has_room,
    number_partners,
)
from stream_fim.mining.pending import MOST_SIGNATURES, list_signatures, needs_buckets
from stream_fim.mining.ranking import sort_distinct
from stream_fim.mining.search import Index, Prefixes, empty_prefixes, prefixes_of
from stream_fim.native.arrays import Ints
from stream_fim.native.jit import kernel, signed, step
from stream_fim.native.threads import Shared, lock, next_task, stop, unlock

_WORTH_SHARING = 2000


def grow(index: Index, lattice: Lattice, limits: Limits, pending: Ints) -> bool:
    """Give a node to every marked candidate under the pending items, whose ranks ascend.

    False if it ran out of room, or reached `max_nodes`, first.
    """
    worthwhile = len(pending) > 1 and index.ranking.counts[pending].sum() > _WORTH_SHARING
    return Shared(_grow, index, lattice, limits, pending, worthwhile=worthwhile).finish()


@kernel
def _grow(
    board: Ints, _is_helper: bool, index: Index, lattice: Lattice, limits: Limits, pending: Ints
) -> None:
    """Items are independent, so threads need the lock only to take room in the lattice."""
    ranks = pending[-1] + 1
    columns = np.zeros(ranks, np.int32)
    tally = Tally(np.zeros(ranks, np.int32), np.empty(ranks + 1, np.int32))
    keys = np.empty((2, ranks + 1), np.int64)
    signatures = np.empty(MOST_SIGNATURES, np.uint64)
    found = empty_prefixes()
    task = next_task(board)
    while task < len(pending):
        item = pending[task]
        afresh = needs_buckets(lattice, item, limits.floor)
        searches = list_signatures(lattice, item, limits.floor, afresh, signatures)
        if searches > 0:
            found = prefixes_of(index, signed(item), signatures[:searches], found)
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
    base, stack = pattern_base(found, columns, known + new, limits.max_length)
    lock(board)
    complete = extend_itemsets(lattice, item, partners, base, stack, limits)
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
