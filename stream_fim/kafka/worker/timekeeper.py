"""Stream time across input partitions: that of the slowest one that is not idle."""

from collections import deque
from collections.abc import Mapping
from typing import NamedTuple

import msgspec

from stream_fim.baskets.batch import NO_TIME
from stream_fim.settings.stream import Shape
from stream_fim.windows.jumps import VOTES, Pace, reach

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
    held_times: tuple[int, ...] = ()
    has_baskets: bool = False
    """Whether any of its records could be read."""
    pace: Pace | None = None
    is_history: bool | None = None
    """Whether the last time that a message stated was long past. None if none has stated one."""

    @property
    def news(self) -> tuple[int, tuple[int, ...]]:
        """What changes when a basket moves its time on, or bids to."""
        return self.newest_ms, self.held_times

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
    reach_ms: int = NO_TIME
    """How far to follow the baskets that this partition's clock holds, if it has fallen silent."""
    first_ms: int = NO_TIME
    """Where the feed began."""
    is_history: bool | None = None
    """Whether a partition is known to bring history."""

    @property
    def confirms(self) -> bool:
        return self.reach_ms != NO_TIME


class _Survey(NamedTuple):
    at_ms: int
    ends: Mapping[int, int]
    news: dict[int, object]
    frontier_ms: int
    """Where time would be if no partition held it back."""


class Timekeeper:
    """Judges by committed positions alone, so what they cover is already in every shard's log.

    A partition is idle up to a time if, a while after the feed reached that time, all its records
    had been read and none had moved its own time on. `NO_TIME` is earlier than any time.
    """

    def __init__(self, shape: Shape, partitions: int) -> None:
        self.positions: dict[int, Position] = {}
        self.ends: Mapping[int, int] = dict.fromkeys(range(partitions), 1)
        self._shape = shape
        self._silent: dict[int, object] = {}
        """The `news` of the partitions that the last survey found read and silent."""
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
            self._silent = {
                partition: news
                for partition, end in surveys[-1].ends.items()
                if (news := self.position(partition).news) == before.news.get(partition)
                and self.position(partition).has_read(end)
            }
            for partition in self._silent:
                # Time must not pass a basket that is still to be sent on.
                held = self.position(partition).held_times
                self._idle_until[partition] = min([before.frontier_ms, *held])
        latest: dict[int, object] = {partition: self.position(partition).news for partition in ends}
        surveys.append(_Survey(asked_ms, ends, latest, self._frontier(asked_ms)))

    @property
    def _is_history(self) -> bool | None:
        return any(position.is_history for position in self.positions.values()) or None

    def _leader(self) -> Position:
        positions = list(self.positions.values())
        if self._is_history:  # Then Kafka timestamps say nothing of the feed's time.
            positions = [position for position in positions if position.is_history is not None]
        return max(positions, key=lambda p: p.newest_ms, default=Position())

    def due_ms(self, edge_ms: int, partition: int | None = None) -> int:
        """When a live feed, or one partition of it, should reach that time, by the wall clock.

        `NO_TIME` if there is no telling. One till's fast clock does not hurry other partitions.
        """
        if (lead_ms := self._leader().lead_ms) is None or edge_ms == NO_TIME:
            return NO_TIME
        if partition is not None:
            own_ms, lead_ms = self.position(partition).lead_ms, min(lead_ms, 0)
            lead_ms = lead_ms if own_ms is None else max(own_ms, lead_ms)
        return edge_ms - lead_ms

    def _frontier(self, now_ms: int) -> int:
        leader = self._leader()
        if leader.lead_ms is None:
            return leader.newest_ms
        # Baskets that always take a minute to arrive must not find their blocks closed.
        return max(leader.newest_ms, now_ms + min(leader.lead_ms, 0))

    def time_of(self, partition: int) -> int:
        return max(self.position(partition).time_ms, self._idle_until.get(partition, NO_TIME))

    def time_ms(self) -> int:
        return min(map(self.time_of, self.ends))

    def outlook(self, partition: int) -> Outlook:
        times = {p: self.time_of(p) for p in self.ends}
        limit = min((time for p, time in times.items() if p != partition), default=_NO_LIMIT)
        first = min((pace.first_ms for pace in self._paces()), default=NO_TIME)
        time, latest = min(times.values()), max(times.values())
        return Outlook(time, limit, latest, self._reach(partition), first, self._is_history)

    def slowest_unread(self, partition: int) -> int | None:
        """The earliest time of another partition that has records to read."""
        behind = (p for p, end in self.ends.items() if not self.position(p).has_read(end))
        return min((self.time_of(p) for p in behind if p != partition), default=None)

    def _paces(self) -> list[Pace]:
        return [p.pace for p in self.positions.values() if p.pace and p.pace.first_ms != NO_TIME]

    @property
    def is_caught_up(self) -> bool:
        """Whether every partition had been read, and had moved no time on, at the last survey."""
        return all(map(self._is_silent, self.ends))

    def _is_silent(self, partition: int) -> bool:
        return self._silent.get(partition) == self.position(partition).news

    def _reach(self, partition: int) -> int:
        """A silent partition gets no more votes, so the rest of the feed must bear it out."""
        held = self.position(partition).held_times
        if not held or not self._is_silent(partition):
            return NO_TIME
        reach_ms = max(self._surveys[-1].frontier_ms, self.time_ms())
        if self.is_caught_up:
            reach_ms = self._end_of_input(reach_ms)
        return reach_ms if min(held) <= reach_ms else NO_TIME

    def _end_of_input(self, time_ms: int) -> int:
        """Where one clock with the baskets of all the partitions would end."""
        paces, positions = self._paces(), self.positions.values()
        held = [time for position in positions for time in position.held_times]
        if time_ms == NO_TIME and len(held) == 1:  # More may come, and say that it is wrong.
            return held[0] if any(p.pace and p.pace.is_live for p in positions) else NO_TIME
        pace = Pace(
            first_ms=min((pace.first_ms for pace in paces), default=NO_TIME),
            records=sum(pace.records for pace in paces),
            # A gap in the feed is a gap in every partition.
            usual_gap_ms=min((p.usual_gap_ms for p in paces if p.records > VOTES), default=0),
        )
        return reach(self._shape, pace, time_ms, held)
