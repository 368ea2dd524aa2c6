"""What became of every record."""

from collections import Counter
from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np

from stream_fim.native.arrays import Ints


class Outcome(IntEnum):
    """A record is counted, tallied, or from `UNREADABLE` on rejected."""

    COUNTED = 0
    EMPTY = 1
    DUPLICATE = 2
    NOT_A_SALE = 3
    VOIDED = 4
    REPLACED = 5
    UNREADABLE = 6
    NO_TIME = 7
    LATE = 8
    TOO_MANY_ITEMS = 9
    ITEM_TOO_LONG = 10
    CATALOGUE_FULL = 11


TALLIES = {Outcome(code): Outcome(code).name.lower() for code in range(1, Outcome.UNREADABLE)}


@dataclass
class Account:
    """`read` is the sum of the others."""

    counted: int = 0
    """A receipt that is later corrected counts once, and one that is later voided not at all."""
    tallied: Counter[str] = field(default_factory=Counter)
    """By reason: `empty`, `duplicate`, `not_a_sale`, `replaced` (a version that another stands in
    place of) or `voided` (a void, or the sale that it takes out)."""
    rejected: Counter[str] = field(default_factory=Counter)
    """By reason."""

    @property
    def read(self) -> int:
        return self.counted + self.tallied.total() + self.rejected.total()


def tally(account: Account, outcomes: Ints, removing: Ints) -> None:
    """Enter all but the rejected. `removing` has the outcomes of those that took a basket out."""
    counts = np.bincount(outcomes, minlength=len(Outcome)).tolist()
    account.counted += counts[Outcome.COUNTED]
    for outcome in removing[: account.counted].tolist():  # An earlier run may have counted some.
        account.counted -= 1
        counts[Outcome.VOIDED if outcome == Outcome.VOIDED else Outcome.REPLACED] += 1
    account.tallied.update({name: counts[code] for code, name in TALLIES.items() if counts[code]})
