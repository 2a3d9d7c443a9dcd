"""Making a run, and storing a change to one."""

from __future__ import annotations

import secrets
from datetime import datetime
from typing import Any

from msgspec import Struct

from downwind.actions import deadlines, lookup
from downwind.core import flow, limits, params, planning
from downwind.core.errands import InferInterval
from downwind.core.errors import Conflict, Invalid
from downwind.core.graph import Graph
from downwind.core.journal import Journal, Transition
from downwind.core.messages import Errand
from downwind.core.records import RunRecord
from downwind.core.run import Run
from downwind.core.schedules import Custom, Interval
from downwind.core.spec import DagSpec
from downwind.core.states import RunState, RunType
from downwind.store import backfills, dags, errands, runs
from downwind.store.database import Transaction

_LONGEST_ID = 250
_RESERVED = ("scheduled__", "backfill__", "asset_triggered__", "dataset_triggered__")


class Trigger(Struct, kw_only=True):
    """A run that someone asks for."""

    dag_id: str
    triggered_by: str
    run_type: RunType = RunType.MANUAL
    user: str | None = None
    run_id: str | None = None
    logical_date: datetime | None = None
    run_after: datetime | None = None
    interval: Interval | None = None
    conf: dict[str, Any] = {}
    note: str | None = None
    partition_key: str | None = None


def trigger(tx: Transaction, wanted: Trigger) -> RunRecord:
    dag = lookup.runnable_dag(tx, wanted.dag_id)
    graph = dags.graph(tx, dag.version_id)
    limits.check_conf(wanted.conf, tx.settings.max_request_size)
    record = manual_run(graph.spec, wanted, tx.now)
    check_dates(record.logical_date, record.run_after)
    check_allowed(graph.spec, record.run_type, record.conf)
    _check_run_id(tx, record.run_id)
    if (key := wanted.partition_key) is not None:
        record.partition_key, record.partition_date = key, planning.partition_date(graph.spec, key)
    if rival := occupant(tx, record):
        what = "this id" if rival.run_id == record.run_id else f"the logical date {record.logical_date}"
        raise Conflict(
            f"The DAG {dag.dag_id!r} already has a run with {what}: {rival.run_id}. Clear it to run it again."
        )

    # Airflow 3 takes the interval from the logical date for its API alone, and otherwise from the time of asking.
    by_the_clock = graph.spec.generation == 3 and wanted.triggered_by in ("operator", "cli")
    moment = record.logical_date and (record.run_after if by_the_clock else record.logical_date)
    interval = wanted.interval if moment else None
    if moment and not interval and not isinstance(graph.spec.schedule, Custom):
        interval = graph.spec.schedule.manual_interval(moment)
    if interval:
        record.data_interval_start, record.data_interval_end = interval.start, interval.end

    journal = Journal()
    create(tx, graph, record, journal)
    runs.save(tx, journal)
    if moment and not interval:
        errands.add(tx, [Errand(secrets.token_hex(16), dag.file, dag.dag_id, InferInterval(record.id, moment))])
        tx.post("errands")
    tx.post("review", dag.dag_id)
    return record


def manual_run(spec: DagSpec, wanted: Trigger, now: datetime) -> RunRecord:
    """Every run of an Airflow 2 DAG has a logical date, and is named for it."""
    run_after, logical_date = wanted.run_after or now, wanted.logical_date
    run_type, named_for = wanted.run_type, run_after
    if spec.generation == 2:
        named_for = logical_date = logical_date or run_after
    elif wanted.triggered_by == "operator":
        run_type = RunType.OPERATOR_TRIGGERED
    return RunRecord(
        dag_id=spec.dag_id,
        run_id=wanted.run_id or f"{run_type}__{named_for.isoformat()}",
        run_type=run_type,
        logical_date=logical_date,
        run_after=run_after,
        conf=params.without_masks(spec.params, wanted.conf),
        note=wanted.note,
        triggered_by=wanted.triggered_by,
        triggering_user=wanted.user,
    )


def occupant(tx: Transaction, record: RunRecord) -> RunRecord | None:
    """The run that already has this one's id or logical date."""
    found = runs.named(tx, record.dag_id, record.run_id)
    return found if found or not record.logical_date else runs.dated(tx, record.dag_id, record.logical_date)


def check_dates(*dates: datetime | None) -> None:
    """A schedule must be able to step to either side of a run's dates."""
    for date in dates:
        if date and not 1000 <= date.year <= 9000:
            raise Invalid(f"{date.date()} is too far off. Give a date in the years 1000 to 9000.")


