"""DAGs."""

from __future__ import annotations

import inspect
from base64 import urlsafe_b64encode
from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any

from msgspec import UNSET, Struct

from downwind.actions.dags import whereabouts
from downwind.actions.masking import masked
from downwind.api.shapes.versions import DagVersionResponse, versions
from downwind.core.assets import AliasSpec, AllOf, AssetRef, AssetSpec, Condition
from downwind.core.partitions.keys import AtRuntime, ByAssets, Planned
from downwind.core.schedule_words import in_words
from downwind.core.schedules import Continuous, Custom, Dates, Intervals, Never, Once, Schedule, SeveralTicks, Ticks
from downwind.core.spec import DagSpec, ParamSpec
from downwind.store import assets, dags, labels
from downwind.store.database import Transaction
from downwind.store.listings.dags import DagRow

_DESCRIPTIONS: dict[type, str] = {
    Never: "Never, external triggers only",
    Once: "Once, as soon as possible",
    Continuous: "As frequently as possible, but only one run at a time.",
}


class DagTagResponse(Struct):
    name: str
    dag_id: str
    dag_display_name: str


class DAGResponse(Struct, kw_only=True):
    dag_id: str
    dag_display_name: str
    is_paused: bool
    is_stale: bool
    last_parsed_time: datetime
    last_parse_duration: float | None
    last_expired: datetime | None = None
    bundle_name: str
    bundle_version: str | None
    relative_fileloc: str
    fileloc: str
    description: str | None
    timetable_summary: str | None
    timetable_description: str | None
    timetable_partitioned: bool = False
    timetable_periodic: bool
    tags: list[DagTagResponse]
    max_active_tasks: int
    max_active_runs: int
    max_consecutive_failed_dag_runs: int
    has_task_concurrency_limits: bool
    has_import_errors: bool
    next_dagrun_logical_date: datetime | None
    next_dagrun_data_interval_start: datetime | None
    next_dagrun_data_interval_end: datetime | None
    next_dagrun_run_after: datetime | None
    allowed_run_types: tuple[str, ...] | None
    owners: list[str]
    is_backfillable: bool
    file_token: str


class DAGDetailsResponse(DAGResponse, kw_only=True):
    catchup: bool
    dag_run_timeout: str | None
    asset_expression: dict[str, Any] | None
    doc_md: str | None
    start_date: datetime | None
    end_date: datetime | None
    is_paused_upon_creation: bool | None
    params: dict[str, Any]
    render_template_as_native_obj: bool
    template_search_path: tuple[str, ...] | None
    timezone: str
    last_parsed: datetime
    default_args: dict[str, Any]
    rerun_with_latest_version: bool | None
    owner_links: dict[str, str]
    is_favorite: bool
    active_runs_count: int
    concurrency: int
    latest_dag_version: DagVersionResponse
    airflow_generation: int
    airflow_generation_reason: str


def dag(tx: Transaction, row: DagRow) -> DAGResponse:
    return DAGResponse(**_fields(tx, row))


def details(tx: Transaction, row: DagRow, *, is_favorite: bool, active_runs: int) -> DAGDetailsResponse:
    version_id = row.dag.version_id
    spec = dags.graph(tx, version_id).spec
    return DAGDetailsResponse(
        **_fields(tx, row),
        catchup=spec.catchup,
        rerun_with_latest_version=spec.rerun_with_latest_version,
        dag_run_timeout=None if spec.run_timeout is None else _iso_duration(spec.run_timeout),
        asset_expression=_expression(tx, spec.asset_condition) if spec.asset_condition else None,
        doc_md=spec.doc_md and inspect.cleandoc(spec.doc_md),
        start_date=spec.start_date,
        end_date=spec.end_date,
        is_paused_upon_creation=spec.paused_at_creation,
        params=params(spec.params),
        render_template_as_native_obj=spec.native_templates,
        template_search_path=spec.template_searchpath or None,
        timezone=str(spec.timezone),
        last_parsed=row.dag.parsed_at,
        default_args=masked(tx.settings, spec.default_args),
        owner_links=spec.owner_links,
        is_favorite=is_favorite,
        active_runs_count=active_runs,
        concurrency=spec.max_active_tasks,
        latest_dag_version=versions(tx, [version_id])[version_id],
        airflow_generation=spec.generation,
        airflow_generation_reason=spec.generation_reason,
    )


