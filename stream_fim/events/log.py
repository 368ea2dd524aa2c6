"""Published patterns in storage: a log of changes, compacted when it grows too long."""

from functools import partial

import numpy as np

from stream_fim.checkpointing.journal import Journal, Stored
from stream_fim.events.published import FIGURES, Difference, Published, PublishedPatterns
from stream_fim.mining.table import ItemsetTable, split_keys
from stream_fim.native.arrays import Ragged

_SPARE_PATTERNS = 1000
_ENTRY_WEIGHT = 20
"""An entry costs about as much as this many patterns in it."""


class PatternLog:
    """The log writes in proportion to the changes, and holds about twice what is published."""

    def __init__(self, name: str, journal: Journal) -> None:
        self._name = name
        self._journal = journal
        self._entries = range(0)
        self._logged = 0

    def append(self, published: Published, table: ItemsetTable, changed: Difference) -> None:
        size = len(changed.keys)
        if self._journal.is_rarely_drained:
            self._journal.defer(self._name, partial(self._write, published, table, None))
        elif self._journal.kept and size:
            is_long = self._logged + size > 2 * published.size + _SPARE_PATTERNS
            self._write(published, table, None if is_long else changed)

    def _write(self, published: Published, table: ItemsetTable, changed: Difference | None) -> None:
        """Add the changes to the log or, given none, replace it with all that is published."""
        first, number = self._entries.start, self._entries.stop
        if changed is None:
            for old in self._entries:
                self._journal.delete(f"{self._name}/{old}")
            first, self._logged, patterns = number, 0, published.patterns(table)
        else:
            patterns = published.patterns(table, changed)
        antecedents, consequents, figures = patterns
        entry = [antecedents.pack(), consequents.pack(), figures.tobytes()]
        self._journal.put(f"{self._name}/{number}", entry)
        self._entries = range(first, number + 1)
        self._logged += len(figures) + _ENTRY_WEIGHT

    def discard(self, stored: Stored) -> None:
        for number in stored.numbered(self._name):
            self._journal.delete(f"{self._name}/{number}")

    def restore(self, stored: Stored) -> PublishedPatterns:
        numbers = stored.numbered(self._name)
        self._entries = range(numbers[0], numbers[-1] + 1) if numbers else range(0)
        entries = [stored.take(f"{self._name}/{number}") for number in numbers]
        antecedents, consequents = (
            Ragged.concat([Ragged.unpack(entry[side]) for entry in entries]) for side in (0, 1)
        )
        figures = np.frombuffer(b"".join(entry[2] for entry in entries), FIGURES)
        self._logged = len(figures) + _ENTRY_WEIGHT * len(entries)
        keys = split_keys(antecedents, consequents)
        newest = len(keys) - 1 - np.unique(keys[::-1], return_index=True)[1]
        live = newest[figures["baskets"][newest] > 0]
        return PublishedPatterns(antecedents.take(live), consequents.take(live), figures[live])
