"""A keyed diff: how the present patterns differ from those that were last published.

Itemsets, rules and sequences all go through it. Each is a 64-bit key with a rule's four counts,
and an itemset is the rule with an empty antecedent and no counts for its sides.

The figures lie beside a list of candidates that seldom changes, such as the rows of a table, so
that a slide compares them in one pass, with no search or sort::

    candidates   a      b      c       d
    published    5      9      -       7
    shown now    5      12     4       -
                        updated entered left
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from stream_fim.mining.table import ItemsetTable
from stream_fim.native.arrays import Flags, Ints, Ragged, Records, grown
from stream_fim.native.hashing import empty_table, place_of, put, scrambled
from stream_fim.native.jit import kernel, step
from stream_fim.native.threads import Shared, next_task
from stream_fim.rules.measures import Counts
from stream_fim.rules.splits import Listed

FIGURES = np.dtype([(name, "<i4") for name in Counts._fields], align=True)
"""The counts that a pattern was last published with. All are 0 if it is not published."""
_CHUNK, _WORTH_SHARING = 2048, 25_000
_NONE, _NO_ROWS = np.zeros(0, np.int64), np.zeros(0, np.int32)
_ENTERED, _UPDATED, _LEFT = range(3)


class PublishedPatterns(NamedTuple):
    """Published patterns as item numbers, which outlast any table."""

    antecedents: Ragged
    consequents: Ragged
    figures: Records
    """All 0 for a pattern that has left."""


class Difference(NamedTuple):
    """The patterns that have entered, then those that are updated, and then those that left."""

    keys: Ints
    places: Ints
    """Among the candidates, for all but those that left."""
    sizes: tuple[int, int, int]


NO_DIFFERENCE = Difference(_NONE, _NONE, (0, 0, 0))


def pattern_keys(antecedents: Ints, consequents: Ints) -> Ints:
    """Keys from rows of a table. An itemset's key is its own row, as the empty one's row is 0."""
    return antecedents.astype(np.int64) << 32 | consequents


def sides_of(keys: Ints) -> tuple[Ints, Ints]:
    return keys >> 32, keys & 0xFFFFFFFF


class Published:
    """What consumers hold: a key for each candidate, and the figures last sent for it."""

    def __init__(self, tolerance: float) -> None:
        self.size: int
        """How many patterns are published."""
        self._tolerance = float(tolerance)
        self.hold(_NONE, np.zeros(0, FIGURES))

    @property
    def keys(self) -> Ints:
        return self._keys[: self._listed]

    @property
    def figures(self) -> Records:
        return self._figures[: self._listed]

    def hold(self, keys: Ints, figures: Records) -> None:
        """Take these patterns, and no others, to have been published."""
        self._keys, self._figures = keys, figures
        self._gone: Ints = _NONE
        """Published patterns that are no longer candidates, until the next update."""
        self._listed = self.size = len(keys)
        self._lineage: object = None

    def update_itemsets(self, table: ItemsetTable, rows: Ints, exactly: bool = False) -> Difference:
        """Take these rows as published: within tolerance, or `exactly`."""
        if table is not self._lineage or table.size > self._listed:
            self._list(table, lambda start: np.arange(start, table.size))
        shown = np.zeros(table.size, np.bool_)
        shown[rows] = True
        return self._compare(shown, table.counts, _NO_ROWS, _NO_ROWS, _NO_ROWS, exactly)

    def update_rules(self, table: ItemsetTable, rules: Listed) -> Difference:
        _, left, right = rules.candidates
        if rules.lineage is not self._lineage or len(left) > self._listed:
            self._list(rules.lineage, lambda start: pattern_keys(left[start:], right[start:]))
        return self._compare(rules.flags, table.counts, *rules.candidates)

    def update(self, keys: Ints, counts: Counts) -> Difference:
        """The same for patterns whose counts are not rows of a table."""
        self._list(object(), lambda _: keys)
        joined = np.concatenate([[counts.baskets], *counts[:3]], dtype=np.int32, casting="unsafe")
        rows = np.arange(1, len(joined), dtype=np.int32).reshape(3, -1)
        return self._compare(np.ones(len(keys), np.bool_), joined, *rows)

    def patterns(self, table: ItemsetTable, changed: Difference | None = None) -> PublishedPatterns:
        """All that is published, or only what the last update changed."""
        if changed is None:
            keys, figures = self._published()
        else:
            keys, figures = changed.keys, np.zeros(len(changed.keys), FIGURES)
            self._figures.take(changed.places, out=figures[: len(changed.places)])
        antecedents, consequents = (table.itemsets.take(rows) for rows in sides_of(keys))
        return PublishedPatterns(antecedents, consequents, figures)

    def adopt(self, patterns: PublishedPatterns, rows_of: Callable[[Ragged], Ints]) -> None:
        """Take these patterns as what is published, in the rows of a new table."""
        antecedents, consequents, figures = patterns
        keys: Ints = rows_of(antecedents.joined(consequents)).astype(np.int64)
        if len(antecedents.values):  # These are rules. A `rule.left` needs the union's row too.
            keys = pattern_keys(rows_of(antecedents), rows_of(consequents))
        self.hold(keys, figures)

    def move(self, old: ItemsetTable, rows_of: Callable[[Ragged], Ints]) -> None:
        """As `adopt`, for what is published in the rows of an `old` table."""
        keys, figures = self._published()
        sides, moved = sides_of(keys), np.zeros(old.size, np.int64)
        moved[old.unions(*sides)] = moved[sides[0]] = moved[sides[1]] = 1
        used = np.flatnonzero(moved[1:]) + 1
        moved[0], moved[used] = 0, rows_of(old.itemsets.take(used))
        self.hold(pattern_keys(*map(moved.take, sides)), figures)

    def _published(self) -> tuple[Ints, Records]:
        places = np.flatnonzero(self.figures["baskets"])
        return self._keys.take(places), self._figures.take(places)

    def _list(self, lineage: object, keys_from: Callable[[int], Ints]) -> None:
        """Follow the candidates. Those of the same `lineage` have only grown at their end."""
        if lineage is self._lineage:
            start, keys = self._listed, keys_from(self._listed)
            self._listed += len(keys)
            self._keys = grown(self._keys, self._listed)
            self._figures = grown(self._figures, self._listed)
            self._keys[start : self._listed] = keys
        else:
            keys = keys_from(0)
            figures = np.zeros(len(keys), FIGURES)
            if isinstance(lineage, ItemsetTable):  # Its keys are its places.
                figures.put(*self._published())
            else:
                self._gone = _carry(self.keys, self.figures, keys, figures, empty_table(len(keys)))
            self._keys, self._figures, self._listed = keys, figures, len(keys)
            self._lineage = lineage

    def _compare(
        self, shown: Flags, counts: Ints, both: Ints, left: Ints, right: Ints, exactly: bool = False
    ) -> Difference:
        tolerance, changed = 0.0 if exactly else self._tolerance, np.empty(len(shown), np.bool_)
        given, entered, updated = (self._figures, shown, counts, both, left, right), 0, 0
        is_large = len(shown) > _WORTH_SHARING
        Shared(_flag_changes, *given, tolerance, changed, worthwhile=is_large).finish()
        if len(places := changed.nonzero()[0]):
            entered, updated = _apply(*given, places)
        elif not len(self._gone):
            return NO_DIFFERENCE
        keys, self._gone = np.concatenate([self._keys.take(places), self._gone]), _NONE
        leavers = len(keys) - entered - updated
        self.size += entered - leavers
        return Difference(keys, places[: entered + updated], (entered, updated, leavers))


@kernel
def _carry(old_keys: Ints, old: Records, keys: Ints, figures: Records, index: Records) -> Ints:
    """Copy the figures to the places of their new keys. Returns the published keys without one."""
    for place in range(len(keys)):
        put(index, scrambled(keys[place]), place)
    gone, size = np.empty(len(old_keys), np.int64), 0
    for place in range(len(old_keys)):
        if old[place].baskets:
            entry = index[place_of(index, scrambled(old_keys[place]))]
            if entry.key:
                figures[entry.value] = old[place]
            else:
                gone[size] = old_keys[place]
                size += 1
    return gone[:size]


@step
def _apart(old: float, new: float, tolerance: float) -> bool:
    gap = abs(old - new)
    return (gap > tolerance * old) | (gap > tolerance * new)


@step
def _drifted(old: Any, count: int, left: int, right: int, baskets: int, tolerance: float) -> bool:
    """Whether support, confidence or lift has moved by more than the tolerance.

    The ratios are compared by cross-multiplying, and with no branch, so that a loop is vectorised.
    """
    differs = (old.count != count) | (old.baskets != baskets)
    differs |= (old.antecedent_count != left) | (old.consequent_count != right)
    before, now = float(old.count), float(count)
    support = _apart(before * baskets, now * old.baskets, tolerance)
    before, now = before * left, now * old.antecedent_count  # Both are 0 for an itemset.
    confidence = _apart(before, now, tolerance)
    before *= float(old.baskets) * right
    now *= float(baskets) * old.consequent_count
    lift = _apart(before, now, tolerance)
    return bool(support | confidence | lift | (differs & (tolerance == 0)))


@step
def _gather(counts: Ints, rows: Ints, gathered: Ints) -> None:
    for place in range(len(rows)):
        gathered[place] = counts[np.uint32(rows[place])]


@step
def _flag_chunk(sent: Records, shown: Flags, now: Counts, tolerance: float, changed: Flags) -> None:
    count, left, right, baskets = now
    for at in range(len(changed)):
        was_shown = sent[at].baskets > 0
        drifted = _drifted(sent[at], count[at], left[at], right[at], baskets, tolerance)
        changed[at] = (was_shown != shown[at]) | (was_shown & drifted)


@kernel
def _flag_changes(
    board: Ints,
    _is_helper: bool,
    sent: Records,
    shown: Flags,
    counts: Ints,
    both: Ints,
    left: Ints,
    right: Ints,
    tolerance: float,
    changed: Flags,
) -> None:
    """Flag the candidates that enter, drift or leave. With no rows given, they are itemsets."""
    gathered = np.zeros((3, min(_CHUNK, len(shown))), np.int32)
    start = next_task(board) * _CHUNK
    while start < len(shown):
        span = slice(start, start + _CHUNK)
        _gather(counts, both[span], gathered[0])
        _gather(counts, left[span], gathered[1])
        _gather(counts, right[span], gathered[2])
        own = gathered[0] if len(both) else counts[span]
        now = Counts(own, gathered[1], gathered[2], counts[0])
        _flag_chunk(sent[span], shown[span], now, tolerance, changed[span])
        start = next_task(board) * _CHUNK


@kernel
def _apply(
    sent: Records, shown: Flags, counts: Ints, both: Ints, left: Ints, right: Ints, places: Ints
) -> tuple[int, int]:
    """Set the figures at these places, which are put in the order of a `Difference`.

    Returns how many have entered, and how many are updated.
    """
    groups, sizes = np.empty((3, len(places)), np.int64), np.zeros(3, np.int64)
    for place in places:
        figures, stays = sent[place], shown[place]
        group = _LEFT if not stays else _UPDATED if figures.baskets else _ENTERED
        groups[group, sizes[group]] = place
        sizes[group] += 1
        figures.count = stays * counts[both[place] if len(both) else place]
        figures.baskets = stays * counts[0]
        if len(both):
            figures.antecedent_count = stays * counts[left[place]]
            figures.consequent_count = stays * counts[right[place]]
    size = 0
    for group in range(3):
        for place in groups[group, : sizes[group]]:
            places[size] = place
            size += 1
    return sizes[_ENTERED], sizes[_UPDATED]
