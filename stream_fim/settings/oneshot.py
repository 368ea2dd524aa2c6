"""The settings of `mine`."""

from dataclasses import dataclass
from typing import Literal, Self

from stream_fim.settings import values
from stream_fim.settings.base import Setting, setting
from stream_fim.settings.patterns import PatternSettings

AlgorithmName = Literal["auto", "fp-growth", "eclat", "apriori", "dic", "partition", "sampling"]


@dataclass(kw_only=True, eq=False)
class MineSettings(PatternSettings):
    algorithm: AlgorithmName = "auto"
    """They all give the same result. auto is eclat, or partition past partition-size."""
    partition_size: Setting[int, int] = setting(12_000_000, values.whole, at_least=1)
    """How many items, summed over baskets, to hold in memory. The rest wait in a temporary file."""

    def showing_all(self) -> Self:
        """These settings under `select=all`, which has other defaults."""
        return self if self.select == "all" else self.replace(select="all")
