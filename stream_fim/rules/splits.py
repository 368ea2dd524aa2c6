"""Finding the rules among a table's itemsets, without searching again on every slide.

A split of an itemset into two sides is three rows of the table, which are looked up once and
kept. A longer consequent can only lower the confidence, so a split is extended the first time
that it is confident, and never before::

    {a b c}   bc -> a    ac -> b    ab -> c       made when {a b c} is first frequent
              c -> ab                             made when bc -> a is first confident
              b -> ac
"""

from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from stream_fim.errors import UsageError
from stream_fim.mining.table import ItemsetTable, TableArrays, lowest_fitting
from stream_fim.native.arrays import Flags, Ints, grown
from stream_fim.native.hashing import place_of, scrambled
from stream_fim.native.intrinsics import product_at_least
from stream_fim.native.jit import signed, step
from stream_fim.rules.measures import Counts

MAX_SPLITS = 100_000_000
_SPARE_SPLITS = 4096
_LONGEST = 64  # No itemset with all its subsets in a table is that long.
_CHUNK = 256
_FEWEST_ROWS = 4  # The empty itemset, two items and their pair.
_ITEMSET, _ANTECEDENT, _CONSEQUENT, _NEXT_ITEM = range(4)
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


class Listed:
    """Rules, as flags on a list of candidates, which spares copying them out on every slide.

    Of two lists with one `lineage`, the later begins with the earlier one's candidates.
    """

    def __init__(self, candidates: Rules, flags: Flags, size: int, lineage: object) -> None:
        self.candidates, self.flags, self.size, self.lineage = candidates, flags, size, lineage

    @classmethod
    def of(cls, rules: Rules) -> "Listed":
        rules = Rules(*(np.ascontiguousarray(rows, np.int32) for rows in rules))
        return cls(rules, np.ones(len(rules.itemsets), np.bool_), len(rules.itemsets), object())

    @cached_property
    def rules(self) -> Rules:
        is_all = self.size == len(self.flags)
        return self.candidates if is_all else self.candidates.take(self.flags.nonzero()[0])


NONE_LISTED = Listed.of(NO_RULES)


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
    >>> _, found = RuleFinder(Fraction(9, 10), Fraction(0)).find(table, threshold=1, limit=10)
    >>> found.rules.antecedents.tolist(), found.rules.consequents.tolist()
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
        self._opened: Flags = np.zeros(0, np.bool_)
        self._splits: Ints = np.zeros((4, 0), np.int32)
        """A column for each split."""
        self._size, self._lineage = 0, object()

    def find(
        self,
        table: ItemsetTable,
        threshold: int,
        limit: int,
        roles: Ints = UNCONSTRAINED,
        gives_up: bool = False,
    ) -> tuple[int, Listed]:
        """The lowest threshold, from this one up, with at most `limit` rules, and those rules.

        The table must be complete at `threshold`. An oversized result is never listed.
        `roles` says, by row, which parts of a rule it may be. With `gives_up`, too many rules give
        only some higher threshold and no rules, but sooner.
        """
        if table.size < _FEWEST_ROWS:
            return threshold, NONE_LISTED
        if table is not self._table:
            self._table, self._opened = table, np.zeros(0, np.bool_)
            self._splits, self._size, self._lineage = np.empty_like(self._splits), 0, object()
        self._opened = grown(self._opened, table.size)
        most = limit if gives_up else 2 * limit + _SPARE_SPLITS
        while True:
            splits, flags = self._splits, np.empty(self._splits.shape[1], np.bool_)
            thresholds = _Thresholds(threshold, *self._ratios, *self._caps, roles)
            self._size, end, count, finished = _scan(
                table.arrays, thresholds, self._opened, splits, self._size, flags, most
            )
            candidates = Rules(splits[0, :end], splits[1, :end], splits[2, :end])
            flags, is_full = flags[:end], count <= most
            if count > limit and gives_up:
                return threshold + 1, NONE_LISTED
            if count > limit:
                counts = table.counts.take(candidates.itemsets)
                threshold = lowest_fitting(counts[flags], threshold, limit)
                flags &= counts >= threshold
                count = int(np.count_nonzero(flags))
            if finished:
                return threshold, Listed(candidates, flags, count, self._lineage)
            if is_full:
                self._make_room(table, threshold)

    def _make_room(self, table: ItemsetTable, threshold: int) -> None:
        """Grow. If half the splits are of itemsets that are no longer frequent, drop those."""
        used, is_frequent = self._splits[:, : self._size], table.counts >= threshold
        is_live = is_frequent.take(used[_ITEMSET])
        if (live := np.count_nonzero(is_live)) > MAX_SPLITS:
            raise UsageError(
                f"over {MAX_SPLITS:,} rules would have to be tested against min_lift; "
                "raise min_confidence or min_support, or set max_length"
            )
        if 2 * live < self._size:
            self._opened[: table.size] &= is_frequent
            used, self._size, self._lineage = used[:, is_live], int(live), object()
        spare = min(_SPARE_SPLITS, 2 * self._size + 2 * _LONGEST)  # A small scope stays small.
        self._splits = np.empty((4, 2 * self._size + spare), np.int32)
        self._splits[:, : self._size] = used


