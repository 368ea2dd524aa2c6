"""Deciding which records are baskets that count, and making each one a set of item numbers."""

from typing import Any, NamedTuple

import numpy as np

from stream_fim.baskets.account import Account, Outcome, tally
from stream_fim.baskets.amounts import Amounts, amounts_of
from stream_fim.baskets.attributes import attribute_items
from stream_fim.baskets.batch import Batch, Mark, Rejection
from stream_fim.baskets.catalogue import BLANK, TOO_LONG, Catalogue
from stream_fim.baskets.limits import MAX_BASKET_ITEMS, MAX_ITEM_LENGTH, MAX_ITEMS
from stream_fim.baskets.receipt_index import ReceiptIndex, Table, look_ahead
from stream_fim.baskets.receipts import (
    AHEAD,
    Effect,
    Versions,
    contents_of,
    enter,
    revisions_of,
)
from stream_fim.baskets.texts import ItemTexts
from stream_fim.native.arrays import Flags, Ints, Ragged, Words, grown, offsets_of
from stream_fim.native.jit import kernel, signed, step

NO_BLOCK = np.iinfo(np.int64).min
_NO_TABLE = ReceiptIndex().table

_DETAILS = {
    Outcome.NO_TIME: "the window is a duration, and the basket has no time",
    Outcome.LATE: "its block has left the window",
    Outcome.TOO_MANY_ITEMS: f"it has over {MAX_BASKET_ITEMS:,} different items",
    Outcome.ITEM_TOO_LONG: f"an item has over {MAX_ITEM_LENGTH:,} characters",
    Outcome.CATALOGUE_FULL: f"the window already holds {MAX_ITEMS:,} different items",
}
_REJECTIONS = {
    int(outcome): Rejection(outcome.name.lower(), text) for outcome, text in _DETAILS.items()
}


class Accepted(NamedTuple):
    """The records that take effect: new baskets, corrections, and voids as empty baskets."""

    baskets: Ragged
    versions: Versions
    """A row for each record of the batch."""
    rows: Ints
    """Each basket's row in the batch."""
    taken: int
    """How many records were dealt with."""
    rejections: dict[int, Rejection]
    """The rejected ones, by row."""
    spellings: ItemTexts
    """A row for each record of the batch, as `descriptions` has."""
    descriptions: ItemTexts | None
    attributes: ItemTexts | None
    """A row for each basket."""
    amounts: Amounts

    @property
    def amending(self) -> Flags:
        """By basket: whether it is a correction or a void."""
        return np.asarray(self.versions.effects[self.rows] != Effect.NEW.value)


class Intake:
    """Judges records, and keeps the account.

    A window gives it an `index` of its receipts, and chooses among the items' descriptions itself.
    Without one, every sale is taken for a new one, and an item takes its first description.
    """

    def __init__(
        self, catalogue: Catalogue, account: Account, index: ReceiptIndex | None = None
    ) -> None:
        self._catalogue, self._account, self._index = catalogue, account, index
        self._last_record: Ints = np.zeros(0, np.int64)
        """By item: the number of the last record that held it."""
        self._records = 0

    def accept(
        self, batch: Batch, blocks: Ints | int = 0, oldest: int = 0, at_most: int | None = None
    ) -> Accepted:
        """Deal with the records in order, until `at_most` of them are new baskets.

        `blocks` has each record's block, or `NO_BLOCK`. The block `oldest` is the first that the
        next slide will hold, so the one before it is still in the window, but closed to baskets.
        """
        items, versions = self._catalogue.encode(batch), self._versions(batch, blocks)
        self._last_record = grown(self._last_record, self._catalogue.size)
        index = None if batch.receipts is None else self._index
        if index is not None:
            index.make_room(len(batch), oldest - 1)
        offsets, values, rows, taken, new = _accept(
            items,
            self._catalogue.keys,
            versions,
            _NO_TABLE if index is None else index.table,
            oldest,
            at_most or len(batch),
            self._last_record,
            self._records,
        )
        self._records += taken
        rejections = {}
        if new == taken:
            self._account.counted += new
        else:
            rejections = self._account_for(batch, versions, taken)
        baskets, attributes = Ragged(offsets, values), None
        if self._catalogue.settings.binnings and len(values):
            attributes = self._attributes(batch, rows, baskets.lengths)
            baskets = baskets.joined(attributes.lines.where(attributes.lines.values >= 0))
        amounts = amounts_of(batch.amounts, items, rows, baskets)
        spellings = ItemTexts(items, batch.names, batch.codes)
        descriptions = spellings._replace(texts=batch.descriptions) if batch.descriptions else None
        if descriptions and self._index is None:
            self._describe(descriptions, rows)
        texts = spellings, descriptions, attributes
        return Accepted(baskets, versions, rows, taken, rejections, *texts, amounts)

    def _versions(self, batch: Batch, blocks: Ints | int) -> Versions:
        size = len(batch)
        outcomes = np.zeros(size, np.int8)
        if batch.marks is not None:
            outcomes[batch.marks == Mark.NOT_A_SALE] = Outcome.NOT_A_SALE
            outcomes[batch.marks == Mark.VOIDED] = Outcome.VOIDED
        if batch.rejections is not None:
            outcomes[batch.rejections.astype(bool)] = Outcome.UNREADABLE
        if batch.receipts is None:
            return Versions.of(np.zeros(size, np.uint64), np.zeros(size, int), blocks, outcomes)
        revisions = revisions_of(batch, self._catalogue.settings.timezone)
        return Versions.of(batch.receipts, revisions, blocks, outcomes, batch.former_receipts)

    def _attributes(self, batch: Batch, rows: Ints, sizes: Ints) -> ItemTexts:
        """A void has none."""
        is_sale = sizes > 0
        texts = attribute_items(batch, rows[is_sale], sizes[is_sale], self._catalogue)
        offsets = texts.lines.offsets[offsets_of(is_sale.view(np.int8))]
        return texts._replace(lines=Ragged(offsets, texts.lines.values))

    def _describe(self, descriptions: ItemTexts, rows: Ints) -> None:
        offsets, items = descriptions.given_for(~self._catalogue.described).lines
        places = Ragged(offsets, np.arange(len(items))).take(rows).values
        places = places[items[places] >= 0][::-1]  # so that the first of each is the last to be set
        pairs = zip(items[places].tolist(), descriptions.at(places).tolist(), strict=True)
        self._catalogue.describe(dict(pairs))

    def _account_for(self, batch: Batch, versions: Versions, taken: int) -> dict[int, Rejection]:
        outcomes = versions.outcomes[:taken]
        tally(self._account, outcomes, outcomes[versions.effects[:taken] == Effect.REMOVES])
        given: Any = batch.rejections
        rows = np.flatnonzero(outcomes >= Outcome.UNREADABLE).tolist()
        rejections = {row: _REJECTIONS.get(outcomes[row]) or given[row] for row in rows}
        self._account.rejected.update(rejection.reason for rejection in rejections.values())
        return rejections


