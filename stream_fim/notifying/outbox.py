"""What one receiver has been told, and has yet to be told."""

import logging
import time
from collections.abc import Callable, Iterable, Mapping

from msgspec.structs import replace

from stream_fim.alerts.incidents import Incident, Incidents
from stream_fim.notifying.notices import Notice
from stream_fim.notifying.receivers import LIFE_S, Receiver, Undelivered

log = logging.getLogger(__name__)

REFRESH_S = 30
"""Alertmanager forgets its alerts when it restarts, so open ones are sent again this often."""
FIRST_WAIT_S, LONGEST_WAIT_S = 1, 60
Changes = Mapping[str, Notice | None]
"""By id. None is for a notice that is done with."""


class Outbox:
    """A notice is saved before it is sent and again after, so a crash repeats one call at most."""

    def __init__(
        self, receiver: Receiver, notices: Iterable[Notice], save: Callable[[Changes], None]
    ) -> None:
        self.receiver, self._save = receiver, save
        self._notices: dict[str, Notice] = {}
        self._due: dict[str, None] = {}
        self._spent: set[str] = set()
        """Over, with nothing to send. They stay until `send`, when their events are marked read."""
        self._apply({n.id: n for n in sorted(notices, key=lambda notice: notice.noticed_s)})
        self._refresh_at = self._retry_at = self._wait_s = 0.0

    def update(
        self, incidents: Incidents, changed: Iterable[Incident], is_news: Callable[[Incident], bool]
    ) -> None:
        """Follow the incidents that have changed, and start a notice for each that is news."""
        now_s, changes, known = time.time(), dict[str, Notice | None](), dict[Incident, Notice]()
        for notice in sorted(self._notices.values(), key=lambda notice: not notice.is_told):
            incident = next(filter(None, map(incidents.get, notice.aliases)), None)
            if incident is None:  # Its events have left the topic.
                if notice.is_open and now_s > notice.updated_s + LIFE_S:
                    changes[notice.id] = replace(notice, is_open=False)
            elif known.setdefault(incident, notice) is not notice:  # Two have turned out to be one.
                changes[notice.id] = replace(notice, is_open=False) if notice.is_told else None
        for incident in changed:
            if incident in known or is_news(incident):
                notice = known.get(incident) or Notice(incident.id, incident.lead.scope, now_s)
                changes[notice.id] = notice.following(incident, now_s)
        self._record(changes)

    def send(self) -> bool:
        """Make one call to the receiver, if it is time for one. Returns whether that delivered."""
        if self._spent:
            self._record(dict.fromkeys(self._spent))
        if self.receiver.follows_up and time.monotonic() >= self._refresh_at:
            self._due |= dict.fromkeys(self._notices)
            self._refresh_at = time.monotonic() + REFRESH_S
        if not self._due or time.monotonic() < self._retry_at:
            return False
        notices = [self._notices[name] for name in list(self._due)[: self.receiver.notices_a_call]]
        try:
            self.receiver.deliver(notices)
        except Undelivered as error:
            self._put_off(notices[0], error)
            return False
        self._wait_s = 0
        if new := [notice for notice in notices if not notice.is_told]:
            log.info("Told %s", self.receiver.label, extra=_details(incidents=[n.id for n in new]))
        told = {notice.id: replace(notice, is_told=True) for notice in notices}
        self._record({name: notice if notice.is_open else None for name, notice in told.items()})
        for name in told:
            self._due.pop(name, None)
        return True

    def _put_off(self, first: Notice, error: Undelivered) -> None:
        """It goes to the back, so that one message which is refused holds up no other."""
        self._due[first.id] = self._due.pop(first.id)
        self._wait_s = min(max(2 * self._wait_s, FIRST_WAIT_S), LONGEST_WAIT_S)
        self._retry_at = time.monotonic() + self._wait_s
        details = _details(waiting=len(self._due), retry_s=self._wait_s)
        log.warning("Cannot tell %s: %s", self.receiver.label, error, extra=details)

    def _record(self, changes: Changes) -> None:
        self._save({name: new for name, new in changes.items() if new != self._notices.get(name)})
        self._apply(changes)

    def _apply(self, changes: Changes) -> None:
        for name, notice in changes.items():
            self._spent.discard(name)
            if notice is None:
                del self._notices[name]
                self._due.pop(name, None)
                continue
            self._notices[name] = notice
            if self.receiver.follows_up or not notice.is_told:
                self._due[name] = None
            elif not notice.is_open:
                self._spent.add(name)


def _details(**details: object) -> dict[str, object]:
    return {"details": details}
