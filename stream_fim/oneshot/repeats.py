"""Redeliveries, corrections and voids in an input that is mined once."""

from collections.abc import Iterator
from typing import IO, NamedTuple

import numpy as np

from stream_fim.baskets.account import TALLIES, Account, Outcome, tally
from stream_fim.baskets.amounts import Amounts, taken
from stream_fim.baskets.intake import Accepted
from stream_fim.baskets.receipt_index import ReceiptIndex
from stream_fim.baskets.receipts import Effect, Versions, enter_all, standing
from stream_fim.native.arrays import Ints, Ragged, Words


class _Noted(NamedTuple):
    keys: Words
    revisions: Ints
    contents: Words
    outcomes: Ints


class Repeats:
    """Records are first taken at face value. Those that share a key are judged at the end.

    Finding them by sorting takes a fraction of the memory of an index of all the receipts.
    """

    def __init__(self, spool: IO[bytes]) -> None:
        self._noted: dict[int, _Noted] = {}
        """By the number of the batch."""
        self._batches = 0
        self._spool = spool
        """Baskets with their amounts, which may have to be taken off again."""
        self._starts: dict[int, int] = {}

    def add(self, accepted: Accepted) -> None:
        if (versions := accepted.versions).contents.any():
            keys, revisions = np.where(versions.contents == 0, 0, versions.keys), versions.revisions
            if (revisions == revisions[0]).all():
                revisions = np.broadcast_to(revisions[0], len(keys))
            contents = versions.contents.copy()
            self._noted[self._batches] = _Noted(keys, revisions, contents, versions.outcomes)
            if accepted.amounts is not None:
                self._starts[self._batches] = self._spool.tell()
                for array in (*accepted.baskets, accepted.amounts):
                    np.save(self._spool, array)
        self._batches += 1

    def resolve(self, account: Account) -> dict[int, Ints]:
        """Correct the account. Returns the places of the baskets that do not stand, by batch."""
        if not self._noted or not len(repeated := self._repeated()):
            return {}
        index, judged = ReceiptIndex(), []
        for number, (keys, revisions, contents, outcomes) in self._noted.items():
            rows = np.flatnonzero(repeated[repeated.searchsorted(keys) % len(repeated)] == keys)
            versions = Versions.of(keys[rows], revisions[rows], 0, outcomes[rows])
            versions.contents[:] = contents[rows]
            _take_back(account, versions.outcomes)
            enter_all(index, versions)
            tally(account, versions.outcomes, versions.outcomes[versions.effects == Effect.REMOVES])
            is_basket = outcomes == Outcome.COUNTED
            judged.append((number, np.cumsum(is_basket)[rows] - 1, is_basket[rows], versions.slots))
        account.tallied = +account.tallied
        slots = np.concatenate([each for *_, each in judged])
        falls, fallen = ~standing(slots) | (slots == 0), {}
        for number, places, are_baskets, _ in judged:
            own, falls = falls[: len(places)] & are_baskets, falls[len(places) :]
            if own.any():
                fallen[number] = places[own]
        return fallen

    def spent_in(self, fallen: dict[int, Ints]) -> Iterator[tuple[Ragged, Amounts]]:
        for number in fallen.keys() & self._starts:
            self._spool.seek(self._starts[number])
            offsets, items, amounts = (np.load(self._spool) for _ in range(3))
            baskets = Ragged(offsets, items)
            yield baskets.take(fallen[number]), taken(baskets, amounts, fallen[number])

    def _repeated(self) -> Words:
        """The keys that occur twice, ascending. An eighth of them is sorted at a time."""
        repeated = []
        for top in range(8):
            columns = (noted.keys for noted in self._noted.values())
            some = np.concatenate([keys[keys >> np.uint64(61) == top] for keys in columns])
            some.sort()
            repeated.append(np.unique(some[1:][(some[1:] == some[:-1]) & (some[1:] != 0)]))
        return np.concatenate(repeated)


def _take_back(account: Account, outcomes: Ints) -> None:
    counts = np.bincount(outcomes, minlength=len(Outcome)).tolist()
    account.counted -= counts[Outcome.COUNTED]
    account.tallied.subtract({name: counts[code] for code, name in TALLIES.items()})
