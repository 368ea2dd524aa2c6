"""Numba's compiler, with less work to do.

Numba makes every function callable from Python: it wraps it, optimises it and generates machine
code, and does all that again inside each caller. Here a kernel that another kernel calls becomes
a *part*, which is only LLVM code for its callers to take in.
"""

from collections.abc import Callable
from typing import Any

from numba import config, types
from numba.core import codegen, compiler, registry, typing
from numba.core.compiler_lock import global_compiler_lock

from stream_fim.native.cache import KernelCache

_OPTIONS = {"nopython": True, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


class _Library(codegen.JITCodeLibrary):  # type: ignore[misc]
    def _optimize_functions(self, module: Any) -> None:
        """Numba also builds an optimiser for each function that is only declared."""
        module.data_layout = self._codegen._data_layout
        for function in module.functions:
            if not function.is_declaration:
                passes, builder = self._codegen._function_pass_manager()
                passes.run(function, builder)


class _PartLibrary(_Library):
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _Pipeline(compiler.Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Callable[..., Any]) -> Any:
        state = self.state
        state.flags.no_compile = state.flags.no_cpython_wrapper
        library = _PartLibrary if state.flags.no_compile else _Library
        state.library = library(state.targetctx.codegen(), function.__qualname__)
        state.library.enable_object_caching()
        return super().compile_extra(function)


class Kernel(registry.CPUDispatcher):  # type: ignore[misc]
    """What `numba.njit` returns, but with one signature for types that need the same code."""

    def __init__(self, function: Callable[..., Any], **options: Any) -> None:
        options |= _OPTIONS
        super().__init__(function, targetoptions=options, pipeline_class=_Pipeline)
        self._cache = KernelCache(function)
        self._parts: dict[tuple[Any, ...], Any] = {}
        self._part_compiler = type(self._compiler)(
            function, self.targetdescr, options | {"no_cpython_wrapper": True}, {}, _Pipeline
        )

    @global_compiler_lock  # type: ignore[untyped-decorator]
    def compile(self, given: tuple[Any, ...]) -> Any:
        """For a call from Python with types that are new to this process."""
        arguments = tuple(map(_plain, given))
        entry_point = super().compile(arguments)
        if arguments != given:
            self._insert([kind._code for kind in given], entry_point, False)
        return entry_point

    def get_call_template(self, given: Any, keywords: Any) -> Any:
        """For a call from a kernel that is being compiled."""
        python_signature, given = self.fold_argument_types(given, keywords)
        arguments = tuple(map(types.unliteral, given))
        if (part := self._parts.get(arguments)) is None:
            part = self._parts[arguments] = self._part_compiler.compile(arguments, None)
            self.targetctx.insert_user_function(part.library, part.fndesc, [part.library])
        template = typing.make_concrete_template(self.__name__, self.__name__, [part.signature])
        return template, python_signature, arguments, {}

    def get_overload(self, arguments: tuple[Any, ...]) -> Any:
        """The key under which the code for such a call was registered."""
        return self._parts[arguments].library


def _plain(kind: Any) -> Any:
    """A read-only array runs the code of a writable one, so that it costs no compilation.

    With bounds checks on the two stay apart, and Numba refuses a kernel that would write to it.
    """
    if isinstance(kind, types.Array) and not config.BOUNDSCHECK:
        return kind.copy(readonly=False)
    if isinstance(kind, types.BaseTuple):
        named = getattr(kind, "instance_class", None)
        return types.BaseTuple.from_types([_plain(member) for member in kind], named)
    return kind
