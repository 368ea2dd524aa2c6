"""Messages that are each one line of a receipt, in the form in which a stream joins them."""

from typing import NamedTuple

import numpy as np

from stream_fim.baskets.batch import Batch, Mark, Rejection
from stream_fim.baskets.limits import FIELD_TOO_LONG, rows_too_long
from stream_fim.input.messages.assembly import Assembler
from stream_fim.input.messages.receipts import Entries, Heads, label_keys
from stream_fim.input.schema.sales import Verdict
from stream_fim.native.arrays import Flags, Floats, Words, offsets_of
from stream_fim.native.hashing import ODD_FACTOR

NO_RECEIPT = Rejection("no_receipt", "it has no receipt number")


class Lines(NamedTuple):
    batch: Batch
    """A row for each message, not netted. A row marked `VOIDED` voids its whole receipt."""
    weights: Floats
    """For each item: its quantity, negative for a return, and 0 if the line is itself void."""
    receipts: Words
    """The key of the store, till and number, without the time. 0 if there is no number."""
    keys: Words | None
    """In a feed of changes, what each line is known by. The last change of a key holds."""
    deleted: Flags
    """The deletes, which may have nothing but a key."""


def lines_of(
    heads: Heads,
    entries: Entries,
    rejections: dict[int, Rejection],
    deleted: Flags,
    assembler: Assembler,
) -> Lines:
    size = len(heads.ids)
    marks = np.zeros(size, np.int8)
    if heads.verdicts is not None:
        marks[heads.verdicts == Verdict.OTHER] = Mark.NOT_A_SALE
        marks[heads.verdicts == Verdict.VOID_RECEIPT] = Mark.VOIDED
        verdicts = np.repeat(heads.verdicts, entries.lengths)
        own = entries.verdicts
        entries = entries._replace(verdicts=verdicts if own is None else np.maximum(own, verdicts))
        for row in np.flatnonzero(marks == Mark.VOIDED).tolist():
            if row in rejections and rejections[row].reason == "bad_items":
                del rejections[row]  # It need name no product.
    rejections = dict.fromkeys(rows_too_long([heads.ids]), FIELD_TOO_LONG) | rejections
    if not all(heads.ids):
        rejections = {row: NO_RECEIPT for row, n in enumerate(heads.ids) if n is None} | rejections
    marks[deleted] = Mark.NOT_A_SALE  # so that they have no items and need no fields
    # With no ids, since a receipt's key needs the time of its first line.
    unnumbered = heads._replace(ids=[None] * size)
    batch, weights = assembler.unnetted(unnumbered, entries, rejections, marks)
    if batch.marks is not None:
        batch.marks[deleted] = Mark.SALE
    codes = {store: code for code, store in enumerate(set(heads.stores))}
    labels = list(codes) if assembler.case_sensitive else [s and s.lower() for s in codes]
    stores = label_keys(labels)[0][np.fromiter(map(codes.__getitem__, heads.stores), int, size)]
    numbers = label_keys(heads.ids)[0]
    receipts = np.where(numbers == 0, 0, np.maximum(stores * ODD_FACTOR + numbers, 1))
    return Lines(
        batch,
        np.ones(batch.offsets[-1]) if weights is None else weights,
        receipts,
        None if heads.line_ids is None else _keys(heads.line_ids, entries, receipts),
        deleted,
    )


def _keys(line_ids: list[str | None], entries: Entries, receipts: Words) -> Words:
    """A line with no id of its own is known by its receipt and its product."""
    keys: Words = label_keys(line_ids)[0]
    if keys.all():
        return keys
    products = label_keys([*entries.names, ""])[0][offsets_of(entries.lengths)[:-1]]
    keys[keys == 0] = (receipts * ODD_FACTOR + products)[keys == 0]
    return keys
