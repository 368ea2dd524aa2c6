"""One scope's lists, as a consumer of its `related` events holds them."""

from array import array
from collections.abc import Callable, Iterator
from itertools import islice
from operator import attrgetter

import msgspec
from xxhash import xxh3_64_intdigest

from stream_fim.events.types import RelatedUpdated
from stream_fim.recommend.live import LiveCounts
from stream_fim.recommend.weights import UNIT
from stream_fim.settings.values import fold

_NAME, _SUPPORT = attrgetter("item"), attrgetter("support")
_LEADERS = 24
"""Where there are live counts, best sellers are put in their order, so many at a time."""


def key_of(item: str, case_sensitive: bool) -> int:
    """A hash of 63 bits that all the spellings of an item share."""
    return xxh3_64_intdigest(fold(item, case_sensitive).encode("utf-8", "surrogatepass")) >> 1


class Listed(msgspec.Struct, gc=False):
    """A `RelatedUpdated`, packed for adding up."""

    key: int
    item: str
    count: int
    baskets: int
    support: float
    name: str | msgspec.UnsetType
    categories: tuple[str, ...]
    kind: str | None
    weights: bytes
    """For `ranked`: each offer's key, weight and slot."""
    counts: "array[int]"
    """Each offer's count and item count."""
    source: int = -1
    """Its number, for live counts."""


class Shelf:
    """Items are held by `key_of`."""

    def __init__(self, scope: str) -> None:
        self.scope = scope
        self.lists: dict[int, Listed] = {}
        self.live: LiveCounts | None = None
        self._sellers: list[Listed] = []

    def put(self, event: RelatedUpdated) -> None:
        cased, weights, counts = bool(event.case_sensitive), array("q"), array("i")
        for slot, offer in enumerate(event.offers):
            weights.extend((key_of(offer.item, cased), round(offer.weight * UNIT), slot))
            counts.extend((offer.count, offer.item_count))
        key, figures = key_of(event.item, cased), (event.count, event.baskets)
        support = event.count / event.baskets
        categories, kind = event.categories or (), event.kind or None
        self.lists[key] = listed = Listed(
            key,
            event.item,
            *figures,
            support,
            event.name,
            categories,
            kind,
            weights.tobytes(),
            counts,
        )
        if self.live is not None:
            listed.source = self.live.source(event.item, kind == "category")

    def counts(self, listed: Listed, slot: int) -> tuple[int, int, int, int]:
        """For an offer in a list: the baskets with both, with each of the two, and all."""
        if self.live is not None:
            return self.live.counts(listed.source, slot)
        return listed.counts[2 * slot], listed.count, listed.counts[2 * slot + 1], listed.baskets

    def rank_sellers(self) -> None:
        """Call after changing the lists, so that no request waits for it."""
        products = [listed for listed in self.lists.values() if listed.kind is None]
        self._sellers = sorted(sorted(products, key=_NAME), key=_SUPPORT, reverse=True)

    def sellers(self, wanted: Callable[[int], bool]) -> Iterator[tuple[int, float]]:
        """The keys of the wanted products and their supports, best first."""
        sellers, live = (s for s in self._sellers if wanted(s.key)), self.live
        if live is None:
            yield from ((s.key, s.support) for s in sellers)
            return
        while some := [(-live.sales(s.item), s.item, s.key) for s in islice(sellers, _LEADERS)]:
            yield from ((key, -sales / live.baskets) for sales, _, key in sorted(some) if sales)
