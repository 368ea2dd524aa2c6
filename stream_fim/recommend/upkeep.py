"""Which lists to fit again as the window slides, and which of those to publish.

Fitting every list costs as much as mining the window again, so most slides only add and drop
baskets. With the default tolerance of 0.1:

- a round is due when a thirtieth of the window has changed;
- a round fits the sources whose sales have moved, and the next few in a rota, which comes to
  every source while a fifth of the window changes;
- a list from the rota replaces the published one if its weights have moved by two fifths, or by
  less for a best seller, whose list is both steadier and more often read.

All of these shrink with the tolerance. At 0 every list is exact, as it is at the end of the input.
"""

from typing import NamedTuple

import numpy as np

from stream_fim.native.arrays import Flags, Ints, Records
from stream_fim.recommend.lists import Lists, add_counts, spans
from stream_fim.recommend.sample import Sample
from stream_fim.recommend.sources import Sources
from stream_fim.recommend.weights import LARGEST_BASKET, UNIT, FlatSample, fit

ROTA = 1 << 16
"""A source's place in the rota is its key modulo this."""
MOST_TOLERANCE = 0.2
"""Past this, lists would hardly follow the window."""
_USUAL_SALES = 20


class Refit(NamedTuple):
    """What a round changes. Sources are in the order of their keys."""

    left: Ints
    updated: Ints
    lists: tuple[Ints, Records]


class Upkeep(NamedTuple):
    tolerance: float
    fewest: int
    """A source is listed from so many baskets on, and until it is in under half as many."""

    def is_due(self, changed: int, baskets: int) -> bool:
        """A small window waits for a few dozen baskets, which are worth a round's fixed cost."""
        return changed >= min(self.tolerance * max(baskets, 1000) / 3, baskets / 2)

    def turn(self, changed: int, baskets: int) -> int:
        """How many places of the rota a round covers."""
        cycle = 2 * self.tolerance * baskets
        return ROTA if changed >= cycle else int(ROTA * changed / cycle)

    def refit(
        self, lists: Lists, sample: Sample, sources: Sources, rota: range, edited: Ints
    ) -> Refit:
        """The lists of `edited` sources are replaced whether or not they have moved."""
        size, keys = len(sources), sources.keys()
        sales, listed = sample.sales[:size], lists.heads["count"][:size].copy()
        kept = np.where(listed > 0, 2 * sales, sales) >= self.fewest
        drift = self.tolerance * (2.5 * listed + 5 * np.sqrt(listed))
        sure = (np.abs(sales - listed) > drift) | lists.offering(sample.sales == 0)[:size]
        sure[edited] = True
        in_turn = keys[:size].astype(np.uint16) - np.uint16(rota.start) <= len(rota) - 1
        due, left = np.flatnonzero(kept & (sure | in_turn)), np.flatnonzero(~kept & (listed > 0))
        offsets, offers = new = _fitted(sample, sources, due)
        rows = np.flatnonzero(sure[due] | self._moved(lists, sample, due, new))
        rows = rows[np.argsort(keys[due[rows]])]
        offsets, places = spans(offsets[rows], offsets[rows + 1] - offsets[rows])
        return Refit(left[np.argsort(keys[left])], due[rows], (offsets, offers.take(places)))

    def _moved(self, lists: Lists, sample: Sample, due: Ints, new: tuple[Ints, Records]) -> Flags:
        apart, total, differs = lists.distances(due, new)
        if self.tolerance == 0:
            is_dated = (total > 0) & (lists.heads["baskets"][due] != sample.baskets)
            return np.asarray((differs > 0) | is_dated)
        noise = np.sqrt(_USUAL_SALES / sample.sales[due])
        return np.asarray(apart > self.tolerance * (4 * total * np.sqrt(noise) + UNIT / 5 * noise))


def _fitted(sample: Sample, sources: Sources, due: Ints) -> tuple[Ints, Records]:
    whole = sample.whole()
    offsets = np.zeros(len(whole.lengths) + 1, np.int32)
    np.cumsum(whole.lengths, out=offsets[1:])
    numbering = sources.keys(), sources.above(), sources.first_item
    new = fit(FlatSample(offsets, whole.sizes, whole.values, sample.sales, *numbering), due)
    if len(giants := np.flatnonzero(whole.sizes > LARGEST_BASKET)):
        add_counts(whole.take(giants), due, len(sample.sales), new)
    return new
