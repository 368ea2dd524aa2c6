"""What a record does to the receipts that came before it: nothing, or it replaces or voids one.

Each receipt in the window has a *slot*. Records that take effect are logged in their receipt's
block, a void as an empty basket, and the last record of a slot is the one that stands.

A receipt's slot is its key: store, till, number and time. Without a time of day that key may be
shared by several sales, so the slot is then made of the key and the contents, and nothing is
replaced. The index has each slot's contents, block and revision. The last such sale of a key stands
there under the key itself, where a void can find it, until another sale takes its place.
"""

from dataclasses import replace
from datetime import time, tzinfo
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from stream_fim.baskets.account import Outcome
from stream_fim.baskets.batch import NO_TIME, Batch
from stream_fim.baskets.receipt_index import (
    ALL_BLOCKS,
    HAS_FORMER,
    TAG_BITS,
    ReceiptIndex,
    Table,
    block_at,
    contents_at,
    find,
    look_ahead,
    put,
    revision_at,
)
from stream_fim.baskets.times import EPOCH, MILLISECOND
from stream_fim.native.arrays import Flags, Ints, Ragged, Words
from stream_fim.native.hashing import scrambled
from stream_fim.native.jit import signed, step
from stream_fim.settings.values import DAY_MS

UNTIMED = -1
"""In place of a revision: the record has no time of day of its own."""
PERHAPS_A_LINE = -2
"""In place of a revision: a record of one item, in a feed that has had no larger one."""
JOINED = 1 << 62
"""Receipts that were joined from lines have revisions above this, and need no time of day."""
AHEAD = 8
"""How many records ahead the index is prefetched."""
_FINAL = np.iinfo(np.int64).max
_QUARTER_HOUR_MS = 900_000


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
    def of(
        cls,
        keys: Words,
        revisions: Ints,
        blocks: Ints | int,
        outcomes: Ints,
        former_keys: Words | None = None,
    ) -> "Versions":
        size, former = len(keys), keys if former_keys is None else former_keys
        contents, slots = np.zeros(size, np.uint64), np.zeros(size, np.uint64)
        in_blocks, effects = np.empty(size, np.int64), np.zeros(size, np.int8)
        in_blocks[:] = blocks
        return cls(keys, former, revisions, contents, in_blocks, slots, outcomes, effects)


def recall(
    index: ReceiptIndex, block: int, baskets: Ragged, keys: Words, slots: Words, revisions: Ints
) -> None:
    """Enter logged records again, in their order, after a restart. `keys` are by item number."""
    index.make_room(len(slots))
    _recall(index.table, block, baskets, keys, slots, revisions)


def recall_former(index: ReceiptIndex, block: int, fingerprints: Words) -> None:
    """The first release stored only hashes of key and contents."""
    index.make_room(len(fingerprints))
    index.table.used[HAS_FORMER] = True
    empty = Ragged(np.zeros(len(fingerprints) + 1, np.int64), np.zeros(0, np.int32))
    _recall(index.table, block, empty, fingerprints, fingerprints, empty.offsets)


def enter_all(index: ReceiptIndex, versions: Versions) -> None:
    """Judge records that are all of block 0."""
    index.make_room(len(versions.keys))
    _enter_all(index.table, versions)


def revisions_of(batch: Batch, timezone: tzinfo) -> Ints:
    """The stated revisions, with `UNTIMED` where a time is missing or is only a date."""
    size, given = len(batch), batch.revisions
    revisions = np.zeros(size, np.int64) if given is None else given.astype(np.int64)
    times = np.full(size, NO_TIME) if batch.times is None else batch.times
    if _mark_undated(times, revisions):
        rows = np.flatnonzero((times % _QUARTER_HOUR_MS == 0) & (revisions <= JOINED))
        moments, which = np.unique(times[rows], return_inverse=True)
        is_date = np.array([_is_midnight(ms, timezone) for ms in moments.tolist()], np.bool_)
        revisions[rows[is_date[which]]] = UNTIMED
    return revisions


