"""Deciding which records are baskets that count, and making each one a set of item numbers."""

from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from stream_fim.baskets.account import Account
from stream_fim.baskets.attributes import attribute_items
from stream_fim.baskets.batch import Batch, Mark, Rejection
from stream_fim.baskets.catalogue import BLANK, TOO_LONG, Catalogue
from stream_fim.baskets.limits import MAX_BASKET_ITEMS, MAX_ITEM_LENGTH, MAX_ITEMS
from stream_fim.baskets.texts import ItemTexts
from stream_fim.native.arrays import Ints, Ragged, Records, Words, grown
from stream_fim.native.hashing import copy_entries, empty_table, place_of, put, scrambled
from stream_fim.native.jit import kernel, signed, step

NO_BLOCK = np.iinfo(np.int64).min


class _Outcome(IntEnum):
    COUNTED = 0
    EMPTY = 1
    DUPLICATE = 2
    NOT_A_SALE = 3
    VOIDED = 4
    UNREADABLE = 5
    NO_TIME = 6
    LATE = 7
    TOO_MANY_ITEMS = 8
    ITEM_TOO_LONG = 9
    CATALOGUE_FULL = 10


_DETAILS = {
    _Outcome.NO_TIME: "the window is a duration, and the basket has no time",
    _Outcome.LATE: "its block has left the window",
    _Outcome.TOO_MANY_ITEMS: f"it has over {MAX_BASKET_ITEMS:,} different items",
    _Outcome.ITEM_TOO_LONG: f"an item has over {MAX_ITEM_LENGTH:,} characters",
    _Outcome.CATALOGUE_FULL: f"the window already holds {MAX_ITEMS:,} different items",
}
_REJECTIONS = {
    int(outcome): Rejection(outcome.name.lower(), text) for outcome, text in _DETAILS.items()
}


class Accepted(NamedTuple):
    baskets: Ragged
    fingerprints: Words
    """What a redelivery of each basket would have too, or 0 if it has no id."""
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


class _Memory(NamedTuple):
    receipts: Records
    """From fingerprint to block."""
    last_record: Ints
    """By item: the number of the last record that held it."""


class Intake:
    """Remembers the receipts of the window, and keeps the account.

    An item takes the first description that comes, unless the caller chooses among them.
    """

    def __init__(self, catalogue: Catalogue, account: Account, describes: bool = True) -> None:
        self._describes = describes
        self._catalogue = catalogue
        self._account = account
        self._memory = _Memory(empty_table(), np.zeros(0, np.int64))
        self._receipts = self._records = 0

    def accept(
        self, batch: Batch, blocks: Ints | int = 0, oldest: int = 0, at_most: int | None = None
    ) -> Accepted:
        """Deal with the records in order, until `at_most` of them have counted.

        `blocks` has each record's block, or `NO_BLOCK`. The block `oldest` is the first that the
        next slide will hold, so the one before it is still in the window, but closed to baskets.
        """
        size = len(batch)
        items = self._catalogue.encode(batch)
        self._make_room(0 if batch.receipts is None else size, oldest - 1)
        outcomes = np.zeros(size, np.int8)
        if batch.marks is not None:
            outcomes[batch.marks == Mark.NOT_A_SALE] = _Outcome.NOT_A_SALE
            outcomes[batch.marks == Mark.VOIDED] = _Outcome.VOIDED
        if batch.rejections is not None:
            outcomes[batch.rejections.astype(bool)] = _Outcome.UNREADABLE
        receipts = np.zeros(size, np.uint64) if batch.receipts is None else batch.receipts
        offsets, values, fingerprints, rows, taken = _accept(
            items,
            self._catalogue.keys,
            receipts,
            receipts if batch.former_receipts is None else batch.former_receipts,
            np.full(size, blocks, np.int64),
            oldest,
            at_most or size,
            self._memory,
            self._records,
            outcomes,
        )
        self._records += taken
        self._receipts += int(np.count_nonzero(fingerprints))
        self._account.counted += len(rows)
        rejections = self._account_for(batch, outcomes[:taken]) if len(rows) < taken else {}
        baskets, attributes = Ragged(offsets, values), None
        if self._catalogue.settings.binnings and len(rows):
            attributes = attribute_items(batch, rows, baskets.lengths, self._catalogue)
            baskets = baskets.joined(attributes.lines.where(attributes.lines.values >= 0))
        spellings = ItemTexts(items, batch.names, batch.codes)
        descriptions = spellings._replace(texts=batch.descriptions) if batch.descriptions else None
        if descriptions and self._describes:
            self._describe(descriptions, rows)
        return Accepted(
            baskets, fingerprints, rows, taken, rejections, spellings, descriptions, attributes
        )

    def recall(self, block: int, fingerprints: Words) -> None:
        """Remember receipts that were accepted before a restart."""
        self._make_room(len(fingerprints), NO_BLOCK)
        self._receipts += len(fingerprints)
        _recall(self._memory.receipts, block, fingerprints)

    def _describe(self, descriptions: ItemTexts, rows: Ints) -> None:
        offsets, items = descriptions.given_for(~self._catalogue.described).lines
        places = Ragged(offsets, np.arange(len(items))).take(rows).values
        places = places[items[places] >= 0][::-1]  # so that the first of each is the last to be set
        pairs = zip(items[places].tolist(), descriptions.at(places).tolist(), strict=True)
        self._catalogue.describe(dict(pairs))

    def _make_room(self, receipts: int, oldest: int) -> None:
        table, last_record = self._memory
        if receipts and (self._receipts + receipts) * 4 > len(table) * 3:
            live = table[(table["key"] != 0) & (table["value"] >= oldest)]
            table, self._receipts = empty_table(len(live) + receipts), len(live)
            copy_entries(live, table)
        self._memory = _Memory(table, grown(last_record, self._catalogue.size))

    def _account_for(self, batch: Batch, outcomes: Ints) -> dict[int, Rejection]:
        for outcome in (_Outcome.EMPTY, _Outcome.DUPLICATE, _Outcome.NOT_A_SALE, _Outcome.VOIDED):
            if count := int(np.count_nonzero(outcomes == outcome)):
                self._account.tallied[outcome.name.lower()] += count
        given: Any = batch.rejections
        rows = np.flatnonzero(outcomes >= _Outcome.UNREADABLE).tolist()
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
def _has_seen(receipts: Records, fingerprint: Any, oldest: int) -> bool:
    entry = receipts[place_of(receipts, fingerprint)]
    return bool(entry.key == fingerprint and entry.value >= oldest - 1)


