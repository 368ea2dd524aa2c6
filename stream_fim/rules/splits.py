"""Finding the rules among a table's itemsets, without searching again on every slide.

A split of an itemset into two sides is three rows of the table, which are looked up once and
kept. A longer consequent can only lower the confidence, so a split is extended the first time
that it is confident, and never before::

    {a b c}   bc -> a    ac -> b    ab -> c       made when {a b c} is first frequent
              c -> ab                             made when bc -> a is first confident
              b -> ac
"""

from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from stream_fim.errors import UsageError
from stream_fim.mining.table import ItemsetTable, TableArrays, lowest_fitting
from stream_fim.native.arrays import Flags, Ints, Records, grown
from stream_fim.native.hashing import place_of, scrambled
from stream_fim.native.intrinsics import product_at_least
from stream_fim.native.jit import signed, step
from stream_fim.rules.measures import Counts

MAX_SPLITS = 100_000_000
_SPARE_SPLITS = 4096
_LONGEST = 64  # No itemset with all its subsets in a table is that long.
_SPLIT = np.dtype(
    [(name, np.int32) for name in ("itemset", "antecedent", "consequent", "next_item")], align=True
)
_EXTENDED = -1
ITEMSET, ANTECEDENT, CONSEQUENT = 1, 2, 4
"""The parts that a row may play in a rule, as bits."""
UNCONSTRAINED = np.zeros(0, np.uint8)


class Rules(NamedTuple):
    """Rows of an `ItemsetTable`."""

    itemsets: Ints
    antecedents: Ints
    consequents: Ints

    @property
    def negated(self) -> bool:
        return False

    def counts(self, table: ItemsetTable) -> Counts:
        itemsets, antecedents, consequents = (table.counts.take(rows) for rows in self)
        return Counts(itemsets, antecedents, consequents, table.baskets)

    def take(self, rows: Any) -> "Rules":
        return Rules(self.itemsets[rows], self.antecedents[rows], self.consequents[rows])


NO_RULES = Rules(*np.zeros((3, 0), np.int32))


class _Thresholds(NamedTuple):
    floor: int
    confidence: tuple[int, int]
    lift: tuple[int, int]
    max_length: int
    max_consequent: int
    roles: Ints


class RuleFinder:
    """
    >>> from stream_fim.native.arrays import Ragged
    >>> table = ItemsetTable.of(Ragged.of([[1], [2], [1, 2]]), np.array([5, 4, 4]), baskets=6)
    >>> _, rules = RuleFinder(Fraction(9, 10), Fraction(0)).find(table, threshold=1, limit=10)
    >>> rules.antecedents.tolist(), rules.consequents.tolist()
    ([2], [1])
    """

    def __init__(
        self,
        min_confidence: Fraction,
        min_lift: Fraction,
        max_length: int = 0,
        max_consequent: int = 0,
    ) -> None:
        self._ratios = as_integers(min_confidence), as_integers(min_lift)
        self._caps = (
            min(max_length or _LONGEST, _LONGEST),
            min(max_consequent or _LONGEST, _LONGEST),
        )
        self._table: ItemsetTable | None = None
        self._splits: Records = np.zeros(0, _SPLIT)
        self._opened: Flags = np.zeros(0, np.bool_)
        self._size = 0

    def find(
        self, table: ItemsetTable, threshold: int, limit: int, roles: Ints = UNCONSTRAINED
    ) -> tuple[int, Rules]:
        """The lowest threshold, from this one up, with at most `limit` rules, and those rules.

        The table must be complete at `threshold`. An oversized result is never listed.
        `roles` says, by row, which parts of a rule it may be.
        """
        if table is not self._table:
            self._table, self._size, self._opened = table, 0, np.zeros(0, np.bool_)
        self._opened = grown(self._opened, table.size)
        arrays, sieved = table.arrays, np.empty(_SPARE_SPLITS, np.uint32)
        while True:
            found = np.empty((3, min(len(self._splits), 2 * limit + _SPARE_SPLITS)), np.int32)
            thresholds = _Thresholds(threshold, *self._ratios, *self._caps, roles)
            self._size, count, finished = _scan(
                arrays, thresholds, self._opened, self._splits, self._size, found, sieved
            )
            rules = Rules(*found[:, :count])
            if count > limit:
                counts = table.counts[rules.itemsets]
                threshold = lowest_fitting(counts, threshold, limit)
                rules = rules.take(counts >= threshold)
            if finished:
                return threshold, rules
            if count < 2 * limit + _SPARE_SPLITS:
                self._make_room(table, threshold)

    def _make_room(self, table: ItemsetTable, threshold: int) -> None:
        """Drop the splits of the itemsets that are no longer frequent, and then grow."""
        self._opened[: table.size] &= table.counts >= threshold
        used = self._splits[: self._size]
        kept = used[self._opened[used["itemset"]]]
        if len(kept) > MAX_SPLITS:
            raise UsageError(
                f"over {MAX_SPLITS:,} rules would have to be tested against min_lift; "
                "raise min_confidence or min_support, or set max_length"
            )
        spare = min(_SPARE_SPLITS, 2 * len(self._splits) + _LONGEST)  # A small scope stays small.
        self._splits, self._size = grown(kept, 2 * len(kept) + spare), len(kept)


