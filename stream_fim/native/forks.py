"""Refusing to use Polars in a forked process where it would hang."""

import os
from functools import cache
from threading import Thread

from stream_fim.errors import StreamFimError

_FIRST_PROCESS = os.getpid()
_PATIENCE_S = 3


def check_polars() -> None:
    """A fork copies Polars' thread pool, if it has been started, but none of its threads."""
    if os.getpid() != _FIRST_PROCESS and not _polars_answers(os.getpid()):
        raise StreamFimError(
            "data frames cannot be used in a process that was forked after Polars had started; "
            'start it with multiprocessing.get_context("spawn")'
        )


@cache
def _polars_answers(_process: int) -> bool:
    import polars as pl

    query = pl.LazyFrame({"n": [1, 2]}).group_by("n").len()
    probe = Thread(target=query.collect, daemon=True)
    probe.start()
    probe.join(_PATIENCE_S)
    return not probe.is_alive()
