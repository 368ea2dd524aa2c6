"""The columns of many receipts, or of many lines, as a batch."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, date, tzinfo
from typing import Any, NamedTuple

import numpy as np

from stream_fim.baskets.batch import Batch, Mark, Rejection, objects
from stream_fim.baskets.limits import MAX_NUMBER, check_attributes, shortened
from stream_fim.baskets.times import time_ms, times_ms
from stream_fim.input.messages.netting import netted
from stream_fim.input.messages.receipts import Entries, Heads, identify
from stream_fim.input.schema import sales
from stream_fim.input.schema.flatten import text_of
from stream_fim.native.arrays import Floats, Ints, Objects, offsets_of
from stream_fim.settings.roles import BASKET_VALUE, EVERY_FIELD, named, plain


class Assembler(NamedTuple):
    zone: tzinfo | None
    fields: Sequence[str]
    case_sensitive: bool
    reads_signs: bool = True
    """Whether a negative amount is a refund."""

    def receipts(self, heads: Heads, entries: Entries, rejections: dict[int, Rejection]) -> Batch:
        """A row for each receipt, with what was bought."""
        batch, weights = self.unnetted(heads, entries, rejections, _marks(heads, entries))
        if heads.revisions and set(map(type, heads.revisions)) != {type(None)}:
            batch = replace(batch, revisions=_revisions(heads.revisions))
        return (
            batch
            if weights is None
            else netted(batch, weights, self.case_sensitive, self.reads_signs)
        )

    def unnetted(
        self, heads: Heads, entries: Entries, rejections: dict[int, Rejection], marks: Ints | None
    ) -> tuple[Batch, Floats | None]:
        """Every line of the sales, and the weights to net them by, unless they are all 1."""
        size, columns = len(heads.ids), dict[str, Any]()
        if heads.times.count(None) < size:
            columns["times"], unreadable = times_ms(heads.times, self.zone)
            rejections = unreadable | rejections
        quantities = 1.0 if entries.quantities is None else entries.quantities
        amounts, values = sales.line_totals(
            quantities, entries.prices, entries.amounts, entries.verdicts
        )
        columns["fields"] = self._field_columns(heads, entries.lengths, values)
        rejections = (
            identify(columns, heads.stores, heads.ids, EVERY_FIELD in self.fields) | rejections
        )
        is_sale = np.ones(size, np.bool_) if marks is None else marks == Mark.SALE
        if marks is not None:  # What is no sale need not be readable, unless it is to void one.
            rejections = {r: why for r, why in rejections.items() if marks[r] != Mark.NOT_A_SALE}
            marks[list(rejections)] = Mark.SALE
        if rejections:
            columns["rejections"] = objects(list(map(rejections.get, range(size))))
            is_sale[list(rejections)] = False
        batch = Batch(
            offsets_of(entries.lengths),
            entries.names,
            descriptions=_shown(entries.descriptions),
            marks=marks if marks is not None and marks.any() else None,
            amounts=None if amounts is None or np.isnan(amounts).all() else amounts,
            **columns,
        )
        weights = entries.quantities
        if weights is None and (batch.amounts is not None or entries.verdicts is not None):
            weights = np.ones(len(entries.names))
        weights = None if weights is None else sales.signed(weights, entries.verdicts)
        if is_sale.all():
            return batch, weights
        kept = np.repeat(is_sale, entries.lengths)
        # A rejected record's text may not be fit to store, so its names go too.
        names = [
            name if keep else "" for name, keep in zip(batch.names, kept.tolist(), strict=True)
        ]
        return replace(batch, names=names).where(kept), None if weights is None else weights[kept]

    def _field_columns(
        self, heads: Heads, lengths: Ints, values: Floats | None
    ) -> dict[str, Objects]:
        fields = self.fields
        if EVERY_FIELD in fields:
            stated = (name for attributes in heads.attributes or () for name in attributes or ())
            fields = list(dict.fromkeys(["id", "store", "customer", BASKET_VALUE, *stated]))
            check_attributes(fields)
        return {
            name: objects(
                _values(heads, lengths, values) if name == BASKET_VALUE else _field(heads, name)
            )
            for name in fields
        }


def _marks(heads: Heads, entries: Entries) -> Ints | None:
    """A receipt is no sale if it says so, if all its lines do, or if only its total is negative."""
    own, size = heads.verdicts, len(heads.ids)
    if heads.totals is not None and (is_negative := heads.totals < 0).any():
        rows = np.repeat(np.arange(size), entries.lengths)
        for column in (entries.quantities, entries.prices, entries.amounts):
            is_negative[rows[column < 0] if column is not None else []] = False
        own = is_negative.astype(np.int8) if own is None else np.maximum(own, is_negative)
    if entries.verdicts is not None:
        lowest, is_filled = np.zeros(size, np.int8), entries.lengths > 0
        starts = offsets_of(entries.lengths)[:-1][is_filled]
        lowest[is_filled] = np.minimum.reduceat(entries.verdicts, starts)
        own = lowest if own is None else np.maximum(own, lowest)
    return None if own is None else sales.marks_of(own, own)


def _revisions(values: list[Any]) -> Ints:
    """A whole number as it is, a time in milliseconds, and 0 for anything else."""

    def revision(value: Any) -> int:
        if type(value) is str and value.isdecimal() and len(value) < 19:
            value = int(value)
        elif isinstance(value, str | date | float):
            value = time_ms(value, UTC)
        return value if type(value) is int and 0 < value < 1 << 63 else 0

    return np.fromiter(map(revision, values), np.int64, len(values))


def _shown(texts: list[Any] | None) -> list[str | None] | None:
    shown = {text: shortened(text) for text in set(texts or ())}
    return list(map(shown.__getitem__, texts or ())) if any(shown.values()) else None


def _field(heads: Heads, name: str) -> list[Any]:
    own = {"id": heads.ids, "store": heads.stores, "customer": heads.customers}.get(plain(name))
    if own is not None and (heads.attributes is None or all(own)):
        return own
    stated = list(map(text_of, _attribute(heads, name)))
    return stated if own is None else [a or b for a, b in zip(own, stated, strict=True)]


def _attribute(heads: Heads, name: str) -> list[Any]:
    return [
        each.get(name if name in each else named(name, each) or "") if each else None
        for each in heads.attributes or [None] * len(heads.ids)
    ]


def _values(heads: Heads, lengths: Ints, values: Floats | None) -> list[float | None]:
    sums: list[Any] = [None] * len(lengths)
    if values is not None:
        is_known = ~np.isnan(values)
        rows = np.repeat(np.arange(len(lengths)), lengths)[is_known]
        totals = np.bincount(rows, values[is_known]).tolist()
        for row in np.unique(rows).tolist():
            sums[row] = round(totals[row], 6)
    return [
        float(stated) if isinstance(stated, int | float) and abs(stated) <= MAX_NUMBER else total
        for stated, total in zip(_attribute(heads, BASKET_VALUE), sums, strict=True)
    ]
