"""Backfills."""

from __future__ import annotations

from datetime import datetime
from typing import Any

from msgspec import Struct

from downwind.actions import backfills
from downwind.actions.access import Can
from downwind.api.calls import Call
from downwind.api.inputs import AsWritten, Body, Int, Text, Texts
from downwind.api.routing import Routes
from downwind.core.errors import NotFound
from downwind.store import backfills as stored
from downwind.store.backfills import BackfillRecord, Reprocess
from downwind.store.listings.dags import display_names
from downwind.store.listings.paging import Wanted
from downwind.store.listings.runs import BACKFILLS

routes = Routes("Backfill")

_ONE = "/backfills/{backfill_id}"


class BackfillPostBody(Body):
    dag_id: Text
    from_date: AsWritten
    to_date: AsWritten
    run_backwards: bool = False
    dag_run_conf: dict[str, Any] | None = None
    reprocess_behavior: Reprocess = "none"
    max_active_runs: Int = 10
    run_on_latest_version: bool | None = None
    task_ids: Texts | None = None
    """Run only these tasks, with their setups and teardowns."""

    def record(self, call: Call) -> BackfillRecord:
        call.require(self.dag_id)
        return BackfillRecord(
            dag_id=self.dag_id,
            from_date=self.from_date,
            to_date=self.to_date,
            conf=self.dag_run_conf or {},
            reprocess=self.reprocess_behavior,
            max_active_runs=self.max_active_runs,
            backwards=self.run_backwards,
            task_ids=None if self.task_ids is None else tuple(self.task_ids),
        )


class BackfillResponse(Struct, kw_only=True):
    id: int
    dag_id: str
    from_date: datetime
    to_date: datetime
    dag_run_conf: dict[str, Any] | None
    is_paused: bool
    reprocess_behavior: Reprocess
    max_active_runs: int
    created_at: datetime | None
    completed_at: datetime | None
    updated_at: datetime | None
    dag_display_name: str
    task_ids: tuple[str, ...] | None


class BackfillCollectionResponse(Struct):
    backfills: list[BackfillResponse]
    total_entries: int


class DryRunBackfillResponse(Struct):
    logical_date: datetime | None
    partition_key: str | None = None
    partition_date: datetime | None = None


class DryRunBackfillCollectionResponse(Struct):
    backfills: list[DryRunBackfillResponse]
    total_entries: int


def _shown(call: Call, records: list[BackfillRecord]) -> list[BackfillResponse]:
    names = display_names(call.tx, {one.dag_id for one in records})
    return [
        BackfillResponse(
            id=one.id,
            dag_id=one.dag_id,
            from_date=one.from_date,
            to_date=one.to_date,
            dag_run_conf=one.conf or None,
            is_paused=one.is_paused,
            reprocess_behavior=one.reprocess,
            max_active_runs=one.max_active_runs,
            created_at=one.created_at,
            completed_at=one.completed_at,
            updated_at=one.updated_at,
            dag_display_name=names[one.dag_id],
            task_ids=one.task_ids,
        )
        for one in records
    ]


def _allowed(call: Call, backfill_id: int) -> BackfillRecord:
    backfill = stored.get(call.tx, backfill_id)
    if backfill is None:
        raise NotFound(f"There is no backfill {backfill_id}.")
    call.require(backfill.dag_id)
    return backfill


@routes.get("/backfills", Can.READ_DAGS, listing=BACKFILLS)
def list_backfills(call: Call, wanted: Wanted) -> BackfillCollectionResponse:
    page = BACKFILLS.page(call.tx, wanted)
    return BackfillCollectionResponse(_shown(call, page.rows), page.total)


@routes.get(_ONE, Can.READ_DAGS, checks_dags=True)
def get_backfill(call: Call, backfill_id: Int) -> BackfillResponse:
    return _shown(call, [_allowed(call, backfill_id)])[0]


@routes.post("/backfills", Can.BACKFILL, invalid=422, checks_dags=True)
def create_backfill(call: Call, body: BackfillPostBody) -> BackfillResponse:
    backfill = body.record(call)
    backfills.create(call.database, backfill, call.user.username, body.run_on_latest_version)
    return _shown(call, [backfill])[0]


@routes.post("/backfills/dry_run", Can.BACKFILL, invalid=422, reads=True, checks_dags=True)
def create_backfill_dry_run(call: Call, body: BackfillPostBody) -> DryRunBackfillCollectionResponse:
    """The dates that would be run."""
    steps = backfills.preview(call.database, body.record(call))
    dates = [
        DryRunBackfillResponse(None, step.plan.partition.key, step.plan.partition.date)
        if step.plan.partition
        else DryRunBackfillResponse(step.plan.interval.start)
        for step in steps
        if step.action in ("create", "rerun")
    ]
    return DryRunBackfillCollectionResponse(dates, len(dates))


@routes.put(f"{_ONE}/pause", Can.BACKFILL, checks_dags=True)
def pause_backfill(call: Call, backfill_id: Int) -> BackfillResponse:
    return _shown(call, [backfills.set_paused(call.tx, _allowed(call, backfill_id).id, True)])[0]


@routes.put(f"{_ONE}/unpause", Can.BACKFILL, checks_dags=True)
def unpause_backfill(call: Call, backfill_id: Int) -> BackfillResponse:
    return _shown(call, [backfills.set_paused(call.tx, _allowed(call, backfill_id).id, False)])[0]


@routes.put(f"{_ONE}/cancel", Can.BACKFILL, checks_dags=True)
def cancel_backfill(call: Call, backfill_id: Int) -> BackfillResponse:
    return _shown(call, [backfills.cancel(call.tx, _allowed(call, backfill_id).id)])[0]
