"""The search for new shifts, from every product and pair down to the few that pass all tests.

::

    tallies - moved_products ------------+
                                         +- suspects - confirm - Shift
    baskets - census - followed pairs ---+
"""

from itertools import chain

import msgspec
import numpy as np

from stream_fim.alerts.census import census, highest
from stream_fim.alerts.confirm import SHIFT, Shift, confirm
from stream_fim.alerts.figures import Figures
from stream_fim.alerts.ledger import Ledger
from stream_fim.alerts.screen import FEWEST, moved_products
from stream_fim.alerts.shifts import suspects
from stream_fim.alerts.subjects import Codes
from stream_fim.alerts.view import View
from stream_fim.checkpointing.journal import Journal, Stored
from stream_fim.native.arrays import Flags, Floats, Ints

_FEWEST_TO_FOLLOW = 40
_FOLLOWED, _BASKETS_A_FOLLOWED, _MOST_FOLLOWED = 64, 128, 4096
"""So many pairs are followed from look to look, and one more for so many baskets, up to a limit."""
_YARDSTICKS = 64
"""The best sellers whose movements show how much all products are moving."""
_NEAR_MISS = 100
"""A pair whose p-value is within this factor of its bar is followed too."""
_NO_PATTERNS = np.zeros((0, 5), np.int64)
_NO_FIGURES = Figures.with_room(0, 0)


class _Census(msgspec.Struct, array_like=True):
    """What the last census found. It is stored, as the window that it saw has moved on."""

    followed: list[Codes] = []
    """The yardsticks, and then the pairs."""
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
        self._followed: tuple[Ints, Ints] | None = None
        """As patterns: all that are followed, and the pairs among them."""

    def restore(self, stored: Stored, first_product: int) -> None:
        if "census" in stored and (census := stored.take("census", _Census)).first == first_product:
            self._census = census

    def is_stale(self, baskets: int) -> bool:
        """Whether a window that is filling has outgrown the last census."""
        return baskets > 2 * self._census.baskets

    def shifts(self, view: View, is_long: bool) -> tuple[list[Shift], Figures]:
        """Those without an alert. Stretches of over a period are tested only if `is_long`."""
        ledger, series, least = self._ledger, view.series, self._least
        sold, lengths = series.tallies.sold, view.ladder.tested[is_long]
        followed, patterns = self._followed or self._follow(view)
        bars, is_open = self._bars(view), self._is_open(view)
        moved = moved_products(sold, series.rows, series.column_of, is_open, lengths, bars, least)
        if len(moved):
            moved[:, 0] = series.of_codes(moved[:, 3])
            patterns, is_open = np.concatenate([patterns, moved]), self._is_open(view)
        frame, leasts = view.frame(ledger.episodes), np.empty((len(lengths), 2))
        scores = np.zeros((len(patterns), len(lengths)))
        tested = patterns, followed, is_open, lengths, bars, least
        if not (
            len(patterns) and suspects(frame, series.totals, sold.sizes, *tested, scores, leasts)
        ):
            return [], _NO_FIGURES
        places = np.flatnonzero(scores.any(axis=1))
        patterns, scores = patterns.take(places, axis=0), scores.take(places, axis=0)
        rows = np.empty(len(places), SHIFT)
        figures = Figures.with_room(len(places), view.ladder.ticks)
        keys, names = view.subjects.keys(patterns[:, 3:]), view.subjects.names
        size = confirm(frame, patterns, keys, scores, leasts, lengths, bars, rows, figures)
        found = [Shift(names(row[4], row[5]), *row) for row in rows[:size].tolist()]
        return found, figures

    def take_census(self, view: View) -> None:
        """Choose the pairs to follow: the busiest, and those that seem to be moving."""
        series, lengths, first = view.series, view.ladder.lengths, view.subjects.first
        totals = series.tallies.sold.totals
        baskets = int(totals[0])
        self._census.product_sales = int((totals * (totals >= FEWEST)).sum()) / baskets
        bars = self._bars(view) * np.ones(len(lengths))  # Given `recent`, there is only one.
        pairs, counts, misses = census(series, first, lengths, bars, self._least)
        products = first + highest(totals[first:], _FEWEST_TO_FOLLOW, _YARDSTICKS)
        followed: list[Codes] = [(code,) for code in products.tolist()]
        if len(pairs):
            most = min(_FOLLOWED + baskets // _BASKETS_A_FOLLOWED, _MOST_FOLLOWED)
            busy = highest(counts, _FEWEST_TO_FOLLOW, most).tolist()
            moving = highest(-misses, -_NEAR_MISS, _MOST_FOLLOWED).tolist()
            followed += map(tuple, np.sort(pairs[sorted({*busy, *moving})], axis=1).tolist())
        sales = int(counts.sum()) / baskets, self._census.product_sales
        self._census = _Census(followed, *sales, baskets, first)
        self._journal.defer("census", self._save)
        self._followed = _NO_PATTERNS, _NO_PATTERNS
        if followed or series.has_columns:
            series.keep(np.concatenate([self._follow(view)[0], self._ledger.patterns])[:, :3])

    def _save(self) -> None:
        self._journal.put("census", self._census)

    def _follow(self, view: View) -> tuple[Ints, Ints]:
        followed, series = self._census.followed, view.series
        products = [codes for codes in followed if len(codes) == 1]
        pairs = followed[len(products) :]
        rows = np.zeros((len(followed), 5), np.int64)
        alone, paired = rows[: len(products)], rows[len(products) :]
        alone[:, 3] = [*chain(*products)]
        paired[:, 3:] = np.fromiter(chain(*pairs), np.int64).reshape(-1, 2)
        columns = series.of_codes(rows[:, 3:])
        alone[:, 0], paired[:, 1:3] = columns[: len(products), 0], columns[len(products) :]
        paired[:, 0] = series.of_itemsets(pairs)
        self._followed = rows, paired
        return self._followed

    def _is_open(self, view: View) -> Flags:
        """By column: whether it has an alert."""
        is_open = np.zeros(len(view.series.totals), np.bool_)
        is_open[self._ledger.patterns[:, 0]] = True
        return is_open

    def _bars(self, view: View) -> Floats:
        """For each stretch, the p-value that a pattern must reach, for each of its sales.

        A pattern's part of the error rate follows its count, which says nothing about a change.
        """
        baskets = view.series.totals.item(0)
        sales = (self._census.product_sales + self._census.pair_sales) * baskets
        return np.asarray(view.ladder.shares * (self._rate / sales))
