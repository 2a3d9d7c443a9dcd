"""Running a DAG over a range of past dates."""

from __future__ import annotations

from datetime import datetime
from itertools import islice
from typing import Literal, NamedTuple

from msgspec.structs import replace

from downwind.actions import lookup, questions
from downwind.actions.runs import check_allowed, check_dates, create_planned, load_latest, save_edit, should_repin
from downwind.core import flow, limits, params, planning, reruns
from downwind.core.errands import PlanRuns
from downwind.core.errors import Conflict, Invalid, NotFound
from downwind.core.graph import Graph
from downwind.core.journal import Journal
from downwind.core.partitions.keys import ByClock, bound
from downwind.core.records import RunRecord
from downwind.core.schedules import Bounds, Continuous, Custom, Never, Once, Plan
from downwind.core.states import RunState, RunType
from downwind.store import backfills, dags, partitions, runs
from downwind.store.backfills import BackfillRecord
from downwind.store.database import Database, Transaction

MOST_RUNS = 100_000


class Step(NamedTuple):
    plan: Plan
    action: Literal["create", "rerun", "already exists", "in flight"]
    existing: RunRecord | None


def preview(database: Database, backfill: BackfillRecord) -> list[Step]:
    plans = _plans(database, backfill)
    with database.read() as tx:
        return _steps(tx, backfill, plans)


def create(
    database: Database, backfill: BackfillRecord, user: str | None, on_latest_version: bool | None = None
) -> list[Step]:
    """Queue all of a backfill's runs. The scheduler starts them as its own limit allows."""
    plans = _plans(database, backfill)
    with database.write() as tx:
        if open_ones := backfills.every(tx, backfill.dag_id, open_only=True):
            raise Conflict(f"The backfill {open_ones[0].id} of this DAG is not done. Wait for it, or cancel it.")
        graph = lookup.runnable_graph(tx, backfill.dag_id)
        steps = _steps(tx, backfill, plans)
        backfill.from_date, backfill.to_date = _range(graph, backfill)
        backfills.save(tx, backfill)
        repin = should_repin(tx, backfill.dag_id, on_latest_version, otherwise=True)
        for step in steps:
            # A partition may have many runs, so it gets a new one.
            if step.action == "create" or (step.action == "rerun" and step.plan.partition):
                _queue(tx, graph, backfill, step.plan, user)
            elif step.action == "rerun" and step.existing:
                _requeue(tx, graph, backfill, step.existing, repin)
        tx.post("dag", backfill.dag_id)
    return steps


def set_paused(tx: Transaction, backfill_id: int, paused: bool) -> BackfillRecord:
    """A paused backfill starts no more runs. Those that have started go on."""
    backfill = _open(tx, backfill_id)
    backfill.is_paused = paused
    backfills.save(tx, backfill)
    tx.post("dag", backfill.dag_id)
    return backfill


def cancel(tx: Transaction, backfill_id: int) -> BackfillRecord:
    """Fail the runs that have not started. Those that have go on."""
    backfill = set_paused(tx, backfill_id, True)
    for record in runs.queued_in_backfill(tx, backfill.dag_id, backfill_id):
        run = runs.load(tx, record, Journal())
        run.move_run(RunState.FAILED, "its backfill was cancelled", tx.now)
        runs.save(tx, run.journal)
    backfill.completed_at = tx.now
    backfills.save(tx, backfill)
    return backfill


def _open(tx: Transaction, backfill_id: int) -> BackfillRecord:
    backfill = backfills.get(tx, backfill_id)
    if backfill is None:
        raise NotFound(f"There is no backfill {backfill_id}.")
    if backfill.completed_at:
        raise Conflict(f"The backfill {backfill_id} has already ended.")
    return backfill


def _plans(database: Database, backfill: BackfillRecord) -> list[Plan]:
    now = database.clock()
    with database.read() as tx:
        dag = lookup.runnable_dag(tx, backfill.dag_id)
        graph = dags.graph(tx, dag.version_id)
    limits.check_conf(backfill.conf, database.settings.max_request_size)
    backfill.conf = params.without_masks(graph.spec.params, backfill.conf)
    _check(graph, backfill, now)
    start, end = _range(graph, backfill)
    if isinstance(graph.spec.schedule, Custom):
        job = PlanRuns(None, Bounds(start, end, catchup=True), MOST_RUNS + 1, is_backfill=True)
        offered = questions.ask(database, job, list[Plan], f"The timetable of the DAG {dag.dag_id!r}", dag)
        plans = [plan for plan in offered if plan.partition or plan.run_after <= now]
    elif isinstance(clock := graph.spec.partitioning, ByClock):
        # The range is of the partitions' own dates, so no offset applies.
        ticks = islice(planning.plans_between(graph.spec.schedule, start, end, end), MOST_RUNS + 1)
        plans = [replace(plan, partition=clock.partition(plan.run_after)) for plan in ticks]
    else:
        every = planning.plans_between(graph.spec.schedule, start, end, now)
        plans = list(islice(every, MOST_RUNS + 1))
    if len(plans) > MOST_RUNS:
        raise Invalid(f"A backfill may have {MOST_RUNS:,} runs, and this range has more. Split it.")
    return plans[::-1] if backfill.backwards else plans


