"""How kernels are compiled, and the machine instructions that Numba has no name for."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import caching, cgutils, event, runtime, types
from numba.extending import intrinsic

_Function = TypeVar("_Function", bound=Callable[..., Any])
_log = logging.getLogger(__name__)


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    """Numba's own would first import the whole compiler and SciPy: a fifth of a short run."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        runtime.rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


def _compiled(function: _Function, **options: Any) -> _Function:
    dispatcher = numba.njit(nogil=True, error_model="numpy", **options)(function)
    dispatcher._cache = _Cache(function)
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


def _popcount(_context: Any, word: Any) -> Any:
    return types.int64(word), lambda _c, builder, _s, args: builder.ctpop(args[0])


popcount: Callable[[Any], int] = intrinsic(_popcount)
"""The number of set bits in a 64-bit word. For use in kernels."""


def _product_at_least(_context: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    def generate(_c: Any, builder: Any, _s: Any, args: Any) -> Any:
        a, b, c, d = (builder.zext(arg, ir.IntType(128)) for arg in args)
        return builder.icmp_unsigned(">=", builder.mul(a, b), builder.mul(c, d))

    return types.boolean(*[types.int64] * 4), generate


product_at_least: Callable[[int, int, int, int], bool] = intrinsic(_product_at_least)
"""Whether ``a * b >= c * d``, in 128 bits so that it cannot overflow. For use in kernels."""


def _prefetch(_context: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, _s: Any, args: Any) -> Any:
        data = context.make_array(array)(context, builder, args[0]).data
        address = builder.bitcast(builder.gep(data, [args[1]]), cgutils.voidptr_t)
        flags = [cgutils.int32_t(flag) for flag in (0, 3, 1)]  # read, keep near, data
        form = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = builder.module.declare_intrinsic("llvm.prefetch", [cgutils.voidptr_t], form)
        builder.call(function, [address, *flags])

    return types.void(array, types.int64), generate


prefetch: Callable[[Any, int], None] = intrinsic(_prefetch)
"""Start to load ``array[index]`` into the cache. Any index is safe. For use in kernels."""


def _atomic(operation: str) -> Any:
    def typed(_context: Any, array: Any, index: Any, value: Any) -> Any:
        def generate(context: Any, builder: Any, _s: Any, args: Any) -> Any:
            data = context.make_array(array)(context, builder, args[0]).data
            return builder.atomic_rmw(operation, builder.gep(data, [args[1]]), args[2], "seq_cst")

        return types.int64(array, types.int64, types.int64), generate

    return intrinsic(typed)


fetch_add: Callable[[Any, int, int], int] = _atomic("add")
"""Add to an int64 ``array[index]`` and return what it was, as one step among threads."""
exchange: Callable[[Any, int, int], int] = _atomic("xchg")
"""Set an int64 ``array[index]`` and return what it was, as one step among threads."""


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


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Explains the pause of a first run. Numba sends no event for a kernel found in its cache."""

    told = False

    def on_start(self, compilation: Any) -> None:
        module = compilation.data["dispatcher"].py_func.__module__
        if not self.told and module.startswith("stream_fim"):
            self.told = True
            _log.warning("Compiling the kernels for this job. Later runs use the cached ones.")

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
