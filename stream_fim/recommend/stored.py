"""The published lists in storage: an entry for each, and one for how far their upkeep has got."""

from itertools import pairwise

import msgspec
import numpy as np
from msgspec.structs import replace

from stream_fim.checkpointing.journal import Journal, Stored
from stream_fim.native.arrays import Ints, Records, grown, offsets_of
from stream_fim.recommend.lists import OFFER, Lists
from stream_fim.recommend.sources import Sources

NO_BLOCK = -(1 << 62)
_PROGRESS, _LIST = "related", "related/"
_ENTRY = np.dtype([("key", np.uint64), ("is_outdated", np.bool_)])
"""A source's stored list. The key is 0 if there is none, and outlives the source's item."""


class UpkeepState(msgspec.Struct, array_like=True):
    """As the last round left it, so that other slides write nothing."""

    baskets: int = 0
    newest: int = NO_BLOCK
    """The window's newest block with baskets."""
    taxonomy: str = ""
    """A digest of the one that the lists were published with."""
    wear: bytes = b""


class _StoredList(msgspec.Struct, array_like=True, gc=False):
    source: int | str
    """An item's number, or a category."""
    count: int
    baskets: int
    offers: bytes


class StoredLists:
    def __init__(self, journal: Journal, sources: Sources, lists: Lists, emitted: bool) -> None:
        self.progress = UpkeepState()
        self.wear: Ints = np.zeros(0, np.uint8)
        """By source, for `Upkeep`. Other categories bring an exact round, which clears it."""
        self.was_found = False
        self.unwanted: dict[str, str] = {}
        """The keys of the entries that these settings do not publish, and their lists' items."""
        self._journal, self._emitted = journal, emitted
        self._sources, self._lists = sources, lists
        self._entries: Records = np.zeros(0, _ENTRY)

    def note(self, *changed: Ints) -> None:
        """Take the sources whose lists have been replaced or removed, for `save`."""
        if self._emitted and self._journal.kept:
            self._entries = grown(self._entries, len(self._sources))
            for sources in changed:
                self._entries["is_outdated"][sources] = True

    def save(self) -> None:
        if self._emitted:
            self._journal.defer(_PROGRESS, self._write)

    def _write(self) -> None:
        journal, keys, lists = self._journal, self._entries["key"], self._lists
        journal.put(_PROGRESS, replace(self.progress, wear=self.wear.tobytes().rstrip(b"\0")))
        if not len(changed := np.flatnonzero(self._entries["is_outdated"])):
            return
        listed, old = changed[lists.heads["count"][changed] > 0], keys[changed]
        self._entries[changed] = 0
        keys[listed] = self._sources.keys()[listed]
        for key in old[(old != 0) & (old != keys[changed])].tolist():
            journal.delete(f"{_LIST}{key:x}")
        (offsets, offers), first_item = lists.take(listed), self._sources.first_item
        packed, edges = offers.tobytes(), pairwise((offsets * OFFER.itemsize).tolist())
        columns = listed.tolist(), keys[listed].tolist(), lists.heads.take(listed).tolist()
        for source, key, head, (start, stop) in zip(*columns, edges, strict=True):
            own = source - first_item if source >= first_item else self._sources.labels[source]
            journal.put(f"{_LIST}{key:x}", _StoredList(own, head[0], head[1], packed[start:stop]))

    def withdraw(self) -> list[str]:
        """Delete what is `unwanted`. Returns the items whose lists have gone."""
        unwanted, self.unwanted = self.unwanted, {}
        for key in unwanted:
            self._journal.delete(key)
        return sorted(filter(None, unwanted.values()))

    def restore(self, stored: Stored) -> None:
        if _PROGRESS in stored and self._emitted:
            self.progress, self.was_found = stored.take(_PROGRESS, UpkeepState), True
            self.wear = np.frombuffer(self.progress.wear, np.uint8).copy()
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
            offers = np.frombuffer(b"".join(entry.offers for entry in entries), OFFER)
            figures = [(e.count, e.baskets, len(e.offers) // OFFER.itemsize) for e in entries]
            counts, baskets, lengths = np.array(figures).T
            listed, self._entries = np.array(list(found)), np.zeros(len(sources), _ENTRY)
            self._entries["key"][listed] = sources.keys()[listed]
            lists.make_room(len(sources))
            lists.put(listed, counts, baskets, (offsets_of(lengths), offers))
