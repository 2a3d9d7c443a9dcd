"""Alerts for the whole installation. Threads beside the scheduler's loop find and send them, so it never waits."""

from __future__ import annotations

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from downwind.store.database import Database, is_outage

log = logging.getLogger(__name__)

_AFTER_A_FAULT = 5


@contextmanager
def alerting(database: Database) -> Iterator[None]:
    """Each destination has a thread of its own, so one that hangs holds up no other."""
    stop = threading.Event()
    if database.settings.alerts:
        from downwind.scheduler.alerts.courier import Courier
        from downwind.scheduler.alerts.lookout import Lookout

        for step in (Lookout(database).look, *(courier.deliver for courier in Courier.every(database))):
            threading.Thread(target=_repeat, args=(step, stop), name="alerts", daemon=True).start()
    try:
        yield
    finally:
        stop.set()


def _repeat(step: Callable[[], float], stop: threading.Event) -> None:
    """Each step returns the seconds until the next."""
    pause = 1.0
    while not stop.wait(pause):
        try:
            pause = step()
        except Exception as error:
            pause = _AFTER_A_FAULT
            if not is_outage(error):  # The scheduler's loop tells of that.
                log.exception("Alerts are held up.")
