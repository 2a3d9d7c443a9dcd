"""Delivering one destination's alerts, at least once."""

from __future__ import annotations

import logging
from collections.abc import Iterable

from downwind.actions import explaining, questions
from downwind.core import wire
from downwind.core.alerts import Alert
from downwind.core.errands import SendEmail
from downwind.core.errors import Refused, Unusable
from downwind.scheduler.alerts import wording
from downwind.store import alerts, runs
from downwind.store.database import Database, Transaction

log = logging.getLogger(__name__)

_LOOK_EVERY = 1
_PER_MESSAGE = 500
_LONGEST_BACKOFF = 300
_TIMEOUT = 15


class Courier:
    def __init__(self, database: Database, place: int) -> None:
        self._database = database
        self._place = place
        self._destination = database.settings.alerts[place]
        self._backoff = 0

    @classmethod
    def every(cls, database: Database) -> list[Courier]:
        return [cls(database, place) for place in range(len(database.settings.alerts))]

    def __str__(self) -> str:
        return f"destination {self._place + 1} ({self._destination.kind})"

    def deliver(self) -> float:
        """Send all that waits as one message. Returns the seconds to rest, during which a burst gathers."""
        with self._database.read() as tx:
            waiting = alerts.waiting(tx, self._place, _PER_MESSAGE)
            batch = list(waiting.values())
            _explain(tx, batch[: wording.SHOWN])
        if not batch:
            return _LOOK_EVERY
        if fault := self.send(batch):
            self._backoff = min(2 * self._backoff or 1, _LONGEST_BACKOFF)
            log.warning("Alerts did not reach %s, and go again in %d s: %s", self, self._backoff, fault)
            return self._backoff
        self._backoff = 0
        with self._database.write() as tx:
            alerts.remove(tx, waiting.keys())
        return max(self._database.settings.alert_interval, _LOOK_EVERY)

    def send(self, batch: list[Alert]) -> str | None:
        """Returns what went wrong."""
        kind, address = self._destination
        if kind != "email":
            return _post(address, wording.for_slack(batch) if kind == "slack" else wording.for_webhook(batch))
        try:
            # A worker sends it, as the mail server's Connection and a custom backend are within its reach alone.
            questions.ask(self._database, SendEmail(address, *wording.for_email(batch)), None, "The email backend")
        except (Refused, Unusable) as error:
            return str(error)
        return None


def _explain(tx: Transaction, batch: Iterable[Alert]) -> None:
    for alert in batch:
        if not alert.reason and (record := runs.named(tx, alert.dag_id or "", alert.run_id or "")):
            alert.reason = str(explaining.of_run(tx, record))


def _post(address: str, document: object) -> str | None:
    import requests

    body, headers = wire.encode(document), {"Content-Type": "application/json"}
    try:
        # Following a redirect would turn the POST into a GET, and lose the alerts.
        with requests.post(address, body, headers=headers, timeout=_TIMEOUT, allow_redirects=False, stream=True) as got:
            return None if 200 <= got.status_code < 300 else f"it answered with status {got.status_code}"
    except Exception as error:
        return type(error).__name__  # Its message would quote the address, which is a secret.
