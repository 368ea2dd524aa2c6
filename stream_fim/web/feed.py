"""What a server knows: the model, the latest events, and the health of their source."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Literal

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from stream_fim.baskets.scopes import ALL
from stream_fim.events.keys import Key
from stream_fim.events.types import BasketRejected, Event
from stream_fim.web.model import ServedModel
from stream_fim.web.stream import EventLog

State = Literal["catching_up", "live", "disconnected", "ended"]
"""`disconnected` is a source lost after catching up, and `ended` a finished replay."""
_PATIENCE_S, _UNTIMED_PATIENCE_S = 60, 3600


class EventFeed(Collector):
    def __init__(self, state: State, model: ServedModel | None = None) -> None:
        self.state = state
        self.model = model or ServedModel()
        self.log = EventLog()
        self.responses: Counter[int] = Counter()
        self._applied_at: float | None = None

    def apply(self, events: Sequence[Event | Key]) -> None:
        self.model.apply(events)
        # A rejected record can hold customer data, and is only counted.
        if kept := [event for event in events if not isinstance(event, BasketRejected)]:
            self.log.extend([event for event in kept if isinstance(event, Event)])
            self._applied_at = time.time()

    def reset(self) -> None:
        self.state, self.model = "catching_up", ServedModel()
        self.log.reset()

    @property
    def silent_s(self) -> float | None:
        return None if self._applied_at is None else round(time.time() - self._applied_at, 1)

    @property
    def is_silent(self) -> bool:
        """Whether results are overdue: by two slides of a time window, and otherwise by an hour."""
        window, silent_s = self.model.scopes[ALL].window, self.silent_s or 0
        if self.state != "live" or silent_s < _PATIENCE_S:
            return False
        if not (window and window.end and window.slide_ms):
            return silent_s > _UNTIMED_PATIENCE_S
        age_s = time.time() - datetime.fromisoformat(window.end).timestamp()
        return max(age_s, silent_s) > 2 * window.slide_ms / 1000

    def collect(self) -> Iterator[Metric]:
        scopes = self.model.scopes.values()
        gauges = {
            "ready": ("1 once the model has caught up.", self.state != "catching_up"),
            "connected": ("0 while the source of events is lost.", self.state != "disconnected"),
            "scopes": ("Scopes held.", len(scopes)),
            "open_alerts": ("Alerts not yet settled.", sum(len(s.alerts.open) for s in scopes)),
            "last_event_timestamp_seconds": ("When one was applied.", self._applied_at or 0),
        }
        for name, (about, value) in gauges.items():
            yield GaugeMetricFamily(f"stream_fim_serve_{name}", about, value)
        yield CounterMetricFamily("stream_fim_serve_events", "Events applied.", self.log.end)
        responses = CounterMetricFamily("stream_fim_serve_responses", "By status.", labels=["code"])
        for code, count in self.responses.items():
            responses.add_metric([str(code)], count)
        yield responses
