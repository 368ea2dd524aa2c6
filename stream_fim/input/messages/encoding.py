"""A batch as JSON messages, for a topic."""

from itertools import pairwise
from typing import Any

import msgspec

from stream_fim.baskets.batch import NO_TIME, Batch, Mark
from stream_fim.baskets.limits import MAX_NUMBER
from stream_fim.baskets.times import EPOCH, MILLISECOND
from stream_fim.input.messages.receipts import Basket, Line

_MARKED = {Mark.NOT_A_SALE: b'{"type":"refund",', Mark.VOIDED: b'{"status":"voided",'}


def encode_messages(batch: Batch) -> list[bytes]:
    """A message for each row, which decodes to the same basket.

    A batch read with `EVERY_FIELD` keeps its receipt numbers and attributes. A record that could
    not be read becomes its original, or else one with no items, so a worker rejects it too.
    """
    entries: list[Any] = batch.names
    if batch.descriptions:
        described = zip(entries, batch.descriptions, strict=True)
        entries = [Line(name, description=text) if text else name for name, text in described]
    if batch.codes is not None:
        entries = list(map(entries.__getitem__, batch.codes.tolist()))
    if batch.amounts is not None:
        entries = list(map(_with_amount, entries, batch.amounts.tolist()))
    fields = {name: column.tolist() for name, column in batch.fields.items()}
    nothing = [None] * len(batch)
    ids, stores, customers = (fields.pop(name, nothing) for name in ("id", "store", "customer"))
    if ids is nothing and batch.receipts is not None:
        ids = [f"{key:016x}" if key else None for key in batch.receipts.tolist()]
    times: list[Any] = nothing
    if batch.times is not None:
        times = [None if t == NO_TIME else EPOCH + t * MILLISECOND for t in batch.times.tolist()]
    attributes: list[Any] = [
        {name: value for name, value in zip(fields, row, strict=True) if value is not None} or None
        for row in zip(*fields.values(), strict=True)
    ]
    items = (entries[start:stop] for start, stop in pairwise(batch.offsets.tolist()))
    revisions = (
        nothing if batch.revisions is None else [r or None for r in batch.revisions.tolist()]
    )
    baskets = map(Basket, items, ids, times, stores, customers, attributes or nothing, revisions)
    messages = list(map(msgspec.json.Encoder().encode, baskets))
    for row, mark in enumerate(() if batch.marks is None else batch.marks.tolist()):
        if mark:  # A marked row has no items, and the rest says which receipt it is.
            messages[row] = _MARKED[mark] + messages[row][1:]
    for row, rejection in enumerate(() if batch.rejections is None else batch.rejections):
        if rejection is not None:
            original = (batch.originals is not None and batch.originals[row]) or b"{}"
            messages[row] = original.encode() if isinstance(original, str) else original
    return messages


def _with_amount(entry: Line | str, amount: float) -> Line | str:
    """The item was bought, so a negative amount gets no quantity that would make it a return."""
    if not abs(amount) <= MAX_NUMBER:
        return entry
    line = entry if isinstance(entry, Line) else Line(entry)
    return msgspec.structs.replace(line, amount=amount, **{"quantity": 0.0} if amount < 0 else {})
