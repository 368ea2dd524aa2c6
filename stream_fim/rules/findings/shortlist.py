"""The patterns that are shown, or lately were, and how a slide changes which are.

::

    ordinary baskets - engine or Eclat - every pair down to 4 baskets - rungs - nominated
                                                                                   |
    all baskets ------ counters of the shortlist -------------------------------- judged

The shortlist counts its own patterns, so they stay exact in giant baskets, and between the two
bars, where the engine no longer follows them. What is shown depends on the window and on what was
shown before, and on nothing else.
"""

from collections.abc import Callable

import numpy as np

from stream_fim.baskets.catalogue import Catalogue
from stream_fim.baskets.hierarchy import allowed
from stream_fim.mining.table import ItemsetTable, set_keys, split_keys
from stream_fim.native.arrays import Flags, Floats, Ints, Ragged, grown
from stream_fim.native.jit import kernel
from stream_fim.rules.findings import bars
from stream_fim.rules.findings.counters import Counters
from stream_fim.rules.findings.evidence import Evidence
from stream_fim.rules.findings.verdicts import Chance, judge, rungs_of
from stream_fim.rules.splits import NO_RULES, NONE_LISTED, Listed, Rules
from stream_fim.settings.patterns import PatternSettings

_SPARE_ROWS = 2000


