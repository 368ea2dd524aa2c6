"""What a record does to the receipts that came before it: nothing, or it replaces or voids one.

Each receipt in the window has a *slot*. Records that take effect are logged in their receipt's
block, a void as an empty basket, and the last record of a slot is the one that stands.

A receipt's slot is its key: store, till, number and time. Without a time of day that key may be
shared by several sales, so the slot is then made of the key and the contents, and nothing is
replaced. One hash table has three kinds of entry::

    slot                  -> contents, block
    scrambled slot        -> revision, block       if the receipt states one
    key                   -> contents, block       without a time of day: its last sale, for a void
"""

from dataclasses import replace
from datetime import time, tzinfo
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from stream_fim.baskets.account import Outcome
from stream_fim.baskets.batch import NO_TIME, Batch
from stream_fim.baskets.times import EPOCH, MILLISECOND
from stream_fim.native.arrays import Flags, Ints, Ragged, Records, Words
from stream_fim.native.hashing import empty_table, place_of, scrambled
from stream_fim.native.jit import kernel, signed, step
from stream_fim.settings.values import DAY_MS

UNTIMED = -1
"""In place of a revision: the record has no time of day of its own."""
PERHAPS_A_LINE = -2
"""In place of a revision: a record of one item, in a feed that has had no larger one."""
JOINED = 1 << 62
"""Receipts that were joined from lines have revisions above this, and need no time of day."""
_ALL_BLOCKS, _FINAL = np.iinfo(np.int64).min, np.iinfo(np.int64).max
_QUARTER_HOUR_MS = 900_000
_ENTRY = np.dtype([("key", np.uint64), ("value", np.uint64), ("block", np.int64)])


class Effect(IntEnum):
    NONE = 0
    NEW = 1
    """It is one more basket of its block."""
    AMENDS = 2
    """It takes its receipt's slot, and no room in a count window."""
    REMOVES = 3
    """It amends, and leaves no basket where there was one."""


class Versions(NamedTuple):
    """Records as versions of receipts, a row for each. `enter` fills in what is not yet known."""

    keys: Words
    """0 without a receipt number."""
    former_keys: Words
    revisions: Ints
    contents: Words
    """A hash of the items. 0 for a record that is no version of a receipt."""
    blocks: Ints
    slots: Words
    outcomes: Ints
    effects: Ints

    @classmethod
    def of(cls, keys: Words, revisions: Ints, blocks: Ints | int, outcomes: Ints) -> "Versions":
        size = len(keys)
        contents, slots = np.zeros((2, size), np.uint64)
        in_blocks, effects = np.full(size, blocks, np.int64), np.zeros(size, np.int8)
        return cls(keys, keys, revisions, contents, in_blocks, slots, outcomes, effects)


class ReceiptIndex:
    """The hash table. Entries of blocks that have left the window go when it needs room."""

    def __init__(self) -> None:
        self.table: Records = np.zeros(len(empty_table()), _ENTRY)
        self._entries = 0

    def make_room(self, revisions: Ints, oldest: int) -> None:
        """For records with those revisions. Blocks before `oldest` may be forgotten."""
        table, more = self.table, len(revisions) + int(np.count_nonzero(revisions))
        if (self._entries + more) * 4 > len(table) * 3:
            live = table[(table["key"] != 0) & (table["block"] >= oldest)]
            self.table = np.zeros(len(empty_table(len(live) + more)), _ENTRY)
            self._entries = len(live)
            _copy(live, self.table)

    def note_entered(self, slots: Words, revisions: Ints) -> None:
        self._entries += int(np.count_nonzero(slots) + np.count_nonzero(revisions))

    def recall(
        self, block: int, baskets: Ragged, product_keys: Words, slots: Words, revisions: Ints
    ) -> None:
        """Enter logged records again, in their order, after a restart."""
        self.make_room(revisions, _ALL_BLOCKS)
        _recall(self.table, block, baskets, product_keys, slots, revisions)
        self.note_entered(slots, revisions)

    def recall_former(self, block: int, fingerprints: Words) -> None:
        """The first release stored only hashes of key and contents. They get the contents 0."""
        entries = np.zeros(len(fingerprints), _ENTRY)
        entries["key"], entries["block"] = fingerprints, block
        self.make_room(np.zeros(len(entries), np.int64), _ALL_BLOCKS)
        _copy(entries, self.table)
        self._entries += len(entries)

    def enter_all(self, versions: Versions) -> None:
        self.make_room(versions.revisions, 0)
        _enter_all(self.table, versions)
        self.note_entered(versions.slots, versions.revisions)


def revisions_of(batch: Batch, timezone: tzinfo) -> Ints:
    """The stated revisions, with `UNTIMED` where a time is missing or is only a date."""
    revisions = np.zeros(len(batch), np.int64) if batch.revisions is None else batch.revisions
    if batch.times is None:
        return np.where(revisions > JOINED, revisions, UNTIMED)
    is_untimed = batch.times == NO_TIME
    if len(rows := np.flatnonzero(batch.times % _QUARTER_HOUR_MS == 0)):
        times, which = np.unique(batch.times[rows], return_inverse=True)
        is_untimed[rows] = np.array([_is_midnight(ms, timezone) for ms in times.tolist()])[which]
    return np.where(is_untimed & (revisions <= JOINED), UNTIMED, revisions)


def _is_midnight(time_ms: int, timezone: tzinfo) -> bool:
    """A date is often written as midnight in UTC, wherever the tills are."""
    local = (EPOCH + time_ms * MILLISECOND).astimezone(timezone)
    return time_ms % DAY_MS == 0 or local.time() == time()


