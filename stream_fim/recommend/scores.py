"""Adding up the lists of a basket's products."""

from collections.abc import Iterator

import numpy as np

from stream_fim.native.arrays import Floats, Ints
from stream_fim.native.jit import kernel


def ranked(lists: list[bytes], factors: list[float], first: int) -> Iterator[list[int]]:
    """For each product: its total, its key, and the list and the slot that gave it the most.

    Each list is a run of three 64-bit integers for each offer: its key, its weight and its slot.
    The highest totals come first, and only the `first` few are made ready at once.
    """
    sums = _add_up(np.frombuffer(b"".join(lists), np.int64), np.array(factors))
    order = sums[:, 0].argsort()[::-1]
    yield from sums.take(order[:first], axis=0).tolist()
    yield from sums.take(order[first:], axis=0).tolist()


@kernel
def _add_up(entries: Ints, factors: Floats) -> Ints:
    size, mask = len(entries) // 3, 15
    while mask < 2 * size:
        mask = 2 * mask + 1
    rows, sums = np.full(mask + 1, -1, np.int32), np.zeros((size, 4), np.int64)
    most, used, number = np.zeros(size, np.int64), 0, -1
    for entry in range(size):
        key, slot = entries[3 * entry], entries[3 * entry + 2]
        number += slot == 0
        weight, place = int(entries[3 * entry + 1] * factors[number] + 0.5), key & mask
        while rows[place] >= 0 and sums[rows[place], 1] != key:
            place = (place + 1) & mask
        if rows[place] < 0:
            rows[place], sums[used, 1], most[used] = used, key, -1
            used += 1
        row = rows[place]
        sums[row, 0] += weight
        if weight > most[row]:
            most[row], sums[row, 2], sums[row, 3] = weight, number, slot
    return sums[:used]
