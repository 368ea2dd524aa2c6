"""A receipt as an object, many of them as columns, and the keys that they are known by."""

from collections.abc import Sequence
from datetime import datetime
from operator import attrgetter
from typing import Any, NamedTuple

import msgspec
import numpy as np

from stream_fim.baskets.batch import NO_TIME, Batch, Rejection
from stream_fim.baskets.limits import (
    FIELD_TOO_LONG,
    Amount,
    rows_too_long,
)
from stream_fim.baskets.spans import keys_of
from stream_fim.input.schema.flatten import text_of
from stream_fim.native.arrays import Floats, Ints, Words
from stream_fim.native.hashing import ODD_FACTOR
from stream_fim.settings.roles import BASKET_VALUE


class Line(msgspec.Struct, gc=False, omit_defaults=True, forbid_unknown_fields=True):
    """An item with more to say than its name. A return has a negative quantity."""

    sku: str | int
    quantity: Amount = 1.0
    price: Amount | None = None
    description: str | None = None
    amount: Amount | None = None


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
    revision: int | datetime | str | None = None
    """A version, or the time of the latest edit. Of two forms of a receipt the higher holds."""


class Receipt(msgspec.Struct, gc=False, forbid_unknown_fields=True):
    """A `Basket` whose types are checked. Any other field may be one of these by another name."""

    items: list[str | int | Line]
    id: str | int | None = None
    time: str | int | float | None = None
    store: str | int | None = None
    customer: str | int | None = None
    attributes: dict[str, str | int | float | bool | None] | None = None
    revision: int | str | None = None


class Heads(NamedTuple):
    """The receipts' own fields, with a value for each."""

    ids: list[Any]
    times: list[Any]
    stores: list[Any]
    customers: list[Any]
    attributes: list[Any] | None
    revisions: list[Any] | None = None
    verdicts: Ints | None = None
    """Each one's `sales.Verdict`, or None if all are sales."""
    totals: Floats | None = None
    line_ids: list[Any] | None = None


class Entries(NamedTuple):
    """The lines of all the receipts, end to end. A column that no line has is None."""

    lengths: Ints
    """How many belong to each receipt."""
    names: list[str]
    descriptions: list[Any] | None = None
    quantities: Floats | None = None
    prices: Floats | None = None
    amounts: Floats | None = None
    verdicts: Ints | None = None


def columns_of(receipts: list[Receipt]) -> tuple[Heads, Entries]:
    def column(name: str) -> list[Any]:
        return list(map(attrgetter(name), receipts))

    ids, stores, customers = (texts_of(column(name)) for name in ("id", "store", "customer"))
    heads = Heads(ids, column("time"), stores, customers, column("attributes"), column("revision"))
    batch = Batch.of(column("items"))
    entries: list[Any] = batch.names
    lengths = np.diff(batch.offsets)
    if all_text(entries):
        return heads, Entries(lengths, entries)
    if Line not in (kinds := set(map(type, entries))):
        return heads, Entries(lengths, list(map(str, entries)))
    lines = entries if kinds == {Line} else [e if type(e) is Line else Line(e) for e in entries]
    names = list(map(attrgetter("sku"), lines))
    names = names if all_text(names) else list(map(str, names))
    quantities, prices, amounts = (
        _figures(lines, name) for name in ("quantity", "price", "amount")
    )
    names, texts = by_name_if_uncoded(names, list(map(attrgetter("description"), lines)))
    return heads, Entries(
        lengths, names, texts if any(texts) else None, quantities, prices, amounts
    )


def _figures(lines: list[Line], name: str) -> Floats | None:
    values = list(map(attrgetter(name), lines))
    if values[0] is None and values.count(None) == len(values):
        return None
    return np.fromiter(values, np.float64, len(values))  # None becomes NaN.


def by_name_if_uncoded(names: list[str], texts: list[Any]) -> tuple[list[str], list[Any]]:
    """The items and their descriptions, where a line with no code goes by its name."""
    if not any(texts) or all(map(str.strip, names)):
        return names, texts
    pairs = [
        (t, None) if t and not n.strip() else (n, t) for n, t in zip(names, texts, strict=True)
    ]
    return [name for name, _ in pairs], [text for _, text in pairs]


def all_text(values: list[Any]) -> bool:
    try:
        "".join(values)  # the quickest check of every type
    except TypeError:
        return False
    return True


def identify(
    columns: dict[str, Any], stores: list[Any], ids: list[Any], is_passed_on: bool
) -> dict[int, Rejection]:
    """Add the receipts' keys to a batch's columns, and return the rows that are past a limit.

    Fields that are only passed on are left for the miner that uses them to judge.
    """
    if any(ids):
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
    if not any(values) and values.count(None) == len(values):
        return values
    if not all_text(values):
        return digits_of(values) if set(map(type, values)) == {int} else list(map(text_of, values))
    texts = list(map(str.strip, values))
    return texts if all(texts) else list(map(text_of, values))


def digits_of(numbers: list[int]) -> list[str]:
    """`str` of each, at under half the cost. There must be some."""
    return msgspec.json.encode(numbers)[1:-1].decode().split(",")