@step
def _judge(size: int, lowest: int, block: int, oldest: int) -> int:
    if lowest < BLANK:
        return _Outcome.ITEM_TOO_LONG.value if lowest == TOO_LONG else _Outcome.CATALOGUE_FULL.value
    if size == 0:
        return _Outcome.EMPTY.value
    if size > MAX_BASKET_ITEMS:
        return _Outcome.TOO_MANY_ITEMS.value
    if block == NO_BLOCK:
        return _Outcome.NO_TIME.value
    return _Outcome.LATE.value if block < oldest else _Outcome.COUNTED.value


@kernel
def _accept(
    items: Ragged,
    item_keys: Words,
    receipts: Words,
    former_receipts: Words,
    blocks: Ints,
    oldest: int,
    at_most: int,
    memory: _Memory,
    earlier_records: int,
    outcomes: Ints,
) -> tuple[Ints, Ints, Words, Ints, int]:
    """Set each record's outcome, and gather the baskets that count, up to `at_most` of them.

    Returns their offsets, items, fingerprints and rows, and how many records were judged.
    """
    offsets, values = np.zeros(len(blocks) + 1, np.int64), np.empty_like(items.values)
    fingerprints, rows = np.zeros(len(blocks), np.uint64), np.empty(len(blocks), np.int64)
    counted = taken = 0
    while taken < len(blocks) and counted < at_most:
        row, start, block = taken, offsets[counted], blocks[taken]
        taken += 1
        if outcomes[row] != _Outcome.COUNTED.value:
            continue
        given = items.values[items.offsets[row] : items.offsets[row + 1]]
        size, lowest = _distinct(given, memory.last_record, earlier_records + taken, values[start:])
        outcomes[row] = _judge(size, lowest, block, oldest)
        if outcomes[row] != _Outcome.COUNTED.value:
            continue
        if receipts[row] != 0:
            contents = np.uint64(0)
            for item in values[start : start + size]:
                contents += item_keys[item]
            fingerprint = scrambled(contents) ^ receipts[row]
            former = scrambled(contents) ^ former_receipts[row]
            seen = memory.receipts
            if _has_seen(seen, fingerprint, oldest) | _has_seen(seen, former, oldest):
                outcomes[row] = _Outcome.DUPLICATE.value
                continue
            put(seen, fingerprint, block)
            fingerprints[counted] = fingerprint
        rows[counted], offsets[counted + 1] = row, start + size
        counted += 1
    end = offsets[counted]
    return offsets[: counted + 1], values[:end], fingerprints[:counted], rows[:counted], taken


@kernel
def _recall(receipts: Records, block: int, fingerprints: Words) -> None:
    for fingerprint in fingerprints:
        put(receipts, fingerprint, block)
