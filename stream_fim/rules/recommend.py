"""What to offer with a basket.

Each rule is filed under the item of its antecedent that the fewest rules share, strongest rule
first. A query reads only the files of the basket's items, and leaves each one at the first rule
too weak to make the list. So its cost follows the basket, not the number of rules.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import msgspec
import numpy as np
from msgspec import UNSET, UnsetType

from stream_fim.arrays import Flags, Floats, Ints, Ragged, Records, offsets_of
from stream_fim.jit import kernel, step
from stream_fim.rules.measures import MEASURES, Counts
from stream_fim.settings.values import whole

_Z = 1.96
_OFFER = np.dtype(
    [("score", "f8"), ("product", "i4"), ("place", "i4"), ("length", "i4"), ("rule", "i4")]
)
"""A rule as it is filed. `place` is its item's in the alphabet, and `length` its antecedent's."""


class Evidence(msgspec.Struct, frozen=True, gc=False):
    """Of `antecedent_count` baskets with the antecedent, `count` held the item too."""

    antecedent: tuple[str, ...]
    count: int
    antecedent_count: int
    confidence: float
    lift: float


class Recommendation(msgspec.Struct, frozen=True, gc=False):
    item: str
    reason: Literal["rule", "best_seller"]
    score: float
    """The rule's `assured_confidence`, or a best seller's support."""
    rule: Evidence | None = None
    name: str | UnsetType = UNSET


def assured_confidence(counts: Counts) -> Floats:
    """The lower end of the confidence's 95% Wilson interval: 3 of 3 ranks below 80 of 100.

    >>> counts = Counts(*np.array([[3, 80], [3, 100], [9, 99], [999, 999]]))
    >>> assured_confidence(counts).round(2).tolist()
    [0.44, 0.71]
    """
    hits, trials = counts.count.astype(float), counts.antecedent_count
    margin = _Z * np.sqrt(hits * (trials - hits) / trials + _Z**2 / 4)
    return np.asarray((hits + _Z**2 / 2 - margin) / (trials + _Z**2))


def offering_rules(consequents: Ragged, counts: Counts, products: Flags) -> Ints:
    """The rules that can support an offer: those that make one product no less likely."""
    rows = np.flatnonzero((consequents.lengths == 1) & (MEASURES["lift"](counts) >= 1))
    return rows[products[consequents.values[consequents.offsets[rows]]]]


class Recommender:
    """An index of one window's rules, in item numbers. Build another when they change.

    `sales` is each item's count among the `baskets`, `labels` its spelling, `names` the product
    names of item codes, and `products` false for what cannot be offered, such as a category.
    """

    def __init__(
        self,
        antecedents: Ragged,
        consequents: Ragged,
        counts: Counts,
        sales: Ints,
        baskets: int,
        labels: Sequence[str],
        names: Mapping[str, str] | None = None,
        products: Flags | None = None,
    ) -> None:
        self._antecedents, self._counts = antecedents, counts
        self._sales, self._baskets = sales, baskets
        self._labels, self._names = labels, names or {}
        self._made: dict[int, Recommendation] = {}
        self._lifts = MEASURES["lift"](counts)
        if products is None:
            products = np.ones(len(labels), np.bool_)
        rules = offering_rules(consequents, counts, products)
        items = consequents.values[consequents.offsets[rules]]
        sellers = np.flatnonzero((sales > 0) & products[: len(sales)])

        # Ties go by spelling, which unlike item numbers is the same in every process.
        offered = np.bincount(items, minlength=len(labels)) > 0
        offered[sellers] = True
        spelled = sorted(np.flatnonzero(offered).tolist(), key=labels.__getitem__)
        places = np.zeros(len(labels), np.int32)
        places[spelled] = np.arange(len(spelled))
        self._sellers = sellers[np.lexsort((places[sellers], -sales[sellers]))]

        offers = np.empty(len(rules), _OFFER)
        offers["score"] = assured_confidence(counts)[rules]
        offers["product"], offers["place"] = items, places[items]
        offers["length"], offers["rule"] = antecedents.lengths[rules], rules
        shared = np.bincount(antecedents.values, minlength=len(labels))
        files = _least_shared(*antecedents, rules, shared)
        self._starts = offsets_of(np.bincount(files, minlength=len(labels)))
        self._offers = _filed(offers, files, np.argsort(-offers["score"]), self._starts)

    def recommend(self, basket: Sequence[int], limit: int = 10) -> list[Recommendation]:
        """The likeliest further items, each once, by its strongest rule; then best sellers."""
        if type(limit) is not int or limit < 0:
            limit = whole("limit", limit, at_least=0)
        choices = _choose(
            self._starts,
            self._offers,
            *self._antecedents,
            self._sellers,
            np.array(basket, np.int64),
            min(limit, len(self._starts)),
        )
        made = self._made
        return [made.get(choice) or self._make(choice) for choice in choices.tolist()]

    def _make(self, choice: int) -> Recommendation:
        if choice < 0:
            item, evidence = ~choice, None
            score = self._sales.item(item) / self._baskets
        else:
            score, item, _, length, rule = self._offers.item(choice)
            start = self._antecedents.offsets.item(rule)
            numbers = self._antecedents.values[start : start + length].tolist()
            antecedent = tuple(sorted([self._labels[number] for number in numbers]))
            count, tried = self._counts.count.item(rule), self._counts.antecedent_count.item(rule)
            evidence = Evidence(antecedent, count, tried, count / tried, self._lifts.item(rule))
        label = self._labels[item]
        reason: Any = "rule" if evidence else "best_seller"
        made = Recommendation(label, reason, score, evidence, self._names.get(label, UNSET))
        self._made[choice] = made
        return made


@kernel
def _least_shared(offsets: Ints, values: Ints, rules: Ints, shared: Ints) -> Ints:
    files = np.empty(len(rules), np.int64)
    for place, rule in enumerate(rules):
        files[place] = values[offsets[rule]]
        for at in range(offsets[rule] + 1, offsets[rule + 1]):
            if shared[values[at]] < shared[files[place]]:
                files[place] = values[at]
    return files


@kernel
def _filed(offers: Records, files: Ints, order: Ints, starts: Ints) -> Records:
    """A counting sort by file, which keeps `order` within each."""
    filed, ends = np.empty_like(offers), starts.copy()
    for offer in order:
        filed[ends[files[offer]]] = offers[offer]
        ends[files[offer]] += 1
    return filed


@step
def _beats(one: Any, other: Any) -> bool:
    return (-one.score, one.place, one.length) < (-other.score, other.place, other.length)


@step
def _enlist(offers: Records, offer: int, chosen: Ints, size: int) -> int:
    """Keep `chosen[:size]` the best offers in order, one for each item. Returns its new size."""
    slot = 0
    while slot < size and offers[chosen[slot]].product != offers[offer].product:
        slot += 1
    if slot == size and size < len(chosen):
        size += 1
    else:
        slot = min(slot, size - 1)
        if not _beats(offers[offer], offers[chosen[slot]]):
            return size
    while slot > 0 and _beats(offers[offer], offers[chosen[slot - 1]]):
        chosen[slot] = chosen[slot - 1]
        slot -= 1
    chosen[slot] = offer
    return size


@kernel
def _choose(
    starts: Ints,
    offers: Records,
    offsets: Ints,
    values: Ints,
    sellers: Ints,
    basket: Ints,
    limit: int,
) -> Ints:
    """Places in `offers`, and then best sellers as ``~item``."""
    taken = np.zeros(len(starts) - 1, np.bool_)
    basket = basket[(basket >= 0) & (basket < len(taken))]
    taken[basket] = True
    chosen, size = np.empty(limit, np.int64), 0
    for item in basket:
        for at in range(starts[item], starts[item + 1]):
            offer = offers[at]
            if size == limit and (limit == 0 or offer.score < offers[chosen[-1]].score):
                break
            applies = not taken[offer.product]
            for place in range(offsets[offer.rule], offsets[offer.rule + 1]):
                applies &= taken[values[place]]
            if applies:
                size = _enlist(offers, at, chosen, size)
    for at in chosen[:size]:
        taken[offers[at].product] = True
    for item in sellers:
        if size == limit:
            break
        if not taken[item]:
            chosen[size] = ~item
            size += 1
    return chosen[:size]
