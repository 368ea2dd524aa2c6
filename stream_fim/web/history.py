"""How published supports have moved, for the charts of support and lift over time."""

from array import array
from collections.abc import Callable, Iterable
from itertools import islice
from typing import NamedTuple

import numpy as np
from xxhash import xxh3_64_intdigest

from stream_fim.events.types import Items
from stream_fim.native.arrays import Floats, Ints

_FEWEST_KEPT = 20_000
_KEPT_AN_ITEMSET = 32


class Stretch(NamedTuple):
    """Consecutive entries of a `SupportHistory`, to be stored."""

    keys: list[int]
    seqs: list[int]
    supports: list[float]
    times: dict[int, str | None]


def _key(items: Items) -> int:
    """The same in every process, as `hash` is not."""
    return xxh3_64_intdigest("\0".join(items).encode(errors="surrogatepass"))


class SupportHistory:
    """One log of (itemset, slide, support), whose size stays in proportion to the model's.

    A support holds until the next one of its itemset, and NaN says that the itemset left.
    Entries may come in any order, since they come from several topics.
    """

    def __init__(self) -> None:
        self.times: dict[int, str | None] = {}
        """The window's end at each slide."""
        self._keys, self._seqs, self._supports = array("Q"), array("q"), array("d")
        self._saved = self._times_saved = 0
        self._limit = _FEWEST_KEPT

    def __len__(self) -> int:
        return len(self._keys)

    def note(self, items: Items, seq: int, support: float) -> None:
        self._keys.append(_key(items))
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
        rows = np.flatnonzero(np.asarray(self._keys) == np.uint64(_key(items)))
        seqs, first = np.unique(np.asarray(self._seqs)[rows], return_index=True)
        return seqs, np.asarray(self._supports)[rows[first]]

    def unsaved(self) -> tuple[Stretch, bool]:
        """What is new since the last call, and whether that is everything, as after a trim."""
        start, is_whole = self._saved, self._saved == self._times_saved == 0
        times = dict(islice(reversed(self.times.items()), len(self.times) - self._times_saved))
        self._saved, self._times_saved = len(self), len(self.times)
        keys, seqs = self._keys[start:].tolist(), self._seqs[start:].tolist()
        return Stretch(keys, seqs, self._supports[start:].tolist(), times), is_whole

    def extend(self, stored: Stretch) -> None:
        self._keys.extend(stored.keys)
        self._seqs.extend(stored.seqs)
        self._supports.extend(stored.supports)
        self.times |= stored.times
        self._saved, self._times_saved = len(self), len(self.times)

    def trim(self, current: Callable[[], Iterable[Items]], depth: int = 1) -> None:
        """Past the limit, forget the older half, except for the supports that still held then.

        A support that came from a rule has no NaN to end it, so one is kept only if its itemset
        has a later entry or is among the `current` ones. `depth` multiplies an itemset's room.
        """
        if len(self) + len(self.times) <= self._limit:
            return
        keys, seqs, supports = map(np.array, (self._keys, self._seqs, self._supports))
        cut = int(np.median(np.append(seqs, list(self.times))))
        old = np.flatnonzero(seqs <= cut)
        old = old[np.argsort(-seqs[old], kind="stable")]
        held = old[np.unique(keys[old], return_index=True)[1]]
        needed = np.append(keys[seqs > cut], np.fromiter(map(_key, current()), np.uint64))
        held = held[~np.isnan(supports[held]) & np.isin(keys[held], needed)]
        seqs[held] = cut
        kept = np.append(held, np.flatnonzero(seqs > cut))
        self._keys, self._seqs = array("Q", keys[kept].tobytes()), array("q", seqs[kept].tobytes())
        self._supports = array("d", supports[kept].tobytes())
        self.times = {seq: time for seq, time in self.times.items() if seq >= cut}
        self._saved = self._times_saved = 0
        self._limit = max(_FEWEST_KEPT, depth * _KEPT_AN_ITEMSET * len(held), len(kept) * 3 // 2)
