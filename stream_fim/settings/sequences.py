"""Which sequences of purchases are wanted, and how often they are mined."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from math import ceil

from stream_fim.errors import UsageError
from stream_fim.settings import values
from stream_fim.settings.patterns import ItemsetSettings
from stream_fim.settings.values import Span

CUSTOMER = "customer"
"""The field that says whose basket it is."""
LONGEST = 10


@dataclass(frozen=True, kw_only=True)
class SequenceSettings(ItemsetSettings):
    min_sequence_support: float | str | None = None
    """The share of customers that makes a sequence frequent. The default is min-support.
    Sequences are mined if emit includes sequences."""
    max_sequence_length: int = 3
    """The most steps in a sequence, from 2 to 10."""
    max_gap: int | str | None = None
    """The longest wait between two steps of a sequence: a duration such as 14d, or a number of
    the customer's visits, where 1 is the next. The default is no limit but the window."""
    min_gap: int | str | None = None
    """The shortest such wait. The default is any later visit."""
    sequence_refresh: int | str | None = None
    """How often sequences are mined, in the window's unit. The default is the same as recent."""

    @cached_property
    def customer_share(self) -> Fraction:
        given = self.min_sequence_support
        return (
            self.support
            if given is None
            else values.exact("min_sequence_support", given, at_most=1)
        )

    @cached_property
    def most_steps(self) -> int:
        steps = values.whole("max_sequence_length", self.max_sequence_length, 2)
        if steps > LONGEST:
            raise UsageError(f"max_sequence_length must be from 2 to {LONGEST}; got {steps}")
        return steps

    @cached_property
    def gaps(self) -> tuple[Span | None, Span | None]:
        """The shortest and the longest. One that is not timed is a number of visits."""
        least, most = _gap("min_gap", self.min_gap), _gap("max_gap", self.max_gap)
        if least and most and least.timed == most.timed and least.size > most.size:
            raise UsageError(f"min_gap {least} is above max_gap {most}")
        return least, most

    def sequence_threshold(self, customers: int) -> int:
        """The count that makes a sequence frequent among that many customers."""
        return max(self.count_floor, ceil(self.customer_share * customers))


def _gap(name: str, value: int | str | None) -> Span | None:
    try:
        return None if value is None else values.span(name, value)
    except UsageError:
        raise UsageError(
            f"{name} must be a duration such as 2h or 14d, or a number of visits; got {value!r}"
        ) from None