def check_allowed(spec: DagSpec, run_type: RunType, conf: dict[str, Any]) -> None:
    if not spec.allows(run_type):
        raise Invalid(f"The DAG {spec.dag_id!r} does not allow {run_type} runs. See its allowed_run_types.")
    params.check_conf(spec.params, conf)


def create(tx: Transaction, graph: Graph, record: RunRecord, journal: Journal) -> Run:
    """Store a queued run. Its instances are stored with the journal."""
    record.version_id, record.queued_at = graph.version_id, tx.now
    record.pinned_file = _pin(lookup.dag(tx, record.dag_id), graph.spec)
    runs.add(tx, record)
    cause = f"it was triggered by {record.triggering_user or record.triggered_by}"
    journal.transitions.append(Transition(record.id, None, -1, 0, "none", RunState.QUEUED, cause, tx.now))
    run = Run(record, graph, (), journal)
    flow.populate(run)
    deadlines.set_for(tx, graph.spec, record)
    return run


def create_planned(tx: Transaction, graph: Graph, record: RunRecord, journal: Journal) -> Run:
    """The two generations name a run for different ends of its interval, so after a switch an id can be taken."""
    if runs.named(tx, record.dag_id, record.run_id):
        record.run_id += f"_{secrets.token_hex(4)}"
    return create(tx, graph, record, journal)


def load_latest(tx: Transaction, record: RunRecord, journal: Journal, *, repin: bool = False) -> Run:
    """A run, carried over to the latest version of its DAG. One that is pinned to a commit moves only if told to."""
    run, dag = runs.load(tx, record, journal), lookup.dag(tx, record.dag_id)
    latest = dags.graph(tx, dag.version_id)
    if repin and record.pinned_file != (pin := _pin(dag, latest.spec)):
        record.pinned_file, journal.runs[record.id] = pin, record
    if record.version_id != latest.version_id and (repin or not record.pinned_file):
        flow.adopt(run, latest, tx.now)
    return run


def should_repin(tx: Transaction, dag_id: str, asked: bool | None, *, otherwise: bool) -> bool:
    """Whether a run that is run again moves to the latest commit. The user decides, else the DAG, else the setting."""
    spec = lookup.graph(tx, dag_id).spec
    choices = (asked, spec.rerun_with_latest_version, tx.settings.rerun_with_latest_version)
    return next((choice for choice in choices if choice is not None), otherwise)


def _pin(dag: dags.DagRecord, spec: DagSpec) -> str | None:
    return dag.file if dag.bundle_version and not spec.disable_bundle_versioning else None


def save_edit(tx: Transaction, run: Run) -> None:
    """Store what was done to a run outside the scheduler, and have the scheduler read it again."""
    journal, dag_id = run.journal.take(), run.record.dag_id
    backfill = run.record.backfill_id and backfills.get(tx, run.record.backfill_id)
    if backfill and backfill.completed_at and run.record.state is RunState.QUEUED:
        backfill.completed_at, backfill.is_paused = None, False  # Only an open backfill's runs are started.
        backfills.save(tx, backfill)
    runs.save(tx, journal)
    deadlines.follow(tx, journal)
    if errands.add_callbacks(tx, journal.callbacks, {dag_id: lookup.dag(tx, dag_id).file}):
        tx.post("errands")
    tx.post("run", run.record.id)


def delete(tx: Transaction, dag_id: str, run_id: str) -> None:
    record = lookup.run(tx, dag_id, run_id)
    if record.state is RunState.RUNNING:
        raise Conflict(f"The run {run_id!r} is running. Mark it as failed first, or wait for it to end.")
    runs.remove(tx, record.id)
    tx.post("dag", dag_id)


def _check_run_id(tx: Transaction, run_id: str) -> None:
    if run_id.startswith(_RESERVED):
        raise Invalid(f"The run id {run_id!r} begins as those do that Downwind gives out itself. Choose another.")
    if len(run_id) > _LONGEST_ID or ".." in run_id or not run_id.isprintable():
        raise Invalid(f"A run id may have up to {_LONGEST_ID} printable characters, and no '..'.")
    generated = run_id.partition("__")[0] in (RunType.MANUAL, RunType.OPERATOR_TRIGGERED) and run_id.endswith("+00:00")
    if not generated and not tx.settings.run_id_pattern.match(run_id):
        pattern = tx.settings.run_id_pattern.pattern
        raise Invalid(f"The run id {run_id!r} does not match {pattern}, which is [scheduler] allowed_run_id_pattern.")