@step
def _distinct(items: Ints, last_record: Ints, record: int, out: Ints) -> tuple[int, int]:
    """Copy a record's items to `out` without repeats.

    Returns how many there are, and the lowest of the catalogue's negative codes, such as `BLANK`.
    """
    size, lowest = np.uint64(0), 0
    for place in range(len(items)):
        item = items[place]
        if item < 0:
            lowest = min(lowest, item)
            continue
        out[size] = item
        size += np.uint64(last_record[np.uint32(item)] != record)
        last_record[np.uint32(item)] = record
    return signed(size), lowest


@step
def _judge(size: int, lowest: int, block: int, oldest: int) -> int:
    if lowest < BLANK:
        return Outcome.ITEM_TOO_LONG.value if lowest == TOO_LONG else Outcome.CATALOGUE_FULL.value
    if size == 0:
        return Outcome.EMPTY.value
    if size > MAX_BASKET_ITEMS:
        return Outcome.TOO_MANY_ITEMS.value
    if block == NO_BLOCK:
        return Outcome.NO_TIME.value
    return Outcome.LATE.value if block < oldest else Outcome.COUNTED.value


@step
def _is_version(outcome: int, revision: int) -> bool:
    """Whether a record may bear on a receipt. A late one may, while its original is in the window.

    One with no items may be a header or a return, unless it says that it is a later revision.
    """
    if outcome == Outcome.EMPTY.value:
        return revision > 0
    return outcome in (Outcome.COUNTED.value, Outcome.VOIDED.value, Outcome.LATE.value)


@kernel
def _accept(
    items: Ragged,
    item_keys: Words,
    versions: Versions,
    table: Table,
    oldest: int,
    at_most: int,
    last_record: Ints,
    earlier_records: int,
) -> tuple[Ints, Ints, Ints, int, int]:
    """Set each record's outcome, and gather those that take effect, up to `at_most` new baskets.

    Returns their offsets, items and rows, how many records were judged, and how many were new.
    """
    size, outcomes, effects = len(versions.keys), versions.outcomes, versions.effects
    offsets, values = np.zeros(size + 1, np.int64), np.empty_like(items.values)
    rows = np.empty(size, np.int64)
    kept = new = taken = 0
    while taken < size and new < at_most:
        row, start, length = taken, offsets[kept], 0
        taken += 1
        if outcomes[row] == Outcome.COUNTED.value:
            given = items.values[items.offsets[row] : items.offsets[row + 1]]
            length, lowest = _distinct(given, last_record, earlier_records + taken, values[start:])
            outcomes[row] = _judge(length, lowest, versions.blocks[row], oldest)
        is_version = versions.keys[row] != 0 and _is_version(outcomes[row], versions.revisions[row])
        if is_version:
            versions.contents[row] = contents_of(values[start : start + length], item_keys)
        if is_version and len(table.blocks):
            look_ahead(table, versions.keys[min(row + AHEAD, size - 1)])
            look_ahead(table, versions.former_keys[min(row + AHEAD, size - 1)])
            enter(table, versions, row, oldest)
        elif outcomes[row] == Outcome.COUNTED.value:
            effects[row] = Effect.NEW.value
        if effects[row] != Effect.NONE.value:
            rows[kept], offsets[kept + 1] = row, start + length
            kept += 1
            new += effects[row] == Effect.NEW.value
    return offsets[: kept + 1], values[: offsets[kept]], rows[:kept], taken, new
