"""How often the offers would have been right: one product is hidden from each later basket.

The feed is cut into stretches. A stretch's baskets are tried against the lists as they were
published before it began, so nothing is predicted from itself.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import filterfalse, islice, pairwise
from random import Random

import numpy as np

from stream_fim.baskets.account import Account
from stream_fim.baskets.batch import NO_TIME, Batch
from stream_fim.baskets.catalogue import Catalogue
from stream_fim.baskets.intake import Intake
from stream_fim.baskets.scopes import ALL, scope_name
from stream_fim.events.types import Event
from stream_fim.native.arrays import Ints
from stream_fim.recommend.recommender import Recommender
from stream_fim.recommend.related import Related
from stream_fim.sequences.customers import NOBODY, customer_keys
from stream_fim.settings.sequences import CUSTOMER
from stream_fim.settings.stream import Shape, StreamSettings
from stream_fim.streaming.stream import Stream

OFFERS, SELLERS = "offers", "best sellers"
IN_STORE, WITH_HISTORY = "offers in the basket's own scope", "offers with history"
_MOST_TRIED = 2000
"""Of the baskets that are read at once, in one stretch."""

Rival = Callable[[Related], Callable[[list[str], int], Iterable[str]]]
"""Fits a model to the miner's window, and returns its offers for a basket and a limit."""


@dataclass
class Score:
    tried: int = 0
    hits: Counter[str] = field(default_factory=Counter)
    """By model."""

    def rates(self) -> dict[str, float]:
        return {model: hits / self.tried for model, hits in self.hits.items()}


class Backtest:
    """There are `stretches` to a window. `history` needs batches that name customers."""

    def __init__(
        self,
        settings: StreamSettings,
        limit: int = 10,
        history: bool = False,
        stretches: int = 28,
        rivals: Mapping[str, Rival] = {},
    ) -> None:
        self.stream = Stream(settings.replace(emit=["related"], min_support=1))
        self.filling, self.full = Score(), Score()
        """Before the first window has filled, and after."""
        self._limit, self._stretches, self._rivals = limit, stretches, rivals
        self._catalogue = Catalogue(settings)
        self._recommender, self._unapplied = Recommender(), list[Event]()
        self._fitted: dict[str, Callable[[list[str], int], Iterable[str]]] = {}
        self._first: int | None = None
        self._stretch = self._records = 0
        self._has_history = history
        self._history: dict[int, deque[tuple[int, list[str]]]] = defaultdict(deque)
        self._random = Random(0)

    def add(self, batch: Batch) -> Iterator[list[Event]]:
        """Try the baskets, and then mine them. Yields the events."""
        stretches = self._stretches_of(batch)
        edges = [0, *(np.flatnonzero(np.diff(stretches)) + 1).tolist(), len(batch)]
        for start, stop in pairwise(edges) if len(batch) else ():
            if self._first is None or stretches[start] > self._stretch:
                self._begin(int(stretches[start]))
            self._try(batch.slice(start, stop))
            for step in self.stream.steps(batch.slice(start, stop)):
                self._unapplied += step.events
                yield step.events

    def _stretches_of(self, batch: Batch) -> Ints:
        shape = self.stream.shape or self.stream.settings.shape(batch.times is not None)
        places = np.arange(self._records, self._records + len(batch))
        self._records += len(batch)
        if shape.timed and batch.times is not None:
            # A record with no time goes with the next that has one.
            dated = np.where(batch.times == NO_TIME, batch.times.max(initial=0), batch.times)
            places = np.minimum.accumulate(dated[::-1])[::-1]
        return places // (self._blocks_in(shape) * shape.slide.size)

    def _begin(self, stretch: int) -> None:
        self._first, self._stretch = stretch if self._first is None else self._first, stretch
        self._recommender.apply(self._unapplied)
        self._unapplied = []
        if self._is_full and ALL in self.stream.scopes:
            related = self.stream.scopes[ALL].related
            self._fitted = {name: fit(related) for name, fit in self._rivals.items()}

    @property
    def _is_full(self) -> bool:
        if (shape := self.stream.shape) is None or self._first is None:
            return False
        return (self._stretch - self._first) * self._blocks_in(shape) >= shape.blocks

    def _blocks_in(self, shape: Shape) -> int:
        """How many make a stretch."""
        return max(1, shape.blocks // self._stretches)

    def _try(self, batch: Batch) -> None:
        catalogue, by = self._catalogue, self.stream.settings.scope
        accepted = Intake(catalogue, Account()).accept(batch)
        baskets = catalogue.mined(accepted.baskets)
        baskets = baskets.where(catalogue.products[baskets.values])
        rows = np.flatnonzero(baskets.lengths > 1)[: None if self._recommender.chain.lists else 0]
        customers = customer_keys(batch.fields.get(CUSTOMER, np.full(len(batch), None)))
        customers, stores = customers[accepted.rows].tolist(), batch.fields.get(by or "")
        rows = rows[:: len(rows) // _MOST_TRIED + 1]
        tried = baskets.take(rows)
        best = self._recommender.recommend([], self._limit + int(tried.lengths.max(initial=0)))
        sellers = [catalogue.fold(offer.item) for offer in best]
        for row, items in zip(rows.tolist(), tried.tolist(), strict=True):
            store = None if stores is None else stores[accepted.rows[row]]
            scope = None if store is None or by is None else scope_name(by, store)
            history = self._bought(customers[row]) if self._has_history else None
            self._try_one(sorted(catalogue.names[items]), scope, history, sellers)
        for row, items in enumerate(baskets.tolist() if self._has_history else ()):
            if customers[row] != NOBODY:
                self._history[customers[row]].append((self._stretch, list(catalogue.names[items])))

    def _bought(self, customer: int) -> list[str]:
        """In the stretches of the last window, and so not in this one."""
        visits = self._history.get(customer, deque())
        while visits and visits[0][0] < self._stretch - self._stretches:
            visits.popleft()
        return [item for stretch, items in visits if stretch < self._stretch for item in items]

    def _try_one(
        self, basket: list[str], scope: str | None, history: list[str] | None, sellers: list[str]
    ) -> None:
        fold, recommend, limit = self._catalogue.fold, self._recommender.recommend, self._limit
        hidden = fold(basket.pop(self._random.randrange(len(basket))))
        answers = {OFFERS: recommend(basket, limit)}
        if self.stream.settings.scope:
            answers[IN_STORE] = recommend(basket, limit, scope or ALL)
        if history is not None:
            answers[WITH_HISTORY] = recommend(basket, limit, history=history)
        others = islice(filterfalse(set(map(fold, basket)).__contains__, sellers), limit)
        offered: dict[str, Iterable[str]] = {OFFERS: (), SELLERS: others}
        offered |= {model: [offer.item for offer in answer] for model, answer in answers.items()}
        offered |= {model: offers(basket, limit) for model, offers in self._fitted.items()}
        score = self.full if self._is_full else self.filling
        score.tried += 1
        for model, items in offered.items():
            score.hits[model] += hidden in map(fold, items)
