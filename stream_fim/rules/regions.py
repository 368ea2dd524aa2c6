"""Merging the rules of neighbouring cells of a two-attribute grid into general rules.

The rules ``{age range, income range} -> X`` for one X mark cells of a grid. The largest full
rectangle becomes one rule, then the largest of what is left, and so on::

    income   . . . .
             . # # .      age=[30,50), income=[30000,50000) -> television
             . # # .
               age

Bins do not overlap, so a rectangle's counts are the sums of its cells', and it passes the
thresholds since each of them does.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator

import numpy as np

from stream_fim.baskets.dimensions import Dimensions
from stream_fim.mining.table import ItemsetTable
from stream_fim.native.arrays import Ints, Ragged
from stream_fim.rules.splits import Rules

Cell = tuple[int, int]
RowsOf = Callable[[Ragged], Ints]
"""Gives itemsets rows in the table, with their exact counts."""


def merged(
    table: ItemsetTable,
    rules: Rules,
    axes: tuple[str, ...],
    dimensions: Dimensions,
    rows_of: RowsOf,
) -> Rules:
    if not all(axis in dimensions.ranges for axis in axes):
        return rules
    across, up = (
        [dimensions.span(a, n, n) for n in range(dimensions.ranges[a].size)] for a in axes
    )
    cells = [(x, y) for x in range(len(across)) for y in range(len(up))]
    cell_rows = table.find(Ragged.of([[across[x], up[y]] for x, y in cells]))
    cell_at = dict(zip(cell_rows.tolist(), cells, strict=True))
    grids: dict[int, dict[Cell, int]] = defaultdict(dict)
    for rule in np.flatnonzero(np.isin(rules.antecedents, cell_rows)).tolist():
        grids[rules.consequents[rule]][cell_at[rules.antecedents[rule]]] = rule

    kept, sides, consequents = np.ones(len(rules.itemsets), np.bool_), [], []
    for consequent, grid in grids.items():
        for xs, ys in rectangles(set(grid)):
            kept[[grid[x, y] for x in xs for y in ys]] = False
            spans = zip(axes, (xs, ys), strict=True)
            sides.append([dimensions.span(axis, bins[0], bins[-1]) for axis, bins in spans])
            consequents.append(consequent)
    if not sides:
        return rules
    antecedents, rows = Ragged.of(sides), np.array(consequents)
    general = rows_of(antecedents.joined(table.itemsets.take(rows))), rows_of(antecedents), rows
    columns = zip(rules.take(np.flatnonzero(kept)), general, strict=True)
    return Rules(*(np.concatenate(parts).astype(np.int32) for parts in columns))


def rectangles(cells: set[Cell]) -> Iterator[tuple[range, range]]:
    """Cover the cells with rectangles of two or more, taking the largest and then the lowest.

    >>> list(rectangles({(1, 1), (1, 2), (2, 1), (2, 2), (3, 2)}))
    [(range(1, 3), range(1, 3))]
    """
    while cells:
        xs, ys = max(_from_corners(cells), key=lambda sides: len(sides[0]) * len(sides[1]))
        if len(xs) * len(ys) == 1:
            return
        yield xs, ys
        cells = cells - {(x, y) for x in xs for y in ys}


def _from_corners(cells: set[Cell]) -> Iterator[tuple[range, range]]:
    """For each lower left corner and each width, the tallest full rectangle."""
    heights: dict[Cell, int] = {}
    for x, y in sorted(cells, reverse=True):
        heights[x, y] = heights.get((x, y + 1), 0) + 1
    for x, y in sorted(cells):
        end, height = x, heights[x, y]
        while (end, y) in cells:
            end, height = end + 1, min(height, heights[end, y])
            yield range(x, end), range(y, y + height)
