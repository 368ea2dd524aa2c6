"""Exact frequent itemsets, rules and lift shifts over a sliding window of baskets."""

from importlib import import_module
from typing import TYPE_CHECKING

from stream_fim.errors import StreamFimError, UsageError

if TYPE_CHECKING:
    from stream_fim.events.types import (
        AlertEvent,
        BasketRejected,
        Event,
        ItemsetEntered,
        ItemsetEvent,
        ItemsetLeft,
        ItemSettled,
        ItemsetUpdated,
        ItemShifted,
        ItemUpdated,
        LiftSettled,
        LiftShifted,
        LiftUpdated,
        RelatedEvent,
        RelatedLeft,
        RelatedUpdated,
        RuleEntered,
        RuleEvent,
        RuleLeft,
        RuleUpdated,
        SequenceEntered,
        SequenceEvent,
        SequenceLeft,
        SequenceUpdated,
        WindowClosed,
    )
    from stream_fim.input.files.reader import read
    from stream_fim.input.messages.receipts import Basket
    from stream_fim.miner import Miner
    from stream_fim.oneshot.api import compare, mine, thresholds
    from stream_fim.oneshot.comparing.result import Comparison
    from stream_fim.oneshot.result import Result
    from stream_fim.recommend.offers import Recommendation
    from stream_fim.results.event_frames import to_frame

    __version__: str
else:
    # Names load on first use, so that `stream-fim --help` does not wait for Numba. Type checkers
    # do not see this, or they would accept any name.
    def __getattr__(name):
        if name == "__version__":
            return import_module("importlib.metadata").version("stream-fim")
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULES.get(name, 'events.types')}"), name)


def __dir__() -> list[str]:
    return __all__


_MODULES = {
    "Basket": "input.messages.receipts",
    "Comparison": "oneshot.comparing.result",
    "Miner": "miner",
    "Recommendation": "recommend.offers",
    "Result": "oneshot.result",
    "compare": "oneshot.api",
    "mine": "oneshot.api",
    "read": "input.files.reader",
    "thresholds": "oneshot.api",
    "to_frame": "results.event_frames",
}

__all__ = [
    "AlertEvent",
    "Basket",
    "BasketRejected",
    "Comparison",
    "Event",
    "ItemSettled",
    "ItemShifted",
    "ItemUpdated",
    "ItemsetEntered",
    "ItemsetEvent",
    "ItemsetLeft",
    "ItemsetUpdated",
    "LiftSettled",
    "LiftShifted",
    "LiftUpdated",
    "Miner",
    "Recommendation",
    "RelatedEvent",
    "RelatedLeft",
    "RelatedUpdated",
    "Result",
    "RuleEntered",
    "RuleEvent",
    "RuleLeft",
    "RuleUpdated",
    "SequenceEntered",
    "SequenceEvent",
    "SequenceLeft",
    "SequenceUpdated",
    "StreamFimError",
    "UsageError",
    "WindowClosed",
    "__version__",
    "compare",
    "mine",
    "read",
    "thresholds",
    "to_frame",
]
