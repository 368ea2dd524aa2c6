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

from stream_fim.native.arrays import Flags, Floats, Ints, Ragged, Records, offsets_of
from stream_fim.native.jit import kernel, step
from stream_fim.rules.measures import MEASURES, Counts
from stream_fim.settings.values import whole

_Z = 1.96
_OFFER = np.dtype(
    [
        ("score", "f8"),
        ("product", "i4"),
        ("place", "i4"),  # the product's, in the alphabet
        ("start", "i4"),  # where the antecedent is among all antecedents' items
        ("length", "i4"),
        ("other", "i4"),  # one more of its items, which most baskets lack
        ("rule", "i4"),
    ]
)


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
        self._values, self._counts = antecedents.values, counts
        self._sales, self._baskets = sales, baskets
        self._labels, self._names = labels, names or {}
        self._made: dict[int, Recommendation] = {}
        self._encoded: dict[int, bytes] = {}
        self._lifts = MEASURES["lift"](counts)
        if products is None:
            products = np.ones(len(labels), np.bool_)
        rules = offering_rules(consequents, counts, products)
        items = consequents.values[consequents.offsets[rules]]
        sellers = np.flatnonzero((sales > 0) & products[: len(sales)])

        # Ties go by spelling, which unlike item numbers is the same in every process.
        shared = np.bincount(antecedents.values, minlength=len(labels))
        named = shared > 0
        named[items] = named[sellers] = True
        spelled = sorted(np.flatnonzero(named).tolist(), key=labels.__getitem__)
        self._places = places = np.zeros(len(labels), np.int32)
        places[spelled] = np.arange(len(spelled))
        self._sellers = sellers[np.lexsort((places[sellers], -sales[sellers]))]

        offers = np.empty(len(rules), _OFFER)
        offers["score"] = assured_confidence(counts)[rules]
        offers["product"], offers["place"] = items, places[items]
        offers["start"], offers["length"] = antecedents.offsets[rules], antecedents.lengths[rules]
        offers["rule"] = rules
        files = _least_shared(offers, antecedents.values, shared)
        self._starts = offsets_of(np.bincount(files, minlength=len(labels)))
        self._offers = _filed(offers, files, np.argsort(-offers["score"]), self._starts)

    def recommend(self, basket: Sequence[int], limit: int = 10) -> list[Recommendation]:
        """The likeliest further items, each once, by its strongest rule; then best sellers."""
        made = self._made
        return [
            made.get(choice) or made.setdefault(choice, self._make(choice))
            for choice in self._choices(basket, limit)
        ]

    def as_json(self, basket: Sequence[int], limit: int) -> bytes:
        """`recommend`, for a server: each recommendation is encoded only once."""
        encoded = self._encoded
        parts = [
            encoded.get(c) or encoded.setdefault(c, msgspec.json.encode(self._make(c)))
            for c in self._choices(basket, limit)
        ]
        return b"[%b]" % b",".join(parts)

    def _choices(self, basket: Sequence[int], limit: int) -> list[int]:
        if type(limit) is not int or limit < 0:
            limit = whole("limit", limit, at_least=0)
        index = self._starts, self._offers, self._values, self._places, self._sellers
        limit = min(limit, len(self._starts))
        choices: list[int] = _choose(*index, np.array(basket, np.int64), limit).tolist()
        return choices

    def _make(self, choice: int) -> Recommendation:
        if choice < 0:
            item, evidence = ~choice, None
            score = self._sales.item(item) / self._baskets
        else:
            score, item, _, start, length, _, rule = self._offers.item(choice)
            numbers = self._values[start : start + length].tolist()
            antecedent = tuple(sorted([self._labels[number] for number in numbers]))
            count, tried = self._counts.count.item(rule), self._counts.antecedent_count.item(rule)
            evidence = Evidence(antecedent, count, tried, count / tried, self._lifts.item(rule))
        label = self._labels[item]
        reason: Any = "rule" if evidence else "best_seller"
        return Recommendation(label, reason, score, evidence, self._names.get(label, UNSET))


@kernel
def _least_shared(offers: Records, values: Ints, shared: Ints) -> Ints:
    """The file of each offer. Its `other` is set too."""
    files = np.empty(len(offers), np.int64)
    for place, offer in enumerate(offers):
        file = offer.other = values[offer.start]
        for item in values[offer.start + 1 : offer.start + offer.length]:
            offer.other, file = (file, item) if shared[item] < shared[file] else (item, file)
        files[place] = file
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
def _first_unshared(one: Any, other: Any, values: Ints, places: Ints) -> int:
    """The first place in the alphabet of an item that only the one's antecedent has."""
    first = len(places)
    for own in range(one.start, one.start + one.length):
        shared = False
        for place in range(other.start, other.start + other.length):
            shared |= values[place] == values[own]
        first = first if shared else min(first, places[values[own]])
    return first


@step
def _displaces(one: Any, other: Any, values: Ints, places: Ints) -> bool:
    """Of two rules for one product that are otherwise tied, the antecedents' names decide."""
    if _beats(one, other) or _beats(other, one):
        return _beats(one, other)
    return _first_unshared(one, other, values, places) < _first_unshared(other, one, values, places)


@step
def _enlist(
    offers: Records, offer: int, chosen: Ints, size: int, values: Ints, places: Ints
) -> int:
    """Keep `chosen[:size]` the best offers in order, one for each item. Returns its new size."""
    slot = 0
    while slot < size and offers[chosen[slot]].product != offers[offer].product:
        slot += 1
    if slot == size and size < len(chosen):
        size += 1
    else:
        slot = min(slot, size - 1)
        if not _displaces(offers[offer], offers[chosen[slot]], values, places):
            return size
    while slot > 0 and _beats(offers[offer], offers[chosen[slot - 1]]):
        chosen[slot] = chosen[slot - 1]
        slot -= 1
    chosen[slot] = offer
    return size


@step
def _applies(offer: Any, values: Ints, taken: Flags) -> bool:
    if taken[offer.product] or not taken[offer.other]:
        return False
    if offer.length > 2:
        for place in range(offer.start, offer.start + offer.length):
            if not taken[values[place]]:
                return False
    return True


@kernel
def _choose(
    starts: Ints,
    offers: Records,
    values: Ints,
    places: Ints,
    sellers: Ints,
    basket: Ints,
    limit: int,
) -> Ints:
    """Places in `offers`, and then best sellers as ``~item``."""
    taken = np.zeros(len(starts) - 1, np.bool_)
    known = 0
    for item in basket:
        if 0 <= item < len(taken) and not taken[item]:
            taken[item], basket[known] = True, item
            known += 1
    chosen, size = np.empty(limit, np.int64), 0
    weakest = 0.0 if limit else np.inf
    for item in basket[:known]:
        for at in range(starts[item], starts[item + 1]):
            if offers[at].score < weakest:
                break
            if _applies(offers[at], values, taken):
                size = _enlist(offers, at, chosen, size, values, places)
                if size == limit:
                    weakest = offers[chosen[-1]].score
    for at in chosen[:size]:
        taken[offers[at].product] = True
    for item in sellers:
        if size == limit:
            break
        if not taken[item]:
            chosen[size] = ~item
            size += 1
    return chosen[:size]
