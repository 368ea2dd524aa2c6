"""What `mine` returns: its itemsets and rules, as data frames or as records."""

from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from stream_fim.baskets.account import Account
from stream_fim.baskets.scopes import ALL
from stream_fim.events.labels import Labels
from stream_fim.events.patterns import itemset_events, rule_events
from stream_fim.events.stamp import Stamp
from stream_fim.events.types import Event, ItemsetEntered, RuleEntered
from stream_fim.mining.table import ItemsetTable
from stream_fim.native.arrays import Ints
from stream_fim.oneshot.advice import Advisor
from stream_fim.oneshot.algorithms.job import OverBudget
from stream_fim.oneshot.answer import Answer, Effort, TooManyRules
from stream_fim.results.frames import itemset_frame, rule_frame, substitute_frame
from stream_fim.rules.alphabet import Alphabet
from stream_fim.rules.measures import MEASURES
from stream_fim.rules.negative import frequent_items
from stream_fim.rules.order import best_first, most_frequent_first
from stream_fim.rules.selection import Shown

if TYPE_CHECKING:
    import pandas as pd

_EVENTS_A_LIST = 50_000
_MLXTEND_MEASURES = (
    *("antecedent_support", "consequent_support", "support", "confidence", "lift"),
    *("representativity", "leverage", "conviction", "zhangs_metric", "jaccard", "certainty"),
    "kulczynski",
)


class Result:
    """Rules are found when they are first asked for. Too many of either raise `UsageError`."""

    def __init__(self, answer: Answer, account: Account) -> None:
        self.settings = answer.settings
        self.baskets = answer.database.baskets
        self.min_count = self.settings.threshold(self.baskets)
        """The count that makes an itemset frequent."""
        self.account = account
        """What became of every record."""
        self.efforts: list[Effort] = answer.efforts
        """The algorithm, passes, candidates and time of each search that has been made."""
        self._answer = answer

    def __repr__(self) -> str:
        return f"<{self.count_itemsets():,} itemsets in {self.baskets:,} baskets>"

    def count_itemsets(self) -> int:
        return len(self._itemsets()[1])

    def count_rules(self) -> int:
        return self._rules().size

    def itemsets(self) -> pl.DataFrame:
        """Most frequent first."""
        return itemset_frame(*self._itemsets(), self._answer.catalogue)

    def rules(self) -> pl.DataFrame:
        """Best first, by `sort_by`."""
        shown = self._rules()
        return rule_frame(self._answer.table, shown, self._answer.catalogue, self.settings)

    def substitutes(self) -> pl.DataFrame:
        """Frequent items that are bought together far less than chance would have it."""
        try:
            pairs = self._answer.substitutes()
        except OverBudget:
            raise self._advisor().refusal("itemsets", with_rules=False) from None
        return substitute_frame(self._answer.table, pairs, self._answer.catalogue)

    def pandas_itemsets(self) -> "pd.DataFrame":
        """As mlxtend's `fpgrowth(..., use_colnames=True)` gives them."""
        table, rows = self._ordered_itemsets()
        support = table.counts[rows] / max(self.baskets, 1)
        return _pandas({"support": support, "itemsets": self._frozensets(table, rows)})

    def pandas_rules(self) -> "pd.DataFrame":
        """As mlxtend's `association_rules` gives them, which is without negative rules."""
        shown, table = self._rules(), self._answer.table
        rules = best_first(table, shown.positive, self.settings.sort_by, self._answer.catalogue)
        counts = rules.counts(table)
        return _pandas(
            {
                "antecedents": self._frozensets(table, rules.antecedents),
                "consequents": self._frozensets(table, rules.consequents),
                **{
                    n.replace("_support", " support"): MEASURES[n](counts)
                    for n in _MLXTEND_MEASURES
                },
            }
        )

    def events(
        self, emit: Collection[str] = ("itemsets", "rules"), first: int | None = None
    ) -> Iterator[list[Event]]:
        """The `itemset.entered` and `rule.entered` records, some thousands at a time.

        The most frequent itemsets and the best rules come first, and `first` limits those of each
        kind. With rules, "items" in place of "itemsets" gives just the frequent single items.
        """
        stamp, catalogue = Stamp(ALL, 1, None), self._answer.catalogue
        if "itemsets" in emit:
            table, rows = self._ordered_itemsets()
            labels = Labels(table, catalogue)
            for some in _slices(len(rows), first):
                yield itemset_events(ItemsetEntered, rows[some], labels, stamp)
        if "rules" not in emit:
            return
        shown, table, settings = self._rules(), self._answer.table, self.settings
        labels = Labels(table, catalogue)
        if "items" in emit:
            items = self._ordered(table, frequent_items(table, 1))
            yield itemset_events(ItemsetEntered, items, labels, stamp)
        rules: Any
        for rules in shown:
            ranked = best_first(table, rules, settings.sort_by, catalogue)
            for some in _slices(len(ranked.antecedents), first):
                yield rule_events(RuleEntered, ranked.take(some), labels, stamp, settings.measures)

    def _ordered_itemsets(self) -> tuple[ItemsetTable, Ints]:
        table, rows = self._itemsets()
        return table, self._ordered(table, rows)

    def _ordered(self, table: ItemsetTable, rows: Ints) -> Ints:
        return most_frequent_first(table, rows, Alphabet(table.itemsets, self._answer.catalogue))

    def _frozensets(self, table: ItemsetTable, rows: Ints) -> Any:
        distinct, back = np.unique(rows, return_inverse=True)
        labels = Labels(table, self._answer.catalogue).of(distinct)
        return np.fromiter(map(frozenset, labels), object, len(labels))[back]

    def _itemsets(self) -> tuple[ItemsetTable, Ints]:
        try:
            return self._answer.itemsets
        except OverBudget:
            raise self._advisor().refusal("itemsets", with_rules=False) from None

    def _rules(self) -> Shown:
        try:
            return self._answer.rules
        except OverBudget as error:
            too_many = "rules" if isinstance(error, TooManyRules) else "itemsets"
            raise self._advisor().refusal(too_many, with_rules=True) from None

    def _advisor(self) -> Advisor:
        return Advisor(self._answer.database, self._answer.catalogue, self.settings)


def _slices(size: int, first: int | None) -> Iterator[slice]:
    stop = min(size, first or size)
    return (slice(n, min(n + _EVENTS_A_LIST, stop)) for n in range(0, stop, _EVENTS_A_LIST))


def _pandas(columns: dict[str, Any]) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame(columns)
