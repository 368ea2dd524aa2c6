"""Published patterns as a Polars frame, which is what the API's queries filter and sort."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import msgspec
import numpy as np
import polars as pl

from stream_fim.baskets.batch import objects
from stream_fim.events.types import Items, ItemsetEvent, RuleEvent, SequenceEvent
from stream_fim.native.arrays import Flags, Floats, Ints, Objects, Ragged, offsets_of
from stream_fim.rules.measures import MEASURES, Counts, assured_confidence
from stream_fim.rules.redundancy import redundant_as_published
from stream_fim.web.vocabulary import Vocabulary

Sides = tuple[Items, Items]
"""A rule's antecedent and consequent. An itemset or a sequence is an antecedent alone."""
PatternEvent = ItemsetEvent | RuleEvent | SequenceEvent

SIDES = "antecedent", "consequent"
_SCHEMA = pl.Schema(
    dict.fromkeys(SIDES, pl.List(pl.Int32))
    | dict.fromkeys(("key", "mirror", *Counts._fields), pl.Int64)
    | {"is_sorted": pl.Boolean(), "excess": pl.Float64(), "value": pl.Float64()}
)
_Row = msgspec.defstruct("_Row", [(name, object, None) for name in _SCHEMA], gc=False)

ITEMSET_COLUMNS: dict[str, Callable[["PatternColumns"], Ints | Floats]] = {
    "count": lambda columns: columns.counts.count,
    "support": lambda columns: columns.counts.count / columns.counts.baskets,
    "length": lambda columns: columns.antecedents.lengths + columns.consequents.lengths,
}
RULE_COLUMNS = ITEMSET_COLUMNS | {
    "consequent_length": lambda columns: columns.consequents.lengths,
    "assured_confidence": lambda columns: assured_confidence(columns.counts),
    "excess": lambda columns: columns.frame["excess"].to_numpy(),
    "value": lambda columns: columns.frame["value"].to_numpy(),
}


@dataclass(frozen=True)
class PatternColumns:
    """A `PatternTable` as it stood at one moment: a row and an event for each pattern."""

    frame: pl.DataFrame
    events: Objects

    def __len__(self) -> int:
        return len(self.events)

    @cached_property
    def counts(self) -> Counts:
        return Counts(*(self.frame[name].to_numpy(writable=True) for name in Counts._fields))

    @cached_property
    def antecedents(self) -> Ragged:
        return _ragged(self.frame["antecedent"])

    @cached_property
    def consequents(self) -> Ragged:
        return _ragged(self.frame["consequent"])

    @cached_property
    def redundant(self) -> Flags:
        return redundant_as_published(self.antecedents, self.consequents, self.counts)

    @cached_property
    def worth(self) -> Floats:
        """The rules' values or, if none has one, their baskets beyond chance."""
        for name in "value", "excess":
            if self.frame[name].count():
                return self.frame[name].to_numpy()
        return np.asarray(self.column("leverage") * self.counts.baskets, np.float64)

    @cached_property
    def twins(self) -> Ints:
        """For A -> B: the row of B -> A, if that is the better way to put it, or else -1."""
        keys, mirrors = self.frame["key"].to_numpy(), self.frame["mirror"].to_numpy()
        order = np.argsort(keys)
        twins = order[np.searchsorted(keys[order], mirrors).clip(max=len(keys) - 1)]
        merits = self.frame["is_sorted"].to_numpy(), self.column("confidence"), self.column("value")
        ranks = np.argsort(np.lexsort([np.nan_to_num(merit) for merit in merits]))
        return np.where((keys[twins] == mirrors) & (ranks[twins] > ranks), twins, -1)

    def column(self, name: str) -> Ints | Floats:
        if name == "worth":
            return self.worth
        return RULE_COLUMNS[name](self) if name in RULE_COLUMNS else MEASURES[name](self.counts)


_EMPTY = PatternColumns(pl.DataFrame(schema=_SCHEMA), objects([]))


class PatternTable:
    """One scope's patterns of one kind. Changes reach the frame only when a query comes."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._columns = _EMPTY
        self._framed: dict[Sides, PatternEvent] = {}
        self._waiting: dict[Sides, PatternEvent] = {}
        self._outdated: list[int] = []
        """The keys of the rows to delete. A row's key is the hash of its sides."""

    def put(self, sides: Sides, event: PatternEvent) -> None:
        self.drop(sides)
        self._waiting[sides] = event

    def drop(self, sides: Sides) -> None:
        if self._framed.pop(sides, None):
            self._outdated.append(hash(sides))
        else:
            self._waiting.pop(sides, None)

    def __iter__(self) -> Iterator[Sides]:
        return chain(self._waiting, self._framed)

    def renumber(self, vocabulary: Vocabulary) -> None:
        """Take item numbers from another vocabulary."""
        self._waiting |= self._framed
        self._vocabulary, self._columns, self._framed, self._outdated = vocabulary, _EMPTY, {}, []

    def columns(self) -> PatternColumns:
        """The same object until the table changes."""
        if self._waiting or self._outdated:
            old, new = self._columns, self._waiting
            kept = ~old.frame["key"].is_in(self._outdated)
            # Polars reads JSON four times as fast as it reads Python's lists.
            rows = msgspec.json.encode([self._row(*pattern) for pattern in new.items()])
            self._columns = PatternColumns(
                pl.concat([old.frame.filter(kept), pl.read_json(rows, schema=_SCHEMA)]).rechunk(),
                np.append(old.events[kept.to_numpy()], objects(list(new.values()))),
            )
            self._framed |= new
            self._waiting, self._outdated = {}, []
        return self._columns

    def _row(self, sides: Sides, event: PatternEvent) -> object:
        number, (antecedent, consequent) = self._vocabulary.number, sides
        numbers = tuple(map(number, antecedent)), tuple(map(number, consequent))
        keys = hash(sides), hash((consequent, antecedent))
        estimates = (event.excess, event.value) if isinstance(event, RuleEvent) else ()
        return _Row(*numbers, *keys, *_counts(event), antecedent < consequent, *estimates)


def _counts(event: PatternEvent) -> tuple[int, int, int, int]:
    if isinstance(event, RuleEvent):
        return event.count, event.antecedent_count, event.consequent_count, event.baskets
    if isinstance(event, SequenceEvent):
        return event.count, event.prefix_count, event.customers, event.customers
    return event.count, event.count, event.baskets, event.baskets


def _ragged(lists: pl.Series) -> Ragged:
    items = lists.explode().drop_nulls().to_numpy(writable=True)
    return Ragged(offsets_of(lists.list.len().to_numpy()), items)
