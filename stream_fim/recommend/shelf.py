"""One scope's lists, as a consumer of its `related` events holds them."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import accumulate, chain, islice, pairwise, takewhile
from math import inf
from operator import attrgetter
from struct import Struct

import msgspec
import numpy as np
from xxhash import xxh3_64_intdigest

from stream_fim.events.types import RelatedUpdated
from stream_fim.recommend.live import LiveCounts
from stream_fim.recommend.weights import UNIT
from stream_fim.settings.values import fold

_ITEM, _COUNTS, _NO = attrgetter("item"), Struct("ii"), (b"", b"")
_LEADERS = 200
_RERANKED = 24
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
    counts: bytes
    """Each offer's count and item count."""
    source: int = -1
    """Its number, for live counts."""


class Shelf:
    """Items are held by `key_of`."""

    def __init__(self, scope: str, live: LiveCounts | None = None) -> None:
        self.scope, self.live = scope, live
        self.lists: dict[int, Listed] = {}
        self._leaders: dict[int, Listed] = {}
        """The products with a support of `_least` or more. Few requests need the others ranked."""
        self._least = inf
        self._ranked_leaders: list[Listed] | None = None
        self._ranked: list[Listed] | None = None

    def apply(self, changes: Mapping[int, RelatedUpdated | None]) -> None:
        """By key: the new list, or None if it has left."""
        events = list(filter(None, changes.values()))
        packed = _packed(events)
        self._ranked_leaders = self._ranked = None
        for key, event in changes.items():
            self._leaders.pop(key, None)
            if event is None:
                self.lists.pop(key, None)
                continue
            figures = event.count, event.baskets, event.count / max(event.baskets, 1)
            described = event.name, event.categories or (), event.kind or None
            self.lists[key] = listed = Listed(key, event.item, *figures, *described, *next(packed))
            if listed.support >= self._least and listed.kind is None:
                self._leaders[key] = listed
            if self.live is not None:
                listed.source = self.live.source(event.item, listed.kind == "category")

    def counts(self, listed: Listed, slot: int) -> tuple[int, int, int, int]:
        """For an offer in a list: the baskets with both, with each of the two, and all."""
        if self.live is not None:
            return self.live.counts(listed.source, slot)
        both, offered = _COUNTS.unpack_from(listed.counts, slot * _COUNTS.size)
        return both, listed.count, offered, listed.baskets

    def sellers(self, wanted: Callable[[int], bool]) -> Iterator[tuple[int, float]]:
        """The keys of the wanted products and their supports, best first."""
        sellers, live = (s for s in self._products() if wanted(s.key)), self.live
        if live is None:
            yield from ((s.key, s.support) for s in sellers)
            return
        while some := [(-live.sales(s.item), s.item, s.key) for s in islice(sellers, _RERANKED)]:
            yield from ((key, -sales / live.baskets) for sales, _, key in sorted(some) if sales)

    def _products(self) -> Iterator[Listed]:
        """By their listed supports."""
        if (leaders := self._ranked_leaders) is None:
            leaders = self._ranked_leaders = _by_support(self._leaders.values())
        yield from leaders
        if (ranked := self._ranked) is None:
            ranked = self._ranked = _by_support(x for x in self.lists.values() if x.kind is None)
            self._least = ranked[:_LEADERS][-1].support if ranked else inf
            self._ranked_leaders = list(takewhile(lambda x: x.support >= self._least, ranked))
            self._leaders = {listed.key: listed for listed in self._ranked_leaders}
        yield from islice(ranked, len(leaders), None)


def _by_support(products: Iterable[Listed]) -> list[Listed]:
    return sorted(sorted(products, key=_ITEM), key=attrgetter("support"), reverse=True)


def _packed(events: list[RelatedUpdated]) -> Iterator[tuple[bytes, bytes]]:
    """Each one's `Listed.weights` and `Listed.counts`."""
    lists = [event.offers for event in events]
    offers, offsets = list(chain.from_iterable(lists)), [0, *accumulate(map(len, lists))]
    is_cased = any(event.case_sensitive for event in events[-1:])
    keys = {item: key_of(item, is_cased) for item in set(map(_ITEM, offers))}
    entries, counts = np.empty((len(offers), 3), np.int64), np.empty((len(offers), 2), np.int32)
    entries[:, 0] = np.fromiter(map(keys.__getitem__, map(_ITEM, offers)), np.int64)
    entries[:, 1] = np.rint(UNIT * np.fromiter(map(attrgetter("weight"), offers), np.float64))
    entries[:, 2] = np.arange(len(offers)) - np.repeat(offsets[:-1], np.diff(offsets))
    counts[:, 0] = np.fromiter(map(attrgetter("count"), offers), np.int32)
    counts[:, 1] = np.fromiter(map(attrgetter("item_count"), offers), np.int32)
    for start, stop in pairwise(offsets):
        yield (entries[start:stop].tobytes(), counts[start:stop].tobytes()) if stop > start else _NO
