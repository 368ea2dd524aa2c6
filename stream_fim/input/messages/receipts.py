"""A receipt as an object, and many of them as a batch."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, tzinfo
from functools import cache
from itertools import compress
from operator import attrgetter
from typing import Any

import msgspec
import numpy as np

from stream_fim.baskets.batch import NO_TIME, Batch, Rejection, objects
from stream_fim.baskets.limits import (
    FIELD_TOO_LONG,
    MAX_NUMBER,
    Amount,
    check_attributes,
    rows_too_long,
    shortened,
)
from stream_fim.baskets.spans import keys_of
from stream_fim.baskets.times import times_ms
from stream_fim.input.messages.netting import netted
from stream_fim.native.arrays import Ints, Objects, Words
from stream_fim.native.hashing import ODD_FACTOR
from stream_fim.settings.roles import BASKET_VALUE, EVERY_FIELD, named, plain

_WHOLE_FLOATS_BELOW = 1e16  # Python and Polars write the others with an exponent.
_log = logging.getLogger(__name__)


class Line(msgspec.Struct, gc=False, omit_defaults=True, forbid_unknown_fields=True):
    """An item with more to say than its name. A return has a negative quantity."""

    sku: str | int
    quantity: Amount = 1.0
    price: Amount | None = None
    description: str | None = None


class Basket(msgspec.Struct, gc=False, omit_defaults=True):
    """One whole receipt, with the fields of a message.

    >>> Basket(["tea", {"sku": "jam", "quantity": 2}], id="r-1041", store="s12").store
    's12'
    """

    items: Sequence[Any]
    id: str | int | None = None
    time: datetime | str | float | None = None
    store: str | int | None = None
    customer: str | int | None = None
    attributes: dict[str, Any] | None = None


class Receipt(msgspec.Struct, gc=False, forbid_unknown_fields=True):
    """A `Basket` whose types are checked. Any other field may be one of these by another name."""

    items: list[str | int | Line]
    id: str | int | None = None
    time: str | int | float | None = None
    store: str | int | None = None
    customer: str | int | None = None
    attributes: dict[str, str | int | float | bool | None] | None = None


def text_of(value: Any) -> str | None:
    """A field's value as text.

    >>> text_of(" s12 "), text_of(17850.0), text_of(True), text_of(""), text_of(float("nan"))
    ('s12', '17850', 'true', None, None)
    """
    if isinstance(value, str):
        return value.strip() or None
    if value is None or value != value:
        return None
    if isinstance(value, bool):
        return str(value).lower()
    is_whole = isinstance(value, float) and value.is_integer() and abs(value) < _WHOLE_FLOATS_BELOW
    return str(int(value) if is_whole else value)


def all_text(values: list[Any]) -> bool:
    try:
        "".join(values)  # the quickest check of every type
    except TypeError:
        return False
    return True


def assemble(
    receipts: list[Receipt],
    rejections: dict[int, Rejection],
    zone: tzinfo | None,
    fields: Sequence[str],
    case_sensitive: bool,
) -> Batch:
    """A row for each receipt. Those in `rejections` are stand-ins, with no items."""
    columns: dict[str, Any] = {}
    stamps = list(map(attrgetter("time"), receipts))
    if stamps.count(None) < len(stamps):
        columns["times"], unreadable = times_ms(stamps, zone)
        rejections = rejections | unreadable
    is_passed_on = EVERY_FIELD in fields
    if is_passed_on:
        attributes = (name for receipt in receipts for name in receipt.attributes or ())
        fields = list(dict.fromkeys(["id", "store", "customer", BASKET_VALUE, *attributes]))
        check_attributes(fields)
    columns["fields"] = {name: _field(receipts, name) for name in fields}
    stores, ids = (texts_of(list(map(attrgetter(name), receipts))) for name in ("store", "id"))
    rejections = identify(columns, stores, ids, is_passed_on) | rejections
    if rejections:
        columns["rejections"] = objects([rejections.get(row) for row in range(len(receipts))])
        receipts = [Receipt([]) if row in rejections else r for row, r in enumerate(receipts)]
    batch = Batch.of(list(map(attrgetter("items"), receipts)), **columns)
    return batch if all_text(batch.names) else _with_lines(batch, case_sensitive)


def identify(
    columns: dict[str, Any], stores: list[Any], ids: list[Any], is_passed_on: bool
) -> dict[int, Rejection]:
    """Add the receipts' keys to a batch's columns, and return the rows that are past a limit.

    Fields that are only passed on are left for the miner that uses them to judge.
    """
    if ids.count(None) < len(ids):
        columns |= combined_keys(label_keys(stores), label_keys(ids), columns.get("times"))
    used = {} if is_passed_on else columns["fields"]
    texts = [column.tolist() for name, column in used.items() if name != BASKET_VALUE]
    rows = sorted(rows_too_long([stores, ids, *texts]))
    for column in used.values() if rows else ():
        column[rows] = None
    return dict.fromkeys(rows, FIELD_TOO_LONG)


def receipt_keys(stores: list[Any], ids: list[Any], times: Ints | None) -> Words:
    """What a redelivery shares with the first delivery, besides its items. 0 is no id.

    The times are those in the records themselves, never Kafka timestamps: a resend gets a new one.
    """
    return combined_keys(label_keys(stores), label_keys(ids), times)["receipts"]


def label_keys(texts: list[Any]) -> Words:
    """`keys_of` the texts, with 0 for None."""
    return keys_of(texts if all_text(texts) else [text or "" for text in texts])


def combined_keys(stores: Words, ids: Words, times: Ints | None) -> dict[str, Words]:
    """A batch's two columns of receipts, from the `label_keys` of the stores and the ids."""
    stated = np.full(ids.shape[1], NO_TIME) if times is None else times
    keys = (stated.astype(np.uint64) * ODD_FACTOR + stores) * ODD_FACTOR + ids
    receipts, former = np.where(ids == 0, 0, np.maximum(keys, 1))
    return {"receipts": receipts, "former_receipts": former}


