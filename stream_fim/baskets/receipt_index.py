"""A hash table of the window's receipts, at 16 bytes an entry and about five sixths full.

Entries stand in the order of their keys, each at or just after its *home*, which is the key's
share of the table. So a search is short even in so full a table, and the table can be copied from
front to back, and given back as it goes::

    key & ~1  ->  40 bits of contents, 24 bits of tag       `blocks[tag]` is the receipt's block
    key | 1   ->  revision                                  next in the table, if it states one
"""

from typing import Any, NamedTuple

import numpy as np

from stream_fim.native.arrays import Ints, Records, grown
from stream_fim.native.buffers import release, reserved
from stream_fim.native.hashing import ODD_FACTOR
from stream_fim.native.intrinsics import prefetch
from stream_fim.native.jit import signed, step

TAG_BITS = 24
MOST_AT_ONCE = 1 << 18
"""The most records to make room for, if they may be of different blocks."""
ALL_BLOCKS = np.iinfo(np.int64).min + 1
_u64 = np.uint64
_ENTRY = np.dtype([("key", _u64), ("value", _u64)])
_HOMES, _ENTRIES, _TAGS, HAS_FORMER = range(4)
_ONE, _TAG_MASK = _u64(1), _u64((1 << TAG_BITS) - 1)
_FULLEST, _AFTER_COPYING = 0.88, 0.78
_SMALL, _STRIDE, _TAGS_TRIED = 1 << 16, 1 << 20, 8


class Table(NamedTuple):
    entries: Records
    """Past the last home is room for all of them."""
    blocks: Ints
    used: Ints


class ReceiptIndex:
    """Owns the table. Entries of blocks that have left the window go when it needs room."""

    def __init__(self) -> None:
        self.table = Table(np.zeros(1, _ENTRY), np.zeros(0, np.int64), np.zeros(4, np.int64))

    def make_room(self, records: int, oldest: int = ALL_BLOCKS) -> None:
        """A record may take two entries and two tags. Blocks before `oldest` may be forgotten."""
        (homes, entries, tags, _), more = self.table.used.tolist(), 2 * records
        if entries + more > homes * _FULLEST or tags + more > 1 << TAG_BITS:
            self._copy(more, oldest)
        if tags + more > len(self.table.blocks):
            self.table = self.table._replace(blocks=grown(self.table.blocks, tags + more))

    def reserve(self, entries: int) -> None:
        """Spares an empty table the copies on its way to that size."""
        if entries > _SMALL:
            self._copy(entries, ALL_BLOCKS)

    def _copy(self, more: int, oldest: int) -> None:
        old, (homes, entries, tags, has_former) = self.table, self.table.used.tolist()
        blocks, new_tags = np.unique(old.blocks[:tags], return_inverse=True)
        gone = int(blocks.searchsorted(oldest))
        new_tags -= gone
        live = _count_live(old.entries[: homes + entries], new_tags, entries) if gone else entries
        wanted = live + more
        homes = int(wanted / _AFTER_COPYING) + min(wanted, _SMALL) + 16
        used = np.array([homes, live, len(blocks) - gone, has_former])
        self.table = new = Table(reserved(np.zeros(0, _ENTRY), 2 * homes), blocks[gone:], used)
        start = place = 0
        while live:
            start, place, live = _move(old.entries, new_tags, new, start, place, live)
            release(old.entries, start)


@step
def _home(table: Table, key: Any) -> int:
    return signed((key >> _u64(33)) * _u64(table.used[_HOMES]) >> _u64(31))


@step
def _spread(key: Any) -> Any:
    return max(key * ODD_FACTOR & ~_ONE, _u64(2))


@step
def _place_of(table: Table, spread: Any) -> int:
    """Where the entry is, or belongs. Taking 1 from the key of a free entry makes it the last."""
    place = _u64(_home(table, spread))
    while table.entries[place].key - _ONE < spread - _ONE:
        place += _ONE
    return signed(place)


@step
def look_ahead(table: Table, key: Any) -> None:
    home = _home(table, _spread(key))
    for place in range(home, home + 12, 4):
        prefetch(table.entries, place)


@step
def find(table: Table, key: Any, oldest: int) -> int:
    """The key's place, or -1. The block before `oldest` is in the window until the next slide."""
    place = _place_of(table, _spread(key))
    is_there = table.entries[place].key == _spread(key)
    return place if is_there and block_at(table, place) >= oldest - 1 else -1


@step
def contents_at(table: Table, place: int) -> Any:
    return table.entries[place].value >> _u64(TAG_BITS)


@step
def block_at(table: Table, place: int) -> int:
    return signed(table.blocks[table.entries[place].value & _TAG_MASK])


@step
def revision_at(table: Table, place: int) -> int:
    following = table.entries[place + 1]
    return signed(following.value) if following.key & _ONE else 0


@step
def put(table: Table, key: Any, contents: Any, block: int, revision: int) -> None:
    """A revision of 0 or less is none. Places found earlier no longer hold."""
    place = _place_of(table, _spread(key))
    _set(table, place, _spread(key), contents << _u64(TAG_BITS) | _u64(_tag(table, block)))
    if revision > 0 or revision_at(table, place):
        _set(table, place + 1, _spread(key) | _ONE, _u64(max(revision, 0)))


@step
def _tag(table: Table, block: int) -> int:
    """A block may get several, until the table is next copied."""
    tags = signed(table.used[_TAGS])
    for tag in range(tags - 1, max(tags - _TAGS_TRIED, 0) - 1, -1):
        if table.blocks[tag] == block:
            return tag
    table.blocks[tags], table.used[_TAGS] = block, tags + 1
    return tags


@step
def _set(table: Table, place: int, key: Any, value: Any) -> None:
    if table.entries[place].key == key:
        table.entries[place].value = value
        return
    table.used[_ENTRIES] += 1
    while key != 0:  # The entries up to the next free one move on.
        entry = table.entries[_u64(place)]
        entry.key, entry.value, key, value = key, value, entry.key, entry.value
        place += 1


@step
def _count_live(entries: Records, new_tags: Ints, left: int) -> int:
    live, place, is_live = 0, 0, False
    while left:
        key = entries[place].key
        if key & _ONE == 0:
            is_live = (key != 0) & (new_tags[entries[place].value & _TAG_MASK] >= 0)
        live, left, place = live + is_live, left - (key != 0), place + 1
    return live


@step
def _move(
    old: Records, new_tags: Ints, new: Table, start: int, place: int, left: int
) -> tuple[int, int, int]:
    """Copy a stretch of the `left` live entries. Returns the last three arguments for the next."""
    stop, is_live = start + _STRIDE, False
    while left and (start < stop or old[start].key & _ONE):
        key, value = old[start].key, old[start].value
        if key & _ONE == 0:
            tag = new_tags[value & _TAG_MASK]
            is_live, value = (key != 0) & (tag >= 0), value & ~_TAG_MASK | _u64(tag)
        if is_live:
            place = max(place, _home(new, key))
            new.entries[place].key, new.entries[place].value = key, value
            place, left = place + 1, left - 1
        start += 1
    return start, place, left
