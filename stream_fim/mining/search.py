"""Finding the paths that lead up to an item: in the FP-tree, or else through its postings."""

from typing import Any, NamedTuple

import numpy as np

from stream_fim.mining.packing import Packed, item_at, signature_of, start_of
from stream_fim.mining.postings import Postings, length_of, read_list
from stream_fim.mining.ranking import Ranking
from stream_fim.mining.tree import HEIGHT, NO_NODE, Tree
from stream_fim.native.arrays import Ints, Ragged, Records, Words
from stream_fim.native.intrinsics import lowest_bit, prefetch
from stream_fim.native.jit import kernel, signed, step, with_length

_u32, _u64 = np.uint32, np.uint64
_PATH = np.dtype([(name, _u32) for name in ("count", "first")], align=True)
_STOP = np.dtype([(name, _u32) for name in ("item", "path")], align=True)
_AHEAD = 12


class Index(NamedTuple):
    """All that a search reads."""

    packed: Packed
    postings: Postings
    tree: Tree
    ranking: Ranking


class Prefixes(NamedTuple):
    """An item's conditional pattern base. The arrays are reused, so only their starts are valid."""

    paths: Records
    """The baskets are numbered from 0, and a path stands for `count` of them from `first` on."""
    stops: Records
    """Each rank on each path, in no useful order."""
    found: Ints
    """Room for the paths' nodes or baskets."""
    path_count: int
    stop_count: int
    baskets: int


@kernel
def empty_prefixes() -> Prefixes:
    return Prefixes(np.empty(0, _PATH), np.empty(0, _STOP), np.empty(0, np.int64), 0, 0, 0)


@kernel
def prefixes_of(index: Index, rank: int, signatures: Words, spare: Prefixes) -> Prefixes:
    """The item's paths that may hold one of the wanted sets of ranks, given as signatures."""
    found = with_length(spare.found, _room_for(index, rank), 0)
    size, stops = _find(index, rank, signatures, found)
    room = Prefixes(
        with_length(spare.paths, size, 0), with_length(spare.stops, stops + 1, 0), found, size, 0, 0
    )
    stops, baskets = _read_nodes(index, room) if rank < HEIGHT else _read_baskets(index, rank, room)
    return Prefixes(room.paths, room.stops, found, size, stops, baskets)


@step
def _room_for(index: Index, rank: int) -> int:
    if rank < HEIGHT:
        return signed(min(index.ranking.counts[rank], 1 << rank)) + 1
    return length_of(index.postings, signed(index.ranking.items[rank]))


@step
def _matches(signature: Any, signatures: Words) -> bool:
    missing, matches = ~_u64(signature), False
    for wanted in range(len(signatures)):
        matches |= missing & signatures[wanted] == 0
    return bool(matches & (signature != 0))


@step
def _find(index: Index, rank: int, signatures: Words, found: Ints) -> tuple[int, int]:
    """List the live nodes or baskets that match. Returns how many, and the most items in them."""
    packed, nodes, size, items = index.packed, index.tree.nodes, _u64(0), 0
    if rank < HEIGHT:
        node = index.tree.header[rank]
        while node != NO_NODE:
            found[size] = node
            size += _u64((nodes[node].count > 0) & _matches(_u64(nodes[node].path), signatures))
            node = nodes[node].next
        return signed(size), signed(size) * rank
    listed = read_list(index.postings, signed(index.ranking.items[rank]), packed.base, found)
    for place in range(listed):
        prefetch(packed.baskets, found[_u64(min(place + 2 * _AHEAD, listed - 1))] - packed.base)
        number = found[size] = found[place]
        size += _u64(_matches(packed.baskets[_u64(number - packed.base)].signature, signatures))
    for place in range(signed(size)):
        start = start_of(packed, found[place])
        items += start_of(packed, found[place] + 1) - start
        if place < _AHEAD:
            prefetch(packed.words, start)
    return signed(size), items


@step
def _read_nodes(index: Index, room: Prefixes) -> tuple[int, int]:
    size = baskets = 0
    for number in range(room.path_count):
        node = index.tree.nodes[room.found[number]]
        room.paths[number].count, room.paths[number].first = node.count, baskets
        baskets, rest = baskets + node.count, signed(node.path)
        while rest & (rest - 1):
            room.stops[size].item, room.stops[size].path = lowest_bit(rest), number
            size, rest = size + 1, rest & (rest - 1)
    return size, baskets


@step
def _read_baskets(index: Index, rank: int, room: Prefixes) -> tuple[int, int]:
    packed, ranks, found, size = index.packed, index.ranking.ranks, room.found, _u64(0)
    last = room.path_count - 1
    for number in range(room.path_count):
        prefetch(packed.baskets, found[_u64(min(number + 2 * _AHEAD, last))] - packed.base)
        prefetch(packed.words, start_of(packed, found[_u64(min(number + _AHEAD, last))]))
        room.paths[number].count, room.paths[number].first = 1, number
        place, stop = start_of(packed, found[number]), start_of(packed, found[number] + 1)
        while place < stop:
            item, place = item_at(packed.words, place)
            other = ranks[item]
            room.stops[size].item, room.stops[size].path = other, number
            size += _u64(other < rank)
    return signed(size), room.path_count


@step
def _last_rank(ranking: Ranking, itemsets: Ragged, row: int) -> int:
    """-1 if one of the itemset's items is in no basket."""
    last = -1
    for place in range(itemsets.offsets[row], itemsets.offsets[row + 1]):
        item = itemsets.values[place]
        if item >= len(ranking.ranks) or ranking.ranks[item] < 0:
            return -1
        last = max(last, ranking.ranks[item])
    return last if last >= 0 and ranking.counts[last] else -1


@step
def effort_of(ranking: Ranking, itemsets: Ragged) -> int:
    """How many baskets `count_itemsets` may have to look at."""
    effort = 0
    for row in range(len(itemsets.offsets) - 1):
        last = _last_rank(ranking, itemsets, row)
        effort += ranking.counts[last] if last >= 0 else 0
    return effort


@kernel
def count_itemsets(index: Index, itemsets: Ragged) -> Ints:
    """The count of each itemset of item numbers. None may be empty."""
    counts, signatures = np.zeros(len(itemsets.offsets) - 1, np.int32), np.zeros(1, _u64)
    ranks, found = index.ranking.ranks, empty_prefixes()
    for row in range(len(counts)):
        last = _last_rank(index.ranking, itemsets, row)
        if last < 0:
            continue
        items, signatures[0] = itemsets.values[itemsets.offsets[row] : itemsets.offsets[row + 1]], 0
        for item in items:
            signatures[0] |= signature_of(_u32(ranks[item]))
        found = prefixes_of(index, last, signatures, found)
        counts[row] = _count_holders(found, items, ranks)
    return counts


@step
def _count_holders(found: Prefixes, items: Ints, ranks: Ints) -> int:
    """The baskets whose paths have all the items but the last."""
    hits, count = found.found, 0
    for path in range(found.path_count):
        hits[path] = 1
    for item in items:
        for place in range(found.stop_count):
            hits[found.stops[place].path] += found.stops[place].item == ranks[item]
    for path in range(found.path_count):
        count += found.paths[path].count * (hits[path] == len(items))
    return count
