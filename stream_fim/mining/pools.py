"""Growing the large arrays of the tree and the lattice, whose unused ends are never read.

On Linux their pages come straight from the system. Those not yet touched cost nothing, so
there can be plenty to spare, and all go back with the array. They would fragment `malloc`'s heap.
"""

import mmap
import sys
from contextlib import suppress

import numpy as np

from stream_fim.arrays import Records, grown

_SMALL, _LARGE, _MOST_SPARE = 1 << 18, 1 << 25, 1 << 28


def reserved(array: Records, size: int) -> Records:
    """An array with that many rows at least, zeros after these. The given one is then void.

    The pages of a large one are moved, since a copy would stall a slide and double the peak.
    """
    needed = size * array.itemsize
    if size <= len(array) or needed < _SMALL or sys.platform != "linux":
        return grown(array, size)
    length = min(8 * needed, needed + _MOST_SPARE)
    pages: object = array.base
    if isinstance(pages, mmap.mmap) and array.nbytes >= _LARGE:
        pages.resize(length)
    else:
        pages = mmap.mmap(-1, length, mmap.MAP_PRIVATE)
        pages.write(array.data)
    if needed >= 4 * _SMALL:
        with suppress(OSError):  # The system may have no huge pages.
            pages.madvise(mmap.MADV_HUGEPAGE)
    return np.ndarray(length // array.itemsize, array.dtype, pages)