def params(specs: Mapping[str, ParamSpec], source: str | None = None) -> dict[str, Any]:
    return {
        name: {
            "value": None if param.default is UNSET else param.default,
            "schema": param.schema,
            "description": param.description,
            "source": source,
        }
        for name, param in specs.items()
    }


def _fields(tx: Transaction, row: DagRow) -> dict[str, Any]:
    record = row.dag
    spec = dags.graph(tx, record.version_id).spec
    name, is_periodic = spec.display_name or spec.dag_id, not isinstance(spec.schedule, Never | Once | Continuous)
    summary, description = _timetable(spec)
    is_partitioned = isinstance(spec.partitioning, Planned)
    next_start, next_end = (None, None) if is_partitioned else (record.next_start, record.next_end)
    return {
        "dag_id": spec.dag_id,
        "dag_display_name": name,
        "is_paused": record.is_paused,
        "is_stale": record.is_stale,
        "last_parsed_time": record.parsed_at,
        "last_parse_duration": row.parse_seconds,
        **whereabouts(tx.settings, record),
        "description": spec.description,
        "timetable_summary": summary,
        "timetable_description": description,
        "timetable_periodic": is_periodic,
        "timetable_partitioned": is_partitioned,
        "tags": [DagTagResponse(tag, spec.dag_id, name) for tag in sorted(spec.tags)],
        "max_active_tasks": spec.max_active_tasks,
        "max_active_runs": spec.max_active_runs,
        "max_consecutive_failed_dag_runs": spec.max_consecutive_failed_runs,
        "has_task_concurrency_limits": any(
            task.max_active_tis_per_dag is not None or task.max_active_tis_per_dagrun is not None for task in spec.tasks
        ),
        "has_import_errors": row.has_import_errors,
        "next_dagrun_logical_date": next_start,
        "next_dagrun_data_interval_start": next_start,
        "next_dagrun_data_interval_end": next_end,
        "next_dagrun_run_after": record.next_run_after,
        "allowed_run_types": spec.allowed_run_types,
        "owners": labels.owners(spec),
        "is_backfillable": is_periodic and spec.allows("backfill"),
        "file_token": urlsafe_b64encode(record.path.encode()).decode().rstrip("="),
    }


def _iso_duration(span: timedelta) -> str:
    hours, seconds = divmod(span.seconds + span.microseconds / 1e6, 3600)
    parts = zip((hours, *divmod(seconds, 60)), "HMS", strict=True)
    time = "".join(f"{count:f}".rstrip("0").rstrip(".") + unit for count, unit in parts if count)
    return f"P{span.days}D{time and 'T'}{time}" if span.days else f"PT{time or '0S'}"


def _timetable(spec: DagSpec) -> tuple[str | None, str | None]:
    schedule = spec.schedule
    summary = schedule.summary()
    if isinstance(spec.partitioning, ByAssets):
        return "Partitioned Asset", "Triggered by assets"
    if isinstance(spec.partitioning, AtRuntime) and isinstance(schedule, Never):
        return "PartitionedAtRuntime", "Never, partition key(s) set at runtime"
    if spec.asset_condition:
        return (
            (f"Asset or {summary}", f"Triggered by assets or {in_words(schedule)}")
            if summary
            else ("Asset", "Triggered by assets")
        )
    return summary, _description(schedule)


def _description(schedule: Schedule) -> str | None:
    match schedule:
        case Custom() | Dates():
            return schedule.description
        case Ticks() | Intervals() | SeveralTicks():
            words = str(in_words(schedule))
            return words[0].upper() + words[1:]
    return _DESCRIPTIONS[type(schedule)]


def _expression(tx: Transaction, condition: Condition) -> dict[str, Any]:
    match condition:
        case AssetSpec(name=name, uri=uri, group=group):
            found = assets.find(tx, condition)
            return {"asset": {"uri": uri, "name": name, "group": group, "id": found and found[0]}}
        case AssetRef(name=name, uri=uri):
            return {"asset_ref": {"name": name} if name else {"uri": uri}}
        case AliasSpec(name=name, group=group):
            return {"alias": {"name": name, "group": group}}
    return {"all" if isinstance(condition, AllOf) else "any": [_expression(tx, part) for part in condition.parts]}
