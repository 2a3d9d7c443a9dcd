"""The errands that a worker has yet to finish."""

from __future__ import annotations

import logging
from collections import Counter
from datetime import datetime

from msgspec.structs import replace

from downwind.actions import alerts, deadlines
from downwind.actions.runs import save_edit
from downwind.core import wire
from downwind.core.errands import (
    ArchiveLogs,
    InferInterval,
    MapKeys,
    OfRun,
    PlaceDeadline,
    Question,
    TaskCallback,
)
from downwind.core.journal import Journal
from downwind.core.messages import Errand, ErrandDone, Order, Parsed
from downwind.core.records import Error
from downwind.core.schedules import Interval
from downwind.core.states import RunState
from downwind.scheduler.archive import Archive
from downwind.store import dags, errands, runs
from downwind.store.database import Transaction

log = logging.getLogger(__name__)

_MOST_FALSE_STARTS = 5
"""A file may load when it is parsed, and yet never for a callback."""


class Errands:
    def __init__(self, orders: list[Order]) -> None:
        self._orders = orders
        self._archive = Archive()
        self.open: dict[str, Errand] = {}
        self._shelved: dict[str, dict[str, Errand]] = {}
        """By DAG, the callbacks that wait for its file to load again."""
        self._false_starts: Counter[str] = Counter()

    def send(self, errand: Errand) -> None:
        self.open[errand.id] = errand
        self._orders.append(errand)

    def send_stored(self, tx: Transaction) -> None:
        for errand in errands.pending(tx):
            if isinstance(errand.job, ArchiveLogs):
                self._archive.owe(errand.id, errand.job)
            elif errand.id not in self.open and errand.id not in self._shelved.get(errand.dag_id, ()):
                self.send(errand)

    def archive_logs(self, tx: Transaction) -> None:
        if errand := self._archive.next_errand(tx, self.open.values()):
            self.send(errand)

    def greet(self) -> None:
        self._orders += self.open.values()

    def resume(self, tx: Transaction, parsed: Parsed) -> None:
        for spec in parsed.dags:
            if spec.dag_id in self._shelved and (dag := dags.get(tx, spec.dag_id)):
                for errand in self._shelved.pop(spec.dag_id).values():
                    self.send(replace(errand, path=dag.file))

    def give_up(self, tx: Transaction, dag_id: str) -> None:
        """Drop the callbacks that wait for a DAG which no file defines any more."""
        for errand in self._shelved.pop(dag_id, {}).values():
            self.finish(tx, errand, ErrandDone(errand.id, error=Error("LookupError", "No file defines the DAG now.")))

    def finish(self, tx: Transaction, errand: Errand, done: ErrandDone) -> None:
        if isinstance(errand.job, Question):
            errands.answer(tx, done)
            return
        if isinstance(errand.job, ArchiveLogs):
            self._archive.answered(tx, errand.job, done)
            return
        if isinstance(errand.job, TaskCallback) and tx.settings.remote_logging:
            self._archive.follow(tx, errand.job)
        if not done.has_begun and self._shelve(tx, errand):
            return
        del self._false_starts[errand.id]
        if done.error:
            log.warning("%s for %s failed: %s", type(errand.job).__name__, errand.dag_id, done.error)
        errands.remove(tx, errand.id)
        if isinstance(errand.job, InferInterval):
            _set_interval(tx, errand.job, done)
        elif isinstance(errand.job, MapKeys):
            from downwind.scheduler import partitions

            partitions.answered(tx, errand.dag_id, errand.job, done)
        elif isinstance(errand.job, PlaceDeadline):
            deadlines.place(tx, errand.job.deadline.deadline_id, wire.decode(done.result, datetime | None))
            if done.error:
                what = "has a deadline that could not be worked out"
                alerts.about_run(tx, "deadline_missed", errand.job.run, what, str(done.error))

    def _shelve(self, tx: Transaction, errand: Errand) -> bool:
        """Keep a callback for after the next good parse of its file, if there is hope of one."""
        if not isinstance(errand.job, OfRun):
            return False
        self._false_starts[errand.id] += 1
        dag = dags.get(tx, errand.dag_id)
        if not (dag and dag.is_owned) or self._false_starts[errand.id] >= _MOST_FALSE_STARTS:
            return False
        self._shelved.setdefault(dag.dag_id, {})[errand.id] = errand
        tx.post("file", dag.path)  # It may have been put right already.
        return True


def _set_interval(tx: Transaction, job: InferInterval, done: ErrandDone) -> None:
    record = runs.get(tx, job.run)
    if record is None or record.data_interval_start:
        return
    run = runs.load(tx, record, Journal())
    interval = Interval(job.moment, job.moment) if done.error else wire.decode(done.result, Interval)
    record.data_interval_start, record.data_interval_end = interval.start, interval.end
    run.journal.runs[record.id] = record
    if done.error:
        run.move_run(RunState.FAILED, f"its timetable could not name its data interval: {done.error}", tx.now)
    save_edit(tx, run)
    if done.error:
        alerts.about_failure(tx, record)
