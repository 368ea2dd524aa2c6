"""PrefixSpan with gaps: grow each frequent sequence by the items that follow it often enough.

A sequence's projection is the stretches of purchases in which its next step may lie. With a
longest gap its first occurrence is not enough, so every occurrence adds its followers, and
stretches that overlap are joined. No purchase is then read twice for one sequence.

With no longest gap, an item that is too rare after a sequence is too rare after all that grow
from it. They then read a copy of the projection without such items.
"""

from typing import Any, NamedTuple

import numpy as np

from stream_fim.native.arrays import Ints, Records, grown
from stream_fim.native.jit import kernel, step
from stream_fim.sequences.histories import STRETCH, Histories, Purchases

NO_STEP = -1
_TALLY = np.dtype(
    [(name, np.int32) for name in ("customers", "purchases", "last", "child")], align=True
)
"""By item, and all 0 between sequences. `last` is a customer and `child` a frame, each plus 1."""
_FRAME = np.dtype(
    [(name, np.int64) for name in ("item", "length", "customers", "start", "stop", "free")]
)
"""A sequence that waits to be grown: its last item, and where its projection is in the arena."""


class SequenceCounts(NamedTuple):
    steps: Ints
    """A row of item numbers for each sequence, padded with `NO_STEP`."""
    counts: Ints
    prefix_counts: Ints
    """The customers who took all its steps but the last."""

    def take(self, rows: Ints) -> "SequenceCounts":
        return SequenceCounts(*(column[rows] for column in self))


class _Room(NamedTuple):
    arena: Records
    stack: Records
    tallies: Records
    by_count: Ints
    """How many sequences have been found with each count."""


def frequent(
    histories: Histories, threshold: int, longest: int, limit: int
) -> tuple[SequenceCounts, int]:
    """The sequences of 2 to `longest` steps, at the lowest threshold at which `limit` holds them.

    The threshold rises during the search, so it never keeps much more than twice that many.
    """
    sold = np.bincount(histories.baskets.values) >= threshold
    purchases = histories.purchases(sold)
    size = len(purchases.items)
    if not histories.has_max_gap:
        purchases = Purchases(*(grown(column, size * longest) for column in purchases))
    # Each step needs no more room than the purchases, and most of it is never touched.
    room = _Room(
        arena=np.empty(size * longest, STRETCH),
        stack=np.empty(np.count_nonzero(sold) * longest + 2, _FRAME),
        tallies=np.zeros(len(sold), _TALLY),
        by_count=np.zeros(histories.customers + 1, np.int64),
    )
    rows, threshold = _search(purchases, size, threshold, longest, limit, room)
    rows = rows[rows[:, 0] >= threshold]
    return SequenceCounts(rows[:, 2:], rows[:, 0], rows[:, 1]), threshold


@step
def join(arena: Records, start: int, stop: int, stretch: Any) -> int:
    """Add a stretch to the projection from `start` to `stop`. Returns where that now stops."""
    if stretch.start >= stretch.stop:
        return stop
    if stop > start and stretch.start < arena[stop - 1].stop:
        arena[stop - 1].stop = stretch.stop
        return stop
    arena[stop] = stretch
    return stop + 1


@step
def _whole_histories(followers: Records, arena: Records) -> int:
    """The projection of the empty sequence. Returns its size."""
    size = 0
    for place in range(len(followers)):
        if place == 0 or followers[place].customer != followers[place - 1].customer:
            arena[size].start, arena[size].customer = place, followers[place].customer
            size += 1
        arena[size - 1].stop = place + 1
    return size


@step
def _tally(items: Ints, projection: Records, tallies: Records, met: Ints) -> int:
    """Count each item's customers. Lists the items in `met`, and returns how many there are."""
    size = 0
    for stretch in projection:
        customer = stretch.customer + 1
        for item in items[stretch.start : stretch.stop]:
            tally = tallies[np.uint32(item)]
            met[np.uint32(size)] = item
            size += tally.last == 0
            tally.customers += tally.last != customer
            tally.purchases += 1
            tally.last = customer
    return size


@step
def _push(children: Ints, parent: Any, tallies: Records, stack: Records, top: int) -> int:
    """Give each child a frame, and room in the arena above its parent's. Returns the new top."""
    free = parent.free
    for number, item in enumerate(children):
        frame, tally = stack[top + number], tallies[item]
        frame.item, frame.length, frame.customers = item, parent.length + 1, tally.customers
        frame.start = frame.stop = free
        frame.free = free = free + tally.purchases
        tally.child = top + number + 1
    return top + len(children)


