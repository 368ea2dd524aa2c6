"""The search for new shifts, from every product and pair down to the few that pass all tests.

::

    log - moved_products ------------+
                                     +- suspects - _confirmed - Shift
    log - census - followed pairs ---+
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import msgspec
import numpy as np

from stream_fim.alerts.course import course_of, dispersion, onset, score_by_parts
from stream_fim.alerts.evidence import Period, beside_swings, p_value, ratio_of
from stream_fim.alerts.ledger import Ledger
from stream_fim.alerts.screen import FEWEST, census, highest, moved_products
from stream_fim.alerts.shifts import compared, matched_score, suspects, weakest
from stream_fim.alerts.subjects import Codes
from stream_fim.alerts.view import View
from stream_fim.checkpointing.journal import Journal, Stored
from stream_fim.events.types import Items
from stream_fim.native.arrays import Flags, Floats, Ints

_FEWEST_TO_FOLLOW = 40
_FOLLOWED, _BASKETS_A_FOLLOWED, _MOST_FOLLOWED = 64, 128, 4096
"""So many pairs are followed from look to look, and one more for so many baskets, up to a limit."""
_YARDSTICKS = 64
"""The best sellers whose movements show how much all products are moving."""
_NEAR_MISS = 100
"""A pair whose p-value is within this factor of its bar is followed too."""


class Shift(NamedTuple):
    codes: Codes
    items: Items
    score: float
    began: int
    onsets: tuple[int, int]
    """The first and the last tick at which it may well have begun."""
    dispersion: float
    series: Floats
    pool: Flags
    """The ticks that show what is usual for it."""

    @property
    def before(self) -> Period:
        return tuple(self.series[:, : self.began].sum(axis=1).tolist())

    @property
    def since(self) -> Period:
        return tuple(self.series[:, self.began :].sum(axis=1).tolist())

    def distance(self, tick: int) -> int:
        """From that tick to the nearest of its likely onsets."""
        return max(self.onsets[0] - tick, tick - self.onsets[1], 0)

    @property
    def sign(self) -> int:
        return 1 if self.score > 0 else -1


class _Suspicion(NamedTuple):
    """A stretch in which a pattern has passed the tests so far, and what it has to clear."""

    score: float
    start: int
    bar: float
    least_ratio: float


class _Census(msgspec.Struct, array_like=True):
    """What the last census found. It is stored, as the window that it saw has moved on."""

    followed: list[Codes] = []
    pair_sales: float = 0.0
    """The counts of all the pairs that were tested, for each basket."""
    product_sales: float = 1.0
    baskets: int = 0
    first: int = 0
    """The first product's code, which another table of products may change."""


