"""Looking up many spellings at once.

A dictionary would wait for memory three times for each one. Here they are joined, hashed to 64
bits and looked up in two tight loops, and Python sees only those that are new. The hash has a
secret key, so two spellings cannot be made to share it.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from stream_fim.baskets.spans import SECRET, secret_key_of
from stream_fim.native.arrays import Flags, Ints, Records, Words
from stream_fim.native.hashing import copy_entries, empty_table, place_of, put, with_room
from stream_fim.native.intrinsics import prefetch
from stream_fim.native.jit import kernel

UNKNOWN = np.iinfo(np.int32).min


def joined(spellings: list[str]) -> bytes:
    return "\0".join(spellings).encode()


class Spellings:
    def __init__(self) -> None:
        self._table = empty_table()
        self._size = 0

    def __len__(self) -> int:
        return self._size

    def numbers(
        self,
        spellings: list[str],
        look_up: Callable[[list[str]], list[int]],
        text: bytes | None = None,
    ) -> Ints:
        """Each spelling's number. `look_up` is asked for the new ones, in order of first use.

        `text` is the spellings `joined`, if that is at hand.
        """
        text = text or joined(spellings)
        keys, numbers, new = _look_up(
            self._table, np.frombuffer(text, np.uint8), len(spellings), SECRET
        )
        if len(keys) != len(spellings):  # One of them holds the separator.
            return np.array(look_up(spellings), np.int32)
        if len(new):
            numbers[new] = look_up([spellings[place] for place in new.tolist()])
            self._size += len(new)
            self._table = with_room(self._table, self._size)
            _learn(self._table, keys, numbers, new)
        return numbers

    def keep(self, present: Flags) -> None:
        """Forget the spellings of all but the numbers flagged."""
        entries = self._table[(self._table["key"] != 0) & (self._table["value"] >= 0)]
        entries = entries[present[entries["value"]]]
        self._table, self._size = empty_table(len(entries)), len(entries)
        copy_entries(entries, self._table)


@kernel
def _keys(text: Ints, size: int, secret: Any) -> Words:
    """A hash of each zero-separated part of the text, or none if it has over `size` parts."""
    stops, part = np.empty(size + 1, np.int64), np.uint64(0)
    for place in range(len(text)):
        stops[part] = place
        part = min(part + np.uint64(text[place] == 0), np.uint64(size))
    keys, start = np.empty(size if part < size else 0, np.uint64), 0
    stops[part] = len(text)
    for number in range(len(keys)):
        keys[number] = max(secret_key_of(text, start, stops[number], secret), np.uint64(1))
        start = stops[number] + 1
    return keys


@kernel
def _look_up(table: Records, text: Ints, size: int, secret: Any) -> tuple[Words, Ints, Ints]:
    """Returns the keys, the numbers known, and the place where each new spelling first stands."""
    keys = _keys(text, size, secret)
    numbers, new, count = np.empty(len(keys), np.int32), np.empty(len(keys), np.int64), 0
    for place, key in enumerate(keys):
        prefetch(table, keys[min(place + 16, len(keys) - 1)] & np.uint64(len(table) - 1))
        entry = table[place_of(table, key)]
        numbers[place], new[count] = entry.value if entry.key else UNKNOWN, place
        count += entry.key == 0
    slots = 4
    while slots < 2 * count:
        slots *= 2
    seen, firsts = np.zeros(slots, table.dtype), 0
    for place in new[:count]:
        entry = seen[place_of(seen, keys[place])]
        new[firsts] = place
        firsts += entry.key == 0
        entry.key = keys[place]
    return keys, numbers, new[:firsts]


@kernel
def _learn(table: Records, keys: Words, numbers: Ints, new: Ints) -> None:
    """Enter the `new` spellings in the table, and fill in the numbers of their repeats."""
    for place in new:
        put(table, keys[place], numbers[place])
    for place in range(len(numbers)):
        if numbers[place] == UNKNOWN:
            numbers[place] = table[place_of(table, keys[place])].value
