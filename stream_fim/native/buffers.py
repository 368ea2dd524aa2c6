"""Growing the large arrays of the tree and the lattice, whose unused ends are never read.

On Linux their pages come straight from the system. Those not yet touched cost nothing, so
there can be plenty to spare, and all go back with the array. They would fragment `malloc`'s heap.
"""

import mmap
import sys
from contextlib import suppress

import numpy as np

from stream_fim.native.arrays import Records, grown

_SMALL, _STRIDE, _USUAL_SPARE = 1 << 18, 1 << 24, 1 << 28


def reserved(array: Records, size: int) -> Records:
    """An array with that many rows at least, zeros after these. Use the given one no further.

    Each array owns its mapping, which never moves, so a stale one is still safe to read.
    """
    needed = size * array.itemsize
    if size <= len(array) or needed < _SMALL or sys.platform != "linux":
        return grown(array, size)
    length = min(8 * needed, needed + max(needed, _USUAL_SPARE))
    pages = mmap.mmap(-1, length, mmap.MAP_PRIVATE)
    if needed >= 4 * _SMALL:
        with suppress(OSError):  # The system may have no huge pages.
            pages.madvise(mmap.MADV_HUGEPAGE)
    old = array.view(np.uint8)
    for start in range(0, len(old), _STRIDE):
        pages.write(old[start : start + _STRIDE].data)
        if isinstance(array.base, mmap.mmap):  # Given back as they go, so the peak is not doubled.
            array.base.madvise(mmap.MADV_DONTNEED, start, _STRIDE)
    return np.ndarray(length // array.itemsize, array.dtype, pages)
