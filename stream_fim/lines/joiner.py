"""Lines in, receipts out.

::

    add -> open lines, by block -> join -> the receipts that are new or have changed
                                    |  ^
                                    v  |  their earlier lines
                                  LineLog

No message says that a receipt is complete, and none need: a basket counts only when its block
closes, so its lines wait until then. A line that comes later makes a higher revision of its
receipt, which the window takes as a correction.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from stream_fim.baskets.batch import NO_TIME, Batch, Mark
from stream_fim.baskets.limits import MAX_OPEN_LINES, REUSE_GAP_MS
from stream_fim.baskets.receipts import JOINED
from stream_fim.checkpointing.blocks import BlockStore
from stream_fim.checkpointing.journal import Journal, Stored
from stream_fim.lines.groups import Groups, dated, last_flagged
from stream_fim.lines.log import LineLog
from stream_fim.native.arrays import Ints, rows_by_value
from stream_fim.settings.stream import Shape, StreamSettings
from stream_fim.windows.calendar import Calendar

_AT_ONCE = -(1 << 62)
"""The block of lines that the next join takes, whatever its time."""
_FEWEST_KEPT = 10_000
"""Receipts whose lines a count window keeps, since a store's window reaches far back."""
_NOTHING = Batch.of([])


class Joiner:
    """Does no I/O and reads no clock. A line is a row of a batch that has `weights`."""

    def __init__(self, settings: StreamSettings, shape: Shape, journal: Journal) -> None:
        self.open_lines = 0
        self.reads_signs = True
        """Whether a negative amount makes a line a return."""
        self._shape, self._calendar = shape, Calendar(shape.slide.size, settings.timezone)
        self._case_sensitive = settings.case_sensitive
        self._journal = journal
        self._open = BlockStore(journal, "open", _packed)
        self._log = LineLog(journal)
        self._joins = self._receipts = 0

    def add(self, lines: Batch) -> Batch:
        """Returns the records that are of no receipt and, if too many lines wait, the receipts."""
        is_line: Any = lines.receipts != 0
        if lines.marks is not None:
            is_line &= lines.marks != Mark.NOT_A_SALE
        if lines.line_keys is not None:
            is_line |= lines.line_keys != 0
        others = []
        if not is_line.all():
            rest = lines.take(np.flatnonzero(~is_line))
            others = [replace(rest, receipts=None, weights=None, line_keys=None)]
            lines = lines.take(np.flatnonzero(is_line))
        if len(lines):
            blocks = self._blocks_of(lines)
            if blocks.min() == blocks.max():
                self._open.add(int(blocks[0]), lines, waiting=True)
            else:
                for rows in rows_by_value(blocks):
                    self._open.add(int(blocks[rows[0]]), lines.take(rows), waiting=True)
            self.open_lines += len(lines)
        if self.open_lines > MAX_OPEN_LINES:
            others.append(self.join())
        return Batch.concat(others) if others else _NOTHING

    def join(self, time_ms: int | None = None) -> Batch:
        """The receipts of the blocks that close at that stream time, or else of all open lines."""
        blocks = sorted(self._open.waiting)
        if time_ms is not None and self._shape.timed and blocks:
            blocks = self._open.due(self._calendar.block(time_ms) - 1)
        if not blocks:
            return _NOTHING
        new = Batch.concat([part for block in blocks for part in self._open.pop_waiting(block)])
        self.open_lines -= len(new)
        self._joins += 1
        receipts = self._changes(dated(new))
        self._journal.defer("joiner", self._save)
        return replace(receipts, revisions=np.full(len(receipts), JOINED + self._joins))

    def forget(self, time_ms: int | None) -> None:
        """Let go of the lines of receipts that have left the window by that stream time."""
        reach = self._shape.window.size + self._shape.slide.size
        if not self._shape.timed:
            self._log.forget(self._receipts - max(reach, _FEWEST_KEPT))
        elif time_ms is not None:
            self._log.forget(time_ms - reach - REUSE_GAP_MS)

    def restore(self, stored: Stored) -> None:
        self._log.restore(stored)
        if "joiner" in stored:
            self._joins, self._receipts = stored.take("joiner", tuple[int, int])
        for number in stored.numbered("open"):
            block, packed = stored.take(f"open/{number}", tuple[int, bytes])
            self._open.note(number, block, lines := Batch.unpack(packed), waiting=True)
            self.open_lines += len(lines)

    def _blocks_of(self, lines: Batch) -> Ints:
        """Changes must stay in their order. A line with no time waits with its neighbour."""
        times = lines.times
        if times is None or lines.line_keys is not None or not self._shape.timed:
            return np.full(len(lines), _AT_ONCE)
        if not (is_dated := times != NO_TIME).all():
            times = times[np.maximum(last_flagged(is_dated), is_dated.argmax())]
        blocks = self._calendar.blocks(times)
        if lines.rejections is not None:  # Their times may never come.
            sound = blocks[~lines.rejections.astype(bool)]
            blocks = np.minimum(blocks, sound.max(initial=_AT_ONCE))
        return np.maximum(blocks, _AT_ONCE)

    def _changes(self, new: Batch) -> Batch:
        log = self._log
        earlier = log.related(new)
        serials = np.append(earlier, np.arange(log.size, log.size + len(new)))
        lines = Batch.concat([log.take(earlier), new]) if len(earlier) else new
        is_line = (lines.marks != Mark.DELETED) & (lines.marks != Mark.NOT_A_SALE)
        was_line = is_line & (serials < log.size)
        before = Groups.of(lines, was_line & log.are_current(lines, serials))
        log.append(new, self._end_of(new))
        after = Groups.of(lines, is_line & log.are_current(lines, serials))
        receipts = after.receipts(self._case_sensitive, self.reads_signs)
        firsts = np.minimum.reduceat(after.rows, after.starts)
        order = np.lexsort((firsts, after.times))
        if not len(before.keys):
            return receipts.take(order)
        is_changed = ~np.isin(after.signatures(serials), before.signatures(serials))
        changed = receipts.take(order[is_changed[order]])
        is_sound = slice(None) if receipts.rejections is None else ~receipts.rejections.astype(bool)
        gone = np.flatnonzero(~np.isin(before.keys, after.keys[is_sound]))
        if not len(gone):
            return changed
        # These have lost their last line, or their first, or gained a faulty one.
        former = before.receipts(self._case_sensitive, self.reads_signs).take(gone)
        emptied = former.where(np.zeros(former.offsets[-1], np.bool_))
        return Batch.concat([replace(emptied, rejections=None, marks=None), changed])

    def _end_of(self, lines: Batch) -> int:
        if not self._shape.timed:
            self._receipts += len(np.unique(lines.receipts))  # type: ignore[arg-type]
            return self._receipts
        if lines.times is None:
            return NO_TIME
        is_sound = True if lines.rejections is None else ~lines.rejections.astype(bool)
        return int(lines.times.max(initial=NO_TIME, where=is_sound))

    def _save(self) -> None:
        self._journal.put("joiner", (self._joins, self._receipts))


def _packed(block: int, _: bool, lines: Batch) -> tuple[int, bytes]:
    return block, lines.pack()
