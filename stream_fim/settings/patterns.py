"""Which itemsets and rules are wanted. The stream and one-shot mining share these."""

from dataclasses import dataclass, fields
from fractions import Fraction
from functools import cached_property
from math import ceil
from typing import Literal
from zoneinfo import ZoneInfo

from stream_fim.errors import UsageError
from stream_fim.settings import values
from stream_fim.settings.dimensions import DimensionSettings
from stream_fim.settings.rules import RuleSettings, item_names


@dataclass(frozen=True, kw_only=True)
class ItemsetSettings:
    min_support: float | str | None = None
    """The share of baskets that makes an itemset frequent, as 0.005 or 0.5%.
    The default is 0.5%, or 0 if only min-count is given."""
    min_count: int | None = None
    """The fewest baskets that make an itemset frequent. The default is 10, and in mine 1."""
    min_length: int = 1
    """The fewest items in an itemset or a rule that is shown."""
    max_length: int | None = None
    """The most items in an itemset; 0 is no cap. The default is 3, and in mine 0."""
    max_patterns: int | None = None
    """The budget for itemsets, and for rules. The default is 1,000,000,
    or 50,000 for a stream given neither min-support nor min-count."""
    kind: Literal["all", "closed", "maximal"] = "all"
    """Which itemsets to show. Rules always come from all of them."""
    require: tuple[str, ...] = ()
    """An item that every itemset and rule shown must hold, on either side. Can repeat."""
    exclude: tuple[str, ...] = ()
    """An item to ignore, such as a bag or postage. Can repeat."""
    timezone: str | None = None
    """Places times that have no offset, and the edges of days. Files default to UTC."""

    def __post_init__(self) -> None:
        """None is the default. A bad value is refused now, not at the first slide."""
        for field in fields(self):
            value, default = getattr(self, field.name), field.default
            if value is None and default is not None:
                object.__setattr__(self, field.name, default)
            elif isinstance(default, bool) and value not in (True, False):
                raise UsageError(f"{field.name} must be True or False; got {value!r}")
        for owner in type(self).__mro__:
            for name, member in vars(owner).items():
                if isinstance(member, cached_property):
                    getattr(self, name)
        if 0 < self.length_cap < self.least_length:
            raise UsageError(
                f"min_length {self.least_length} is above max_length {self.length_cap}; "
                "raise max_length"
            )

    def default(self, name: str) -> int:
        """The default of a setting for which the stream and one-shot mining differ."""
        return {"min_count": 1, "max_length": 0, "max_patterns": 1_000_000}[name]

    def _whole(self, name: str, at_least: int) -> int:
        value = getattr(self, name)
        return self.default(name) if value is None else values.whole(name, value, at_least)

    @cached_property
    def support(self) -> Fraction:
        if self.min_support is None:
            return Fraction(5, 1000) if self.min_count is None else Fraction(0)
        return values.exact("min_support", self.min_support, at_most=1)

    @cached_property
    def count_floor(self) -> int:
        return max(1, self._whole("min_count", 0))

    @cached_property
    def view(self) -> str:
        chosen = values.choices("kind", self.kind, ["all", "closed", "maximal"])
        if len(chosen) != 1:
            raise UsageError(f"kind takes one of all, closed, maximal; got {self.kind!r}")
        return chosen[0]

    @cached_property
    def least_length(self) -> int:
        return values.whole("min_length", self.min_length, 0)

    @cached_property
    def length_cap(self) -> int:
        """0 is no cap."""
        return self._whole("max_length", 0)

    @cached_property
    def budget(self) -> int:
        return self._whole("max_patterns", 1)

    @cached_property
    def excluded(self) -> tuple[str, ...]:
        return item_names(self.exclude)

    @cached_property
    def zone(self) -> ZoneInfo:
        return values.zone(self.timezone or "UTC")

    def threshold(self, baskets: int) -> int:
        """The count that makes an itemset frequent among that many baskets.

        >>> PatternSettings(min_support=0.07).threshold(100)
        7
        """
        return max(self.count_floor, ceil(self.support * baskets))


@dataclass(frozen=True, kw_only=True)
class PatternSettings(DimensionSettings, RuleSettings, ItemsetSettings):
    """In this order, the help lists the settings of itemsets first."""
