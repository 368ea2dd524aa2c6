"""The FP-tree of the window, in flat arrays.

A basket is a path of item ranks, most frequent first. What it does not share with an earlier
path is laid down as one run of nodes, so most parents are simply the node before::

    baskets   abc  abde  ab            node     0   1   2   3   4   5
                                       item     .   a   b   c   d   e
    root - a:3 - b:3 - c:1             parent   .   0   1   2   2   4
                    \\- d:1 - e:1       count    3   3   3   1   1   1

Only a node that starts a run (d) needs an entry in `branches` to be found from its parent.

The header table lists each item's nodes, in chunks that grow with the item's count. Beside each
node is a signature of the items above it, so that a search passes over most paths unwalked.

A basket is known by the node where its path ends, its leaf. Expiry lowers the counts above it,
and `FpTree.compact` later removes the nodes that no basket passes through.
"""

from typing import Any, NamedTuple

import numpy as np

from stream_fim.errors import StreamFimError
from stream_fim.native.arrays import Ints, Ragged, Records, grown
from stream_fim.native.buffers import reserved
from stream_fim.native.hashing import empty_table, place_of, put, scrambled, with_room
from stream_fim.native.intrinsics import prefetch
from stream_fim.native.jit import kernel, signed, step

SIGNATURE_BITS = 64
_NODE = np.dtype([(name, np.int32) for name in ("item", "parent", "count")], align=True)
_HEADER = np.dtype([(name, np.int32) for name in ("count", "chunk", "end", "limit")], align=True)
_LINK = np.dtype([("signature", np.uint64), ("node", np.int32)])
_USED = np.dtype([(name, np.int64) for name in ("nodes", "dead", "links", "branches")], align=True)
_SHORTEST_CHUNK, _LONGEST_CHUNK = 8, 1024
_ABREAST = 32
_MOST_NODES = 2_000_000_000  # Their numbers have 31 bits.
_SMALL_TREE = 1 << 21


class Tree(NamedTuple):
    nodes: Records
    header: Records
    """By rank: the item's count, and where its newest chunk starts, is filled to and must end."""
    links: Records
    """A chunk's first link holds instead the start and the end of the chunk before."""
    branches: Records
    used: Records