@step
def _narrow(
    purchases: Purchases, projection: Records, tallies: Records, free: int, moved: Ints
) -> None:
    """Copy the children's purchases to `free` and up, and point the projection at the copy."""
    items, followers = purchases
    for stretch in projection:
        first = free
        for place in range(stretch.start, stretch.stop):
            moved[place - stretch.start] = free
            items[free], followers[free].start = items[place], followers[place].start
            free += tallies[items[place]].child != 0
        moved[stretch.stop - stretch.start] = free
        for follower in followers[first:free]:
            follower.start, follower.stop = moved[follower.start - stretch.start], free
            follower.customer = stretch.customer
        stretch.start, stretch.stop = first, free


@step
def _project(
    purchases: Purchases, projection: Records, tallies: Records, stack: Records, arena: Records
) -> None:
    """Fill in the projections of all the children in one pass over their parent's."""
    for stretch in projection:
        for place in range(stretch.start, stretch.stop):
            child = tallies[purchases.items[place]].child
            if child:
                frame = stack[child - 1]
                frame.stop = join(arena, frame.start, frame.stop, purchases.followers[place])


@kernel
def _with_room(rows: Ints, size: int, threshold: int, more: int) -> tuple[Ints, int]:
    """The rows that are still frequent, in an array with room to spare, and their number."""
    kept = 0
    for row in range(size):
        kept += rows[row, 0] >= threshold
    larger, kept = np.empty((2 * kept + more, rows.shape[1]), np.int32), 0
    for row in range(size):
        for column in range(rows.shape[1]):
            larger[kept, column] = rows[row, column]
        kept += rows[row, 0] >= threshold
    return larger, kept


@step
def _write(row: Ints, path: Ints, item: int, count: int, prefix_count: int) -> None:
    row[0], row[1] = count, prefix_count
    for place in range(len(row) - 2):
        row[2 + place] = path[place] if place < len(path) else NO_STEP
    row[2 + len(path)] = item


@kernel
def _search(
    purchases: Purchases, sold: int, threshold: int, longest: int, limit: int, room: _Room
) -> tuple[Ints, int]:
    """The frequent sequences as rows, and the threshold that keeps them within `limit`.

    The search is depth first and commonest first, so a threshold that must rise does so early.
    The first `sold` purchases are real. Any others are room for each step's copy.
    """
    arena, stack, tallies, by_count = room
    rows: Ints = np.empty((0, 2 + longest), np.int32)  # count, prefix count, steps
    size = fitting = 0
    path, moved = np.empty(longest + 1, np.int32), np.empty(sold + 1, np.int32)
    met, children = np.empty(len(tallies) + 1, np.int32), np.empty(len(tallies), np.int32)
    root, top = stack[0], 1
    root.length, root.customers, root.start = 0, threshold, 0
    root.stop = root.free = _whole_histories(purchases.followers[:sold], arena)
    while top:
        top -= 1
        stack[-1] = stack[top]  # Its children will take its place.
        parent = stack[-1]
        if min(parent.customers, parent.stop - parent.start) < threshold:
            continue
        path[parent.length], projection = parent.item, arena[parent.start : parent.stop]
        items, found = met[: _tally(purchases.items, projection, tallies, met)], 0
        if size + len(items) > len(rows):
            rows, size = _with_room(rows, size, threshold, 2 * len(items))
        for item in items:
            count = tallies[item].customers
            if count < threshold:
                continue
            children[found] = item
            found += 1
            if parent.length:
                _write(rows[size], path[1 : parent.length + 1], item, count, parent.customers)
                size, fitting = size + 1, fitting + 1
                by_count[count] += 1
                while fitting > limit:
                    threshold, fitting = threshold + 1, fitting - by_count[threshold]
        if found and parent.length + 1 < longest:
            order = np.argsort(tallies["customers"][children[:found]])
            top = _push(children[order], parent, tallies, stack, top)
            if parent.length and len(purchases.items) > sold:
                _narrow(purchases, projection, tallies, parent.length * sold, moved)
            _project(purchases, projection, tallies, stack, arena)
        for item in items:
            tally = tallies[item]
            tally.customers = tally.purchases = tally.last = tally.child = 0
    return rows[:size], threshold
