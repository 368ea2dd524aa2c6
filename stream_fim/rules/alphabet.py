"""Itemsets with their items in the order of their names."""

import numpy as np

from stream_fim.arrays import Flags, Ints, Ragged, offsets_of
from stream_fim.baskets.catalogue import Catalogue
from stream_fim.intrinsics import lowest_bit, prefetch
from stream_fim.jit import step
from stream_fim.mining.ranking import sort_distinct


class Alphabet:
    """The names that some itemsets use."""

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

    def spelled(self, rows: Ints) -> Ragged:
        """Those itemsets, as ascending places among `names`."""
        offsets = offsets_of(self._lengths.take(rows))
        spelled = Ragged(offsets, np.empty(offsets[-1], np.int32))
        room = np.empty(len(self.names), np.int32)
        _spell(self._itemsets, rows.astype(np.int64, copy=False), self._places, room, spelled)
        return spelled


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
        if len(room) > 64:
            for offset in range(length):
                room[offset] = places[np.uint32(items[np.uint64(first + offset)])]
            sort_distinct(room[:length], spelled.values[start : start + length])
            continue
        # Long itemsets come from data with few items, which are sorted by being bits of a word.
        bits = np.uint64(0)
        for offset in range(length):
            bits |= np.uint64(1) << np.uint64(places[np.uint32(items[np.uint64(first + offset)])])
        while bits:
            spelled.values[np.uint64(start)] = lowest_bit(bits)
            bits, start = bits & (bits - np.uint64(1)), start + 1
