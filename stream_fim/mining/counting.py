"""Pushing the baskets that entered and expired through the lattice.

The changed baskets that hold an item are taken 64 at a time, one bit each. An itemset under
that item is then a word, the union of two siblings is an AND, and its change is two popcounts.
Only itemsets in a changed basket are visited.
"""

from typing import Any

import numpy as np

from stream_fim.arrays import Ints, Ragged, Records, Words
from stream_fim.jit import kernel, popcount, step
from stream_fim.mining.lattice import NO_CELLS, Lattice, mark, number_partners

_VISIT = np.dtype(
    [("baskets", np.uint64)] + [(name, np.int32) for name in ("node", "slot", "first_sibling")],
    align=True,
)
_OCCURRENCE = np.dtype([(name, np.int32) for name in ("path", "previous")], align=True)


@kernel
def push(lattice: Lattice, paths: Ragged, signs: Ints, recent_signs: Ints, floor: int) -> None:
    """Add each path to the counts with its sign, 1, 0 or -1, and mark what reaches the floor."""
    # Chain the occurrences of each tracked item. Place 0 ends a chain, so places are 1 too high.
    newest = np.zeros(len(lattice.items), np.int32)
    occurrences = np.empty(len(paths.values) + 1, _OCCURRENCE)
    touched, size = np.empty(len(paths.values) + 1, np.int32), 0
    for path in range(len(signs)):
        for place in range(paths.offsets[path], paths.offsets[path + 1]):
            item = paths.values[place]
            touched[size] = item
            size += (newest[item] == 0) & (lattice.items[item].node != 0)
            occurrences[place + 1].path, occurrences[place + 1].previous = path, newest[item]
            newest[item] = place + 1

    used = lattice.used[0]
    columns = np.zeros(len(lattice.items), np.int32)
    partners = np.zeros(used.widest + 1, np.uint64)
    stack = np.empty((used.widest + 1) * (used.longest + 1), _VISIT)
    for item in touched[:size]:
        _push_item(
            lattice, item, paths, signs, recent_signs, occurrences, newest[item],
            columns, partners, stack, floor,
        )  # fmt: skip


@step
def _push_item(
    lattice: Lattice,
    item: int,
    paths: Ragged,
    signs: Ints,
    recent_signs: Ints,
    occurrences: Records,
    occurrence: int,
    columns: Ints,
    partners: Words,
    stack: Records,
    floor: int,
) -> None:
    entry = lattice.items[item]
    buckets, last = lattice.cells[entry.buckets :], np.uint32(entry.width - 1)
    number_partners(lattice, item, columns, 1)
    fullest = 0
    while occurrence != 0:
        plus = minus = recent_plus = recent_minus = np.uint64(0)
        bit = np.uint64(1)
        while occurrence != 0 and bit != 0:
            path = occurrences[occurrence].path
            sign, recent_sign = signs[path], recent_signs[path]
            plus |= bit * np.uint64(sign > 0)
            minus |= bit * np.uint64(sign < 0)
            recent_plus |= bit * np.uint64(recent_sign > 0)
            recent_minus |= bit * np.uint64(recent_sign < 0)
            if entry.width > 0:
                # No branch here: an untracked partner sets a bit in the unused column 0.
                for place in range(paths.offsets[path], occurrence - 1):
                    other = np.uint32(paths.values[np.uint64(place)])
                    column = np.uint32(columns[other])
                    partners[column] |= bit
                    buckets[other & last] += sign * (column == 0)
                    fullest = max(fullest, buckets[other & last])
            occurrence = occurrences[occurrence].previous
            bit <<= np.uint64(1)
        _push_word(lattice, item, partners, (plus, minus, recent_plus, recent_minus), stack, floor)
    number_partners(lattice, item, columns, 0)
    entry.hot |= fullest >= floor


@step
def _change(baskets: Any, plus: Any, minus: Any) -> int:
    return popcount(baskets & plus) - popcount(baskets & minus)


@step
def _push_word(
    lattice: Lattice, item: int, partners: Words, signs: Any, stack: Records, floor: int
) -> None:
    """Visit the itemsets under an item, depth first. Below each on the stack are its siblings."""
    plus, minus, recent_plus, recent_minus = signs
    nodes, cells = lattice.nodes, lattice.cells
    single = lattice.items[item].node
    lattice.counts[single] += popcount(plus) - popcount(minus)
    lattice.recent[single] += popcount(recent_plus) - popcount(recent_minus)
    top = 0
    for slot in range(nodes[single].children):
        visit = stack[top]
        visit.node = lattice.children[nodes[single].first_child + slot].node
        visit.baskets, visit.slot, visit.first_sibling = partners[slot + 1], slot, 0
        top += visit.baskets != 0
        partners[slot + 1] = 0
    while top > 0:
        top -= 1
        node, baskets, siblings = stack[top].node, stack[top].baskets, top
        lattice.counts[node] += _change(baskets, plus, minus)
        if recent_plus | recent_minus:
            lattice.recent[node] += _change(baskets, recent_plus, recent_minus)
        if stack[top].first_sibling == top or nodes[node].cells == NO_CELLS:
            continue
        row = nodes[node].cells
        for sibling in range(stack[top].first_sibling, siblings):
            both = baskets & stack[sibling].baskets
            if both == 0:
                continue
            cell = row + stack[sibling].slot
            if cells[cell] >= 0:
                cells[cell] += _change(both, plus, minus)
                if cells[cell] >= floor:
                    mark(lattice, item, node)
                continue
            child, place = ~cells[cell], top
            slot = nodes[child].slot
            while place > siblings and stack[place - 1].slot > slot:
                stack[place] = stack[place - 1]
                place -= 1
            visit = stack[place]
            visit.node, visit.baskets, visit.slot, visit.first_sibling = child, both, slot, siblings
            top += 1
