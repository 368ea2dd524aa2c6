"""Kernels that fill a series: counts `by_tick`, with a row for each tick, and their `totals`."""

import numpy as np

from stream_fim.alerts.tallies import Sold, entry_at, places_in
from stream_fim.mining.holders import Holders, count_in
from stream_fim.native.arrays import Ints
from stream_fim.native.jit import kernel, step


@step
def clear_rows(rows: Ints, by_tick: Ints, totals: Ints) -> None:
    for row in rows:
        for column in range(len(totals)):
            totals[column] -= by_tick[row, column]
            by_tick[row, column] = 0


@step
def clear_columns(columns: Ints, by_tick: Ints, totals: Ints) -> None:
    for column in columns:
        totals[column] = 0
    for row in range(len(by_tick)):
        for column in columns:
            by_tick[row, column] = 0


@step
def count_codes(sold: Sold, rows: Ints, column_of: Ints, by_tick: Ints, totals: Ints) -> None:
    for row in rows:
        for place in places_in(sold, row):
            code, count = entry_at(sold, place)
            column = column_of[code]
            if column >= 0:
                by_tick[row, column] += count
                totals[column] += count


@kernel
def count_itemsets(
    holders: Holders, columns: Ints, blocks: Ints, offsets: Ints, items: Ints, tick: int,
    by_tick: Ints, totals: Ints,
) -> None:  # fmt: skip
    """Each run of baskets that are of one tick is counted at once."""
    counts, stop = np.zeros(len(columns), np.int32), 0
    while stop < len(blocks):
        start, number = stop, blocks[stop] // tick
        while stop < len(blocks) and 0 <= blocks[stop] - number * tick < tick:
            stop += 1
        count_in(holders, offsets[start : stop + 1], items, counts)
        row = by_tick[number % len(by_tick)]
        for place in range(len(columns)):
            column, count, counts[place] = np.uint64(columns[place]), counts[place], 0
            row[column] += count
            totals[column] += count
