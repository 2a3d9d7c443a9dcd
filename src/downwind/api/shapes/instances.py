"""Task instances, and their tries."""

from __future__ import annotations

import getpass
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import cache
from typing import Any

from msgspec import Struct

from downwind.api.shapes.runs import Cursored, seconds
from downwind.api.shapes.versions import DagVersionResponse, Uuid, task_of, uuid_of, versions
from downwind.core.asks import RunInstances
from downwind.core.records import Instance
from downwind.core.states import TaskState
from downwind.store.database import Transaction
from downwind.store.listings.instances import InstanceRow, rows_of


class TaskInstanceHistoryResponse(Struct, kw_only=True):
    task_id: str
    dag_id: str
    dag_run_id: str
    map_index: int
    start_date: datetime | None
    end_date: datetime | None
    duration: float | None
    state: TaskState | None
    try_number: int
    max_tries: int
    task_display_name: str
    dag_display_name: str
    hostname: str
    unixname: str | None
    pool: str
    pool_slots: int
    queue: str
    priority_weight: int
    operator: str
    operator_name: str
    queued_when: datetime | None
    scheduled_when: datetime | None
    pid: int | None
    cpu_seconds: float | None
    peak_memory_bytes: int | None
    executor: str | None
    executor_config: str
    dag_version: DagVersionResponse


class TriggerResponse(Struct, kw_only=True):
    id: int = 0
    classpath: str
    kwargs: str = "{}"
    """Never shown, as they may hold secrets."""
    created_date: datetime
    queue: str | None = None
    triggerer_id: int | None = None


class TaskInstanceResponse(TaskInstanceHistoryResponse, kw_only=True):
    id: Uuid
    logical_date: datetime | None
    run_after: datetime
    note: str | None
    rendered_map_index: str | None
    rendered_fields: dict[str, Any]
    trigger: TriggerResponse | None
    triggerer_job: None = None


class TaskInstanceCollectionResponse(Cursored):
    task_instances: list[TaskInstanceResponse]


def tries(tx: Transaction, rows: Sequence[InstanceRow]) -> list[TaskInstanceHistoryResponse]:
    return [TaskInstanceHistoryResponse(**fields) for fields in _try_fields(tx, rows)]


def instances(tx: Transaction, rows: Sequence[InstanceRow]) -> list[TaskInstanceResponse]:
    return [
        TaskInstanceResponse(
            **fields,
            id=uuid_of(run.id, one.task_id, one.map_index),
            logical_date=run.logical_date,
            run_after=run.run_after,
            note=note,
            rendered_map_index=one.rendered_map_index or (str(one.map_index) if one.map_index >= 0 else None),
            rendered_fields=rendered_fields or {},
            trigger=_trigger(one),
        )
        for (run, one, note, rendered_fields), fields in zip(rows, _try_fields(tx, rows), strict=True)
    ]


def collection(tx: Transaction, found: Sequence[RunInstances]) -> TaskInstanceCollectionResponse:
    shown = instances(tx, rows_of(tx, found))
    return TaskInstanceCollectionResponse(task_instances=shown, total_entries=len(shown))


def _try_fields(tx: Transaction, rows: Sequence[InstanceRow]) -> Iterator[dict[str, Any]]:
    known = versions(tx, (row.instance.version_id for row in rows))
    for run, one, *_ in rows:
        task, version = task_of(tx, one.version_id, one.task_id), known[one.version_id]
        yield {
            "task_id": one.task_id,
            "dag_id": run.dag_id,
            "dag_run_id": run.run_id,
            "map_index": one.map_index,
            "start_date": one.start_date,
            "end_date": one.end_date,
            "duration": seconds(one.start_date, one.end_date),
            "state": None if one.state is TaskState.NONE else one.state,
            "try_number": one.try_number,
            "max_tries": one.max_tries,
            "task_display_name": task.display_name or one.task_id,
            "dag_display_name": version.dag_display_name,
            "hostname": one.hostname or "",
            "unixname": task.run_as_user or tx.settings.default_impersonation or unix_user(),
            "pool": one.pool,
            "pool_slots": one.pool_slots,
            "queue": one.queue,
            "priority_weight": one.priority,
            "operator": one.operator,
            "operator_name": task.operator_name or one.operator,
            "queued_when": one.queued_at,
            "scheduled_when": one.scheduled_at,
            "pid": one.pid,
            "cpu_seconds": one.usage.cpu_seconds if one.usage else None,
            "peak_memory_bytes": one.usage.peak_memory if one.usage else None,
            "executor": task.executor,
            "executor_config": task.executor_config,
            "dag_version": version,
        }


def _trigger(instance: Instance) -> TriggerResponse | None:
    since = instance.start_date or instance.scheduled_at
    if instance.state is TaskState.DEFERRED and instance.deferral and since:
        return TriggerResponse(classpath=instance.deferral.trigger.classpath, created_date=since)
    return None


@cache
def unix_user() -> str | None:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container may run as a user that has no name.
        return None
