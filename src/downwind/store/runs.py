"""Runs: finding them, loading one whole, and storing what the core did to it."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from datetime import datetime
from typing import Any

from msgspec.structs import asdict
from sqlalchemy import Select, bindparam, delete, func, insert, select, update

from downwind.core.asks import FindRuns
from downwind.core.journal import Journal
from downwind.core.records import RunRecord
from downwind.core.run import Run
from downwind.core.states import RunState, RunType, TaskState
from downwind.store import dags, instances, state_stores, xcoms
from downwind.store.database import Transaction, new_id
from downwind.store.tables import runs, task_instances, transitions

COLUMNS = [runs.c[name] for name in RunRecord.__struct_fields__]
"""What `from_row` reads."""

_ALL = select(*COLUMNS)
_OF_DAG = _ALL.where(runs.c.dag_id == bindparam("dag_id"))
_BY_ID = _ALL.where(runs.c.id == bindparam("id"))
_BY_RUN_ID = _OF_DAG.where(runs.c.run_id == bindparam("run_id"))
_BY_DATE = _OF_DAG.where(runs.c.logical_date == bindparam("date"))
_QUEUED = _OF_DAG.where(runs.c.state == "queued")
_NEXT_QUEUED = (
    _QUEUED.where(runs.c.backfill_id.is_(None))
    .order_by(runs.c.not_before.nulls_last(), runs.c.id)
    .limit(bindparam("most"))
)
_INSERT = insert(runs)
_UPDATE = update(runs).where(runs.c.id == bindparam("run"))


def from_row(row: Mapping[Any, Any]) -> RunRecord:
    values = {name: row[name] for name in RunRecord.__struct_fields__}
    values["state"], values["run_type"] = RunState(row["state"]), RunType(row["run_type"])
    return RunRecord(**values)


def _values(record: RunRecord) -> dict[str, Any]:
    values = asdict(record) | {"state": record.state.value, "run_type": record.run_type.value}
    del values["id"]
    return values | {"not_before": record.not_before}


def _all(tx: Transaction, query: Select[Any], **values: Any) -> list[RunRecord]:
    return [from_row(row) for row in tx.execute(query, values).mappings()]


def _first(tx: Transaction, query: Select[Any], **values: Any) -> RunRecord | None:
    return next(iter(_all(tx, query, **values)), None)


def get(tx: Transaction, run: int) -> RunRecord | None:
    return _first(tx, _BY_ID, id=run)


def named(tx: Transaction, dag_id: str, run_id: str) -> RunRecord | None:
    return _first(tx, _BY_RUN_ID, dag_id=dag_id, run_id=run_id)


def dated(tx: Transaction, dag_id: str, logical_date: datetime) -> RunRecord | None:
    return _first(tx, _BY_DATE, dag_id=dag_id, date=logical_date)


def find(tx: Transaction, wanted: FindRuns) -> list[RunRecord]:
    query = _ALL
    for column, values in (
        (runs.c.dag_id, wanted.dag_ids),
        (runs.c.run_id, wanted.run_ids),
        (runs.c.logical_date, wanted.logical_dates),
        (runs.c.state, wanted.states and [state.value for state in wanted.states]),
    ):
        if values is not None:
            query = query.where(column.in_(values))
    date: Any = func.coalesce(runs.c.logical_date, runs.c.run_after)
    if wanted.before:
        query, date = query.where(runs.c.logical_date < wanted.before), runs.c.logical_date
    order = (date.desc(), runs.c.id.desc()) if wanted.newest_first else (date, runs.c.id)
    return _all(tx, query.order_by(*order).limit(wanted.limit))


def between(
    tx: Transaction,
    dag_id: str,
    start: datetime | None,
    end: datetime | None,
    with_task_in: Collection[TaskState] | None = None,
) -> list[RunRecord]:
    """By logical date, both ends included. With no bounds, runs without a logical date count too."""
    query = _OF_DAG.order_by(runs.c.run_after, runs.c.id)
    if with_task_in is not None:
        query = query.where(runs.c.id.in_(select(task_instances.c.run).where(instances.in_states(with_task_in))))
    if start:
        query = query.where(runs.c.logical_date >= start)
    if end:
        query = query.where(runs.c.logical_date <= end)
    return _all(tx, query, dag_id=dag_id)


def next_queued(tx: Transaction, dag_id: str, most: int) -> list[RunRecord]:
    """Those that belong to no backfill, in the order in which they may start."""
    return _all(tx, _NEXT_QUEUED, dag_id=dag_id, most=most)


def queued_in_backfill(
    tx: Transaction, dag_id: str, backfill_id: int, *, backwards: bool = False, most: int | None = None
) -> list[RunRecord]:
    order = runs.c.not_before.desc() if backwards else runs.c.not_before
    return _all(tx, _QUEUED.where(runs.c.backfill_id == backfill_id).order_by(order).limit(most), dag_id=dag_id)


def queued_before(tx: Transaction, later: RunRecord) -> RunRecord | None:
    """The earliest run by logical date that is ready to start, and is held to the same limit as this one."""
    query = _QUEUED.where(
        runs.c.logical_date < later.logical_date, runs.c.backfill_id == later.backfill_id, runs.c.not_before <= tx.now
    )
    return _first(tx, query.order_by(runs.c.logical_date).limit(1), dag_id=later.dag_id)


def previous(tx: Transaction, record: RunRecord, *, skip_manual: bool) -> RunRecord | None:
    if record.logical_date is None:
        return None
    query = _OF_DAG.where(runs.c.logical_date < record.logical_date)
    if skip_manual:
        query = query.where(runs.c.run_type != RunType.MANUAL.value)
    return _first(tx, query.order_by(runs.c.logical_date.desc()).limit(1), dag_id=record.dag_id)


def latest_states(tx: Transaction, dag_id: str, most: int) -> list[RunState]:
    query = select(runs.c.state).where(runs.c.dag_id == dag_id).order_by(runs.c.run_after.desc(), runs.c.id.desc())
    return [RunState(state) for state in tx.execute(query.limit(most)).scalars()]


def add(tx: Transaction, record: RunRecord, receipt: str | None = None) -> None:
    record.id = new_id(tx.execute(_INSERT, _values(record) | {"trigger_receipt": receipt}))


def load(tx: Transaction, record: RunRecord, journal: Journal) -> Run:
    return Run(record, dags.graph(tx, record.version_id), instances.of_run(tx, record.id), journal)


def save(tx: Transaction, journal: Journal) -> None:
    tx.execute_each(_UPDATE, [{"run": run} | _values(record) for run, record in journal.runs.items()])
    instances.save(tx, journal)
    xcoms.wipe(tx, journal.wiped_xcoms | journal.dropped)
    xcoms.put(tx, journal.xcoms)
    if tx.settings.state_clear_on_success:
        state_stores.forget_succeeded(tx, journal.transitions)
    moves = [move._asdict() | {"old": str(move.old), "new": str(move.new)} for move in journal.transitions]
    tx.append(transitions, moves)


def remove(tx: Transaction, run: int) -> None:
    """Delete a run with all that belongs to it."""
    xcoms.wipe_run(tx, run)
    tx.execute(delete(transitions).where(transitions.c.run == run))
    tx.execute(delete(runs).where(runs.c.id == run))


def first_date_in_backfill(tx: Transaction, member: RunRecord) -> datetime | None:
    fellows = (runs.c.dag_id == member.dag_id, runs.c.backfill_id == member.backfill_id)
    return tx.execute(select(runs.c.logical_date).where(*fellows).order_by(runs.c.logical_date).limit(1)).scalar()
