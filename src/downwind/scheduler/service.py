"""The scheduler as a process: waiting for something to do, and starting over after an outage."""

from __future__ import annotations

import contextlib
import logging
import selectors
import signal
import time
from datetime import UTC, datetime
from secrets import token_hex

from downwind.core.messages import Hello, Pulse
from downwind.core.remote import digest
from downwind.executors.fleet import Fleet
from downwind.executors.local import LocalExecutor
from downwind.scheduler.chores import doing_chores
from downwind.scheduler.election import Candidate
from downwind.scheduler.planner import Unplannable
from downwind.scheduler.turns import Deposed, Scheduler
from downwind.store import leadership
from downwind.store.database import Database, Transaction, is_outage

log = logging.getLogger(__name__)

_RENEW_EVERY = leadership.TERM.total_seconds() / 3
"""Each renewal is a turn, so this is also the longest that a lost wake-up can delay anything."""
_REMIND_EVERY = 30


def serve(database: Database) -> None:
    """Lead, or stand by, until SIGTERM."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.closing(Candidate(database)) as candidate:
        fence, told, told_at = None, "", 0.0
        try:
            while True:
                try:
                    fence = candidate.win()
                    _lead_despite_faults(database, fence)
                except Deposed:
                    log.warning("Another scheduler has taken over. Standing by.")
                except Exception as error:
                    if not is_outage(error):
                        raise
                    cause = str(getattr(error, "orig", error))
                    if cause != told or time.monotonic() > told_at + _REMIND_EVERY:
                        log.error("The database is out of reach, and all work waits for it: %s", cause)
                        told, told_at = cause, time.monotonic()
                    time.sleep(1)
                database.close()
                database.graphs.clear()
        except KeyboardInterrupt:
            database.close()
            with contextlib.suppress(Exception), database.write() as tx:
                if tx.fence == fence:
                    leadership.resign(tx)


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
        doing_chores(database),
        contextlib.ExitStack() as stack,
    ):
        selector.register(bell, selectors.EVENT_READ)
        scheduler = Scheduler(database, fence, use_schedules=database.settings.use_job_schedule)
        leases = scheduler.leases
        fleet = stack.enter_context(
            contextlib.closing(Fleet(database.settings, leases.tidings.append, leases.of_executor))
        )
        selector.register(fleet, selectors.EVENT_READ, lambda _: fleet.drain())
        renew_at, token = 0.0, token_hex(24)
        pulse = told = Pulse()

        def renew(tx: Transaction) -> None:
            nonlocal pulse
            is_watched = leadership.renew(tx, has_worker=executor.is_connected, worker_key=digest(token))
            pulse = Pulse(token, database.settings.heartbeat_timeout) if is_watched else Pulse()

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
                is_greeted = any(isinstance(report, Hello) for report in reports)
                renewing = is_greeted or time.monotonic() >= renew_at
                if renewing:
                    renew_at = time.monotonic() + _RENEW_EVERY
                scheduler.has_worker = executor.is_connected
                executor.send(scheduler.turn(reports, renew if renewing else None))
                # A worker that says hello may have had a pulse from an earlier leader, and waits for the next.
                if renewing and (pulse.token or told.token or is_greeted):
                    executor.send([told := pulse])
                fleet.deliver(leases.take_deliveries())
