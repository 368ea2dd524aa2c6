"""Which itemsets and rules are wanted. The stream and one-shot mining share these."""

from dataclasses import dataclass
from fractions import Fraction
from math import ceil
from typing import Any, Literal
from zoneinfo import ZoneInfo

from stream_fim.errors import UsageError
from stream_fim.settings import values
from stream_fim.settings.base import Setting, Settings, Words, Zone, setting
from stream_fim.settings.dimensions import DimensionSettings
from stream_fim.settings.rules import RuleSettings


@dataclass(kw_only=True, eq=False)
class ItemsetSettings(Settings):
    min_support: Setting[float | str | None, Fraction] = setting(None, values.share)
    """The share of baskets that makes an itemset frequent, as 0.005 or 0.5%.
    The default is 0.5%, or 0 if only min-count is given."""
    min_count: Setting[int | None, int] = setting(None, values.whole)
    """The fewest baskets that make an itemset frequent. The default is 10, and in mine 1."""
    min_length: Setting[int, int] = setting(1, values.whole)
    """The fewest items in an itemset or a rule that is shown."""
    max_length: Setting[int | None, int] = setting(None, values.whole)
    """The most items in an itemset; 0 is no cap. The default is 3, and in mine 0."""
    max_patterns: Setting[int | None, int] = setting(None, values.whole, at_least=1)
    """The most itemsets, and the most rules. The default is 1,000,000,
    or 50,000 for a stream given neither min-support nor min-count."""
    kind: Literal["all", "closed", "maximal"] = "all"
    """Which itemsets to show. Rules always come from all of them."""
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
        return max(self.min_count, ceil(self.min_support * baskets))


@dataclass(kw_only=True, eq=False)
class PatternSettings(DimensionSettings, RuleSettings, ItemsetSettings):
    """In this order, the help lists the settings of itemsets first."""
