"""The counts of given sequences, however rare: a `sequence.left` says how far one has fallen."""

import numpy as np

from stream_fim.native.arrays import Ints, Ragged, Records, offsets_of
from stream_fim.native.jit import kernel, step
from stream_fim.sequences.growth import NO_STEP, SequenceCounts, join
from stream_fim.sequences.histories import STRETCH, Histories


def recounted(histories: Histories, steps: Ints, items: int) -> SequenceCounts:
    """Count those sequences. `items` is above every item number in the steps and histories."""
    included = np.zeros(items, np.bool_)
    included[steps[steps != NO_STEP]] = True
    purchases = histories.purchases(included)
    sales = np.bincount(purchases.items, minlength=items)
    places = Ragged(offsets_of(sales), np.argsort(purchases.items, kind="stable"))
    projections = np.empty((2, sales.max() + 1), STRETCH)
    return SequenceCounts(steps, *_count(steps, places, purchases.followers, projections))


@step
def _follow(places: Ints, followers: Records, projection: Records, out: Records) -> tuple[int, int]:
    """Take one step, to an item bought at these places. Returns its customers, and `out`'s size."""
    customers, last, size, cursor = 0, -1, 0, 0
    for stretch in projection:
        while cursor < len(places) and places[cursor] < stretch.stop:
            if places[cursor] >= stretch.start:
                follower = followers[places[cursor]]
                customers, last = customers + (follower.customer != last), follower.customer
                size = join(out, 0, size, follower)
            cursor += 1
    return customers, size


@kernel
def _count(
    steps: Ints, places: Ragged, followers: Records, projections: Records
) -> tuple[Ints, Ints]:
    """The customers of each sequence and of its prefix. `places` lists each item's purchases."""
    counts, prefix_counts = np.zeros(len(steps), np.int32), np.zeros(len(steps), np.int32)
    for row in range(len(steps)):
        projections[0, 0].start, projections[0, 0].stop, size = 0, len(followers), 1
        for turn, item in enumerate(steps[row]):
            if item != NO_STEP:
                bought = places.values[places.offsets[item] : places.offsets[item + 1]]
                projection, out = projections[turn % 2, :size], projections[1 - turn % 2]
                prefix_counts[row] = counts[row]
                counts[row], size = _follow(bought, followers, projection, out)
    return counts, prefix_counts
