"""The FP-tree of the window, in flat arrays.

A basket is a path of item ranks, most frequent first. What it does not share with an earlier
path is laid down as one run of nodes, so most parents are simply the node before::

    baskets   abc  abde  ab            node     0   1   2   3   4   5
                                       item     .   a   b   c   d   e
    root - a:3 - b:3 - c:1             parent   .   0   1   2   2   4
                    \\- d:1 - e:1       count    3   3   3   1   1   1

Only a node that starts a run (d) needs an entry in `branches` to be found from its parent.

The header table lists each item's nodes, in chunks. Beside each node is a signature of the items
above it, so that a search passes over most paths without walking them.

A basket is known by the node where its path ends, its leaf. Expiry lowers the counts above it,
and `FpTree.compact` later removes the nodes that no basket passes through.
"""

from typing import Any, NamedTuple

import numpy as np

from stream_fim.arrays import Ints, Ragged, Records, Words, grown
from stream_fim.hashing import empty_table, place_of, put, scrambled, with_room
from stream_fim.jit import kernel, step

SIGNATURE_BITS = 64
_LINKS = 10  # so that a chunk fills two cache lines
_NODE = np.dtype([(name, np.int32) for name in ("item", "parent", "count", "recent")], align=True)
_HEADER = np.dtype([(name, np.int32) for name in ("count", "chunk", "filled")], align=True)
_CHUNK = np.dtype(
    [("signatures", np.uint64, _LINKS), ("nodes", np.int32, _LINKS), ("previous", np.int64)],
    align=True,
)
_USED = np.dtype([(name, np.int64) for name in ("nodes", "dead", "chunks", "branches")], align=True)
_SMALL_TREE = 1 << 20


class Tree(NamedTuple):
    nodes: Records
    """`recent` is the part of `count` that is in the recent stretch."""
    header: Records
    """By rank: the item's count, and its newest chunk, of which `filled` links are in use."""
    chunks: Records
    branches: Records
    used: Records