def _range(graph: Graph, backfill: BackfillRecord) -> tuple[datetime, datetime]:
    return bound(graph.spec.partitioning, backfill.from_date), bound(graph.spec.partitioning, backfill.to_date)


def _check(graph: Graph, backfill: BackfillRecord, now: datetime) -> None:
    if isinstance(graph.spec.schedule, Never | Once | Continuous):
        raise Invalid(f"The DAG {backfill.dag_id!r} has no schedule that repeats, so it has no dates to fill.")
    check_dates(backfill.from_date, backfill.to_date)
    if backfill.from_date > backfill.to_date:
        raise Invalid(f"from_date ({backfill.from_date}) must not be after to_date ({backfill.to_date}).")
    if backfill.from_date >= now:
        raise Invalid("A backfill is for past dates, and from_date is in the future.")
    if backfill.max_active_runs < 1:
        raise Invalid("A backfill's max_active_runs must be at least 1.")
    if graph.looks_back and backfill.backwards:
        raise Invalid(f"A backfill cannot run backwards, as {graph.looks_back[0]!r} has depends_on_past.")
    if graph.looks_back and backfill.reprocess == "none":
        raise Invalid(
            f"{graph.looks_back[0]!r} has depends_on_past, so reprocess_behavior must be failed or completed."
        )
    if backfill.task_ids is not None and (unknown := set(backfill.task_ids or [""]) - graph.tasks.keys()):
        raise Invalid(f"The DAG {backfill.dag_id!r} has no task {min(unknown)!r}.")
    check_allowed(graph.spec, RunType.BACKFILL, backfill.conf)


def _existing(tx: Transaction, backfill: BackfillRecord, plans: list[Plan]) -> dict[object, RunRecord]:
    """The latest run of each partition, by its date or else its key, or the run of each logical date."""
    if plans and plans[0].partition:
        return {run.partition_date or run.partition_key: run for run in partitions.find_runs(tx, backfill.dag_id)}
    return {run.logical_date: run for run in runs.between(tx, backfill.dag_id, backfill.from_date, backfill.to_date)}


def _steps(tx: Transaction, backfill: BackfillRecord, plans: list[Plan]) -> list[Step]:
    existing = _existing(tx, backfill, plans)
    again = {"none": (), "failed": (RunState.FAILED,), "completed": (RunState.FAILED, RunState.SUCCESS)}
    steps = []
    for plan in plans:
        run = existing.get((plan.partition.date or plan.partition.key) if plan.partition else plan.interval.start)
        if run is None:
            steps.append(Step(plan, "create", None))
        elif run.end_date is None:
            steps.append(Step(plan, "in flight", run))
        else:
            steps.append(Step(plan, "rerun" if run.state in again[backfill.reprocess] else "already exists", run))
    return steps


def _chosen_tasks(graph: Graph, backfill: BackfillRecord) -> set[str] | None:
    if backfill.task_ids is None:
        return None
    return graph.with_relatives(backfill.task_ids, upstream=False, downstream=False, with_setups=True)


def _queue(tx: Transaction, graph: Graph, backfill: BackfillRecord, plan: Plan, user: str | None) -> None:
    record = planning.planned_run(graph.spec, plan, RunType.BACKFILL)
    record.backfill_id, record.conf, record.triggering_user = backfill.id, backfill.conf, user
    if chosen := _chosen_tasks(graph, backfill):
        record.only_tasks = tuple(sorted(chosen))
    runs.save(tx, create_planned(tx, graph, record, Journal()).journal)


def _requeue(tx: Transaction, graph: Graph, backfill: BackfillRecord, record: RunRecord, repin: bool) -> None:
    chosen = _chosen_tasks(graph, backfill)
    if record.only_tasks is not None:
        record.only_tasks = tuple(sorted(chosen.union(record.only_tasks))) if chosen else None
    record.backfill_id, record.run_type, record.triggered_by = backfill.id, RunType.BACKFILL, "backfill"
    record.conf = backfill.conf or record.conf
    run = load_latest(tx, record, Journal(), repin=repin)
    again = [one for one in run if one.task_id in (chosen or run.graph.tasks)]
    reruns.clear(run, again, f"the backfill {backfill.id} runs it again", tx.now)
    flow.populate(run)
    save_edit(tx, run)
