"""The errands that a worker has yet to finish."""

from __future__ import annotations

import logging
from datetime import datetime

from downwind.actions import alerts, deadlines
from downwind.actions.runs import save_edit
from downwind.core import wire
from downwind.core.errands import InferInterval, MapKeys, PlaceDeadline, Question
from downwind.core.journal import Journal
from downwind.core.messages import Errand, ErrandDone, Order
from downwind.core.schedules import Interval
from downwind.core.states import RunState
from downwind.store import errands, runs
from downwind.store.database import Transaction

log = logging.getLogger(__name__)


class Errands:
    def __init__(self, orders: list[Order]) -> None:
        self._orders = orders
        self.open: dict[str, Errand] = {}

    def send(self, errand: Errand) -> None:
        self.open[errand.id] = errand
        self._orders.append(errand)

    def send_stored(self, tx: Transaction) -> None:
        for errand in errands.pending(tx):
            if errand.id not in self.open:
                self.send(errand)

    def greet(self) -> None:
        self._orders += self.open.values()

    def finish(self, tx: Transaction, errand: Errand, done: ErrandDone) -> None:
        if isinstance(errand.job, Question):
            errands.answer(tx, done)
            return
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
