"""Compiling ahead, so that no stream pauses for a kernel that only a rare path calls.

The package's build has done it, unless that was for another processor, Numba or source.
"""

import logging
import os
import subprocess
import sys
from collections.abc import Iterable
from contextlib import ExitStack
from functools import cache

from stream_fim.native.cache import read, writable_folder, write

STREAM_JOBS = "patterns", "alerts"
"""The jobs of `kafka/warmup.py` that between them call every kernel of a stream."""
_SWITCH = "STREAM_FIM_PRECOMPILE"
_log = logging.getLogger(__name__)


@cache
def before_streaming() -> None:
    """Compile the kernels that a stream may need. It takes no time if they are there."""
    missing = [job for job in STREAM_JOBS if read(job) is None]
    if missing and os.environ.get(_SWITCH) != "0" and writable_folder():
        _log.warning("Compiling the kernels for this machine. Later runs use the cached ones.")
        try:
            precompile(missing)
        except (OSError, subprocess.CalledProcessError) as error:
            _log.warning("Each kernel will be compiled when it is first needed: %s", error)


def precompile(jobs: Iterable[str]) -> None:
    """Each job has its own process, since Numba compiles on one thread."""
    command = sys.executable or "python", "-P", "-m", "stream_fim.kafka.warmup"
    path = os.pathsep.join(map(str, sys.path))
    environment = os.environ | {_SWITCH: "0", "PYTHONPATH": path}
    with ExitStack() as stack:
        runs = {}
        for job in jobs:
            run = runs[job] = stack.enter_context(
                subprocess.Popen([*command, job], env=environment, stdout=subprocess.DEVNULL)
            )
            stack.callback(run.kill)  # On an error or Ctrl-C.
        for job, run in runs.items():
            if run.wait():
                raise subprocess.CalledProcessError(run.returncode, run.args)
            write(job, b"")
