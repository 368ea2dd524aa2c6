"""A keyed diff: how the present patterns differ from those that were last published.

Itemsets, rules and sequences all go through it. Each is a 64-bit key with a rule's four counts,
and an itemset is the rule with an empty antecedent and no counts for its sides.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from stream_fim.mining.table import ItemsetTable
from stream_fim.native.arrays import Ints, Ragged, Records
from stream_fim.native.jit import kernel, step
from stream_fim.rules.measures import Counts

FIGURES = np.dtype([(name, "<i4") for name in Counts._fields], align=True)
"""The counts that a pattern was last published with."""


class PublishedPatterns(NamedTuple):
    """Published patterns as item numbers, which outlast any table."""

    antecedents: Ragged
    consequents: Ragged
    figures: Records
    """All 0 for a pattern that has left."""


class Difference(NamedTuple):
    """`entered` and `updated` are places among the new keys. `left` holds old keys."""

    entered: Ints
    updated: Ints
    left: Ints


def pattern_keys(antecedents: Ints, consequents: Ints) -> Ints:
    """Keys from rows of a table. An itemset's key is its own row, as the empty one's row is 0."""
    return antecedents.astype(np.int64) << 32 | consequents


def sides_of(keys: Ints) -> tuple[Ints, Ints]:
    return keys >> 32, keys & 0xFFFFFFFF


class Published:
    """What consumers hold: ascending keys, and the figures last sent for each."""

    def __init__(self, tolerance: float) -> None:
        self.keys: Ints = np.zeros(0, np.int64)
        self.figures: Records = np.zeros(0, FIGURES)
        self._tolerance = tolerance

    def update(self, keys: Ints, counts: Counts, exactly: bool = False) -> Difference:
        """Take these patterns, whose keys ascend, as published: within tolerance, or `exactly`."""
        figures, tolerance = (
            np.empty(len(keys), FIGURES),
            0.0 if exactly else float(self._tolerance),
        )
        difference = _merge(self.keys, self.figures, keys, counts, tolerance, figures)
        self.keys, self.figures = keys, figures
        return Difference(*difference)

    def patterns(self, table: ItemsetTable, changed: Difference | None = None) -> PublishedPatterns:
        """All that is published, or only what the last update changed."""
        keys, figures = self.keys, self.figures
        if changed is not None:
            places = np.concatenate([changed.entered, changed.updated])
            keys = np.concatenate([keys[places], changed.left])
            figures = np.concatenate([figures.take(places), np.zeros(len(changed.left), FIGURES)])
        antecedents, consequents = (table.itemsets.take(rows) for rows in sides_of(keys))
        return PublishedPatterns(antecedents, consequents, figures)

    def adopt(self, patterns: PublishedPatterns, rows_of: Callable[[Ragged], Ints]) -> None:
        """Take these patterns as what is published, in the rows of a new table."""
        antecedents, consequents, figures = patterns
        keys: Ints = rows_of(antecedents.joined(consequents)).astype(np.int64)
        if len(antecedents.values):  # These are rules. A `rule.left` needs the union's row too.
            keys = pattern_keys(rows_of(antecedents), rows_of(consequents))
        order = np.argsort(keys)
        self.keys, self.figures = keys[order], figures.take(order)


@step
def _apart(old: float, new: float, tolerance: float) -> bool:
    gap = abs(old - new)
    return (gap > tolerance * old) | (gap > tolerance * new)


@step
def _drifted(old: Any, new: Any, tolerance: float) -> bool:
    """Whether support, confidence or lift has moved by more than the tolerance.

    The ratios are compared by cross-multiplying.
    """
    if tolerance == 0:
        return bool(
            (old.count != new.count)
            | (old.baskets != new.baskets)
            | (old.antecedent_count != new.antecedent_count)
            | (old.consequent_count != new.consequent_count)
        )
    before, now = float(old.count), float(new.count)
    drifted = _apart(before * new.baskets, now * old.baskets, tolerance)
    if old.antecedent_count == 0:  # An itemset has only its support.
        return drifted
    before, now = before * new.antecedent_count, now * old.antecedent_count
    drifted |= _apart(before, now, tolerance)
    before *= float(old.baskets) * new.consequent_count
    now *= float(new.baskets) * old.consequent_count
    return drifted | _apart(before, now, tolerance)


@kernel
def _merge(
    old_keys: Ints, old: Records, keys: Ints, counts: Counts, tolerance: float, figures: Records
) -> tuple[Ints, Ints, Ints]:
    """Merge the old keys with the new, and return the fields of a `Difference`.

    `figures` gets the new counts of what entered or drifted, and the old counts of the rest.
    """
    entered, updated = np.empty(len(keys), np.int64), np.empty(len(keys), np.int64)
    left = np.empty(len(old_keys), np.int64)
    # Unsigned, which spares the checks for negative places.
    entries = updates = leavers = cursor = np.uint64(0)
    one, known = np.uint64(1), np.uint64(len(old_keys))
    for place in range(np.uint64(len(keys))):
        while cursor < known and old_keys[cursor] < keys[place]:
            left[leavers] = old_keys[cursor]
            leavers, cursor = leavers + one, cursor + one
        sides = counts.antecedent_count[place], counts.consequent_count[place]
        new = Counts(counts.count[place], sides[0], sides[1], counts.baskets)
        if cursor == known or old_keys[cursor] != keys[place]:
            entered[entries] = place
            entries += one
        else:
            was, cursor = old[cursor], cursor + one
            if not _drifted(was, new, tolerance):
                figures[place] = was
                continue
            updated[updates] = place
            updates += one
        sent = figures[place]
        sent.count, sent.antecedent_count, sent.consequent_count, sent.baskets = new
    for key in old_keys[cursor:]:
        left[leavers] = key
        leavers += one
    return entered[:entries], updated[:updates], left[:leavers]
