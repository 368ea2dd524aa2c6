"""Changes that can be planted in the simulated feed."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from math import inf

import numpy as np

from stream_fim.native.arrays import Flags

Shelves = dict[str, Flags]
"""For each product, which of one hour's baskets hold it."""


@dataclass(frozen=True, kw_only=True)
class Change(ABC):
    """Days count from the start of the feed, and take effect on the hour."""

    item: str
    day: float
    days: float = inf
    every: float = inf
    """It comes back after this many days."""
    stores: tuple[str, ...] | None = None
    """None is all of them."""

    def is_on(self, day: float) -> bool:
        return day >= self.day and (day - self.day) % self.every < self.days

    @abstractmethod
    def apply(self, shelves: Shelves, reached: Flags, random: np.random.Generator) -> None:
        """Alter the baskets that it has `reached`."""


@dataclass(frozen=True, kw_only=True)
class Promotion(Change):
    """`item` sells as much as ever, but some of it now goes to those who buy `partner`."""

    partner: str
    uptake: float = 0.4

    def apply(self, shelves: Shelves, reached: Flags, random: np.random.Generator) -> None:
        item, partner = shelves[self.item], shelves[self.partner]
        givers = np.flatnonzero(reached & item & ~partner)
        takers = np.flatnonzero(reached & partner & ~item)
        moved = min(random.binomial(len(givers), self.uptake), len(takers))
        item[random.choice(givers, moved, replace=False)] = False
        item[random.choice(takers, moved, replace=False)] = True

    def __str__(self) -> str:
        return f"{self.item} is promoted with {self.partner}"


@dataclass(frozen=True, kw_only=True)
class StockOut(Change):
    def apply(self, shelves: Shelves, reached: Flags, random: np.random.Generator) -> None:
        shelves[self.item] &= ~reached

    def __str__(self) -> str:
        return f"the shelves run out of {self.item}"


@dataclass(frozen=True, kw_only=True)
class Launch(Change):
    """A new product, taken by a share of those who buy `partner`."""

    partner: str
    uptake: float = 0.4

    def apply(self, shelves: Shelves, reached: Flags, random: np.random.Generator) -> None:
        taken = reached & shelves[self.partner] & (random.random(len(reached)) < self.uptake)
        shelves[self.item] = shelves.get(self.item, False) | taken

    def __str__(self) -> str:
        return f"{self.item} goes on sale"


def story(day: float) -> tuple[Change, ...]:
    """A promotion from `day`, then a stock-out and a new product. The first two recur."""
    return (
        Promotion(item="Double cream", partner="Strawberries", day=day, days=4, every=21),
        StockOut(item="Avocados", day=day + 1.5, days=2, every=21),
        Launch(item="Cinnamon bun", partner="Coffee to go", day=day + 3, uptake=0.6),
    )
