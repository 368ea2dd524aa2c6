"""Keeping a scope's itemsets and rules within `max_patterns` by raising its threshold."""

from typing import NamedTuple

from stream_fim.mining.engine import Engine
from stream_fim.native.arrays import Ints
from stream_fim.rules.selection import Selector
from stream_fim.rules.splits import NONE_LISTED, Listed


class Model(NamedTuple):
    """The exact result of mining the window at `threshold`, as rows of the engine's table."""

    threshold: int
    itemsets: Ints
    rules: Listed


def with_room_to_spare(budget: int) -> int:
    return budget * 4 // 5


def fit(engine: Engine, finder: Selector | None, wanted: int, raised: int, budget: int) -> Model:
    """Mine at the `wanted` threshold, or as near above it as the budget allows.

    `raised` is the last slide's threshold if that was over budget. The threshold goes up only as
    far as it must. It comes down only as far as leaves a fifth of the budget free, so that it does
    not flap. The choice depends on the window and `raised` alone, so it survives a restart.
    """

    def lowest(threshold: int, limit: int) -> Model:
        threshold, rules = engine.settle(threshold, limit), NONE_LISTED
        if finder is not None:
            threshold, rules = finder.find(engine.table, threshold, limit)
        return Model(threshold, engine.table.frequent(threshold, engine.longer_factor), rules)

    model = lowest(max(wanted, raised), budget)
    roomy = with_room_to_spare(budget)
    while model.threshold > wanted and max(len(model.itemsets), model.rules.size) <= roomy:
        # In steps, so that the itemsets do not run far ahead of rules that will not fit.
        lower = max(wanted, model.threshold * 15 // 16)
        model = lowest(lower, roomy)
        if model.threshold > lower:
            break
    return model
