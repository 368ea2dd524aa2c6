"""What `mine` returns."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import cast

from stream_fim.baskets.account import Account
from stream_fim.baskets.scopes import ALL
from stream_fim.events.patterns import bars_of
from stream_fim.events.types import Event, FindingBars
from stream_fim.oneshot.advice import Advisor
from stream_fim.oneshot.algorithms.job import OverBudget
from stream_fim.oneshot.findings import DatabaseFindings
from stream_fim.oneshot.patterns import DatabasePatterns, Effort, RulesOverBudget
from stream_fim.recommend.fitted import FittedLists
from stream_fim.recommend.recommender import Recommender
from stream_fim.results.patterns import Patterns
from stream_fim.results.queries import Queries, no_such_scope
from stream_fim.results.records import records
from stream_fim.settings.oneshot import MineSettings


class Result(Queries):
    """The frequent itemsets and rules of all the baskets, with exact counts.

    Rules are found when they are first asked for. More than `max_patterns` itemsets or rules raise
    a `UsageError` that suggests settings which fit. The only scope is "all".
    """

    def __init__(self, patterns: DatabasePatterns | DatabaseFindings, account: Account) -> None:
        self.settings = patterns.settings
        """The settings in force, with their defaults filled in."""
        self.baskets = patterns.database.baskets
        """How many baskets were counted."""
        self.account = account
        """What became of every record."""
        self.efforts: list[Effort] = patterns.efforts
        """The algorithm, passes, candidates and time of each search that has been made."""
        self._all = patterns
        self._offers: Recommender | None = None

    def __repr__(self) -> str:
        return f"<{self.count_itemsets():,} itemsets in {self.baskets:,} baskets>"

    @property
    def min_count(self) -> int:
        """The count that makes an itemset frequent. Under findings, the count that a pair needs."""
        return self.bars.enter.pair_count if self.bars else self.settings.threshold(self.baskets)

    @property
    def bars(self) -> FindingBars | None:
        """What is in force under findings. Nothing was shown before, so only `enter` applies."""
        if not isinstance(self._all, DatabaseFindings):
            return None
        self._all.rules()
        return bars_of(self._all.shortlist)

    def count_itemsets(self) -> int:
        """How many rows `itemsets()` has."""
        with self._patterns(ALL) as patterns:
            return len(patterns.itemsets()[1])

    def count_rules(self) -> int:
        """How many rows `rules()` has."""
        with self._patterns(ALL) as patterns:
            return patterns.rules().size

    def events(
        self, emit: Collection[str] = ("itemsets", "rules"), first: int | None = None
    ) -> Iterator[list[Event]]:
        """The `itemset.entered` and `rule.entered` events, some thousands at a time.

        The most frequent itemsets and the best rules come first, and `first` limits those of each
        kind. With rules, "items" in place of "itemsets" gives just the frequent single items.
        "related" adds a `related.updated` for each product.
        """
        with self._patterns(ALL) as patterns:
            yield from records(patterns, emit, first)
        if "related" in emit:
            yield self._lists()

    @cached_property
    def _related(self) -> FittedLists:
        return FittedLists(self._all.catalogue, self._all.database, self._all.database.items)

    def _lists(self) -> list[Event]:
        return self._related.events()

    def _recommender(self, scope: str) -> Recommender:
        if scope != ALL:
            raise no_such_scope(scope)
        if self._offers is None:
            self._offers = self._related.recommender()
        return self._offers

    @contextmanager
    def _patterns(self, scope: str) -> Iterator[Patterns]:
        if scope != ALL:
            raise no_such_scope(scope)
        try:
            yield self._all
        except OverBudget as error:
            advisor = Advisor(
                self._all.database, self._all.catalogue, cast(MineSettings, self.settings)
            )
            if isinstance(error, RulesOverBudget):
                raise advisor.refusal(error.too_many, with_rules=True) from None
            raise advisor.refusal("itemsets", with_rules=False) from None
