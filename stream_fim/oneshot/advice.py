"""Help in choosing thresholds: what each support would give, and what would fit `max_patterns`."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any, NamedTuple

import polars as pl

from stream_fim.baskets.catalogue import Catalogue
from stream_fim.baskets.hierarchy import NO_HIERARCHY
from stream_fim.errors import UsageError
from stream_fim.oneshot.algorithms.job import OverBudget
from stream_fim.oneshot.database import Database
from stream_fim.oneshot.patterns import DatabasePatterns
from stream_fim.settings.oneshot import MineSettings

_SUPPORTS = [Fraction(tenths, 10) for tenths in range(9, 0, -1)]
_SUPPORTS += [Fraction(digit, 10**places) for places in range(2, 8) for digit in (5, 2, 1)]
_CAPS = (4, 3, 2)
_FEWEST_IN_A_SAMPLE = 20


class SupportTrial(NamedTuple):
    """How many patterns one support gives. None stands for more than `max_patterns`."""

    min_support: float
    min_count: int
    itemsets: int | None
    rules: int | None
    exact: bool
    """False if the baskets did not fit in memory, and the numbers are those of a sample."""


class Advisor:
    """Tries other settings with Eclat: on all the baskets, or on as many as fit in memory."""

    def __init__(self, database: Database, catalogue: Catalogue, settings: MineSettings) -> None:
        self._database, self._catalogue = database, catalogue
        self._settings = settings.showing_all()
        self.max_patterns = self._settings.max_patterns
        """The budget that it tries each support against."""
        self._tried = database if database.fits else database.sample(1)

    def frame(self) -> pl.DataFrame:
        kinds = pl.Float64, pl.Int64, pl.Int64, pl.Int64, pl.Boolean
        schema = dict(zip(SupportTrial._fields, kinds, strict=True))
        return pl.DataFrame(list(self._trials()), schema, orient="row")

    def _trials(self, with_rules: bool = True, above: int = 0) -> Iterator[SupportTrial]:
        """From the highest support that gives anything down to the first that gives too much."""
        settings, baskets, last = self._settings, self._database.baskets, 0
        for support in _SUPPORTS:
            count = max(settings.min_count, -(-support * baskets // 1))
            too_few = (
                not self._database.fits and support * self._tried.baskets < _FEWEST_IN_A_SAMPLE
            )
            if count <= above or too_few:
                return
            if count == last or count > self._database.item_counts.max(initial=0):
                continue
            itemsets, rules = self._sizes(count, with_rules)
            yield SupportTrial(float(support), count, itemsets, rules, self._database.fits)
            if itemsets is None:
                return
            last, with_rules = count, rules is not None

    def refusal(self, too_many: str, with_rules: bool) -> UsageError:
        """The error for too many "itemsets" or "rules", with settings that were found to fit."""
        settings = self._settings
        count, ways = settings.threshold(self._database.baskets), []
        for trial in self._trials(with_rules, above=count):
            if not (sizes := self._described(trial.itemsets, trial.rules, with_rules)):
                break
            ways = [f"min_support {percent(trial.min_support)} ({sizes})"]
        for cap in _CAPS:
            if settings.min_length <= cap < (settings.max_length or cap + 1):
                tried = self._sizes(count, with_rules, max_length=cap)
                if sizes := self._described(*tried, with_rules):
                    ways.append(f"max_length {cap} ({sizes})")
                    break
        ways = ways or ["a higher min_support"]
        can_be_direct = self._catalogue.dimensions.hierarchy is NO_HIERARCHY
        if too_many == "rules":
            ways += ["a higher min_confidence", "max_consequent 1"]
        elif can_be_direct and (settings.kind == "all" or self._needs_eclat):
            ways.append("kind closed or maximal" + " with algorithm eclat" * self._needs_eclat)
        return UsageError(
            f"at a count of {count:,} there are over {settings.max_patterns:,} {too_many}. "
            f"Try {', '.join(ways)}, or a higher max_patterns"
        )

    @property
    def _needs_eclat(self) -> bool:
        method = self._settings.algorithm
        return method != "eclat" and (method != "auto" or not self._database.fits)

    def _described(self, itemsets: int | None, rules: int | None, with_rules: bool) -> str:
        """The sizes in words, or "" if either is over `max_patterns`."""
        if itemsets is None or (with_rules and rules is None):
            return ""
        sizes = f"{itemsets:,} itemsets" + (f" and {rules:,} rules" if with_rules else "")
        return sizes if self._database.fits else f"about {sizes}"

    def _sizes(self, count: int, with_rules: bool, **changes: Any) -> tuple[int | None, int | None]:
        count = -(-count * self._tried.baskets // self._database.baskets)
        changes |= {"algorithm": "eclat", "min_support": 0, "min_count": count}
        patterns = DatabasePatterns(self._tried, self._catalogue, self._settings.replace(**changes))
        itemsets = rules = None
        try:
            itemsets = len(patterns.itemsets()[1])
            rules = patterns.rules().size if with_rules else None
        except OverBudget:
            pass
        return itemsets, rules


def percent(share: float) -> str:
    """
    >>> percent(0.2), percent(5e-7)
    ('20%', '0.00005%')
    """
    return f"{100 * share:.7f}".rstrip("0").rstrip(".") + "%"
