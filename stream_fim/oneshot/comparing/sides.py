"""Which baskets are on which side.

They are loaded as `mine` loads them, with each attribute that a spec names as a further item. Two
made-up attributes bring along a basket's period and its customer.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np

from stream_fim.baskets.batch import NO_TIME, Batch, objects
from stream_fim.baskets.hierarchy import ATTRIBUTE, PRODUCT
from stream_fim.baskets.ranges import number_in
from stream_fim.errors import UsageError
from stream_fim.events.types import Event
from stream_fim.native.arrays import Flags, Ints, Ragged
from stream_fim.oneshot.loading import Loader
from stream_fim.settings.comparing import GROUP, PERIOD, CompareSettings, Period, Spec, Value
from stream_fim.settings.roles import named
from stream_fim.settings.values import suggestion

CUSTOMER_GROUPS = 8192
"""Customers are dealt into this many groups, so that no id is kept and memory is bounded."""
_MOST_LISTED = 12


class Sides(NamedTuple):
    baskets: Ragged
    """The products of each basket that is on either side."""
    is_this: Flags
    groups: Ints
    """Each basket's group of customers, or -1 if its customer is unknown."""
    overlap: int
    """How many baskets fit both descriptions. They are on this side alone."""


class SideLoader:
    def __init__(self, settings: CompareSettings) -> None:
        self.settings = settings
        self._this, self._that = settings.sides()
        specs = self._this + self._that
        self.loading = settings.loading()
        self.loader = Loader(self.loading)
        self._edges = np.unique([ms for s in specs if isinstance(s, Period) for ms in s[1:]])
        self._times: list[int] = []
        """The first and the last of each batch."""

    def load(self, batches: Iterable[Batch], on_rejected: Callable[[list[Event]], None]) -> None:
        self.loader.load(map(self._marked, batches), on_rejected)

    def sides(self) -> Sides:
        catalogue, baskets = self.loader.catalogue, Ragged.concat(list(self.loader.database))
        if not baskets.size:
            raise UsageError("no baskets: the input has none to compare")
        levels = catalogue.dimensions.levels
        attributes = baskets.where(levels[baskets.values] == ATTRIBUTE)
        items: dict[str, dict[str, int]] = defaultdict(dict)
        for item in np.argsort(-np.bincount(attributes.values), kind="stable").tolist():
            if levels[item] == ATTRIBUTE and self.loader.database.item_counts[item]:
                name, _, value = catalogue.names[item].partition("=")
                items[name][value] = item
        owners = np.arange(baskets.size).repeat(attributes.lengths)

        def column(figures: dict[int, int]) -> Ints:
            """By basket: the figure of the one of those items that it holds, or -1."""
            by_item, found = np.full(catalogue.size, -1), np.full(baskets.size, -1)
            by_item[list(figures)] = list(figures.values())
            np.maximum.at(found, owners, by_item[attributes.values])
            return found

        def fitting(side: str, specs: list[Spec]) -> Flags:
            wanted: dict[str, dict[int, int]] = defaultdict(dict)
            for spec in specs:
                name = self._attribute(spec)
                wanted[name] |= dict.fromkeys(self._items(side, spec, items[name]), 1)
            fits = np.ones(baskets.size, np.bool_)
            for figures in wanted.values():
                fits &= column(figures) > 0
            if not fits.any():
                texts = " and ".join(spec.text for spec in specs)
                raise UsageError(f"{side} has no baskets: each of {texts} has some, but none all")
            return fits

        this, that = fitting("this", self._this), fitting("that", self._that)
        if not (that & ~this).any():
            raise UsageError(
                f"nothing is left to compare with: this has all {that.sum():,} baskets"
                + " of that" * bool(self._that)
            )
        rows = np.flatnonzero(this | that)
        groups = column({item: int(value) for value, item in items[GROUP].items()})
        products = baskets.where(levels[baskets.values] == PRODUCT).take(rows)
        overlap = int((this & that).sum()) if self._that else 0
        return Sides(products, this[rows], groups[rows], overlap)

    def _marked(self, batch: Batch) -> Batch:
        fields = dict(batch.fields)
        if batch.times is not None and (is_dated := batch.times != NO_TIME).any():
            self._times += [batch.times[is_dated].min(), batch.times[is_dated].max()]
            fields[PERIOD] = np.searchsorted(self._edges, batch.times, "right").astype(object)
            fields[PERIOD][~is_dated] = None
        if "customer" in fields:
            fields[GROUP] = objects(list(map(_group, fields["customer"].tolist())))
        return replace(batch, fields=fields)

    def _attribute(self, spec: Spec) -> str:
        if isinstance(spec, Period):
            return PERIOD
        return named(spec.attribute, list(self.loading.binnings)) or spec.attribute

    def _items(self, side: str, spec: Spec, items: dict[str, int]) -> list[int]:
        """Those of an attribute's items, given by value and commonest first, that fit a spec."""
        if isinstance(spec, Period):
            first, last = np.searchsorted(self._edges, spec[1:], "right")
            found = [item for value, item in items.items() if first <= int(value) < last]
        else:
            fold, number = self.loader.catalogue.fold, number_in(spec.value)
            found = [item for value, item in items.items() if fold(value) == fold(spec.value)]
            if not found and number is not None:  # Such as hour=8 for hour=08.
                found = [item for value, item in items.items() if number_in(value) == number]
        if not found:
            there = self._span() if isinstance(spec, Period) else _values(spec, list(items))
            raise UsageError(f"no basket fits {side} {spec.text}: {there}")
        return found

    def _span(self) -> str:
        if not self._times:
            return "the baskets have no times; give time_column"
        moments = (datetime.fromtimestamp(end(self._times) / 1000, UTC) for end in (min, max))
        first, last = (f"{m.astimezone(self.settings.timezone):%Y-%m-%d %H:%M}" for m in moments)
        return f"the baskets run from {first} to {last}"


def _group(customer: Any) -> int | None:
    text = "" if customer is None else str(customer).strip()
    return crc32(text.encode(errors="replace")) % CUSTOMER_GROUPS if text else None


def _values(spec: Value, known: list[str]) -> str:
    if not known:
        return (
            f"none has a value for {spec.attribute}. An attribute is store, a column or field of "
            "the input, or one of hour, weekday, basket_size and basket_value"
        )
    more = f" and {len(known) - _MOST_LISTED:,} more" * (len(known) > _MOST_LISTED)
    listed = ", ".join(known[:_MOST_LISTED])
    return f"the values, commonest first, are {listed}{more}{suggestion(spec.value, known)}"
