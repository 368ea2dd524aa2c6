"""The exact lists of baskets that do not slide."""

from collections.abc import Iterable

import numpy as np

from stream_fim.baskets.catalogue import Catalogue
from stream_fim.baskets.scopes import ALL
from stream_fim.events.stamp import Stamp
from stream_fim.events.types import Event
from stream_fim.native.arrays import Ragged
from stream_fim.recommend.lists import Lists
from stream_fim.recommend.live import LiveCounts
from stream_fim.recommend.recommender import Recommender
from stream_fim.recommend.sample import sample_of, stride_for, thinned
from stream_fim.recommend.sources import Sources
from stream_fim.recommend.updates import every_list
from stream_fim.recommend.weights import fit


class FittedLists:
    """The blocks have so many `lines` in all."""

    def __init__(self, catalogue: Catalogue, blocks: Iterable[Ragged], lines: int) -> None:
        self._sources = sources = Sources(catalogue, with_categories=True)
        stride = stride_for(lines, sources)
        sample = sample_of((thinned(b, n, stride) for n, b in enumerate(blocks)), sources)
        sold, self._lists = np.flatnonzero(sample.sales), Lists()
        new = fit(sample, sources, sold).take(np.arange(len(sold)))
        self._lists.make_room(len(sources))
        self._lists.put(sold, sample.sales[sold], sample.baskets, new)
        self._counts = LiveCounts(sources, self._lists, sample, stride)

    def events(self) -> list[Event]:
        return every_list(self._lists, self._sources, Stamp(ALL, 0, None))

    def recommender(self) -> Recommender:
        recommender = Recommender()
        recommender.attach(ALL, self._counts)
        recommender.apply(self.events())
        return recommender