def doubted(batch: Batch) -> tuple[Batch, bool]:
    """Mark the records before the first of several items. Also returns whether there was none.

    Records of one item that share a number may be lines, which must not replace one another.
    """
    first = int(np.append(batch.items.lengths > 1, True).argmax())
    if first and batch.receipts is not None:
        given = np.zeros(len(batch), np.int64) if batch.revisions is None else batch.revisions
        is_doubted = (np.arange(len(batch)) < first) & (given == 0)
        batch = replace(batch, revisions=np.where(is_doubted, PERHAPS_A_LINE, given))
    return batch, first == len(batch)


def standing(slots: Words) -> Flags:
    """Which logged records no later one has superseded.

    >>> standing(np.array([7, 0, 7, 0, 9], np.uint64)).tolist()
    [False, True, True, True, True]
    """
    stands = slots == 0
    stands[len(slots) - 1 - np.unique(slots[::-1], return_index=True)[1]] = True
    return np.asarray(stands)


@step
def contents_of(items: Ints, item_keys: Words) -> Any:
    total = np.uint64(0)
    for item in items:
        total += item_keys[item]
    return scrambled(total)


@step
def _find(table: Records, key: Any, oldest: int) -> int:
    """The key's place, or -1. The block before `oldest` is in the window until the next slide."""
    place = place_of(table, key)
    return place if table[place].key == key and table[place].block >= oldest - 1 else -1


@step
def _put(table: Records, key: Any, value: Any, block: int) -> None:
    entry = table[place_of(table, key)]
    entry.key, entry.value, entry.block = key, value, block


@step
def _log(table: Records, slot: Any, contents: Any, revision: int, block: int) -> None:
    _put(table, slot, contents, block)
    if revision > 0:
        _put(table, scrambled(slot), np.uint64(revision), block)
    elif revision == UNTIMED and contents != scrambled(0):
        last = table[place_of(table, slot ^ contents)]
        if last.key == 0 or last.block <= block:
            _put(table, slot ^ contents, contents, block)


@step
def _slot(table: Records, key: Any, contents: Any, revision: int, oldest: int) -> Any:
    """0 for a void without a time of day that follows no sale."""
    if revision >= 0:
        return key
    is_sale = contents != scrambled(0)
    if is_sale and revision == UNTIMED:
        return key ^ contents
    place = _find(table, key, oldest)
    if revision == UNTIMED:
        return key ^ table[place].value if place >= 0 else np.uint64(0)
    is_taken = place >= 0 and table[place].value != contents and table[place].value != scrambled(0)
    return key ^ contents if is_sale and is_taken else key


@step
def enter(table: Records, versions: Versions, row: int, oldest: int) -> None:
    """Judge a sale, a void, or an empty revision, by what the table holds of its receipt.

    The highest revision stands. Among equals a void does, and otherwise the last to come.
    """
    contents, outcome = versions.contents[row], versions.outcomes[row]
    block, revision = versions.blocks[row], versions.revisions[row]
    is_sale = contents != scrambled(0)
    if outcome == Outcome.EMPTY.value:
        revision -= 1  # A header or a payment may share the revision of its sale.
    elif not is_sale and revision != UNTIMED and revision <= 0:
        revision = _FINAL
    slot = _slot(table, versions.keys[row], contents, revision, oldest)
    if slot == 0:
        return
    former = versions.former_keys[row]
    place = _find(table, former ^ contents, oldest)
    if place >= 0 and (former != versions.keys[row] or table[place].value == 0):
        # The first release took this very sale.
        versions.outcomes[row] = Outcome.DUPLICATE.value if block >= oldest else outcome
        return
    place = _find(table, slot, oldest)
    if place < 0:
        if block < oldest:
            return
        effect = Effect.NEW.value if is_sale else Effect.AMENDS.value
    else:
        block, held = table[place].block, table[place].value
        place = _find(table, scrambled(slot), oldest)
        known = signed(table[place].value) if place >= 0 else 0
        lead = max(revision, 0) - known
        was_sale = held != scrambled(0)
        takes_effect = lead > 0 or (lead == 0 and was_sale and held != contents)
        if is_sale and (takes_effect or outcome != Outcome.LATE.value):
            versions.outcomes[row] = _outcome_of_sale(takes_effect, was_sale, held == contents)
        if not takes_effect:
            return
        effect = Effect.REMOVES.value if was_sale and not is_sale else Effect.AMENDS.value
    _log(table, slot, contents, revision, block)
    versions.slots[row], versions.blocks[row] = slot, block
    versions.revisions[row], versions.effects[row] = revision, effect


@step
def _outcome_of_sale(takes_effect: bool, was_sale: bool, is_same: bool) -> int:
    """Of two versions one is counted and one `replaced`, whichever came first."""
    if not was_sale:
        return Outcome.COUNTED.value if takes_effect else Outcome.VOIDED.value
    return Outcome.DUPLICATE.value if is_same and not takes_effect else Outcome.REPLACED.value


@kernel
def _enter_all(table: Records, versions: Versions) -> None:
    for row in range(len(versions.keys)):
        enter(table, versions, row, 0)


@kernel
def _recall(
    table: Records, block: int, baskets: Ragged, item_keys: Words, slots: Words, revisions: Ints
) -> None:
    for row, slot in enumerate(slots):
        if slot != 0:
            items = baskets.values[baskets.offsets[row] : baskets.offsets[row + 1]]
            _log(table, slot, contents_of(items, item_keys), revisions[row], block)


@kernel
def _copy(entries: Records, table: Records) -> None:
    for entry in entries:
        _put(table, entry.key, entry.value, entry.block)
