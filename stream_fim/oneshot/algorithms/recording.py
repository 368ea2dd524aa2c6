"""Where a depth-first search records its itemsets, each by how it differs from the one before.

    a        a b      a b c    a d
    0: a     1: b     2: c     1: d      how many items it shares, and then the others

The number of itemsets is not known until the end, and this way each is written out only once.
"""

from typing import NamedTuple

import numpy as np

from stream_fim.native.arrays import Flags, Ints, Ragged, Records
from stream_fim.native.jit import step
from stream_fim.native.threads import on_all_cores
from stream_fim.oneshot.algorithms.job import Found

_ROWS_FOR_THREADS = 20_000
_ROW = np.dtype([("count", np.int32), ("shared", np.uint16), ("length", np.uint16)], align=True)
_TALLY = np.dtype(
    [(name, np.int64) for name in ("rows", "items", "lengths", "candidates", "searched")],
    align=True,
)


class Recording(NamedTuple):
    rows: Records
    items: Ints
    tally: Records
    """Totals so far, and at the last `end_item`. `rows` is -1 if an itemset was too long."""
    halt: Flags

    @classmethod
    def empty(cls, rows: int, items: int, halt: Flags) -> "Recording":
        return cls(np.empty(rows, _ROW), np.empty(items, np.int32), np.zeros(2, _TALLY), halt)


def gathered(parts: list[Recording]) -> Found:
    """Join the recordings into one result, without any first item whose search is incomplete."""
    tallies = np.array([part.tally[1] for part in parts], _TALLY)
    rows, starts = np.cumsum([1, *tallies["rows"]]), np.cumsum([0, *tallies["lengths"]])
    itemsets = Ragged(np.empty(rows[-1] + 1, np.int64), np.empty(starts[-1], np.int32))
    found = Found(itemsets, np.empty(rows[-1], np.int32), int(tallies["candidates"].sum()))
    itemsets.offsets[:2] = 0

    def write(part: int, _: object = None) -> None:
        _write_out(parts[part], found, rows[part], starts[part])

    if rows[-1] < _ROWS_FOR_THREADS:
        list(map(write, range(len(parts))))
    else:
        on_all_cores(write, range(len(parts)))
    return found


@step
def record(recording: Recording, itemset: Ints, shared: int, count: int) -> bool:
    """Append an itemset that shares its first `shared` items with the one before.

    Returns False if there is no room, or the search is to stop.
    """
    tally = recording.tally[0]
    is_full = tally.rows == len(recording.rows) or tally.items + len(itemset) > len(recording.items)
    if is_full or recording.halt[0]:
        return False
    row = recording.rows[np.uint64(tally.rows)]
    row.count, row.shared, row.length = count, shared, len(itemset)
    for place in range(shared, len(itemset)):
        recording.items[np.uint64(tally.items)] = itemset[np.uint64(place)]
        tally.items += 1
    tally.rows += 1
    tally.lengths += len(itemset)
    return True


@step
def end_item(recording: Recording) -> None:
    """Note that the search of one first item is complete."""
    recording.tally[0].searched += 1
    recording.tally[1] = recording.tally[0]


@step
def _write_out(recording: Recording, found: Found, first: int, start: int) -> None:
    """Expand the recorded itemsets in full, into `found` from row `first` and item `start` on."""
    offsets, values = found.itemsets
    before = taken = 0
    for number in range(recording.tally[1].rows):
        row = recording.rows[number]
        for place in range(row.shared):
            values[np.uint64(start + place)] = values[np.uint64(before + place)]
        for place in range(row.shared, row.length):
            values[np.uint64(start + place)] = recording.items[np.uint64(taken)]
            taken += 1
        before, start = start, start + row.length
        offsets[first + number + 1], found.counts[first + number] = start, row.count
