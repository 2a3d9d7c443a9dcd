"""The scheduler's one step: take all that has arrived, decide, commit once, and only then give orders."""

from __future__ import annotations

import logging
import os
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime, timedelta

from downwind.actions import answers, boards, dag_files
from downwind.actions.assets import record_event
from downwind.core import wire
from downwind.core.asks import Ask, AwaitNews
from downwind.core.assets import AssetUpdate
from downwind.core.errors import Refused
from downwind.core.messages import (
    Ended,
    ErrandDone,
    Hello,
    Listed,
    Order,
    Parsed,
    Progress,
    Reparse,
    Reply,
    Report,
    Request,
    StopTrigger,
    TriggerEnded,
)
from downwind.core.names import check_xcom_key
from downwind.core.outcomes import Failed, Fired, NotBegun, Outcome, Succeeded
from downwind.core.records import Error
from downwind.core.run import Run
from downwind.core.states import RunState
from downwind.scheduler.errands import Errands
from downwind.scheduler.news import News
from downwind.scheduler.planner import Planner
from downwind.scheduler.timetables import Timetables
from downwind.scheduler.watchers import Watchers
from downwind.store import dags, errands, pools, runs
from downwind.store.dags import DagRecord
from downwind.store.database import Change, Database, Transaction, is_outage

log = logging.getLogger(__name__)

_BACK_OFF = timedelta(seconds=1)


class Deposed(Exception):
    """Another scheduler leads now."""


