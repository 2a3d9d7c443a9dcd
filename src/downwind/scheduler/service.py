"""The scheduler as a process: waiting for something to do, and starting over after an outage."""

from __future__ import annotations

import contextlib
import logging
import selectors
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
from downwind.scheduler.stopping import Stopped, StopSignal
from downwind.scheduler.turns import Deposed, Scheduler
from downwind.store import leadership
from downwind.store.database import Database, Transaction, is_outage

log = logging.getLogger(__name__)

_RENEW_EVERY = leadership.TERM.total_seconds() / 3
"""Each renewal is a turn, so this is also the longest that a lost wake-up can delay anything."""
_REMIND_EVERY = 30


def serve(database: Database) -> None:
    """Lead, or stand by, until SIGTERM."""
    stop = StopSignal()
    with contextlib.closing(Candidate(database)) as candidate:
        fence, told, told_at = None, "", 0.0
        try:
            while True:
                try:
                    fence = candidate.win(stop.sleep)
                    _lead_despite_faults(database, fence, stop)
                except Deposed:
                    log.warning("Another scheduler has taken over. Standing by.")
                except Exception as error:
                    if not is_outage(error):
                        raise
                    cause = str(getattr(error, "orig", error))
                    if cause != told or time.monotonic() > told_at + _REMIND_EVERY:
                        log.error("The database is out of reach, and all work waits for it: %s", cause)
                        told, told_at = cause, time.monotonic()
                    stop.sleep(1)
                database.close()
                database.graphs.clear()
        except Stopped:
            with contextlib.suppress(Exception), database.write() as tx:
                if tx.fence == fence:
                    leadership.resign(tx)


def _lead_despite_faults(database: Database, fence: int, stop: StopSignal) -> None:
    try:
        _lead(database, fence, stop)
    except Unplannable as fault:
        log.exception("Pausing %s, whose runs cannot be planned.", fault)
        with database.write() as tx:
            fault.set_aside(tx)


class _Renewal:
    """The leader renews its term within a turn, and then gives its worker a pulse."""

    def __init__(self, executor: LocalExecutor, heartbeat_timeout: float) -> None:
        self.due = 0.0
        self._executor = executor
        self._timeout = heartbeat_timeout
        self._token = token_hex(24)
        self._pulse = self._told = Pulse()

    def begins(self, *, is_greeted: bool) -> bool:
        """Whether the coming turn must renew. If so, the wait for the next begins."""
        if not is_greeted and time.monotonic() < self.due:
            return False
        self.due = time.monotonic() + _RENEW_EVERY
        return True

    def renew(self, tx: Transaction) -> None:
        is_watched = leadership.renew(tx, has_worker=self._executor.takes_work, worker_key=digest(self._token))
        self._pulse = Pulse(self._token, self._timeout) if is_watched else Pulse()

    def tell(self, *, is_greeted: bool) -> None:
        """A worker that says hello may have had a pulse from an earlier leader, and waits for the next."""
        if self._pulse.token or self._told.token or is_greeted:
            self._told = self._pulse
            self._executor.send([self._pulse])


def _seconds_until(due: datetime | None) -> float:
    return (due - datetime.now(UTC)).total_seconds() if due else _RENEW_EVERY


def _lead(database: Database, fence: int, stop: StopSignal) -> None:
    with (
        selectors.DefaultSelector() as selector,
        contextlib.closing(database.listen()) as bell,
        contextlib.closing(LocalExecutor(database.settings.worker_socket, selector)) as executor,
        doing_chores(database),
        contextlib.ExitStack() as stack,
    ):
        selector.register(bell, selectors.EVENT_READ)
        selector.register(stop, selectors.EVENT_READ, lambda _: stop.drain())
        scheduler = Scheduler(database, fence, use_schedules=database.settings.use_job_schedule)
        leases, forecast = scheduler.leases, scheduler.forecast
        fleet = stack.enter_context(
            contextlib.closing(Fleet(database.settings, leases.tidings.append, leases.of_executor))
        )
        selector.register(fleet, selectors.EVENT_READ, lambda _: fleet.drain())
        renewal = _Renewal(executor, database.settings.heartbeat_timeout)

        def idle_time() -> float:
            return min(renewal.due - time.monotonic(), _seconds_until(scheduler.next_due()))

        while True:
            rung = False
            for key, ready in selector.select(max(min(idle_time(), _seconds_until(forecast.next_due)), 0)):
                if key.data:
                    key.data(ready)
                else:
                    bell.drain()
                    rung = True
            replies, reports = scheduler.answer_reads(executor.receive())
            executor.send([*replies, *forecast.take(datetime.now(UTC))])
            if scheduler.has_worker != executor.takes_work:
                scheduler.has_worker, renewal.due = executor.takes_work, 0  # So that `why` knows at once.
            if reports or rung or idle_time() <= 0:
                is_greeted = any(isinstance(report, Hello) for report in reports)
                renewing = renewal.begins(is_greeted=is_greeted)
                executor.send(scheduler.turn(reports, renewal.renew if renewing else None))
                if renewing:
                    renewal.tell(is_greeted=is_greeted)
                fleet.deliver(leases.take_deliveries())
