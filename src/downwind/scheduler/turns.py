"""The scheduler's one step: take all that has arrived, decide, commit once, and only then give orders."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime

from downwind.actions import alerts, deadlines
from downwind.actions.assets import record_event
from downwind.core import wire
from downwind.core.journal import Journal
from downwind.core.messages import Hello, Order, Reply, Report
from downwind.core.run import Run
from downwind.core.states import RunState
from downwind.scheduler.cache import Cache
from downwind.scheduler.intake import Intake, answer_at_once
from downwind.scheduler.leases import Leases
from downwind.store import errands, runs
from downwind.store.database import Database, Transaction

log = logging.getLogger(__name__)


class Deposed(Exception):
    """Another scheduler leads now."""


class Scheduler:
    """If a turn raises, the cache is ahead of the database: make a new scheduler."""

    def __init__(self, database: Database, fence: int, *, use_schedules: bool = True) -> None:
        self.database = database
        self.fence = fence
        self.has_worker = True
        """Without one, ready tasks stay scheduled."""
        with self._leading() as tx:
            self._cache = Cache(tx, use_schedules=use_schedules)
            self._intake = Intake(self._cache)
            self.leases = Leases(tx, self._cache, self._intake)
        self.board, self.forecast = self._cache.board, self._cache.planner.forecast
        self._failed_runs: list[Run] = []

    def next_due(self) -> datetime | None:
        """When a turn is needed even if nothing arrives."""
        cache = self._cache
        if cache.backlog or cache.planner.due or self.board.is_unsettled:
            return self.database.clock()
        times = (self.board.next_due, cache.planner.next_due, cache.news.next_due, self._intake.rest_until)
        return min(filter(None, (*times, cache.deadlines.next_due, self.leases.next_due)), default=None)

    def answer_reads(self, reports: Iterable[Report]) -> tuple[list[Order], list[Report]]:
        """Answer what needs no commit, and return the rest for a turn."""
        replies: list[Order] = []
        rest = []
        for report in reports:
            if reply := answer_at_once(self.database, report):
                replies.append(reply)
            else:
                rest.append(report)
        return replies, rest

    def turn(self, reports: Sequence[Report], also: Callable[[Transaction], None] | None = None) -> list[Order]:
        cache, intake = self._cache, self._intake
        with self._leading() as tx:
            events = [report for report in reports if not intake.write_through(tx, report)]
            cache.catch_up(tx)
            self.leases.hear(tx)
            for event in events:
                intake.apply(tx, self.leases.greet(tx, event) if isinstance(event, Hello) else event)
            self._advance(tx)
            self._dispatch(tx)
            cache.deadlines.judge_due(tx)
            if tx.settings.remote_logging:
                cache.errands.archive_logs(tx)
            self.leases.finish(tx)
            if also:
                also(tx)
            cache.backlog += tx.take_changes()
        return self._release_orders(tx.now)

    @contextmanager
    def _leading(self) -> Iterator[Transaction]:
        with self.database.write() as tx:
            if tx.fence != self.fence:
                raise Deposed
            yield tx

    def _advance(self, tx: Transaction) -> None:
        cache = self._cache
        self._settle(tx.now)
        cache.planner.hear_alarms(tx.now)
        # A hop needs none of this, and is stored in one go when the next task is dispatched.
        if cache.planner.due or self.board.journal.asset_updates:
            self._store(tx)
            cache.catch_up(tx)
            cache.planner.review(tx)
            self._settle(tx.now)

    def _settle(self, now: datetime) -> None:
        for run in self.board.settle(now):
            record = run.record
            self._cache.planner.due.add(record.dag_id)
            if record.end_date:
                log.info("%s %s: %s", record.dag_id, record.run_id, record.state)
            if record.state is RunState.FAILED:
                self._failed_runs.append(run)

    def _dispatch(self, tx: Transaction) -> None:
        intake = self._intake
        if intake.rest_until and intake.rest_until <= tx.now:
            intake.rest_until = None
        while True:
            if intake.worker_id and self.has_worker and not intake.rest_until:
                self.board.dispatch(intake.worker_id, tx.now)
            self.leases.route(tx)
            self._store(tx)
            if not self._cache.news.wake_sensors(tx.now):
                return

    def _store(self, tx: Transaction) -> None:
        journal = self.board.journal.take()
        runs.save(tx, journal)
        deadlines.follow(tx, journal)
        self._cache.news.absorb(journal, tx.now)
        for record, instance, update in journal.asset_updates:
            record_event(tx, update, (record, instance))
        self._hand_out_callbacks(tx, journal)
        while self._failed_runs:
            failed = self._failed_runs.pop()
            alerts.about_failure(tx, failed.record)
            self._cache.planner.pause_if_failing(tx, failed)

    def _hand_out_callbacks(self, tx: Transaction, journal: Journal) -> None:
        new = errands.add_callbacks(tx, journal.callbacks, self.board.paths)
        for callback, errand in zip(journal.callbacks, new, strict=True):
            if reply := self._intake.replies_to_ends.get(callback.launch_id or ""):
                self._cache.errands.open[errand.id] = errand
                reply.value = wire.raw(errand)
            else:
                self._cache.errands.send(errand)

    def _release_orders(self, now: datetime) -> list[Order]:
        cache = self._cache
        orders = [*cache.orders, *(Reply(request, wire.raw(news)) for request, news in cache.news.answers(now))]
        cache.orders.clear()
        self._intake.replies_to_ends.clear()
        if self._intake.worker_id and self.has_worker:
            orders += cache.reparses
            cache.reparses.clear()
        return self.leases.without_lent(orders)