def as_integers(ratio: Fraction) -> tuple[int, int]:
    """A numerator and denominator of 63 bits each. No decimal of up to 17 digits is changed."""
    ratio = min(ratio, Fraction(2**32))
    return ratio.limit_denominator(2**62 // (int(ratio) + 1)).as_integer_ratio()


@step
def _extend(table: TableArrays, split: Any, splits: Records, size: int) -> int:
    """Append the splits that move one more item, from `next_item` on, into the consequent."""
    start, stop = table.itemsets.offsets[split[0]], table.itemsets.offsets[split[0] + 1]
    itemset, antecedent, consequent, next_item = split
    for place in range(start + next_item, stop):
        moved = scrambled(table.itemsets.values[place])
        left, right = table.keys[antecedent] - moved, table.keys[consequent] + moved
        if left != 0:
            new = splits[size]
            new.itemset, new.next_item = itemset, place - start + 1
            new.antecedent = table.rows[place_of(table.rows, left)].value
            new.consequent = table.rows[place_of(table.rows, right)].value
            size += 1
    return size


@step
def _passes(a: Any, b: Any, ratio: tuple[int, int]) -> bool:
    return product_at_least(a, ratio[1], b, ratio[0])


@step
def _allowed(roles: Ints, split: Any) -> bool:
    return bool(
        roles[split.itemset] & ITEMSET
        and roles[split.antecedent] & ANTECEDENT
        and roles[split.consequent] & CONSEQUENT
    )


@step
def _lifted(counts: Ints, split: Any, lift: tuple[int, int]) -> bool:
    if lift[0] == 0:
        return True
    expected = signed(counts[split.antecedent]) * counts[split.consequent]
    return _passes(signed(counts[split.itemset]) * counts[0], expected, lift)


@step
def _sieve(
    counts: Ints, splits: Records, floor: int, confidence: tuple[int, int], kept: Ints
) -> int:
    """List the places of the splits that are frequent and confident. Returns their number."""
    size = np.uint64(0)
    for place in range(len(splits)):
        both = signed(counts[np.uint32(splits[place].itemset)])
        left = signed(counts[np.uint32(splits[place].antecedent)])
        kept[size] = place
        size += np.uint64((both >= floor) & _passes(both, left, confidence))
    return signed(size)


@step
def _scan(
    table: TableArrays,
    thresholds: _Thresholds,
    opened: Flags,
    splits: Records,
    size: int,
    found: Ints,
    sieved: Ints,
) -> tuple[int, int, bool]:
    """Split the newly frequent itemsets, and list in `found` the splits that are rules.

    Returns the numbers of splits and of rules, and False if either array filled up first.
    """
    counts, offsets = table.counts, table.itemsets.offsets
    floor, confidence, lift, _, _, roles = thresholds
    full = len(splits) - _LONGEST
    count: Any = 0
    scanned = 0
    for row in range(1, len(counts) + 1):
        last = row == len(counts)
        if not last and (opened[np.uint64(row)] | (counts[np.uint64(row)] < floor)):
            continue
        if size > full:
            return size, count, False
        wanted = not last and offsets[row + 1] - offsets[row] <= thresholds.max_length
        if wanted and (len(roles) == 0 or roles[row] & ITEMSET):
            size, opened[row] = _extend(table, (row, row, 0, 0), splits, size), True
        while scanned < size:
            stop = min(size, scanned + len(sieved))
            for place in sieved[: _sieve(counts, splits[scanned:stop], floor, confidence, sieved)]:
                split = splits[scanned + place]
                if (count == found.shape[1]) | (size > full):
                    return size, count, False
                if split.next_item != _EXTENDED:
                    sides = (split.itemset, split.antecedent, split.consequent, split.next_item)
                    if offsets[sides[2] + 1] - offsets[sides[2]] < thresholds.max_consequent:
                        size = _extend(table, sides, splits, size)
                    split.next_item = _EXTENDED
                if (len(roles) == 0 or _allowed(roles, split)) and _lifted(counts, split, lift):
                    found[0, count], found[1, count] = split.itemset, split.antecedent
                    found[2, count] = split.consequent
                    count += 1
            scanned = stop
    return size, count, True
