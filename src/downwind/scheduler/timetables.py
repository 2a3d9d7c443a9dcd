"""Keeping each DAG's next scheduled run up to date. A user's own timetable is asked through a worker."""

from __future__ import annotations

import logging
from collections.abc import Callable
from datetime import datetime, timedelta
from secrets import token_hex

from downwind.core import planning, wire
from downwind.core.errands import PlanRuns
from downwind.core.errors import Invalid
from downwind.core.graph import Graph
from downwind.core.messages import Errand, ErrandDone
from downwind.core.schedules import Custom, Interval, Plan
from downwind.store import dags
from downwind.store.dags import DagRecord
from downwind.store.database import Transaction

log = logging.getLogger(__name__)

ASK_AGAIN_AFTER = timedelta(seconds=30)
"""For a timetable that failed or had no run to offer: it may read the clock, a file or a Variable."""


class Timetables:
    def __init__(self, send: Callable[[Errand], None]) -> None:
        self._send = send
        self._asked: dict[str, tuple[str, int, Interval | None]] = {}
        self._quiet_until: dict[str, tuple[int, datetime]] = {}

    def next_plan(self, tx: Transaction, dag: DagRecord, graph: Graph) -> Plan | None:
        plan, schedule = dag.next_plan, graph.spec.schedule
        if isinstance(schedule, Custom):
            if plan is None and not dag.is_paused:
                self._ask(dag, graph, tx.now)
            return plan
        try:
            if plan is None:
                plan = schedule.next(dag.last_interval, graph.bounds, tx.now)
            elif plan.run_after <= tx.now:
                plan = planning.refreshed(plan, graph, dag.last_interval, tx.now)
        except (Invalid, ValueError, OverflowError, KeyError) as error:
            dags.set_next_plan(tx, dag, None, schedule_error=f"{type(error).__name__}: {error}")
            return None
        dags.set_next_plan(tx, dag, plan)
        return plan

    def ask_again_at(self, dag: DagRecord, now: datetime) -> datetime | None:
        version_id, until = self._quiet_until.get(dag.dag_id, (0, now))
        return until if version_id == dag.version_id and until > now else None

    def answered(self, tx: Transaction, dag_id: str, done: ErrandDone) -> None:
        asked, dag = self._asked.pop(dag_id, None), dags.get(tx, dag_id)
        tx.post("dag", dag_id)
        if dag is None or asked != (done.id, dag.version_id, dag.last_interval):
            return  # The DAG has moved on since it was asked.
        plans: list[Plan] = [] if done.error else wire.decode(done.result, list[Plan])
        plan = plans[0] if plans else None
        error = str(done.error) if done.error else None
        if plan and dag.last_interval and plan.interval.start <= dag.last_interval.start:
            error = f"It offered a run for {plan.interval.start}, which is not after its last one."
            plan = None
        if error and error != dag.schedule_error:
            log.warning("The timetable of %s failed: %s", dag.dag_id, error)
        if plan is None:
            self._quiet_until[dag.dag_id] = (dag.version_id, tx.now + ASK_AGAIN_AFTER)
        dags.set_next_plan(tx, dag, plan, schedule_error=error)

    def _ask(self, dag: DagRecord, graph: Graph, now: datetime) -> None:
        if dag.dag_id not in self._asked and not self.ask_again_at(dag, now):
            job = PlanRuns(dag.last_interval, graph.bounds, 1, dag.last_partition)
            errand = Errand(f"next-{token_hex(8)}", dag.file, dag.dag_id, job)
            self._asked[dag.dag_id] = (errand.id, dag.version_id, dag.last_interval)
            self._send(errand)

    def awaits(self, errand: Errand) -> bool:
        return self._asked.get(errand.dag_id, ("",))[0] == errand.id
