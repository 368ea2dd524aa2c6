"""A table of products and their categories, checked."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence

from stream_fim.errors import UsageError
from stream_fim.settings.values import fold

MAX_LEVELS = 16


class Taxonomy:
    """A header and rows, each a product and then its categories from narrow to wide.

    A category is its level and its name, so one name can stand on two levels, in either order. A
    product belongs to the categories on its own rows and no others, also where a name has several
    parents.

    >>> taxonomy = Taxonomy([["product", "aisle", "floor"], ["Tea", "", "food"]])
    >>> taxonomy.above["tea"], taxonomy.level["floor:food"]
    (('floor:food',), 2)
    """

    def __init__(self, table: Iterable[Sequence[object]], case_sensitive: bool = False) -> None:
        cells = (["" if cell is None else str(cell).strip() for cell in row] for row in table)
        rows = [row for row in cells if any(row)]
        margin = min((row.index(next(filter(None, row))) for row in rows), default=0)
        self.rows = [row[margin:] for row in rows]  # A sheet can start with empty columns.
        self.levels = _levels(self.rows)
        self.above: dict[str, tuple[str, ...]] = {}
        """From a folded product to its categories, narrowest first."""
        self.wider: dict[str, dict[str, None]] = defaultdict(dict)
        """From a category to those that it shares a row with, further right, in order."""
        self.level: dict[str, int] = {}
        """Of each category, from 1 for the narrowest."""
        spelled: dict[tuple[int, str], str] = {}
        for product, *names in self.rows[1:]:
            if not product:
                continue
            labels = []
            for level, name in enumerate(names, start=1):
                if name:
                    label = f"{self.levels[level - 1]}:{name}"
                    labels.append(spelled.setdefault((level, fold(name, case_sensitive)), label))
                    self.level[labels[-1]] = level
            key = fold(product, case_sensitive)
            self.above[key] = tuple(dict.fromkeys([*self.above.get(key, ()), *labels]))
            for place, label in enumerate(labels, start=1):
                self.wider[label].update(dict.fromkeys(labels[place:]))
        if not self.above:
            raise UsageError("the taxonomy's first column must hold the products, but it is empty")
        self.most_above = max(map(len, self.above.values()))
        """The most categories that any product has."""
        self.codes = codes = {label: code for code, label in enumerate(self.level)}
        pairs = [codes[a] << 32 | codes[b] for a, wider in self.wider.items() for b in wider]
        self.nested = array("q", sorted(pairs))
        """Ascending: each category's code, in the upper half, beside that of each wider one."""


def _levels(rows: list[list[str]]) -> list[str]:
    width = max((place + 1 for row in rows for place, cell in enumerate(row) if cell), default=0)
    if len(rows) < 2 or not 2 <= width <= MAX_LEVELS + 1:
        raise UsageError(
            "a taxonomy has a header, and then a row for each product: "
            f"the product, and from 1 to {MAX_LEVELS} categories, from narrow to wide"
        )
    levels = rows[0][1:width]
    if len({fold(level) for level in levels} - {""}) < width - 1:
        raise UsageError(f"each column of the taxonomy needs a name of its own; got {rows[0]}")
    if any(
        cell and row[place : place + 1] == [cell]
        for row in rows[1:]
        for place, cell in enumerate(rows[0])
    ):
        if rows[0] not in rows[1:]:
            raise UsageError(f"the taxonomy needs a header that names its levels; got {rows[0]}")
        rows[1:] = [row for row in rows[1:] if row != rows[0]]
    return levels
