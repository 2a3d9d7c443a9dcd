"""Assets and their events."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import chain
from typing import Any

from msgspec import Struct

from downwind.actions.masking import masked
from downwind.core.assets import AssetEvent, AssetSpec, TriggerSpec, links
from downwind.core.records import RunRecord
from downwind.store import dags
from downwind.store.database import Transaction
from downwind.store.listings import assets as listings
from downwind.store.listings.assets import AssetRow, Use


class AssetAliasResponse(Struct):
    id: int
    name: str
    group: str


class DagScheduleAssetReference(Struct):
    dag_id: str
    created_at: datetime
    updated_at: datetime


class TaskAssetReference(DagScheduleAssetReference):
    task_id: str | None


class AssetWatcherResponse(Struct):
    name: str
    trigger_id: int
    created_date: datetime


class LastAssetEventResponse(Struct):
    id: int | None = None
    timestamp: datetime | None = None


class AssetResponse(Struct, kw_only=True):
    id: int
    name: str
    uri: str
    group: str
    extra: dict[str, Any]
    created_at: datetime
    updated_at: datetime
    scheduled_dags: list[DagScheduleAssetReference]
    producing_tasks: list[TaskAssetReference]
    consuming_tasks: list[TaskAssetReference]
    aliases: list[AssetAliasResponse]
    watchers: list[AssetWatcherResponse]
    last_asset_event: LastAssetEventResponse


class DagRunAssetReference(Struct, kw_only=True):
    run_id: str
    dag_id: str
    logical_date: datetime | None
    start_date: datetime
    end_date: datetime | None
    state: str
    data_interval_start: datetime | None
    data_interval_end: datetime | None
    partition_key: str | None = None
    triggering: bool = True


class AssetEventResponse(Struct, kw_only=True):
    id: int
    asset_id: int
    uri: str
    name: str
    group: str
    extra: dict[str, Any]
    source_task_id: str | None
    source_dag_id: str | None
    source_run_id: str | None
    source_map_index: int
    created_dagruns: list[DagRunAssetReference]
    timestamp: datetime
    partition_key: str | None = None


def assets(tx: Transaction, rows: Sequence[AssetRow]) -> list[AssetResponse]:
    ids = [row.id for row in rows]
    uses, names, last = listings.uses(tx, ids), listings.alias_names(tx, ids), listings.last_events(tx, ids)
    aliases = listings.ALIASES.every(tx, names=set(chain(*names.values())))
    return [
        AssetResponse(
            **row._asdict() | {"extra": masked(tx.settings, row.extra)},
            scheduled_dags=[
                DagScheduleAssetReference(use.dag_id, use.since, use.since)
                for use in uses[row.id]
                if use.role == "schedule"
            ],
            producing_tasks=_tasks(uses[row.id], "outlet"),
            consuming_tasks=_tasks(uses[row.id], "inlet"),
            aliases=[AssetAliasResponse(*alias) for alias in aliases if alias.name in names[row.id]],
            watchers=list(_watchers(tx, row, uses[row.id])),
            last_asset_event=LastAssetEventResponse(*last.get(row.id, ())),
        )
        for row in rows
    ]


def events(tx: Transaction, found: Sequence[AssetEvent]) -> list[AssetEventResponse]:
    consumers = listings.consumers(tx, [event.id for event in found])
    return [
        AssetEventResponse(
            id=event.id,
            asset_id=event.asset_id,
            uri=event.asset.uri,
            name=event.asset.name,
            group=event.asset.group,
            extra=masked(tx.settings, event.extra),
            source_task_id=event.source_task_id,
            source_dag_id=event.source_dag_id,
            source_run_id=event.source_run_id,
            source_map_index=event.source_map_index,
            created_dagruns=[_run(run) for run in consumers[event.id]],
            timestamp=event.timestamp,
            partition_key=event.partition_key,
        )
        for event in found
    ]


def _tasks(uses: list[Use], role: str) -> list[TaskAssetReference]:
    return [TaskAssetReference(use.dag_id, use.since, use.since, use.task_id) for use in uses if use.role == role]


def _watchers(tx: Transaction, asset: AssetRow, uses: list[Use]) -> Iterator[AssetWatcherResponse]:
    """Each goes by the name of its trigger's class."""
    since: dict[TriggerSpec, datetime] = {}
    for use in uses:
        condition = dags.graph(tx, use.version_id).spec.asset_condition if use.role == "schedule" else None
        for link in links(condition) if condition else ():
            if isinstance(link, AssetSpec) and (link.name, link.uri) == (asset.name, asset.uri):
                since |= dict.fromkeys(link.watchers, use.since)
    for number, (trigger, created) in enumerate(since.items(), 1):
        yield AssetWatcherResponse(trigger.classpath.rpartition(".")[2], number, created)


def _run(run: RunRecord) -> DagRunAssetReference:
    return DagRunAssetReference(
        run_id=run.run_id,
        dag_id=run.dag_id,
        logical_date=run.logical_date,
        start_date=run.start_date or run.queued_at or run.run_after,
        end_date=run.end_date,
        state=run.state,
        data_interval_start=run.data_interval_start,
        data_interval_end=run.data_interval_end,
        partition_key=run.partition_key,
    )
