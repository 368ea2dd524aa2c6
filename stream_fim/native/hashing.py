"""An open-addressing hash table for kernels, from 64-bit keys to integers. Key 0 is no key."""

from typing import Any

import numpy as np

from stream_fim.native.arrays import Records
from stream_fim.native.jit import kernel, step

ODD_FACTOR = np.uint64(0x9E3779B97F4A7C15)
"""Spreads a number over 64 bits, and loses none."""
_ENTRY = np.dtype([("key", np.uint64), ("value", np.int64)], align=True)


def empty_table(entries: int = 0) -> Records:
    return np.zeros(1 << max(4, (entries * 3 // 2).bit_length()), _ENTRY)


def with_room(table: Records, entries: int) -> Records:
    """`table` itself if it can hold that many entries in all, otherwise a larger copy."""
    if entries * 3 // 2 < len(table):
        return table
    larger = empty_table(entries)
    copy_entries(table, larger)
    return larger


@step
def scrambled(number: Any) -> Any:
    """SplitMix64's output function: sums of its values make keys for sets."""
    word = np.uint64(number) + ODD_FACTOR
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@step
def place_of(table: Records, key: Any) -> int:
    """Where the key is, or the free entry where it belongs. Keys must be well scrambled."""
    last = len(table) - 1
    place = int(np.int64(key & np.uint64(last)))
    while table[place].key != 0 and table[place].key != key:
        place = (place + 1) & last
    return place


@step
def put(table: Records, key: Any, value: Any) -> None:
    entry = table[place_of(table, key)]
    entry.key, entry.value = key, value


@kernel
def copy_entries(table: Records, larger: Records) -> None:
    for place in range(len(table)):
        if table[place].key != 0:
            put(larger, table[place].key, table[place].value)
