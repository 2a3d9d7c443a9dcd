"""The scheduler as a process: winning the lease, waiting for something to do, and starting over after an outage."""

from __future__ import annotations

import contextlib
import fcntl
import logging
import selectors
import signal
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from secrets import token_hex

from downwind.core.messages import Hello
from downwind.executors.local import LocalExecutor
from downwind.scheduler.alerts import alerting
from downwind.scheduler.planner import Unplannable
from downwind.scheduler.turns import Deposed, Scheduler
from downwind.store import leadership
from downwind.store.database import Database, Transaction, is_outage
from downwind.store.keys import kept_secret

log = logging.getLogger(__name__)

_RENEW_EVERY = leadership.TERM.total_seconds() / 3
"""Each renewal is a turn, so this is also the longest that a lost wake-up can delay anything."""


def serve(database: Database) -> None:
    """Lead, or stand by, until SIGTERM."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with _home_lock(database.settings.state_folder) as holder:
        fence = None
        try:
            while True:
                try:
                    fence = _win_lease(database, holder)
                    _lead_despite_faults(database, fence)
                except Deposed:
                    log.warning("Another scheduler has taken over. Standing by.")
                except Exception as error:
                    if not is_outage(error):
                        raise
                    log.error(
                        "The database is out of reach, and all work waits for it: %s", getattr(error, "orig", error)
                    )
                    time.sleep(1)
                database.close()
                database.graphs.clear()
        except KeyboardInterrupt:
            database.close()
            with contextlib.suppress(Exception), database.write() as tx:
                if tx.fence == fence:
                    leadership.resign(tx)


@contextlib.contextmanager
def _home_lock(state_folder: Path) -> Iterator[str]:
    """Yields the name that this home leads under. Holding the lock proves that all who led under it before are dead."""
    holder = kept_secret(state_folder / "scheduler.id", lambda: token_hex(8))
    with (state_folder / "scheduler.id").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield holder


def _win_lease(database: Database, holder: str) -> int:
    said_so = False
    while True:
        with database.write() as tx:
            if fence := leadership.seize(tx, holder):
                return fence
        if not said_so:
            log.info("Another scheduler leads on this database. Standing by.")
        said_so = True
        time.sleep(0.5)


def _lead_despite_faults(database: Database, fence: int) -> None:
    try:
        _lead(database, fence)
    except Unplannable as fault:
        log.exception("Pausing %s, whose runs cannot be planned.", fault)
        with database.write() as tx:
            fault.set_aside(tx)


def _lead(database: Database, fence: int) -> None:
    with (
        selectors.DefaultSelector() as selector,
        contextlib.closing(database.listen()) as bell,
        contextlib.closing(LocalExecutor(database.settings.worker_socket, selector)) as executor,
        alerting(database),
    ):
        selector.register(bell, selectors.EVENT_READ)
        scheduler = Scheduler(database, fence, use_schedules=database.settings.use_job_schedule)
        renew_at = 0.0

        def renew(tx: Transaction) -> None:
            leadership.renew(tx, has_worker=executor.is_connected)

        def idle_time() -> float:
            due = scheduler.next_due()
            return min(renew_at - time.monotonic(), (due - datetime.now(UTC)).total_seconds() if due else _RENEW_EVERY)

        while True:
            rung = False
            for key, ready in selector.select(max(idle_time(), 0)):
                if key.data:
                    key.data(ready)
                else:
                    bell.drain()
                    rung = True
            replies, reports = scheduler.answer_reads(executor.receive())
            executor.send(replies)
            if reports or rung or idle_time() <= 0:
                renewing = time.monotonic() >= renew_at or any(isinstance(report, Hello) for report in reports)
                if renewing:
                    renew_at = time.monotonic() + _RENEW_EVERY
                scheduler.has_worker = executor.is_connected
                executor.send(scheduler.turn(reports, renew if renewing else None))