class FpTree:
    """Owns the arrays and their growth. A node's count is the number of baskets through it."""

    def __init__(self) -> None:
        used = np.zeros(1, _USED)
        used["nodes"] = used["chunks"] = 1  # The root, and the chunk that means none.
        self.arrays = Tree(
            np.zeros(1, _NODE), np.zeros(0, _HEADER), np.zeros(1, _CHUNK), empty_table(), used
        )

    @property
    def baskets(self) -> int:
        return int(self.arrays.nodes[0]["count"])

    @property
    def item_counts(self) -> Ints:
        return self.arrays.header["count"]

    @property
    def wasteful(self) -> bool:
        """Small trees put up with more dead nodes, since there time matters more than memory."""
        nodes, dead, _, _ = self.arrays.used[0].item()
        live: int = nodes - dead
        return bool(dead > max(live // 4, min(live, _SMALL_TREE), 64))

    def insert(self, paths: Ragged, ranks: int, recent: bool) -> Ints:
        """Add baskets whose ranks ascend and are below `ranks`. Returns their leaves."""
        tree, links = self.arrays, len(paths.values)
        nodes, _, chunks, branches = tree.used[0].item()
        self.arrays = Tree(
            _extended(tree.nodes, nodes + links + 1),
            grown(tree.header, ranks),
            _extended(tree.chunks, chunks + links // _LINKS + min(links, ranks) + 1),
            with_room(tree.branches, branches + paths.size),
            tree.used,
        )
        leaves = np.empty(paths.size, np.int32)
        _insert(self.arrays, paths, int(recent), leaves)
        return leaves

    def paths(self, leaves: Ints, removed: bool = False, aged: bool = False) -> Ragged:
        """The baskets at those leaves. On the way, take them out of the window or the recent part."""
        return Ragged(*_climb(self.arrays, leaves, int(removed), int(aged)))

    def compact(self) -> Ints:
        """Remove the dead nodes. Returns each old node's new number."""
        moved_to = np.empty(self.arrays.used[0]["nodes"], np.int32)
        branches = _close_gaps(self.arrays, moved_to)
        self.arrays = self.arrays._replace(branches=empty_table(branches))
        _relink(self.arrays)
        return moved_to


def _extended(array: Records, size: int) -> Records:
    """In place, since a copy of a large tree would double the peak memory."""
    if size > len(array):
        array.resize(size + size // 8, refcheck=False)
    return array


@step
def signature_of(item: int) -> Any:
    return np.uint64(1) << np.uint64(item & (SIGNATURE_BITS - 1))


@step
def _branch_key(parent: int, item: int) -> Any:
    return scrambled((np.int64(parent) << 32) | item)


@step
def _link(tree: Tree, node: int, signature: Any) -> None:
    """Enter a new node in the header table and, if it starts a run, in the branches."""
    item, parent, used = tree.nodes[node].item, tree.nodes[node].parent, tree.used[0]
    header = tree.header[item]
    if header.chunk == 0 or header.filled == _LINKS:
        tree.chunks[used.chunks].previous = header.chunk
        header.chunk, header.filled = used.chunks, 0
        used.chunks += 1
    tree.chunks[header.chunk].nodes[header.filled] = node
    tree.chunks[header.chunk].signatures[header.filled] = signature
    header.filled += 1
    if parent != node - 1:
        put(tree.branches, _branch_key(parent, item), node)
        used.branches += 1


@step
def _child(tree: Tree, parent: int, item: int) -> Any:
    """0 if there is none."""
    following = tree.nodes[parent + 1]
    if parent + 1 < tree.used[0].nodes and following.parent == parent and following.item == item:
        return parent + 1
    return tree.branches[place_of(tree.branches, _branch_key(parent, item))].value


@step
def _insert(tree: Tree, paths: Ragged, recent: int, leaves: Ints) -> None:
    nodes, used = tree.nodes, tree.used[0]
    nodes[0].count += len(leaves)
    nodes[0].recent += recent * len(leaves)
    for path in range(len(leaves)):
        parent, shared, signature = np.int64(0), True, np.uint64(0)
        for place in range(paths.offsets[path], paths.offsets[path + 1]):
            item = paths.values[place]
            node = _child(tree, parent, item) if shared else 0
            if node == 0:
                node, shared = used.nodes, False
                used.nodes += 1
                new = nodes[node]
                new.item, new.parent, new.count, new.recent = item, parent, 0, 0
                _link(tree, node, signature)
            elif nodes[node].count == 0:
                used.dead -= 1
            nodes[node].count += 1
            nodes[node].recent += recent
            tree.header[item].count += 1
            signature |= signature_of(item)
            parent = node
        leaves[path] = parent


@kernel
def _climb(tree: Tree, leaves: Ints, removed: int, aged: int) -> tuple[Ints, Ints]:
    nodes = tree.nodes
    offsets = np.zeros(len(leaves) + 1, np.int64)
    for path in range(len(leaves)):
        node, length = leaves[path], 0
        while node != 0:
            node, length = nodes[node].parent, length + 1
        offsets[path + 1] = offsets[path] + length
    values = np.empty(offsets[-1], np.int32)
    died = 0
    for path in range(len(leaves)):
        node = leaves[path]
        for place in range(offsets[path + 1] - 1, offsets[path] - 1, -1):
            here = nodes[node]
            values[place] = here.item
            here.count -= removed
            here.recent -= aged
            tree.header[here.item].count -= removed
            died += here.count == 0
            node = here.parent
    nodes[0].count -= removed * len(leaves)
    nodes[0].recent -= aged * len(leaves)
    tree.used[0].dead += died
    return offsets, values


@step
def _close_gaps(tree: Tree, moved_to: Ints) -> int:
    """Move the live nodes down, in order. Returns how many of them start a run."""
    nodes, kept, branches = tree.nodes, 1, 0
    moved_to[0] = 0
    for node in range(1, len(moved_to)):
        if nodes[node].count > 0:
            moved_to[node] = kept
            nodes[kept] = nodes[node]
            nodes[kept].parent = moved_to[nodes[kept].parent]
            branches += nodes[kept].parent != kept - 1
            kept += 1
    used = tree.used[0]
    used.nodes, used.dead, used.chunks, used.branches = kept, 0, 1, 0
    return branches


@step
def _relink(tree: Tree) -> None:
    for item in range(len(tree.header)):
        tree.header[item].chunk = 0
    signature = np.uint64(0)
    for node in range(1, tree.used[0].nodes):
        above = tree.nodes[node].parent
        if above != node - 1:
            signature = np.uint64(0)
            while above != 0:
                signature |= signature_of(tree.nodes[above].item)
                above = tree.nodes[above].parent
        _link(tree, node, signature)
        signature |= signature_of(tree.nodes[node].item)


@step
def find_paths(tree: Tree, item: int, wanted: Words, found: Ints) -> int:
    """Put in `found` the item's live nodes that may lie below one of the wanted sets of items.

    Each set is given as a signature. Returns how many nodes there are. `found` needs room for
    `search_room`.
    """
    size, chunk, links = 0, np.int64(tree.header[item].chunk), np.int64(tree.header[item].filled)
    while chunk != 0:
        here, start = tree.chunks[chunk], size
        for link in range(links):
            matches = False
            for signature in wanted:
                matches |= (here.signatures[link] & signature) == signature
            found[size] = here.nodes[link]
            size += matches
        stop, size = size, start
        for place in range(start, stop):
            found[size] = found[place]
            size += tree.nodes[found[place]].count > 0
        chunk, links = here.previous, np.int64(_LINKS)
    return size


@step
def search_room(tree: Tree, item: int) -> Any:
    return tree.header[item].count + _LINKS + 1


@kernel
def count_itemsets(tree: Tree, itemsets: Ragged) -> tuple[Ints, Ints]:
    """Each itemset's count, and its recent count. Its ranks must ascend."""
    size = len(itemsets.offsets) - 1
    counts, recent = np.zeros(size, np.int32), np.zeros(size, np.int32)
    wanted = np.zeros(1, np.uint64)
    for row in range(size):
        first, last = itemsets.offsets[row], itemsets.offsets[row + 1] - 1
        wanted[0] = 0
        for place in range(first, last):
            wanted[0] |= signature_of(itemsets.values[place])
        found = np.empty(search_room(tree, itemsets.values[last]), np.int32)
        for node in found[: find_paths(tree, itemsets.values[last], wanted, found)]:
            place, above = last, node
            while above != 0 and place >= first:
                place -= tree.nodes[above].item == itemsets.values[place]
                above = tree.nodes[above].parent
            if place < first:
                counts[row] += tree.nodes[node].count
                recent[row] += tree.nodes[node].recent
    return counts, recent
