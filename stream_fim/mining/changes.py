"""The baskets that entered and expired, as paths of ascending ranks, and by item."""

from typing import NamedTuple

import numpy as np

from stream_fim.mining.lattice import Lattice
from stream_fim.mining.packing import Packed, item_at, sizes_of, start_of
from stream_fim.mining.ranking import Ranking, rank_of, sort_distinct
from stream_fim.native.arrays import Ints, Records, Words
from stream_fim.native.bitsets import members
from stream_fim.native.jit import kernel, signed, step

_u32, _u64 = np.uint32, np.uint64
_OCCURRENCE = np.dtype([("start", _u32), ("stop", _u32), ("sign", np.int32)], align=True)


class Changes(NamedTuple):
    occurring: Ints
    """The ranks in the baskets, ascending."""
    ranks: Ints
    """The paths, end to end, without the ranks beyond the last that has a node."""
    tracked: Ints
    """The ranks that occur and have a node. Number `n` has ``occurrences[ends[n]:ends[n + 1]]``."""
    ends: Ints
    occurrences: Records
    """The part of `ranks` that leads up to the item, and what its basket adds to the counts."""


def changes_of(packed: Packed, ranking: Ranking, spans: Ints, lattice: Lattice) -> Changes:
    """The spans are labelled with their signs."""
    return Changes(*_changes(packed, ranking, spans, lattice.items, lattice.used))


@kernel
def _changes(
    packed: Packed, ranking: Ranking, spans: Ints, items: Records, used: Records
) -> tuple[Ints, Ints, Ints, Ints, Records]:
    """A counting sort, which visits only the items that occur: a catalogue can be far larger."""
    (baskets, words), below = sizes_of(packed, spans), used[0].ranks
    places, present = np.zeros(below + 1, _u32), np.zeros(len(ranking.ranks) // 64 + 1, _u64)
    unsorted, ranks = np.empty(words + 1, np.int32), np.empty(words, np.int32)
    paths = np.empty(baskets, _OCCURRENCE)
    lines = _read_paths(packed, ranking, spans, paths, unsorted, places, present)
    occurring = members(present)
    tracked, ends = np.empty(len(occurring), np.int32), np.zeros(len(occurring) + 1, np.int64)
    size = 0
    for item in occurring:
        if item >= below:
            break
        tracked[size], ends[size + 1] = item, ends[size] + places[item]
        places[item] = ends[size] if items[item].node else lines  # The others go aside.
        size += items[item].node != 0
    occurrences = np.empty(2 * lines + 1, _OCCURRENCE)
    _place(paths, unsorted, ranks, places, occurrences)
    return occurring, ranks[:lines], tracked[:size], ends, occurrences


@step
def _read_paths(
    packed: Packed,
    ranking: Ranking,
    spans: Ints,
    paths: Records,
    ranks: Ints,
    counts: Ints,
    present: Words,
) -> int:
    """Fill in the last four. Ranks past the end of `counts` are only `present`."""
    path, size, below = 0, _u64(0), _u32(len(counts) - 1)
    for span in range(len(spans)):
        for number in range(spans[span, 0], spans[span, 1]):
            place, stop = start_of(packed, number), start_of(packed, number + 1)
            if packed.baskets[_u64(number - packed.base)].signature == 0:
                place = stop
            paths[path].start, paths[path].sign = size, spans[span, 2]
            while place < stop:
                item, place = item_at(packed.words, place)
                rank = ranks[size] = rank_of(ranking, item)
                size += _u64(rank < below)
                counts[min(rank, below)] += 1
                present[rank >> _u32(6)] |= _u64(1) << _u64(rank & 63)
            paths[path].stop = size
            path += 1
    return signed(size)


@step
def _place(paths: Records, unsorted: Ints, ranks: Ints, places: Ints, occurrences: Records) -> None:
    for number in range(len(paths)):
        path = paths[number]
        sort_distinct(unsorted[path.start : path.stop], ranks[path.start : path.stop])
        for place in range(path.start, path.stop):
            item = _u32(ranks[place])
            here = occurrences[places[item]]
            here.start, here.stop, here.sign = path.start, place, path.sign
            places[item] += 1
