"""The itemsets being counted, and the counters of the candidates just beyond them.

As in dynamic itemset counting (DIC), an itemset gets a counter as soon as the itemsets that it
joins are frequent, at whatever block boundary that happens. Tracked itemsets form a trie::

    {}                     Each child has a slot: its place among its siblings.
     '- {d}                buckets  [3 0 9 ...]  counts of d's untracked pairs, by rank modulo width
         |- {d a}  slot 0  cells    []
         |- {d c}  slot 1  cells    [4]          {d c a} is a candidate, in 4 baskets
         '- {d b}  slot 2  cells    [-> 7]       {d b a} is tracked; {d b c} is in 7 baskets
             '- {d b a}

Under an item are the itemsets in which it has the last rank, so the earlier ranks of its baskets
are all that is needed to count them.

A node has a cell for each earlier sibling: the exact count of their union or, once that is
tracked, its node. Pairs of items would need the square of the catalogue in cells, so they share
buckets, and a bucket's total bounds each of its pairs.

The invariant: every count is exact, and a cell or bucket that has reached `floor` is marked.
Growth tracks what is marked, and then every itemset with a count of `floor` or more is a node.
For cells, which count itemsets longer than a pair, the floor can be a multiple: `cell_floor`.
Nodes stay when they fall below it, so one that hovers at the threshold is taken up only once.
"""

from typing import Any, NamedTuple

import numpy as np

from stream_fim.native.arrays import Ints, Ragged, Records, grown
from stream_fim.native.buffers import reserved
from stream_fim.native.jit import kernel, step

UNMARKED = -1
NO_FLOOR = 1 << 31
"""A floor above any count. Nothing is marked at it, so the next real floor marks from scratch."""
NO_CELLS = -1
BARRED = -(1 << 31)
"""In the cell of two items that may not share a pattern. The node of such a pair, which is there
to keep it out of the buckets, starts its count here, and so is never frequent."""
NODE = np.dtype(
    [("cells", np.int64)]
    + [(name, np.int32) for name in ("slot", "item", "parent", "length")]
    + [(name, np.int32) for name in ("first_child", "children", "next_marked")],
    align=True,
)
_ITEM = np.dtype(
    [("buckets", np.int64)] + [(name, np.int32) for name in ("width", "node", "marked", "hot")],
    align=True,
)
_CHILD = np.dtype([("item", np.int32), ("node", np.int32)], align=True)
_USED = np.dtype(
    [(name, np.int64) for name in ("nodes", "cells", "children", "request", "widest", "ranks")]
    + [("longer_factor", np.int64)],
    align=True,
)


class Lattice(NamedTuple):
    nodes: Records
    """Node 0 is the empty itemset. `item` is the rank that a node adds to its parent."""
    counts: Ints
    items: Records
    """By rank. `marked` starts the list of marked nodes under it; `hot` marks its buckets."""
    cells: Ints
    """Cells and buckets. A negative cell is the complement of a node's number."""
    children: Records
    """Each node's children by slot, from its `first_child` on."""
    used: Records
    """`request` is the most room that one step of growth has asked for, `widest` the most children
    of any node, and `ranks` is above the rank of every tracked item."""

    @property
    def size(self) -> int:
        """The number of nodes."""
        nodes: int = self.used.item(0)[0]
        return nodes


def empty_lattice(longer_factor: int = 1) -> Lattice:
    used = np.zeros(1, _USED)
    used["nodes"], used["longer_factor"] = 1, longer_factor
    counts, cells = np.zeros(1, np.int32), np.zeros(1, np.int32)
    items, children = np.zeros(0, _ITEM), np.zeros(0, _CHILD)
    return Lattice(np.zeros(1, NODE), counts, items, cells, children, used)


def cleared(lattice: Lattice) -> Lattice:
    """An empty lattice with the room that was in use."""
    nodes, cells, children, *_ = lattice.used[0].item()
    return enlarged(empty_lattice(lattice.used[0]["longer_factor"]), nodes, cells, children)


def enlarged(lattice: Lattice, nodes: int, cells: int = 0, children: int = 0) -> Lattice:
    records = reserved(lattice.nodes, nodes)
    return lattice._replace(
        nodes=records,
        counts=grown(lattice.counts, len(records)),
        cells=reserved(lattice.cells, cells),
        children=reserved(lattice.children, children),
    )


