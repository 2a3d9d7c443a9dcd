"""Whether Downwind's parts are alive. The worker parses files and runs triggers, so it stands for both of those."""

from __future__ import annotations

from datetime import datetime
from typing import Literal

from msgspec import Struct
from sqlalchemy.exc import SQLAlchemyError

from downwind.actions.access import Can
from downwind.api.calls import Call
from downwind.api.inputs import Count, Text
from downwind.api.routing import ANYONE, Routes
from downwind.core.errors import Invalid
from downwind.store import leadership
from downwind.store.database import Transaction
from downwind.store.listings.paging import arranged

routes = Routes("Monitor")

Status = Literal["healthy", "unhealthy"]


class BaseInfoResponse(Struct):
    status: Status


class SchedulerInfoResponse(BaseInfoResponse):
    latest_scheduler_heartbeat: str | None


class TriggererInfoResponse(BaseInfoResponse):
    latest_triggerer_heartbeat: str | None


class DagProcessorInfoResponse(BaseInfoResponse):
    latest_dag_processor_heartbeat: str | None


class HealthInfoResponse(Struct):
    metadatabase: BaseInfoResponse
    scheduler: SchedulerInfoResponse
    triggerer: TriggererInfoResponse
    dag_processor: DagProcessorInfoResponse


class JobResponse(Struct):
    id: int
    job_type: str
    state: Literal["running", "failed"]
    latest_heartbeat: datetime | None
    dag_id: None = None
    start_date: None = None
    end_date: None = None
    executor_class: None = None
    hostname: None = None
    unixname: None = None
    dag_display_name: None = None


class JobCollectionResponse(Struct):
    jobs: list[JobResponse]
    total_entries: int


def jobs(tx: Transaction) -> list[JobResponse]:
    """The scheduler, the triggerer and the DAG processor."""
    lease = leadership.get(tx)
    is_led = lease.is_held(tx.now)
    has_worker = is_led and lease.had_worker
    parts = (
        ("SchedulerJob", is_led, lease.renewed_at),
        ("TriggererJob", has_worker, lease.worker_seen_at),
        ("DagProcessorJob", has_worker, lease.worker_seen_at),
    )
    return [
        JobResponse(number, kind, "running" if is_alive else "failed", seen)
        for number, (kind, is_alive, seen) in enumerate(parts, 1)
    ]


def _pulse(job: JobResponse) -> tuple[Status, str | None]:
    seen = job.latest_heartbeat.isoformat() if job.latest_heartbeat else None
    return "healthy" if job.state == "running" else "unhealthy", seen


@routes.get("/monitor/health", ANYONE)
def get_health(call: Call) -> HealthInfoResponse:
    """The status code is 200 whatever it finds, as in Airflow."""
    database: Status = "healthy"
    try:
        with call.database.read() as tx:
            scheduler, triggerer, processor = map(_pulse, jobs(tx))
    except SQLAlchemyError:
        database = "unhealthy"
        scheduler = triggerer = processor = (database, None)
    return HealthInfoResponse(
        BaseInfoResponse(database),
        SchedulerInfoResponse(*scheduler),
        TriggererInfoResponse(*triggerer),
        DagProcessorInfoResponse(*processor),
    )


@routes.get("/jobs", Can.READ_STATUS)
def get_jobs(
    call: Call,
    is_alive: bool | None = None,
    job_state: Text | None = None,
    job_type: Text | None = None,
    limit: Count | None = None,
    offset: Count = 0,
    order_by: list[Text] | None = None,
) -> JobCollectionResponse:
    """The parts that have ever run, as they are now."""
    for name in call.request.query_params:
        if name.startswith(("start_date", "end_date", "hostname", "executor_class")):
            raise Invalid(f"Downwind keeps no record of past jobs or their hosts, so it cannot filter by {name}.")
    found = [
        job
        for job in jobs(call.tx)
        if job.latest_heartbeat
        and is_alive in (None, job.state == "running")
        and job_state in (None, job.state)
        and job_type in (None, job.job_type)
    ]
    ordered = arranged(found, order_by or (), JobResponse.__struct_fields__)
    return JobCollectionResponse(ordered[call.page(limit, offset)], len(found))
