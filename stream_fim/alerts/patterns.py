"""What an alert is about, by name, since item numbers are given out again."""

from typing import NamedTuple

from stream_fim.alerts.evidence import p_value
from stream_fim.events.types import Items
from stream_fim.native.arrays import Flags, Ints

Counted = tuple[Items, Items, Items, Items]
"""The itemsets whose counts make a pattern's period."""


class Pattern(NamedTuple):
    """The lift between two sides or, with no consequent, the sales of one product."""

    antecedent: Items
    consequent: Items = ()

    @property
    def items(self) -> Items:
        return self.antecedent + self.consequent

    @property
    def is_product(self) -> bool:
        return not self.consequent

    @property
    def counted(self) -> Counted:
        left, right = self
        return (left + right, left, right, ()) if right else (left, (), (), ())

    def counted_with(self, more: Items) -> Counted:
        """For its part in the baskets that hold those other items."""
        both, left, right, _ = self.counted
        return both + more, left + more, right + more, more


class Shift(NamedTuple):
    pattern: Pattern
    series: Ints
    pool: Flags
    """The blocks that show what is normal for it."""
    moved: Items
    """The side whose sales changed most, if that is not the two sides together."""
    score: float
    dispersion: float
    share: float
    """Its part of the error rate."""

    @property
    def sign(self) -> int:
        return 1 if self.score > 0 else -1

    @property
    def p_value(self) -> float:
        return p_value(self.score)


def splits(items: Items) -> list[Pattern]:
    """Each item against the others, without mirror images.

    >>> [split.consequent for split in splits(("jam", "oil", "tea"))], len(splits(("jam", "tea")))
    ([('jam',), ('oil',), ('tea',)], 1)
    """
    if len(items) <= 2:
        return [Pattern(items[:1], items[1:])]
    return [Pattern(tuple(other for other in items if other != item), (item,)) for item in items]
