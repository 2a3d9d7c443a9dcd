"""The life of a deadline: it is set when its run is made, and then either met or missed."""

from __future__ import annotations

from datetime import UTC, datetime, timedelta
from secrets import token_hex
from uuid import uuid4

from downwind.actions import alerts, lookup
from downwind.core.deadlines import AVERAGE, LOGICAL_DATE, QUEUED_AT, Deadline, DeadlineSpec
from downwind.core.errands import DeadlineMissed, PlaceDeadline
from downwind.core.journal import Journal
from downwind.core.messages import Errand
from downwind.core.reasons import listed, moment
from downwind.core.records import RunRecord
from downwind.core.spec import DagSpec
from downwind.core.states import RunState, RunType, TaskState
from downwind.store import dags, deadlines, errands, instances, runs
from downwind.store.database import Transaction

_DONE = (TaskState.SUCCESS, TaskState.SKIPPED, TaskState.REMOVED)


def set_for(tx: Transaction, dag: DagSpec, record: RunRecord) -> None:
    for spec in dag.deadlines:
        if record.triggered_by == "test" or (spec.task_ids and not _has_slas(tx, record)):
            continue
        base = _base(tx, spec, record)
        if base or spec.is_custom:
            deadline = Deadline(
                deadline_id=str(uuid4()),
                run=record.id,
                version_id=record.version_id,
                spec=spec,
                due_at=None,
                created_at=tx.now,
                updated_at=tx.now,
            )
            _count_from(tx, deadline, record, base)


def place(tx: Transaction, deadline_id: str, due_at: datetime | None) -> None:
    """Take a worker's word for when a deadline falls. With no time, the run has no such deadline."""
    deadline = deadlines.get(tx, deadline_id)
    if deadline is None or deadline.missed:
        return
    deadline.due_at = due_at
    if due_at is None or _is_met(tx, deadline, _run_of(tx, deadline)):
        deadlines.remove(tx, deadline)
    else:
        deadlines.save(tx, deadline)


def follow(tx: Transaction, journal: Journal) -> None:
    """Drop the deadlines of a run that has succeeded in time, and count afresh for one that is queued again."""
    for record in journal.runs.values():
        is_requeued = record.state is RunState.QUEUED and record.queued_at == tx.now
        if (is_requeued or record.state is RunState.SUCCESS) and dags.graph(tx, record.version_id).spec.deadlines:
            for deadline in deadlines.open_of(tx, record.id):
                if is_requeued and deadline.spec.reference == QUEUED_AT:
                    _count_from(tx, deadline, record, record.queued_at)
                elif not is_requeued and _is_met(tx, deadline, record):
                    deadlines.remove(tx, deadline)


def judge(tx: Transaction, deadline: Deadline) -> None:
    """A miss is recorded in the commit that owes its callback, so it is acted on once."""
    assert deadline.due_at
    record = _run_of(tx, deadline)
    if _is_met(tx, deadline, record):
        deadlines.remove(tx, deadline)
        return
    deadline.missed = True
    deadlines.save(tx, deadline)
    late, when = _late_tasks(tx, deadline), moment(deadline.due_at)
    _send(tx, DeadlineMissed(record, deadline, late))
    if late:
        alerts.about_run(tx, "sla_missed", record, f"missed the SLA of {listed(late)}, due at {when}")
    else:
        alerts.about_run(tx, "deadline_missed", record, f"missed {_name(deadline.spec)}, due at {when}")


def standing(tx: Transaction, record: RunRecord) -> list[str]:
    """For `why`: each deadline that a run has missed, and its next."""
    placed = [(one, moment(one.due_at)) for one in deadlines.of_run(tx, record.id) if one.due_at]
    missed = [f"It missed {_name(one.spec)} at {when}." for one, when in placed if one.missed]
    ahead = [f"It has until {when} to meet {_name(one.spec)}." for one, when in placed if not one.missed]
    return [*dict.fromkeys(missed), *ahead[:1]]


def _name(spec: DeadlineSpec) -> str:
    if spec.task_ids:
        return f"the SLA of {spec.interval}"
    return f"its deadline {spec.name!r}" if spec.name else "its deadline"


def _has_slas(tx: Transaction, record: RunRecord) -> bool:
    """A backfill is late by its nature."""
    return tx.settings.check_slas and record.run_type is not RunType.BACKFILL


def _base(tx: Transaction, spec: DeadlineSpec, record: RunRecord) -> datetime | None:
    """What its interval counts from, if this run has such a moment."""
    if spec.task_ids:
        return record.not_before or record.run_after
    if spec.reference == AVERAGE:
        past = deadlines.runtimes(tx, record.dag_id, spec.max_runs)
        if len(past) < spec.min_runs:
            return None
        return tx.now + sum(past, timedelta()) / len(past)
    return {LOGICAL_DATE: record.logical_date, QUEUED_AT: record.queued_at}.get(spec.reference, spec.at)


def _count_from(tx: Transaction, deadline: Deadline, record: RunRecord, base: datetime | None) -> None:
    spec = deadline.spec
    if spec.needs_worker:
        deadline.due_at = None
        _send(tx, PlaceDeadline(record, deadline, base))
    else:
        assert base and spec.interval is not None
        deadline.due_at = _shifted(base, spec.interval)
    deadlines.save(tx, deadline)


def _shifted(base: datetime, interval: timedelta) -> datetime:
    try:
        return base + interval
    except OverflowError:  # People write `timedelta.max` for "never".
        return datetime(9999 if interval > timedelta() else 2, 1, 1, tzinfo=UTC)


def _is_met(tx: Transaction, deadline: Deadline, record: RunRecord) -> bool:
    if deadline.spec.task_ids:
        return not _late_tasks(tx, deadline)
    return record.state is RunState.SUCCESS and _in_time(record.end_date, deadline)


def _late_tasks(tx: Transaction, deadline: Deadline) -> tuple[str, ...]:
    watched = instances.of_run(tx, deadline.run, task_ids=deadline.spec.task_ids)
    late = {one.task_id for one in watched if not (one.state in _DONE and _in_time(one.end_date, deadline))}
    return tuple(sorted(late))


def _in_time(end: datetime | None, deadline: Deadline) -> bool:
    return bool(end and deadline.due_at and end <= deadline.due_at)


def _run_of(tx: Transaction, deadline: Deadline) -> RunRecord:
    record = runs.get(tx, deadline.run)
    assert record
    return record


def _send(tx: Transaction, job: DeadlineMissed | PlaceDeadline) -> None:
    dag = lookup.dag(tx, job.run.dag_id)
    errands.add(tx, [Errand(token_hex(16), dag.file, dag.dag_id, job)])
    tx.post("errands")
