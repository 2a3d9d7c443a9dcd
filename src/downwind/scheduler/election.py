"""Standing by until the lease of the leading scheduler is ours to take."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from secrets import token_hex

from downwind.settings.locks import try_lock
from downwind.store import leadership
from downwind.store.database import Database
from downwind.store.keys import kept_secret

log = logging.getLogger(__name__)

_POLL = 0.25
_STALLED_AFTER = 5


class Candidate:
    def __init__(self, database: Database) -> None:
        self._database = database
        path = database.settings.scheduler_lock
        self._home = kept_secret(path, lambda: token_hex(8))
        self._lock = path.open()
        self._name = f"{self._home}+{token_hex(4)}"
        self._remind_at = 0.0

    def close(self) -> None:
        self._lock.close()

    def win(self, sleep: Callable[[float], None]) -> int:
        """Returns the fencing number that we lead with."""
        if not (fence := self._try()):
            log.info("Another scheduler leads on this database. Standing by.")
            while not (fence := self._try()):
                sleep(_POLL)
            log.info("This scheduler leads now.")
        return fence

    def _try(self) -> int | None:
        database = self._database
        # Whoever holds this lock goes by the home's name, and so knows that all who went by it before are dead.
        if try_lock(self._lock):
            self._name = self._home
        with database.read() as tx:
            lease = leadership.get(tx)
        if lease.holder != self._name and lease.is_held(tx.now):
            if not str(lease.holder).startswith(self._home):  # In one home, we would share its worker.
                self._remind()
            return None
        is_over = threading.Event()
        threading.Thread(target=self._evict_until, args=(is_over,), daemon=True).start()
        try:
            with database.write() as tx:
                return leadership.seize(tx, self._name)
        finally:
            is_over.set()

    def _evict_until(self, is_over: threading.Event) -> None:
        """A machine that vanished may have left a queue of writers, each of which stalls once it has the lock."""
        while not is_over.wait(_POLL):
            with suppress(Exception), self._database.aside() as tx:  # The write that waits will meet any outage too.
                leadership.evict_stalled_writer(tx, _STALLED_AFTER)

    def _remind(self) -> None:
        if not self._remind_at and not self._database.settings.fernet_key:
            log.warning("Set one AIRFLOW__CORE__FERNET_KEY on all machines, or each makes a key that the rest lack.")
        if time.monotonic() >= self._remind_at:
            with self._database.aside() as tx:
                if leadership.stand_by(tx):
                    self._remind_at = time.monotonic() + leadership.TERM.total_seconds() / 4
