"""Which itemsets and rules are wanted. The stream and one-shot mining share these."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, Literal
from zoneinfo import ZoneInfo

from stream_fim.errors import UsageError
from stream_fim.settings import values
from stream_fim.settings.base import Setting, Settings, Words, Zone, setting
from stream_fim.settings.dimensions import DimensionSettings
from stream_fim.settings.rules import RuleSettings, names_a_rule

LONGEST_FINDING = 6
UNFILTERED = {
    "min_length": 1,
    "kind": "all",
    "min_confidence": 0.2,
    "sort_by": "lift",
    "drop_redundant": False,
    "max_consequent": 0,
    "negative": False,
    "substitutes": False,
    "levels": "across",
    "ancestor_margin": 0.1,
    "dimensions": "hybrid",
}
"""Defaults under `select=all`. They are declared as None, to tell when one is given."""
_THRESHOLDS = {"min_support", "min_count"}
_ONLY_UNDER_ALL = ("significance", "negative", "substitutes", "level_support", "grid")
_FILTERS = {
    *_THRESHOLDS,
    *_ONLY_UNDER_ALL,
    *UNFILTERED.keys() - {"sort_by"},
    *("max_length", "min_lift", "min_improvement", "where", "top", "min_sequence_support"),
    *("require", "require_antecedent", "require_consequent"),
}


@dataclass(kw_only=True, eq=False)
class ItemsetSettings(Settings):
    select: Setting[Literal["findings", "all"] | None, str] = setting(None)
    """findings shows what sells together beyond chance, and all shows whatever meets the
    thresholds. The default is all if any threshold or filter is given, and otherwise findings."""
    min_support: Setting[float | str | None, Fraction] = setting(None, values.share)
    """The share of baskets that makes an itemset frequent, as 0.005 or 0.5%.
    The default is 0.5%, or 0 if only min-count is given."""
    min_count: Setting[int | None, int] = setting(None, values.whole)
    """The fewest baskets that make an itemset frequent. The default is 10, and in mine 1."""
    min_length: Setting[int | None, int] = setting(None, values.whole)
    """The fewest items in an itemset or a rule that is shown. The default is 1."""
    max_length: Setting[int | None, int] = setting(None, values.whole)
    """The most items in an itemset; 0 is no cap. The default is 3, and in mine 0 under all."""
    max_patterns: Setting[int | None, int] = setting(None, values.whole, at_least=1)
    """The most itemsets, and the most rules. The default is 200,000 under findings. Under all
    it is 1,000,000, or 50,000 for a stream given neither min-support nor min-count."""
    kind: Setting[Literal["all", "closed", "maximal"] | None, str] = setting(None)
    """Which itemsets to show; by default all. Rules always come from all of them."""
    require: Setting[Words, tuple[str, ...]] = setting((), values.names)
    """An item that every itemset and rule shown must hold, on either side. Can repeat."""
    exclude: Setting[Words, tuple[str, ...]] = setting((), values.names)
    """An item to ignore, such as a bag or postage. Can repeat."""
    timezone: Setting[Zone | None, ZoneInfo] = setting(None, values.zone)
    """The time zone of days, and of times that have no offset. Files default to UTC."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._use(min_count=max(1, self.min_count))
        if 0 < self.max_length < self.min_length:
            raise UsageError(
                f"min_length {self.min_length} is above max_length {self.max_length}; "
                "raise max_length"
            )

    def _defaults(self) -> dict[str, Any]:
        return super()._defaults() | {
            "min_support": 0 if "min_count" in self.given else "0.5%",
            "min_count": 1,
            "max_length": 0,
            "max_patterns": 1_000_000,
            "timezone": "UTC",
        }

    def threshold(self, baskets: int) -> int:
        """The count that makes an itemset frequent among that many baskets.

        >>> PatternSettings(min_support=0.07).threshold(100)
        7
        """
        part, whole = self.min_support.as_integer_ratio()
        return max(self.min_count, -(-part * baskets // whole))


@dataclass(kw_only=True, eq=False)
class PatternSettings(DimensionSettings, RuleSettings, ItemsetSettings):
    """In this order, the help lists the settings of itemsets first."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.select == "findings":
            self._use(max_length=min(self.max_length or LONGEST_FINDING, LONGEST_FINDING))
            refused = [name for name in _ONLY_UNDER_ALL if getattr(self, name)]
            for name in refused + ["kind"] * (self.kind != "all"):
                raise UsageError(f"{name} needs select all; leave out select findings")

    def _defaults(self) -> dict[str, Any]:
        given = {
            name
            for name, value in self.given.items()
            if not (isinstance(value, list) and not value)
        }
        muted = values.names("mute", self.given.get("mute", ()))
        select = "all" if given & _FILTERS or any(map(names_a_rule, muted)) else "findings"
        select = values.choice("select", self.given.get("select", select), ["findings", "all"])
        defaults = super()._defaults() | UNFILTERED | {"select": select}
        if select == "findings":
            defaults |= {"min_confidence": 0, "sort_by": "value"}
            defaults |= {"max_length": 3, "max_patterns": 200_000}
        return defaults

    @cached_property
    def has_threshold(self) -> bool:
        """Whether the user gave a support or a count."""
        return bool(self.given.keys() & _THRESHOLDS)
