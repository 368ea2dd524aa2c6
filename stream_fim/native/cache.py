"""Where compiled kernels are kept: in the package, which its build fills, or else in a cache."""

import logging
import os
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any
from uuid import uuid4

import llvmlite
import numba
from numba.core import compiler, registry, runtime, serialize
from platformdirs import user_cache_path
from xxhash import xxh3_64_hexdigest, xxh3_128_digest

_PACKAGE = Path(__file__).parents[1]
_BUILT = _PACKAGE / "native" / "compiled"
_log = logging.getLogger(__name__)


class KernelCache:
    """What Numba asks before it compiles a kernel. Its own cache is tied to a path and a time."""

    cache_path = str(_BUILT)  # For a kernel's `stats`.

    def __init__(self, function: Callable[..., Any]) -> None:
        self._name = f"{function.__module__}.{function.__qualname__}"

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Load without importing Numba's compiler and SciPy, which take a fifth of a short run."""
        if (stored := read(f"{self._name}{signature}")) is None:
            _explain_pause()
            return None
        runtime.rtsys.initialize(context)
        return compiler.CompileResult._rebuild(context, *pickle.loads(stored))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if not compiled.library.has_dynamic_globals:  # They are addresses in this process.
            write(f"{self._name}{signature}", serialize.dumps(compiled._reduce()))


def read(key: str) -> bytes | None:
    """What was written under the key for this machine and this source."""
    for folder in _BUILT, *_places():
        with suppress(OSError):
            stored = (folder / _file_name(key)).read_bytes()
            if stored[:16] == _seal(stored[16:]):
                return stored[16:]
    return None


def write(key: str, value: bytes) -> None:
    if folder := writable_folder():
        draft = folder / uuid4().hex
        with suppress(OSError):  # A full disk only means compiling again next time.
            try:
                draft.write_bytes(_seal(value) + value)
                draft.replace(folder / _file_name(key))
            finally:
                draft.unlink(missing_ok=True)


@cache
def writable_folder() -> Path | None:
    for folder in _places():
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            TemporaryFile(dir=folder).close()
            return folder
    return None


@cache
def _places() -> list[Path]:
    """Where kernels that the package came without may go, best first."""
    own = f"stream-fim-{xxh3_64_hexdigest(os.fsencode(_PACKAGE))}"
    if numba.config.CACHE_DIR:
        return [Path(numba.config.CACHE_DIR, own)]
    return [_BUILT, user_cache_path("stream-fim") / own]


def _file_name(key: str) -> str:
    """It covers all that machine code depends on but the source, whose edits replace the file."""
    processor = registry.cpu_target.target_context.codegen().magic_tuple()
    options = numba.config.BOUNDSCHECK, numba.config.OPT, numba.config.DEBUGINFO_DEFAULT
    versions = numba.__version__, llvmlite.__version__, sys.implementation.cache_tag
    return xxh3_64_hexdigest(repr((key, processor, options, versions)).encode())


def _seal(value: bytes) -> bytes:
    """It breaks if the file is damaged, or if any kernel changes: one holds copies of others."""
    return xxh3_128_digest(_digest_of_kernels() + value)


@cache
def _digest_of_kernels() -> bytes:
    sources = map(Path.read_bytes, sorted(_PACKAGE.rglob("*.py")))
    compiled = (text for text in sources if b"jit import" in text or b"numba" in text)
    return xxh3_128_digest(b"".join(compiled))


@cache
def _explain_pause() -> None:
    _log.warning(
        "Compiling the kernels for this job. %s",
        "Later runs use the cached ones."
        if writable_folder()
        else "No folder for a cache is writable, so every run does; "
        "to avoid that, set NUMBA_CACHE_DIR to one that is.",
    )
