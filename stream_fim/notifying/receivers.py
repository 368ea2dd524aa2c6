"""Apprise's services and Alertmanager. An address can hold a secret, so none is ever shown."""

import logging
import re
import time
from collections.abc import Sequence
from datetime import UTC, datetime
from hashlib import pbkdf2_hmac
from typing import Any
from urllib.parse import urlsplit

import requests
from apprise import Apprise, AppriseAsset, NotifyFormat, NotifyType

from stream_fim.errors import UsageError
from stream_fim.notifying.notices import Notice
from stream_fim.settings.notifying import NotifySettings

LIFE_S = 7 * 86_400
"""How long Alertmanager holds an open incident without news, so that no outage resolves it."""
_MARGIN_S = 60
"""More than clocks differ by, and than Alertmanager waits by default before it notifies."""
_TIMEOUT_S = 10


class Undelivered(Exception):
    """Says why, with nothing from the address or the answer's text."""


class Receiver:
    follows_up = False
    """Whether it hears of an incident again, while that is open and when it is over."""
    notices_a_call = 1

    def __init__(self, label: str, address: str, miner: str) -> None:
        self.label = label
        self.key = pbkdf2_hmac("sha256", address.encode(), miner.encode(), 100_000, 12).hex()
        """Stands for the address in Kafka. It is slow to make, so a password is slow to guess."""

    def deliver(self, notices: Sequence[Notice]) -> None:
        raise NotImplementedError


class Service(Receiver):
    def __init__(self, place: int, address: str, miner: str) -> None:
        asset = AppriseAsset(app_id="stream-fim", app_desc="stream-fim", image_url_mask="")
        self._apprise = Apprise(asset=asset)
        if not self._apprise.add(address) or len(self._apprise) != 1:
            raise UsageError(
                f"address {place} of --to is not one Apprise address, "
                "such as slack://TOKEN/CHANNEL, mailtos://USER:PASSWORD@HOST or json://HOST/PATH"
            )
        super().__init__(f"--to {place} ({self._apprise[0].service_name})", address, miner)

    def deliver(self, notices: Sequence[Notice]) -> None:
        (notice,) = notices
        kind = NotifyType.WARNING if notice.is_open else NotifyType.INFO
        result = self._apprise.notify(notice.body, notice.title, kind, NotifyFormat.TEXT)
        if not result:
            status = re.search(r"\berror=(\d{3})\b", " ".join(map(str, result.logs())))
            raise Undelivered(f"HTTP status {status[1]}" if status else "no answer, or a refusal")


class Alertmanager(Receiver):
    follows_up = True
    notices_a_call = 100

    def __init__(self, place: int, address: str, miner: str) -> None:
        try:
            parts = urlsplit(address)
            path = parts.path.rstrip("/").removesuffix("/api/v2/alerts") + "/api/v2/alerts"
            self._url, self._miner = parts._replace(path=path).geturl(), miner
            if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
                raise ValueError
        except ValueError:
            raise UsageError(
                f"address {place} of --alertmanager must be like http://HOST:9093"
            ) from None
        super().__init__(f"--alertmanager {place}", self._url, miner)

    def deliver(self, notices: Sequence[Notice]) -> None:
        alerts = [self._alert(notice, time.time()) for notice in notices]
        try:
            # A redirection would turn the request into a GET, which succeeds and delivers nothing.
            answer = requests.post(
                self._url, json=alerts, timeout=_TIMEOUT_S, allow_redirects=False
            )
        except (requests.RequestException, ValueError) as error:
            raise Undelivered(type(error).__name__) from None
        if answer.status_code != 200:
            raise Undelivered(f"HTTP status {answer.status_code}")

    def _alert(self, notice: Notice, now_s: float) -> dict[str, Any]:
        """One that began and ended unheard fires briefly, or nobody would be told of it."""
        ends_s = now_s + (LIFE_S if notice.is_open else -_MARGIN_S if notice.is_told else _MARGIN_S)
        labels = {"miner": self._miner, "incident": notice.id, "scope": notice.scope}
        texts = {"summary": notice.title, "description": notice.body}
        return {
            "labels": {"alertname": "StreamFimIncident", **labels},
            "annotations": {**texts, "baskets": str(notice.baskets)},
            "startsAt": datetime.fromtimestamp(min(notice.noticed_s, ends_s), UTC).isoformat(),
            "endsAt": datetime.fromtimestamp(ends_s, UTC).isoformat(),
        }


def receivers_of(settings: NotifySettings, miner: str) -> list[Receiver]:
    for name in ("apprise", "urllib3", "py.warnings"):  # They log addresses.
        logging.getLogger(name).propagate = False
        logging.getLogger(name).addHandler(logging.NullHandler())
    found = [
        kind(place, address.strip(), miner)
        for kind, addresses in ((Service, settings.to), (Alertmanager, settings.alertmanager))
        for place, address in enumerate(addresses, start=1)
    ]
    return list({receiver.key: receiver for receiver in found}.values())
