"""Proof that `make bounds` checks indexes. Only that run names this file, which fails in others.

The arrays are views of longer ones, so nothing is harmed if the checks are off.
"""

import numpy as np
import pytest
from numba import TypingError

from stream_fim.native.arrays import Ragged
from stream_fim.native.bitsets import intersect
from stream_fim.native.jit import translated
from stream_fim.oneshot.algorithms.job import _rank


def test_a_kernel_that_reads_past_an_array_raises():
    with pytest.raises(IndexError):
        translated(np.array([2], np.int32), np.zeros(8, np.int32)[:2])


def test_a_kernel_that_would_write_to_a_read_only_array_is_refused():
    with pytest.raises(TypingError):
        intersect(*[np.frombuffer(bytes(8), np.uint64)] * 3)


def test_a_step_that_writes_past_an_array_raises_through_the_step_that_called_it():
    ranks, ranked = np.arange(3, dtype=np.int32), Ragged.of([[0] * 8])
    with pytest.raises(IndexError):
        _rank(Ragged.of([[0, 1, 2]]), ranks, ranks.copy(), ranked._replace(values=ranked[1][:2]))
