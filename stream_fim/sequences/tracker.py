"""One scope's sequences. Visits follow the window at every slide, and are mined at a refresh."""

import logging
from typing import NamedTuple

import msgspec
import numpy as np

from stream_fim.baskets.batch import NO_TIME, Batch
from stream_fim.baskets.catalogue import Catalogue
from stream_fim.baskets.intake import Accepted
from stream_fim.checkpointing.journal import Journal, Stored
from stream_fim.events.stamp import Stamp
from stream_fim.events.types import Event, SequenceSummary
from stream_fim.mining.table import lowest_fitting
from stream_fim.native.arrays import Ints, Words
from stream_fim.rules.budget import with_room_to_spare
from stream_fim.sequences.customers import NOBODY, customer_keys
from stream_fim.sequences.growth import SequenceCounts, frequent
from stream_fim.sequences.histories import Histories
from stream_fim.sequences.publisher import Packed, SequencePublisher
from stream_fim.sequences.recount import recounted
from stream_fim.sequences.visits import VisitLog, Visits
from stream_fim.settings.sequences import CUSTOMER
from stream_fim.settings.stream import Shape, StreamSettings

_log = logging.getLogger(__name__)


class MinedSequences(NamedTuple):
    histories: Histories
    found: SequenceCounts
    threshold: int
    over_budget: bool


class _State(msgspec.Struct):
    last: SequenceSummary
    period: int = 0
    """Which stretch of `sequence_refresh` had begun at the last refresh."""
    settings: str = ""
    """What that was mined with."""
    stale: bool = False
    """Whether visits have entered or expired since."""


class Sequences:
    """Tracks and publishes sequences. If they are not emitted, it only withdraws earlier ones."""

    def __init__(
        self,
        settings: StreamSettings,
        shape: Shape,
        catalogue: Catalogue,
        journal: Journal,
    ) -> None:
        self._settings = settings
        self._shape = shape
        self._catalogue = catalogue
        self._journal = journal
        self._visits = VisitLog(journal)
        self._publisher = SequencePublisher(catalogue, settings.tolerance)
        self._state = _State(SequenceSummary(0, 0, 0, False, 0))

    @property
    def last(self) -> SequenceSummary:
        return self._state.last

    @property
    def summary(self) -> SequenceSummary | msgspec.UnsetType:
        return self.last if self._settings.has_sequences else msgspec.UNSET

    @property
    def is_stale(self) -> bool:
        return self._state.stale

    def take(self, records: Batch, accepted: Accepted) -> None:
        """Note the baskets, corrections and voids that the window has just accepted."""
        if not self._settings.has_sequences:
            return
        rows, versions = accepted.rows, accepted.versions
        times = np.full(len(rows), NO_TIME) if records.times is None else records.times[rows]
        customers: Words = np.full(len(rows), NOBODY, np.uint64)
        if CUSTOMER in records.fields:
            customers = customer_keys(records.fields[CUSTOMER][rows])
        visits = Visits(accepted.baskets, customers, times)
        if len(kept := np.flatnonzero((customers != NOBODY) | accepted.amending)):
            visits = visits.take(kept) if len(kept) < len(rows) else visits
            self._visits.add(visits, versions.slots[rows[kept]], versions.blocks[rows[kept]])

    def slide(self, block: int, stamp: Stamp, last: bool) -> list[Event]:
        """Follow the window, and refresh if that is due. At the `last` slide it always is."""
        state, settings = self._state, self._settings
        if not settings.has_sequences and not state.settings:
            return []
        state.stale |= self._visits.slide(block - self._shape.blocks + 1, block)
        period, events = (block + 1) // settings.refresh_blocks(self._shape), []
        # An empty window has no more slides to wait for.
        is_due = last or period != state.period or self._visits.is_empty
        if (state.stale and is_due) or state.settings != settings.signature:
            events = self._refresh(stamp)
            state.period, state.stale = period, False
            state.settings = settings.signature if settings.has_sequences else ""
        if self._journal.kept:
            if events:
                self._journal.put("sequences/published", self._publisher.pack())
            self._journal.put("sequences/state", state)
        return events

    def mine(self) -> MinedSequences:
        """Mine the window as of the last slide, without publishing anything.

        As with itemsets, a threshold raised for `max_patterns` comes down only as far as leaves
        room to spare, so it does not flap.
        """
        settings, catalogue, visits = self._settings, self._catalogue, self._visits.in_window()
        baskets = catalogue.mined(visits.baskets)
        if settings.prefixes:
            baskets = baskets.where(catalogue.products[baskets.values])
        histories = Histories(visits._replace(baskets=baskets), settings.min_gap, settings.max_gap)
        min_count = settings.sequence_threshold(histories.customers)
        found, threshold = frequent(
            histories, min_count, settings.max_sequence_length, settings.max_patterns
        )
        if self.last.over_budget and self._state.settings == settings.signature:
            roomy = lowest_fitting(
                found.counts, threshold, with_room_to_spare(settings.max_patterns)
            )
            threshold = max(threshold, min(self.last.min_count, roomy))
            found = found.take(np.flatnonzero(found.counts >= threshold))
        return MinedSequences(histories, found, threshold, threshold > min_count)

    def snapshot(self, stamp: Stamp) -> list[Event]:
        return self._publisher.snapshot(stamp)

    def restore(self, stored: Stored) -> None:
        self._visits.restore(stored)
        if not self._settings.has_sequences:
            self._visits.clear()
        if "sequences/state" in stored:
            self._state = stored.take("sequences/state", _State)
        if "sequences/published" in stored:
            self._publisher.restore(stored.take("sequences/published", Packed))

    def _refresh(self, stamp: Stamp) -> list[Event]:
        histories, found, threshold, over_budget = self.mine()
        if over_budget and not self.last.over_budget:
            _log.warning(
                "Scope %r is over max_patterns %d, so a sequence needs %d customers for now.",
                *(stamp.scope, self._settings.max_patterns, threshold),
            )
        customers, size = histories.customers, len(found.counts)
        self._state.last = SequenceSummary(stamp.seq, customers, threshold, over_budget, size)

        def recount(steps: Ints) -> SequenceCounts:
            return recounted(histories, steps, self._catalogue.size + 1)

        return self._publisher.publish(found, customers, recount, stamp)
