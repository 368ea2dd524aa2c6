"""An index from keys to the serial numbers of lines: each line points to the last with its key."""

import numpy as np

from stream_fim.native.arrays import Ints, Records, Words, grown
from stream_fim.native.hashing import empty_table, place_of, put, with_room
from stream_fim.native.jit import kernel, with_length


class Chains:
    """Key 0 is no key, and -1 no line.

    >>> chains = Chains(first=10)
    >>> chains.add(np.array([7, 8, 7], np.uint64), 10)
    >>> keys = np.array([7, 9], np.uint64)
    >>> chains.last(keys).tolist(), chains.all(keys, 0).tolist()
    ([12, -1], [12, 10])
    """

    def __init__(self, first: int) -> None:
        self.first = first
        self._table, self._keys = empty_table(), 0
        self._previous: Ints = np.zeros(0, np.int64)

    def add(self, keys: Words, serial: int) -> None:
        """The keys of the lines from that serial number on."""
        start = serial - self.first
        self._table = with_room(self._table, self._keys + len(keys))
        self._previous = grown(self._previous, start + len(keys))
        self._keys += _link(self._table, keys, serial, self._previous[start:])

    def last(self, keys: Words) -> Ints:
        return _last(self._table, keys)

    def all(self, keys: Words, oldest: int) -> Ints:
        """The lines with these keys, from that serial number on."""
        return _follow(self.last(keys), self._previous, self.first, oldest)


@kernel
def _link(table: Records, keys: Words, serial: int, previous: Ints) -> int:
    """Returns how many keys are new."""
    new = 0
    for row, key in enumerate(keys):
        if key != 0:
            entry = table[place_of(table, key)]
            previous[row] = entry.value if entry.key == key else -1
            new += entry.key != key
            put(table, key, serial + row)
    return new


@kernel
def _last(table: Records, keys: Words) -> Ints:
    serials = np.empty(len(keys), np.int64)
    for row, key in enumerate(keys):
        entry = table[place_of(table, key)]
        serials[row] = entry.value if entry.key != 0 else -1
    return serials


@kernel
def _follow(lasts: Ints, previous: Ints, first: int, oldest: int) -> Ints:
    found, size = np.empty(len(lasts), np.int64), 0
    for serial in lasts:
        while serial >= oldest:
            found = with_length(found, size + 1, size)
            found[size], serial, size = serial, previous[serial - first], size + 1
    return found[:size]
