"""Growing and moving large arrays, whose unused ends are never read.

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
    return array if size <= len(array) else moved(array, 0, len(array), size)


def moved(array: Records, start: int, stop: int, size: int) -> Records:
    """As `reserved`, but always a new array, which begins with the rows from `start` to `stop`."""
    needed = size * array.itemsize
    if needed < _SMALL or sys.platform != "linux":
        return grown(array[start:stop], size * 3 // 2 + 1)
    length = min(8 * needed, needed + max(needed, _USUAL_SPARE))
    pages = mmap.mmap(-1, length, mmap.MAP_PRIVATE)
    if needed >= 4 * _SMALL:
        with suppress(OSError):  # The system may have no huge pages.
            pages.madvise(mmap.MADV_HUGEPAGE)
    stride = _STRIDE // array.itemsize
    for first in range(start, stop, stride):
        last = min(first + stride, stop)
        pages.write(array[first:last].view(np.uint8).data)
        release(array, last)  # As they go, so the peak is not doubled.
    return np.ndarray(length // array.itemsize, array.dtype, pages)


def release(array: Records, stop: int) -> None:
    """Give back the memory of the rows before `stop`. They may then read as zeros."""
    if isinstance(array.base, mmap.mmap):
        array.base.madvise(mmap.MADV_DONTNEED, 0, stop * array.itemsize & -mmap.PAGESIZE)
