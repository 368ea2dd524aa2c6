"""Only sales count: the rules that tell them from returns, voids and other records.

They are the same for the rows of a table, for messages, and for the lines within messages.
"""

import re
from collections.abc import Iterable
from enum import IntEnum
from functools import lru_cache
from typing import Any

import numpy as np

from stream_fim.baskets.batch import Mark
from stream_fim.input.schema.sample import Columns, Roles
from stream_fim.native.arrays import Floats, Ints
from stream_fim.settings.roles import MARK_ROLES, plain, proposals

YES = {"true", "t", "yes", "y", "x", "✓", "wahr", "vrai", "verdadero"}
_FLAGGED = {*YES, "1", "ja", "j", "oui", "si", "sim", "s"}
_NOUNS = "(?:wc|orders?|receipt|sales?|transaction|invoice|item|line)?"
_RETURNS = re.compile(
    f"{_NOUNS}(?:return(?:ed)?|refund(?:ed)?|credit(?:note|memo)|retoure?|ruckgabe|gutschrift|avoir"
    f"|rembourse(?:ment)?|devolucion|devolucao|reembolso|estorno|reso|rimborso){_NOUNS}"
)
_VOIDS = re.compile(
    f"{_NOUNS}(?:void(?:ed)?|cancel(?:l?ed|lation)?|deleted|storn(?:o|iert)|annulee?|annulation"
    f"|anulad[oa]|cancelad[oa]|annullat[oa]|geannuleerd){_NOUNS}"
)
_NEVER_SOLD = re.compile(
    f"{_NOUNS}(?:quot(?:e|ation)(?:sent)?|failed|declined|abandoned|nosale|view|pageview|addtocart|removefromcart)"
)
_BROWSING = re.compile(
    "view|click|impression|wishlist|search|scroll|session|visit|login|signup|engagement|^select"
    "|^(?:product|item)?(?:add|remove)|^cart$|cart(?:add|remove|update)|^begin|started$|abandon"
)
_BUYING = re.compile("purchas|order|transaction|sale|sold|paid|buy|bought|checkout(complete|$)")
_FREE = 1e-6
"""The weight of a line with no amount: bought, but less than any refund."""


class Verdict(IntEnum):
    """What a cell says of its row. Among a row's cells the highest holds."""

    SALE = 0
    RETURN = 1
    """The line is taken off its receipt."""
    OTHER = 2
    """A page view, a quotation and the like."""
    REVERSAL = 3
    """The line voids another line, so it too is taken off."""
    VOID_LINE = 4
    """The line is itself the one that was voided."""
    VOID_RECEIPT = 5


_ON_VOID = {
    "void": Verdict.VOID_LINE,
    "cancelled_at": Verdict.VOID_RECEIPT,
    "line_status": Verdict.VOID_LINE,
    "receipt_status": Verdict.VOID_RECEIPT,
    "payment_status": Verdict.VOID_RECEIPT,
}
Markers = tuple[tuple[str, str], ...]
"""The columns that say whether a row is a sale, each with its role."""


def markers_among(
    names: Iterable[str], in_line: bool = False, roles: Roles | None = None
) -> Markers:
    """`roles` can say which events are a `tracker`'s.

    >>> markers_among(["Colour", "Void?", "Txn type"])
    (('Txn type', 'type'), ('Void?', 'void'))
    """
    proposed = proposals(names, in_line)
    # Beside a flag for refunds, one called refunded marks the sale that was later returned.
    flags = proposed.get("refund", [])
    proposed["refund"] = [name for name in flags if not plain(name).endswith("ed")] or flags
    tracked = (roles or {}).get("tracker", ())
    return tuple(
        (name, "tracker" if name in tracked else role)
        for role in MARK_ROLES
        for name in proposed.get(role, ())
    )


