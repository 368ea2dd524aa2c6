"""One scope's lists of related products: from its slides to `related` events and stored state."""

from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import pairwise, repeat
from typing import Any

import msgspec
import numpy as np
from msgspec import UNSET
from xxhash import xxh3_64_hexdigest

from stream_fim.baskets.catalogue import Catalogue
from stream_fim.baskets.scopes import ALL
from stream_fim.checkpointing.journal import Journal, Stored
from stream_fim.events.stamp import Stamp
from stream_fim.events.types import Event, Offer, RelatedLeft, RelatedUpdated
from stream_fim.native.arrays import Ints, Ragged, grown
from stream_fim.recommend.lists import Lists
from stream_fim.recommend.live import LiveCounts
from stream_fim.recommend.recommender import Recommender
from stream_fim.recommend.sample import Sample
from stream_fim.recommend.sources import SourceBlock, Sources
from stream_fim.recommend.stored import StoredLists
from stream_fim.recommend.upkeep import MOST_TOLERANCE, ROTA, Upkeep
from stream_fim.recommend.weights import UNIT

FEWEST_IN_A_STORE = 8
"""Baskets that a product needs for a list in a scope other than `all`."""
_NONE = np.zeros(0, np.int64)


class Related:
    """If the lists are not `emitted`, nothing is held or computed until they are asked for."""

    def __init__(
        self, scope: str, catalogue: Catalogue, journal: Journal, tolerance: float, emitted: bool
    ) -> None:
        self.sources = Sources(catalogue, with_categories=scope == ALL)
        self.sample, self.lists = Sample(), Lists()
        self._scope, self._emitted = scope, emitted
        fewest = 1 if scope == ALL else FEWEST_IN_A_STORE
        self._upkeep = Upkeep(min(tolerance, MOST_TOLERANCE), fewest)
        self._stored = StoredLists(journal, self.sources, self.sample, self.lists, emitted)
        self._stored.progress.taxonomy = self._taxonomy_digest()
        self._follows, self._change = emitted, 0
        self._is_unpublished = False
        """Whether a restored window came with no lists. Its next slide publishes them all."""
        self._edited: Ints = _NONE
        """The restored sources whose names or categories have changed."""
        self._recommender: Recommender | None = None

    @property
    def is_behind(self) -> bool:
        """Whether the stored window has published lists that these settings would not."""
        return bool(len(self._edited) or self._stored.unwanted)

    @property
    def is_served(self) -> bool:
        return self._recommender is not None

    def follow(self, entering: Mapping[int, Ragged], expiring: Iterable[int] = ()) -> None:
        """Take a slide's baskets, as they are mined. A block in both has been amended."""
        if not self._follows:
            return
        sample, gains = self.sample, Counter[int]()
        for number in expiring:
            gains[number] = -sample.size_of(number)
            self._tally(sample.drop(number), -1)
        for number, baskets in entering.items():
            gains[number] += baskets.size
            self._tally([sample.add(number, self.sources.block(baskets), len(self.sources))], 1)
        self._tally(sample.thin(), -1)
        entered = sum(max(gain, 0) if gain else 1 for gain in gains.values())
        self._change = max(entered, entered - gains.total())

    def slide(self, stamp: Stamp, last: bool = False, sweeping: bool = False) -> list[Event]:
        """The `last` leaves every list exact. After one that is `sweeping`, absent items go."""
        events: list[Event] = []
        if self._stored.unwanted:
            names = self._stored.withdraw()
            events += stamp.many(RelatedLeft, len(names), names)
        if not self._follows:
            return events
        is_exact = last or self._is_unpublished or len(self._edited) > 0
        upkeep = self._upkeep._replace(tolerance=0) if is_exact else self._upkeep
        if self._is_unpublished:
            self._forget_lists()
        progress = self._stored.progress
        progress.changed += self._change
        is_due = upkeep.is_due(progress.changed, self.sample.window_baskets)
        if is_due or sweeping:
            changes = self._round(upkeep, stamp if self._emitted else self._quiet_stamp())
            events += changes if self._emitted else []
            if self._recommender:
                self._recommender.apply(changes)
        if self._recommender and self._scope != ALL and not self.sample.window_baskets:
            self._recommender.attach(self._scope, None)  # An empty store is freed.
            self._recommender = None
        self._stored.save()
        return events

    def snapshot(self, stamp: Stamp) -> list[Event]:
        """Every list, as it was last published."""
        return self.events(stamp) if self._emitted else []

    def events(self, stamp: Stamp | None = None) -> list[Event]:
        """Every list, emitted or not."""
        listed = np.flatnonzero(self.lists.heads["count"])
        listed = listed[np.argsort(self.sources.keys()[listed])]
        return self._updates(listed, stamp or self._quiet_stamp())

    def start(self, window: Iterable[tuple[int, Ragged]]) -> None:
        """Fit the lists to the window's blocks if no slide has, and keep them up from now on."""
        if not self._follows:
            self._follows = True
            for number, baskets in window:
                self.follow({number: baskets})
        elif not self._is_unpublished:
            return
        self._round(self._upkeep._replace(tolerance=0), self._quiet_stamp())

    def serve(self, recommender: Recommender) -> None:
        """Keep a recommender up with the lists, and with the window's counts, from now on."""
        self._recommender = recommender
        self.lists.counts.fill(0)
        self._tally([self.sample.whole()], 1)
        recommender.attach(self._scope, LiveCounts(self.sources, self.sample, self.lists))
        recommender.apply(self.events())

    def restore(self, stored: Stored, has_slid: bool) -> None:
        """Call when the catalogue is restored, and before `follow`."""
        taxonomy = self._stored.progress.taxonomy
        self._stored.restore(stored)
        progress = self._stored.progress
        self._is_unpublished = self._emitted and has_slid and not self._stored.was_found
        if self._stored.was_found:
            catalogue = self.sources.catalogue
            edited = catalogue.edited[: catalogue.size] | (progress.taxonomy != taxonomy)
            self._edited = np.flatnonzero(edited) + self.sources.first_item
        progress.taxonomy = taxonomy

    def _forget_lists(self) -> None:
        """Those that `start` fitted, since events must not depend on what was asked."""
        listed, self._is_unpublished = np.flatnonzero(self.lists.heads["count"]), False
        self.lists.remove(listed)
        self._stored.note(listed, _NONE)
        if self._recommender:
            self.serve(self._recommender)

    def _taxonomy_digest(self) -> str:
        """The catalogue notices edits to a product table, but not to a taxonomy."""
        taxonomy = self.sources.catalogue.settings.taxonomy
        if taxonomy is None or self._scope != ALL or not self._emitted:
            return ""
        return xxh3_64_hexdigest(msgspec.msgpack.encode(taxonomy.rows))

    def _round(self, upkeep: Upkeep, stamp: Stamp) -> list[Event]:
        progress, sample, lists = self._stored.progress, self.sample, self.lists
        turn = upkeep.turn(progress.changed, sample.window_baskets)
        rota, edited = range(progress.rota, progress.rota + turn), self._edited
        progress.changed, progress.rota = 0, rota.stop % ROTA
        self._edited = _NONE
        if not lists.heads["count"].any() and sample.sales.max(initial=0) < upkeep.fewest:
            return []
        lists.make_room(len(self.sources))
        sample.sales = grown(sample.sales, len(self.sources))
        left, updated, new = upkeep.refit(lists, sample, self.sources, rota, edited)
        lists.remove(left)
        lists.put(updated, sample.sales[updated], sample.baskets, new)
        self._stored.note(left, updated)
        events = self._updates(updated, stamp)
        return [*events, *stamp.many(RelatedLeft, len(left), self.sources.names(left))]

    def _updates(self, sources: Ints, stamp: Stamp) -> list[Event]:
        (offsets, offers), heads = self.lists.take(sources), self.lists.heads.take(sources)
        catalogue, names = self.sources.catalogue, self.sources.names(sources)
        figures = offers["weight"] / UNIT, offers["count"], offers["item_count"]
        made = list(map(Offer, self.sources.names(offers["item"]), *(f.tolist() for f in figures)))
        columns: list[Iterable[Any]] = [
            names,
            [made[start:stop] for start, stop in pairwise(offsets.tolist())],
            heads["count"].tolist(),
            heads["baskets"].tolist(),
            map(catalogue.descriptions.get, names, repeat(UNSET)),
            (catalogue.categories_of(n) or UNSET for n in names)
            if self.sources.labels
            else repeat(UNSET),
            self.sources.kinds(sources),
            repeat(catalogue.settings.case_sensitive or UNSET),
        ]
        return [*stamp.many(RelatedUpdated, len(sources), *columns)]

    def _tally(self, blocks: list[SourceBlock], sign: int) -> None:
        for block in blocks if self._recommender else ():
            self.lists.make_room(len(self.sources))
            self.lists.tally(block, sign)

    def _quiet_stamp(self) -> Stamp:
        """For events that only the recommender sees, and that take no ids from a slide."""
        return Stamp(self._scope, 0, None)


def fitted(catalogue: Catalogue, blocks: Iterable[Ragged]) -> Related:
    """The exact lists of baskets that do not slide."""
    related = Related(ALL, catalogue, Journal(kept=False), tolerance=0, emitted=False)
    related.start(enumerate(blocks))
    return related
