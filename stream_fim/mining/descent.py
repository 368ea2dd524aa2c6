"""Counting below the pairs: visits to the lattice's nodes, a level at a time.

An itemset's changed baskets are a word, the union of two siblings is an AND, and its change is
two popcounts. Waiting for memory, and branches that go either way, would cost more than this
work. So visits are gathered from many items and made in long loops that do not branch.
"""

from typing import Any

import numpy as np

from stream_fim.mining.lattice import BARRED, NO_CELLS, Lattice, cell_floor, mark
from stream_fim.native.arrays import Records
from stream_fim.native.intrinsics import popcount, prefetch
from stream_fim.native.jit import kernel, signed, step, with_length

_u32, _u64 = np.uint32, np.uint64
BATCH = 1024
SIGNS = np.dtype(
    [(name, _u64) for name in ("plus", "minus")] + [("item", "i8")],
    align=True,
)
"""What the bits of one word of baskets stand for."""
VISIT = np.dtype(
    [("baskets", _u64)] + [(name, _u32) for name in ("node", "slot", "signs", "family")], align=True
)
"""Visits to siblings stand together, by slot, and have the same `family`."""
UNION = np.dtype([("baskets", _u64), ("cell", _u64), ("visit", _u32)], align=True)


@step
def count_node(lattice: Lattice, node: int, baskets: Any, signs: Any) -> None:
    lattice.counts[node] += popcount(baskets & signs.plus) - popcount(baskets & signs.minus)


@kernel
def descend(
    lattice: Lattice,
    signs: Records,
    visits: Records,
    size: int,
    deeper: Records,
    unions: Records,
    floor: int,
) -> tuple[Records, Records]:
    """Make the visits, and all that they lead to. Returns the two arrays, which may have grown."""
    floor = cell_floor(lattice, floor)
    while size > 0:
        _arrive(lattice, signs, visits[:size])
        done = found = signed(0)
        while done < size:
            done, count = _list_unions(lattice, visits[:size], done, unions)
            if found + count >= len(deeper):
                deeper = with_length(deeper, found + count + 1, found)
            found += _count_unions(lattice, signs, visits, unions[:count], deeper[found:], floor)
        visits, deeper, size = deeper, visits, found
    return visits, deeper


@step
def _arrive(lattice: Lattice, signs: Records, visits: Records) -> None:
    """Count each visited node, and insertion-sort siblings by slot, as they nearly are sorted."""
    for place in range(len(visits)):
        visit = visits[place]
        count_node(lattice, visit.node, visit.baskets, signs[visit.signs])
        visit.slot = lattice.nodes[visit.node].slot
        prefetch(lattice.cells, lattice.nodes[visit.node].cells)
    for place in range(1, len(visits)):
        while place > 0 and (
            (visits[place - 1].family == visits[place].family)
            & (visits[place - 1].slot > visits[place].slot)
        ):
            one, other = visits[place - 1], visits[place]
            one.baskets, other.baskets = other.baskets, one.baskets
            one.node, other.node, one.slot, other.slot = other.node, one.node, other.slot, one.slot
            place -= 1


@step
def _list_unions(lattice: Lattice, visits: Records, start: int, unions: Records) -> tuple[int, int]:
    """List the cells that have baskets, up to a batch. Returns the next visit and their number."""
    size, first = _u64(0), start
    while first > 0 and visits[first - 1].family == visits[start].family:
        first -= 1
    for place in range(start, len(visits)):
        visit = visits[place]
        first = first if visits[first].family == visit.family else place
        baskets, cells = visit.baskets, lattice.nodes[visit.node].cells
        for sibling in range(_u64(first), _u64(first if cells == NO_CELLS else place)):
            union, both = unions[size], baskets & visits[sibling].baskets
            union.baskets, union.cell, union.visit = both, cells + visits[sibling].slot, place
            size += _u64(both != 0)
        if size >= BATCH:
            return place + 1, signed(size)
    return len(visits), signed(size)


@step
def _count_unions(
    lattice: Lattice, signs: Records, visits: Records, unions: Records, deeper: Records, floor: int
) -> int:
    """Count the candidates, and list a visit to each union that is tracked."""
    size = _u64(0)
    for place in range(len(unions)):
        union = unions[place]
        parent, cell = visits[union.visit], lattice.cells[union.cell]
        sign = signs[parent.signs]
        change = popcount(union.baskets & sign.plus) - popcount(union.baskets & sign.minus)
        count = cell + change * (cell >= 0)
        lattice.cells[union.cell] = count
        if count >= floor:
            mark(lattice, sign.item, parent.node)
        visit = deeper[size]
        visit.baskets, visit.node, visit.signs, visit.family = (
            union.baskets,
            ~cell,
            parent.signs,
            union.visit,
        )
        size += _u64((cell < 0) & (cell != BARRED))
    return signed(size)