class Scheduler:
    """Holds a cache of the database. If a turn raises, that cache is ahead of it: make a new scheduler."""

    def __init__(self, database: Database, fence: int, *, use_schedules: bool = True) -> None:
        self.database = database
        self.fence = fence
        self.worker_id: str | None = None
        self.has_worker = True
        """Without one, ready tasks stay scheduled."""
        self._rest_until: datetime | None = None
        self._backlog: list[Change] = []
        self._reparses: list[Reparse] = []
        self._failed_runs: list[Run] = []
        self._awaiting_errand: dict[str, Reply] = {}
        with database.write() as tx:
            self._backlog = tx.take_changes()
            self.board = boards.load(tx, new_id=lambda: os.urandom(8).hex())
            self._orders = self.board.orders
            self._news = News(self.board, tx.now)
            self._watchers = Watchers(self._orders)
            self._errands = Errands(self._orders)
            self._timetables = Timetables(self._errands.send)
            self._planner = Planner(tx, self.board, self._timetables, use_schedules=use_schedules)
            self._errands.send_stored(tx)
            for dag in dags.every(tx):
                self._take_on(tx, dag, may_backfill=False)
        # The books are squared with the worker when it says hello.
        self._orders.clear()

    def next_due(self) -> datetime | None:
        """When a turn is needed even if nothing arrives."""
        if self._backlog or self._planner.due or self.board.is_unsettled:
            return datetime.now(UTC)
        times = (self.board.next_due, self._planner.next_due(), self._news.next_due, self._rest_until)
        return min(filter(None, times), default=None)

    def answer_reads(self, reports: Iterable[Report]) -> tuple[list[Order], list[Report]]:
        """Answer what needs no commit, and return the rest for a turn."""
        replies: list[Order] = []
        rest = []
        for report in reports:
            body = report.body if isinstance(report, Request) else None
            if (
                isinstance(report, Request)
                and isinstance(body, Ask)
                and not isinstance(body, answers.Write | AwaitNews)
            ):
                with self.database.read() as tx:
                    replies.append(_reply(report, lambda: answers.read(tx, body)))  # noqa: B023 - called at once
            else:
                rest.append(report)
        return replies, rest

    def turn(self, reports: Sequence[Report], also: Callable[[Transaction], None] | None = None) -> list[Order]:
        with self.database.write() as tx:
            if tx.fence != self.fence:
                raise Deposed
            # What writes straight to the store goes first, so that the cache can catch up before it is changed.
            events = [report for report in reports if not self._write_through(tx, report)]
            self._catch_up(tx)
            for event in events:
                self._apply(tx, event)
            self._decide(tx)
            if also:
                also(tx)
            self._backlog += tx.take_changes()
        self._awaiting_errand.clear()
        if self.worker_id and self.has_worker:
            self._orders += self._reparses
            self._reparses.clear()
        orders = self._orders + [Reply(request, wire.raw(news)) for request, news in self._news.answers(tx.now)]
        self._orders.clear()
        return orders

    def _write_through(self, tx: Transaction, report: Report) -> bool:
        if isinstance(report, Hello):
            self.worker_id = report.worker_id
            return False
        body = report.body
        if not isinstance(body, answers.Write | Parsed | Listed | ErrandDone):
            return False

        def write() -> object:
            with tx.attempt():
                if isinstance(body, answers.Write):
                    return answers.write(tx, body, report.launch_id, receipt=f"{self.worker_id}:{report.id}")
                if isinstance(body, Parsed):
                    dag_files.record_parse(tx, body)
                elif isinstance(body, Listed):
                    dag_files.record_listing(tx, body)
                else:
                    self._finish_errand(tx, body)
                return None

        reply = _reply(report, write)
        if reply.refusal and isinstance(body, Parsed):
            dag_files.record_parse(tx, Parsed(body.path, "", error=f"Its DAGs cannot be stored: {reply.refusal[1]}"))
        self._orders.append(reply)
        return True

    def _finish_errand(self, tx: Transaction, done: ErrandDone) -> None:
        errand = self._errands.open.pop(done.id, None)
        if errand is None:
            return
        if not self._timetables.awaits(errand):
            self._errands.finish(tx, errand, done)
        elif dag := dags.get(tx, errand.dag_id):
            self._timetables.answered(tx, dag, done)
            tx.post("dag", dag.dag_id)

    def _catch_up(self, tx: Transaction) -> None:
        """Read again whatever was changed behind the cache."""
        changes, self._backlog = dict.fromkeys([*self._backlog, *tx.take_changes()]), []
        subjects: dict[str, list[str]] = {}
        for kind, subject in changes:
            subjects.setdefault(kind, []).append(subject)
        if not subjects:
            return
        if "pools" in subjects:
            self.board.admission.set_pools(pools.every(tx))
        if "errands" in subjects:
            self._errands.send_stored(tx)
        changed_dags = {
            *subjects.get("dag", ()),
            *filter(None, (self._reload(tx, int(run)) for run in subjects.get("run", ()))),
        }
        for dag_id in changed_dags:
            if dag := dags.get(tx, dag_id):
                self._take_on(tx, dag, may_backfill=True)
            else:
                self._let_go(dag_id)
        self._planner.due.update(subjects.get("review", ()))
        reparse = Reparse(*(tuple(subjects.get(kind, ())) for kind in ("file", "variable", "connection")))
        if reparse != Reparse():
            self._reparses.append(reparse)

    def _reload(self, tx: Transaction, run_id: int) -> str | None:
        """Returns the id of the run's DAG."""
        record, cached = runs.get(tx, run_id), self.board.runs.get(run_id)
        if record and record.state is RunState.RUNNING:
            self.board.add(runs.load(tx, record, self.board.journal))
        elif cached:
            self.board.remove(cached)
        if record:
            self._news.note(record.dag_id, None, tx.now)
        return record.dag_id if record else None

    def _take_on(self, tx: Transaction, dag: DagRecord, *, may_backfill: bool) -> None:
        graph = dags.graph(tx, dag.version_id)
        boards.describe_dag(self.board, dag)
        self.board.adopt(graph, tx.now)
        boards.link_past(tx, self.board, dag.dag_id)
        self._planner.set_dag(dag, may_backfill=may_backfill)
        self._watchers.set_dag(dag.dag_id, None if dag.is_paused or dag.is_stale else graph.spec, dag.path)

    def _let_go(self, dag_id: str) -> None:
        for run in list(self.board.runs_of[dag_id].values()):
            self.board.remove(run)
        self._planner.dags.pop(dag_id, None)
        self._watchers.set_dag(dag_id, None)

    def _apply(self, tx: Transaction, report: Report) -> None:
        if isinstance(report, Hello):
            self._greet(tx, report)
            return
        body, launch_id, reply = report.body, report.launch_id or "", Reply(report.id)
        if isinstance(body, AwaitNews):
            self._news.expect(report.id, body, tx.now)
            return
        self._orders.append(reply)
        if isinstance(body, Progress):
            self.board.note(launch_id, body)
        elif isinstance(body, Ended):
            if body.progress:
                self.board.note(launch_id, body.progress)
            if isinstance(body.outcome, NotBegun):
                self._rest_until = tx.now + _BACK_OFF  # The worker is stopping, or cannot fork.
            self.board.end_launch(launch_id, _storable(body.outcome), min(body.at, tx.now))
            self._awaiting_errand[launch_id] = reply
        elif isinstance(body, TriggerEnded) and body.id in self._watchers.running:
            self._hear_watcher(tx, body)
        elif isinstance(body, TriggerEnded):
            self.board.end_wait(body.id, body.outcome, tx.now)

    def _greet(self, tx: Transaction, hello: Hello) -> None:
        self._rest_until = None
        self._news.forget_requests()
        self.board.greet(hello.worker_id, set(hello.launches), set(hello.triggers), tx.now)
        self._watchers.greet(hello.triggers)
        self._errands.greet()
        wanted = self.board.waits.keys() | self._watchers.running.keys()
        self._orders += [StopTrigger(trigger) for trigger in hello.triggers if trigger not in wanted]

    def _hear_watcher(self, tx: Transaction, heard: TriggerEnded) -> None:
        asset, order = self._watchers.running[heard.id]
        if isinstance(heard.outcome, Fired):
            extra = {"from_trigger": True, "payload": wire.decode(heard.outcome.event, object)}
            record_event(tx, AssetUpdate(asset, extra), receipt=heard.receipt or None)
        elif isinstance(heard.outcome, Failed):
            log.warning("The watcher %s of %s failed: %s", order.trigger.classpath, asset.name, heard.outcome.error)

    def _decide(self, tx: Transaction) -> None:
        self._settle(tx)
        self._planner.hear_alarms(tx.now)
        # A hop needs none of this, and is stored in one go below.
        if self._planner.due or self.board.journal.asset_updates:
            self._store(tx)
            self._catch_up(tx)
            self._planner.review(tx)
            self._settle(tx)
        if self._rest_until and self._rest_until <= tx.now:
            self._rest_until = None
        while True:
            if self.worker_id and self.has_worker and not self._rest_until:
                self.board.dispatch(self.worker_id, tx.now)
            self._store(tx)
            if not self._news.wake_sensors(tx.now):
                return

    def _settle(self, tx: Transaction) -> None:
        for run in self.board.settle(tx.now):
            record = run.record
            self._planner.due.add(record.dag_id)
            if record.end_date:
                log.info("%s %s: %s", record.dag_id, record.run_id, record.state)
            if record.state is RunState.FAILED:
                self._failed_runs.append(run)

    def _store(self, tx: Transaction) -> None:
        journal = self.board.journal.take()
        runs.save(tx, journal)
        self._news.absorb(journal, tx.now)
        for record, instance, update in journal.asset_updates:
            record_event(tx, update, (record, instance))
        new = errands.add_callbacks(tx, journal.callbacks, self.board.paths)
        for callback, errand in zip(journal.callbacks, new, strict=True):
            if reply := self._awaiting_errand.get(callback.launch_id or ""):
                self._errands.open[errand.id] = errand
                reply.value = wire.raw(errand)
            else:
                self._errands.send(errand)
        while self._failed_runs:
            self._planner.pause_if_failing(tx, self._failed_runs.pop())


def _reply(request: Request, answer: Callable[[], object]) -> Reply:
    """Only an outage may end a turn. A request that fails for any other reason would do so each time it was sent."""
    try:
        return Reply(request.id, wire.raw(answer()))
    except Refused as refusal:
        return Reply.refusing(request.id, refusal)
    except Exception as error:
        if is_outage(error):
            raise
        log.exception("A %s could not be answered.", type(request.body).__name__)
        return Reply.refusing(request.id, Refused(f"{type(error).__name__}: {getattr(error, 'orig', error)}"))


def _storable(outcome: Outcome) -> Outcome:
    try:
        for key in outcome.xcoms if isinstance(outcome, Succeeded) else ():
            check_xcom_key(key)
    except Refused as refusal:
        return Failed(Error("ValueError", str(refusal)), retryable=False)
    return outcome
