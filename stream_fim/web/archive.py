"""What the dashboard of a replay has that the miner does not, kept in the same state folder.

Values are MessagePack, and N counts upwards::

    page/alert/N     a settled alert: the event that raised it, and the one that ended it
    page/chart/N     a scope, and a stretch of its history
    page/rejected    the number of rejected records, by reason
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import count
from typing import Final

from msgspec import msgpack

from stream_fim.events import types
from stream_fim.events.types import Event, ItemSettled, LiftSettled
from stream_fim.web.alerts import Alerts
from stream_fim.web.history import Stretch, SupportHistory
from stream_fim.web.model import ServedModel

PREFIX: Final = b"page/"
_ALERT, _CHART, _REJECTED = PREFIX + b"alert/", PREFIX + b"chart/", PREFIX + b"rejected"
_Settled = LiftSettled | ItemSettled
_settled = msgpack.Decoder(tuple[types.LiftShifted | types.ItemShifted | _Settled, _Settled])
_chart = msgpack.Decoder(tuple[str, Stretch])
_NOT_PATTERNS = {"alerts", "windows", "rejected"}


class Archive:
    """Mirrors its `model`, and so has the same bounds. A slide writes only what it changed.

    With no `charts`, for a replay that is not served, it still keeps the alerts. It deletes any
    stored history then, which would have a gap.
    """

    def __init__(self, charts: bool) -> None:
        self._changed: set[str] = set()
        self.model = ServedModel(self._changed.add)
        self._charts = charts
        self._alert_keys: dict[str, dict[str, bytes]] = defaultdict(dict)
        self._chart_keys: dict[str, list[bytes]] = defaultdict(list)
        self._rejected: Counter[str] = Counter()
        self._numbers = count()

    def apply(self, events: list[Event]) -> None:
        """Feeds the model where no server does."""
        self._changed.update(self._chart_keys)
        self.model.apply([event for event in events if event.topic in _NOT_PATTERNS])

    def restore(self, entries: Iterable[tuple[bytes, bytes]]) -> None:
        """Call once the model has the miner's snapshot, with the entries in the order of keys."""
        histories: dict[str, SupportHistory] = defaultdict(SupportHistory)
        self._changed.clear()
        last = -1
        for key, value in entries:
            if key == _REJECTED:
                self._rejected = Counter(msgpack.decode(value))
                self.model.rejected.update(self._rejected)
                continue
            last = max(last, int(key.rpartition(b"/")[2]))
            if key.startswith(_ALERT):
                shift, end = _settled.decode(value)
                self._alert_keys[end.scope][end.shift_id] = key
                self.model.apply([shift, end])
            else:
                name, stretch = _chart.decode(value)
                self._chart_keys[name].append(key)
                histories[name].extend(stretch)
        self._numbers = count(last + 1)
        for name in histories.keys() & self.model.scopes.keys():
            self.model.scopes[name].history = histories[name]
        self._changed.clear()

    def changes(self) -> dict[bytes, bytes | None]:
        """The entries to write together with the miner's. None deletes one."""
        changes: dict[bytes, bytes | None] = {}
        for name in sorted(self._changed):
            changes |= self._alert_changes(name) | self._chart_changes(name)
        self._changed.clear()
        if self._rejected != self.model.rejected:
            self._rejected = self.model.rejected.copy()
            changes[_REJECTED] = msgpack.encode(self._rejected)
        return changes

    def _alert_changes(self, name: str) -> dict[bytes, bytes | None]:
        settled, keys = (self.model.alerts_of(name) or Alerts()).settled, self._alert_keys[name]
        changes: dict[bytes, bytes | None] = {}
        if keys.keys() != settled.keys():
            changes = {keys.pop(shift_id): None for shift_id in keys.keys() - settled.keys()}
            for shift_id, alert in settled.items():
                if shift_id not in keys:
                    keys[shift_id] = self._new_key(_ALERT)
                    changes[keys[shift_id]] = msgpack.encode((alert.shift, alert.end))
        if not keys:
            del self._alert_keys[name]
        return changes

    def _chart_changes(self, name: str) -> dict[bytes, bytes | None]:
        if not self._charts or name not in self.model.scopes:
            return dict.fromkeys(self._chart_keys.pop(name, ()))
        stretch, is_whole = self.model.scopes[name].history.unsaved()
        changes = dict.fromkeys(self._chart_keys.pop(name, ()) if is_whole else ())
        if stretch.keys or stretch.times:
            self._chart_keys[name].append(key := self._new_key(_CHART))
            changes[key] = msgpack.encode((name, stretch))
        return changes

    def _new_key(self, kind: bytes) -> bytes:
        return b"%b%012d" % (kind, next(self._numbers))
