"""How kernels are compiled, and the few that every layer needs."""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import caching, event, runtime
from xxhash import xxh3_128_digest

_Function = TypeVar("_Function", bound=Callable[..., Any])
_log = logging.getLogger(__name__)


@cache
def _digest_of_kernels() -> bytes:
    sources = map(Path.read_bytes, sorted(Path(__file__).parents[1].rglob("*.py")))
    compiled = (text for text in sources if b"jit import" in text or b"numba" in text)
    return xxh3_128_digest(b"".join(compiled))


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        """Stamped with all kernels' source: a kernel holds copies of those in other files."""
        super().__init__(function)
        self._cache_file._source_stamp = _digest_of_kernels()

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Load without importing Numba's compiler and SciPy, which take a fifth of a short run."""
        runtime.rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # A full disk only means compiling again next time.
            super().save_overload(signature, compiled)


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Explains the pause of a first run. Numba sends no event for a kernel found in its cache."""

    told = False
    outlook = "Later runs use the cached ones."

    def on_start(self, compilation: Any) -> None:
        module = compilation.data["dispatcher"].py_func.__module__
        if not self.told and module.startswith("stream_fim"):
            self.told = True
            _log.warning("Compiling the kernels for this job. %s", self.outlook)

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())


def _compiled(function: _Function, **options: Any) -> _Function:
    dispatcher = numba.njit(nogil=True, error_model="numpy", **options)(function)
    try:
        dispatcher._cache = _Cache(function)
    except RuntimeError:  # Numba has found no folder that it may write to.
        _CompileNotice.outlook = (
            "No folder for a cache is writable, so every run does; "
            "to avoid that, set NUMBA_CACHE_DIR to one that is."
        )
    return cast(_Function, dispatcher)


def kernel(function: _Function) -> _Function:
    """Compile on first use and cache on disk. Kernels must not recurse: that breaks the cache."""
    return _compiled(function)


def step(function: _Function) -> _Function:
    """A kernel that neither allocates nor returns an array, and so counts no references.

    Counting them costs more than the work of a small function that is called in a loop.
    """
    return _compiled(function, _nrt=False)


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