class Search:
    def __init__(self, ledger: Ledger, journal: Journal, rate: float, least_ratio: float) -> None:
        self._ledger = ledger
        self._journal = journal
        self._rate = rate
        self._least = least_ratio
        self._census = _Census()
        self._columns: Ints | None = None
        self._yardsticks: set[int] = set()

    def restore(self, stored: Stored, first_product: int) -> None:
        if "census" in stored and (census := stored.take("census", _Census)).first == first_product:
            self._census = census

    def is_stale(self, baskets: int) -> bool:
        """Whether a window that is filling has outgrown the last census."""
        return baskets > 2 * self._census.baskets

    def shifts(self, view: View, is_long: bool, is_muted: Callable[[Items], bool]) -> list[Shift]:
        """Clearest first. Stretches of over a period are tested only if `is_long`."""
        ladder, log, series = view.ladder, view.log, view.series
        if self._columns is None:
            self._columns = _columns(view, self._census.followed)
            self._yardsticks = {codes[0] for codes in self._census.followed if len(codes) == 1}
        lengths = ladder.tested
        if not (is_long or ladder.recent):
            lengths = lengths[lengths <= ladder.period]
        bars = self._bars(view)[: len(lengths)]
        moved = moved_products(log.codes, _edges(view, lengths), log.totals, bars, self._least)
        patterns, columns = self._census.followed, self._columns
        singles: list[Codes] = [(code,) for code in moved.tolist() if code not in self._yardsticks]
        if new := [codes for codes in singles if not self._ledger.is_open(_named(view, codes))]:
            patterns, columns = patterns + new, np.concatenate([columns, _columns(view, new)])
        stretches: dict[Codes, list[_Suspicion]] = {}
        for place, stretch, score, least in suspects(
            *series.counts, view.strata, columns, len(self._columns), lengths, bars, self._least
        ):
            bar = bars[stretch] * series.counts.totals[columns[place, 0]]
            start = ladder.ticks - int(lengths[stretch])
            stretches.setdefault(patterns[place], []).append(_Suspicion(score, start, bar, least))
        found = (
            next(self._confirmed(view, codes, suspicions), None)
            for codes, suspicions in stretches.items()
            if not (self._ledger.is_open(items := _named(view, codes)) or is_muted(items))
        )
        return sorted(filter(None, found), key=lambda shift: (-abs(shift.score), shift.items))

    def _bars(self, view: View) -> Floats:
        """For each stretch, the p-value that a pattern must reach, for each of its sales.

        A pattern's part of the error rate follows its count, which says nothing about a change.
        """
        sales = (self._census.product_sales + self._census.pair_sales) * view.log.totals[0]
        return np.asarray(view.ladder.shares * (self._rate / sales))

    def take_census(self, view: View) -> None:
        """Choose the pairs to follow: the busiest, and those that seem to be moving."""
        log, lengths, first = view.log, view.ladder.lengths, view.subjects.first
        baskets, edges = int(log.totals[0]), _edges(view, lengths)
        self._census.product_sales = int(log.totals[log.totals >= FEWEST].sum()) / baskets
        bars = np.resize(self._bars(view), len(lengths))
        pairs, counts, misses = census(log.codes, edges, log.totals, first, bars, self._least)
        most = min(_FOLLOWED + baskets // _BASKETS_A_FOLLOWED, _MOST_FOLLOWED)
        busy = highest(counts, _FEWEST_TO_FOLLOW, most)
        moving = highest(-misses, -_NEAR_MISS, _MOST_FOLLOWED)
        products = first + highest(log.totals[first:], _FEWEST_TO_FOLLOW, _YARDSTICKS)
        followed = [*products[:, None].tolist(), *pairs[np.union1d(busy, moving)].tolist()]
        self._census.followed = list(map(tuple, followed))
        self._census.pair_sales = int(counts.sum()) / baskets
        self._census.baskets, self._census.first = baskets, first
        view.series.forget()
        self._columns = None
        if self._journal.kept:
            self._journal.put("census", self._census)

    def _confirmed(self, view: View, codes: Codes, stretches: list[_Suspicion]) -> Iterator[Shift]:
        """The stretches that also stand out from the time outside its episodes, and its swings."""
        items, codes = zip(*sorted((view.subjects.name(code), code) for code in codes), strict=True)
        series = view.counts(codes[:1], codes[1:])
        episodes = self._ledger.episodes(items + view.subjects.categories(items))
        own = [view.tick_of(past.last) + 1 for past in episodes if len(past.items) == len(items)]
        earliest, period, oldest = max(own, default=0), view.ladder.period, view.block_of(0)
        for score, start, bar, least in sorted(stretches, key=lambda found: -abs(found.score)):
            if start < earliest:
                continue  # Those sales have had their alert.
            pool = view.pool(start, episodes)
            now, usual = compared(series, view.strata, start, pool)
            score = weakest(score, matched_score(now, usual, least))
            if not score or p_value(score) > bar:
                continue
            # A product that always swings would otherwise lose the very ticks that show it.
            swung = view.pool(
                start, [past for past in episodes if len(own) < 2 or past.first < oldest]
            )
            course, sign = course_of(series, view.strata, swung, usual), 1 if score > 0 else -1
            if len(codes) > 1:
                score = weakest(score, score_by_parts(course, start, usual))
            apart = period if view.strata.shape[1] > 2 else min(period, view.ladder.ticks - start)
            swings, size = dispersion(course, swung, start, apart, not own)
            score = beside_swings(score, ratio_of(now, usual), swings, size)
            if not score or p_value(score) > bar:
                continue
            # The shift may be older than the stretch, but leaves half of the baskets as a baseline.
            middle = int(course[3].searchsorted(course[3, -1] / 2))
            first = min(max(2 * start - view.ladder.ticks, middle, earliest), start)
            course = course_of(series, view.strata, view.pool(first, episodes), usual)
            began, first, last = onset(course, first, sign)
            pool = view.pool(began, episodes)
            yield Shift(codes, items, score, began, (first, last), swings, series, pool)


def _named(view: View, codes: Codes) -> Items:
    return tuple(map(view.subjects.name, codes))


def _edges(view: View, lengths: Ints) -> Ints:
    """Places in the log: its end, the start of each stretch, and its start."""
    return view.series.starts[[-1, *(-1 - lengths).tolist(), 0]]


def _columns(view: View, patterns: list[Codes]) -> Ints:
    """Each pattern's column, and those of a pair's two products."""
    sides = ((codes, codes[:1], codes[1:]) if codes[1:] else (codes, (), ()) for codes in patterns)
    return view.series.columns([part for parts in sides for part in parts]).reshape(-1, 3)
