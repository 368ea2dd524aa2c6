"""What an alert is about, by name, since item numbers are given out again."""

from typing import NamedTuple

from stream_fim.events.types import Items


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
    def counted(self) -> tuple[Items, Items, Items, Items]:
        """The itemsets whose counts make one of its periods."""
        return (self.items, (), (), ()) if self.is_product else (self.items, *self, ())


def splits(items: Items) -> list[Pattern]:
    """Each item against the others, without mirror images.

    >>> [split.consequent for split in splits(("jam", "oil", "tea"))], len(splits(("jam", "tea")))
    ([('jam',), ('oil',), ('tea',)], 1)
    """
    if len(items) <= 2:
        return [Pattern(items[:1], items[1:])]
    return [Pattern(tuple(other for other in items if other != item), (item,)) for item in items]
