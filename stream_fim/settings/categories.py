"""Products and the categories above them, from a product table or a taxonomy."""

from array import array
from collections import defaultdict
from collections.abc import Sequence

from stream_fim.settings.values import fold

MAX_LEVELS = 16
Labels = tuple[str, ...]
"""Categories from narrow to wide, each written ``level:name``."""


class Categories:
    """A category is its level and its name, so one name can stand on two levels, in either order.

    A product belongs to the categories on its own rows and no others, also where a name has
    several parents. `paths` has the names on each product's row, one for each level.

    >>> categories = Categories(["aisle", "floor"], ["tea"], [("", "food")])
    >>> categories.above["tea"], categories.level["floor:food"]
    (('floor:food',), 2)
    """

    def __init__(
        self,
        levels: list[str],
        products: Sequence[str],
        paths: Sequence[tuple[str, ...]],
        case_sensitive: bool = False,
    ) -> None:
        self.levels = levels
        self.wider: dict[str, dict[str, None]] = defaultdict(dict)
        """From a category to those that it shares a row with, further right, in order."""
        self.level: dict[str, int] = {}
        """Of each category, from 1 for the narrowest."""
        self.spelled: dict[str, str] = {}
        """From a folded label to the label."""
        # A large table has few different paths, and its products share their labels.
        labels = {path: self._enter(path, case_sensitive) for path in dict.fromkeys(paths)}
        self.above: dict[str, Labels] = dict(
            zip(products, map(labels.__getitem__, paths), strict=True)
        )
        """From a folded product to its categories, narrowest first."""
        if len(self.above) < len(products):
            joined: dict[str, dict[str, None]] = defaultdict(dict)
            for product, path in zip(products, paths, strict=True):
                joined[product].update(dict.fromkeys(labels[path]))
            self.above = {product: tuple(own) for product, own in joined.items()}
        self.most_above = max(map(len, self.above.values()), default=0)
        """The most categories that any product has."""
        self.labels = list(self.level)
        self.codes = codes = {label: code for code, label in enumerate(self.labels)}
        pairs = [codes[a] << 32 | codes[b] for a, wider in self.wider.items() for b in wider]
        self.nested = array("q", sorted(pairs))
        """Ascending: each category's code, in the upper half, beside that of each wider one."""

    def name(self, label: str) -> str:
        """A category's name without its level."""
        return label[len(self.levels[self.level[label] - 1]) + 1 :]

    def _enter(self, path: tuple[str, ...], case_sensitive: bool) -> Labels:
        labels = []
        for level, name in enumerate(path, start=1):
            if name:
                label = f"{self.levels[level - 1]}:{name}"
                labels.append(self.spelled.setdefault(fold(label, case_sensitive), label))
                self.level[labels[-1]] = level
        for place, label in enumerate(labels, start=1):
            self.wider[label].update(dict.fromkeys(labels[place:]))
        return tuple(labels)
