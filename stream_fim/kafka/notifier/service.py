"""Follows the alerts topic, and keeps each receiver's outbox up to date.

Every start reads the topic from its beginning, to know the incidents. The ledger then says which
of them a receiver has heard of, so nothing depends on the order in which partitions were read.
"""

import logging
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from typing import Any

from stream_fim.alerts.headlines import headline
from stream_fim.alerts.incidents import Incident, Incidents, shift_id
from stream_fim.events.types import Alert
from stream_fim.kafka.clients.consumer import Follower, Recreated, decoded
from stream_fim.kafka.notifier.ledger import Ledger, Place
from stream_fim.kafka.settings import KafkaSettings
from stream_fim.notifying.outbox import Outbox
from stream_fim.notifying.receivers import Receiver
from stream_fim.settings.notifying import NotifySettings

log = logging.getLogger(__name__)

GATHER_S = 5.0
"""An incident's alerts come from several workers, so the first waits this long for the others."""
_MOST_CHANGED = 5000
"""Incidents that may wait to be saved. As many settled ones are remembered, so none is missed."""


class _Reader:
    """One receiver's view of the topic."""

    def __init__(self, receiver: Receiver, ledger: Ledger, follower: Follower) -> None:
        self._key, self._ledger = receiver.key, ledger
        place, notices = ledger.stored(receiver.key)
        self.outbox = Outbox(receiver, notices, partial(ledger.save_notices, receiver.key))
        ends = {partition.partition: end for partition, end in follower.first_ends.items()}
        self._place = place or Place(_topic_id(follower), ends, ends)
        if place is None:
            ledger.save_place(self._key, self._place)
        self._history: set[str] = set()
        self.changed: dict[str, Alert] = {}
        """An unread event of each incident that has any."""

    def note(self, record: Any, event: Alert, incident: Incident, topic_id: str) -> None:
        if topic_id != self._place.topic_id:  # All of a topic that was made since is news.
            self._place = Place(topic_id, {}, {})
        if record.offset < self._place.first.get(record.partition, 0):
            self._history.add(shift_id(event))
        if record.offset >= self._place.read.get(record.partition, 0):
            self.changed[incident.id] = event

    def save(self, incidents: Incidents, read: dict[int, int], settings: NotifySettings) -> None:
        def is_news(incident: Incident) -> bool:
            is_large = abs(incident.impact.baskets) >= settings.min_impact
            return is_large and not incident.alerts.keys() <= self._history

        changed = dict.fromkeys(filter(None, map(incidents.of, self.changed.values())))
        self.outbox.update(incidents, changed, is_news)
        if self.changed:
            before = self._place.read
            self._place.read = before | {n: max(end, before.get(n, 0)) for n, end in read.items()}
            self._ledger.save_place(self._key, self._place)
            self.changed = {}


def notify(
    kafka: KafkaSettings,
    settings: NotifySettings,
    receivers: Sequence[Receiver],
    is_stopped: Callable[[], bool],
) -> None:
    while not is_stopped():
        with closing(Ledger(kafka)) as ledger, Follower(kafka, ["alerts"]) as follower:
            readers = [_Reader(receiver, ledger, follower) for receiver in receivers]
            labels = ", ".join(receiver.label for receiver in receivers)
            waiting = "; no worker has created that topic yet" * (not follower.found)
            log.info("Following %s for %s%s", kafka.own_topic("alerts"), labels, waiting)
            try:
                _follow(follower, readers, settings, is_stopped)
            except Recreated as error:
                log.warning("Starting afresh: %s", error)


def _follow(
    follower: Follower,
    readers: list[_Reader],
    settings: NotifySettings,
    is_stopped: Callable[[], bool],
) -> None:
    incidents, read = Incidents(2 * _MOST_CHANGED), dict[int, int]()
    save_at: float | None = 0.0
    is_busy = False
    while not is_stopped():
        for record in follower.records(0 if is_busy else 0.5):
            read[record.partition] = record.offset + 1
            for event in decoded([record]):
                if isinstance(event, Alert) and settings.covers(event.scope):
                    event.headline = event.headline or headline(event)  # Version 0.1 gave none.
                    incident = incidents.apply(event)
                    for reader in readers:
                        reader.note(record, event, incident, _topic_id(follower))
            if any(len(reader.changed) >= _MOST_CHANGED for reader in readers):
                for reader in readers:
                    reader.save(incidents, read, settings)
        if follower.found and not follower.caught_up:
            continue
        if save_at is None and any(reader.changed for reader in readers):
            save_at = time.monotonic() + GATHER_S
        if save_at is not None and time.monotonic() >= save_at:
            for reader in readers:
                reader.save(incidents, read, settings)
            save_at = None
        is_busy = any([reader.outbox.send() for reader in readers])  # noqa: C419


def _topic_id(follower: Follower) -> str:
    return next(iter(follower.ids.values()), "")
