"""The itemsets and rules of one set of baskets, whether a window or all of `mine`'s input."""

from abc import ABC, abstractmethod

from stream_fim.baskets.catalogue import Catalogue
from stream_fim.mining.table import ItemsetTable
from stream_fim.native.arrays import Ints, Ragged
from stream_fim.rules.negative import Counter, NegativeRules
from stream_fim.rules.selection import Selector, Shown
from stream_fim.rules.splits import Listed
from stream_fim.settings.patterns import PatternSettings


class Patterns(ABC):
    """Subclasses count the baskets. This class derives the rest, when it is first asked for."""

    threshold: int
    """The count that makes an itemset frequent."""

    def __init__(self, settings: PatternSettings, catalogue: Catalogue, count: Counter) -> None:
        self.settings, self.catalogue = settings, catalogue
        self._count_pairs = count
        self._selector = Selector(settings, catalogue)
        self._rules: Shown | None = None

    @property
    @abstractmethod
    def table(self) -> ItemsetTable:
        """The counted itemsets. Rules refer to its rows."""

    @abstractmethod
    def itemsets(self) -> tuple[ItemsetTable, Ints]:
        """The itemsets that the settings ask to see, as a table and some of its rows."""

    def rules(self) -> Shown:
        """The rules that the settings ask to see."""
        if self._rules is None:
            self._rules = self._select(*self._find_rules())
        return self._rules

    def substitutes(self) -> NegativeRules:
        return self._selector.substitutes(self.table, self.threshold, self._count_pairs)

    @abstractmethod
    def _rows_of(self, itemsets: Ragged) -> Ints:
        """Count itemsets that have merged ranges, and return their rows in the table."""

    def _find_rules(self) -> tuple[int, Listed]:
        """The lowest threshold at which the rules fit `max_patterns`, and those rules."""
        return self._selector.find(self.table, self.threshold, self.settings.max_patterns)

    def _select(self, threshold: int, rules: Listed) -> Shown:
        return self._selector.rules(self.table, threshold, rules, self._count_pairs, self._rows_of)