@step
def _mark_undated(times: Ints, revisions: Ints) -> bool:
    """Returns whether any time is on a quarter of an hour, and so may be a midnight."""
    may_be_dates = False
    for row in range(len(times)):
        may_be_dates |= times[row] % _QUARTER_HOUR_MS == 0
        if times[row] == NO_TIME and revisions[row] <= JOINED:
            revisions[row] = UNTIMED
    return may_be_dates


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
def _short(contents: Any) -> Any:
    """As many bits as the index holds. They are 0 only for a record without items."""
    return max(contents >> np.uint64(TAG_BITS), np.uint64(1)) * np.uint64(contents != scrambled(0))


@step
def _log(table: Table, slot: Any, contents: Any, revision: int, block: int) -> None:
    if revision == UNTIMED and contents != 0:
        key = slot ^ contents
        last = find(table, key, ALL_BLOCKS)
        if last < 0:
            slot = key
        elif block_at(table, last) <= block:
            slot, held, its_block = key, contents_at(table, last), block_at(table, last)
            if held != contents and find(table, key ^ held, its_block + 1) < 0:
                put(table, key ^ held, held, its_block, 0)
    put(table, slot, contents, block, revision)


@step
def _slot(table: Table, key: Any, contents: Any, revision: int, oldest: int) -> tuple[Any, int]:
    """The slot and its place, or -1. It is 0 for a void without a time of day or a sale."""
    place = find(table, key, oldest)
    held = contents_at(table, place) if place >= 0 else np.uint64(0)
    if revision == UNTIMED:
        own = contents if contents != 0 else held
        if own == 0:
            return own, -1
        apart = find(table, key ^ own, oldest)
        return key ^ own, place if apart < 0 and own == held else apart
    if revision < 0 and contents != 0 and held != 0 and held != contents:
        return key ^ contents, find(table, key ^ contents, oldest)
    return key, place


@step
def _has_former(table: Table, versions: Versions, row: int, oldest: int) -> bool:
    """Whether the first release stored this very sale, or sent it on under its own key."""
    key, contents = versions.former_keys[row], versions.contents[row]
    if table.used[HAS_FORMER] and find(table, key ^ contents, oldest) >= 0:
        return True
    if key == versions.keys[row] or find(table, key, oldest) < 0:
        return False
    return _slot(table, key, _short(contents), signed(UNTIMED), oldest)[1] >= 0


@step
def enter(table: Table, versions: Versions, row: int, oldest: int) -> None:
    """Judge a sale, a void, or an empty revision, by what the table holds of its receipt.

    The highest revision stands. Among equals a void does, and otherwise the last to come.
    """
    contents, outcome = _short(versions.contents[row]), versions.outcomes[row]
    block, revision = versions.blocks[row], versions.revisions[row]
    is_sale = contents != 0
    if outcome == Outcome.EMPTY.value:
        revision -= 1  # A header or a payment may share the revision of its sale.
    elif not is_sale and revision != UNTIMED and revision <= 0:
        revision = _FINAL
    slot, place = _slot(table, versions.keys[row], contents, revision, oldest)
    if slot == 0:
        return
    if is_sale and _has_former(table, versions, row, oldest):
        versions.outcomes[row] = Outcome.DUPLICATE.value if block >= oldest else outcome
        return
    if place < 0:
        if block < oldest:
            return
        effect = Effect.NEW.value if is_sale else Effect.AMENDS.value
    else:
        block, held = block_at(table, place), contents_at(table, place)
        lead, was_sale = max(revision, 0) - revision_at(table, place), held != 0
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


@step
def _enter_all(table: Table, versions: Versions) -> None:
    for row in range(len(versions.keys)):
        enter(table, versions, row, signed(0))


@step
def _recall(
    table: Table, block: int, baskets: Ragged, item_keys: Words, slots: Words, revisions: Ints
) -> None:
    offsets, items = baskets
    for row in range(len(slots)):
        ahead = min(row + AHEAD, len(slots) - 1)
        key = slots[ahead]
        if revisions[ahead] == UNTIMED:
            key ^= _short(contents_of(items[offsets[ahead] : offsets[ahead + 1]], item_keys))
        look_ahead(table, key)
        if slots[row] != 0:
            contents = _short(contents_of(items[offsets[row] : offsets[row + 1]], item_keys))
            _log(table, slots[row], contents, revisions[row], block)
