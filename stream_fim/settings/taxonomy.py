"""A table of products and their categories, checked."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from stream_fim.errors import UsageError
from stream_fim.settings.values import fold

MAX_LEVELS = 16


class Taxonomy:
    """A header and rows, each a product and then its categories from narrow to wide.

    A category is its level and its name, so one name can stand on two levels. A product belongs
    to the categories on its own rows and no others, also where a name has several parents.

    >>> taxonomy = Taxonomy([["product", "aisle", "floor"], ["Tea", "", "food"]])
    >>> taxonomy.above["tea"], taxonomy.level["floor:food"]
    (['floor:food'], 2)
    """

    def __init__(self, table: Iterable[Sequence[object]], case_sensitive: bool = False) -> None:
        cells = (["" if cell is None else str(cell).strip() for cell in row] for row in table)
        rows = [row for row in cells if any(row)]
        margin = min((row.index(next(filter(None, row))) for row in rows), default=0)
        self.rows = [row[margin:] for row in rows]  # A sheet can start with empty columns.
        self.levels = _levels(self.rows)
        self.above: dict[str, list[str]] = defaultdict(list)
        """From a folded product to its categories, narrowest first."""
        self.wider: dict[str, list[str]] = defaultdict(list)
        """From a category to those that it shares a row with, further right."""
        self.level: dict[str, int] = {}
        """Of each category, from 1 for the narrowest."""
        spelled: dict[tuple[int, str], str] = {}
        parents: dict[str, set[str]] = defaultdict(set)
        for row in self.rows[1:]:
            names = [fold(cell, case_sensitive) for cell in row]
            places = [place for place in range(1, len(row)) if names[place]]
            if not names[0]:
                continue
            labels = [f"{self.levels[place - 1]}:{row[place]}" for place in places]
            labels = [
                spelled.setdefault((p, names[p]), s) for p, s in zip(places, labels, strict=True)
            ]
            self.level.update(zip(labels, places, strict=True))
            _extend(self.above[names[0]], labels)
            for index, label in enumerate(labels):
                _extend(self.wider[label], labels[index + 1 :])
            # A product may be named after one of its own categories.
            chain = [names[place] for place in places]
            for child, parent in pairwise(chain if names[0] in chain else [names[0], *chain]):
                parents[child] |= {parent} - {child}
        if not self.above:
            raise UsageError("the taxonomy's first column must hold the products, but it is empty")
        try:
            TopologicalSorter(parents).prepare()
        except CycleError as error:
            cycle = " under ".join(reversed(error.args[1]))
            raise UsageError(f"the taxonomy has a cycle: {cycle}") from None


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


def _extend(known: list[str], labels: list[str]) -> None:
    known += [label for label in labels if label not in known]