def tracker_in(columns: Columns) -> Roles:
    """A tracker sends events of endless kinds, so once browsing is seen only purchases count."""
    for name in proposals(columns).get("event", ()):
        words = set(map(plain, columns[name]))
        if any(map(_BROWSING.search, words)) and any(map(_BUYING.search, words)):
            return {"tracker": (name,)}
    return {}


def are_sales(columns: Columns, roles: Roles) -> list[bool]:
    """For each row of a sample, False if it is a page view or the like."""
    markers = markers_among(columns, roles=roles)
    said = [[verdict_of(cell, name, role) for cell in columns[name]] for name, role in markers]
    rows = range(len(next(iter(columns.values()), ())))
    return [all(column[row] != Verdict.OTHER for column in said) for row in rows]


@lru_cache(4096)
def verdict_of(text: str, name: str, role: str) -> Verdict:
    """
    >>> [verdict_of(text, "event", "event").name for text in ("order.paid", "add_to_cart")]
    ['SALE', 'OTHER']
    """
    word = plain(text)
    is_void, is_return = _VOIDS.fullmatch(word), _RETURNS.fullmatch(word)
    if role in ("void", "cancelled_at", "refund"):
        is_dated = role != "refund" and re.match(r"[12]\d{9}|(?!00)\d+[-/.]\w+[-/.]\d", text)
        if is_void or is_return or is_dated or (word or text.strip()) in _FLAGGED or text == "1.0":
            return _ON_VOID.get(role, Verdict.RETURN)
    elif is_void:
        return _ON_VOID.get(role, Verdict.REVERSAL)
    elif is_return:  # An order whose payment was refunded later was still a sale.
        return Verdict.SALE if role == "payment_status" else Verdict.RETURN
    elif _was_never_sold(word, name, role):
        return Verdict.OTHER
    return Verdict.SALE


def _was_never_sold(word: str, name: str, role: str) -> bool:
    is_browsing = role in ("event", "tracker") and _BROWSING.search(word)
    is_untracked = role == "tracker" and word and not _BUYING.search(word)
    is_draft = word.endswith("draft") and "type" not in plain(name)  # A type can be the beer's.
    return bool(_NEVER_SOLD.fullmatch(word) or is_browsing or is_untracked or is_draft)


def signed(values: Floats, verdicts: Ints | None) -> Floats:
    """Quantities or amounts as they count: negative if taken off, and nothing if never sold."""
    if verdicts is None:
        return values
    is_taken_off = (verdicts == Verdict.RETURN) | (verdicts == Verdict.REVERSAL)
    kept = np.where(verdicts == Verdict.SALE, values, np.minimum(values, 0))
    return np.where(is_taken_off, -np.abs(values), kept)


def money_as_weights(amounts: Floats) -> Floats:
    """With no quantities money is netted, so a discount leaves its item bought and a refund not."""
    return np.where(np.nan_to_num(amounts) == 0, _FREE, amounts)


def line_totals(
    quantities: Any, prices: Floats | None, amounts: Floats | None, verdicts: Ints | None
) -> tuple[Floats | None, Floats | None]:
    """Each line's amount, and its part of `basket_value`, which goes by the price where it can."""
    priced = None if prices is None else quantities * prices
    found = [
        signed(np.copysign(totals, -1, out=totals.copy(), where=quantities < 0), verdicts)
        for totals in (amounts, priced)
        if totals is not None
    ]
    if len(found) < 2:
        return (found[0], found[0]) if found else (None, None)
    stated, priced = found
    return np.where(np.isnan(stated), priced, stated), np.where(np.isnan(priced), stated, priced)


def marks_of(lowest: Ints, highest: Ints) -> Ints:
    """Each receipt's `Mark`, from the lowest and the highest verdict on its lines."""
    is_void = (lowest >= Verdict.REVERSAL) | (highest == Verdict.VOID_RECEIPT)
    return np.where(is_void, Mark.VOIDED, lowest > Verdict.SALE).astype(np.int8)
