"""The questions that a `Miner` and the result of `mine` both answer."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from itertools import islice
from typing import TYPE_CHECKING, Any

from stream_fim.baskets.scopes import ALL
from stream_fim.errors import UsageError
from stream_fim.events.types import Event
from stream_fim.input.messages.objects import items_of
from stream_fim.recommend.offers import Recommendations
from stream_fim.recommend.recommender import Recommender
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

    def recommend(
        self,
        items: Any,
        limit: int = 10,
        scope: str = ALL,
        *,
        exclude: Any = (),
        category: str | None = None,
        history: Any = (),
    ) -> Recommendations:
        """Up to `limit` products to offer with these items, best first, each with its reason.

        `items` is a list of items, one item, or a `Basket`. Nothing in `exclude` is offered and,
        given a `category`, nothing outside it. `history` is what this shopper bought lately, with
        a product once for each purchase. The answer's `unknown` lists what is not a known product.
        """
        items, exclude, history = items_of(items), _each(exclude), _each(history)
        with self._lock():
            return self._recommender(scope).recommend(
                items, limit, scope, exclude, category, history
            )

    def charts(self, scope: str = ALL) -> Charts:
        """The dashboard's views of the rules, for Jupyter. Its offers are those of "all"."""
        with self._patterns(scope) as patterns:
            return charts_of(patterns, self._lists(), scope)

    def _repr_html_(self) -> str:
        return overview(repr(self).strip("<>"), self._tables())

    def _tables(self) -> dict[str, Callable[[], "pl.DataFrame"]]:
        """The queries whose first rows Jupyter shows."""
        return {"Itemsets": self.itemsets, "Rules": self.rules}

    @abstractmethod
    def _patterns(self, scope: str) -> AbstractContextManager[Patterns]:
        """The scope's patterns, for the length of one query."""

    @abstractmethod
    def _recommender(self, scope: str) -> Recommender:
        """One that has the lists of that scope and of "all". It is asked for under `_lock`."""

    @abstractmethod
    def _lists(self) -> list[Event]:
        """The `related` events of "all". It is asked for during a query."""

    def _lock(self) -> AbstractContextManager[object]:
        return nullcontext()


def _each(items: Any) -> list[str]:
    """The items of a collection that, unlike a basket, may be of any length."""
    if type(items) in (tuple, list, set) and (not items or all(type(i) is str for i in items)):
        return list(items)
    if isinstance(items, str) or not isinstance(items, Iterable):
        return [] if items is None else items_of(items)
    items = iter(items)
    return [item for some in iter(lambda: list(islice(items, 1000)), []) for item in items_of(some)]


def no_such_scope(name: str) -> UsageError:
    return UsageError(f"there is no scope {name!r}; scopes look like 'all' or 'store=s12'")
