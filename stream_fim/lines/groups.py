"""Lines grouped into receipts, by the rules of tables: one number, and no pause of three hours."""

from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np

from stream_fim.baskets.batch import NO_TIME, Batch, Mark, objects
from stream_fim.baskets.limits import REUSE_GAP_MS
from stream_fim.baskets.receipts import UNTIMED
from stream_fim.input.messages.netting import netted
from stream_fim.native.arrays import Flags, Ints, Objects, Words
from stream_fim.native.hashing import ODD_FACTOR
from stream_fim.settings.roles import BASKET_VALUE

_UNDATED = -(1 << 60)
_NONE = objects([None])


def moments_of(lines: Batch) -> Ints:
    """The times that tell two uses of a number apart.

    A database's row is the same row whenever it changes, so its Kafka timestamp tells nothing.
    """
    if lines.times is None:
        return np.full(len(lines), _UNDATED)
    is_undated = lines.times == NO_TIME
    if lines.line_keys is not None and lines.revisions is not None:
        is_undated |= lines.revisions == UNTIMED
    return np.where(is_undated, _UNDATED, lines.times)


def dated(lines: Batch) -> Batch:
    """A line with no time takes that of the nearest line with its number, before or else after."""
    if lines.times is None or lines.receipts is None or not (lines.times == NO_TIME).any():
        return lines
    times, order = lines.times.copy(), np.argsort(lines.receipts, kind="stable")
    for rows in (order, order[::-1]):
        givers = rows[last_flagged(times[rows] != NO_TIME)]
        times[rows] = np.where(
            lines.receipts[givers] == lines.receipts[rows], times[givers], NO_TIME
        )
    return replace(lines, times=times)


def last_flagged(flags: Flags) -> Ints:
    """For each place, the last one up to it that is flagged, or else the very first."""
    return np.maximum.accumulate(np.where(flags, np.arange(len(flags)), 0))


class Groups(NamedTuple):
    """Some rows of `lines`, receipt by receipt."""

    lines: Batch
    rows: Ints
    starts: Ints
    """Where each receipt's rows begin."""
    times: Ints
    """Of each one's earliest line."""
    keys: Words
    """Of the number and that time."""

    @classmethod
    def of(cls, lines: Batch, is_live: Flags) -> Self:
        numbers: Any = lines.receipts
        rows, moments = np.flatnonzero(is_live & (numbers != 0)), moments_of(lines)
        rows = rows[np.lexsort((moments[rows], numbers[rows]))]
        is_first = np.ones(len(rows), np.bool_)
        is_first[1:] = (np.diff(numbers[rows]) != 0) | (np.diff(moments[rows]) > REUSE_GAP_MS)
        starts = np.flatnonzero(is_first)
        times = np.full(len(rows), NO_TIME) if lines.times is None else lines.times[rows]
        times = np.minimum.reduceat(times, starts)
        keys = np.maximum(numbers[rows[starts]] + times.astype(np.uint64) * ODD_FACTOR, 1)
        return cls(lines, rows, starts, times, keys)

    def signatures(self, serials: Ints) -> Words:
        """A hash of each receipt's set of lines, given a serial number for each row."""
        mixed = (serials[self.rows] + 1).astype(np.uint64) * ODD_FACTOR
        mixed = (mixed ^ mixed >> np.uint64(31)) * ODD_FACTOR
        return np.add.reduceat(mixed, self.starts)

    def receipts(self, case_sensitive: bool, reads_signs: bool) -> Batch:
        """Half a receipt would be a wrong basket, so one faulty line rejects it all."""
        lines, rows, starts = self.lines, self.rows, self.starts
        columns: dict[str, Any] = {"receipts": self.keys}
        is_sold = np.ones(len(starts), np.bool_)
        if lines.marks is not None:
            is_sold = ~np.logical_or.reduceat(lines.marks[rows] == Mark.VOIDED, starts)
            columns["marks"] = np.where(is_sold, Mark.SALE, Mark.VOIDED).astype(np.int8)
        cited = np.maximum.reduceat(rows, starts)  # The last to come is one that has a position.
        if lines.rejections is not None:
            faulty = self._first_given(lines.rejections)
            columns["rejections"] = np.where(is_sold, lines.rejections[faulty], _NONE)
            is_rejected = columns["rejections"].astype(bool)
            if lines.positions is not None:
                cited = np.where(is_rejected & (lines.positions[faulty] >= 0), faulty, cited)
            is_sold &= ~is_rejected
        for name in ("positions", "sources", "originals"):
            if (column := getattr(lines, name)) is not None:
                columns[name] = column[cited]
        if lines.times is not None:
            columns["times"] = self.times
        columns["fields"] = {name: self._field(name) for name in lines.fields}
        entries = Batch(lines.offsets, lines.names, lines.codes, descriptions=lines.descriptions)
        entries = replace(entries, amounts=lines.amounts, weights=lines.weights).take(rows)
        offsets = entries.offsets[np.append(starts, len(rows))]
        weights: Any = entries.weights
        batch = replace(entries, offsets=offsets, weights=None, **columns)
        weights = weights * np.repeat(is_sold, np.diff(offsets))
        return netted(batch, weights, case_sensitive, reads_signs)

    def _field(self, name: str) -> Objects:
        column = self.lines.fields[name]
        if name != BASKET_VALUE:
            return column[self._first_given(column)]
        values = column[self.rows].astype(np.float64)
        sums = np.add.reduceat(np.nan_to_num(values), self.starts).round(6)
        is_known = np.logical_or.reduceat(~np.isnan(values), self.starts)
        return np.where(is_known, objects(sums.tolist()), _NONE)

    def _first_given(self, column: Objects) -> Ints:
        """Each receipt's first row that has a value there, or else its first row."""
        firsts = self.rows[self.starts]
        if column[firsts].astype(bool).all():
            return firsts
        size = len(self.rows)
        places = np.where(column[self.rows].astype(bool), np.arange(size), size)
        places = np.minimum.reduceat(places, self.starts)
        return self.rows[np.where(places < size, places, self.starts)]
