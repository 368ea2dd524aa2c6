"""The window as one look sees it. Ticks are counted from its oldest, which is 0."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from stream_fim.alerts.ladder import Ladder
from stream_fim.alerts.ledger import Episode
from stream_fim.alerts.log import BasketLog, tally, tally_beside
from stream_fim.alerts.series import Series
from stream_fim.alerts.subjects import Codes, Subjects
from stream_fim.native.arrays import Flags, Floats, Ints


class View(NamedTuple):
    ladder: Ladder
    subjects: Subjects
    log: BasketLog
    series: Series
    strata: Ints

    def tick_of(self, block: int) -> int:
        """Negative if the block has left the window."""
        return block // self.ladder.tick - self.series.first

    def block_of(self, tick: int) -> int:
        return (self.series.first + tick) * self.ladder.tick

    def counts(self, left: Codes, right: Codes = (), among: Codes = ()) -> Floats:
        """A product's or a pair's four counts in each tick, in the baskets that hold `among`."""
        parts = (left + right, left, right, ()) if right else (left, (), (), ())
        return self.series.of([tuple(sorted(part + among)) for part in parts])

    def pool(self, stop: int, episodes: Iterable[Episode]) -> Flags:
        """The ticks before `stop` that are in none of the episodes."""
        pool = np.zeros(self.ladder.ticks, np.bool_)
        pool[: max(stop, 0)] = True
        for _, first, last in episodes:
            pool[max(self.tick_of(first), 0) : max(self.tick_of(last) + 1, 0)] = False
        return pool

    def sold(self, start: int, stop: int) -> Ints:
        """By code: its baskets in those ticks."""
        counts = np.zeros(len(self.log.totals), np.int64)
        tally(self._codes(start, stop), 1, counts)
        return counts

    def sold_with(self, code: int, start: int, stop: int) -> Ints:
        """The same, among the baskets that hold that code."""
        counts = np.zeros(len(self.log.totals), np.int64)
        tally_beside(self._codes(start, stop), code, counts)
        return counts

    def _codes(self, start: int, stop: int) -> Ints:
        return self.log.codes[self.series.starts[start] : self.series.starts[stop]]
