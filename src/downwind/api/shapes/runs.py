"""Runs."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime
from itertools import chain
from typing import Any

from msgspec import Struct

from downwind.api.shapes.versions import DagVersionResponse, versions
from downwind.core.records import RunRecord
from downwind.core.states import RunState, RunType
from downwind.store.database import Transaction
from downwind.store.listings.paging import LARGE_COUNT, Page
from downwind.store.listings.runs import versions_used


class DAGRunResponse(Struct, kw_only=True):
    dag_run_id: str
    dag_id: str
    logical_date: datetime | None
    queued_at: datetime | None
    start_date: datetime | None
    end_date: datetime | None
    duration: float | None
    data_interval_start: datetime | None
    data_interval_end: datetime | None
    run_after: datetime
    last_scheduling_decision: datetime | None
    run_type: RunType
    state: RunState
    triggered_by: str
    triggering_user_name: str | None
    conf: dict[str, Any]
    note: str | None
    dag_versions: list[DagVersionResponse]
    bundle_version: str | None
    dag_display_name: str
    partition_key: str | None = None
    partition_date: datetime | None = None


class Cursored(Struct, kw_only=True):
    total_entries: int
    total_entries_limit: int | None = None
    next_cursor: str | None = None
    previous_cursor: str | None = None


class DAGRunCollectionResponse(Cursored):
    dag_runs: list[DAGRunResponse]


def paging(page: Page[Any], *, by_cursor: bool = False) -> dict[str, Any]:
    return {
        "total_entries": page.total,
        "total_entries_limit": LARGE_COUNT if by_cursor else None,
        "next_cursor": page.next_cursor,
        "previous_cursor": page.previous_cursor,
    }


def seconds(start: datetime | None, end: datetime | None) -> float | None:
    return (end - start).total_seconds() if start and end else None


def run(tx: Transaction, record: RunRecord) -> DAGRunResponse:
    return runs(tx, [record])[0]


def runs(tx: Transaction, records: Sequence[RunRecord]) -> list[DAGRunResponse]:
    known = versions(tx, (record.version_id for record in records))
    used = versions_used(tx, [record.id for record in records if known[record.version_id].version_number > 1])
    known |= versions(tx, set(chain(*used.values())) - known.keys())
    return [
        DAGRunResponse(
            dag_run_id=record.run_id,
            dag_id=record.dag_id,
            logical_date=record.logical_date,
            queued_at=record.queued_at,
            start_date=record.start_date,
            end_date=record.end_date,
            duration=seconds(record.start_date, record.end_date),
            data_interval_start=record.data_interval_start,
            data_interval_end=record.data_interval_end,
            run_after=record.run_after,
            last_scheduling_decision=record.end_date or record.start_date,
            run_type=record.run_type,
            state=record.state,
            triggered_by=record.triggered_by,
            triggering_user_name=record.triggering_user,
            bundle_version=record.bundle_version,
            conf=record.conf,
            note=record.note,
            partition_key=record.partition_key,
            partition_date=record.partition_date,
            dag_versions=[known[one] for one in sorted({record.version_id, *used.get(record.id, ())})],
            dag_display_name=known[record.version_id].dag_display_name,
        )
        for record in records
    ]
