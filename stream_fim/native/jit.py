"""How kernels are declared, and the few that every layer needs."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np

from stream_fim.native.compiler import Kernel

_Function = TypeVar("_Function", bound=Callable[..., Any])


def kernel(function: _Function) -> _Function:
    """A compiled function, which must not recurse. `kafka/warmup.py` must lead to a call of it."""
    return cast(_Function, Kernel(function))


def step(function: _Function) -> _Function:
    """A kernel that neither allocates nor returns an array, and so counts no references.

    Counting them costs more than the work of a small function that is called in a loop. It is
    always inlined, as a call would copy the seven words of each array that it is given.
    """
    return cast(_Function, Kernel(function, _nrt=False, forceinline=True))


signed = cast(Callable[[Any], int], np.int64)
"""For kernels, where a mix of signed and unsigned 64-bit integers would become a float."""


@kernel
def with_length(array: Any, length: int, kept: int) -> Any:
    """For kernels: `array` if it is that long, else a longer one with its first `kept` values."""
    if length <= len(array):
        return array
    longer = np.empty(2 * length, array.dtype)
    for place in range(kept):
        longer[place] = array[place]
    return longer


@kernel
def translated(codes: Any, by_code: Any) -> Any:
    """``by_code.take(codes)`` for 32-bit codes, which `take` would first widen."""
    values = np.empty(len(codes), by_code.dtype)
    for place in range(len(codes)):
        values[place] = by_code[np.uint32(codes[place])]
    return values
