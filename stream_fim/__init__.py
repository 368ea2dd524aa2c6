"""Exact frequent itemsets, rules and lift shifts over a sliding window of baskets."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from stream_fim.errors import StreamFimError, UsageError

if TYPE_CHECKING:
    from stream_fim.input.files.reader import read
    from stream_fim.input.messages.decoder import Basket
    from stream_fim.miner import Miner
    from stream_fim.oneshot.api import mine, thresholds

__all__ = ["Basket", "Miner", "StreamFimError", "UsageError", "mine", "read", "thresholds"]

# Loaded on first use, so that `stream-fim --help` does not wait for Numba.
_HOMES = {
    "Basket": "input.messages.decoder",
    "Miner": "miner",
    "mine": "oneshot.api",
    "read": "input.files.reader",
    "thresholds": "oneshot.api",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
