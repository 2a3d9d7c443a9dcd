"""What the leading scheduler does beside its loop, in threads, so that the loop never waits for it."""

from __future__ import annotations

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from downwind.store.database import Database, is_outage

log = logging.getLogger(__name__)

_AFTER_A_FAULT = 5

Step = Callable[[], float]
"""Returns the seconds until the next."""


@contextmanager
def doing_chores(database: Database) -> Iterator[None]:
    stop = threading.Event()
    for name, step in _chores(database):
        threading.Thread(target=_repeat, args=(name, step, stop), name=name, daemon=True).start()
    try:
        yield
    finally:
        stop.set()


def _chores(database: Database) -> Iterator[tuple[str, Step]]:
    if database.settings.alerts:
        from downwind.scheduler.alerts.courier import Courier
        from downwind.scheduler.alerts.lookout import Lookout

        yield "alerting", Lookout(database).look
        # Each destination has a thread of its own, so one that hangs holds up no other.
        yield from (("alerting", courier.deliver) for courier in Courier.every(database))
    if database.settings.retention_days:
        from downwind.scheduler.retention import Retention

        yield "retention", Retention(database).step


def _repeat(name: str, step: Step, stop: threading.Event) -> None:
    pause = 1.0
    while not stop.wait(pause):
        try:
            pause = step()
        except Exception as error:
            pause = _AFTER_A_FAULT
            if not is_outage(error):  # The scheduler's loop tells of that.
                log.exception("The scheduler's %s is held up.", name)
