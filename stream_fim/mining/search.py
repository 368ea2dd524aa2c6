"""Reading the paths above an item's nodes out of the FP-tree."""

from typing import NamedTuple

import numpy as np

from stream_fim.mining.tree import Tree, signature_of
from stream_fim.native.arrays import Ints, Ragged, Records, Words
from stream_fim.native.intrinsics import prefetch
from stream_fim.native.jit import kernel, signed, step, with_length

_PATH = np.dtype([(name, np.uint32) for name in ("count", "first")], align=True)
_STOP = np.dtype([(name, np.uint32) for name in ("item", "path")], align=True)
_LINKS_AHEAD = 80
_ABREAST = 128
"""This many paths are climbed side by side, so that their waits for memory overlap."""


class Prefixes(NamedTuple):
    """An item's conditional pattern base. The arrays are reused, so only their starts are valid."""

    paths: Records
    """The baskets are numbered from 0, and a path stands for `count` of them from `first` on."""
    stops: Records
    """Each item on each path, in no useful order."""
    path_count: int
    stop_count: int
    baskets: int


@kernel
def empty_prefixes() -> Prefixes:
    return Prefixes(np.empty(0, _PATH), np.empty(0, _STOP), 0, 0, 0)


@step
def _count_links(tree: Tree, item: int) -> int:
    """The length of the item's list in the header table, which is prefetched on the way."""
    size, chunk, end = 0, signed(tree.header[item].chunk), signed(tree.header[item].end)
    while end != 0:
        for link in range(chunk, min(end, chunk + _LINKS_AHEAD), 5):
            prefetch(tree.links, link)
        size += end - chunk
        chunk, end = signed(tree.links[chunk].signature), signed(tree.links[chunk].node)
    return size


@step
def _find_nodes(tree: Tree, item: int, signatures: Words, found: Ints) -> int:
    """List the item's nodes whose signatures cover one of those wanted, if they are live."""
    size, chunk, end = np.uint64(0), signed(tree.header[item].chunk), signed(tree.header[item].end)
    while end != 0:
        for link in range(np.uint64(chunk + 1), np.uint64(end)):
            missing = ~tree.links[link].signature
            matches = missing & signatures[0] == 0
            for other in range(1, len(signatures)):
                matches |= missing & signatures[other] == 0
            found[size] = tree.links[link].node
            size += np.uint64(matches)
        chunk, end = signed(tree.links[chunk].signature), signed(tree.links[chunk].node)
    live = np.uint64(0)
    for place in range(size):
        node = found[live] = found[place]
        live += np.uint64(tree.nodes[node].count > 0)
        prefetch(tree.nodes, signed(node) - 5)  # The path's run, five nodes to a line.
        prefetch(tree.nodes, signed(node) - 10)
    return signed(live)


@kernel
def _live_nodes(tree: Tree, item: int, signatures: Words) -> Ints:
    found = np.empty(_count_links(tree, item), np.uint32)
    return found[: _find_nodes(tree, item, signatures, found)]


@step
def _step_up(tree: Tree, front: Records, stops: Records) -> int:
    """Note the item at each node of the front, and move on to its parent. Returns those left."""
    left = np.uint64(0)
    for place in range(len(front)):
        node, path = tree.nodes[front[place].item], front[place].path
        stops[place].item, stops[place].path = node.item, path
        front[left].item, front[left].path = node.parent, path
        left += np.uint64(node.parent != 0)
    return signed(left)


@kernel
def prefixes_of(tree: Tree, item: int, signatures: Words, spare: Prefixes) -> Prefixes:
    """The item's paths that may hold one of the wanted sets of items, given as signatures."""
    nodes = _live_nodes(tree, item, signatures)
    paths, stops = with_length(spare.paths, len(nodes), 0), spare.stops
    front = np.empty(_ABREAST + 1, _STOP)  # with a node in place of each item
    baskets = size = climbing = 0
    for number in range(len(nodes)):
        node, path = tree.nodes[nodes[number]], paths[number]
        path.count, path.first = node.count, baskets
        baskets += node.count
        front[climbing].item, front[climbing].path = node.parent, number
        climbing += node.parent != 0
        if climbing == _ABREAST or number == len(nodes) - 1:
            while climbing > 0:
                if size + climbing > len(stops):
                    stops = with_length(stops, size + climbing, size)
                size, climbing = size + climbing, _step_up(tree, front[:climbing], stops[size:])
    return Prefixes(paths, stops, len(nodes), size, baskets)


@kernel
def count_itemsets(tree: Tree, itemsets: Ragged) -> Ints:
    """Each itemset's count. Its ranks must ascend."""
    size = len(itemsets.offsets) - 1
    counts = np.zeros(size, np.int32)
    signatures = np.zeros(1, np.uint64)
    for row in range(size):
        first, last = itemsets.offsets[row], itemsets.offsets[row + 1] - 1
        signatures[0] = 0
        for place in range(first, last):
            signatures[0] |= signature_of(itemsets.values[place])
        for node in _live_nodes(tree, itemsets.values[last], signatures):
            place, above = last, signed(node)
            while above != 0 and place >= first:
                place -= tree.nodes[above].item == itemsets.values[place]
                above = tree.nodes[above].parent
            if place < first:
                counts[row] += tree.nodes[node].count
    return counts
