"""One scope's lists of related products: from its slides to `related` events and stored state."""

from collections.abc import Collection, Iterator, Mapping

import msgspec
import numpy as np
from xxhash import xxh3_64_hexdigest

from stream_fim.baskets.catalogue import Catalogue
from stream_fim.baskets.scopes import ALL
from stream_fim.checkpointing.journal import Journal, Stored
from stream_fim.events.stamp import Stamp
from stream_fim.events.types import Event, RelatedLeft
from stream_fim.mining.log import BasketLog
from stream_fim.native.arrays import Ints, Ragged, grown
from stream_fim.recommend.lists import Lists
from stream_fim.recommend.live import LiveCounts
from stream_fim.recommend.recommender import Recommender
from stream_fim.recommend.sample import Sample, sample_of, stride_for
from stream_fim.recommend.sources import Sources
from stream_fim.recommend.stored import NO_BLOCK, StoredLists
from stream_fim.recommend.updates import every_list, updates
from stream_fim.recommend.upkeep import MOST_TOLERANCE, Upkeep

FEWEST_IN_A_STORE = 8
"""Baskets that a product needs for a list in a scope other than `all`."""
_NONE = np.zeros(0, np.int64)


class Related:
    """A slide only counts its baskets. A round reads the window from the `log`, and keeps none.

    If the lists are not `emitted`, nothing is held or computed until they are asked for.
    """

    def __init__(
        self,
        scope: str,
        catalogue: Catalogue,
        log: BasketLog,
        journal: Journal,
        tolerance: float,
        emitted: bool,
    ) -> None:
        self.sources, self.lists = Sources(catalogue, with_categories=scope == ALL), Lists()
        self._scope, self._log, self._emitted, self._follows = scope, log, emitted, emitted
        fewest = 1 if scope == ALL else FEWEST_IN_A_STORE
        self._upkeep = Upkeep(float(min(tolerance, MOST_TOLERANCE)), fewest)
        self._stored = StoredLists(journal, self.sources, self.lists, emitted)
        self._stored.progress.taxonomy = self._taxonomy_digest()
        self._new = 0
        """The baskets in blocks that are newer than any of the last round."""
        self._round_size = 0.0
        """A round is due when so many baskets have entered or left."""
        self._is_unpublished = False
        """Whether a restored window came with no lists. Its next slide publishes them all."""
        self._edited: Ints = _NONE
        """The restored sources whose names or categories have changed."""
        self._served: tuple[Recommender, LiveCounts] | None = None

    @property
    def is_behind(self) -> bool:
        """Whether the stored window has published lists that these settings would not."""
        return bool(len(self._edited) or self._stored.unwanted)

    @property
    def is_served(self) -> bool:
        return self._served is not None

    def follow(self, entering: Mapping[int, Ragged], expiring: Collection[int] = ()) -> None:
        """Call before the log takes a slide's baskets. A block in both has been amended."""
        if not self._follows:
            return
        newest, log = self._stored.progress.newest, self._log
        for block in expiring:
            if block > newest:
                self._new -= log.size_of(block)
        for block in entering:
            if block > newest:
                self._new += entering[block].size
        if self._served:
            for block in expiring:
                self._served[1].follow(log.block(block), block, -1)
            for block, baskets in entering.items():
                held = 0 if block in expiring else log.size_of(block)
                self._served[1].follow(baskets, block + held, 1)

    def slide(self, stamp: Stamp, last: bool = False, forced: bool = False) -> list[Event]:
        """The `last` leaves every list exact. After it or a `forced` one, none has absent items."""
        new, growth = self._new, self._log.baskets - self._stored.progress.baskets
        size = self._round_size
        if new < size and growth < size and new - growth < size and not (last or forced):
            return []
        events: list[Event] = []
        if self._stored.unwanted:
            names = self._stored.withdraw()
            events += stamp.many(RelatedLeft, len(names), names)
        if not self._follows:
            return events
        is_exact = last or self._is_unpublished or len(self._edited) > 0
        if self._is_unpublished:
            self._forget_lists()
        changes = self._round(stamp if self._emitted else self._quiet_stamp(), is_exact)
        self._stored.save()
        if self._served:
            self._served[0].apply(changes)
            if self._scope != ALL and not self._log.baskets:  # An empty store is freed.
                self._served[0].attach(self._scope, None)
                self._served = None
        return events + changes if self._emitted else events

    def snapshot(self, stamp: Stamp) -> list[Event]:
        """Every list, as it was last published."""
        return every_list(self.lists, self.sources, stamp) if self._emitted else []

    def events(self) -> list[Event]:
        """Every list, emitted or not. They are kept up from now on."""
        if not self._follows or self._is_unpublished:
            self._follows = True
            changes = self._round(self._quiet_stamp(), is_exact=True)
            if self._served:
                self._served[0].apply(changes)
        return every_list(self.lists, self.sources, self._quiet_stamp())

    def serve(self, recommender: Recommender) -> None:
        """Keep a recommender up with the lists, and with the window's counts, from now on."""
        events = self.events()
        self._served = recommender, LiveCounts(self.sources, self.lists, *self.sample()[:2])
        recommender.attach(self._scope, self._served[1])
        recommender.apply(events)

    def sample(self) -> tuple[Sample, int, int]:
        """That of the window, its stride, and how many of its last baskets are new."""
        log, newest, new = self._log, self._stored.progress.newest, 0
        stride = stride_for(log.lines, self.sources)

        def pieces() -> Iterator[Ragged]:
            nonlocal new
            for blocks, baskets in log.read(NO_BLOCK, -NO_BLOCK, stride):
                new += len(blocks) - int(blocks.searchsorted(newest, "right"))
                yield baskets

        return sample_of(pieces(), self.sources, log.counts if stride == 1 else None), stride, new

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
        self._round_size = 0 if self.is_behind else self._upkeep.round_size(progress.baskets)

    def _forget_lists(self) -> None:
        """Those that `events` fitted, since what is published must not depend on what was asked."""
        listed, self._is_unpublished = self.lists.listed(), False
        self.lists.remove(listed)
        self._stored.note(listed)
        if self._served:
            self._served[0].attach(self._scope, self._served[1])

    def _taxonomy_digest(self) -> str:
        """The catalogue notices edits to a product table, but not to a taxonomy."""
        taxonomy = self.sources.catalogue.settings.taxonomy
        if taxonomy is None or self._scope != ALL or not self._emitted:
            return ""
        return xxh3_64_hexdigest(msgspec.msgpack.encode(taxonomy.rows))

    def _round(self, stamp: Stamp, is_exact: bool) -> list[Event]:
        log, progress, upkeep = self._log, self._stored.progress, self._upkeep
        has_lists = log.counts.max(initial=0) >= upkeep.fewest or self.lists.heads["count"].any()
        upkeep = upkeep._replace(tolerance=0.0) if is_exact else upkeep
        events = self._refit(upkeep, stamp) if has_lists else []
        progress.newest = int(log.runs()[:, 2].max(initial=NO_BLOCK))
        progress.baskets, self._new, self._edited = log.baskets, 0, _NONE
        is_behind = self._is_unpublished or self.is_behind
        self._round_size = 0 if is_behind else self._upkeep.round_size(log.baskets)
        return events

    def _refit(self, upkeep: Upkeep, stamp: Stamp) -> list[Event]:
        (sample, stride, new), lists, sources = self.sample(), self.lists, self.sources
        lists.make_room(len(sources))
        wear = self._stored.wear = grown(self._stored.wear, len(sources))
        left, updated, packed = upkeep.refit(lists, wear, sample, new, sources, self._edited)
        lists.remove(left)
        lists.put(updated, sample.sales[updated], sample.baskets, packed)
        self._stored.note(left, updated)
        if self._served and self._served[1].stride != stride:
            self._served[1].recount(sample, stride)
        events = updates(lists, sources, updated, packed, stamp)
        return events + stamp.many(RelatedLeft, len(left), sources.names(left))

    def _quiet_stamp(self) -> Stamp:
        """For events that only the recommender sees, and that take no ids from a slide."""
        return Stamp(self._scope, 0, None)
