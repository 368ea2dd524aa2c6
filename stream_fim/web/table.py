"""Published patterns in columns, so that a query over all of them is a few array operations."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np

from stream_fim.baskets.batch import objects
from stream_fim.events.types import Items, ItemsetEvent, RuleEvent, SequenceEvent
from stream_fim.native.arrays import Flags, Floats, Ints, Objects, Ragged, grown, offsets_of
from stream_fim.recommend.recommender import assured_confidence
from stream_fim.rules.measures import MEASURES, Counts
from stream_fim.rules.redundancy import redundant_as_published

Sides = tuple[Items, Items]
"""A rule's antecedent and consequent. An itemset or a sequence is an antecedent alone."""
PatternEvent = ItemsetEvent | RuleEvent | SequenceEvent

ITEMSET_COLUMNS: dict[str, Callable[["PatternColumns"], Ints | Floats]] = {
    "count": lambda columns: columns.counts.count,
    "support": lambda columns: columns.counts.count / columns.counts.baskets,
    "length": lambda columns: columns.lengths,
}
RULE_COLUMNS = ITEMSET_COLUMNS | {
    "consequent_length": lambda columns: columns.lengths - columns.splits,
    "assured_confidence": lambda columns: assured_confidence(columns.counts),
}


@dataclass(frozen=True)
class PatternColumns:
    """A table as it stood at one moment."""

    events: Objects
    items: Ints
    """A row of item numbers for each pattern, the antecedent first, padded with -1."""
    splits: Ints
    """Where each consequent starts."""
    counts: Counts

    def __len__(self) -> int:
        return len(self.events)

    @cached_property
    def lengths(self) -> Ints:
        return np.asarray(np.count_nonzero(self.items >= 0, axis=1))

    @cached_property
    def in_antecedent(self) -> Flags:
        return np.arange(self.items.shape[1]) < self.splits[:, None]

    @cached_property
    def antecedents(self) -> Ragged:
        return Ragged(offsets_of(self.splits), self.items[self.in_antecedent])

    @cached_property
    def consequents(self) -> Ragged:
        values = self.items[~self.in_antecedent & (self.items >= 0)]
        return Ragged(offsets_of(self.lengths - self.splits), values)

    @cached_property
    def redundant(self) -> Flags:
        return redundant_as_published(self.antecedents, self.consequents, self.counts)

    def column(self, name: str) -> Ints | Floats:
        return RULE_COLUMNS[name](self) if name in RULE_COLUMNS else MEASURES[name](self.counts)


class PatternTable:
    """One scope's itemsets, or its rules. Changes wait in a dictionary until a query comes."""

    def __init__(self, number_of: Callable[[str], int]) -> None:
        self._start(number_of, {})

    def _start(
        self, number_of: Callable[[str], int], waiting: dict[Sides, PatternEvent | None]
    ) -> None:
        self._number_of, self._waiting = number_of, waiting
        self._rows: dict[Sides, int] = {}
        self._free: list[int] = []
        self._events: Objects = np.zeros(0, object)
        self._items = np.zeros((0, 1), np.int32)
        self._splits = np.zeros(0, np.int64)  # 0 marks a free row
        self._counts = np.zeros((0, 4), np.int64)
        self._columns: PatternColumns | None = None

    def put(self, key: Sides, event: PatternEvent) -> None:
        self._waiting[key] = event

    def drop(self, key: Sides) -> None:
        if key in self._rows:
            self._waiting[key] = None
        else:
            self._waiting.pop(key, None)

    def held(self) -> Iterator[tuple[Sides, PatternEvent]]:
        """Each pattern with its last event."""
        yield from ((key, event) for key, event in self._waiting.items() if event is not None)
        rows = self._rows.items()
        yield from ((key, self._events[row]) for key, row in rows if key not in self._waiting)

    def renumber(self, number_of: Callable[[str], int]) -> None:
        """Take item numbers from another vocabulary, and give back the free rows."""
        self._start(number_of, dict(self.held()))

    def columns(self) -> PatternColumns:
        """The same object until the table changes."""
        if self._waiting or self._columns is None:
            self._settle()
            rows = np.flatnonzero(self._splits)
            counts = Counts(*np.ascontiguousarray(self._counts[rows].T))
            self._columns = PatternColumns(
                self._events[rows], self._items[rows], self._splits[rows], counts
            )
        return self._columns

    def _settle(self) -> None:
        waiting, self._waiting = self._waiting, {}
        left = [self._rows.pop(key) for key, event in waiting.items() if event is None]
        self._splits[left], self._events[left] = 0, 0
        self._free += left
        changed = {key: event for key, event in waiting.items() if event is not None}
        self._enter([key for key in changed if key not in self._rows])
        if rows := [self._rows[key] for key in changed]:
            self._events[rows] = objects(list(changed.values()))
            self._counts[rows] = list(map(_counts, changed.values()))

    def _enter(self, keys: list[Sides]) -> None:
        if not keys:
            return
        for key in keys:
            self._rows[key] = self._free.pop() if self._free else len(self._rows)
        rows = [self._rows[key] for key in keys]
        size = len(self._rows) + len(self._free)
        self._events, self._items = grown(self._events, size), grown(self._items, size)
        self._splits, self._counts = grown(self._splits, size), grown(self._counts, size)

        lengths = np.array([len(antecedent) + len(consequent) for antecedent, consequent in keys])
        if (wider := lengths.max() - self._items.shape[1]) > 0:
            self._items = np.pad(self._items, ((0, 0), (0, wider)), constant_values=-1)
        items = np.full((len(keys), self._items.shape[1]), -1, np.int32)
        labels = chain.from_iterable(chain.from_iterable(keys))
        items[np.arange(items.shape[1]) < lengths[:, None]] = list(map(self._number_of, labels))
        self._items[rows] = items
        self._splits[rows] = [len(antecedent) for antecedent, _ in keys]


def _counts(event: PatternEvent) -> tuple[int, int, int, int]:
    if isinstance(event, RuleEvent):
        return event.count, event.antecedent_count, event.consequent_count, event.baskets
    if isinstance(event, SequenceEvent):
        return event.count, event.prefix_count, event.customers, event.customers
    return event.count, event.count, event.baskets, event.baskets
