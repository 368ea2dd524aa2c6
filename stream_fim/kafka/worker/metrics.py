"""A worker's Prometheus metrics. No label comes from the data: scopes are summed by shard."""

import time
from collections import Counter as Tally
from collections.abc import Iterator

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from stream_fim.baskets.account import TALLIES
from stream_fim.events.types import BasketRejected, Event
from stream_fim.streaming.stream import Stream
from stream_fim.windows.calendar import Calendar

_SLIDE_BUCKETS_S = (0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30)
_SHARD_GAUGES = {
    "scopes": "Scopes with a window.",
    "scopes_over_budget": "Scopes whose threshold max_patterns has raised.",
    "window_baskets": "Baskets in the windows as of their last slides.",
    "itemsets": "Frequent itemsets.",
    "rules": "Rules.",
    "sequences": "Frequent sequences.",
    "threshold_baskets": "The highest threshold in force.",
    "event_time_delay_seconds": "How long ago, by the wall clock, the open block ended.",
}


class Metrics(Collector):
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        self.meters: dict[int, Meter] = {}
        ProcessCollector(registry=registry)
        registry.register(self)

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(name, meaning, labels, "stream_fim", registry=registry)

        def gauge(name: str, meaning: str, *labels: str) -> Gauge:
            return Gauge(name, meaning, labels, "stream_fim", registry=registry)

        self.records = counter("records", "Input records, by what became of them.", "outcome")
        self.events = counter("events", "Events committed.", "type")
        self.cpu_seconds = counter(
            "stage_cpu_seconds", "CPU time of decoding and mining.", "stage", "partition"
        )
        self.assignments = counter("assignments", "Assignments received from the group.")
        self.task_failures = counter("task_failures", "Tasks dropped: fenced, or cut off.")
        self.lag = gauge("lag_offsets", "Offsets not yet committed.", "stage", "partition")
        self.gathering = gauge(
            "gathering", "1 while a task's lag only waits for a larger batch.", "stage", "partition"
        )
        self.ready = gauge("ready", "1 if /readyz succeeds.")
        self.state_bytes = gauge("state_bytes", "The size of this worker's RocksDB.")
        self.slide_seconds = Histogram(
            "stream_fim_slide_duration_seconds",
            "The time of one scope's slide.",
            ["scopes"],
            registry=registry,
            buckets=_SLIDE_BUCKETS_S,
        )
        # A counter that first appears above zero shows no increase.
        for outcome in ("counted", *TALLIES.values(), "late", "future", "malformed"):
            self.records.labels(outcome)
        for stage in ("shifted", "updated", "settled"):
            self.events.labels(f"lift.{stage}")
            self.events.labels(f"item.{stage}")

    def collect(self) -> Iterator[GaugeMetricFamily]:
        figures = {shard: meter.figures() for shard, meter in self.meters.items()}
        for name, meaning in _SHARD_GAUGES.items():
            family = GaugeMetricFamily(f"stream_fim_{name}", meaning, labels=["shard"])
            for shard, values in figures.items():
                if name in values:
                    family.add_metric([str(shard)], values[name])
            yield family


class Meter:
    """One shard's figures. They move only at a commit, so work that is done again counts once."""

    def __init__(self, metrics: Metrics, shard: int) -> None:
        self._metrics = metrics
        self._slide_seconds = metrics.slide_seconds.labels("others" if shard else "all")
        self._events: Tally[type[Event]] = Tally()
        self._outcomes: Tally[str] = Tally()
        self._figures: dict[str, float] = {}
        self._due_s: float | None = None

    def stepped(self, events: list[Event], seconds: float) -> None:
        self._events.update(map(type, events))
        if not isinstance(events[-1], BasketRejected):
            self._slide_seconds.observe(seconds)

    def committed(self, stream: Stream) -> None:
        for kind, count in self._events.items():
            self._metrics.events.labels(kind.type).inc(count)
        self._events.clear()
        account = stream.account
        outcomes = Tally(counted=account.counted) + account.tallied + account.rejected
        for outcome, count in (outcomes - self._outcomes).items():
            self._metrics.records.labels(outcome).inc(count)
        self._outcomes |= outcomes  # A void lowers `counted`, and a counter cannot fall.
        scopes = stream.scopes.values()
        self._figures = {
            "scopes": len(scopes),
            "scopes_over_budget": sum(
                scope.state.raised > 0 or scope.sequences.last.over_budget for scope in scopes
            ),
            "window_baskets": sum(scope.engine.table.baskets for scope in scopes),
            "itemsets": sum(scope.patterns.sizes[0] for scope in scopes),
            "rules": sum(scope.patterns.sizes[1] for scope in scopes),
            "sequences": sum(scope.sequences.last.size for scope in scopes),
            "threshold_baskets": max(
                (scope.patterns.model.threshold for scope in scopes), default=0
            ),
        }
        if stream.shape is not None and stream.time_ms is not None:
            calendar = Calendar(stream.shape.slide.size, stream.settings.timezone)
            self._due_s = calendar.start(calendar.block(stream.time_ms) + 1) / 1000

    def figures(self) -> dict[str, float]:
        if self._due_s is None:
            return self._figures
        return self._figures | {"event_time_delay_seconds": max(0, time.time() - self._due_s)}
