"""What the leading scheduler does beside its loop, in threads, so that the loop never waits for it."""

from __future__ import annotations

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from downwind.store import leadership
from downwind.store.backends import Postgres
from downwind.store.database import Database, is_outage

log = logging.getLogger(__name__)

_AFTER_A_FAULT = 5
_STALLED_AFTER = 120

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
    if isinstance(database.backend, Postgres):
        yield "watch for stalled writers", partial(_evict, database)
    if database.settings.alerts:
        from downwind.scheduler.alerts.courier import Courier
        from downwind.scheduler.alerts.lookout import Lookout

        yield "alerting", Lookout(database).look
        # Each destination has a thread of its own, so one that hangs holds up no other.
        yield from (("alerting", courier.deliver) for courier in Courier.every(database))
    if database.settings.retention_days:
        from downwind.scheduler.retention import Retention

        yield "retention", Retention(database).step


def _evict(database: Database) -> float:
    with database.aside() as tx:
        leadership.evict_stalled_writer(tx, _STALLED_AFTER)
    return _STALLED_AFTER / 8


def _repeat(name: str, step: Step, stop: threading.Event) -> None:
    pause = 1.0
    while not stop.wait(pause):
        try:
            pause = step()
        except Exception as error:
            pause = _AFTER_A_FAULT
            if not is_outage(error):  # The scheduler's loop tells of that.
                log.exception("The scheduler's %s is held up.", name)
