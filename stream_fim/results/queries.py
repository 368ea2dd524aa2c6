"""The questions that a `Miner` and the result of `mine` both answer."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any

from stream_fim.baskets.scopes import ALL
from stream_fim.errors import UsageError
from stream_fim.input.messages.objects import items_of
from stream_fim.recommend.recommender import Recommendation
from stream_fim.results.notebook import Charts, charts_of, overview
from stream_fim.results.patterns import Patterns

# Polars and pandas are imported by the queries that need them, as each takes a while.
if TYPE_CHECKING:
    import pandas as pd
    import polars as pl


class Queries(ABC):
    """Every count is exact. A `Miner` answers as of its last slide.

    `scope` is "all", or one of a miner's `scopes`, such as "store=s12".
    """

    def itemsets(self, scope: str = ALL) -> "pl.DataFrame":
        """The frequent itemsets, with their counts and supports, most frequent first."""
        from stream_fim.results.frames import itemset_frame

        with self._patterns(scope) as patterns:
            return itemset_frame(patterns)

    def rules(self, scope: str = ALL) -> "pl.DataFrame":
        """The rules, with their counts and measures, best first by `sort_by`."""
        from stream_fim.results.frames import rule_frame

        with self._patterns(scope) as patterns:
            return rule_frame(patterns)

    def substitutes(self, scope: str = ALL) -> "pl.DataFrame":
        """Pairs of frequent items that are bought together far less than chance, surest first."""
        from stream_fim.results.frames import substitute_frame

        with self._patterns(scope) as patterns:
            return substitute_frame(patterns)

    def pandas_itemsets(self, scope: str = ALL) -> "pd.DataFrame":
        """The itemsets as mlxtend's `fpgrowth(..., use_colnames=True)` gives them. Needs pandas."""
        from stream_fim.results.mlxtend import itemset_frame

        with self._patterns(scope) as patterns:
            return itemset_frame(patterns)

    def pandas_rules(self, scope: str = ALL) -> "pd.DataFrame":
        """The positive rules as mlxtend's `association_rules` gives them. Needs pandas."""
        from stream_fim.results.mlxtend import rule_frame

        with self._patterns(scope) as patterns:
            return rule_frame(patterns)

    def recommend(self, items: Any, limit: int = 10, scope: str = ALL) -> list[Recommendation]:
        """Up to `limit` products to offer with these items, best first.

        `items` is a list of items, one item, or a `Basket`. Each offer has the rule that supports
        it. Best sellers fill the list when too few rules apply.
        """
        return self._recommend(items_of(items), limit, scope)

    def charts(self, scope: str = ALL) -> Charts:
        """The dashboard's views of the rules, which Jupyter shows inline."""
        with self._patterns(scope) as patterns:
            return charts_of(patterns, scope)

    def _repr_html_(self) -> str:
        return overview(repr(self).strip("<>"), self._tables())

    def _tables(self) -> dict[str, Callable[[], "pl.DataFrame"]]:
        """The queries whose first rows Jupyter shows."""
        return {"Itemsets": self.itemsets, "Rules": self.rules}

    @abstractmethod
    def _patterns(self, scope: str) -> AbstractContextManager[Patterns]:
        """The scope's patterns, for the length of one query."""

    def _recommend(self, items: list[str], limit: int, scope: str) -> list[Recommendation]:
        with self._patterns(scope) as patterns:
            return patterns.recommend(items, limit)


def no_such_scope(name: str) -> UsageError:
    return UsageError(f"there is no scope {name!r}; scopes look like 'all' or 'store=s12'")
