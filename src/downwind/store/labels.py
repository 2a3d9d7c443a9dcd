"""What DAGs are searched by and who may touch them, copied from each latest version so that SQL can see it."""

from __future__ import annotations

from collections.abc import Collection
from typing import Literal

from sqlalchemy import Select, delete, select

from downwind.core.partitions.keys import AtRuntime, ByAssets, ByClock
from downwind.core.schedules import Continuous, Custom, Dates, Every, Intervals, Never, Once, SeveralTicks, Ticks
from downwind.core.spec import DagSpec
from downwind.store.database import Transaction
from downwind.store.tables import dag_labels

Kind = Literal["tag", "owner", "display_name", "timetable", "task_name", "operator_name", "executor", "grant"]
"""A label that is about one task begins with its id and a slash."""

_LONGEST = 500  # PostgreSQL limits the size of what it indexes.
_TIMETABLES = {
    Never: "NullTimetable",
    Once: "OnceTimetable",
    Continuous: "ContinuousTimetable",
    SeveralTicks: "MultipleCronTriggerTimetable",
    Dates: "EventsTimetable",
}


def index(tx: Transaction, spec: DagSpec, *, is_new: bool) -> None:
    values: dict[Kind, Collection[str]] = {
        "tag": spec.tags,
        "owner": owners(spec),
        "display_name": [spec.display_name or spec.dag_id],
        "timetable": [_timetable(spec)],
        "task_name": [f"{task.task_id}/{task.display_name}" for task in spec.tasks if task.display_name],
        "operator_name": [f"{task.task_id}/{task.operator_name}" for task in spec.tasks if task.operator_name],
        "executor": [f"{task.task_id}/{task.executor}" for task in spec.tasks if task.executor],
        "grant": {
            grant(role, resource, action)
            for role, resources in (spec.access_control or {}).items()
            for resource, actions in resources.items()
            for action in actions
        },
    }
    if not is_new:
        tx.execute(delete(dag_labels).where(dag_labels.c.dag_id == spec.dag_id))
    fitting = {(kind, value.replace("\0", "")[:_LONGEST]) for kind in values for value in values[kind]}
    rows = [{"dag_id": spec.dag_id, "kind": kind, "value": value} for kind, value in fitting]
    tx.append(dag_labels, rows)


def owners(spec: DagSpec) -> list[str]:
    return sorted({name.strip() for task in spec.tasks for name in task.owner.split(",")})


def grant(role: str, resource: str, action: str) -> str:
    return f"{action}/{resource}/{role}"


def dags_with(kind: Kind, values: Collection[str]) -> Select[str]:
    return select(dag_labels.c.dag_id).where(dag_labels.c.kind == kind, dag_labels.c.value.in_(values))


def granted(tx: Transaction, grants: Collection[str]) -> frozenset[str]:
    """The DAGs whose `access_control` holds any of these."""
    return frozenset(tx.execute(dags_with("grant", grants)).scalars())


def _timetable(spec: DagSpec) -> str:
    """The name of the class that Airflow would have."""
    schedule = spec.schedule
    if isinstance(spec.partitioning, ByAssets | ByClock):
        return "PartitionedAssetTimetable" if spec.asset_condition else "CronPartitionTimetable"
    if isinstance(spec.partitioning, AtRuntime) and isinstance(schedule, Never):
        return "PartitionedAtRuntime"
    if spec.asset_condition:
        return "AssetTriggeredTimetable" if isinstance(schedule, Never) else "AssetOrTimeSchedule"
    if isinstance(schedule, Ticks | Intervals):
        rule = "Delta" if isinstance(schedule.rule, Every) else "Cron"
        return f"{rule}{'Trigger' if isinstance(schedule, Ticks) else 'DataInterval'}Timetable"
    return schedule.name if isinstance(schedule, Custom) else _TIMETABLES[type(schedule)]
