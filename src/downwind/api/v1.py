"""The part of Airflow 2's `/api/v1` that scripts use most: triggering, watching and pausing. It takes basic auth."""

from __future__ import annotations

from datetime import datetime
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict

from downwind.actions import lookup
from downwind.actions.access import Can
from downwind.api.calls import Call
from downwind.api.inputs import Int, Mask, Text, When
from downwind.api.routing import ANYONE, EVERY, Routes
from downwind.api.shapes import dags as dag_shapes
from downwind.api.shapes import instances as instance_shapes
from downwind.api.shapes import runs as run_shapes
from downwind.api.v2 import dags, health, instances, runs
from downwind.core.records import RunRecord
from downwind.core.states import RunType
from downwind.store.listings.dags import DAGS
from downwind.store.listings.instances import INSTANCES
from downwind.store.listings.paging import Wanted
from downwind.store.listings.runs import RUNS

routes = Routes("Airflow 2", prefix="", basic_auth=True)

Json = dict[str, Any]

_PAGE = 100
_DAG = "/api/v1/dags/{dag_id}"
_RUN = _DAG + "/dagRuns/{dag_run_id}"
_TASK = _RUN + "/taskInstances/{task_id}"


class V1RunBody(runs.RunBody):
    execution_date: When | None = None


def _old(shape: Struct, **more: Any) -> Json:
    """Version 2's fields with those that it renamed, and with dates as Python before 3.11 can read them."""
    return {
        name: value.isoformat() if isinstance(value, datetime) else value
        for name, value in (asdict(shape) | more).items()
    }


def _dag(dag: dag_shapes.DAGResponse) -> Json:
    return _old(
        dag,
        is_active=not dag.is_stale,
        is_subdag=False,
        root_dag_id=None,
        next_dagrun=dag.next_dagrun_logical_date,
        next_dagrun_create_after=dag.next_dagrun_run_after,
        tags=[{"name": tag.name} for tag in dag.tags],
    )


def _runs(call: Call, records: list[RunRecord]) -> list[Json]:
    kinds = {RunType.ASSET_TRIGGERED: "dataset_triggered", RunType.SCHEDULED: "scheduled", RunType.BACKFILL: "backfill"}
    return [
        _old(
            run,
            **dict.fromkeys(("logical_date", "execution_date"), run.logical_date or run.run_after),
            run_type=kinds.get(run.run_type, "manual"),
            external_trigger=run.run_type not in kinds,
        )
        for run in run_shapes.runs(call.tx, records)
    ]


def _instance(one: instance_shapes.TaskInstanceResponse) -> Json:
    return _old(one, execution_date=one.logical_date or one.run_after, sla_miss=None)


def _renamed(wanted: Wanted, since: datetime | None, until: datetime | None) -> Wanted:
    wanted.order_by = [word.replace("execution_date", "logical_date") for word in wanted.order_by]
    wanted.filters["logical_date_gte"] = since or wanted.filters["logical_date_gte"]
    wanted.filters["logical_date_lte"] = until or wanted.filters["logical_date_lte"]
    return wanted


@routes.get("/api/v1/health", ANYONE)
@routes.get("/health", ANYONE, name="v1_get_webserver_health")
def v1_get_health(call: Call) -> health.HealthInfoResponse:
    return health.get_health(call)


@routes.get("/api/v1/dags", Can.READ_DAGS, listing=DAGS, page_size=_PAGE, without=dags.NOT_ASKED)
def v1_get_dags(call: Call, wanted: Wanted, only_active: bool = True) -> Json:
    found = dags.get_dags(call, wanted, exclude_stale=only_active)
    return {"dags": [_dag(dag) for dag in found.dags], "total_entries": found.total_entries}


@routes.get(_DAG, Can.READ_DAGS)
def v1_get_dag(call: Call, dag_id: Text) -> Json:
    return _dag(dags.get_dag(call, dag_id))


@routes.patch(_DAG, Can.EDIT_DAGS)
def v1_patch_dag(call: Call, dag_id: Text, body: dags.DAGPatchBody, update_mask: Mask = None) -> Json:
    return _dag(dags.patch_dag(call, dag_id, body, update_mask))


@routes.post(f"{_DAG}/dagRuns", Can.TRIGGER_RUNS)
def v1_post_dag_run(call: Call, dag_id: Text, body: V1RunBody) -> Json:
    """As in Airflow 2, a run that is given no logical date gets the present moment."""
    body.logical_date = body.logical_date or body.execution_date or When.fromisoformat(call.tx.now.isoformat())
    body.run_after = body.run_after or body.logical_date
    return _runs(call, [body.trigger(call, dag_id)])[0]


@routes.get(f"{_DAG}/dagRuns", Can.READ_DAGS, listing=RUNS, page_size=_PAGE)
def v1_get_dag_runs(
    call: Call,
    dag_id: Text,
    wanted: Wanted,
    execution_date_gte: When | None = None,
    execution_date_lte: When | None = None,
) -> Json:
    wanted.filters["dag_id"] = None if dag_id == EVERY else dag_id
    page = RUNS.page(call.tx, _renamed(wanted, execution_date_gte, execution_date_lte))
    return {"dag_runs": _runs(call, page.rows), "total_entries": page.total}


@routes.get(_RUN, Can.READ_DAGS)
def v1_get_dag_run(call: Call, dag_id: Text, dag_run_id: Text) -> Json:
    return _runs(call, [lookup.run(call.tx, dag_id, dag_run_id)])[0]


@routes.patch(_RUN, Can.EDIT_DAGS)
def v1_update_dag_run_state(call: Call, dag_id: Text, dag_run_id: Text, body: runs.DAGRunPatchBody) -> Json:
    return _runs(call, [body.apply(call, dag_id, dag_run_id, None)])[0]


@routes.get(f"{_RUN}/taskInstances", Can.READ_DAGS, listing=INSTANCES, page_size=_PAGE, without=instances.NOT_ASKED)
def v1_get_task_instances(
    call: Call,
    dag_id: Text,
    dag_run_id: Text,
    wanted: Wanted,
    execution_date_gte: When | None = None,
    execution_date_lte: When | None = None,
) -> Json:
    found = instances.get_task_instances(
        call, dag_id, dag_run_id, _renamed(wanted, execution_date_gte, execution_date_lte)
    )
    return {"task_instances": [_instance(one) for one in found.task_instances], "total_entries": found.total_entries}


@routes.get(_TASK, Can.READ_DAGS)
@routes.get(_TASK + "/{map_index}", Can.READ_DAGS, name="v1_get_mapped_task_instance")
def v1_get_task_instance(call: Call, dag_id: Text, dag_run_id: Text, task_id: Text, map_index: Int = -1) -> Json:
    return _instance(instances.get_task_instance(call, dag_id, dag_run_id, task_id, map_index))