def ranks_of(lattice: Lattice, start: int, stop: int) -> Ragged:
    """The itemsets of the nodes from `start` to `stop`, as ranks."""
    return Ragged(*_ranks_of(lattice.nodes, start, stop))


@kernel
def _ranks_of(nodes: Records, start: int, stop: int) -> tuple[Ints, Ints]:
    offsets = np.zeros(stop - start + 1, np.int64)
    for row in range(stop - start):
        offsets[row + 1] = offsets[row] + nodes[start + row].length
    values = np.empty(offsets[-1], np.int32)
    for row in range(stop - start):
        node = start + row
        for place in range(offsets[row], offsets[row + 1]):
            values[place] = nodes[node].item
            node = nodes[node].parent
    return offsets, values


@step
def cell_floor(lattice: Lattice, floor: int) -> int:
    return int(floor * lattice.used[0].longer_factor)


@step
def mark(lattice: Lattice, item: int, node: int) -> None:
    """Note that a cell of a node under that item may have reached the floor."""
    if lattice.nodes[node].next_marked == UNMARKED:
        lattice.nodes[node].next_marked = lattice.items[item].marked
        lattice.items[item].marked = node


@step
def _largest(cells: Ints) -> int:
    largest = 0
    for place in range(len(cells)):
        largest = max(largest, cells[place])
    return largest


@step
def mark_all(lattice: Lattice, floor: int) -> None:
    """Mark from scratch: after the floor has come down, or growth was cut short."""
    nodes, cells, longer = lattice.nodes, lattice.cells, cell_floor(lattice, floor)
    for item in range(len(lattice.items)):
        entry = lattice.items[item]
        entry.marked = 0
        entry.hot = _largest(cells[entry.buckets : entry.buckets + entry.width]) >= floor
    for node in range(1, lattice.used[0].nodes):
        here = nodes[node]
        here.next_marked = UNMARKED
        has_cells = here.length > 1 and here.cells != NO_CELLS
        if has_cells and _largest(cells[here.cells : here.cells + here.slot]) >= longer:
            top = node
            while nodes[top].length > 1:
                top = nodes[top].parent
            mark(lattice, nodes[top].item, node)


@step
def has_room(lattice: Lattice, parent: int, cells: int) -> bool:
    """Whether the parent can have another child with that many cells. If not, ask for the room."""
    used = lattice.used[0]
    children = 2 * lattice.nodes[parent].children + 1
    used.request = max(used.request, cells, children)
    return bool(
        used.nodes < len(lattice.nodes)
        and used.cells + cells <= len(lattice.cells)
        and used.children + children <= len(lattice.children)
    )


@step
def add_node(lattice: Lattice, parent: int, item: int) -> int:
    """A new last child, with no cells as yet."""
    used, above = lattice.used[0], lattice.nodes[parent]
    node: int = used.nodes
    used.nodes += 1
    new = lattice.nodes[node]
    new.item, new.parent, new.length, new.slot = item, parent, above.length + 1, above.children
    new.cells, new.children, new.next_marked = NO_CELLS, 0, UNMARKED
    if parent == 0:
        lattice.items[item].node, used.ranks = node, max(used.ranks, item + 1)
        return node
    if new.slot & (new.slot - 1) == 0:  # The list is full at each power of two, so it moves.
        for slot in range(new.slot):
            lattice.children[used.children + slot] = lattice.children[above.first_child + slot]
        above.first_child = used.children
        used.children += max(1, 2 * new.slot)
    child = lattice.children[above.first_child + new.slot]
    child.item, child.node = item, node
    above.children += 1
    used.widest = max(used.widest, above.children)
    return node


@step
def number_partners(lattice: Lattice, item: int, columns: Ints, on: int) -> None:
    """Set `columns` to 1 + its slot for each item paired with this one, or back to 0."""
    single = lattice.nodes[lattice.items[item].node]
    for slot in range(single.children):
        columns[lattice.children[single.first_child + slot].item] = on * (slot + 1)


@step
def sibling_item(lattice: Lattice, node: int, slot: int) -> Any:
    parent = lattice.nodes[lattice.nodes[node].parent]
    return lattice.children[parent.first_child + slot].item
