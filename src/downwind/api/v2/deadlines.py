"""Deadlines and SLAs, in the shapes of the two operations that Airflow keeps for its own UI."""

from __future__ import annotations

from datetime import datetime
from typing import Literal

from msgspec import Struct

from downwind.actions import lookup
from downwind.actions.access import Can
from downwind.api.calls import Call
from downwind.api.inputs import Count, Int, Text
from downwind.api.routing import EVERY, Routes
from downwind.api.shapes.versions import Uuid, uuid_of
from downwind.api.v2.files import numbered_version
from downwind.api.v2.runs import RUN
from downwind.core.errors import Invalid
from downwind.store import dags
from downwind.store.listings.deadlines import DEADLINES
from downwind.store.listings.paging import Wanted

routes = Routes("Deadlines")


class DeadlineResponse(Struct, kw_only=True):
    id: Uuid
    deadline_time: datetime | None
    missed: bool
    created_at: datetime
    dag_id: str
    dag_run_id: str
    alert_id: Uuid | None
    alert_name: str | None
    sla_task_ids: list[str]
    """For an SLA, the tasks that share it."""


class DeadlineCollectionResponse(Struct):
    deadlines: list[DeadlineResponse]
    total_entries: int


class DeadlineAlertResponse(Struct, kw_only=True):
    id: Uuid
    name: str | None
    reference_type: str
    interval: float | None
    """In seconds. Null if a Variable holds it."""
    created_at: datetime


class DeadlineAlertCollectionResponse(Struct):
    deadline_alerts: list[DeadlineAlertResponse]
    total_entries: int


@routes.get(f"{RUN}/deadlines", Can.READ_DAGS, listing=DEADLINES)
def get_deadlines(call: Call, dag_id: Text, dag_run_id: Text, wanted: Wanted) -> DeadlineCollectionResponse:
    """Those that are still open, and those that were missed."""
    if dag_run_id != EVERY:
        if dag_id == EVERY:
            raise Invalid(f"A dag_run_id needs a dag_id other than {EVERY}.")
        wanted.filters["run"] = lookup.run(call.tx, dag_id, dag_run_id).id
    wanted.filters["dag_id"] = None if dag_id == EVERY else dag_id
    page = DEADLINES.page(call.tx, wanted)
    shown = [
        DeadlineResponse(
            id=one.deadline_id,
            deadline_time=one.due_at,
            missed=one.missed,
            created_at=one.created_at,
            dag_id=its_dag,
            dag_run_id=its_run,
            alert_id=None if one.spec.task_ids else uuid_of("deadline", one.version_id, one.spec.position),
            alert_name=one.spec.name,
            sla_task_ids=list(one.spec.task_ids),
        )
        for one, its_dag, its_run in page.rows
    ]
    return DeadlineCollectionResponse(shown, page.total)


@routes.get("/dags/{dag_id}/deadlineAlerts", Can.READ_DAGS)
def get_dag_deadline_alerts(
    call: Call,
    dag_id: Text,
    version_number: Int | None = None,
    limit: Count | None = None,
    offset: Count = 0,
    order_by: Literal["id", "-id", "name", "-name", "created_at", "-created_at"] = "created_at",
) -> DeadlineAlertCollectionResponse:
    version = numbered_version(call, dag_id, version_number)
    shown = [
        DeadlineAlertResponse(
            id=uuid_of("deadline", version.id, spec.position),
            name=spec.name,
            reference_type=spec.reference,
            interval=None if spec.interval is None else spec.interval.total_seconds(),
            created_at=version.created_at,
        )
        for spec in dags.graph(call.tx, version.id).spec.deadlines
        if not spec.task_ids
    ]
    shown.sort(key=lambda one: str(getattr(one, order_by.lstrip("-")) or ""), reverse=order_by.startswith("-"))
    return DeadlineAlertCollectionResponse(shown[call.page(limit, offset)], len(shown))