def as_integers(ratio: Fraction) -> tuple[int, int]:
    """A numerator and denominator of 63 bits each. No decimal of up to 17 digits is changed."""
    ratio = min(ratio, Fraction(2**32))
    return ratio.limit_denominator(2**62 // (int(ratio) + 1)).as_integer_ratio()


@step
def _extend(table: TableArrays, split: Any, splits: Ints, size: int) -> int:
    """Append the splits that move one more item, from `next_item` on, into the consequent."""
    itemset, antecedent, consequent, next_item = split
    start, stop = table.itemsets.offsets[itemset], table.itemsets.offsets[itemset + 1]
    for place in range(start + next_item, stop):
        moved = scrambled(table.itemsets.values[place])
        left, right = table.keys[antecedent] - moved, table.keys[consequent] + moved
        if left != 0:
            splits[_ITEMSET, size], splits[_NEXT_ITEM, size] = itemset, place - start + 1
            splits[_ANTECEDENT, size] = table.rows[place_of(table.rows, left)].value
            splits[_CONSEQUENT, size] = table.rows[place_of(table.rows, right)].value
            size += 1
    return size


@step
def _passes(a: Any, b: Any, ratio: tuple[int, int]) -> bool:
    return product_at_least(a, ratio[1], b, ratio[0])


@step
def _flag_confident(
    counts: Ints, splits: Ints, start: int, stop: int, thresholds: _Thresholds, flags: Flags
) -> int:
    """Flag the splits that are frequent and confident. Returns how many are yet to be extended."""
    itemsets, antecedents, next_items = splits[_ITEMSET], splits[_ANTECEDENT], splits[_NEXT_ITEM]
    floor, confidence, new = thresholds.floor, thresholds.confidence, 0
    for place in range(np.uint64(start), np.uint64(stop)):
        both = signed(counts[np.uint32(itemsets[place])])
        left = signed(counts[np.uint32(antecedents[place])])
        flags[place] = (both >= floor) & _passes(both, left, confidence)
    for place in range(np.uint64(start), np.uint64(stop)):
        new += flags[place] & (next_items[place] != _EXTENDED)
    return new


@step
def _open_confident(
    table: TableArrays, thresholds: _Thresholds, splits: Ints, place: int, size: int
) -> int:
    offsets, right = table.itemsets.offsets, signed(splits[_CONSEQUENT, place])
    if offsets[right + 1] - offsets[right] < thresholds.max_consequent:
        both, left = signed(splits[_ITEMSET, place]), signed(splits[_ANTECEDENT, place])
        size = _extend(table, (both, left, right, signed(splits[_NEXT_ITEM, place])), splits, size)
    splits[_NEXT_ITEM, place] = _EXTENDED
    return size


@step
def _count_rules(
    counts: Ints, splits: Ints, start: int, stop: int, thresholds: _Thresholds, flags: Flags
) -> int:
    """Of the flagged splits, keep and count those that meet the lift and the constraints."""
    roles, lift, count = thresholds.roles, thresholds.lift, 0
    for place in range(start, stop if len(roles) or lift[0] else start):
        both, left, right = splits[0, place], splits[1, place], splits[2, place]
        if flags[place] and len(roles):
            plays = roles[both] & ITEMSET | roles[left] & ANTECEDENT | roles[right] & CONSEQUENT
            flags[place] = plays == ITEMSET | ANTECEDENT | CONSEQUENT
        if flags[place]:
            expected = signed(counts[left]) * counts[right]
            flags[place] = _passes(signed(counts[both]) * counts[0], expected, lift)
    for place in range(np.uint64(start), np.uint64(stop)):
        count += flags[place]
    return count


@step
def _scan(
    table: TableArrays,
    thresholds: _Thresholds,
    opened: Flags,
    splits: Ints,
    size: int,
    flags: Flags,
    most: int,
) -> tuple[int, int, int, bool]:
    """Split the newly frequent itemsets, and flag the splits that are rules.

    Returns the numbers of splits, of those that were scanned and of rules, and whether it
    finished. It stops when the array is full, or there are more than `most` rules.
    """
    counts, offsets, roles = table.counts, table.itemsets.offsets, thresholds.roles
    full, scanned, count = len(flags) - _LONGEST, signed(0), signed(0)
    for row in range(1, len(counts) + 1):
        last = row == len(counts)
        if not last and (opened[np.uint64(row)] | (counts[np.uint64(row)] < thresholds.floor)):
            continue
        wanted = not last and offsets[row + 1] - offsets[row] <= thresholds.max_length
        if wanted and (len(roles) == 0 or roles[row] & ITEMSET):
            if size > full:
                return size, scanned, count, False
            size, opened[row] = _extend(table, (row, row, signed(0), signed(0)), splits, size), True
        while scanned < size:
            stop = min(size, scanned + _CHUNK)
            new, place = _flag_confident(counts, splits, scanned, stop, thresholds, flags), scanned
            while new:
                if flags[place] & (splits[_NEXT_ITEM, place] != _EXTENDED):
                    if size > full:
                        return size, scanned, count, False
                    size, new = _open_confident(table, thresholds, splits, place, size), new - 1
                place += 1
            count += _count_rules(counts, splits, scanned, stop, thresholds, flags)
            scanned = stop
            if count > most:
                return size, scanned, count, False
    return size, scanned, count, True
