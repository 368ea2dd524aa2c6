"""The buckets that bound an item's untracked pairs, and taking pairs out of the full ones."""

from typing import NamedTuple

import numpy as np

from stream_fim.mining.lattice import Lattice
from stream_fim.mining.packing import SIGNATURE_BITS
from stream_fim.mining.search import Prefixes
from stream_fim.native.arrays import Ints
from stream_fim.native.jit import signed, step

_SLACK = 8
"""A new bucket is this many times below the floor on average, so few fill up by collision."""


class Tally(NamedTuple):
    """The exact counts of the items above some nodes: their conditional header table."""

    counts: Ints
    """By rank, and all 0 between uses."""
    items: Ints
    """The ranks that have a count."""


@step
def tally_prefixes(found: Prefixes, tally: Tally) -> int:
    """Count each item on the paths into `tally`. Returns the number of distinct items."""
    size = np.uint32(0)
    for place in range(found.stop_count):
        item = found.stops[place].item
        tally.items[size] = item
        size = np.uint32(size + (tally.counts[item] == 0))
        tally.counts[item] += found.paths[found.stops[place].path].count
    return signed(size)


@step
def _width_for(item: int, total: int, floor: int) -> int:
    """How many buckets the item needs, as a power of two.

    The ranks in one bucket share a signature bit, so a search can look for a whole bucket.
    """
    width = 1
    while width < item and (width < SIGNATURE_BITS or width * floor < _SLACK * total):
        width *= 2
    return width


@step
def overloaded(lattice: Lattice, item: int, floor: int) -> bool:
    entry, total = lattice.items[item], 0
    for bucket in range(entry.width):
        total += lattice.cells[entry.buckets + bucket]
    return bool(entry.width < _width_for(item, total // 2, floor))


@step
def refill(lattice: Lattice, item: int, tally: Tally, size: int, columns: Ints, floor: int) -> bool:
    """Give the item new buckets, from a tally of all its paths. False if there is no room."""
    entry, used, total = lattice.items[item], lattice.used[0], 0
    for other in tally.items[:size]:
        total += tally.counts[other] * (tally.counts[other] < floor)
    width = _width_for(item, total, floor)
    if used.cells + width > len(lattice.cells):
        used.request = max(used.request, width)
        return False
    entry.buckets, entry.width = used.cells, width
    used.cells += width
    for other in tally.items[:size]:
        untracked = columns[other] == 0
        lattice.cells[entry.buckets + (other & (width - 1))] += tally.counts[other] * untracked
    return True


@step
def list_suspects(
    lattice: Lattice, item: int, tally: Tally, size: int, columns: Ints, floor: int, keys: Ints
) -> int:
    """List the untracked partners in full buckets, as keys that sort the largest count first."""
    entry, suspects = lattice.items[item], 0
    for other in tally.items[:size]:
        full = lattice.cells[entry.buckets + (other & (entry.width - 1))] >= floor
        keys[suspects] = (-signed(tally.counts[other]) << 32) | other
        suspects += full & (columns[other] == 0)
    return suspects


@step
def drain(lattice: Lattice, item: int, keys: Ints, floor: int, partners: Ints) -> int:
    """Move pairs from their buckets to `partners`, in the keys' order, until no bucket is full."""
    entry, size = lattice.items[item], 0
    for key in keys:
        other = key & 0xFFFFFFFF
        bucket = entry.buckets + (other & (entry.width - 1))
        if lattice.cells[bucket] >= floor:
            lattice.cells[bucket] += key >> 32
            partners[size] = other
            size += 1
    return size
