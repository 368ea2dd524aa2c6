"""The settings of `mine`."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, get_args

from stream_fim.settings import values
from stream_fim.settings.patterns import PatternSettings

Algorithm = Literal["auto", "fp-growth", "eclat", "apriori", "dic", "partition", "sampling"]


@dataclass(frozen=True, kw_only=True)
class MineSettings(PatternSettings):
    algorithm: Algorithm = "auto"
    """They all give the same result. auto is eclat, or partition past partition-size."""
    partition_size: int = 12_000_000
    """How many items, summed over baskets, to hold in memory. The rest wait in a temporary file."""

    @cached_property
    def method(self) -> str:
        chosen = values.choices("algorithm", self.algorithm, get_args(Algorithm))
        return chosen[0] if chosen else "auto"

    @cached_property
    def items_in_memory(self) -> int:
        return values.whole("partition_size", self.partition_size, 1)
