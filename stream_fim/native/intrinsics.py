"""The machine instructions that Numba has no name for. All are for use in kernels."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic


def _popcount(_context: Any, word: Any) -> Any:
    return types.int64(word), lambda _c, builder, _s, args: builder.ctpop(args[0])


popcount: Callable[[Any], int] = intrinsic(_popcount)
"""The number of set bits in a 64-bit word."""


def _lowest_bit(_context: Any, word: Any) -> Any:
    return types.int64(word), lambda _c, builder, _s, args: builder.cttz(args[0], cgutils.false_bit)


lowest_bit: Callable[[Any], int] = intrinsic(_lowest_bit)
"""The place of the lowest set bit in a 64-bit word."""


def _product_at_least(_context: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    def generate(_c: Any, builder: Any, _s: Any, args: Any) -> Any:
        a, b, c, d = (builder.zext(arg, ir.IntType(128)) for arg in args)
        return builder.icmp_unsigned(">=", builder.mul(a, b), builder.mul(c, d))

    return types.boolean(*[types.int64] * 4), generate


product_at_least: Callable[[int, int, int, int], bool] = intrinsic(_product_at_least)
"""Whether ``a * b >= c * d``, in 128 bits so that it cannot overflow."""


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
"""Start to load ``array[index]`` into the cache. Any index is safe."""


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
