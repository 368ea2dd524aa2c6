"""What to offer with a basket: the sum of its products' lists.

If those are too few, there follow the lists of the shopper's history, those of the products'
categories from narrow to wide, and then best sellers. `Miner`, `serve`, a `mine` result and
`backtest` all feed their `related` events to this one class.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice, zip_longest
from operator import itemgetter
from struct import Struct

from stream_fim.baskets.scopes import ALL
from stream_fim.errors import UsageError
from stream_fim.events.keys import Key
from stream_fim.events.types import Event, RelatedLeft, RelatedUpdated
from stream_fim.recommend.live import LiveCounts
from stream_fim.recommend.offers import Evidence, Reason, Recommendation, Recommendations
from stream_fim.recommend.scores import ranked
from stream_fim.recommend.shelf import Listed, Shelf, key_of
from stream_fim.recommend.weights import UNIT
from stream_fim.settings.values import fold, whole

STORE_BASKETS = 30
"""A store's list counts for as much as the chain's when its product is in so many baskets."""
_REPEAT = 0.08
"""The weight of a product for each time in the history, times the fourth root of its support."""
_ENTRY = Struct("qqq")

_SOURCE_NAME = itemgetter(0)
_GONE = RelatedLeft, Key

_Term = tuple[str, Shelf | None, Listed, float, Reason]
"""An item, a shelf, its list there, and a factor. With no shelf, it stands for the item itself."""
_Wanted = Callable[[int], bool]


class Recommender:
    def __init__(self) -> None:
        self.chain = Shelf(ALL)
        self.shelves = {ALL: self.chain}
        self._is_cased = self.has_categories = False

    def attach(self, scope: str, live: LiveCounts | None) -> None:
        """Start a scope afresh, with counts from a miner's window. None forgets a store."""
        self.shelves[scope] = Shelf(scope, live)
        self.chain = self.shelves[ALL]
        self._tidy(scope)

    def apply(self, events: Iterable[Event | Key]) -> None:
        """Other events are passed over. A key is a tombstone's."""
        changes: dict[str, dict[int, RelatedUpdated | None]] = defaultdict(dict)
        for event in events:
            if isinstance(event, RelatedUpdated):
                self._is_cased = bool(event.case_sensitive)
                self.has_categories |= bool(event.categories)
                changes[event.scope][self._key(event.item)] = event
            elif isinstance(event, _GONE) and event.item:
                changes[event.scope][self._key(event.item)] = None
        for scope, own in changes.items():
            self.shelves.setdefault(scope, Shelf(scope)).apply(own)
            self._tidy(scope)

    def recommend(
        self,
        items: Sequence[str],
        limit: int = 10,
        scope: str = ALL,
        exclude: Sequence[str] = (),
        category: str | None = None,
        history: Sequence[str] = (),
    ) -> Recommendations:
        if type(limit) is not int or limit < 0:
            limit = whole("limit", limit, at_least=0)
        store, is_cased = None if scope == ALL else self.shelves.get(scope), self._is_cased
        basket = {key_of(item, is_cased): item for item in items}
        barred = {*basket, *map(self._key, exclude)}
        wanted, offers = self._wanted(barred, category), Recommendations()
        for terms in self._tiers(basket, store, history) if limit else ():
            if terms:
                offers += self._best(terms, limit - len(offers), wanted, barred)
            if len(offers) == limit:
                break
        for shelf in (store, self.chain) if len(offers) < limit else ():
            for key, support in islice(shelf.sellers(wanted), limit - len(offers)) if shelf else ():
                seller = self.chain.lists[key]
                offers.append(
                    Recommendation(seller.item, "best_seller", support, None, seller.name)
                )
                barred.add(key)
        asked = basket | {self._key(item): item for item in history} if history else basket
        if not asked.keys() <= self.chain.lists.keys():
            offers.unknown = [item for key, item in asked.items() if not self._knows(key, item)]
        return offers

    def _tidy(self, scope: str) -> None:
        shelf = self.shelves[scope]
        if not (shelf.lists or shelf.live or shelf is self.chain):
            del self.shelves[scope]

    def _key(self, item: str) -> int:
        return key_of(item, self._is_cased)

    def _knows(self, key: int, item: str) -> bool:
        live = self.chain.live
        is_sold = key in self.chain.lists or (live is not None and live.sales(item) > 0)
        return is_sold or bool(self._categories(key, item))

    def _categories(self, key: int, item: str) -> tuple[str, ...]:
        if listed := self.chain.lists.get(key):
            return listed.categories
        return self.chain.live.sources.catalogue.categories_of(item) if self.chain.live else ()

    def _wanted(self, barred: set[int], category: str | None) -> _Wanted:
        """Whether the product with a key may be offered. It heeds later additions to `barred`."""
        lists = self.chain.lists
        if category is None:
            return lambda key: key not in barred and key in lists
        if not isinstance(category, str):
            raise UsageError(f"category must be the name of one category; got {category!r}")
        if lists and not self.has_categories:
            raise UsageError("category cannot be used: the miner was given no products or taxonomy")
        name = fold(category)
        return lambda k: k not in barred and k in lists and name in _names(lists[k].categories)

    def _tiers(
        self, basket: dict[int, str], store: Shelf | None, history: Sequence[str]
    ) -> Iterator[list[_Term]]:
        terms = self._terms(basket, store, "rule")
        bought = Counter(map(self._key, history)) if history else {}
        for key, times in bought.items():
            if (listed := self.chain.lists.get(key)) and listed.kind is None:
                factor = _REPEAT * times * listed.support**0.25
                terms.append((listed.item, None, listed, factor, "history"))
        yield terms
        yield self._terms(bought, store, "history")
        for level in zip_longest(*(self._categories(*pair) for pair in basket.items())):
            yield self._terms(dict.fromkeys(map(self._key, filter(None, level))), None, "category")

    def _terms(self, keys: Iterable[int], store: Shelf | None, reason: Reason) -> list[_Term]:
        """The more of a store's baskets hold a product, the more its own list counts for."""
        chain, terms = self.chain, list[_Term]()
        for key in keys:
            share = 0.0
            if store is not None and (own := store.lists.get(key)) and own.weights:
                share = own.count / (own.count + STORE_BASKETS)
                terms.append((own.item, store, own, share, reason))
            if (listed := chain.lists.get(key)) and listed.weights:
                why = "category" if listed.kind == "category" else reason
                terms.append((listed.item, chain, listed, 1 - share, why))
        return terms

    def _best(
        self, terms: list[_Term], limit: int, wanted: _Wanted, barred: set[int]
    ) -> list[Recommendation]:
        """Ties between offers, or their rules, go by name. What it returns is then barred."""
        products, chosen, least = self.chain.lists, [], 0
        terms.sort(key=_SOURCE_NAME)
        lists = [t[2].weights if t[1] else _ENTRY.pack(t[2].key, UNIT, 0) for t in terms]
        for total, key, term, slot in ranked(lists, [t[3] for t in terms], limit + len(barred) + 1):
            if total < least:
                break
            if not wanted(key):
                continue
            (name, shelf, listed, _, reason), product, rule = terms[term], products[key], None
            if shelf is not None:
                both, tried, sold, baskets = shelf.counts(listed, slot)
                if not both:  # Its baskets have left the window since it was listed.
                    continue
                lift = both * baskets / (tried * sold)
                rule = Evidence((name,), both, tried, both / tried, lift, shelf.scope)
            offer = Recommendation(product.item, reason, total / UNIT, rule, product.name)
            chosen.append((-total, product.item, key, offer))
            if len(chosen) == limit:
                least = total
        chosen = sorted(chosen)[:limit]
        barred.update([row[2] for row in chosen])
        return [row[3] for row in chosen]


@lru_cache(maxsize=1 << 16)
def _names(categories: tuple[str, ...]) -> frozenset[str]:
    """A category can be asked for with its level or without."""
    return frozenset(fold(n) for label in categories for n in (label, label.partition(":")[2]))
