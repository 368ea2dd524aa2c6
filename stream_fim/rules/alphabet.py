"""Itemsets with their items in the order of their names, and in that order themselves."""

import numpy as np

from stream_fim.baskets.catalogue import Catalogue
from stream_fim.mining.ranking import sort_distinct
from stream_fim.native.arrays import Flags, Ints, Ragged, Words, offsets_of
from stream_fim.native.intrinsics import lowest_bit, popcount, prefetch
from stream_fim.native.jit import kernel, signed, step

_u64 = np.uint64
_WORD = 64


class Alphabet:
    """The names that some itemsets use.

    Long itemsets come from data with few items. With 64 names at most, an itemset is kept as a
    word, whose highest bit is the first name.
    """

    def __init__(self, itemsets: Ragged, catalogue: Catalogue) -> None:
        is_used = np.zeros(len(catalogue.names), np.bool_)
        _flag(itemsets.values, is_used)
        # A row that has left the window can hold a number that has been given up.
        used = np.flatnonzero(is_used)[catalogue.names[is_used].astype(bool)]
        names = catalogue.names[used].tolist()
        order = sorted(range(len(names)), key=names.__getitem__)
        self.names = [names[place] for place in order]
        """Sorted."""
        self._places = np.zeros(len(is_used), np.int32)
        self._places[used[order]] = np.arange(len(used))
        self._itemsets, self._lengths = itemsets, itemsets.lengths
        self._words = _words(itemsets, self._places) if len(used) <= _WORD else None

    def spelled(self, rows: Ints) -> Ragged:
        """Those itemsets, as ascending places among `names`."""
        offsets = offsets_of(self._lengths.take(rows))
        spelled = Ragged(offsets, np.empty(offsets[-1], np.int32))
        if self._words is not None:
            _spell_words(self._words.take(rows), spelled)
        else:
            room = np.empty(len(self.names), np.int32)
            _spell(self._itemsets, rows.astype(np.int64, copy=False), self._places, room, spelled)
        return spelled

    def order(self, rows: Ints, groups: Ints) -> Ints:
        """The order of those itemsets by their `groups`, and then by their sorted names."""
        if self._words is None:
            return self._order_by_keys(rows, groups)
        order = _places_among_subsets(self._words, rows.astype(np.int64, copy=False)).argsort()
        ranked = np.multiply(groups.take(order), 1 << 32, dtype=np.int64)
        ranked |= np.arange(
            len(rows), dtype=np.int32
        )  # In place: fresh memory costs more than the work.
        ranked.sort()
        ranked &= 0xFFFFFFFF
        return order.take(ranked)

    def _order_by_keys(self, rows: Ints, groups: Ints) -> Ints:
        """As many names as fit are packed into a key behind the group.

        Itemsets that are still tied become groups, and are sorted again by the names that follow.
        """
        spelled, bits = self.spelled(rows), len(self.names).bit_length()
        order = np.arange(len(rows))
        tied: Ints = order.copy()
        groups, start = groups.astype(np.int64), 0
        while len(tied):
            stop = start + (63 - int(groups.max()).bit_length()) // bits
            keys = _packed(spelled, order, tied, groups, start, stop, bits)
            tied, groups = _rearrange(order, tied, keys, keys.argsort(), bits)
            start = stop
        return order


@kernel
def _packed(
    spelled: Ragged, order: Ints, tied: Ints, groups: Ints, start: int, stop: int, bits: int
) -> Ints:
    """Keys for the `tied` places of `order`. A missing name is 0, so a prefix sorts first."""
    keys = np.empty(len(tied), np.int64)
    for number in range(len(tied)):
        row, key = order[tied[number]], groups[number]
        first = spelled.offsets[row] + start
        length = min(spelled.offsets[row + 1] - first, stop - start)
        for place in range(first, first + length):
            key = key << bits | (spelled.values[np.uint64(place)] + 1)
        keys[number] = key << bits * (stop - start - length)
    return keys


@kernel
def _rearrange(order: Ints, tied: Ints, keys: Ints, by_key: Ints, bits: int) -> tuple[Ints, Ints]:
    """Sort the `tied` places of `order`. Returns those that are still tied, and their groups."""
    rows, keys = order[tied[by_key]], keys[by_key]
    still, groups = np.empty_like(tied), np.empty_like(tied)
    size = group = signed(0)
    for number, key in enumerate(keys):
        order[tied[number]] = rows[number]
        follows = number > 0 and keys[number - 1] == key
        leads = number + 1 < len(keys) and keys[number + 1] == key
        if (follows or leads) and key & ((1 << bits) - 1):  # Otherwise its names have run out.
            group += not follows
            still[size], groups[size] = tied[number], group
            size += 1
    return still[:size], groups[:size]


@step
def _flag(items: Ints, flags: Flags) -> None:
    for item in items:
        flags[np.uint32(item)] = True


@step
def _spell(itemsets: Ragged, rows: Ints, places: Ints, room: Ints, spelled: Ragged) -> None:
    offsets, items = itemsets
    for number in range(len(rows)):
        prefetch(offsets, rows[min(number + 16, len(rows) - 1)])
        prefetch(items, offsets[rows[min(number + 8, len(rows) - 1)]])
        first, start = offsets[rows[number]], spelled.offsets[number]
        length = spelled.offsets[number + 1] - start
        for offset in range(length):
            room[offset] = places[np.uint32(items[_u64(first + offset)])]
        sort_distinct(room[:length], spelled.values[start : start + length])


@kernel
def _words(itemsets: Ragged, places: Ints) -> Words:
    words = np.empty(len(itemsets.offsets) - 1, _u64)
    for row in range(len(words)):
        word = _u64(0)
        for place in range(_u64(itemsets.offsets[row]), _u64(itemsets.offsets[row + 1])):
            word |= _u64(1) << _u64(_WORD - 1 - places[np.uint32(itemsets.values[place])])
        words[row] = word
    return words


@step
def _spell_words(words: Words, spelled: Ragged) -> None:
    for number, word in enumerate(words):
        place = spelled.offsets[number + 1]
        while word:
            place -= 1
            spelled.values[_u64(place)] = _WORD - 1 - signed(lowest_bit(word))
            word &= word - _u64(1)


@kernel
def _places_among_subsets(words: Words, rows: Ints) -> Words:
    """How many subsets of the 64 names sort before each itemset.

    They are its prefixes and, for each name that it skips, the subsets that take that name
    instead, which are as many as the name's bit is worth.
    """
    places = np.empty(len(rows), _u64)
    for number, row in enumerate(rows):
        word = words[_u64(row)]
        skipped = ~(word | (word - _u64(1)))
        places[number] = skipped + _u64(popcount(word))
    return places
