"""The published lists in storage: an entry for each, and one for how far their upkeep has got."""

from itertools import pairwise

import msgspec
import numpy as np

from stream_fim.checkpointing.journal import Journal, Stored
from stream_fim.native.arrays import Ints, offsets_of
from stream_fim.recommend.lists import Lists
from stream_fim.recommend.sample import Sample
from stream_fim.recommend.sources import Sources
from stream_fim.recommend.weights import OFFER

_PROGRESS, _LIST = "related", "related/"


class UpkeepState(msgspec.Struct, array_like=True):
    changed: int = 0
    """Baskets since the last round."""
    rota: int = 0
    taxonomy: str = ""
    """A digest of the one that the lists were published with."""
    strides: dict[int, int] = {}


class _StoredList(msgspec.Struct, array_like=True, gc=False):
    source: int | str
    """An item's number, or a category."""
    count: int
    baskets: int
    offers: bytes
    """With item numbers, which unlike sources do not depend on the number of categories."""


class StoredLists:
    def __init__(
        self, journal: Journal, sources: Sources, sample: Sample, lists: Lists, emitted: bool
    ) -> None:
        self.progress = UpkeepState()
        self.was_found = False
        self.unwanted: dict[str, str] = {}
        """The keys of the entries that these settings do not publish, and their lists' items."""
        self._journal, self._emitted = journal, emitted
        self._sources, self._sample, self._lists = sources, sample, lists
        self._unwritten: set[int] = set()

    def note(self, left: Ints, updated: Ints) -> None:
        """Take a round's sources, for `save`."""
        if self._emitted and self._journal.kept:
            for key in self._sources.keys()[left].tolist():
                self._journal.delete(f"{_LIST}{key:x}")
            self._unwritten.update(updated.tolist())
            self._unwritten.difference_update(left.tolist())

    def save(self) -> None:
        if self._emitted:
            self._journal.defer(_PROGRESS, self._write)

    def _write(self) -> None:
        self.progress.strides = self._sample.strides
        self._journal.put(_PROGRESS, self.progress)
        if not self._unwritten:
            return
        changed, self._unwritten = np.array(sorted(self._unwritten)), set()
        (offsets, offers), first_item = self._lists.take(changed), self._sources.first_item
        offers["item"] -= first_item
        packed, edges = offers.tobytes(), pairwise((offsets * OFFER.itemsize).tolist())
        columns = changed, self._sources.keys()[changed], self._lists.heads[changed]
        for source, key, head, (start, stop) in zip(
            *map(np.ndarray.tolist, columns), edges, strict=True
        ):
            own = source - first_item if source >= first_item else self._sources.labels[source]
            entry = _StoredList(own, head[0], head[1], packed[start:stop])
            self._journal.put(f"{_LIST}{key:x}", entry)

    def withdraw(self) -> list[str]:
        """Delete what is `unwanted`. Returns the items whose lists have gone."""
        unwanted, self.unwanted = self.unwanted, {}
        for key in unwanted:
            self._journal.delete(key)
        return sorted(filter(None, unwanted.values()))

    def restore(self, stored: Stored) -> None:
        if _PROGRESS in stored and self._emitted:
            self.progress, self.was_found = stored.take(_PROGRESS, UpkeepState), True
            self._sample.strides = self.progress.strides
        elif _PROGRESS in stored:
            self.unwanted[_PROGRESS] = ""
        sources, lists, found = self._sources, self._lists, dict[int, _StoredList]()
        for key in [key for key in stored if key.startswith(_LIST)]:
            entry = stored.take(key, _StoredList)
            if isinstance(name := entry.source, int):
                source, name = name + sources.first_item, sources.catalogue.names[name]
            else:
                source = sources.codes.get(name, -1)
            if self._emitted and source >= 0:
                found[source] = entry
            else:
                self.unwanted[key] = name
        if entries := found.values():
            offers = np.frombuffer(b"".join(entry.offers for entry in entries), OFFER).copy()
            offers["item"] += sources.first_item
            figures = [(e.count, e.baskets, len(e.offers) // OFFER.itemsize) for e in entries]
            counts, baskets, lengths = np.array(figures).T
            lists.make_room(len(sources))
            lists.put(np.array(list(found)), counts, baskets, (offsets_of(lengths), offers))
