"""How published supports have moved, for the charts of support and lift over time."""

from array import array

import numpy as np

from stream_fim.arrays import Floats, Ints
from stream_fim.events.types import Items

_FEWEST_KEPT = 20_000
_KEPT_AN_ITEMSET = 32


class History:
    """One log of (itemset, slide, support), whose size stays in proportion to the model's.

    A support holds until the next one of its itemset, and NaN says that the itemset left.
    Entries may come in any order, since they come from several topics.
    """

    def __init__(self) -> None:
        self.times: dict[int, str | None] = {}
        """The window's end at each slide."""
        self._keys, self._seqs, self._supports = array("q"), array("q"), array("d")
        self._limit = _FEWEST_KEPT

    def __len__(self) -> int:
        return len(self._keys)

    def note(self, items: Items, seq: int, support: float) -> None:
        self._keys.append(hash(items))
        self._seqs.append(seq)
        self._supports.append(support)

    def lift(self, antecedent: Items, consequent: Items) -> tuple[Ints, Floats]:
        both = tuple(sorted(antecedent + consequent))
        series = [self.support(items) for items in (both, antecedent, consequent)]
        slides = np.unique(np.concatenate([seqs for seqs, _ in series]))
        joint, left, right = (
            np.append(np.nan, supports)[np.searchsorted(seqs, slides, side="right")]
            for seqs, supports in series
        )
        return slides, joint / (left * right)

    def support(self, items: Items) -> tuple[Ints, Floats]:
        rows = np.flatnonzero(np.asarray(self._keys) == hash(items))
        seqs, first = np.unique(np.asarray(self._seqs)[rows], return_index=True)
        return seqs, np.asarray(self._supports)[rows[first]]

    def trim(self) -> None:
        """Past the limit, forget the older half, except for the supports that still held then."""
        if len(self) + len(self.times) <= self._limit:
            return
        keys, seqs, supports = map(np.array, (self._keys, self._seqs, self._supports))
        cut = int(np.median(np.append(seqs, list(self.times))))
        old = np.flatnonzero(seqs <= cut)
        old = old[np.argsort(-seqs[old], kind="stable")]
        held = old[np.unique(keys[old], return_index=True)[1]]
        held = held[~np.isnan(supports[held])]
        seqs[held] = cut
        kept = np.append(held, np.flatnonzero(seqs > cut))
        self._keys, self._seqs = array("q", keys[kept].tobytes()), array("q", seqs[kept].tobytes())
        self._supports = array("d", supports[kept].tobytes())
        self.times = {seq: time for seq, time in self.times.items() if seq >= cut}
        self._limit = max(_FEWEST_KEPT, _KEPT_AN_ITEMSET * len(held), len(kept) * 3 // 2)
