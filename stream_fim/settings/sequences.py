"""Which sequences of purchases are wanted, and how often they are mined."""

from dataclasses import dataclass
from fractions import Fraction
from math import ceil

from stream_fim.errors import UsageError
from stream_fim.settings import values
from stream_fim.settings.base import Length, Setting, setting
from stream_fim.settings.patterns import ItemsetSettings
from stream_fim.settings.values import Span

CUSTOMER = "customer"
"""The field that says whose basket it is."""
LONGEST = 10


def _gap(name: str, value: Length) -> Span:
    """A gap that is not timed is a number of visits."""
    try:
        return values.span(name, value)
    except UsageError:
        raise UsageError(
            f"{name} must be a duration such as 2h or 14d, or a number of visits; got {value!r}"
        ) from None


@dataclass(kw_only=True, eq=False)
class SequenceSettings(ItemsetSettings):
    min_sequence_support: Setting[float | str | None, Fraction] = setting(None, values.share)
    """The share of customers that makes a sequence frequent. The default is min-support.
    Sequences are mined if emit includes sequences."""
    max_sequence_length: Setting[int, int] = setting(3, values.whole, at_least=2, at_most=LONGEST)
    """The most steps in a sequence, from 2 to 10."""
    max_gap: Setting[Length | None, Span | None] = setting(None, _gap)
    """The longest wait between two steps of a sequence: a duration such as 14d, or a number of
    the customer's visits, where 1 is the next. The default is no limit but the window."""
    min_gap: Setting[Length | None, Span | None] = setting(None, _gap)
    """The shortest such wait. The default is any later visit."""
    sequence_refresh: Setting[Length | None, Span | None] = setting(None, values.span)
    """How often sequences are mined, in the window's unit. The default is recent if that is given,
    and otherwise an eighth of the window, and at most 1d."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if "min_sequence_support" not in self.given:
            self._use(min_sequence_support=self.min_support)
        least, most = self.min_gap, self.max_gap
        if least and most and least.timed == most.timed and least.size > most.size:
            raise UsageError(f"min_gap {least} is above max_gap {most}")

    def sequence_threshold(self, customers: int) -> int:
        """The count that makes a sequence frequent among that many customers."""
        return max(self.min_count, ceil(self.min_sequence_support * customers))
