"""The FP-tree of the window's best sellers, kept up as baskets enter and expire.

A basket's path is its ranks below `HEIGHT`, most frequent first. Baskets share these, so a search
under a best seller meets a few nodes in place of a large part of the window. Further down nearly
every path would be one basket's own, which `postings.py` finds for a tenth of the memory::

    baskets   abcx  abdy  ab           path    a   ab  abc  abd
                                       count   3   3   1    1
    root - a:3 - b:3 - c:1
                    \\- d:1

A node is known by its path, as a bit set, and stands in a hash table. So its parent is its path
without the last bit, and a search need not climb. The header table links each item's nodes.
"""

from typing import NamedTuple

import numpy as np

from stream_fim.native.arrays import Ints, Records
from stream_fim.native.hashing import ODD_FACTOR
from stream_fim.native.intrinsics import lowest_bit
from stream_fim.native.jit import signed, step

HEIGHT = 24
NO_NODE = -1
_NODE = np.dtype([(name, np.int32) for name in ("path", "count", "next")], align=True)


class Tree(NamedTuple):
    nodes: Records
    """Those that no basket passes through stay until the tree is `rebuilt`."""
    header: Ints
    """By rank: the item's newest node. Last comes the number of nodes that there is room for."""


def empty_tree(nodes: int = 0) -> Tree:
    places = 1 << (2 * (nodes + HEIGHT)).bit_length()
    header = np.full(HEIGHT + 1, NO_NODE, np.int32)
    header[HEIGHT] = places * 5 // 8
    return Tree(np.zeros(places, _NODE), header)


def rebuilt(tree: Tree) -> Tree:
    """Without its dead nodes, and with room for more."""
    new = empty_tree(int(np.count_nonzero(tree.nodes["count"])))
    _copy(tree, new)
    return new


@step
def has_room(tree: Tree) -> bool:
    """For one more path."""
    return bool(tree.header[HEIGHT] >= HEIGHT)


@step
def add_path(tree: Tree, path: int, count: int) -> None:
    """Count so many baskets through each node of the path. Those that expire are negative."""
    rest = path
    while rest:
        rank, rest = lowest_bit(rest), rest & (rest - 1)
        _count_node(tree, path ^ rest, rank, count)


@step
def _count_node(tree: Tree, path: int, rank: int, count: int) -> None:
    nodes, last = tree.nodes, np.uint64(len(tree.nodes) - 1)
    place = (np.uint64(path) * ODD_FACTOR) >> np.uint64(32) & last
    while nodes[place].path != path:
        if nodes[place].path == 0:
            nodes[place].path, nodes[place].next = path, tree.header[rank]
            tree.header[rank] = place
            tree.header[HEIGHT] -= 1
        else:
            place = (place + np.uint64(1)) & last
    nodes[place].count += count


@step
def _copy(tree: Tree, new: Tree) -> None:
    for place in range(len(tree.nodes)):
        path, count, rank = signed(tree.nodes[place].path), signed(tree.nodes[place].count), 0
        if count:
            while path >> (rank + 1):
                rank += 1
            _count_node(new, path, rank, count)