def texts_of(values: list[Any]) -> list[Any]:
    """`text_of` each value, with no Python step for the usual columns."""
    if values.count(None) == len(values):
        return values
    texts = list(map(str.strip if all_text(values) else str, values))
    is_plain = all_text(values) or set(map(type, values)) == {int}
    return texts if is_plain and all(texts) else list(map(text_of, values))


def _with_lines(batch: Batch, case_sensitive: bool) -> Batch:
    """Finish a batch whose `names` still hold numbers or lines."""
    entries: list[Any] = batch.names
    if Line not in set(map(type, entries)):
        return replace(batch, names=list(map(str, entries)))
    lines = [entry if type(entry) is Line else Line(entry) for entry in entries]
    names = [str(line.sku) for line in lines]
    texts = list(map(attrgetter("description"), lines))
    shown = {text: shortened(text) for text in set(texts)}
    descriptions = list(map(shown.__getitem__, texts)) if any(shown.values()) else None
    if descriptions and not all(map(str.strip, compress(names, descriptions))):
        _warn_of_uncoded()
    quantities = np.fromiter(map(attrgetter("quantity"), lines), np.float64, len(lines))
    batch = replace(batch, names=names, descriptions=descriptions)
    return netted(batch, quantities, case_sensitive)


@cache  # Once is enough, and a feed would repeat it for ever.
def _warn_of_uncoded() -> None:
    _log.warning("Lines with a name but no code are no item. To mine names, give --item-column.")


def _field(receipts: list[Receipt], name: str) -> Objects:
    if name == BASKET_VALUE:
        return objects(list(map(_value, receipts)))
    if plain(name) in ("id", "store", "customer"):
        values = texts_of(list(map(attrgetter(plain(name)), receipts)))
        if None not in values:
            return objects(values)
        pairs = zip(values, receipts, strict=True)
        return objects([value or text_of(_attribute(receipt, name)) for value, receipt in pairs])
    return objects([text_of(_attribute(receipt, name)) for receipt in receipts])


def _attribute(receipt: Receipt, name: str) -> Any:
    attributes = receipt.attributes
    return (
        attributes.get(name if name in attributes else named(name, attributes) or "")
        if attributes
        else None
    )


def _value(receipt: Receipt) -> float | None:
    stated = _attribute(receipt, BASKET_VALUE)
    if isinstance(stated, int | float) and abs(stated) <= MAX_NUMBER:
        return float(stated)
    lines = (line for line in receipt.items if isinstance(line, Line))
    amounts = [line.quantity * line.price for line in lines if line.price is not None]
    return round(sum(amounts), 6) if amounts else None