class Shortlist:
    """A product is listed as the rule from the empty itemset to it."""

    def __init__(
        self, settings: PatternSettings, catalogue: Catalogue, count: Callable[[Ragged], Ints]
    ) -> None:
        """`count` counts any itemsets in the ordinary baskets."""
        self.evidence = Evidence(catalogue)
        self.bars = bars.bars_at(settings, 0, bars.lowest_floor(settings, 0), bars.TOP_RUNG, 0)
        self.shown = NONE_LISTED
        """The same object for as long as it does not change."""
        self._settings, self._catalogue, self._count = settings, catalogue, count
        self._counted = ItemsetTable()
        self._resumed: tuple[Ragged, Ragged] | None = None
        self._fresh_rows = 0
        """The size of the table after its first update, when it held nothing stale."""
        self._clear()

    @property
    def table(self) -> ItemsetTable:
        """It holds every subset of what is listed. Now and then it is a new object."""
        return self._counters.table

    def add(self, block: int, baskets: Ragged) -> Ragged:
        """As `Evidence.add`."""
        ordinary = self.evidence.add(block, baskets)
        self._counters.count(ordinary, 1, are_ordinary=True)
        if ordinary is not baskets:
            giants = np.flatnonzero(ordinary.lengths != baskets.lengths)
            self._counters.count(baskets.take(giants), 1, are_ordinary=False)
        return ordinary

    def remove(self, block: int, ordinary: Ragged) -> None:
        """As `Evidence.remove`."""
        self._counters.count(ordinary, -1, are_ordinary=True)
        if block in self.evidence.giants:
            self._counters.count(self.evidence.giants[block], -1, are_ordinary=False)
        self.evidence.remove(block, ordinary)

    def resume(self, antecedents: Ragged, consequents: Ragged) -> None:
        """Have the next `update` take these for the patterns that were shown."""
        self._resumed = antecedents, consequents

    def skip(self, counted: ItemsetTable, floor: int) -> bool:
        """Stand in for `update`, and return True, if nothing is shown and nothing can enter."""
        self._counted, baskets = counted, self.evidence.baskets
        if self.shown.size or self._resumed:
            return False
        if self.evidence.sales.max(initial=0) >= min(floor, self._settings.threshold(baskets)):
            return False
        self.bars = bars.bars_at(self._settings, baskets, floor, bars.lowest_rung(1, 0), 0)
        self.table.counts[0] = baskets
        return True

    def update(self, counted: ItemsetTable, rows: Ints, floor: int) -> None:
        """Follow a slide. `rows` are all that reach their length's count in ordinary baskets."""
        self._counted, evidence = counted, self.evidence
        if self._fresh_rows and self.table.size > 2 * self._fresh_rows + _SPARE_ROWS:
            self.resume(*map(self.table.itemsets.take, self.shown.rules[1:]))
        if self._resumed:
            self._start_from(*self._resumed)
        chance = Chance(counted.counts, evidence.crowding, evidence.attributes)
        nominated = self._nominate(self._choose_bars(rows, floor, chance))
        self._fresh_rows = self._fresh_rows or self.table.size
        self.table.counts[0] = evidence.baskets
        if len(self._is_shown):
            chance = chance._replace(counts=self._counters.ordinary)
            listed, now = (self.table.arrays, self._rules), self._is_shown.copy()
            if judge(*listed, now, nominated, chance, self.bars, bars.most_chance()):
                self._show(now)

    def rows_of(self, itemsets: Ragged) -> Ints:
        """Rows of `table`, with exact counts."""
        return self._counters.rows_of(itemsets, self.evidence.sales, self._both_counts)

    def counts_of(self, itemsets: Ragged) -> Ints:
        """Exact counts. The table gains no rows."""
        return self._both_counts(itemsets)[0]

    def _clear(self) -> None:
        self._counters, self._rules = Counters(), NO_RULES
        self._fresh_rows, self._lineage = 0, object()
        self.table.estimate = self._estimate
        self._is_shown: Flags = np.zeros(0, np.bool_)
        self._is_listed: Flags = np.zeros(1, np.bool_)
        """By row: whether its rules are in `_rules`."""

    def _start_from(self, antecedents: Ragged, consequents: Ragged) -> None:
        self._clear()
        itemsets = antecedents.joined(consequents)
        # The settings may have changed since these were shown.
        fits = allowed(self._catalogue.dimensions.hierarchy, itemsets)
        fits &= itemsets.lengths <= self._settings.max_length
        distinct = np.unique(set_keys(itemsets), return_index=True)[1]
        self._list(itemsets.take(distinct[fits[distinct]]))
        listed = split_keys(*map(self.table.itemsets.take, self._rules[1:]))
        self._show(np.isin(listed, split_keys(antecedents, consequents)))
        self._resumed = None

    def _choose_bars(self, rows: Ints, floor: int, chance: Chance) -> Ints:
        """Returns those of the rows whose best rule reaches its rung."""
        sales, baskets = self.evidence.ordinary_sales, self.evidence.baskets
        items = int(np.count_nonzero(sales >= floor))
        lowest = bars.lowest_rung(len(rows), items)
        of_interest = lowest, min(lowest + bars.extra_rungs(items), bars.TOP_RUNG)
        rows, rungs = rungs_of(self._counted.arrays, rows, sales, chance, of_interest)
        pairs = np.bincount(rungs[rungs > 0], minlength=bars.TOP_RUNG + 1)
        rung = bars.chosen_rung(pairs, items, baskets)
        self.bars = bars.bars_at(self._settings, baskets, floor, rung, items)
        return rows[(rungs >= rung) | (rungs <= -self.bars.enter.longer_rung)]

    def _nominate(self, rows: Ints) -> Flags:
        """List those rows of the counted table, and the frequent products. Flags them here."""
        items = (self.evidence.sales >= self.bars.enter.product_count).nonzero()[0]
        products = Ragged(np.arange(len(items) + 1), items.astype(np.int32))
        keys = np.concatenate([self._counted.keys.take(rows), set_keys(products)])
        own, self._is_listed = self.table.rows_by_key(keys), grown(self._is_listed, self.table.size)
        if len(new := ((own < 0) | ~self._is_listed.take(own)).nonzero()[0]):
            longer = self._counted.itemsets.take(rows[new[new < len(rows)]])
            self._list(Ragged.concat([longer, products.take(new[new >= len(rows)] - len(rows))]))
            own = self.table.rows_by_key(keys)
        nominated = np.zeros(self.table.size, np.bool_)
        nominated[own] = True
        return nominated

    def _list(self, itemsets: Ragged) -> None:
        """Count these distinct itemsets and their subsets from now on, and judge their rules."""
        offsets, items, splits = _subsets(itemsets)
        new = self.rows_of(Ragged(offsets, items)).astype(np.int32)[splits]
        self._rules = Rules(*map(np.concatenate, zip(self._rules, new, strict=True)))
        self._is_shown = np.concatenate([self._is_shown, np.zeros(len(new[0]), np.bool_)])
        self._is_listed = grown(self._is_listed, self.table.size)
        self._is_listed[new[0]] = True

    def _show(self, flags: Flags) -> None:
        self._is_shown = flags
        self.shown = Listed(self._rules, flags, int(np.count_nonzero(flags)), self._lineage)

    def _estimate(self, *rules: Ints) -> dict[str, Floats]:
        counts = [self._counters.ordinary[rows] for rows in rules]
        return self.evidence.estimates_from(counts, self.table.itemsets, *rules[1:])

    def _both_counts(self, itemsets: Ragged) -> tuple[Ints, Ints]:
        rows = self._counted.find(itemsets)
        ordinary = self._counted.counts[rows]
        if len(unknown := np.flatnonzero((rows < 0) | (ordinary < 0))):
            ordinary[unknown] = self._count(itemsets.take(unknown))
        return ordinary + self.evidence.giant_counts(itemsets), ordinary


@kernel
def _subsets(itemsets: Ragged) -> tuple[Ints, Ints, Ints]:
    """The offsets and items of each itemset's subsets, and for each of its items three places
    among those: of the whole itemset, of the rest of it, and of that item.
    """
    subsets = cells = 0
    for row in range(len(itemsets.offsets) - 1):
        length = itemsets.offsets[row + 1] - itemsets.offsets[row]
        subsets, cells = subsets + (1 << length), cells + (length << length) // 2
    offsets, items = np.zeros(subsets + 1, np.int64), np.empty(cells, np.int32)
    splits, first, size = np.empty((3, len(itemsets.values)), np.int64), 0, 0
    for row in range(len(itemsets.offsets) - 1):
        start, length = itemsets.offsets[row], itemsets.offsets[row + 1] - itemsets.offsets[row]
        whole = (1 << length) - 1
        for chosen in range(whole + 1):
            for place in range(length):
                if chosen >> place & 1:
                    items[size], size = itemsets.values[start + place], size + 1
            offsets[first + chosen + 1] = size
        for place in range(length):
            for side, chosen in enumerate((whole, whole ^ 1 << place, 1 << place)):
                splits[side, start + place] = first + chosen
        first += whole + 1
    return offsets, items, splits