class FpTree:
    """Owns the arrays and their growth. A node's count is the number of baskets through it."""

    def __init__(self) -> None:
        used = np.zeros(1, _USED)
        used["nodes"] = 1  # the root
        self.arrays = Tree(
            np.zeros(1, _NODE), np.zeros(0, _HEADER), np.zeros(0, _LINK), empty_table(), used
        )

    @property
    def baskets(self) -> int:
        return int(self.arrays.nodes[0]["count"])

    @property
    def item_counts(self) -> Ints:
        return self.arrays.header["count"]

    @property
    def wasteful(self) -> bool:
        """Whether to compact. A small tree may keep more dead nodes, as its memory matters less."""
        nodes, dead, _, _ = self.arrays.used[0].item()
        live: int = nodes - dead
        return bool(dead > max(live // 4, min(live, _SMALL_TREE), 64))

    def clear(self, ranks: int) -> None:
        """Empty the tree, and keep its memory."""
        self.arrays = tree = self.arrays._replace(header=np.zeros(ranks, _HEADER))
        tree.nodes[0], tree.used[0] = 0, (1, 0, 0, 0)
        tree.branches.view(np.uint8).fill(0)

    def make_room(self, ranks: int) -> None:
        if ranks > len(self.arrays.header):
            self.arrays = self.arrays._replace(header=grown(self.arrays.header, ranks))

    def insert(self, paths: Ragged) -> Ints:
        """Add baskets as ascending ranks, after `make_room` for those. Returns their leaves."""
        tree = self.arrays
        nodes, _, _, branches = tree.used[0].item()
        self.arrays = tree._replace(
            nodes=_extended(tree.nodes, nodes + len(paths.values) + 1),
            branches=with_room(tree.branches, branches + paths.size),
        )
        leaves = np.empty(paths.size, np.int32)
        _insert(self.arrays, paths, leaves)
        self._link(nodes)
        return leaves

    def paths(self, leaves: Ints, removed: bool = False) -> Ragged:
        """The baskets at those leaves. They are taken out of the counts if `removed`."""
        return Ragged(*_climb(self.arrays, leaves, int(removed)))

    def compact(self) -> Ints:
        """Remove the dead nodes. Returns each old node's new number."""
        moved_to = np.empty(self.arrays.used[0]["nodes"], np.int32)
        _close_gaps(self.arrays, moved_to)
        self._link(1)
        return moved_to

    def _link(self, node: int) -> None:
        """Enter the nodes from this one on in the header table."""
        while unlinked := _link(self.arrays, node):
            nodes, _, links, _ = self.arrays.used[0].item()
            room = links + nodes - unlinked + min(self.baskets + _SHORTEST_CHUNK, _LONGEST_CHUNK)
            self.arrays, node = (
                self.arrays._replace(links=_extended(self.arrays.links, room)),
                unlinked,
            )


def _extended(array: Records, size: int) -> Records:
    if size > _MOST_NODES:
        raise StreamFimError(f"the baskets of a window have over {_MOST_NODES:,} items; shorten it")
    return reserved(array, size)


@step
def signature_of(item: int) -> Any:
    return np.uint64(1) << np.uint64(item & (SIGNATURE_BITS - 1))


@step
def _branch_key(parent: int, item: int) -> Any:
    return scrambled((signed(parent) << 32) | item)


@step
def _add_branch(tree: Tree, node: int) -> None:
    here = tree.nodes[node]
    if here.parent != node - 1:
        put(tree.branches, _branch_key(here.parent, here.item), node)
        tree.used[0].branches += 1


@step
def _child(tree: Tree, parent: int, item: int) -> Any:
    """The parent's child for that item, or 0 if there is none."""
    following = tree.nodes[parent + 1]
    if parent + 1 < tree.used[0].nodes and following.parent == parent and following.item == item:
        return parent + 1
    return tree.branches[place_of(tree.branches, _branch_key(parent, item))].value


@step
def _warm(tree: Tree, paths: Ragged, first: int, reached: Ints) -> None:
    """Follow some paths down side by side, so that inserting them finds its nodes in the cache."""
    reached[:] = depth = 0
    while True:
        going = 0
        for path in range(len(reached)):
            place = paths.offsets[first + path] + depth
            if reached[path] < 0 or place == paths.offsets[first + path + 1]:
                reached[path] = -1
                continue
            key = _branch_key(reached[path], paths.values[place])
            prefetch(tree.branches, key & np.uint64(len(tree.branches) - 1))
            prefetch(tree.nodes, reached[path] + 1)
            going += 1
        if going < 2:
            return
        for path in range(len(reached)):
            if reached[path] >= 0:
                item = paths.values[paths.offsets[first + path] + depth]
                reached[path] = _child(tree, reached[path], item) or -1
        depth += 1


@step
def _insert(tree: Tree, paths: Ragged, leaves: Ints) -> None:
    nodes, used = tree.nodes, tree.used[0]
    nodes[0].count += len(leaves)
    for path in range(len(leaves)):
        if path % _ABREAST == 0:
            _warm(tree, paths, path, leaves[path : path + _ABREAST])
        parent, shared = signed(0), True
        for place in range(paths.offsets[path], paths.offsets[path + 1]):
            item = paths.values[place]
            node = _child(tree, parent, item) if shared else 0
            if node == 0:
                node, shared = used.nodes, False
                used.nodes += 1
                new = nodes[node]
                new.item, new.parent, new.count = item, parent, 0
                _add_branch(tree, node)
            elif nodes[node].count == 0:
                used.dead -= 1
            nodes[node].count += 1
            tree.header[item].count += 1
            parent = node
        leaves[path] = parent


@step
def _measure(nodes: Records, leaves: Ints, lengths: Ints, front: Ints) -> None:
    """Find the paths' lengths, climbing several at once so that their waits for memory overlap."""
    for first in range(0, len(leaves), len(front)):
        some, climbing = leaves[first : first + len(front)], True
        for path in range(len(some)):
            front[path] = some[path]
        while climbing:
            climbing = False
            for path in range(len(some)):
                node = np.uint32(front[path])  # The root is its own parent.
                lengths[np.uint64(first + path)] += node != 0
                front[path] = nodes[node].parent
                climbing |= node != 0


@kernel
def _climb(tree: Tree, leaves: Ints, removed: int) -> tuple[Ints, Ints]:
    nodes = tree.nodes
    offsets = np.zeros(len(leaves) + 1, np.int64)
    _measure(nodes, leaves, offsets[1:], np.empty(_ABREAST, np.int32))
    for path in range(len(leaves)):
        offsets[path + 1] += offsets[path]
    values = np.empty(offsets[-1], np.int32)
    died = 0
    for path in range(len(leaves)):
        node = leaves[path]
        for place in range(offsets[path + 1] - 1, offsets[path] - 1, -1):
            here = nodes[np.uint32(node)]
            values[np.uint64(place)] = here.item
            here.count -= removed
            tree.header[np.uint32(here.item)].count -= removed
            died += here.count == 0
            node = here.parent
    nodes[0].count -= removed * len(leaves)
    tree.used[0].dead += died
    return offsets, values


@step
def _close_gaps(tree: Tree, moved_to: Ints) -> None:
    """Move the live nodes down, in order, and leave the header table's lists empty."""
    nodes, used, kept = tree.nodes, tree.used[0], 1
    for place in range(len(tree.branches)):
        tree.branches[place].key = tree.branches[place].value = 0
    for item in range(len(tree.header)):
        tree.header[item].chunk = tree.header[item].end = tree.header[item].limit = 0
    used.dead = used.links = used.branches = moved_to[0] = 0
    for node in range(1, used.nodes):
        if nodes[node].count > 0:
            moved_to[node] = kept
            nodes[kept] = nodes[node]
            nodes[kept].parent = moved_to[nodes[kept].parent]
            _add_branch(tree, kept)
            kept += 1
    used.nodes = kept


@step
def _link(tree: Tree, first: int) -> int:
    """Enter nodes in the header table. Returns the first one that found no room, or else 0."""
    nodes, used, signature = tree.nodes, tree.used[0], np.uint64(0)
    for node in range(first, used.nodes):
        prefetch(tree.links, tree.header[nodes[min(node + 16, used.nodes - 1)].item].end)
        above, header = nodes[node].parent, tree.header[nodes[node].item]
        if above != node - 1 or node == first:
            signature = np.uint64(0)
            while above != 0:
                signature |= signature_of(nodes[above].item)
                above = nodes[above].parent
        if header.end == header.limit:
            length = min(max(header.count // 2, _SHORTEST_CHUNK), _LONGEST_CHUNK)
            if used.links + length > len(tree.links):
                return node
            tree.links[used.links].signature, tree.links[used.links].node = header.chunk, header.end
            header.chunk, header.end, header.limit = used.links, used.links + 1, used.links + length
            used.links += length
        tree.links[header.end].signature, tree.links[header.end].node = signature, node
        header.end += 1
        signature |= signature_of(nodes[node].item)
    return 0
