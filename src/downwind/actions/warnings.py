"""Things about a DAG that its author should put right, though it loads."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from downwind.actions.dags import hold
from downwind.core import reasons
from downwind.store import dag_files, dags, pools
from downwind.store.dags import DagRecord
from downwind.store.database import Transaction


class DagWarning(NamedTuple):
    dag_id: str
    warning_type: str
    message: str
    timestamp: datetime


def find(tx: Transaction, dag_id: str | None = None) -> list[DagWarning]:
    """Worked out on each call, so that a warning goes the moment that its cause does."""
    pool_names = {pool.name for pool in pools.every(tx)}
    rivals = {dag_id: file.error for file in dag_files.every(tx, broken=True) for dag_id in file.contested}
    chosen = dags.every(tx) if dag_id is None else filter(None, [dags.get(tx, dag_id)])
    return [
        DagWarning(dag.dag_id, kind, message, dag.parsed_at)
        for dag in chosen
        if not dag.is_stale
        for kind, message in _problems(tx, dag, pool_names, rivals.get(dag.dag_id))
    ]


def _problems(tx: Transaction, dag: DagRecord, pool_names: set[str], rivalry: str | None) -> Iterator[tuple[str, str]]:
    if missing := {task.pool for task in dags.graph(tx, dag.version_id).spec.tasks} - pool_names:
        yield "non-existent pool", f"Its tasks wait for pools that do not exist: {reasons.listed(missing)}."
    if rivalry:
        yield "duplicate dag id", rivalry
    if reason := hold(tx, dag):
        yield "schedule on hold", str(reason)
    if dag.schedule_error:
        yield "timetable error", f"Its timetable gives no next run: {dag.schedule_error}"
