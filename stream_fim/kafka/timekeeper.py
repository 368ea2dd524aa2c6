"""Stream time across input partitions: that of the slowest one that is not idle."""

from collections import deque
from collections.abc import Mapping
from typing import NamedTuple

import msgspec

from stream_fim.baskets.batch import NO_TIME

PATIENCE_MS = 2000
"""How long a partition must be silent before time moves on without it."""
_NO_LIMIT = 2**63 - 1


class Position(msgspec.Struct, frozen=True):
    """How far one input partition has been collected."""

    offset: int | None = None
    """None before the first task for it has started."""
    time_ms: int = NO_TIME
    """Its clock: the newest basket's time, or stream time if that is later."""
    newest_ms: int = NO_TIME
    lead_ms: int | None = None
    """The newest basket's time less its Kafka timestamp. None if they differ as in history."""
    held: bytes | None = None
    """The batch that its clock holds until a jump in time is confirmed."""
    held_ms: int = NO_TIME
    has_baskets: bool = False
    """Whether any of its records could be read."""

    def has_read(self, end: int) -> bool:
        return (self.offset or 0) >= end


class Outlook(NamedTuple):
    """What one partition's task needs to know of the whole feed."""

    time_ms: int
    """Stream time."""
    limit_ms: int
    """How far the other partitions let this one move it."""
    latest_ms: int
    """No shard's time is later than this."""
    confirms: bool
    """Whether the feed bears out the jump that this partition's clock is holding."""


class _Survey(NamedTuple):
    at_ms: int
    ends: Mapping[int, int]
    newest: dict[int, int]
    frontier_ms: int
    """Where time would be if no partition held it back."""


class Timekeeper:
    """Judges by committed positions alone, so what they cover is already in every shard's log.

    A partition is idle up to a time if, a while after the feed reached that time, all its records
    had been read and none had moved its own time on. `NO_TIME` is earlier than any time.
    """

    def __init__(self, window_ms: int, partitions: int) -> None:
        self.positions: dict[int, Position] = {}
        self.ends: Mapping[int, int] = dict.fromkeys(range(partitions), 1)
        self._window_ms = window_ms
        self._idle_until: dict[int, int] = {}
        self._surveys: deque[_Survey] = deque()

    def position(self, partition: int) -> Position:
        return self.positions.get(partition) or Position()

    def survey(self, ends: Mapping[int, int], asked_ms: int) -> None:
        """Take in the partitions' end offsets, which were asked for at that wall-clock time."""
        self.ends = ends
        surveys = self._surveys
        # The last survey's ends, not these: a busy partition always has a few unread records.
        while len(surveys) > 1 and surveys[1].at_ms <= surveys[-1].at_ms - PATIENCE_MS:
            surveys.popleft()
        if surveys and surveys[0].at_ms <= surveys[-1].at_ms - PATIENCE_MS:
            before = surveys[0]
            for partition, end in surveys[-1].ends.items():
                position = self.position(partition)
                silent = position.newest_ms == before.newest.get(partition)
                if silent and position.has_read(end) and not self._confirms(partition):
                    self._idle_until[partition] = before.frontier_ms
        newest = {partition: self.position(partition).newest_ms for partition in ends}
        surveys.append(_Survey(asked_ms, ends, newest, self._frontier(asked_ms)))

    def _frontier(self, now_ms: int) -> int:
        leader = max(self.positions.values(), key=lambda p: p.newest_ms, default=Position())
        if leader.lead_ms is None:
            return leader.newest_ms
        # Baskets that always take a minute to arrive must not find their blocks closed.
        return max(leader.newest_ms, now_ms + min(leader.lead_ms, 0))

    def _time_of(self, partition: int) -> int:
        return max(self.position(partition).time_ms, self._idle_until.get(partition, NO_TIME))

    def time_ms(self) -> int:
        return min(map(self._time_of, self.ends))

    def outlook(self, partition: int) -> Outlook:
        times = {p: self._time_of(p) for p in self.ends}
        limit = min((time for p, time in times.items() if p != partition), default=_NO_LIMIT)
        return Outlook(min(times.values()), limit, max(times.values()), self._confirms(partition))

    def slowest_unread(self, partition: int) -> int | None:
        """The earliest time of another partition that has records to read."""
        behind = (p for p, end in self.ends.items() if not self.position(p).has_read(end))
        return min((self._time_of(p) for p in behind if p != partition), default=None)

    def _confirms(self, partition: int) -> bool:
        held_ms = self.position(partition).held_ms
        others = (max(p.time_ms, p.held_ms) for n, p in self.positions.items() if n != partition)
        return held_ms != NO_TIME and held_ms - self._window_ms <= max([self.time_ms(), *others])
